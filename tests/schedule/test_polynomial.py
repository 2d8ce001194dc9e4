"""The engine finds polynomial schedules, and the checker takes nothing else."""

import json
import random
from fractions import Fraction
from itertools import pairwise, product

import pytest

from rew.schedule.polynomial.algebra import polynomial, total, variable
from rew.schedule.polynomial.certificates import (
    Certificate,
    Condition,
    Domain,
    Rejected,
    Replay,
    certifies,
    read_polynomial,
    write_polynomial,
)
from rew.schedule.polynomial.search import Search, certify, solve, template, unknown

i, j, n = map(variable, "ijn")


def test_a_polynomial_prints_as_python_and_reads_back():
    p = (n * n - n) / 2 - i * j + 3
    assert str(p) == "(n**2 - 2*i*j - n + 6)/2"
    assert eval(str(p), {"n": 5, "i": 2, "j": 3}) == p.at({"n": 5, "i": 2, "j": 3}) == 7
    assert read_polynomial(json.loads(json.dumps(write_polynomial(p))), "ijn") == p
    assert p.substitute({"i": j, "j": i + 1, "n": 1}) == 3 - j * i - j


def triangle(degree):
    date = template("date", "ij", degree)
    nest = Domain().where(j, i - 1 - j)
    return date, [
        Condition(date, nest),
        Condition(date.substitute({"j": j + 1}) - date - 1, nest.where(i - 2 - j)),
        Condition(date.substitute({"i": i + 1, "j": 0}) - date - 1, nest.where(zero=[i - 1 - j])),
    ]


def test_a_triangular_nest_has_a_quadratic_schedule_and_no_affine_one():
    assert solve(triangle(1)[1], order=2) is None
    date, conditions = triangle(2)
    found = solve(conditions, order=2).fill(date)
    dates = [found.at({"i": a, "j": b}) for a in range(9) for b in range(a)]
    assert found.degree == 2 and dates[0] >= 0
    assert all(later >= sooner + 1 for sooner, later in pairwise(dates))


def test_the_least_solution_is_preferred():
    slack = unknown("slack")
    found = solve([Condition(n - slack, Domain().where(3 * n - 7))], least=-slack)
    assert found.fill(slack) == Fraction(7, 3)


@pytest.mark.parametrize("top", [255, 2**31 - 1, 2**32 - 1, 2**63 - 1, 2**64 - 1])
def test_the_ends_of_the_integer_types_are_exact(top):
    assert certify(Condition(top - (i + 1), Domain().where(n - i - 1, top - n)))
    assert not certify(Condition(top - (i + 1), Domain().where(n - i, top - n)))


@pytest.mark.parametrize("limit", [100, 10**6, 10**9, 2**32 - 1, 2**56])
def test_a_constant_is_known_to_lie_below_the_end_of_a_type(limit):
    whole = Domain().where(i + 2**63, 2**63 - 1 - i, j + 2**63, 2**63 - 1 - j)
    assert certify(Condition(2**63 - 1 - 100 * i, whole.where(limit - i)))
    assert certify(Condition(2**63 - 1 - (j + Fraction(1, 1024)), whole.where(i - j - 1, n - limit)))


def test_weights_that_do_not_round_are_solved_for():
    assert certify(Condition(i, Domain().where(10_007 * i - 3 * j, 7 * j)))


def test_what_is_shown_holds_at_each_point():
    rng = random.Random(1)
    shown = 0
    for _ in range(150):
        goal, *facts = (total(rng.randint(-2, 3) * m for m in (1, i, j)) for _ in range(4))
        goal *= rng.choice([1, *facts])
        if certify(Condition(goal, Domain().where(*facts)), 2):
            shown += 1
            points = ({"i": a, "j": b} for a, b in product(range(-4, 5), repeat=2))
            assert all(goal.at(p) >= 0 for p in points if all(f.at(p) >= 0 for f in facts))
    assert shown > 20


@pytest.mark.parametrize("products", [[(-1, (0,))], [(1, (-1,))], [(1, (2,))], [(1, (0,))], []])
def test_a_false_certificate_is_refused(products):
    assert not certifies(Certificate(tuple(products)), Condition(-i, Domain().where(i, -i)))


def test_a_replay_checks_the_question_that_is_asked():
    search, domain = Search(), Domain().where(i, zero=[n - i - 1])
    assert [search.shows(goal, domain, 2) for goal in (n * i, -1)] == [True, False]
    answers = json.loads(json.dumps(search.answers))
    replay = Replay(answers)
    assert [replay.shows(goal, domain) for goal in (n * i, -1)] == [True, False]
    replay.finish()
    with pytest.raises(Rejected, match="does not show"):
        Replay(answers).shows(n * i - 1, domain)
    with pytest.raises(Rejected, match="too many"):
        Replay(answers).finish()


@pytest.mark.parametrize(
    "answer", [3, [3], [[]], [["1e9"]], [["1/0"]], [["1", 0.5]], [["1", True]], [[1, 0]]]
)
def test_malformed_answers_are_rejected(answer):
    with pytest.raises(Rejected):
        Replay([answer]).shows(polynomial(1), Domain().where(i, j))

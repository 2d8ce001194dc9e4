"""Schedules, run slot by slot with their orbits and layers in any order, do what their moves mean."""

import random
from itertools import product

import islpy as isl
import pytest

from rew.deps.conflicts import conflicts
from rew.paths.refine import Rotate, Transfer, refine
from rew.schedule.loops import Operation, instances, printed, printed_loops
from rew.schedule.orbits import orbits
from rew.schedule.polyhedral import InvalidScheduleError, check
from support.moves import ROTATION, moved, moves_of, random_parallel_move, random_paths

LAYERS = 7


def schedule(parallel, conflicts=conflicts):
    statements = refine(parallel)
    return orbits(statements, conflicts(statements))


def run(parallel, scheduled, tree, rng):
    tree = {p: node for p, node in tree.items() if p not in parallel.cleared}
    tree = {p: node for p, node in tree.items() if not any(p[: len(d)] == d for d in parallel.dropped)}
    offsets = sorted({path[n:] for path in tree for n in range(len(path) + 1)})
    tasks = [(o, below) for o in scheduled for below in (offsets if o.statements[0].whole else [()])]
    rng.shuffle(tasks)
    order = {orbit.loops: list(instances(orbit.loops, LAYERS)) for orbit in scheduled}
    for orbit, below in tasks:
        for index, k in order[orbit.loops]:
            match orbit.statements[index]:
                case Transfer(source, destination):
                    pairs = [(source.at(k), destination.at(k))]
                case Rotate(members):
                    pairs = zip(members, members[1:] + members[:1], strict=True)
            tree.update({to + below: tree.pop(at + below) for at, to in pairs if at + below in tree})
    return tree


def mismatches(count, conflicts=conflicts):
    rng = random.Random(1)
    for _ in range(count):
        arity = rng.choice([1, 2, 2, 2, 3, 4])
        parallel = random_parallel_move(rng, arity, 6 if arity <= 2 else 3)
        tree = {path: path for path in random_paths(rng, parallel, LAYERS, 30)}
        if run(parallel, schedule(parallel, conflicts), tree, rng) != moved(parallel, tree):
            yield parallel


def test_random_parallel_moves():
    assert list(mismatches(300)) == []


def test_a_forgotten_conflict_is_noticed():
    assert any(mismatches(300, lambda statements: conflicts(statements)[1:]))


def test_a_rotation_goes_up_one_spine_and_down_the_other():
    subtrees, *spines = schedule(ROTATION)
    assert [str(s.source) for s in subtrees.statements] == [".1(.1)^k.0", ".0.1", ".0.0(.0)^k.1"]
    assert [time[:2] for time in subtrees.times] == [("j", "-k"), ("j", "0"), ("j", "k")]
    assert list(printed_loops(subtrees.loops, lambda statement, k: f"S{statement}[{k}]")) == [
        "for (i = -n + 1; i <= 0; i += 1)",
        "  S0[-i]",
        "S1[0]",
        "for (i = 0; i < n; i += 1)",
        "  S2[i]",
    ]
    assert [orbit.statements[0].whole for orbit in spines] == [False, False]


def test_a_swap_is_one_statement_without_conflicts():
    (orbit,) = schedule(moves_of(2, "0>1", "1>0"))
    assert (orbit.statements, orbit.conflicts) == ((Rotate(((0,), (1,)), whole=True),), ())


@pytest.mark.parametrize(
    ("date", "successor", "complaint"),
    [
        ("[j, -k]", "k + 1", "does not respect"),
        ("[j, k]", "k", "does not respect"),
        ("[k, j]", "k + 1", "is not j"),
        ("[j, k] : k > 0", "k + 1", "one date"),
    ],
)
def test_the_check_refuses_a_wrong_schedule(date, successor, complaint):
    domain = isl.UnionSet("{ S0[j, k] : j >= 0 and k >= 0 }")
    times = isl.UnionMap(f"{{ S0[j, k] -> {date} }}").intersect_domain(domain)
    with pytest.raises(InvalidScheduleError, match=complaint):
        check(times, domain, isl.UnionMap(f"{{ S0[j, k] -> S0[j, {successor}] }}"))


def test_expressions_are_spelled_with_the_brackets_that_they_need():
    for outer, inner in product("+-*", repeat=2):
        for nested in (
            Operation(outer, Operation(inner, 0, 3), 5),
            Operation(outer, 0, Operation(inner, 0, 5)),
        ):
            a, b = (eval(printed(side)) for side in (nested.left, nested.right))
            assert eval(printed(nested)) == eval(f"({a}) {outer} ({b})")
            assert "--" not in printed(nested)

"""Missed cases and dead clauses."""

import itertools
import random

import pytest

from rew.frontend import check_text
from support.specs import TREE, evaluated


def warnings(type_, patterns, types=TREE):
    clauses = "".join(f"| {pattern} -> {index}\n" for index, pattern in enumerate(patterns))
    return [
        w.message for w in check_text(f"{types} f (x : {type_}) : int = match x {{ {clauses} }}").warnings
    ]


@pytest.mark.parametrize(
    ("type_", "patterns", "missed"),
    [
        ("tree", ["Empty", "Node(_, n, _) when n > 0"], "Node(_, _, _)"),
        ("tree", ["Empty", "Node(_, 0 | 1, _)"], "Node(_, 2, _)"),
        ("(bool, bool)", ["(true, _)", "(_, true)"], "(false, false)"),
        ("float", ["0", "1.0"], "2.0"),
        ("i8", [str(n) for n in range(-127, 128)], "-128"),
    ],
)
def test_a_missed_case_is_shown(type_, patterns, missed):
    assert warnings(type_, patterns) == [f"this `match` misses a case: `{missed}`"]


def test_literals_can_cover_a_small_type():
    assert warnings("u8", map(str, range(256))) == []


def test_nothing_matches_nan_and_the_zeros_are_equal():
    assert warnings("float", ["nan", "0.0", "-0.0", "_"]) == ["this clause can never match"] * 2


def test_let_is_checked_and_normalize_may_miss():
    spec = """f (t : tree) : tree = let Node(l, _, _) = t in l
    g (t : tree) : tree = normalize t { Node(l, 0, _) -> l }"""
    assert [w.message for w in check_text(TREE + spec).warnings] == ["this `let` misses a case: `Empty`"]


def test_random_matches_agree_with_trying_every_value():
    rng = random.Random(1)
    options = ["A", "B(false)", "B(true)", "C"]
    cells = ["_", "_", "_", "B(_)", "A | C", "B(true) | A", *options]
    values = [f"({', '.join(items)})" for items in itertools.product(options, repeat=3)]
    for _ in range(60):
        rows = [f"| ({', '.join(rng.choices(cells, k=3))}) -> {i}\n" for i in range(rng.randint(1, 12))]
        checked = check_text(
            "type o = A | B of bool | C f (x : (o, o, o)) : int = match x {\n" + "".join(rows) + "}"
        )
        taken = {evaluated(checked.program, "f", value) for value in values}
        dead = {str(w.span.line - 2) for w in checked.warnings if "never" in w.message}
        assert dead == set(map(str, range(len(rows)))) - taken
        assert any("misses" in w.message for w in checked.warnings) == ("fails no-match" in taken)


def test_a_thousand_rules_are_checked_in_full():
    rng = random.Random(2)
    types = "type e = Leaf of int | " + " | ".join(f"Op{i}(e, e)" for i in range(20))

    def pattern(depth):
        if depth < 2 and rng.random() < 0.4:
            return "_"
        return (
            f"Op{rng.randrange(20)}({pattern(depth - 1)}, {pattern(depth - 1)})"
            if depth
            else f"Leaf({rng.randrange(50)})"
        )

    assert set(warnings("e", [*(pattern(2) for _ in range(1000)), "_"], types)) == {
        "this clause can never match"
    }


def test_a_hard_formula_is_given_up():
    rng, width = random.Random(3), 80
    rows = []
    for _ in range(340):
        chosen = {column: rng.choice(["true", "false"]) for column in rng.sample(range(width), 3)}
        rows.append(f"({','.join(chosen.get(column, '_') for column in range(width))})")
    (message,) = warnings(f"({', '.join(['bool'] * width)})", rows)
    assert "too intricate" in message


@pytest.mark.parametrize("field", ["A | B(_, _) | C(_)", "C(true | false) | (A | B(_, _))", "_ | _"])
def test_many_alternatives_side_by_side_are_checked_exactly(field):
    types, type_ = "type c = A | B(int, bool) | C(bool)", f"({'c, ' * 40})"
    whole, most = f"({f'{field}, ' * 40})", f"({f'{field}, ' * 39} A | B(_, _) | C(true))"
    assert warnings(type_, [whole], types) == []
    assert warnings(type_, [whole, "_"], types) == ["this clause can never match"]
    assert warnings(type_, [most, "_"], types) == []
    (message,) = warnings(type_, [most], types)
    assert message.endswith(", C(false))`")

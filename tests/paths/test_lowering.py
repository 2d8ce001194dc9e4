"""What moves, what is copied and what needs scratch, as `rewc explain` shows it."""

import pytest

from rew.compiler import check_costs, compile_program
from rew.frontend import check_text
from rew.lang.errors import SpecError
from rew.paths.plan import ir as plan
from support.plans import both_agree, case, explained, items_of, plan_of, scratch_of
from support.specs import TREE

INSERT = """
insert (t : tree, k : int) : tree = rewrite t {
  | Empty -> Node(Empty, k, Empty)
  | Node(l, x, r) -> if k < x then Node(insert(l, k), x, r) else Node(l, x, insert(r, k))
}
key (t : tree) : int = match t { | Empty -> 0 | Node(_, x, _) -> x }
total (t : tree) : int = match t { | Empty -> 0 | Node(l, x, r) -> total(l) + x + total(r) }
risky (t : tree) : int = match t { | Empty -> 0 | Node(l, x, r) -> risky(l) + 9 / x + risky(r) }
span (a : int, b : int) : tree =
  if a > b then Empty else let m = (a + b) / 2 in Node(span(a, m - 1), m, span(m + 1, b))
"""


def rewrite(clause, attribute=""):
    return f"{TREE}{INSERT}{attribute} f (t : tree) : tree = rewrite t {{ | {clause} | _ -> t }}"


def moves(clause):
    permutes = [rearrange for each in explained(rewrite(clause))[0].clauses for rearrange in each.permutes]
    return [f"{move.kind} {move.text}" for rearrange in permutes for move in rearrange.moves]


@pytest.mark.parametrize(
    ("clause", "expected"),
    [
        ("Node(a, _, Node(b, j, c)) -> Node(b, j, c)", ["move .2 → ε", "drop .0 → ⊥"]),
        ("Node(a, x, b) -> Node(a, x + 1, b)", []),
        ("Node(a, x, b) -> Node(b, x, a)", ["move .0 → .2", "move .2 → .0"]),
        ("Node(a, x, _) -> Node(Node(a, x, Empty), x, a)", ["move .0 → .0.0", "copy .0 → .2", "drop .2 → ⊥"]),
        ("Node(_, x, b) -> Node(b, x, b)", ["copy .2 → .0", "drop .0 → ⊥"]),
        ("Node(_, _, _) -> Node(t, 0, Empty)", ["move ε → .0"]),
    ],
)
def test_the_moves_of_a_clause(clause, expected):
    assert moves(clause) == expected


@pytest.mark.parametrize("layout", ["bfs", "linked"])
@pytest.mark.parametrize("function", ["insert", "remove"])
def test_an_avl_tree_rebalances_by_one_set_of_moves_and_no_scratch(function, layout):
    versions = explained(case("functions/avl"), function, layout)
    assert scratch_of(case("functions/avl"), function, layout) == []
    rotations = [clause for version in versions for clause in version.clauses if " when lean " in clause.text]
    assert len(rotations) >= 8
    for clause in rotations:
        (rearrange,) = clause.permutes
        assert {move.kind for move in rearrange.moves} == {"move"}
        assert bool(rearrange.schedule) == (layout == "bfs")


@pytest.mark.parametrize(
    "clause",
    [
        "Node(Node(a, x, b), y, c) -> Node(a, x, insert(Node(b, y, c), 4))",
        "Node(l, x, r) -> Node(span(1, x), x, l)",
        "Node(l, x, r) -> let n = span(1, x) in Node(n, key(n), Node(l, x, r))",
        "Node(l, x, _) -> let more = insert(l, x) in Node(more, total(more), l)",
        "Node(l, x, r) -> Node(insert(l, x), key(l), r)",
        "Node(l, x, r) -> Node(insert(l, x), total(l), r)",
        "Node(l, x, r) -> Node(insert(l, x), risky(l), r)",
        "Node(l, x, r) -> Node(if x > 0 then insert(r, 1) else r, x, if x > 5 then l else insert(l, 2))",
        "Node(l, x, r) -> let u = Node(insert(r, 1), x, l) in if total(u) > 9 then u else Empty",
        "Node(l, x, _) when l == Node(Empty, x, Empty) -> l",
    ],
)
def test_these_need_no_scratch(clause):
    assert scratch_of(rewrite(clause)) == []
    check_costs(check_text(rewrite(clause, "@inplace")).program)


@pytest.mark.parametrize(
    ("clause", "reason"),
    [
        ("Node(l, x, r) -> Node(l, total(insert(l, x)), r)", "no place in the result"),
        (
            "Node(l, x, r) -> let u = insert(l, x) in Node(u, 9 / key(u) + risky(l), r)",
            "still holds something needed",
        ),
        ("Node(l, x, r) -> Node(l, total(Node(r, 1, l)), r)", "only read"),
    ],
)
def test_scratch_has_its_reason_and_inplace_refuses_it(clause, reason):
    (given,) = scratch_of(rewrite(clause))
    assert reason in given
    with pytest.raises(SpecError) as raised:
        check_costs(check_text(rewrite(clause, "@inplace")).program)
    (error,) = raised.value.diagnostics
    assert "`f` is @inplace" in error.message and reason in error.notes[0].message


def test_clauses_with_the_same_moves_share_a_kernel():
    clauses = " ".join(f"| Node(a, {n}, b) -> Node(b, {n + 1}, a)" for n in range(20))
    source = compile_program(check_text(rewrite(clauses[2:])).program, name="m").source
    assert source.count("m__moves_1(") == 21 and "m__moves_2" not in source


def test_sharing_that_doubles_on_each_line_stays_small():
    lets = "".join(f"let t{n + 1} = Node(t{n}, {n}, t{n}) in " for n in range(40))
    spec = f"{TREE}f (t0 : tree) : tree = {lets}t40"
    assert len(compile_program(check_text(spec, layout="linked").program, name="m").source) < 3_000_000


def test_branches_in_a_row_do_not_multiply_the_code():
    clauses = "Node(a, x, b) when x % {n} == 0 -> Node(b, x + 1, a) | _ -> Node(t, {n}, Empty)"
    lets = "".join(f"let t = match t {{ {clauses.format(n=n)} }} in " for n in range(2, 18))
    spec = f"{TREE}f (t : tree) : tree = rewrite t {{ _ -> {lets}t }}"
    assert len(compile_program(check_text(spec, layout="linked").program, name="m").source) < 1_000_000
    both_agree(spec, "f", [["Empty"], ["Node(Empty, 6, Node(Empty, 1, Empty))"]], "linked")


@pytest.mark.parametrize("body", ["rewrite", "normalize"])
def test_a_function_of_many_clauses_is_split_and_still_right(body):
    clauses = " ".join(f"| Node(a, {n}, b) -> Node(b, {n + 1} + k / {n % 7 + 1}, a)" for n in range(80))
    spec = f"{TREE}f (t : tree, k : int) : tree = {body} t {{ {clauses} | Node(_, 80, b) -> b }}"
    assert "clause_80" in compile_program(check_text(spec).program, name="m").source
    both_agree(spec, "f", [[f"Node(Node(Empty, 90, Empty), {n}, Empty)", "3"] for n in (0, 41, 79, 80)])


@pytest.mark.parametrize(("depth", "in_place"), [(6, True), (30, False)])
def test_turning_a_comb_is_in_place_while_its_statements_are_few(depth, in_place):
    before = after = "r"
    for n in range(depth):
        before, after = f"Node({before}, k{n}, a{n})", f"Node(a{n}, k{n}, {after})"
    spec = rewrite(f"{before} -> {after}")
    assert scratch_of(spec) == ([] if in_place else ["a copy, since the moves are too intricate to schedule"])
    assert scratch_of(spec, layout="linked") == []
    if in_place:
        both_agree(spec, "f", [["Node(" * depth + "Empty" + ", 1, Node(Empty, 2, Empty))" * depth]])


@pytest.mark.parametrize("layout", ["bfs", "linked", "counted"])
def test_equality_of_constructed_terms_stops_at_the_first_difference(layout):
    spec = (
        f"{TREE} f (a : tree, b : tree, c : tree, x : int) : bool = (a, Node(b, x, c)) == (b, Node(c, 1, a))"
    )
    _, procedure = plan_of(spec, "f", layout)
    assert len(items_of(spec, plan.Compare, "f", layout)) == 3
    assert sum(isinstance(step, plan.Compare) for step in procedure.body.steps) == 1

"""A subtree that a call or a branch has found is read where it is."""

import pytest

from property.generate.respell import costs
from rew.frontend import check_text
from support.command import ROOT, rewc
from support.plans import both_agree, case, plan_of
from support.specs import TREE

SOME = "Node(Node(Node(Empty, 1, Empty), 2, Empty), 5, Node(Empty, 7, Node(Empty, 9, Empty)))"
FINDERS = f"""{TREE}type found = None | Some(tree)
total (t : tree) : int = match t {{ | Empty -> 0 | Node(l, x, r) -> total(l) + x + total(r) }}
insert (t : tree, k : int) : tree = match t {{
  | Empty -> Node(Empty, k, Empty)
  | Node(l, x, r) -> if k < x then Node(insert(l, k), x, r) else Node(l, x, insert(r, k))
}}
find (t : tree, k : int) : tree = match t {{
  | Empty -> Empty
  | Node(l, x, r) -> if k < x then find(l, k) else if k > x then find(r, k) else Node(l, x, r)
}}
or_leaf (t : tree, k : int) : tree = match t {{
  | Node(l, x, r) -> if k == x then t else or_leaf(if k < x then l else r, k)
  | _ -> Node(Empty, -k, Empty)
}}
anywhere (t : tree, k : int) : tree = match t {{
  | Node(l, x, r) -> if x == k then t else match anywhere(l, k) {{ | Empty -> anywhere(r, k) | s -> s }}
  | _ -> Empty
}}
heavier (t : tree, k : int) : tree = match t {{
  | Node(l, x, r) when x != k ->
      let (a, b) = (heavier(l, k), heavier(r, k)) in if total(a) > total(b) then a else b
  | Node(_, _, _) -> t
  | _ -> Node(Empty, 1, Empty)
}}
maybe (t : tree, k : int) : found = match t {{
  | Empty -> None
  | Node(l, x, r) -> if k < x then maybe(l, k) else if k > x then maybe(r, k) else Some(t)
}}
weight (o : found) : int = match o {{ | None -> -1 | Some(s) -> total(s) }}
sides (t : tree, k : int, depth : int) : (tree, int, tree) = match t {{
  | Node(l, x, r) -> if k == x then (l, depth, r) else sides(if k < x then l else r, k, depth + 1)
  | Empty -> (t, depth, t)
}}
unit (k : int) : tree = if k <= 0 then Node(Empty, k, Empty) else unit(k - 1)
even (t : tree) : tree = match t {{ | Node(_, _, r) -> odd(r) | Empty -> t }}
odd (t : tree) : tree = match t {{ | Node(Node(_, _, _) as l, _, _) -> even(l) | _ -> t }}
"""
READS = [
    "total(find(t, k))",
    "let s = find(t, k) in total(s) * total(s) + total(t)",
    "total(find(find(t, 2), k))",
    "total(or_leaf(t, k))",
    "total(anywhere(t, k))",
    "total(heavier(t, k))",
    "weight(maybe(t, k))",
    "let o = if k > 1 then maybe(t, k) else None in weight(o)",
    "let (a, depth, b) = sides(t, k, 0) in total(a) - depth * total(b)",
    "total(even(t))",
    "total(unit(k)) + total(or_leaf(unit(k), k))",
    "if find(t, k) == or_leaf(t, 7) then 1 else 0",
    "let a = if k > 1 then find(t, k) else t in let b = if k > 2 then anywhere(a, 9) else a in total(b)",
]


@pytest.mark.parametrize("layout", ["bfs", "linked"])
@pytest.mark.slow
def test_to_read_what_was_found_copies_nothing(layout):
    rewrites = (
        f"f{n} (t : tree, k : int) : tree = rewrite t {{ _ -> Node(insert(t, k), {read}, Empty) }}\n"
        for n, read in enumerate(READS)
    )
    chain = "".join(f"let t = f{n}(t, k) in " for n in range(len(READS)))
    spec = f"{FINDERS}{''.join(rewrites)}f (t : tree, k : int) : tree = {chain}t"
    names = [f"f{n}" for n in range(len(READS))]
    assert costs(check_text(spec, layout=layout).program, names) == dict.fromkeys(names, ({}, True))
    for key in "2", "7", "8":
        both_agree(spec, "f", [[SOME, key], ["Empty", key]], layout)


@pytest.mark.parametrize("layout", ["bfs", "linked"])
def test_what_was_found_is_copied_if_its_tree_changes_first(layout):
    body = (
        "let s = find(t, k) in let u = insert(t, k) in if total(u) > 9 then Node(u, total(s), Empty) else u"
    )
    spec = f"{FINDERS}f (t : tree, k : int) : tree = rewrite t {{ _ -> {body} }}"
    assert costs(check_text(spec, layout=layout).program, ["f"]) == {"f": ({"VIEW": 1}, False)}
    both_agree(spec, "f", [[SOME, "7"], ["Empty", "7"]], layout)


@pytest.mark.parametrize(
    ("name", "copies"),
    [
        ("found_subtree", {"promote": {}, "add_root": {}, "look_ahead": {}}),
        ("accumulators", {"reverse": {}, "take": {}}),
        ("tail_calls", {"rounds": {}}),
        ("real_copy", {"evens_or_all": {"LENT": 1}}),
    ],
)
def test_the_copies_of_the_cases(name, copies):
    found = costs(check_text(case(f"costs/{name}")).program, copies)
    assert {function: own for function, (own, _) in found.items()} == copies


def test_a_helper_reuses_the_nodes_of_a_full_tree():
    spec, queue = ROOT / "tests/cases/costs/accumulators.rew", "Fifo(End, Cons(3, Cons(2, Cons(1, End))))"
    assert (
        rewc("run", spec, "take", queue, "--slot-limit=4").stdout == "(Fifo(Cons(2, Cons(3, End)), End), 1)\n"
    )


def test_a_piece_is_not_given_a_tree_that_a_view_lies_in(monkeypatch):
    monkeypatch.setattr("rew.deps.optimise.outline.MOST_REARRANGES", 0)
    spec = f"""{TREE}
    low (t : tree) : tree = match t {{ | Node((Node(_, _, _) as l), _, _) -> low(l) | _ -> t }}
    size (t : tree) : int = match t {{ | Empty -> 0 | Node(l, _, r) -> size(l) + 1 + size(r) }}
    full (n : int) : tree = if n == 0 then Empty else Node(full(n - 1), n, full(n - 1))
    at (t : tree, k : int) : int = match t {{ | Empty -> k | Node(l, _, _) -> at(l, k + 1) }}
    f (n : int) : int = let t = full(n) in let s = low(t) in at(t, at(s, size(Node(t, at(s, n), t))))
    """
    done, _ = plan_of(spec, "f", "counted")  # The verifier checks each view.
    assert any(procedure.kind == "piece" for procedure in done.plans.procedures.values())

"""Natural styles in which a subtree's last use is hard to see. A copy would make each of them linear."""

import pytest

from rew.compiler import planned
from rew.frontend import check_text
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from support.plans import both_agree, case, explained, scratch_of
from support.specs import TREE

SOME = "Node(Node(Node(Empty, 1, Empty), 2, Empty), 5, Node(Empty, 7, Node(Empty, 9, Empty)))"
ACCESSORS = f"""{TREE}
left (t : tree) : tree = match t {{ | Node(l, _, _) -> l | Empty -> Empty }}
right (t : tree) : tree = match t {{ | Node(_, _, r) -> r | Empty -> Empty }}
key (t : tree) : int = match t {{ | Node(_, x, _) -> x | Empty -> fail }}
leftmost (t : tree) : tree = match t {{ | Node(Empty, _, _) | Empty -> t | Node(l, _, _) -> leftmost(l) }}
"""


def copies(spec, function, layout):
    """The subtrees that the function, or what it calls, copies or takes across stores."""
    plans = planned(check_text(spec, layout=layout).program).plans
    return [
        arrival
        for procedure in traverse.reached(plans.procedures, [plans.entries[function]])
        for item in traverse.items(procedure.body)
        if isinstance(item, plan.Rearrange)
        for arrival in item.arrivals
        if isinstance(arrival, plan.Copy) or arrival.source.root.store is not item.root.store
    ]


@pytest.mark.parametrize("layout", ["bfs", "linked"])
@pytest.mark.parametrize(
    "body",
    [
        """if t == Empty then Node(Empty, k, Empty)
           else if k < key(t) then Node(f(left(t), k), key(t), right(t))
           else Node(left(t), key(t), f(right(t), k))""",
        "match t { | Node(l, _, r) when r != Empty -> Node(f(l, k), key(leftmost(r)), r) | _ -> t }",
        "let u = t in Node(u, let found = leftmost(t) in key(found) + k, Empty)",
    ],
    ids=["accessors", "selector", "named selector"],
)
def test_nothing_is_copied(body, layout):
    spec = f"{ACCESSORS}f (t : tree, k : int) : tree = rewrite t {{ _ -> {body} }}"
    assert (copies(spec, "f", layout), scratch_of(spec, layout=layout)) == ([], [])
    both_agree(spec, "f", [[SOME, "3"], ["Node(Empty, 4, Empty)", "3"]], layout)


def test_a_subtree_that_a_later_match_looks_into_is_kept():
    spec = f"""{ACCESSORS}f (t : tree) : tree = rewrite t {{
      | Empty -> Node(Empty, 0, Empty)
      | Node(l, _, _) -> let u = f(l) in match t {{ | Node(Empty, x, r) -> Node(r, x, u) | _ -> u }}
    }}"""
    assert scratch_of(spec)
    both_agree(spec, "f", [[SOME], ["Node(Empty, 4, Node(Empty, 5, Empty))"]])


@pytest.mark.parametrize("layout", ["bfs", "linked"])
def test_a_wrapped_result_stays_in_its_tree(layout):
    assert copies(case("regressions/wrapped_results"), "insert", layout) == []


def test_a_new_linked_tree_joins_the_pool_of_the_trees_that_it_meets():
    spec = """
    type rose = Rose(int, kids)
    type kids = None | Kid(rose, kids)
    type heap = Nil | Rank(rose, heap)
    carry (t : rose, h : heap) : heap = match (t, h) {
      | (Rose(x, ks), Rank(Rose(y, _) as u, rest)) when x < y -> carry(Rose(x, Kid(u, ks)), rest)
      | _ -> Rank(t, h)
    }
    f (h : heap, k : int) : heap = rewrite h { _ -> carry(Rose(k, None), h) }
    """
    assert copies(spec, "f", "linked") == []
    both_agree(spec, "f", [["Rank(Rose(4, None), Rank(Rose(1, None), Nil))", "2"]], "linked")


def test_explain_calls_a_move_across_stores_a_copy():
    spec = f"""{TREE}type path = Top | Left(path, int, tree)
    f (t : tree, p : path) : (tree, path) = match t {{ | Node(l, x, r) -> f(l, Left(p, x, r)) | _ -> (t, p) }}
    g (t : tree) : tree = rewrite t {{ _ -> match f(t, Top) {{ | (_, Left(_, _, r)) -> r | _ -> Empty }} }}"""
    clauses = (clause for version in explained(spec, "g", "linked") for clause in version.clauses)
    moves = [move for clause in clauses for rearrange in clause.permutes for move in rearrange.moves]
    assert {move.kind for move in moves if move.name == "r"} == {"copy"}

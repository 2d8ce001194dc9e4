"""What a recursion through the arrays of wide counted nodes becomes."""

import pytest

from rew.lang.types import LAYOUT_NAMES
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from support.plans import plan_of

TYPES = """
type page = Leaf(keys: [int; ..30], values: [int; ..30]) | Inner(keys: [int; ..30], kids: [page; ..4])
"""
REWRITE = "f (p : page, k : int) : page = rewrite p { Leaf(ks, vs) -> Leaf(ks, set(vs, 0, k)) | "
SPELLINGS = [
    "Inner(keys, kids) -> let i = rank(keys, k) in Inner(keys, set(kids, i, f(kids[i], k))) }",
    "_ -> let i = rank(p.keys, k) in { p with kids = set(p.kids, i, f(p.kids[i], k)) } }",
    "Inner(keys, kids) -> let i = rank(keys, k) in let kid = f(p.kids[i], k) in"
    " Inner(p.keys, set(kids, i, kid)) }",
    "_ -> let i = rank(p.keys, k) in let kid = f(p.kids[i], k) in"
    " match p { Inner(keys, kids) -> Inner(keys, set(kids, i, kid)) | _ -> fail } }",
]


def kinds(procedure):
    return [type(item) for item in traverse.items(procedure.body)]


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_update_of_one_child_is_a_loop_in_place(spelling, layout):
    _, procedure = plan_of(TYPES + REWRITE + spelling, layout=layout)
    found = kinds(procedure)
    assert plan.TailCall in found and {plan.Open, plan.Call, plan.LinearRecursion}.isdisjoint(found)
    assert (plan.Fetch in found) == (layout == "counted")


def test_a_batch_asks_for_the_keys_of_leaves_ahead():
    spec = """f (p : page, k : int) : int =
      match p { Leaf(keys, values) -> values[rank(keys, k)]
              | Inner(keys, kids) -> f(kids[rank(keys, k)], k) }"""
    done, _ = plan_of(TYPES + spec, layout="counted")
    stages = done.batches["f"].stages
    assert [array.place.path[0].constructor.name for stage in stages for array in stage.searches] == ["Leaf"]


def test_a_walk_fetches_ahead():
    spec = """f (p : page) : int =
      match p { Leaf(_, values) -> len(values)
              | Inner(_, kids) -> for kid in kids with n = 0 { 3 * n + f(kid) } }"""
    done, procedure = plan_of(TYPES + spec, layout="counted")
    reached = traverse.reached(done.plans.procedures, [procedure.version])
    assert sum(kinds(each).count(plan.FetchAhead) for each in reached) == 1

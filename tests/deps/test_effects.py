"""The effect summaries, and what they allow: sharing, dropping, and `@atomic` without a copy."""

import pytest

from rew.compiler import planned
from rew.lang.frontend import check_text
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from support.plans import case, compiled_as, explained
from support.specs import TREE

CALLEES = """
extern pure hash : int -> int
extern log : int -> int
total (t : tree) : int = match t { | Empty -> 0 | Node(l, x, r) -> total(l) + x + total(r) }
risky (t : tree) : int = match t { | Empty -> 0 | Node(l, x, _) -> risky(l) + 9 / x }
noisy (t : tree) : int = match t { | Empty -> 0 | Node(l, x, _) -> noisy(l) + log(x) }
spin (n : int) : int = if n == 1 then 0 else spin(n - 2)
"""


@pytest.mark.parametrize(
    ("call", "when_repeated", "when_unused"),
    [
        ("total(t)", 1, 0),
        ("hash(k)", 1, 0),
        ("risky(t)", 1, 1),
        ("spin(k)", 1, 1),
        ("noisy(t)", 2, 1),
        ("log(k)", 2, 1),
    ],
)
def test_how_often_a_call_is_made(call, when_repeated, when_unused):
    def made(body):
        plans = planned(check_text(f"{TREE}{CALLEES}f (t : tree, k : int) : int = {body}").program).plans
        items = traverse.items(plans.procedures[plans.entries["f"]].body)
        return sum(isinstance(item, plan.Call | plan.CallExternal) for item in items)

    assert (made(f"{call} * {call}"), made(f"let _ = {call} in k")) == (when_repeated, when_unused)


def test_summaries():
    spec = case("functions/search_tree")
    total, invert, insert = (explained(spec, name)[0].effects for name in ("total", "invert", "insert"))
    assert (total.reads, total.writes, total.grows, total.may_fail) == (("t.φ*",), (), False, ())
    assert (invert.writes, invert.grows, invert.may_fail) == (("t.φ*",), False, ("divide-by-zero",))
    assert (insert.grows, insert.may_fail, insert.outside) == (True, (), False)
    assert explained(case("moves/pull_up"), "pull_up")[0].effects.reads == ("t", "t.2")


@pytest.mark.parametrize(
    ("node", "copied"),
    [
        ("if k < x then Node(f(l, k), x, r) else Node(l, x, f(r, k))", False),
        ("Node(r, 9 / x, Node(l, x, Empty))", False),
        ("Node(f(l, k), x + 1, r)", True),
        ("Node(f(l, k), x, f(r, k))", True),
        ("let more = f(l, k) in Node(more, 9 / x, r)", True),
    ],
)
def test_atomic_copies_only_if_a_fault_can_follow_a_write(node, copied):
    clauses = f"| Empty -> Node(Empty, k, Empty) | Node(l, x, r) -> {node}"
    how = compiled_as(f"{TREE}@atomic f (t : tree, k : int) : tree = rewrite t {{ {clauses} }}")
    assert ("atomic by a copy" if copied else "atomic without a copy") in how

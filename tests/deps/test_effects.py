"""The effect summaries, and what they allow: sharing, dropping, and `@atomic` without a copy."""

import pytest

from rew.paths.plan import ir as plan
from support.plans import case, items_of, plan_of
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
        return len(
            items_of(f"{TREE}{CALLEES}f (t : tree, k : int) : int = {body}", plan.Call | plan.CallExternal)
        )

    assert (made(f"{call} * {call}"), made(f"let _ = {call} in k")) == (when_repeated, when_unused)


def summary(spec, function):
    done, procedure = plan_of(spec, function)
    return done.effects.summaries[procedure.version]


def widest(regions):
    """Each region that no other covers, as its path and whether it is a whole subtree."""
    return {(r.place.path, r.deep) for r in regions if not any(o != r and o.covers(r) for o in regions)}


def test_summaries():
    spec, whole = case("functions/search_tree"), {((), True)}
    total, invert, insert = (summary(spec, name) for name in ("total", "invert", "insert"))
    assert (widest(total.reads), total.writes, total.grows, total.faults) == (whole, set(), False, set())
    assert (widest(invert.writes), invert.grows, invert.faults) == (whole, False, {"divide-by-zero"})
    assert (insert.grows, insert.faults, insert.external) == (True, set(), False)
    assert widest(summary(case("moves/pull_up"), "pull_up").reads) == {((), False), ((1,), False)}


def test_what_one_member_of_a_cycle_does_they_all_do():
    ring = "".join(f"s{n} (t : tree) : int = 1 + s{n + 1}(t)\n" for n in range(30))
    last = "s30 (t : tree) : int = match t { | Empty -> fail | Node(l, _, _) -> s0(l) }"
    effects = summary(TREE + ring + last, "s7")
    assert effects.faults == {"bad-input"} and effects.may_exhaust and widest(effects.reads) == {((), True)}


@pytest.mark.parametrize(
    ("node", "copied"),
    [
        ("if k < x then Node(f(l, k), x, r) else Node(l, x, f(r, k))", False),
        ("Node(r, 9 / x, Node(l, x, Empty))", False),
        ("Node(f(l, k), x + 1, r)", True),
        ("Node(f(l, k), x, f(r, k))", True),
        ("let u = if k < x then Node(f(l, k), 9 / x, Empty) else l in Node(u, x, r)", True),
        ("let more = f(l, k) in Node(more, 9 / x, r)", True),
    ],
)
def test_atomic_copies_only_if_a_fault_can_follow_a_write(node, copied):
    clauses = f"| Empty -> Node(Empty, k, Empty) | Node(l, x, r) -> {node}"
    done, _ = plan_of(f"{TREE}@atomic f (t : tree, k : int) : tree = rewrite t {{ {clauses} }}")
    assert ("f" in done.backups) == copied

"""`@total` is an error without a proof, and lets the compiler drop a call."""

import pytest

import rew
from rew.dsl.definition import definition_of
from rew.dsl.translate.gather import gather
from rew.frontend import check_text
from rew.lang.errors import SpecError
from rew.paths.plan import ir as plan
from support.plans import both_agree, items_of

SPIN = "spin (n : int) : int = if n == 3 then spin(n) else 0\n"


@pytest.mark.parametrize(
    "definition",
    [
        "f (n : int) : int = if n == 0 then 0 else f(n + 0)",
        "f (n : int) : int = spin(n)",
        "f<a> (n : a) : int = if n > 0 then f(n - 1) else 0",
        "node f (x : int) returns (y : int) { y = spin(x); }",
        "node f (x : int) returns (y : int) { y = spin(3) fby x; }",
    ],
)
def test_it_is_an_error_to_have_no_proof(definition):
    with pytest.raises(SpecError, match=r"3:\d+: error: `f` is `@total`, but .*proof"):
        check_text(f"{SPIN}@total\n{definition}")


CALLEES = """
extern log : int -> int
plain (n : u32) : int = if n == 0 then 0 else 3 * plain(n - 1) + 1
@total proved (n : u32) : int = if n == 0 then 0 else 3 * proved(n - 1) + 1
@total risky (n : u32) : int = if n == 0 then 0 else 9 / risky(n - 1)
@total noisy (n : u32) : int = if n == 0 then 0 else log(noisy(n - 1))
@total repeat (n : u32, g : pure int -> int) : int = if n == 0 then 0 else g(repeat(n - 1, g))
"""


@pytest.mark.parametrize(
    ("call", "is_made"),
    [
        ("proved(n)", False),
        ("plain(n)", True),
        ("risky(n)", True),
        ("noisy(n)", True),
        ("repeat(n, spin)", True),
    ],
)
def test_whether_an_unused_call_is_made(call, is_made):
    assert bool(items_of(f"{SPIN}{CALLEES}f (n : u32) : u32 = let _ = {call} in n", plan.Call)) == is_made


@pytest.mark.parametrize(("call", "is_swept"), [("3 * x", True), ("proved(x)", False)])
def test_a_call_is_not_made_at_nodes_that_a_search_would_skip(call, is_swept):
    """It may take all the stack."""
    spec = f"""type tree = Empty | Node(tree, u32, tree)
    @total proved (n : u32) : u32 = if n == 0 then 0 else 3 * proved(n - 1) + 1
    f (t : tree) : bool = match t {{ | Empty -> false | Node(l, x, r) -> {call} > 9 || f(l) || f(r) }}"""
    assert bool(items_of(spec, plan.Sweep)) == is_swept


def test_a_total_function_runs_as_any_other():
    spec = "@total\ngcd (a : u64, b : u64) : u64 = if b == 0 then a else gcd(b, a % b)"
    assert both_agree(spec, "gcd", [("12", "18"), ("7", "18")]) == ["6", "1"]


@rew.function(total=True)
def halvings(n: int) -> int:
    count = 0
    while n > 0:
        n, count = n // 2, count + 1
    return count


@rew.function(total=True)
def floors(n: int) -> int:
    while n != 0:
        n //= 2
    return n


def test_in_the_embedded_language():
    assert halvings(255) == 8
    assert [name for name, _ in gather([definition_of(halvings)], "bfs").checked.program.total] == [
        "halvings"
    ]
    with pytest.raises(SpecError, match=r"`floors` is `@total`, but it loops"):
        floors(1)

"""Calls that would take memory without end stop at the limit of their first tree."""

import pytest

import rew

SPEC = """
type list = Nil | Cons(int, list)
count_down (n : int) : list = if n == 0 then Nil else Cons(n, count_down(n - 1))
from_first (xs : list) : list = match xs { | Nil -> Nil | Cons(n, _) -> count_down(n) }
generate (n : int, f : int -> int) : list =
  if n == 0 then Nil else Cons(if n % 1000 == 0 then f(n) else n, generate(n - 1, f))
refill (xs : list, n : int, f : int -> int) : list = rewrite xs { | _ -> generate(n, f) }
twice (n : int) : int = 2 * n
"""
LIMIT = 10_000_000


@pytest.fixture(scope="module")
def lists():
    return rew.compile(SPEC)


def test_a_result_is_built_under_the_limit_of_the_call(lists):
    xs = lists.list.parse("Cons(5000000, Nil)", memory_limit=LIMIT)
    with pytest.raises(rew.NoMemory, match=f"memory limit of {LIMIT} bytes"):
        lists.from_first(xs)
    xs.memory_limit = 20 * LIMIT
    assert lists.from_first(xs).memory_limit == 20 * LIMIT


def test_a_callback_that_calls_again_does_not_start_the_count_anew(lists):
    xs = lists.list.new(memory_limit=LIMIT)
    with pytest.raises(rew.NoMemory):
        lists.refill(xs, 1_500_000, lists.twice)

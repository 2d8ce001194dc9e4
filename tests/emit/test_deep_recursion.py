"""Recursions a million deep, with little room for a stack: loops end well, and the rest in too-deep."""

import pytest

import rew

SPEC = """
type list = Nil | Cons(int, list)
upto (a : int, b : int) : list = if a > b then Nil else Cons(a, upto(a + 1, b))
double (xs : list) : list = rewrite xs { | Nil -> Nil | Cons(x, rest) -> Cons(2 * x, double(rest)) }
number (xs : list, n : int) : list =
  rewrite xs { | Nil -> Nil | Cons(x, rest) -> Cons(x + n, number(rest, n + 1)) }
sum (xs : list) : int = match xs { | Nil -> 0 | Cons(x, rest) -> x + sum(rest) }
horner (xs : list) : int = match xs { | Nil -> 0 | Cons(x, rest) -> x + 3 * horner(rest) }
even (xs : list) : bool = match xs { | Nil -> true | Cons(_, rest) -> odd(rest) }
odd (xs : list) : bool = match xs { | Nil -> false | Cons(_, rest) -> even(rest) }
evens (xs : list) : list = rewrite xs {
  | Nil -> Nil
  | Cons(x, rest) -> if x % 2 == 0 then Cons(x, evens(rest)) else evens(rest)
}
onto (xs : list, done : list) : list = match xs { | Nil -> done | Cons(x, rest) -> onto(rest, Cons(x, done)) }
reverse (xs : list) : list = rewrite xs { | _ -> onto(xs, Nil) }
head (xs : list) : int = match xs { | Cons(x, _) -> x | Nil -> fail }
merge (xs : list, ys : list) : list = match (xs, ys) {
  | (Nil, rest) | (rest, Nil) -> rest
  | (Cons(x, more), Cons(y, _)) when x <= y -> Cons(x, merge(more, ys))
  | (_, Cons(y, more)) -> Cons(y, merge(xs, more))
}
merge_with_range (xs : list, n : int) : list = rewrite xs { | _ -> merge(xs, upto(1, n)) }
"""
N = 1_000_000


@pytest.mark.parametrize("layout", ["bfs", "linked"])
def test_long_lists(layout, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")  # The loops must be ours, not the C compiler's.
    lists = rew.compile(SPEC, layout=layout)

    xs = lists.upto(1, N)
    xs.reserve(size=2 * N)
    xs.memory_limit = 1 << 20  # Here it is the stack that this bounds.
    lists.double(xs)
    lists.number(xs, 1)
    assert (lists.sum(xs), lists.even(xs), lists.odd(xs)) == (3 * N * (N + 1) // 2, True, False)
    assert str(xs).startswith("Cons(3, Cons(6, ") and str(xs).endswith(f"Cons({3 * N}, Nil{')' * N}")
    with pytest.raises(rew.Error, match="too-deep"):
        lists.horner(xs)
    if layout == "linked":
        lists.evens(xs)
        lists.merge_with_range(xs, N)
        lists.reverse(xs)
        assert (lists.head(xs), lists.sum(xs)) == (3 * N, 3 * (N // 2) * (N // 2 + 1) + N * (N + 1) // 2)


def test_tail_calls_take_no_stack_on_counted(monkeypatch):
    """Its folds are not sweeps, so they do take some."""
    monkeypatch.setenv("CFLAGS", "-O0")
    lists = rew.compile(SPEC, layout="counted")

    xs = lists.upto(1, N)
    xs.memory_limit = 1 << 20
    lists.double(xs)
    lists.number(xs, 1)
    lists.evens(xs)
    lists.reverse(xs)
    assert (lists.head(xs), lists.even(xs)) == (3 * N, True)
    with pytest.raises(rew.Error, match="too-deep"):
        lists.sum(xs)


@pytest.mark.slow
def test_a_walk_that_is_inlined_in_its_loop_still_checks_the_stack():
    roses = rew.compile("""
        type rose = Rose(int, [rose])
        chain (n : int) : rose = for i in 0 .. n with t = Rose(0, []) { Rose(1, [Rose(1, []), t]) }
        weigh (t : rose) : float =
          match t { | Rose(x, kids) -> for kid in kids with sum = float(x) { sum + weigh(kid) } }
    """)
    deep = roses.chain(N)
    assert roses.weigh(deep) == 2 * N
    deep.memory_limit = 1 << 20
    with pytest.raises(rew.Error, match="too-deep"):
        roses.weigh(deep)

"""Specs with awkward names and unusual signatures."""

import gc
import sys

import numpy as np
import pytest

import rew

SPEC = """
type even = Zero | Even(mro: f32, self: odd, class: bool)
type odd = Odd((even, i8)) | None
type unit = Unit
type pair = (even, odd)
extern free : (f32, bool, ptr, i8) -> u16

even (core : even, request : int) : int = match core {
  | Zero -> request
  | Even(_, Odd((e, _)), _) -> even(e, request + 2)
  | Even(_, None, _) -> request + 1
}
mixed (core : f32, b : bool, p : ptr) : u16 = free(core, b, p, -128)
same (u : unit, n : int) : unit = u
cut (o : odd) : odd = rewrite o { | _ -> None }
reset (p : pair, n : int) : (pair, int) = rewrite p { | _ -> ((Zero, None), n) }
split (e : even) : (odd, (bool, even)) =
  match e { | Even(_, o, b) -> (o, (b, e)) | Zero -> (None, (false, e)) }
sum (a : i8, b : i8, c : i8, d : i8, e : i8, f : i8, g : i8,
     h : i8, i : i8, j : i8, k : i8, l : i8, m : i8) : i8 =
  a + b + c + d + e + f + g + h + i + j + k + l + m
"""
TERM = "Even(0.1, Odd((Even(2.0, None, false), -3)), true)"


@pytest.fixture(scope="module")
def spec():
    seen = []
    module = rew.compile(SPEC, layout="linked", externs={"free": lambda *given: seen.append(given) or 65535})
    module.seen = seen
    return module


def test_names_that_collide_stay_reachable(spec):
    t = spec.even.parse(TERM)
    assert spec.even_(t, 0) == 3
    value = t.value()
    assert (value.mro_, value.class_, value.self._0[1]) == (np.float32(0.1), True, -3)
    assert value.self._0[0].self == spec.None_() and rew.Tree(value) == t


def test_every_scalar_reaches_a_callback(spec):
    assert spec.mixed(0.5, np.True_, 2**64 - 1) == 65535
    assert spec.mixed.many([1, 2], [False, True], 7).dtype == np.uint16
    assert spec.seen == [(0.5, True, 2**64 - 1, -128), (1, False, 7, -128), (2, True, 7, -128)]


def test_no_scalars_and_many(spec):
    assert spec.same(spec.Unit(), 1) == spec.Unit()
    assert spec.same.many(spec.Unit(), [1, 2]) == [spec.Unit()] * 2
    assert spec.sum(*range(13)) == 78 and spec.sum.many([0, 1], *range(1, 13)).tolist() == [78, 79]


def test_trees_in_tuples_and_mutually_recursive_subtrees(spec):
    t = spec.even.parse(TERM)
    odd, (flag, whole) = spec.split(t)
    assert flag and odd == t["self"] and whole == t
    spec.cut(t["self"])
    assert str(t) == "Even(0.1, None, true)"
    with pytest.raises(ValueError, match="same tree twice"):
        spec.reset((t, t["self"]), 0)
    assert spec.reset((t, odd), 5) == 5 and (str(t), str(odd)) == ("Zero", "None")


def test_calls_keep_no_references(shapes, grown):
    t, row, big = grown(1), np.zeros(3, "f4"), 2**40

    def calls():
        shapes.contains(t, k=big)
        shapes.pick(row, 0)
        shapes.total.each([t])
        shapes.sum_by(t, lambda key: big)
        with pytest.raises(rew.Error):
            shapes.pick(row, big)

    calls()
    gc.collect()
    before = [sys.getrefcount(x) for x in (t, t._handle, row, big)]
    for _ in range(20):
        calls()
    gc.collect()
    assert [sys.getrefcount(x) for x in (t, t._handle, row, big)] == before


@pytest.mark.slow
def test_values_nest_more_deeply_than_the_stack():
    depth = 500
    chain = "".join(f"type t{n} = C{n}(t{n + 1})\n" for n in range(depth))
    same = "f (x : t0, y : row) : (t0, row) = (x, y)"
    deep = rew.compile(f"{chain} type t{depth} = int type row = {'(bool, ' * depth}int{')' * depth} {same}")
    value = row = 7
    for n in reversed(range(depth)):
        value, row = getattr(deep, f"C{n}")(value), (True, row)
    assert deep.f(value, row) == (value, row)

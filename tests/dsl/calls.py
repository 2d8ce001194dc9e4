"""Calls of compiled functions, for type checkers. Each line that ends in `# wrong` is an error, and no other.

`right` also runs, so the types that it asserts are the real ones.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, assert_type, cast

import numpy as np

import rew


class Stack(rew.Adt): ...


class Bottom(Stack): ...


class On(Stack):
    key: int
    rest: Stack


class Found(rew.Adt):
    key: int


@rew.rewrite
def push(t: Stack, key: int = 0) -> Stack:
    return On(key, t)


@rew.rewrite(atomic=True)
def pop(t: Stack) -> tuple[Stack, int]:
    return (t.rest, t.key) if isinstance(t, On) else (t, 0)


@rew.rewrite
def take(t: Stack) -> tuple[Stack, Found, bool]:
    rest, key = pop(t=t)
    return rest, Found(key), key > 0


@rew.rewrite
def append(t: Stack, other: Stack) -> Stack:
    return push(append(t.rest, other), t.key) if isinstance(t, On) else other


@rew.rewrite
def swap(pair: tuple[Stack, Stack]) -> tuple[Stack, Stack]:
    return pair[1], pair[0]


@rew.normalize
def drop_zeros(t: Stack) -> Stack:
    return t.rest if isinstance(t, On) and t.key == 0 else t


@rew.function
def total(t: Stack) -> int:
    return t.key + total(t.rest) if isinstance(t, On) else 0


@rew.function
def top(t: Stack) -> Found:
    return Found(t.key if isinstance(t, On) else 0)


@rew.function
def doubled(t: Stack) -> Stack:
    return On(2 * t.key, doubled(t.rest)) if isinstance(t, On) else t


@rew.function
def joined(t: Stack, key: int, other: Stack) -> Stack:
    return On(key + total(t), other)


@rew.function
def weigh(scale: rew.f32, weights: Sequence[int], f: Callable[[int], int], t: Stack) -> tuple[rew.f32, int]:
    return scale * rew.f32(total(t)), f(weights[0])


@rew.function
def square(x: int) -> int:
    return x * x


@rew.function
def build(count: int) -> Stack:
    return push(build(count - 1), count) if count > 0 else Bottom()


def right() -> list[tuple[object, type]]:
    """Results, each with its class."""
    value: Stack = On(1, Bottom())
    t, u = rew.Tree(value), cast(rew.Tree, build(2))
    function: rew.Function = push
    of_trees: Callable[[rew.Tree], int] = total
    of_values: Callable[[Stack], int] = total
    push.many(t, [1, 2])
    push.each([t, u], key=3)
    functools.partial(push, t)(4)
    function(t)
    swap((t, u))
    t.step_limit = 100
    rew.tree_type(Stack).from_arrays(["Bottom"], [[-1]], np.zeros(1, [("key", "i8")]))
    rew.tree_type(Stack).from_arrays(["On", "Bottom"], [[1], [None]], {"key": [1, None]})
    assert t == t.value() and t.key == t["key"]
    assert [*map(total, [t])] == [of_trees(t)] == [of_values(t.value())] == [max(total(x) for x in [t])]
    return [
        (assert_type(push(t), None), type(None)),
        (assert_type(push(t, key=2), None), type(None)),
        (assert_type(push(t=value, key=2), Stack), Stack),
        (assert_type(pop(t), int), int),
        (assert_type(pop(value), tuple[Stack, int])[0], Stack),
        (assert_type(take(t), tuple[Found, bool])[0], Found),
        (assert_type(append(t, u), None), type(None)),
        (assert_type(append(t, value), None), type(None)),
        (assert_type(append(value, u), Stack), Stack),
        (assert_type(drop_zeros(t), None), type(None)),
        (assert_type(total(t), int), int),
        (assert_type(total(value), int), int),
        (total(t.rest) + 1, int),
        (assert_type(top(t), Any), Found),
        (assert_type(doubled(t), Any), rew.Tree),
        (assert_type(doubled(value), Stack), Stack),
        (assert_type(joined(t, 1, u), Any), rew.Tree),
        (assert_type(joined(t, 1, value), Any), Stack),
        (assert_type(weigh(rew.f32(0.5), [1], square, t), tuple[float, int])[0], float),
        (assert_type(push.py_func(value, 2), Stack), Stack),
        (assert_type(push.py_func(t, 2), Stack), Stack),
        (assert_type(total.py_func(t), int), int),
    ]


def wrong(t: rew.Tree, value: Stack) -> object:
    push(t, "wrong", None)  # wrong
    push(t, "wrong")  # wrong
    push(t, 1, 2)  # wrong
    push(t, kye=1)  # wrong
    push(t, t)  # wrong
    push(value, "wrong")  # wrong
    push(2, t)  # wrong
    append(t)  # wrong
    append(t, 1)  # wrong
    square(t)  # wrong
    total(t, 1)  # wrong
    joined(t, "wrong", t)  # wrong
    weigh("wrong", [1], square, t)  # wrong
    push.py_func(t, "wrong")  # wrong
    text: str = total(t)  # wrong
    pair: tuple[Stack, int] = pop(t)  # wrong
    t.key = 1  # wrong
    t = push(t, 2)  # wrong
    return text, pair

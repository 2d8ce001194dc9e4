"""Programs in the DSL, which a type checker reads too. The AVL tree has a twin in `tests/cases`."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Sequence
from typing import assert_never

import numpy as np
from numpy.typing import NDArray

import rew


class Avl(rew.Adt): ...


class Leaf(Avl): ...


class Node(Avl):
    left: Avl
    k: int
    v: int
    h: rew.u8
    right: Avl


class Entries(rew.Adt): ...


class NoEntry(Entries): ...


class Entry(Entries):
    key: int
    value: int


LEAF = Leaf()


@rew.function
def height(t: Avl) -> rew.u8:
    return t.h if isinstance(t, Node) else 0


@rew.function
def node(left: Avl, k: int, v: int, right: Avl) -> Avl:
    return Node(left, k, v, right=right, h=1 + max(height(left), height(right)))


@rew.function
def balance(left: Avl, k: int, v: int, right: Avl) -> Avl:
    lean = rew.i32(height(left)) - rew.i32(height(right))
    match left, right:
        case Node(a, xk, xv, _, b), _ if lean > 1 and height(a) >= height(b):
            return node(a, xk, xv, node(b, k, v, right))
        case Node(a, xk, xv, _, Node(b, yk, yv, _, c)), _ if lean > 1:
            return node(node(a, xk, xv, b), yk, yv, node(c, k, v, right))
        case _, Node(b, xk, xv, _, c) if lean < -1 and height(c) >= height(b):
            return node(node(left, k, v, b), xk, xv, c)
        case _, Node(Node(a, yk, yv, _, b), xk, xv, _, c) if lean < -1:
            return node(node(left, k, v, a), yk, yv, node(b, xk, xv, c))
    return node(left, k, v, right)


@rew.rewrite
def insert(t: Avl, k: int, v: int = 0) -> Avl:
    """Add an entry, or replace its value."""
    match t:
        case Node(left, x, w, _, right):
            if k < x:
                left = insert(left, k, v)
            elif k > x:
                right = insert(right, k, v)
            else:
                w = v
            return balance(left, x, w, right)
    return node(LEAF, k, v, LEAF)


@rew.rewrite(atomic=True)
def pop_min(t: Avl) -> tuple[Avl, Entries]:
    match t:
        case Node(left=Leaf(), k=k, v=v, right=right):
            return right, Entry(k, v)
        case Node(left, k, v, _, right):
            rest, least = pop_min(left)
            return balance(rest, k, v, right), least
        case _:
            return t, NoEntry()


class Expr(rew.Adt, layout="linked"): ...


class Num(Expr):
    value: int


class Var(Expr):
    index: rew.u8


class Neg(Expr):
    a: Expr


class Add(Expr):
    a: Expr
    b: Expr


@rew.normalize
def simplify(e: Expr) -> Expr:
    match e:
        case Neg(Num(x)):
            return Num(-x)
        case Add(Num(x), Num(y)):
            return Num(x + y)
        case Add(Num(0), a) | Add(a, Num(0)) | Neg(Neg(a)):
            return a
        case other:
            return other


@rew.normalize
def clamp(e: Expr, most: int) -> Expr:
    """Its conditions stand inside the cases, and one case stops the rules after it."""
    match e:
        case Num(x):
            if x > most:
                return Num(most)
        case Add(Var(), _):
            return e
        case Add(a, _):
            return a
    return e


@rew.function
def value_of(e: Expr, variables: Sequence[int]) -> int:
    match e:
        case Num(n):
            result = n
        case Var(i):
            result = variables[i]
        case Neg(a):
            result = -value_of(a, variables)
        case Add(a, b):
            result = value_of(a, variables) + value_of(b, variables)
    if result > 100:
        result -= 100
    return result


class Suit(enum.Enum):
    HEART = "hearts"
    SPADE = "spades"


class Card(rew.Adt):
    suit: Suit
    rank: tuple[int, bool]


MASK = 2**8 - 1


@rew.function
def score(card: Card) -> tuple[Suit, int]:
    if card.suit is Suit.HEART and card.rank == (0, True):
        return card.suit, -1
    match card.suit:
        case Suit.HEART:
            return Suit.SPADE, card.rank[0]
        case Suit.SPADE:
            return card.suit, int(card.rank[-1])
        case _:
            assert_never(card.suit)


@rew.function
def integers(a: int, b: int) -> tuple[int, int, int, int, bool, bool]:
    assert b != 0
    x = y = a // b
    x += a % b
    if a < 0:
        x, y = y, x
    if b < 0:
        y = ~y
    elif b in (2, 3):
        y = y**2
    return x, y, (a << 2 ^ b >> 1 | 1) & MASK, min(a, b, 3), -5 < a + 1 <= b != 7, bool(a)


@rew.function
def floats(a: int, b: float) -> tuple[float, float, float, float, int, int, bool]:
    return (
        a / 4,
        b // 0.75,
        b % -0.75,
        math.sqrt(abs(a)) * math.pi,
        math.floor(b),
        math.ceil(b),
        math.isnan(b),
    )


@rew.function
def ends(xs: NDArray[np.float32]) -> rew.f32:
    if len(xs) == 0:
        raise ValueError("empty")
    first: rew.f32 = xs[0]
    last: rew.f32 = xs[-1]
    return first + last


@rew.function
def is_even(n: rew.u32) -> bool:
    return n == 0 or is_odd(n - 1)


@rew.function
def is_odd(n: rew.u32) -> bool:
    return n != 0 and is_even(n - 1)


NOTED: list[int] = []


@rew.extern
def note(x: int) -> int:
    NOTED.append(x)
    return x


@rew.function
def twice(f: Callable[[int], int], x: int) -> int:
    return f(f(x) + 1)


@rew.function
def in_order(g: rew.Pure[Callable[[int], int]]) -> Entries:
    note(1)
    if 0 < note(2) < 9:
        return Entry(value=note(3), key=twice(x=note(4), f=note) + twice(g, 1))
    return NoEntry()


def callers() -> None:
    t = rew.Tree(Node(LEAF, 1, 10, 1, LEAF))
    insert(t, 2, 20)
    least: Entries = pop_min(t)
    tall: int = height(t)
    grown: Avl = insert(t.value(), 3)
    plain: Avl = insert.py_func(grown, 4, v=tall)
    assert (least, height(plain)) == (Entry(1, 10), 2)

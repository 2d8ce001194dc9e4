"""Generic classes and functions, lambdas, `X | None`, named tuples and `replace` mean what they do in
Python."""

from __future__ import annotations

import dataclasses
import enum
import pickle
import sys
import textwrap
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, Optional, TypeVar

import numpy as np
import pytest

import rew
from rew.dsl.frontend import check_python_file
from rew.lang.errors import SpecError
from support.embedded import together

T, U, S = TypeVar("T"), TypeVar("U"), TypeVar("S")


class Stack(rew.Adt, Generic[T], layout="linked"): ...


class Bottom(Stack[T]): ...


class Push(Stack[U]):
    top: U
    rest: Stack[U]


class Point(NamedTuple):
    x: float
    y: float = 0.0


class Place(NamedTuple):
    name: str
    at: Point
    tags: list[int]


class Node(rew.Adt):
    key: int
    left: Node | None = None
    right: Optional[Node] = None  # noqa: UP045


class Link(NamedTuple):
    value: int
    next: Link | None


class Shape(rew.Adt): ...


class Dot(Shape): ...


class Group(Shape):
    inner: Shape
    weight: float | None
    at: Point


class Scene(rew.Adt):
    main: Shape | None
    title: str | None


class Level(enum.IntEnum):
    OFF = 0
    ON = 1


ORIGIN = Point(0, 0)


@rew.function
def mapped(s: Stack[T], f: Callable[[T], U]) -> Stack[U]:
    match s:
        case Push(top, rest):
            return Push(f(top), mapped(rest, f))
    return Bottom()


@rew.function
def fold(xs: Sequence[T], start: S, f: Callable[[S, T], S]) -> S:
    for x in xs:
        start = f(start, x)
    return start


@rew.function
def stack_of(xs: Sequence[T]) -> Stack[T]:
    return fold(xs, Bottom[T](), lambda s, x: Push(x, s))


@rew.function
def first(xs: Sequence[T], test: Callable[[T], bool]) -> T | None:
    for x in xs:
        if test(x):
            return x


@rew.function
def best(a: T, b: T) -> T:
    return max(a, b)


@rew.function
def either(a: T, b: T) -> T:
    return a if a else b


@rew.function
def by_class(s: str, x: float, n: int) -> tuple[str, float, float, int, bool]:
    return best(s, "m"), best(x, 0.25), either(x, 2.0), either(n, 7), either(n > 0, x > 0)


@rew.function
def half(x: float, scale: float = 2) -> float:
    return x / scale


@rew.rewrite
def shifted(s: Stack[int], by: int) -> Stack[int]:
    return mapped(s, lambda x: x + by)


@rew.function
def lengths(words: list[str]) -> Stack[int]:
    return mapped(stack_of(words), lambda word: len(word + "é"))


@rew.function
def by_name(xs: list[int]) -> tuple[Stack[float], Stack[int], int, Stack[Point]]:
    s = stack_of(xs)
    return mapped(s, half), mapped(s, abs), fold(xs, -9, max), mapped(s, Point)


@rew.function
def mean(xs: list[int]) -> float:
    return fold(f=lambda total, x: total + x * 0.5, start=0, xs=xs) // 2


@rew.function
def top_letters(s: Stack[str]) -> int:
    return len(s.top) if isinstance(s, Push) else -1


@rew.function
def first_even(xs: list[int]) -> int | None:
    return first(xs, lambda x: x % 2 == 0)


@rew.function
def first_present(xs: list[int | None]) -> int | None:
    return first(xs, lambda x: x is not None and x > 0)


@rew.function
def least(xs: list[float], default: int | None = None) -> float | None:
    best = None
    for x in xs:
        if best is None or x < best:
            best = x
    return default if best is None else best


@rew.function
def truths(n: int | None, s: str | None, level: Level | None) -> tuple[bool, bool, bool, int, bool, bool]:
    return bool(n), not s, bool(level), n or 7, n == 0, 3 != n  # noqa: SIM300


@rew.function
def present(xs: list[int | None]) -> tuple[list[int], list[int | None], int | None]:
    marks: list[int | None] = [None] * len(xs)
    for i, x in enumerate(xs):
        marks[i] = None if x else i
    return [x for x in xs if x is not None], marks, min((x for x in xs if x), default=None)


@rew.function
def described(n: int | None, pair: tuple[int, int] | None) -> int:
    match n, pair:
        case None, None:
            return 0
        case 1 | None, (a, b):
            return a * b
        case other, _:
            assert other is not None
            return other + (pair[0] if pair else 0)


@rew.function
def successor(n: int | None) -> int:
    return n + 1


@rew.rewrite
def insert(t: Node | None, key: int) -> Node | None:
    if t is None:
        return Node(key)
    if key < t.key:
        return dataclasses.replace(t, left=insert(t.left, key))
    return dataclasses.replace(t, right=insert(t.right, key))


@rew.function
def leftmost(t: Node) -> int:
    while t.left:
        t = t.left
    return t.key


@rew.function
def chain(xs: list[int]) -> Link | None:
    made = None
    for x in xs:
        made = Link(x, made)
    return made


@rew.function
def chain_sum(link: Link | None) -> int:
    total = 0
    while link is not None:
        value, link = link
        total += value
    return total


@rew.function
def inner_of(shape: Shape | None) -> Shape | None:
    return shape.inner if isinstance(shape, Group) else None


@rew.rewrite
def weighed(scene: Scene) -> Scene:
    match scene.main:
        case Group(weight=None) as group:
            return dataclasses.replace(scene, main=dataclasses.replace(group, weight=1, at=ORIGIN))
    return Scene(None, scene.title or "untitled")


@rew.function
def centre(points: list[Point]) -> Point:
    x, y = 0.0, 0.0
    for px, py in points:
        x, y = x + px, y + py
    return Point(y=y / len(points), x=x / len(points))


@rew.function
def moved(place: Place) -> tuple[Place, float, bool]:
    name, (x, _), tags = place
    match place.at:
        case (0, y) | Point(y=y):
            return (
                place._replace(at=Point(x + 1), tags=[*tags, len(name)]),
                y + place[1][-1],
                place.at < ORIGIN,
            )


@rew.function
def corners(n: int) -> list[Point]:
    return sorted(Point(-i, i) for i in range(n))


PUSHED = Push(1, Push(-2, Bottom()))
GROUP = Group(Group(Dot(), 2.5, Point(1, 2)), None, Point(3, 4))
CALLS = {
    shifted: [(PUSHED, 10)],
    lengths: [(["a", "né"],)],
    by_name: [([3, -4],)],
    by_class: [("z", 0.5, 0), ("a", 0.0, -(2**63))],
    mean: [([3, 4, 8],)],
    top_letters: [(Push("née", Bottom()),), (Bottom(),)],
    first_even: [([1, 4, 6],), ([1],), ([0],)],
    first_present: [([None, 0, 5],), ([None],)],
    least: [([2.0, -1.5],), ([],), ([], 3)],
    truths: [(None, None, None), (0, "", Level.OFF), (3, "a", Level.ON)],
    present: [([4, None, 0, 2],), ([],)],
    described: [(None, None), (None, (2, 3)), (1, (4, 5)), (2, (4, 5)), (2, None)],
    successor: [(1,)],
    insert: [(None, 1), (Node(5, Node(2)), 3)],
    leftmost: [(Node(5, Node(2, None, Node(3))),)],
    chain_sum: [(Link(1, Link(2, None)),), (None,)],
    inner_of: [(GROUP,), (Dot(),), (None,)],
    weighed: [(Scene(GROUP, "a"),), (Scene(Dot(), None),), (Scene(None, ""),)],
    centre: [([Point(1, 2), Point(3, 6)],)],
    moved: [(Place("Ur", Point(0, 5), [1]),), (Place("é", Point(-1, 2), []),)],
}


@pytest.fixture(scope="module")
def compiled():
    return together([*CALLS, chain, corners])


def plain(result):
    if isinstance(result, rew.Tree):
        return result.value()
    if type(result) is tuple:
        return tuple(map(plain, result))
    return result.tolist() if isinstance(result, np.ndarray) else result


@pytest.mark.parametrize("function", CALLS, ids=lambda function: function.__name__)
def test_compiled_code_agrees_with_python(function, compiled):
    for arguments in CALLS[function]:
        found, expected = plain(compiled[function.__name__](*arguments)), function.py_func(*arguments)
        assert found == expected
        assert isinstance(found, type(expected)) or isinstance(expected, int)


def test_to_use_none_is_a_fault_at_that_place(compiled):
    with pytest.raises(rew.BadInput, match="expected `int`, found `None`") as raised:
        compiled["successor"](None)
    assert raised.value.function == "successor"


def test_a_tree_with_optional_children_has_no_node_for_them(compiled):
    t = rew.Tree(Node(2))
    compiled["insert"].many(t, [1, 3])
    assert (str(t), t.depth) == ("Node(2, Node(1, None, None), Node(3, None, None))", 3)
    assert (t.left.key, t.left.left) == (1, None)
    assert pickle.loads(pickle.dumps(t)) == Node(2, Node(1), Node(3))
    assert "None" in t._repr_svg_()


def test_a_tree_may_be_given_and_returned_where_none_may(compiled):
    inner = compiled["inner_of"](rew.Tree(GROUP))
    assert isinstance(inner, rew.Tree) and inner == GROUP.inner
    assert compiled["inner_of"](rew.Tree(Dot())) is None
    scene = rew.Tree(Scene(GROUP, None))
    assert (scene.main.inner.weight, scene.main.weight, scene.title, scene.main.at) == (
        2.5,
        None,
        None,
        (3, 4),
    )
    assert compiled["chain"]([]) is None
    assert compiled["chain"]([1, 2]) == Link(2, Link(1, None)) == rew.Tree(Link(2, Link(1, None))).value()


def test_batches_and_arrays(compiled):
    assert compiled["first_even"].many([[1, 2], [3, 5]]) == [2, None]
    assert compiled["successor"].many([1, 5]).tolist() == [2, 6]
    assert compiled["corners"](2)["x"].tolist() == [-1, 0]
    assert compiled["centre"](np.array([[1.0, 2.0], [3.0, 4.0]])) == Point(2, 3)


def test_an_instance_is_named_by_its_arguments(compiled):
    t = rew.tree_type(Stack[int]).new(PUSHED)
    compiled["shifted"](t, 2)
    assert pickle.loads(pickle.dumps(t)) == Push(3, Push(0, Bottom()))
    nested = rew.tree_type(Stack[tuple[rew.u8, Point | None]]).new(
        Push((1, None), Push((2, ORIGIN), Bottom()))
    )
    assert pickle.loads(pickle.dumps(nested)) == nested
    with pytest.raises(ValueError, match=r"rew.tree_type\(Stack\[int\]\)"):
        rew.Tree(PUSHED)
    with pytest.raises(TypeError, match="`mapped` is generic"):
        mapped(PUSHED, abs)


def test_a_value_pickles_with_its_named_tuples():
    assert type(pickle.loads(pickle.dumps(GROUP)).at) is Point
    assert "Point(x=3, y=4)" in repr(GROUP)


PRELUDE = """\
import collections, dataclasses, rew
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar
T = TypeVar("T")
class Box(rew.Adt, Generic[T]):
    item: T
class Node(rew.Adt):
    next: "Node | None"
Loose = collections.namedtuple("Loose", "a b")
@rew.function
def twice(x: T, f: Callable[[T], T]) -> T:
    return f(f(x))
@rew.function
def double(x: T) -> T:
    return x + x
"""


def checked(tmp_path, text):
    (path := tmp_path / "spec.py").write_text(PRELUDE + textwrap.dedent(text))
    return check_python_file(path).program


@pytest.mark.parametrize(
    ("head", "body", "at", "said"),
    [
        (
            "(x: Box[int]) -> Box[int]",
            "double(x)",
            "double(x)",
            "in `double` with `T = Box[int]`: `+` takes numbers",
        ),
        ("(x: Box) -> int", "0", "x: Box", "it is `Box[T]`"),
        ("(x: str) -> str", "double(x)", "double(x)", "cannot stand for a sequence"),
        ("(x: T, n: int) -> T", "x * n", "n", "annotate this as `T`"),
        ("(x: T) -> str", "str(x)", "x", "take a function"),
        ("(x: T) -> int", "len(x)", "x", "`Sequence[T]`"),
        ("(x: int) -> int", "twice(x, lambda a, b: a)", "lambda a, b: a", "should take 1 parameter"),
        ("(x: int) -> int", "twice(x, lambda a=1: a)", "lambda a=1: a", "only plain parameters"),
        ("(x: int) -> int", "double(lambda a: a)", "lambda a: a", "only an argument"),
        ("(x: int) -> int", "x if x > 0 else None", "None", "expected `int`, found `None`"),
        ("(x: int | str) -> int", "0", "x: int | str", "or with `None`"),
        ("(x: Box[int]) -> Box[int]", "dataclasses.replace(x, itme=1)", "itme=1", "did you mean `item`"),
        ("(x: Loose) -> int", "0", "x: Loose", "needs a type annotation"),
    ],
)
def test_refused(tmp_path, head, body, at, said):
    with pytest.raises(SpecError) as raised:
        checked(tmp_path, f"@rew.function\ndef f{head}:\n    return {body}\n")
    error = raised.value.diagnostics[0]
    assert (error.span.text, said in error.render()) == (at, True), str(raised.value)


def test_rules_on_a_type_that_may_be_none_are_refused(tmp_path):
    with pytest.raises(SpecError, match="no rule applies"):
        checked(tmp_path, "@rew.normalize\ndef f(t: Node) -> Node:\n    return t\n")


def test_an_alias_in_the_file_names_an_instance(tmp_path):
    assert str(checked(tmp_path, "Bytes = Box[rew.u8]\n").aliases["Bytes"]) == "Box<u8>"


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs Python 3.12")
def test_type_parameters_in_brackets(tmp_path):
    text = """
    class Chain[A](rew.Adt): ...
    class End[B](Chain[B]): ...
    class More[C](Chain[C]):
        item: "C"
        rest: "Chain[C]"
    type Pair[A, B] = tuple[B, A]
    type Floats = Chain[float]
    @rew.function
    def head[X](c: "Chain[X]") -> "X | None":
        return c.item if isinstance(c, More) else None
    @rew.function
    def f(c: Floats) -> Pair[int, float | None]:
        return head(c), 1
    """
    program = checked(tmp_path, text)
    assert (str(program.functions["f"].result), str(program.aliases["Floats"])) == (
        "(float?, int)",
        "Chain<float>",
    )

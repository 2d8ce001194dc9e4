"""What Python's lists and strings would do differently is refused, with the reason and the way out."""

import textwrap

import pytest

import rew
from rew.dsl.frontend import check_python_file
from rew.lang.errors import SpecError

PRELUDE = """\
import enum, numpy as np, rew
from collections.abc import Iterator, Sequence
from typing import Annotated
from numpy.typing import NDArray
TABLE = [1, 2]
Suit = enum.Enum("Suit", "SPADE HEART")
class Box(rew.Adt):
    items: list[int]
class Row(rew.Adt):
    items: tuple[int, ...]
@rew.function
def same(xs: list[int]) -> list[int]:
    return xs
@rew.function
def table(n: int) -> list[list[int]]:
    return [[0] * n] * n
"""
HEAD = (
    "def f(xs: list[int], t: tuple[int, ...], q: Sequence[int], a: NDArray[np.int64], s: str, b: Box) -> int:"
)


def refusal(tmp_path, body, head=HEAD, decorator="function"):
    path = tmp_path / "spec.py"
    lines = textwrap.indent(body.replace("; ", "\n"), "    ")
    path.write_text(f"{PRELUDE}@rew.{decorator}\n{head}\n{lines}\n", encoding="utf-8")
    with pytest.raises(SpecError) as raised:
        check_python_file(path)
    (error,) = [said for said in raised.value.diagnostics if said.severity == "error"]
    return error.span.text, error.render()


@pytest.mark.parametrize(
    ("body", "at", "said"),
    [
        ("xs.append(1)", "xs", "the caller's list"),
        ("xs += [1]", "xs", "`xs = list(xs)`"),
        ("ys = same(xs); ys[0] = 1", "ys", "the caller's list"),
        ("a[0] = 1", "a", "the caller's array"),
        ("t[0] = 1", "t", "not a list"),
        ("b.items.append(1)", "b.items", "only a list in a variable"),
        ("ys = Box([1]).items; ys.clear()", "ys", "a field of a value"),
        ("ys = [1]; zs = ys; ys.append(2); n = len(zs)", "ys", "`zs` may hold the same list"),
        ("ys = zs = [1]; zs.pop(); n = len(ys)", "zs", "`ys` may hold"),
        ("ys = [1]; box = Box(ys); ys.sort(); n = len(box.items)", "ys", "`box` may hold"),
        ("ys = [1]; ys[0], zs = 2, ys; n = zs[0]", "ys", "this statement may hold"),
        ("g = [[0] * 2] * 2; g[0][0] = 1", "g[0]", "more than once"),
        ("r = [0]; g = [r for _ in t]; g[0][0] += 1", "g[0]", "`[list(row) for row in rows]`"),
        ("r, g = [0], []; for x in t: g.append(r); del g[0][0]", "g[0]", "more than once"),
        ("g = table(2); g[0][0] = 1", "g[0]", "the function that returned it"),
        ("g = [[0]]; r = g[0]; g[0][0] = 1; n = r[0]", "g[0]", "`r` may hold"),
        ("g = [[0]]; for r in g: r[0] = 1", "r", "the loop on line 20"),
        ("ys = [1]; for i, y in enumerate(ys): ys[i + 1] = y", "ys", "`range(len(...))`"),
        ("ys = [1]; ys.extend(ys[-1] for x in t)", "(ys[-1] for x in t)", "while it grows"),
        ("ys = [1]; n = len(ys) + ys.pop()", "ys.pop()", "a statement of its own"),
        ("ys = [1]; n = ys.pop() if t else 0", "ys.pop()", "may not run"),
        ("n = (m := 1) if t else 0", "m := 1", "may not run"),
        ("m = 1; n = m + (m := 2)", "m := 2", "comes too late"),
        ("ys = [1]; n = ys[0] + (m := ys.pop())", "m := ys.pop()", "comes too late"),
        ("ys = [1]; ys.append(len(ys := [2, 3]))", "ys := [2, 3]", "comes too late"),
        ("ys = bytearray(); ys.append(1); n = ys[0]", "bytearray", "cannot be compiled"),
        ("ys = [1]; n = ys.append(1)", "ys.append(1)", "gives no value"),
        ("ys = [1]; ys[:1] = [2]", "ys[:1]", "one element"),
        ("n = xs.find(1)", "xs.find", "append, extend"),
        ("n = s.upper().strip()", "s.upper", "join, lstrip"),
        ("n = a.sum()", "a.sum", "Python's `sum`"),
        ("n = np.sqrt(a)", "np.sqrt(a)", "each element"),
        ("u = np.zeros(3); v = u[1:]; v[0] = 1; n = u[1]", "v", "`u` may hold the same array"),
        ("m = np.zeros((2, 2)); r = m[0]; m[0, 0] = 1; n = r[0]", "m", "`.copy()`"),
        ("m = np.zeros((2, 2)); m[0] = 1", "m[0]", "one element"),
        ("u = np.zeros(2); u.append(1)", "u", "not a list"),
        ("u = np.array([0]); u[0] = 0.5", "0.5", "expected `int`"),
        ("u = np.zeros((2, 2, 2))", "(2, 2, 2)", "one axis or two"),
        ("u = np.zeros(2, rew.i32)", "rew.i32", "`np.int32`"),
        ("n = same(np.array([1]))", "np.array([1])", "write `list(...)`"),
        ("n = (a[0] > 0) + (a[1] > 0)", "(a[0] > 0) + (a[1] > 0)", "`int(...)`"),
        ("n = str(0.5)", "0.5", "text only of"),
        ("n = {}", "{}", "a sorted list"),
        ("n = TABLE[0]", "TABLE", "make it a tuple"),
        ("n = s[len(t)]", "len(t)", "`.encode()`"),
        ("n = s == b'a'", "s == b'a'", "between a `str` and a `bytes`"),
        ("n = xs == t", "xs == t", "between a `list` and a `tuple`"),
        ("n = q + q", "q + q", "depends on its class"),
        ("n = a + a", "a + a", "whole NumPy arrays"),
        ("n = a == a", "a == a", "whole NumPy arrays"),
        ("if a: pass", "a", "neither true nor false"),
        ("n = a[0, 1]", "a[0, 1]", "`np.ndarray[tuple[int, int]"),
        ("n = Row(xs)", "xs", "write `tuple(...)`"),
        ("n = b < b", "b < b", "no order"),
        ("n = sorted([(1, Suit.SPADE)])", "[(1, Suit.SPADE)]", "no order"),
        ("n = xs[::len(t)]", "::len(t)", "a constant"),
        ("n = range(3)", "range(3)", "`list(range(...))`"),
        ("for x in range(0.5): pass", "0.5", "found a float"),
        ("for x in (y for y in t): pass", "(y for y in t)", "a list comprehension"),
        ("for x in t: pass; n = x", "x", "may be unassigned"),
        ("match s:;  case [_]: return 1", "[_]", "no sequence pattern matches a `str`"),
        ("match t:;  case [*_, 1]: return 1", "[*_, 1]", "can only end"),
        ("n: Annotated[int, rew.UpTo(2)] = 1", "Annotated[int, rew.UpTo(2)]", "`rew.UpTo(2)` goes on a list"),
    ],
)
def test_refused(tmp_path, body, at, said):
    where, message = refusal(tmp_path, f"{body}; return 0")
    assert where == at
    assert said in message


def test_a_list_that_has_been_yielded_is_not_changed(tmp_path):
    _, message = refusal(tmp_path, "ys = [1]; yield ys; ys.append(2)", "def f() -> Iterator[list[int]]:")
    assert "`yield list(ys)`" in message


def test_a_loop_does_not_hide_whether_a_rule_has_applied(tmp_path):
    body = "for x in r.items: r = Row(()); return r"
    _, message = refusal(tmp_path, body, "def f(r: Row) -> Row:", "normalize")
    assert "as soon as a rule applies" in message


@pytest.mark.parametrize("length", [-1, 2.0, True])
def test_a_bound_is_a_length(length):
    with pytest.raises(rew.BadInput, match="Exactly takes"):
        rew.Exactly(length)

"""Python's, `math`'s and NumPy's functions of numbers."""

from __future__ import annotations

import ast
import math
from decimal import Decimal

from rew.dsl.translate.analysis.facts import Fact, joined
from rew.dsl.translate.expressions.folding import folded_integer
from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.library import known
from rew.dsl.translate.writer import Mention, Operator, Writer
from rew.lang import syntax

_ROUNDINGS: dict[str, Operator] = {"math.floor": "floor", "math.ceil": "ceil", "builtins.round": "rint"}


def power(
    reader: Reader, w: Writer, base: syntax.Expression, fact: Fact, node: ast.expr
) -> syntax.Expression:
    """That of two integers is exact, and is found by squaring."""
    constant = folded_integer(node, reader.context)
    if constant == 2:
        x = w.shared(base)
        return w("mul", x, x)
    if float in (fact.class_, reader.fact(node).class_) or (constant or 0) < 0:
        return w("pow", w.real(base), w.real(reader.read(node)))
    factor, exponent = w.kept(base), w.kept(reader.integer(node))
    w.require(w("ge", exponent, 0), "an integer to a negative power is not an integer")
    state = product, square, bits = w.temporary(), w.temporary(), w.temporary()
    taken = w.choose(w("ne", w("bit_and", bits, 1), 0), w("mul", product, square), product)
    next_ = w.packed([taken, w("mul", square, square), w("shift_right", bits, 1)])
    return syntax.Select(w.span, w.loop(None, state, [1, factor, exponent], next_, w("ne", bits, 0)), 0)


def of_numbers(reader: Reader, w: Writer, node: ast.Call, name: str) -> syntax.Expression | None:
    names = (*known.TO_FLOAT, *known.TO_BOOL, *known.TO_INT, *known.TO_SAME, "pow", "divmod")
    if node.keywords or name not in names:
        return None
    if name == "pow" and len(node.args) == 2:
        return w.done(power(reader, w, reader.read(node.args[0]), reader.fact(node.args[0]), node.args[1]))
    if any(reader.fact(argument).is_sequence for argument in node.args):
        hint = "apply it to each element, in a loop or a comprehension"
        return reader.error(f"in compiled code, `{w.symbol}` takes single numbers", node, hint)
    widest = joined(*map(reader.fact, node.args))
    arguments = [reader.read_as(argument, widest) for argument in node.args]
    built = _applied(w, name, arguments)
    return built and w.done(built)


def of_bits(reader: Reader, w: Writer, number: ast.expr, method: str) -> syntax.Expression | None:
    if method not in ("bit_length", "bit_count"):
        return None
    size = w.cast("int", w("abs", reader.read(number)))
    return w("popcount", size) if method == "bit_count" else w("sub", 64, w("leading_zeros", size))


def _applied(w: Writer, name: str, arguments: list[syntax.Expression]) -> syntax.Expression | None:
    match name, arguments:
        case _, [x] if name in known.UNARY:
            return w(known.UNARY[name], w.real(x))
        case _, [x, y] if name in known.BINARY:
            return w(known.BINARY[name], w.real(x), w.real(y))
        case _, [x] if name in _ROUNDINGS:
            return _rounded(w, _ROUNDINGS[name], w.shared(x))
        case ("hypot", [_, _, _, *_]):
            return w.fold("hypot", [w.real(x) for x in arguments])
        case "fma", [_, _, _]:
            return w("fma", *map(w.real, arguments))
        case "log", [x, base]:
            return w("div", w("log", w.real(x)), w("log", w.real(base)))
        case "degrees" | "radians", [x]:
            return w("mul", w.real(x), _float(w, math.degrees(1) if name == "degrees" else math.radians(1)))
        case "math.trunc", [x]:
            return w.cast("int", x)
        case "numpy.trunc", [x]:
            number = w.shared(w.real(x))
            return w("copysign", w("floor", w("abs", number)), number)
        case "divmod", [x, y]:
            both = w.shared(x), w.shared(y)
            return w.packed([w("floor_div", *both), w("floor_mod", *both)])
        case "numpy.fmin" | "numpy.fmax", [x, y]:
            return w("min" if name == "numpy.fmin" else "max", x, y)
        case "abs", [x]:
            return w("abs", x)
        case "isnan", [x]:
            return _is_nan(w, w.shared(w.real(x)))
        case "isinf" | "isfinite", [x]:
            return w("eq" if name == "isinf" else "lt", w("abs", w.real(x)), _float(w, math.inf))
        case "numpy.square", [x]:
            number = w.shared(x)
            return w("mul", number, number)
        case "numpy.sign", [x]:
            number = w.shared(x)
            return w.choose(w("gt", number, 0), 1, w.choose(w("lt", number, 0), -1, w("abs", number)))
        case "numpy.minimum" | "numpy.maximum", [x, y]:
            return _spreading_nan(w, "le" if name == "numpy.minimum" else "ge", x, y)
        case "numpy.clip", [x, low, high]:
            return _spreading_nan(w, "le", _spreading_nan(w, "ge", x, low), high)
    return None


def _rounded(w: Writer, rounding: Operator, x: Mention) -> syntax.Expression:
    """A whole number is cast as it is, since a float would not hold every integer."""
    nearest = w.kept(w(rounding, w.real(x)))
    return w.choose(w("eq", nearest, w.real(x)), w.cast("int", x), w.cast("int", nearest))


def _spreading_nan(
    w: Writer, keeps: Operator, left: syntax.Expression, right: syntax.Expression
) -> syntax.Expression:
    x, y = w.shared(left), w.shared(right)
    return w.choose(w("or", w(keeps, x, y), _is_nan(w, x)), x, y)


def _is_nan(w: Writer, x: Mention) -> syntax.Expression:
    return w("ne", x, x)


def _float(w: Writer, value: float) -> syntax.Expression:
    return syntax.Constant(w.span, Decimal.from_float(value))

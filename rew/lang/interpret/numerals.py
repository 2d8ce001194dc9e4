"""Scalars as text, with what Python's `repr` puts around them."""

from __future__ import annotations

import math
import re
from decimal import Decimal

from rew.lang.interpret.scanner import NAME, Scanner, quoted
from rew.lang.numbers import fitted
from rew.lang.program import Number
from rew.lang.types import Scalar

_DIGITS = r"[0-9](?:_?[0-9])*"
_NUMBER = re.compile(
    rf"""0[xX](?P<hexadecimal>[0-9a-fA-F](?:_?[0-9a-fA-F])*)
       | (?P<integer>{_DIGITS})[lLn]?
       | (?P<mantissa>{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE](?P<exponent>[-+]?{_DIGITS}))?""",
    re.VERBOSE,
)
_LARGEST_EXPONENT = 10**12  # Past it, any number is zero or infinite.
_NUMPY = re.compile(r"(?:np\.|numpy\.)?")
_SPECIAL = {"nan": math.nan, "inf": math.inf, "infinity": math.inf, "neg_infinity": -math.inf}
_TRUTHS = {"true": True, "true_": True, "false": False, "false_": False}

# Only these calls are known to leave a value as it is.
ARRAY_CALL = re.compile(rf"{_NUMPY.pattern}(?i:array|memmap|masked_array)\(", re.ASCII)
STRING_CALL = re.compile(rf"{_NUMPY.pattern}(?i:str_|bytes_)\(", re.ASCII)
_SCALAR_CALL = re.compile(
    rf"{_NUMPY.pattern}(?i:array|u?int(?:8|16|32|64)|u?longlong|float(?:16|32|64)|timedelta64)\(", re.ASCII
)
_LABEL = re.compile(r"<[^:<>()\0-\x1f]*")
_PYTHON = re.compile(r"""'(?:\\.|[^'])*+'?|"(?:\\.|[^"])*+"?|[][(){}<>]""", re.DOTALL)
_THOUSANDS = re.compile(r"(?<=[, ])0[0-9]{2}(?![0-9])")
_GROUP = re.compile(r"(?<![\w'.])[1-9][0-9]{0,2}\Z", re.ASCII)


def read_scalar(scanner: Scanner, type_: Scalar) -> Number:
    first = scanner.peek()
    if first == "<":
        open_angle(scanner)
        value = _bare(scanner, type_)
        scanner.expect(">")
        return value
    called = (type_.kind != "bool" or first == "a") and open_call(scanner, _SCALAR_CALL)
    value = _bare(scanner, type_)
    if called:
        close_call(scanner)
    return value


def continues_number(scanner: Scanner) -> bool:
    """Whether the token here can only be the thousands of the number before, as in `1,000` or `250 000`."""
    text, end = scanner.text, scanner.at - 1
    if not _THOUSANDS.match(text, scanner.at):
        return False
    mark = text[end]
    while end >= 0 and text[end] == mark and (group := _GROUP.search(text, max(end - 3, 0), end)):
        if len(group[0]) < 3 or mark == " ":
            return True
        end -= 4
    return False


def open_angle(scanner: Scanner) -> None:
    """Take `<`, what says whose `repr` this is, and the colon."""
    scanner.match(_LABEL)
    scanner.expect(":")


def skip_python(scanner: Scanner, closer: str) -> None:
    """Move past the bracket that ends a piece of Python, whose own brackets and strings are skipped whole."""
    depth, end = 0, len(scanner.text)
    for piece in _PYTHON.finditer(scanner.text, scanner.at):
        depth += (piece[0][0] in "([{<") - (piece[0][0] in ")]}>")
        if depth < 0:
            end = piece.start()
            break
    scanner.at = end
    scanner.expect(closer)


def open_call(scanner: Scanner, call: re.Pattern[str]) -> bool:
    called = bool(scanner.match(call))
    if called:
        _take_keyword(scanner)
    return called


def close_call(scanner: Scanner) -> None:
    """The other arguments are a unit, or keywords such as `dtype`. Of those, only a mask can hold `True`."""
    if not (scanner.take(",") and (scanner.peek() == "'" or _take_keyword(scanner))):
        scanner.expect(")")
        return
    start = scanner.at
    skip_python(scanner, ")")
    if (masked := scanner.text.find("True", start, scanner.at)) >= 0:
        scanner.at = masked
        raise scanner.refusal("an entry is masked, so fill those in first")


def _take_keyword(scanner: Scanner) -> bool:
    scanner.peek()
    start = scanner.at
    if scanner.match(NAME) and scanner.take("="):
        return True
    scanner.at = start
    return False


def _bare(scanner: Scanner, type_: Scalar) -> Number:
    first, start = scanner.peek(), scanner.at
    if type_.kind == "bool":
        return _named(scanner, _TRUTHS, "`true` or `false`")
    negative = first == "-" and not scanner.sees("--")
    if negative or first == "+":
        scanner.at += 1
        scanner.peek()
    token = scanner.token()
    if not (number := _NUMBER.fullmatch(token)):
        if type_.kind != "float":
            raise scanner.expected("a number of type", str(type_))
        special = _named(scanner, _SPECIAL, f"a number of type `{type_}`")
        return -special if negative else special
    if type_.kind != "float" and number["mantissa"]:
        raise scanner.expected("an integer of type", str(type_))
    exact = _exact(number)
    if type_.kind == "float":
        value = fitted(exact, type_)
        value = -value if negative and value is not None else value
    else:
        value = fitted(-int(exact) if negative else int(exact), type_)
    if value is None:
        scanner.at = start
        raise scanner.refusal(f"`{'-' * negative}{quoted(token)}` does not fit in `{type_}`")
    scanner.at += len(token)
    return value


def _exact(number: re.Match[str]) -> int | Decimal:
    """`Decimal` reads any number of digits, which `int` does not."""
    if number["hexadecimal"]:
        return int(number["hexadecimal"], 16)
    exponent = max(-_LARGEST_EXPONENT, min(int(Decimal(number["exponent"] or 0)), _LARGEST_EXPONENT))
    return Decimal(f"{number['integer'] or number['mantissa']}e{exponent}")


def _named(scanner: Scanner, meanings: dict[str, float] | dict[str, bool], what: str) -> Number:
    scanner.match(_NUMPY)
    name = scanner.token()
    if name.lower() not in meanings:
        raise scanner.expected(what)
    scanner.at += len(name)
    return meanings[name.lower()]

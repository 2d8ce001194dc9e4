"""Terms as text, read and written without recursion so that any depth will do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from rew.lang.diagnostics import did_you_mean
from rew.lang.errors import BadInput
from rew.lang.interpret.values import Term, Value
from rew.lang.numbers import fitted, shortest
from rew.lang.parse.lexer import Token, complaint, number_value, tokens
from rew.lang.program import Number
from rew.lang.source import Source, Span
from rew.lang.types import Array, Arrow, Constructor, Product, Scalar, Type, Variant


def parse_term(text: str, type_: Type) -> Value:
    """The one term that is all of `text`. Raises `BadInput`, with a line and a column."""
    reader = _Reader(text)
    value = reader.term(type_)
    if not reader.at_end:
        raise reader.expected("the end of the input")
    return value


def parse_terms(text: str, type_: Type) -> Iterator[Value]:
    """Any number of terms, one after another."""
    reader = _Reader(text)
    while not reader.at_end:
        yield reader.term(type_)


def format_term(value: Value, type_: Type) -> str:
    pieces: list[str] = []
    pending: list[str | tuple[Value, Type]] = [(value, type_)]
    while pending:
        parts: list[tuple[Value, Type]]
        match pending.pop():
            case str() as punctuation:
                pieces.append(punctuation)
                continue
            case list() as elements, Array(element):
                pieces.append(f"[{', '.join(_format_scalar(e, element) for e in elements)}]")
                continue
            case Term(constructor, fields), _:
                pieces.append(constructor.name)
                parts = list(zip(fields, _field_types(constructor), strict=True))
            case tuple() as items, Product(types):
                parts = list(zip(items, types, strict=True))
            case int() | float() as number, Scalar() as scalar:
                pieces.append(_format_scalar(number, scalar))
                continue
            case _:
                raise TypeError(f"the value is not a term of type `{type_}`")
        for index in reversed(range(len(parts))):
            pending += (")" if index == len(parts) - 1 else ", ", parts[index])
        if parts:
            pieces.append("(")
    return "".join(pieces)


def _format_scalar(value: Number, type_: Scalar) -> str:
    match type_.kind:
        case "float":
            return shortest(float(value), type_)
        case "bool":
            return "true" if value else "false"
        case "ptr":
            return hex(int(value))
        case _:
            return str(value)


def _field_types(constructor: Constructor) -> tuple[Type, ...]:
    return tuple(field.type for field in constructor.fields)


@dataclass(frozen=True, slots=True)
class _Open:
    """A constructor, or else a tuple, whose closing parenthesis is yet to come."""

    constructor: Constructor | None
    types: tuple[Type, ...]
    values: list[Value] = field(default_factory=list)


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = (token for token in tokens(text) if token.kind != "comment")
        self._end = Token("symbol", "", len(text), len(text))
        self._token = next(self._tokens, self._end)

    @property
    def at_end(self) -> bool:
        return self._token is self._end

    def term(self, type_: Type) -> Value:
        opened: list[_Open] = []
        while True:
            value = self._begin(opened[-1].types[len(opened[-1].values)] if opened else type_)
            if isinstance(value, _Open):
                opened.append(value)
                continue
            while opened and len(opened[-1].values) + 1 == len(opened[-1].types):
                closed = opened.pop()
                self._take(",")
                self._require(")")
                parts = (*closed.values, value)
                value = Term(closed.constructor, parts) if closed.constructor else parts
            if not opened:
                return value
            top = opened[-1]
            top.values.append(value)
            if not self._take(","):
                raise self.expected(f"`,` and a term of type `{top.types[len(top.values)]}`")

    def expected(self, what: str, hint: str | None = None) -> BadInput:
        if self._token.kind == "invalid":
            return self._refusal(self._token, f"expected {what}, but {complaint(self._token)}")
        found = "the end of the input" if self.at_end else f"`{self._token.text}`"
        return self._refusal(self._token, f"expected {what}, found {found}" + (f"; {hint}" if hint else ""))

    def _begin(self, type_: Type) -> Value | _Open:
        match type_:
            case Scalar():
                return self._scalar(type_)
            case Variant():
                return self._constructor(type_)
            case Product():
                self._require("(")
                return _Open(None, type_.items)
            case Array():
                return self._array(type_.element)
            case Arrow():
                raise self._refusal(self._token, f"a function, `{type_}`, cannot be written as a term")

    def _constructor(self, variant: Variant) -> Term | _Open:
        name = self._token.text
        constructor = next((c for c in variant.constructors if c.name == name), None)
        if constructor is None:
            hint = did_you_mean(name, (c.name for c in variant.constructors))
            raise self.expected(f"a constructor of `{variant}`", hint)
        self._advance()
        if constructor.fields:
            self._require("(")
            return _Open(constructor, _field_types(constructor))
        if self._take("("):
            self._require(")")
        return Term(constructor)

    def _array(self, element: Scalar) -> list[Number]:
        self._require("[")
        elements = []
        while not self._take("]"):
            elements.append(self._scalar(element))
            if not self._take(",") and self._token.text != "]":
                raise self.expected("`,` or `]`")
        return elements

    def _scalar(self, type_: Scalar) -> Number:
        first = self._token
        if type_.kind == "bool":
            if self._take("true") or self._take("false"):
                return first.text == "true"
            raise self.expected("`true` or `false`")
        negative = self._take("-")
        if self._token.kind != "number":
            raise self.expected(f"a number of type `{type_}`")
        exact = number_value(self._token.text)
        if type_.kind == "float":
            value = fitted(exact, type_)
            value = -value if negative and value is not None else value
        elif isinstance(exact, int):
            value = fitted(-exact if negative else exact, type_)
        else:
            raise self.expected(f"an integer of type `{type_}`")
        if value is None:
            raise self._refusal(first, f"`{'-' * negative}{self._token.text}` does not fit in `{type_}`")
        self._advance()
        return value

    def _advance(self) -> None:
        self._token = next(self._tokens, self._end)

    def _take(self, text: str) -> bool:
        found = self._token.text == text
        if found:
            self._advance()
        return found

    def _require(self, text: str) -> None:
        if not self._take(text):
            raise self.expected(f"`{text}`")

    def _refusal(self, token: Token, message: str) -> BadInput:
        span = Span(Source("", self._text), token.start, token.end)
        return BadInput(f"{span.line}:{span.column}: {message}")

"""The evaluator's values to and from the file format, with their sharing.

The runtime checks each file before it is read here, and it saves what is written here.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from typing import TypeGuard, TypeVar, cast

from rew.lang.flatten import TreeType, dependencies, discriminant
from rew.lang.interpret.values import Term, Value, parts
from rew.lang.types import U8, Array, Constructor, Product, Scalar, Type, Variant

_MAGIC = b"\x89REW\r\n\x1a\n"
_HEADER, _CHECKSUM = struct.Struct("<8sIIQ"), struct.Struct("<I")
_SHARING_VERSION = 2

_Item = TypeVar("_Item")
_Typed = tuple[Value, TreeType]


def _format(scalar: Scalar, length: int = 1) -> str:
    if scalar.kind in ("float", "bool"):
        return f"<{length}" + {8: "?", 32: "f", 64: "d"}[scalar.bits]
    letter = {8: "b", 16: "h", 32: "i", 64: "q"}[scalar.bits]
    return f"<{length}" + (letter if scalar.kind == "signed" else letter.upper())


def _selector(variant: Variant) -> Scalar:
    return discriminant(variant) or U8


def _types(constructor: Constructor) -> list[Type]:
    return [field.type for field in constructor.fields]


def _is_subterm(type_: Type) -> TypeGuard[TreeType]:
    """Whether it is a tree or a vector, which follows the node or the element that has it."""
    return (
        type_.capacity is None if isinstance(type_, Array) else isinstance(type_, Variant) and type_.is_tree
    )


def _choices(type_: TreeType) -> int:
    return 1 if isinstance(type_, Array) else len(type_.constructors)


def _stored(root: TreeType) -> TreeType:
    return root.vector if isinstance(root, Array) else root


def _walk(visit: Callable[[_Item], Iterator[_Item]], root: _Item) -> None:
    """Visits each item that a visit gives, before that one goes on. A term may be deeper than the stack."""
    pending = [visit(root)]
    while pending:
        if below := next(pending[-1], None):
            pending.append(visit(below))
        else:
            pending.pop()


@dataclass(slots=True)
class _Later:
    """A subterm that is not read yet, in the place of its value."""

    type: TreeType
    value: Value = ()


def _filled(value: Value | _Later) -> Value:
    """The same without `_Later`s, once they are all read."""
    match value:
        case _Later():
            return value.value
        case Term():
            return Term(value.constructor, tuple(map(_filled, value.fields)))
        case tuple() | list():
            return type(value)(map(_filled, value))
    return value


class _Decoder:
    def __init__(self, data: bytes) -> None:
        self._stream, self._sharing = BytesIO(data), _HEADER.unpack_from(data)[1] == _SHARING_VERSION
        self._stream.seek(data.index(0, _HEADER.size) + 1)
        self._numbered: list[_Later] = []

    def subterm(self, wanted: _Later) -> Iterator[_Later]:
        """Reads one, and gives each of its own subterms when that is to be read."""
        type_, choices = wanted.type, _choices(wanted.type)
        if self._sharing:
            head = self._leb128()
        else:
            head = 0 if isinstance(type_, Array) else self._constructor(type_).index
        if head >= 2 * choices:
            wanted.value = self._numbered[head - 2 * choices].value
            return
        self._numbered += [wanted] * (head >= choices)
        below: list[_Later] = []
        if isinstance(type_, Variant):
            node = self._fields(type_.constructors[head % choices], below)
            yield from below
            wanted.value = _filled(node)
        elif type_.is_tree:
            elements = []
            for _ in range(self._leb128()):
                elements.append(self._plain(type_.element, below := []))
                yield from below
            wanted.value = _filled(elements)
        else:
            wanted.value = self._elements(type_, below)

    def _plain(self, type_: Type, below: list[_Later]) -> Value:
        if _is_subterm(type_):
            below.append(_Later(type_))
            return cast(Value, below[-1])
        match type_:
            case Product(items):
                return tuple([self._plain(item, below) for item in items])
            case Variant():
                return self._fields(self._constructor(type_), below)
            case Array():
                return self._elements(type_, below)
        return self._scalars(cast(Scalar, type_), 1)[0]

    def _fields(self, constructor: Constructor, below: list[_Later]) -> Term:
        return Term(constructor, tuple([self._plain(type_, below) for type_ in _types(constructor)]))

    def _elements(self, array: Array, below: list[_Later]) -> list[Value]:
        length = cast(int, array.capacity) if array.fixed else self._leb128()
        if isinstance(array.element, Scalar):
            return self._scalars(array.element, length)
        return [self._plain(array.element, below) for _ in range(length)]

    def _constructor(self, variant: Variant) -> Constructor:
        return variant.constructors[cast(int, self._scalars(_selector(variant), 1)[0])]

    def _scalars(self, scalar: Scalar, length: int) -> list[Value]:
        return list(struct.unpack(_format(scalar, length), self._stream.read(length * scalar.bits // 8)))

    def _leb128(self) -> int:
        number = shift = 0
        while (byte := self._stream.read(1)[0]) > 127:
            number, shift = number | (byte & 127) << shift, shift + 7
        return number | byte << shift


def decode(data: bytes, root: TreeType) -> Value:
    _walk(_Decoder(data).subterm, top := _Later(_stored(root)))
    return top.value


class _Encoder:
    def __init__(self, sharing: bool) -> None:
        self._sharing, self.body = sharing, bytearray()
        self._numbers: dict[tuple[int, TreeType], int] = {}

    def subterm(self, given: _Typed) -> Iterator[_Typed]:
        """Writes one, and gives each of its own subterms when that is to be written."""
        value, type_ = given
        choices, key = _choices(type_), (id(value), type_)
        if key in self._numbers:
            self._leb128(2 * choices + self._numbers[key])
            return
        if is_numbered := self._sharing and bool(parts(value)):
            self._numbers[key] = len(self._numbers)
        if isinstance(value, Term):
            self._leb128(choices * is_numbered + value.constructor.index)
            yield from self._row(value.fields, _types(value.constructor))
        elif isinstance(type_, Array):
            self._leb128(is_numbered)
            for below in self._elements(parts(value), type_):
                yield from below

    def _row(self, values: Sequence[Value], types: Iterable[Type]) -> list[_Typed]:
        """Writes what is plain of these values, and gives their subterms."""
        below: list[_Typed] = []
        for value, type_ in zip(values, types, strict=True):
            if _is_subterm(type_):
                below.append((value, type_))
            elif isinstance(type_, Product):
                below += self._row(parts(value), type_.items)
            elif isinstance(type_, Array):
                below += chain.from_iterable(self._elements(parts(value), type_))
            elif isinstance(value, Term):
                self.body += struct.pack(
                    _format(_selector(value.constructor.variant)), value.constructor.index
                )
                self._row(value.fields, _types(value.constructor))
            else:
                self.body += struct.pack(_format(cast(Scalar, type_)), value)
        return below

    def _elements(self, elements: Sequence[Value], array: Array) -> Iterator[list[_Typed]]:
        """Writes them one at a time, and gives the subterms of each."""
        if not array.fixed:
            self._leb128(len(elements))
        if isinstance(array.element, Scalar):
            self.body += struct.pack(_format(array.element, len(elements)), *elements)
        else:
            yield from (self._row([element], [array.element]) for element in elements)

    def _leb128(self, number: int) -> None:
        while number > 127:
            self.body.append(number & 127 | 128)
            number >>= 7
        self.body.append(number)


def encode(value: Value, root: TreeType) -> bytes:
    """Only a counted type keeps the sharing, as in a compiled run."""
    encoder = _Encoder(isinstance(root, Array) or root.layout == "counted")
    _walk(encoder.subterm, (value, _stored(root)))
    body = _description(_stored(root)) + encoder.body
    data = _HEADER.pack(_MAGIC, _SHARING_VERSION, 0, _HEADER.size + len(body) + _CHECKSUM.size) + body
    return data + _CHECKSUM.pack(zlib.crc32(data))


def _description(root: TreeType) -> bytes:
    def spelled(c: Constructor) -> str:
        return c.name + f"({', '.join(map(str, _types(c)))})" * bool(c.fields)

    lines = [f"{root}\n"] * isinstance(root, Array)
    lines += (f"type {v.name} = {' | '.join(map(spelled, v.constructors))}\n" for v in dependencies(root))
    return "".join(lines).encode() + b"\0"

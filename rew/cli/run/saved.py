"""The evaluator's values to and from the file format, with their sharing.

The runtime checks each file before it is read here, and it saves what is written here.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import count
from typing import cast

from rew.lang.flatten import dependencies, discriminant, untupled
from rew.lang.interpret.values import Term, Value
from rew.lang.types import U8, Constructor, Product, Scalar, Type, Variant

_MAGIC = b"\x89REW\r\n\x1a\n"
_HEADER, _CHECKSUM = struct.Struct("<8sIIQ"), struct.Struct("<I")
_SHARING_VERSION = 2


def _format(scalar: Scalar) -> str:
    if scalar.kind in ("float", "bool"):
        return "<" + {8: "?", 32: "f", 64: "d"}[scalar.bits]
    letter = {8: "b", 16: "h", 32: "i", 64: "q"}[scalar.bits]
    return "<" + (letter if scalar.kind == "signed" else letter.upper())


def _selector(variant: Variant) -> Scalar:
    return discriminant(variant) or U8


def _parts(constructor: Constructor) -> Iterable[Type]:
    return untupled(*(field.type for field in constructor.fields))


def _is_tree(type_: Type) -> bool:
    return isinstance(type_, Variant) and type_.is_tree


@dataclass(slots=True)
class _Open:
    """A node whose subtrees are being read. Until then, each has its type in the place of its value."""

    constructor: Constructor
    parts: list[Value | Variant]
    number: int | None


def decode(data: bytes, root: Variant) -> Value:
    stream, sharing = BytesIO(data), _HEADER.unpack_from(data)[1] == _SHARING_VERSION
    stream.seek(data.index(0, _HEADER.size) + 1)
    numbers, numbered = count(), dict[int | None, Value]()
    top: list[Value | Variant] = [root]
    pending: list[tuple[list[Value | Variant], int, _Open | None]] = [(top, 0, None)]
    while pending:
        parts, index, node = pending.pop()
        if node:
            parts[index] = numbered[node.number] = _term(node.constructor, node.parts)
            continue
        variant = cast(Variant, parts[index])
        head = _read_head(stream) if sharing else cast(int, _read_plain(stream, _selector(variant)))
        if head >= 2 * (choices := len(variant.constructors)):
            parts[index] = numbered[head - 2 * choices]
            continue
        constructor = variant.constructors[head % choices]
        own = [cast(Variant, p) if _is_tree(p) else _read_plain(stream, p) for p in _parts(constructor)]
        pending.append((parts, index, _Open(constructor, own, next(numbers) if head >= choices else None)))
        pending += [(own, n, None) for n, part in enumerate(own) if isinstance(part, Variant)][::-1]
    return cast(Value, top[0])


def _read_head(stream: BytesIO) -> int:
    head = shift = 0
    while (byte := stream.read(1)[0]) > 127:
        head, shift = head | (byte & 127) << shift, shift + 7
    return head | byte << shift


def _read_plain(stream: BytesIO, type_: Type) -> Value:
    if isinstance(type_, Scalar):
        return cast(Value, struct.unpack(_format(type_), stream.read(type_.bits // 8))[0])
    assert isinstance(type_, Variant)
    constructor = type_.constructors[cast(int, _read_plain(stream, _selector(type_)))]
    return _term(constructor, [_read_plain(stream, part) for part in _parts(constructor)])


def _term(constructor: Constructor, parts: Iterable[Value | Variant]) -> Term:
    rest = iter(parts)

    def value(type_: Type) -> Value:
        return tuple(map(value, type_.items)) if isinstance(type_, Product) else cast(Value, next(rest))

    return Term(constructor, tuple([value(field.type) for field in constructor.fields]))


def encode(value: Value, root: Variant) -> bytes:
    """Only a counted type keeps the sharing, as in a compiled run."""
    body, numbers, pending = bytearray(_description(root)), dict[int, int](), [cast(Term, value)]
    while pending:
        term = pending.pop()
        choices = len(term.constructor.variant.constructors)
        if id(term) in numbers:
            body.extend(_head(2 * choices + numbers[id(term)]))
            continue
        if is_numbered := root.layout == "counted" and bool(term.fields):
            numbers[id(term)] = len(numbers)
        body.extend(_head(choices * is_numbered + term.constructor.index))
        parts = [*zip(_parts(term.constructor), _opened(term.fields), strict=True)]
        body += b"".join(_plain(part, type_) for type_, part in parts if not _is_tree(type_))
        pending += [cast(Term, part) for type_, part in reversed(parts) if _is_tree(type_)]
    data = _HEADER.pack(_MAGIC, _SHARING_VERSION, 0, _HEADER.size + len(body) + _CHECKSUM.size) + body
    return data + _CHECKSUM.pack(zlib.crc32(data))


def _description(root: Variant) -> bytes:
    def spelled(c: Constructor) -> str:
        return c.name + f"({', '.join(str(field.type) for field in c.fields)})" * bool(c.fields)

    lines = (f"type {v.name} = {' | '.join(map(spelled, v.constructors))}\n" for v in dependencies(root))
    return "".join(lines).encode() + b"\0"


def _head(head: int) -> Iterator[int]:
    while head > 127:
        yield head & 127 | 128
        head >>= 7
    yield head


def _opened(values: Iterable[Value]) -> list[Value]:
    return [part for value in values for part in (_opened(value) if isinstance(value, tuple) else [value])]


def _plain(value: Value, type_: Type) -> bytes:
    if isinstance(type_, Scalar):
        return struct.pack(_format(type_), value)
    assert isinstance(value, Term)
    parts = map(_plain, _opened(value.fields), _parts(value.constructor))
    return _plain(value.constructor.index, _selector(value.constructor.variant)) + b"".join(parts)

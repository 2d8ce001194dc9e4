"""`str` and `bytes`. In UTF-8, to compare, join and search bytes is to do so with characters."""

from __future__ import annotations

import ast

from rew.dsl.translate.expressions.reader import Reader
from rew.dsl.translate.sequences.classes import check_operands
from rew.dsl.translate.sequences.iteration import listed
from rew.dsl.translate.writer import Mention, Operand, Writer
from rew.lang import syntax


def contains(w: Writer, text: Mention, part: Mention) -> syntax.Expression:
    offset = w.temporary()
    offsets = w("add", w("sub", w("len", text), w("len", part)), 1)
    return w.exists(w.counting(offset, offsets), _occurs(w, text, part, offset))


def as_bytes(reader: Reader, w: Writer, node: ast.expr) -> syntax.Expression:
    if reader.fact(node).class_ is bytes:
        return reader.read(node)
    number, body = w.temporary(), w.inner()
    byte = body.kept(w.cast("u8", w("bit_or", number, 0)))
    body.require(w("eq", w.cast("int", byte), w.cast("int", number)), "bytes must be in range(0, 256)")
    return w.collect(syntax.Each(number(), listed(reader, node)), body.done(byte))


def text_method(
    reader: Reader, w: Writer, node: ast.Call, owner: ast.expr, name: str
) -> syntax.Expression | None:
    fact = reader.fact(owner)
    match name, node.args:
        case ("encode" | "decode", [] | [ast.Constant("utf-8" | "utf8" | "UTF-8")]):
            return reader.read(owner) if fact.class_ is (str if name == "encode" else bytes) else None
        case ("startswith" | "endswith", [argument]) if reader.fact(argument).is_array:
            check_operands(name, fact, reader.fact(argument), w.span, reader.context)
            text, part = w.shared(reader.read(owner)), w.shared(reader.read(argument))
            spare = w.kept(w("sub", w("len", text), w("len", part)))
            return w.done(
                w("and", w("ge", spare, 0), _occurs(w, text, part, spare if name == "endswith" else 0))
            )
    return None


def _occurs(w: Writer, text: Mention, part: Mention, offset: Operand) -> syntax.Expression:
    k = w.temporary()
    differs = w("ne", w("index", text, w("add", offset, k)), w("index", part, k))
    return w("not", w.exists(w.counting(k, w("len", part)), differs))

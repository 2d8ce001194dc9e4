"""Has gdb show REW's trees as terms. Load it with `source`.

It runs in gdb's own Python, without REW. It follows the tables of emit/runtime/base/store.h as the runtime's
printer does, but only by reading memory, so it serves in a core dump and on a remote board too.
"""

from __future__ import annotations

import json
import math
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Union

import gdb

_NONE = 0xFFFFFFFF
_HOLE = 0x3FFF  # A counted link up to here is a tag, and no address.
_WORD = 8
_SCALARS = "bhiqBHIQfd?Q"  # by `rew_kind`, as the module `struct` spells them
_U8, _U16, _U32, _F32, _BOOL, _PTR = 4, 5, 6, 8, 10, 11

# Text, and the terms that stand in it. Whoever reads those out needs no recursion, however deep they go.
Pieces = Iterator[Union[str, "Pieces"]]


@dataclass(frozen=True)
class Cells:
    """The fields of a node, or those of an array's element if they lie in a `record`."""

    planes: gdb.Value
    slot: int  # of the node that has the children: its index, or on `counted` its first link's address
    child: int = 0  # how many of its children come before these
    record: int | None = None


class Term:
    def __init__(self, tree: gdb.Value) -> None:
        self.tree, self.store = tree, tree["store"]
        self.types, self.constructors = self.store["schema"]["types"], self.store["schema"]["constructors"]
        self.counted, self.link_type = bool(self.store["counted"]), tree["root"].type
        self.order = ">" if "big" in gdb.execute("show endian", to_string=True) else "<"

    def scalar(self, address: int, kind: int) -> float:
        form = self.order + _SCALARS[kind]
        value: float = struct.unpack(form, _bytes(address, struct.calcsize(form)))[0]
        return value

    def whole(self) -> Pieces:
        return self.linked(int(self.tree["type"]), self.tree["root"] if self.counted else 0)

    def linked(self, index: int, place: gdb.Value | int) -> Pieces:
        """The tree or vector of that type at a place. On `counted`, a place is a link."""
        type_ = self.types[index]
        if type_["array"]:
            yield self.vector(type_, int(place))
            return
        slot, tag = self.node(type_, int(place))
        shape = self.store["shapes"][tag]
        number = int(shape["constructor"] if tag else type_["blank"]) if tag < self.store["hole"] else _NONE
        if number == _NONE or self.constructors[number]["type"] != index:
            yield "<hole>"  # The tree is in the middle of a rewrite.
            return
        yield self.constructors[number]["name"].string("utf-8")
        yield self.parts(self.constructors[number]["parts"], Cells(self.planes(shape), slot))

    def planes(self, shape: gdb.Value) -> gdb.Value:
        return self.store["planes"] + shape["first_plane"]

    def node(self, type_: gdb.Value, place: int) -> tuple[int, int]:
        """Its slot, and the tag that the store has for it."""
        if self.counted:
            own = int(gdb.Value(place).cast(self.link_type)["tag"]) if place > _HOLE else place
            if not 0 < own <= type_["count"]:
                return 0, own and int(self.store["hole"])
            return place + _WORD, int(self.store["tags"][int(type_["first"]) + own - 1])
        links, width = int(self.store["links"]), int(self.store["tag_bytes"])
        slot = int(self.scalar(self.in_plane(links, 4, place), _U32)) if links else place
        live = slot < self.tree["slots"]
        return slot, int(
            self.scalar(self.in_plane(0, width, slot), _U8 if width == 1 else _U16)
        ) if live else 0

    def in_plane(self, offset: int, width: int, slot: int) -> int:
        return int(self.tree["data"]) + int(self.tree["stride"]) * offset + (slot + 1) * width

    def cell(self, cells: Cells, index: int) -> int:
        offset, width = int(cells.planes[index]["offset"]), int(cells.planes[index]["bytes"])
        if cells.record is not None:
            return cells.record + offset
        return cells.slot - _WORD + offset if self.counted else self.in_plane(offset, width, cells.slot)

    def child(self, cells: Cells, index: int) -> gdb.Value | int:
        if self.counted:
            return gdb.Value(cells.slot + _WORD * (cells.child + index)).cast(self.link_type.pointer())[0]
        return int(self.store["arity"]) * cells.slot + int(self.store["first_child"]) + cells.child + index

    def parts(self, part: gdb.Value, cells: Cells, base: int = 0) -> Pieces:
        while part:
            yield "(" * int(part["opens"])
            yield self.part(part, cells, base + int(part["index"]))
            yield ")" * int(part["closes"])
            if part["last"]:
                return
            yield ", "
            part += 1

    def part(self, part: gdb.Value, cells: Cells, index: int) -> Pieces:
        number = int(part["type"])
        type_ = self.types[number]
        if number < len(_SCALARS):
            yield _spelled(self.scalar(self.cell(cells, index), number), number)
        elif type_["links"] and not type_["cells"]:
            yield self.linked(number, self.child(cells, int(part["child"])))
        elif array := type_["array"]:
            record = self.cell(cells, index)
            room = int(array["capacity"])
            length = room if array["fixed"] else min(room, int(self.scalar(record, _U32)))
            first = Cells(array["cells"], cells.slot, cells.child + int(part["child"]))
            yield self.elements(type_, first, record + int(array["start"]), length)
        else:
            count = int(type_["count"])
            chosen = (
                int(self.scalar(self.cell(cells, index), _U8 if count <= 256 else _U16)) if count > 1 else 0
            )
            if chosen >= count:
                yield "<hole>"
                return
            constructor = self.constructors[int(type_["first"]) + chosen]
            yield constructor["name"].string("utf-8")
            yield self.parts(constructor["parts"], cells, index)

    def vector(self, type_: gdb.Value, link: int) -> Pieces:
        """After its heading come its length, its capacity and a word of sizes; then the links and the
        bytes."""
        length, capacity = struct.unpack(self.order + "QQ", _bytes(link + _WORD, 16)) if link else (0, 0)
        links = link + 4 * _WORD
        data = links + capacity * int(type_["array"]["links"]) * _WORD
        return self.elements(type_, Cells(type_["array"]["cells"], links), data, length)

    def elements(self, type_: gdb.Value, first: Cells, data: int, length: int) -> Pieces:
        array = type_["array"]
        if array["text"]:
            yield _quoted(_bytes(data, min(length, 4 * _room())))
            return
        yield "["
        for n in range(length):
            element = replace(first, child=first.child + n * int(array["links"]))
            yield ", " * bool(n)
            yield self.parts(type_["parts"], replace(element, record=data + n * int(array["bytes"])))
        yield "]"


class Printer:
    def __init__(self, tree: gdb.Value, note: str = "") -> None:
        self._tree, self._note = tree, note

    def to_string(self) -> str:
        try:
            if not self._tree["set"]:
                return f"{self._note}<unset>"
            return self._note + "<partial> " * bool(self._tree["partial"]) + _text(Term(self._tree).whole())
        except (gdb.error, UnicodeError):
            return f"{self._note}<not a tree>"


def printer_for(value: gdb.Value) -> Printer | None:
    """A module's tree type has a `rew_tree` inside, as `rew`. A pointer to either shows what it points to."""
    note, type_ = "", value.type.strip_typedefs()
    if type_.code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF):
        type_ = type_.target().strip_typedefs()
    if type_.code != gdb.TYPE_CODE_STRUCT or not (type_.tag == "rew_tree" or _wraps_tree(type_)):
        return None
    if value.is_optimized_out or (value.type.strip_typedefs().code == gdb.TYPE_CODE_PTR and not value):
        return None
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_PTR:
        note = f"{int(value):#x} "
    if value.type.strip_typedefs().code != gdb.TYPE_CODE_STRUCT:
        value = value.referenced_value()
    return Printer(value if type_.tag == "rew_tree" else value["rew"], note)


def _wraps_tree(type_: gdb.Type) -> bool:
    inner = [field.type for field in type_.fields()]
    if len(inner) != 1 or inner[0] is None or inner[0].code != gdb.TYPE_CODE_UNION:
        return False
    return any(field.name == "rew" and str(field.type) == "rew_tree" for field in inner[0].fields())


def _text(term: Pieces) -> str:
    """As much as `set print elements` allows. A tree that is damaged, or shares its nodes, may have no
    end."""
    text, pending, room = "", [term], _room()
    while pending and len(text) <= room:
        piece = next(pending[-1], None)
        if piece is None:
            pending.pop()
        elif isinstance(piece, str):
            text += piece
        else:
            pending.append(piece)
    return f"{text[:room]}..." if len(text) > room else text


def _room() -> int:
    limit = gdb.parameter("print elements")
    return limit if isinstance(limit, int) else 1 << 40


def _bytes(address: int, count: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, count)) if count else b""


def _spelled(value: float, kind: int) -> str:
    if kind == _F32 and math.isfinite(value):  # The fewest digits that read back as the same f32.
        tried = (float(f"{value:.{digits}e}") for digits in range(9))
        return repr(
            next(t for t in tried if abs(t) < 3.4028236e38 and struct.pack("f", t) == struct.pack("f", value))
        )
    return hex(int(value)) if kind == _PTR else str(value).lower()


def _quoted(data: bytes) -> str:
    written = json.dumps(data.decode(errors="surrogateescape"), ensure_ascii=False)
    return re.sub("[\udc80-\udcff]", lambda byte: f"\\u{ord(byte[0]):x}", written)


gdb.pretty_printers.append(printer_for)

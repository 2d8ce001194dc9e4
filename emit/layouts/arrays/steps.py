"""The steps on arrays. Bytes are written before subtrees, since room for those may move the planes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import cgen

from rew.emit.c.declarations import branch, loop, statements
from rew.emit.functions.scope import Code, Scope
from rew.emit.layouts.arrays.located import Located, Locator, plus, times
from rew.emit.layouts.arrays.rows import Links
from rew.lang.flatten import is_inline, links, parts
from rew.lang.records import first_element, has_invalid_bytes, record
from rew.lang.types import Array, Scalar
from rew.paths.homes import ArrayStore
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Place
from rew.paths.stores import WORD, cache_lines
from rew.paths.trees import inline_at, tree_type

LARGEST_WHOLE_COPY = 128  # bytes of a bounded array. Of a larger one, only those in use are copied.


@dataclass(frozen=True, slots=True)
class Arrays:
    scope: Scope
    locator: Locator

    def update(self, step: traverse.Update) -> Code:
        array = self.locator.locate(step.array)
        match step:
            case plan.Own():
                return [self.scope.attempt(f"rew_own_vector(cx, &{array.link})"), *self.relinked(step, array)]
            case plan.Splice():
                return self.splice(step, array) + self.relinked(step, array)
            case plan.Put(_, index, fields):
                at, printed = self.locator.operand(index), self.locator.operand
                return [cgen.Assign(array.scalar(at, n, value.type), printed(value)) for n, value in fields]
            case plan.Fill():
                return self.fill(step, array) + self.relinked(step, array)
            case plan.Sort():
                key = parts(array.type.element)[0]
                assert isinstance(key, Scalar)
                return statements(f"rew_sort_{key.name}({array.data}, {array.length})")
            case plan.Empty():
                return statements(array.row.dropping(str(len(links(array.type))))) if array.row else []
            case plan.Keep(_, index):
                assert array.row
                end = plus(at := self.locator.size(index), "1")
                later = array.row.after(end).dropping(f"{array.length} - {end}")
                return [cgen.Statement(later), *array.row.splice(end, "0", at, "0")]

    def relinked(self, step: traverse.Update, array: Located) -> Code:
        """A vector may have moved, and a variable may hold its link."""
        held = isinstance(step.array, plan.Whole) and array.link and self.scope.slots.get(step.array.place)
        return [cgen.Assign(held, array.link)] if held else []

    def fixed(self, code: Code, hint: str, size: str) -> str:
        """A number that stays as it is while the array changes."""
        if size.isdigit():
            return size
        code.append(cgen.Assign(f"const size_t {(name := self.scope.fresh(hint))}", size))
        return name

    def reserve(self, array: Located, room: str) -> Code:
        operands = f"cx->cache, cx->origin, &{array.link}, {room}, {array.links}, {array.bytes}"
        return [self.scope.attempt(f"rew_vector_reserve({operands})")] if array.link else []

    def resize(self, array: Located, length: str) -> Code:
        if array.link:
            return [cgen.Assign(f"REW_VECTOR({array.link})->length", length)]
        return [] if array.type.fixed else [cgen.Assign(f"REW_LENGTH({array.record})", f"(uint32_t){length}")]

    def zeroed(self, array: Located) -> Code:
        """Elements that are yet to be written must be valid, since a fault may leave them in a tree."""
        if not has_invalid_bytes(array.type.element):
            return []
        return statements(f"rew_zero_elements({array.data}, {times(array.length, array.bytes)})")

    def splice(self, step: plan.Splice, array: Located) -> Code:
        code, size = Code(), self.locator.size
        old = self.fixed(code, "length", array.length)
        removed, added = (
            self.fixed(code, "removed", size(step.removed)),
            self.fixed(code, "added", self.locator.wanted(step.added)),
        )
        rest = old if removed == "0" else f"({old} - {removed})"
        at = self.fixed(code, "at", size(step.at)) if step.at else rest
        code += self.reserve(array, plus(rest, added))
        if step.at and array.bytes:
            code += statements(
                f"rew_shift_elements({array.data}, {array.bytes}, {old}, {at}, {removed}, {added})"
            )
        code += self.zeroed(array.onward(at, added)) if added != "0" else []
        if array.row and (step.at or removed != "0"):
            code += array.row.splice(*(times(count, array.links) for count in (old, at, removed, added)))
        elif isinstance(array.row, Links) and array.link:
            code += array.row.after(times(at, array.links)).cleared(times(added, array.links))
        code += self.resize(array, plus(rest, added))
        if array.link and removed != "0":
            each = WORD * array.links + array.bytes
            code += statements(f"rew_trim_vector(cx->cache, cx->origin, &{array.link}, {each})")
        return code

    def unset(self, array: Located) -> Code:
        return self.zeroed(array) if array.type.fixed else [] if array.link else self.resize(array, "0")

    def fill(self, step: plan.Fill, array: Located) -> Code:
        if not step.source:
            return self.unset(array)
        source, code = self.locator.locate(step.source), Code()
        if array.link and not (step.appends or step.room) and (shared := self.shared(step.source, source)):
            return [cgen.Assign(array.link, shared)]
        if array.record and source.type == array.type and not step.appends:
            return self.copy(array.type, array.record, source.record) + self.subtrees(
                array, source, step.moves
            )
        old = self.fixed(code, "length", array.length) if step.appends else "0"
        more = array.length if array.type.fixed else self.fixed(code, "count", source.length)
        gap, room = array.onward(old, more), plus(more, self.locator.wanted(step.room)) if step.room else more
        filling = self.reserve(array, plus(old, room))
        if array.bytes:
            filling += statements(f"rew_copy_elements({gap.data}, {source.data}, {times(more, array.bytes)})")
        filling += self.resize(array, plus(old, more))
        filling += self.subtrees(gap, source.onward("0", more), step.moves)
        if array.link and not (room.isdigit() and int(room)):
            return [*code, branch(f"{plus(old, room)} != 0", filling)]  # An empty vector needs no node.
        return code + filling

    def shared(self, elements: plan.Elements, source: Located) -> str | None:
        """The link to a vector that has these elements already."""
        if isinstance(elements, plan.Static) and source.length == "0":
            return "NULL"
        if isinstance(elements, plan.Static) and elements.rows and not source.links:
            return self.scope.unit.statics.vector(elements)
        return source.link and f"rew_share({source.link})"

    def subtrees(self, array: Located, source: Located, moves: bool) -> Code:
        if not array.row:
            return []
        count, element = times(source.length, array.links), array.type.element
        if source.row:
            return array.row.fill(source.row, count, links(element), moves)
        code = array.row.cleared(count) if isinstance(array.row, Links) else []
        if source.columns and isinstance(element, Array):
            shape = f"{source.length}, {source.columns}, {record(element.element).size}"
            code.append(
                self.scope.attempt(f"rew_import_matrix(cx, {array.row.first}, {source.data}, {shape})")
            )
        return code

    # Records.

    def copy(self, type_: Array, to: str, source: str) -> Code:
        size = str(whole := record(type_).size)
        if not type_.fixed and whole > LARGEST_WHOLE_COPY:
            used = times(f"(size_t)REW_LENGTH({source})", record(type_.element).size)
            size = plus(str(first_element(type_)), used)
        return statements(f"memcpy({to}, {source}, {size})") if whole else []

    def variable(self, hint: str, type_: Array) -> tuple[str, Code]:
        name = self.scope.fresh(hint)
        return name, statements(f"rew_word {name}[{max(1, -(-record(type_).size // WORD))}]")

    def record_at(self, place: Place) -> tuple[Array, str]:
        inline = inline_at(place.path)
        assert inline
        return inline.type, self.locator.at(place, inline.type).record

    def set_aside(self, places: Iterable[Place]) -> tuple[list[str], Code]:
        """Copies the records of nodes' arrays to variables."""
        names, code = list[str](), Code()
        for type_, address in map(self.record_at, places):
            name, declared = self.variable("record", type_)
            names.append(name)
            if not record(type_.element).size:  # Or GCC warns of a pointer to elements that are not set.
                declared.append(cgen.Statement(f"memset({name}, 0, sizeof {name})"))
            code += declared + self.copy(type_, name, address)
        return names, code

    def put_back(self, places: Iterable[Place], names: Iterable[str]) -> Code:
        records = zip(map(self.record_at, places), names, strict=True)
        return [line for (type_, address), name in records for line in self.copy(type_, address, name)]

    # Roots.

    def open(self, step: plan.Open) -> Code:
        scope, root, store = self.scope, step.root, step.root.store
        assert isinstance(store, ArrayStore)
        name, code = self.variable(root.name, store.type)
        values: tuple[str, ...] = ()
        if store.trees:
            values, opening = self.locator.of(root).open_row(step, len(links(store.type)))
            code += opening
        scope.bound.bind(root, (*values, name))
        return code + self.unset(self.locator.at(Place(root), store.type))

    def view(self, step: plan.Borrow) -> tuple[str, ...]:
        """The values of a window on plain elements."""
        return self.locator.operand(step.tree), self.locator.size(step.position)

    def focus(self, step: plan.Focus) -> Code:
        element = self.locator.locate(step.array).onward(self.locator.size(step.index), "1")
        assert element.row
        values = element.row.after(str(step.link)).root(step.root.kind == "owned")
        return list(map(cgen.Assign, self.scope.declare(step.root), values))

    def fetch(self, array: plan.Whole) -> Code:
        lines = cache_lines(record(array.type).size)
        return statements(f"rew_fetch_lines({self.locator.locate(array).record}, {lines})")

    def fetch_element(self, element: plan.Element) -> Code:
        array, index = self.locator.locate(element.array), self.locator.size(element.index)
        return statements(f"rew_prefetch((const char *){array.data}, {times(index, array.bytes)})")

    def fetch_ahead(self, step: plan.FetchAhead) -> Code:
        array, index = self.locator.locate(step.array), self.locator.size(step.index)
        row = array.onward(index, "1").row
        assert row
        (link,) = row.after(str(step.link)).root(written=False)
        return [branch(f"{index} < {array.length}", statements(f"rew_fetch_lines({link}, {step.lines})"))]

    def pushes(self, step: plan.PushElements, push: Callable[[str, int], cgen.Generable]) -> Code:
        def backwards(array: Located) -> Code:
            with self.scope:
                index = self.scope.fresh("i")
                body = list(within(array, index))[::-1]
            return [loop(f"size_t {index} = {array.length}", f"{index}--", "", body)] if body else []

        def within(array: Located, index: str) -> Iterator[cgen.Generable]:
            element, row = array.type.element, array.onward(index, "1").row
            offsets, link = iter(record(element).offsets), 0
            for part in parts(element) if row else ():
                offset = next(offsets) if isinstance(part, Scalar) or is_inline(part) else 0
                if is_inline(part):
                    yield from backwards(array.inner(index, offset, link, part))
                elif row and links(part) and (type_ := tree_type(links(part)[0])) in step.kinds:
                    yield push(row.after(str(link)).position, step.kinds.index(type_))
                link += len(links(part))

        return backwards(self.locator.locate(step.array))

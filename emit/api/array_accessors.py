"""The functions that read and write what lies in arrays: in a node's fields, or in an array's own handle.

Each takes an index for every array with subtrees on its way, so there are as many as the type has parts,
however long its arrays are. They follow a route of the runtime's, and so are not inline.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cgen

from rew.emit.api.naming import Api, suffix
from rew.emit.api.validity import Refusal, misfit, refusal, returns
from rew.emit.c.declarations import Routine, braced, declare, pointer_to, statements
from rew.emit.c.names import scalar_member
from rew.emit.tables.schema import value_parts
from rew.lang.flatten import TreeType, parts
from rew.lang.records import record
from rew.lang.types import Array, Constructor, Type, Variant, holds_tree


def has_arrays(*types: Type) -> bool:
    return any(isinstance(part, Array) for type_ in types for part in parts(type_))


@dataclass(frozen=True, slots=True)
class _Route:
    """The way to one part, from a node of `start` in a tree of the type `root`, or from that array."""

    api: Api
    root: TreeType
    start: Constructor | Array
    words: tuple[str, ...]  # of the part's name
    steps: tuple[int | str, ...]

    @property
    def indices(self) -> list[str]:
        return [step for step in self.steps if isinstance(step, str)]

    @property
    def name(self) -> str:
        return "_".join(self.words)

    def into(self, number: int, name: str) -> _Route:
        """On to a part of an element."""
        index = "ijk"[depth] if (depth := len(self.indices)) < 3 else f"i{depth}"
        return replace(self, words=(*self.words, name), steps=(*self.steps, index, number))

    def getter(self, result: str, ending: Sequence[str], *body: str) -> Routine:
        return self._routine([*self.words, *ending], result, "const ", [], statements(*body))

    def setter(
        self, verb: str, ending: Sequence[str], more: list[str], checks: Sequence[Refusal], *calls: str
    ) -> Routine:
        *first, last = calls
        body = [*_reported(checks), *statements(*first, f"return rew_reported({last})")]
        return self._routine([verb, *self.words, *ending], "rew_status", "", more, body)

    def _routine(
        self, words: list[str], result: str, const: str, more: list[str], body: list[cgen.Generable]
    ) -> Routine:
        schema, parameters = self.api.schema, [f"{const}{self.api.type(self.root)} *t"]
        if isinstance(self.start, Array):
            start = "REW_ROOT", schema.types[self.start], "REW_NONE"
        else:
            parameters.append("rew_pos position")
            start = (
                "rew_given(position)",
                schema.types[self.start.variant],
                str(schema.constructors[self.start]),
            )
        route = braced(("(rew_tree *)&t->rew", *start, "steps", len(self.steps)))
        opening = statements(
            f"const size_t steps[] = {braced(self.steps)}", f"const rew_route route = {route}"
        )
        parameters += [*(f"size_t {index}" for index in self.indices), *more]
        name = self.api.names.offered("_".join([self.api.stem(self.root), *words]))
        return Routine("", result, name, parameters, [*opening, *body])


def handle_accessors(api: Api, array: Array) -> Iterator[Routine]:
    return _of_part(_Route(api, array, array, (), (0,)), array)


def node_accessors(api: Api, root: TreeType, constructor: Constructor) -> Iterator[Routine]:
    """Those for the fields that hold arrays, and the maker if there are any."""
    members = api.members[constructor]
    for number, member in enumerate(members):
        if has_arrays(member.part.type):
            route = _Route(
                api, root, constructor, (api.field_name(root, constructor, member.part),), (number,)
            )
            yield from _of_part(route, member.part.type)
    if has_arrays(*(member.part.type for member in members)):
        yield _maker(api, root, constructor)


def _of_part(route: _Route, type_: Type) -> Iterator[Routine]:
    if isinstance(type_, Array):
        length = route.getter("size_t", ["length"], "return rew_get_length(&route)")
        yield replace(length, doc=f"{'.'.join(route.words) or 'The array'} : {type_}")
        yield from _of_subtrees(route, type_) if type_.is_tree else _of_elements(route, type_)
    elif isinstance(type_, Variant) and type_.is_tree:
        yield route.getter("rew_pos", [], "return rew_get_position(&route)")
        if route.api.stores[route.root].counted:
            given = [f"const {route.api.type(type_)} *from"]
            yield route.setter("set", [], given, [], "rew_set_subterm(&route, &from->rew)")
    else:
        yield from _of_value(route, type_)


def _of_subtrees(route: _Route, array: Array) -> Iterator[Routine]:
    if not array.fixed:
        checks = misfit(array, "length", route.name or route.api.stem(array))
        yield route.setter("resize", [], ["size_t length"], checks, "rew_resize(&route, length)")
    for number, part in enumerate(value_parts(array.element)):
        yield from _of_part(route.into(number, f"item{suffix(part.path)}"), part.type)


def _of_elements(route: _Route, array: Array) -> Iterator[Routine]:
    validity, whose, element = route.api.validity, _whose(route), route.api.element(array)
    elements = pointer_to(element, const=True)
    yield route.getter(elements, [], f"return ({elements})rew_get_elements(&route)")
    checks = validity.refusals(array, "elements", "length", route.name, whose)
    given = [declare(elements, "elements"), "size_t length"]
    yield route.setter("set", [], given, checks, "rew_set_elements(&route, elements, length)")
    checks = refusal(validity.of_elements(array.element, "&value", "1"), whose, array.element)
    given = ["size_t index", declare(element, "value")]
    yield route.setter("set", ["item"], given, checks, "rew_set_item(&route, index, &value)")


def _of_value(route: _Route, type_: Type) -> Iterator[Routine]:
    api, value = route.api, declare(route.api.type(type_), "value")
    cells = f"void *const cells[] = {braced([at for _, at in api.addresses(type_, 'value')] or ['&value'])}"
    getting = value, cells, "rew_clear(&value, sizeof value)", "rew_get_value(&route, cells)", "return value"
    yield route.getter(api.type(type_), [], *getting)
    valid = api.validity.of(type_, (cell for _, cell in api.flattened(type_, "value")))
    yield route.setter(
        "set", [], [value], refusal(valid, _whose(route), type_), cells, "rew_set_value(&route, cells)"
    )


def _reported(checks: Sequence[Refusal]) -> list[cgen.Generable]:
    return returns((condition, f"rew_report({fault})") for condition, fault in checks)


def _whose(route: _Route) -> str:
    return route.start.name if isinstance(route.start, Constructor) else str(route.start)


def _maker(api: Api, root: TreeType, constructor: Constructor) -> Routine:
    members = api.members[constructor]
    scope = api.scope("t", "position", "scalars", *(member.name for member in members))
    parameters, checks = [f"{api.type(root)} *t", "rew_pos position"], list[Refusal]()
    arrays, body = [], []
    for member in (member for member in members if not holds_tree(member.part.type)):
        name, type_, first = member.name, member.part.type, member.part.cell
        if not isinstance(type_, Array):
            parameters.append(declare(api.type(type_), name))
            body.append(f"(void){name}")
            for index, (cell, value) in enumerate(api.flattened(type_, name), first):
                body.append(
                    f"scalars[{index}].{'ptr' if isinstance(cell, Array) else scalar_member(cell)} = {value}"
                )
            continue
        length = scope.fresh(f"{name}_length")
        parameters += declare(pointer_to(api.element(type_), const=True), name), f"size_t {length}"
        checks += api.validity.refusals(type_, name, length, name, constructor.name)
        arrays.append(braced((name, length, "NULL")))
        if type_.capacity is not None:
            body += (
                f"REW_RECORD(rew_cell{first}, {record(type_).size}) = {{0}}",
                f"scalars[{first}].ptr = rew_cell{first}",
            )
    cells = len(api.stores[root].cells[constructor])
    made = f"&t->rew, rew_given(position), {api.schema.constructors[constructor]}, scalars"
    body = [
        f"rew_scalar scalars[{max(cells, 1)}] = {{{{0}}}}",
        *body,
        *([f"rew_given_array rew_arrays[] = {braced(arrays)}"] if arrays else []),
        f"return rew_reported(rew_make_with({made}, {'rew_arrays' if arrays else 'NULL'}))",
    ]
    doc = f"Replaces the subterm at a position by a `{constructor.name}` with the smallest children."
    symbol = api.names.offered(f"{api.stem(root)}_make_{api.within(root, constructor)}")
    return Routine(doc, "rew_status", symbol, parameters, [*_reported(checks), *statements(*body)])

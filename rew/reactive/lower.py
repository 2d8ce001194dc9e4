"""A checked node to a machine: a state, a function that starts it, and one that rewrites it for a tick."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rew.lang import program
from rew.lang.check.types.storage import excess
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.flatten import untupled
from rew.lang.program import Expression, Function, Pattern, Variable
from rew.lang.records import link_count, record
from rew.lang.types import BOOL, U64, Constructor, Field, Product, Type, Variant, is_plain
from rew.paths.arrays.phrases import Phrases
from rew.reactive.constants import least_value
from rew.reactive.flatten import Flat, flatten
from rew.reactive.ir import Node, Typed, ordinary
from rew.reactive.order import ordered
from rew.reactive.tick import expression, tick


def lower(
    name: str, nodes: Mapping[str, Typed], definitions: Mapping[str, Function]
) -> tuple[Node, list[Function]]:
    """With the helpers that it needs besides those of its formulas."""
    head, flat = nodes[name].head, flatten(name, nodes, definitions)
    say = Phrases(head.span)
    state = _State(name, [Variable("ticks", U64), *(memory.variable for memory in flat.memories)], say)
    step = replace(_step(name, flat, state, say), inplace=head.inplace, atomic=head.atomic, doc=head.doc)
    start, names = _start(name, flat, state, say), tuple(leaf.name for leaf in state.plain)
    return Node(step, start, flat.outputs, names, state.box, nodes), list(flat.functions)


def _start(name: str, flat: Flat, state: _State, say: Phrases) -> Function:
    first = (
        least_value(each.variable.type, say.span) if each.initial is None else expression(each.initial, say)
        for each in flat.memories
    )
    pattern, trees, plain = state.stored()
    body = say.match(
        say.pack(say.number(0, U64), *first), (pattern, say.pack(plain, *trees or [say.number(True, BOOL)]))
    )
    return ordinary(f"{name} (start)", (Variable("state", plain.type),), body, say.span)


def _step(name: str, flat: Flat, state: _State, say: Phrases) -> Function:
    ticks, *held = state.variables
    wanted = [*(memory.next for memory in flat.memories), *flat.outputs]
    found = [Variable(variable.name, variable.type) for variable in wanted]
    nexts, outputs = map(say.use, found[: len(held)]), map(say.use, found[len(held) :])
    pattern, trees, plain = state.stored()
    body = say.match(
        say.pack(say.apply("add", say.use(ticks), 1), *nexts), (pattern, say.pack(*trees, plain, *outputs))
    )
    body = say.match(tick(ordered(flat), [*held, *flat.inputs], wanted, say), (say.naming(*found), body))
    parameters, body = state.loaded(body)
    return replace(
        ordinary(name, (*parameters, *flat.inputs), body, say.span), target=parameters[0] if trees else None
    )


class _State:
    """Where the parts of the memories are kept, each of which is a *leaf* here.

    A tree with planes has a handle of its own, and what is plain lies in one record. All else is counted, and
    shares one node, the `box`: a vector can only be rewritten inside a tree, and two counted handles would
    count atomically.
    """

    def __init__(self, name: str, variables: Sequence[Variable], say: Phrases) -> None:
        self.variables, self._say = variables, say
        leaves = self._leaves()
        self.plain = [leaf for leaf in leaves if is_plain(leaf.type)]
        boxed = [leaf.type for leaf in leaves if _is_boxed(leaf.type)]
        self.box = Variant(f"{name} (state)", "counted", say.span, is_tree=True) if boxed else None
        if self.box:
            fields = tuple(Field(None, type_) for type_ in boxed)
            self.box.constructors = (
                Constructor(self.box.name.rpartition(".")[2], self.box, 0, fields, say.span),
            )
            if said := excess(sum(record(type_).size for type_ in boxed), sum(map(link_count, boxed))):
                raise SpecError([Diagnostic(f"the counted state of `{name}` has {said}", say.span)])

    def stored(self) -> tuple[Pattern, list[Expression], Expression]:
        """A pattern for the tuple of the variables, and in its terms the tuple of trees, if any, and the
        record."""
        say, leaves = self._say, self._leaves()
        trees: list[Expression] = [say.use(leaf) for leaf in leaves if _has_planes(leaf.type)]
        if self.box:
            boxed = tuple(say.use(leaf) for leaf in leaves if _is_boxed(leaf.type))
            trees.append(program.Construct(self.box, say.span, self.box.constructors[0], boxed))
        plain = say.pack(*(say.use(leaf) for leaf in leaves if is_plain(leaf.type)))
        each = iter(leaves)
        patterns = [self._pattern(variable.type, each) for variable in self.variables]
        return (
            say.all_of(patterns) if patterns[1:] else patterns[0],
            [say.pack(*trees)] if trees else [],
            plain,
        )

    def loaded(self, body: Expression) -> tuple[list[Variable], Expression]:
        """Parameters for the trees, if any, and for the record, and the body with the variables taken from
        those."""
        say, leaves = self._say, self._leaves()
        trees = [say.naming(leaf) for leaf in leaves if _has_planes(leaf.type)]
        if self.box:
            boxed = tuple(say.naming(leaf) for leaf in leaves if _is_boxed(leaf.type))
            trees.append(program.ConstructorPattern(self.box, say.span, self.box.constructors[0], boxed))
        patterns = {"trees": say.all_of(trees) if trees[1:] else trees[0]} if trees else {}
        patterns["state"] = say.naming(*(leaf for leaf in leaves if is_plain(leaf.type)))
        parameters = [Variable(name, pattern.type) for name, pattern in patterns.items()]
        each = iter(leaves)
        whole = say.pack(*(self._value(variable.type, each) for variable in self.variables))
        body = say.match(whole, (say.naming(*self.variables), body))
        for parameter, pattern in zip(parameters, patterns.values(), strict=True):
            body = say.match(say.use(parameter), (pattern, body))
        return parameters, body

    def _leaves(self) -> list[Variable]:
        return [
            Variable(variable.name, part) for variable in self.variables for part in untupled(variable.type)
        ]

    def _pattern(self, type_: Type, leaves: Iterator[Variable]) -> Pattern:
        if isinstance(type_, Product):
            return self._say.all_of([self._pattern(item, leaves) for item in type_.items])
        return self._say.naming(next(leaves))

    def _value(self, type_: Type, leaves: Iterator[Variable]) -> Expression:
        if isinstance(type_, Product):
            return self._say.pack(*[self._value(item, leaves) for item in type_.items])
        return self._say.use(next(leaves))


def _has_planes(type_: Type) -> bool:
    return isinstance(type_, Variant) and type_.is_tree and type_.layout != "counted"


def _is_boxed(type_: Type) -> bool:
    return not is_plain(type_) and not _has_planes(type_)

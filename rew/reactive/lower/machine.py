"""A checked node to a machine: a state, a function that starts it, and one that rewrites it for a tick."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rew.lang.program import Function, Variable, ordinary
from rew.lang.types import BOOL, U64
from rew.paths.builder import Builder
from rew.reactive.ir import Node, Typed
from rew.reactive.lower.constants import least_value
from rew.reactive.lower.flatten import Flat, Step, flatten
from rew.reactive.lower.order import ordered
from rew.reactive.lower.state import State
from rew.reactive.lower.tick import expression, tick


def lower(
    name: str, nodes: Mapping[str, Typed], definitions: Mapping[str, Function]
) -> tuple[Node, list[Function]]:
    """With the helpers that it needs besides those of its formulas."""
    head, flat = nodes[name].head, flatten(name, nodes, definitions)
    make, steps, held = Builder(head.span), ordered(flat), tuple(each.variable for each in flat.memories)
    state = State(name, [Variable("ticks", U64), *held], make)
    step = replace(
        _step(name, flat, steps, state, make), inplace=head.inplace, atomic=head.atomic, doc=head.doc
    )
    start, nexts = _start(name, flat, state, make), {memory.next for memory in flat.memories}
    order = tuple((each.equation, not nexts.isdisjoint(each.defined)) for each in steps if not each.is_part)
    memories = tuple((each.variable, each.equation) for each in flat.memories)
    machine = step, start, flat.outputs, state.names, state.box, state.tree_names, flat.origins
    return Node(*machine, nodes, memories, order), list(flat.functions)


def _start(name: str, flat: Flat, state: State, make: Builder) -> Function:
    first = (
        least_value(each.variable.type, make.span) if each.initial is None else expression(each.initial, make)
        for each in flat.memories
    )
    pattern, trees, plain = state.stored()
    body = make.match(
        make.pack(make.number(0, U64), *first),
        (pattern, make.pack(plain, *trees or [make.number(True, BOOL)])),
    )
    return ordinary(f"{name} (start)", (Variable("state", plain.type),), body, make.span)


def _step(name: str, flat: Flat, steps: Sequence[Step], state: State, make: Builder) -> Function:
    ticks, *held = state.variables
    wanted = [*(memory.next for memory in flat.memories), *flat.outputs]
    found = [Variable(variable.name, variable.type) for variable in wanted]
    nexts, outputs = map(make.use, found[: len(held)]), map(make.use, found[len(held) :])
    pattern, trees, plain = state.stored()
    body = make.match(
        make.pack(make.apply("add", make.use(ticks), 1), *nexts),
        (pattern, make.pack(*trees, plain, *outputs)),
    )
    body = make.match(tick(steps, [*held, *flat.inputs], wanted, make), (make.naming(*found), body))
    parameters, body = state.loaded(body)
    return replace(
        ordinary(name, (*parameters, *flat.inputs), body, make.span), target=parameters[0] if trees else None
    )

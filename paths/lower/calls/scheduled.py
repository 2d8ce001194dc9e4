"""A body that is left to a scheduler: the version of each routine that it calls.

The routine's own arguments are lent as they came. What the scheduler supplies, and what it gets back, lies as
the element of a vector does, so every tree is counted. Trees and vectors are handed over, and an inline array
is lent.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from rew.lang import program as source
from rew.lang.flatten import is_inline, links, parts, scalars, width
from rew.lang.types import Array, Scalar, Type
from rew.paths.core.ir import Routine
from rew.paths.homes import Homes
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Block, Handle, Parameter, Place, Root, Var, Version
from rew.paths.trees import trees


def scheduling(routine: Routine, flat: Sequence[Parameter], built: Sequence[Root], stores: Homes) -> Block:
    """`flat` has the parts of all the routine's parameters."""
    body = routine.scheduled
    assert body
    rest = iter(flat)
    given = {variable: tuple(islice(rest, width(variable.type))) for variable in routine.parameters}
    calls = tuple(_call(call, given, stores) for call in body.calls)
    step = plan.Schedule(routine.name, body.scheduler, calls, tuple(given.values()), tuple(built), body.span)
    return Block((step,), plan.Return(()))


def exchanged(routine: Routine) -> Iterator[Array]:
    """A vector of each type that passes between its scheduler and a call."""
    for call in routine.scheduled.calls if routine.scheduled else ():
        supplied = (argument for argument in call.arguments if isinstance(argument, source.Unset))
        yield from (Array(node.type) for node in (call, *supplied))


def _call(
    call: source.Call, given: Mapping[source.Variable, Sequence[Parameter]], stores: Homes
) -> plan.Call:
    passed = [
        part
        for argument in call.arguments
        for part in (
            given[argument.variable] if isinstance(argument, source.Use) else _supplied(argument.type, stores)
        )
    ]
    held = [each for each in passed if isinstance(each, Root) or isinstance(each.type, Array)]
    homes = [
        stores.inline(tree, stores.heap) if is_inline(tree) else stores.heap for tree in trees(call.type)
    ]
    version = Version(
        call.function,
        tuple((root.store, root.kind != "borrowed") for root in held if isinstance(root, Root)),
        tuple(homes),
        handles=tuple(n for n, each in enumerate(held) if isinstance(each, Handle)),
    )
    return plan.Call(
        version,
        tuple(Place(each) if isinstance(each, Root) else each for each in passed),
        tuple(Place(Root("written", home, "owned")) for home in homes),
        tuple(Var("", scalar) for scalar in scalars(call.type)),
    )


def _supplied(type_: Type, stores: Homes) -> Iterator[Parameter]:
    held = iter(trees(type_))
    for part in parts(type_):
        if isinstance(part, Scalar):
            yield Var("", part)
        elif not is_inline(tree := next(held)):
            yield Root("read", stores.heap, "scratch")
        elif links(tree):
            yield Root("read", stores.window(tree, stores.heap), "borrowed")
        else:
            yield Handle("read", tree)

"""Finds the loops that the C compiler can vectorise, if it is spared what it cannot see through."""

from __future__ import annotations

from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import array_places
from rew.paths.plan.ir import Procedure, Root

_Computing = plan.ClauseStart | plan.Let | plan.ValueBlock | plan.Yield | plan.If | plan.Return


def vectorisable(procedure: Procedure) -> tuple[Root, ...]:
    """The roots in whose elements a loop stores scalars, if it cannot fail and otherwise only computes. Every
    array then stays where it is, and as long as it is."""
    if not procedure.brief or procedure.built:
        return ()
    roots = [plan.Place(root) for root in procedure.roots if root.kind != "borrowed"]
    written: list[Root] = []
    for item in traverse.items(procedure.body):
        match item:
            case plan.Put(array):
                written += (place.root for place in array_places(array))
            case plan.TailCall(call) if call.version == procedure.version:
                given = dict(zip(procedure.parameters, call.arguments, strict=True))
                if any(given[place.root] != place for place in roots):
                    return ()
            case _ if not isinstance(item, _Computing):
                return ()
    return tuple(dict.fromkeys(written))

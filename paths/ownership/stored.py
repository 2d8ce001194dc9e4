"""The parameters that a routine puts into a node or an array, whichever way it returns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

from rew.lang.source import Span
from rew.paths.core import ir as core
from rew.paths.core.graph import CallGraph
from rew.paths.core.ir import Atom, Block, Routine, Routines

# Each with one of the places where that happens.
Stored: TypeAlias = Mapping[Atom, Span]


def stored(graph: CallGraph) -> dict[str, Stored]:
    """A recursive call is taken to store all, until that proves wrong. So does one that never returns."""
    routines = graph.routines
    found: dict[str, Stored] = {
        name: dict.fromkeys(own.parameters, own.span) for name, own in routines.items()
    }

    def narrow(routine: Routine) -> bool:
        before, atoms = found[routine.name], _atoms(routine.body, routines, found) or {}
        found[routine.name] = {parameter: atoms[parameter] for parameter in before if parameter in atoms}
        return len(found[routine.name]) < len(before)

    for group in graph.groups:
        graph.solve(group, narrow)
    return found


def _atoms(block: Block, routines: Routines, callees: Mapping[str, Stored]) -> dict[Atom, Span] | None:
    """`None` if the block always fails."""
    end, found = block.end, dict[Atom, Span]()
    if not isinstance(end, core.Yield):
        arms = end.arms if isinstance(end, core.Case) else ()
        ways = [way for arm in arms if (way := _atoms(arm.body, routines, callees)) is not None]
        if not ways:
            return None
        found = {atom: span for atom, span in ways[0].items() if all(atom in way for way in ways)}
    for let in reversed(block.lets):
        match let.operation:
            case core.Build(operands=atoms):
                found |= dict.fromkeys(atoms, end.span)
            case core.Pack(atoms) if let.variable in found:
                found |= dict.fromkeys(atoms, found[let.variable])
            case core.OnArray("list", atoms, span):
                found |= dict.fromkeys(atoms, span)
            case core.OnArray("set" | "insert" | "push", (*_, element), span):
                found[element] = span
            case core.Invoke(name, atoms, span):
                passed = zip(atoms, routines[name].parameters, strict=True)
                found |= {atom: span for atom, parameter in passed if parameter in callees[name]}
            case core.Branch(inner):
                if (inside := _atoms(inner, routines, callees)) is None:
                    return None
                found |= inside
    return found

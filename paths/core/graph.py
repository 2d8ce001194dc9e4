"""The call graph of the core language, over which the analyses find their fixed points."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from rew.paths.core.ir import Routine, Routines, invocations
from rew.paths.cycles import cycles


@dataclass(frozen=True, slots=True)
class CallGraph:
    """`cycles` has the routines that are on a cycle with each. `groups` has each routine once, callees
    first."""

    routines: Routines
    callers: Mapping[str, list[str]]
    cycles: Mapping[str, frozenset[str]]
    groups: tuple[tuple[str, ...], ...]

    def solve(self, group: tuple[str, ...], update: Callable[[Routine], bool]) -> None:
        """Updates each routine of a group, and again whenever one that it calls has changed."""
        pending = dict.fromkeys(group)
        while pending:
            name, _ = pending.popitem()
            if update(self.routines[name]):
                pending |= dict.fromkeys(each for each in self.callers[name] if each in self.cycles[name])


def call_graph(routines: Routines) -> CallGraph:
    callees = {
        name: dict.fromkeys(call.routine for _, call in invocations(routine.body))
        for name, routine in routines.items()
    }
    callers: dict[str, list[str]] = {name: [] for name in routines}
    for name, called in callees.items():
        for callee in called:
            callers[callee].append(name)
    groups: list[tuple[str, ...]] = []
    members: dict[str, frozenset[str]] = {}
    for name, cycle in cycles(callees).items():
        if name not in members:
            groups.append(cycle or (name,))
            members |= dict.fromkeys(groups[-1], frozenset(cycle))
    return CallGraph(routines, callers, members, tuple(groups))

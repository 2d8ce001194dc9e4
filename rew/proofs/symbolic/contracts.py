"""What a proof claims, and what symbolic execution may therefore ask of it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from rew.lang import program as ir
from rew.networks.network import Network, network_of
from rew.paths.cycles import cycles
from rew.proofs.symbolic.values import Features
from rew.schedule.polynomial.algebra import Polynomial
from rew.schedule.polynomial.certificates import Domain

RESULT = "%result"

_MOST_INLINED = 250


@dataclass(frozen=True, slots=True)
class Bound:
    """A polynomial with no negative coefficient, whose variable `str(i)` stands for `max(parts[i], 0)`."""

    parts: tuple[Polynomial, ...]
    polynomial: Polynomial


@dataclass(frozen=True, slots=True, eq=False)
class Contract:
    """The function ends whenever what it `requires` is not negative, and what it `ensures` then holds of any
    result. It is `limited` if that rests on the greatest length of an array."""

    function: str
    requires: tuple[Polynomial, ...]
    ensures: tuple[Polynomial, ...]
    bound: Bound | None
    limited: bool


@dataclass(frozen=True, slots=True)
class Invariant:
    """A place where facts are claimed: a function's entry or return, or the head of a loop. They are about
    its `own` features, which they may relate to others. A loop has `x@` for the first value of each `x`."""

    name: str
    own: tuple[str, ...]


class Claims(Protocol):
    """The checker has these from a certificate. The search weakens them until they hold."""

    def facts(self, invariant: str) -> tuple[Polynomial, ...]:
        """They are assumed wherever the invariant stands."""

    def establish(self, invariant: Invariant, domain: Domain, values: Features) -> None:
        """Sees to it that the facts hold of these values."""

    def contract(self, function: str, domain: Domain, values: Features) -> Contract:
        """One that is proved already, and whose requirements these arguments meet."""


@dataclass(frozen=True)
class CallGraph:
    program: ir.Program

    @cached_property
    def functions(self) -> Mapping[str, ir.Function]:
        """Without the generic code that reads a field of a type variable, or calls such code."""
        found = {**self.program.definitions, **{m.start.name: m.start for m in self.program.machines}}
        calls = {name: _callees(function) for name, function in found.items()}
        while lost := [name for name in found if not all(callee in found for callee in calls[name])]:
            found = {name: function for name, function in found.items() if name not in lost}
        return found

    @cached_property
    def calls(self) -> Mapping[str, list[str]]:
        return {name: _callees(function) for name, function in self.functions.items()}

    @cached_property
    def cycles(self) -> Mapping[str, tuple[str, ...]]:
        return cycles(self.calls)

    @cached_property
    def loops(self) -> Mapping[ir.Expression, str]:
        """The name of each loop's invariant."""
        found: dict[ir.Expression, str] = {}
        for name, function in self.functions.items():
            nodes = (
                n
                for n in ir.subexpressions(function.body)
                if isinstance(n, ir.Loop | ir.Comprehension | ir.SortBy)
            )
            found |= {node: f"{name} loop {i}" for i, node in enumerate(nodes, 1)}
        return found

    def entries(self, name: str) -> list[str]:
        """The functions that must end if a definition is to: a node's start, and then its step."""
        return [*(machine.start.name for machine in self.program.machines if machine.name == name), name]

    def group(self, name: str) -> tuple[str, ...]:
        """The functions that are proved together with this one."""
        return tuple(sorted(self.cycles[name])) or (name,)

    def networks(self, name: str) -> dict[str, Network]:
        """Those of its group."""
        return {each: found for each in self.group(name) if (found := network_of(self.functions[each]))}

    @cached_property
    def inlined(self) -> Mapping[str, int]:
        """The small functions that are followed into at each call, with their sizes. They need no
        contract."""
        found: dict[str, int] = {}
        for name, cycle in self.cycles.items():
            nodes = list(ir.subexpressions(self.functions[name].body))
            count = len(nodes) + sum(found.get(callee, 0) for callee in self.calls[name])
            if not cycle and count <= _MOST_INLINED and not isinstance(nodes[0], ir.Normalize | ir.Scheduled):
                found[name] = count
        return found


def spoken(name: str) -> str:
    """A function as its author knows it: an instance, a task or a part of a node goes by its definition."""
    return f"`{re.split('[< ]', name)[0]}`"


def _callees(function: ir.Function) -> list[str]:
    return [node.function for node in ir.subexpressions(function.body) if isinstance(node, ir.Call)]

"""What `rewc run` gives a node: an array of ticks for each input, or one tick for each term of a stream."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rew.cli.console import WrongCall
from rew.cli.options import Run
from rew.lang.types import U64, Array, Product, Type
from rew.native.interface import Interface, Machine, Parameter, Signature


@dataclass(frozen=True, slots=True)
class Ticks:
    """How a node is run. The terms that are read are the arguments of the `signature`."""

    machine: Machine
    streamed: bool

    @property
    def name(self) -> str:
        """That of the function which lends the host its types."""
        return f"{self.machine.step.name} ({'tick' if self.streamed else 'ticks'})"

    @property
    def signature(self) -> Signature:
        step, inputs = self.machine.step, self.machine.inputs
        outputs = [each.type if self.streamed else Array(each.type) for each in self.machine.outputs]
        if not inputs:
            given = [Parameter("ticks", U64, False)]
        elif self.streamed:
            given = [Parameter("tick", _packed([each.type for each in inputs]), False)]
        else:
            given = [Parameter(each.name, Array(each.type), False) for each in inputs]
        return Signature(step.name, tuple(given), _packed(outputs), step.doc, step.span)


def ticks_of(command: Run, interface: Interface) -> Ticks | None:
    """`None` if the command names no node."""
    if not (machine := interface.machines.get(command.function)):
        return None
    name, streamed = machine.step.name, command.arguments == ("-",)
    if command.save:
        raise WrongCall(f"--save stores a tree, but `{name}` is a node")
    if streamed and not machine.inputs:
        raise WrongCall(f"`{name}` has no input to read", "give it the number of ticks")
    if "-" in command.arguments and not streamed:
        raise WrongCall(
            "for a node, `-` stands alone", "each term of the input is then a tuple of one tick's inputs"
        )
    return Ticks(machine, streamed)


def _packed(types: Sequence[Type]) -> Type:
    return Product(tuple(types)) if types[1:] else types[0]

"""The core language as text, for golden files and for the verifier's complaints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rew.lang import program as source
from rew.lang.program import Pattern, Variable
from rew.paths.core import ir as core
from rew.paths.core.ir import Atom, Block, Routine, Routines


def printed(routines: Routines) -> str:
    return "\n".join(map(printed_routine, routines.values()))


def printed_routine(routine: Routine) -> str:
    printer = _Printer()
    parameters = ", ".join(f"{printer.atom(each)} : {each.type}" for each in routine.parameters)
    kind = "normalize" if routine.normalizes else "scheduled" if routine.scheduled else "routine"
    lines = [f"{kind} {routine.name} ({parameters}) : {routine.result}", *printer.block(routine.body, "  ")]
    return "".join(f"{line}\n" for line in lines)


@dataclass(frozen=True, slots=True)
class _Printer:
    names: dict[Variable, str] = field(default_factory=dict)
    uses: Counter[str] = field(default_factory=Counter)

    def atom(self, atom: Atom) -> str:
        if not isinstance(atom, Variable):
            return str(atom.value).lower() if isinstance(atom, source.Constant) else atom.name
        if atom not in self.names:
            self.uses[atom.name] += 1
            self.names[atom] = atom.name + f"%{self.uses[atom.name]}" * (
                not atom.name or self.uses[atom.name] > 1
            )
        return self.names[atom]

    def atoms(self, atoms: Iterable[Atom]) -> str:
        return f"({', '.join(map(self.atom, atoms))})"

    def block(self, block: Block, indent: str) -> Iterator[str]:
        for let in block.lets:
            yield f"{indent}{self.atom(let.variable)} = {self.operation(let.operation)}"
            for inner in core.blocks(let):
                yield from self.block(inner, indent + "  ")
        match block.end:
            case core.Yield(value):
                yield f"{indent}yield {self.atom(value)}"
            case core.Abort():
                yield f"{indent}fail"
            case core.Case(subject, arms):
                yield f"{indent}case {self.atom(subject)}"
                for arm in arms:
                    yield f"{indent}| {self.pattern(arm.pattern)}{' when' if arm.guard else ''}"
                    if arm.guard:
                        yield from self.block(arm.guard, indent + "    ")
                    yield from self.block(arm.body, indent + "  ")

    def operation(self, operation: core.Operation) -> str:
        match operation:
            case core.Build(constructor, operands):
                return constructor.name + self.atoms(operands) * bool(operands)
            case core.Pack(operands):
                return self.atoms(operands)
            case core.Item(whole, index):
                return f"{self.atom(whole)}.{index}"
            case core.Undefined():
                return "undefined"
            case core.Apply(operator, operands):
                return operator + self.atoms(operands)
            case core.Check(index, relation, limit):
                return f"check {relation}{self.atoms([index, limit])}"
            case core.OnArray(action, operands):
                return action + self.atoms(operands)
            case core.Invoke(routine, operands):
                return f"call {routine}{self.atoms(operands)}"
            case core.InvokeExternal(callee, operands):
                return f"external {self.atom(callee)}{self.atoms(operands)}"
            case core.Branch():
                return "branch"

    def pattern(self, pattern: Pattern) -> str:
        parts = [self.pattern(part) for part in core.subpatterns(pattern)]
        match pattern:
            case source.Wildcard():
                return "_"
            case source.Binding(variable=variable):
                return self.atom(variable) if parts == ["_"] else f"{parts[0]} as {self.atom(variable)}"
            case source.LiteralPattern(value=value):
                return str(value).lower()
            case source.ConstructorPattern(constructor=constructor):
                return constructor.name + f"({', '.join(parts)})" * bool(parts)
            case source.TuplePattern():
                return f"({', '.join(parts)})"
            case source.OrPattern():
                return f"({' | '.join(parts)})"
        raise AssertionError("an array pattern has become a guard")

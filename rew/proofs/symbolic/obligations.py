"""All that a proof for one function, or for one cycle of functions, must answer for."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from rew.lang import program as ir
from rew.proofs.symbolic.contracts import CallGraph, Claims, Contract, spoken
from rew.proofs.symbolic.execution import Execution, Precision
from rew.proofs.symbolic.loops import Recurrence
from rew.proofs.symbolic.rules import Rule, rules
from rew.proofs.symbolic.states import Entry, Scope, Unproved
from rew.schedule.polynomial.certificates import Lemmas


@dataclass(frozen=True, slots=True)
class Obligations:
    """The first of the `recurrences` is that of the recursive calls. Only a `normalize` has `rules`."""

    executions: Mapping[str, Execution]
    contracts: list[Contract]
    recurrences: list[Recurrence]
    rules: list[Rule] | None

    @property
    def scopes(self) -> list[Scope]:
        return [scope for execution in self.executions.values() for scope in execution.scopes]

    @property
    def limited(self) -> bool:
        own = any(execution.arrays.limited for execution in self.executions.values())
        return own or any(contract.limited and contract.ensures for contract in self.contracts)

    def entered(self, entry: Entry) -> Scope | Contract:
        match entry.target:
            case str(name):
                return self.executions[name].scope
            case int(index):
                return self.contracts[index]
        return entry.target


def derive(
    graph: CallGraph,
    name: str,
    precision: Precision,
    claims: Claims,
    lemmas: Lemmas,
    by_cases: Collection[int] = (),
) -> Obligations:
    contracts: list[Contract] = []
    executions = {
        each: Execution(graph, each, precision, claims, lemmas, contracts) for each in graph.group(name)
    }
    found = None
    for each, execution in executions.items():
        if isinstance(body := execution.function.body, ir.Normalize):
            if graph.cycles[each]:
                raise Unproved(f"The rules of {spoken(each)} lead to a call of {spoken(each)} itself.")
            found = rules(execution, body, by_cases)
        execution.run()
    scopes = {each: execution.scope for each, execution in executions.items()}
    calls = Recurrence(None, scopes, [t for execution in executions.values() for t in execution.transitions])
    loops = (loop for execution in executions.values() for loop in execution.whiles)
    return Obligations(executions, contracts, [calls, *loops], found)

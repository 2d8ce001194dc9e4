"""The certificate for `ends`: proofs, each after those that it uses, with the definition's own last."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from rew.proofs.check import functions, reasons
from rew.proofs.check.functions import Theorem
from rew.proofs.symbolic.contracts import CallGraph, spoken
from rew.proofs.symbolic.states import without_limits
from rew.proofs.verdicts import Verdict
from rew.schedule.polynomial.certificates import Domain, Json, Rejected, Replay, read, read_fields, read_list


class Checker:
    """It checks a proof once, however many certificates hold it."""

    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self._theorems: dict[tuple[str, tuple[Theorem, ...]], Theorem] = {}

    def ends(self, name: str, proofs: Json) -> Verdict:
        found: list[Theorem] = []
        for proof in read_list(proofs):
            claims, lemmas, used = read_fields(proof, "claims", "lemmas", "callees")
            if not all(0 <= read(i, int) < len(found) for i in read_list(used)):
                raise Rejected("a proof uses one that does not come before it")
            callees = tuple(found[read(i, int)] for i in read_list(used))
            if (key := (json.dumps([claims, lemmas]), callees)) not in self._theorems:
                theorem = functions.check(self._graph, claims, callees, replay := Replay(lemmas))
                replay.finish()
                self._theorems[key] = theorem
            found.append(self._theorems[key])
        general = {t.contract.function: t for t in found if not t.contract.requires}
        if not all(entry in general for entry in self._graph.entries(name)):
            raise Rejected(f"it has no proof for all the arguments of `{name}`")
        said = tuple(dict.fromkeys(self._reasons([general[entry] for entry in self._graph.entries(name)])))
        said, tasks = said or ("It has no recursion, and no loop but `for`.",), general[name].tasks
        return Verdict("ends", said, tasks or self._bound(general[name]), proofs, "task" if tasks else "step")

    def _bound(self, theorem: Theorem) -> str | None:
        """That of a node is for one tick, and may mention only its inputs."""
        function, bound = self._graph.functions[theorem.contract.function], theorem.contract.bound
        inputs = (machine.inputs for machine in self._graph.program.machines if machine.name == function.name)
        return reasons.as_python(bound, function, next(inputs, function.parameters)) if bound else None

    def _reasons(self, theorems: Sequence[Theorem]) -> Iterator[str]:
        """A public callee that needs nothing of its caller speaks for itself."""
        own, named = spoken(theorems[0].contract.function), []
        for theorem in (pending := list(theorems)):
            name, requires = spoken(theorem.contract.function), theorem.contract.requires
            if name != own and theorem.contract.function in self._graph.program.functions and not requires:
                named.append(name)
                continue
            if (facts := without_limits(Domain(requires)).nonnegative) and theorem.reasons:
                yield f"It calls {name} only where {reasons.listed(map(reasons.inequality, facts))}."
            yield from (reason if name == own else f"In {name}: {reason}" for reason in theorem.reasons)
            pending += [more for more in dict.fromkeys(theorem.callees) if more not in pending]
        if named:
            yield f"It calls {reasons.listed(named)}, which end{'s' * (len(set(named)) == 1)}."

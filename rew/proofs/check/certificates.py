"""The certificate for `ends`: proofs, each after those that it uses, with the definition's own last."""

from __future__ import annotations

import json
from collections.abc import Iterator

from rew.proofs.check import functions, reasons
from rew.proofs.check.functions import Theorem
from rew.proofs.symbolic.contracts import CallGraph
from rew.proofs.verdicts import Verdict
from rew.schedule.polynomial.certificates import Json, Rejected, Replay, read, read_fields, read_list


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
        bound = general[name].contract.bound
        text = reasons.as_python(bound, self._graph.functions[name]) if bound else None
        said, tasks = tuple(dict.fromkeys(self._reasons(general[name]))), general[name].tasks
        return Verdict("ends", said, tasks or text, proofs, "task" if tasks else "step")

    def _reasons(self, theorem: Theorem) -> Iterator[str]:
        """A public callee that needs nothing of its caller speaks for itself."""
        yield from theorem.reasons
        named = []
        for callee in (pending := list(dict.fromkeys(theorem.callees))):
            name, requires = callee.contract.function, callee.contract.requires
            if name in self._graph.program.functions and not requires:
                named.append(f"`{name}`")
                continue
            if requires and callee.reasons:
                yield f"It calls `{name}` only where {reasons.listed(map(reasons.inequality, requires))}."
            yield from (f"In `{name}`: {reason}" for reason in callee.reasons)
            pending += [more for more in dict.fromkeys(callee.callees) if more not in pending]
        if named:
            yield f"It calls {reasons.listed(named)}, which end{'s' * (len(set(named)) == 1)}."
        elif not (theorem.reasons or theorem.callees):
            yield "It has no recursion, and no loop but `for`."

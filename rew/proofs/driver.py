"""Verdicts for the definitions of a program: found, or read back and verified."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from threading import Lock
from typing import TYPE_CHECKING

from rew.lang.errors import Error
from rew.lang.limits import with_deep_stack
from rew.lang.program import Program
from rew.proofs.check import witnesses
from rew.proofs.check.certificates import Checker
from rew.proofs.symbolic.contracts import CallGraph
from rew.proofs.symbolic.states import Unproved
from rew.proofs.verdicts import Verdict
from rew.schedule.polynomial.certificates import Json, Rejected, read, read_fields

if TYPE_CHECKING:
    from rew.proofs.search.functions import Proof


_SOLVERS = Lock()  # They serve one thread at a time.


class NoSolvers(Error):
    def __init__(self) -> None:
        super().__init__(
            "finding a proof needs HiGHS and Z3; in REW's checkout, run `pip install -e '.[prove]'`"
        )


def public_names(program: Program) -> list[str]:
    starts = {machine.start.name for machine in program.machines}
    return [name for name in dict.fromkeys([*program.functions, *program.generic]) if name not in starts]


def _takes_inputs(program: Program, name: str) -> bool:
    """A generic function has no inputs until it has types, and a node may never come to a given state."""
    return name in program.callable and name not in program.generic


class Search:
    """Raises `NoSolvers`. Bounds cost the most, so they are sought only for what is known to end."""

    def __init__(self, program: Program, wants_bounds: bool = True, wants_witnesses: bool = True) -> None:
        try:
            from rew.proofs.search.functions import Prover
        except ModuleNotFoundError as error:
            if error.name in ("highspy", "z3"):
                raise NoSolvers from None
            raise
        self._graph, self._wants_witnesses = CallGraph(program), wants_witnesses
        self._prover, self._checker = Prover(self._graph, wants_bounds=False), Checker(self._graph)
        self._bounding = Prover(self._graph, wants_bounds=True) if wants_bounds else None

    def verdict(self, name: str) -> Verdict:
        with _SOLVERS:
            return with_deep_stack(self._verdict, name)

    def _verdict(self, name: str) -> Verdict:
        from rew.proofs.search.witnesses import find

        program = self._graph.program
        if name not in self._graph.functions:
            return Verdict(
                "unknown", ("It needs a field of a type variable. Prove the definitions that call it.",)
            )
        try:
            proofs = [self._prover.prove(entry) for entry in self._graph.entries(name)]
        except Unproved as unproved:
            witness = (
                find(self._graph, name) if self._wants_witnesses and _takes_inputs(program, name) else None
            )
            return (
                Verdict("unknown", unproved.args)
                if witness is None
                else witnesses.loops(program, name, witness)
            )
        if self._bounding:
            with suppress(Unproved):
                proofs = [self._bounding.prove(entry) for entry in self._graph.entries(name)]
        return self._checker.ends(name, json.loads(json.dumps(_listed(proofs))))


def _listed(proofs: Iterable[Proof]) -> Json:
    indices: dict[Proof, int] = {}

    def add(proof: Proof) -> None:
        if proof not in indices:
            for callee in proof.callees:
                add(callee)
            indices[proof] = len(indices)

    for proof in proofs:
        add(proof)
    return [
        {"claims": p.claims, "lemmas": p.lemmas, "callees": [indices[c] for c in p.callees]} for p in indices
    ]


class Records:
    """Verdicts as `--format json` has them. A certificate names the text that it is for."""

    def __init__(self, program: Program) -> None:
        self._program, self._checker = program, Checker(CallGraph(program))
        texts = sorted({function.span.source.text for function in program.definitions.values()})
        self.digest = sha256(json.dumps(texts).encode()).hexdigest()

    def written(self, name: str, verdict: Verdict) -> Json:
        certificate = (
            None if verdict.kind == "unknown" else {"spec": self.digest, verdict.kind: verdict.certificate}
        )
        return {"name": name, "verdict": verdict.kind, "bound": verdict.bound, "certificate": certificate}

    def verified(self, record: Json) -> Verdict:
        """Raises `Rejected`."""
        name, kind, bound, certificate = read_fields(record, "name", "verdict", "bound", "certificate")
        if (name := read(name, str)) not in public_names(self._program):
            raise Rejected("the spec does not define it")
        if kind == "unknown" and certificate is None:
            verdict = Verdict("unknown", ())
        elif kind == "ends" or (kind == "loops" and _takes_inputs(self._program, name)):
            digest, evidence = read_fields(certificate, "spec", read(kind, str))
            if digest != self.digest:
                raise Rejected("it was made for another text of the spec")
            check = self._checker.ends if kind == "ends" else partial(witnesses.loops, self._program)
            verdict = with_deep_stack(check, name, evidence)
        else:
            raise Rejected("its verdict does not go with its certificate")
        if bound != verdict.bound:
            raise Rejected("its bound is not the one that the certificate shows")
        return verdict

"""`@total`: a definition that has it must have a proof that it ends."""

from __future__ import annotations

from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.program import Program
from rew.proofs.driver import NoSolvers, Search


def require_proofs(program: Program) -> None:
    """Of a program that has its generic definitions as they stand. Raises `SpecError`."""
    errors, search = [], None
    for name, span in program.total:
        try:
            search = search or Search(program, wants_bounds=False)
        except NoSolvers as error:
            raise SpecError([Diagnostic(f"`{name}` is `@total`, and {error}", span)]) from None
        if (verdict := search.verdict(name)).kind != "ends":
            why = (
                "it loops, so it has no proof"
                if verdict.kind == "loops"
                else "no proof was found that it ends"
            )
            errors.append(Diagnostic(f"`{name}` is `@total`, but {why}", span, " ".join(verdict.reasons)))
    if errors:
        raise SpecError(errors)

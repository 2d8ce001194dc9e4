"""The check behind `@inplace`."""

from __future__ import annotations

from collections.abc import Iterator

from rew.lang.diagnostics import Diagnostic, Note
from rew.lang.program import Program
from rew.paths.plan import traverse
from rew.paths.plan.ir import Open, Plans


def scratch_errors(program: Program, plans: Plans) -> Iterator[Diagnostic]:
    for name, function in program.functions.items():
        if not function.inplace:
            continue
        reached = traverse.reached(plans.procedures, [plans.entries[name]])
        opened = (
            item for procedure in reached for item in traverse.items(procedure.body) if isinstance(item, Open)
        )
        if notes := tuple(dict.fromkeys(Note(f"scratch for {step.reason}", step.span) for step in opened)):
            yield Diagnostic(
                f"`{name}` is @inplace, but needs a scratch copy of a subtree", function.span, notes=notes
            )

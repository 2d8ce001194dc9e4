"""`rewc check`: what the compiler has to say about a spec, without writing any C."""

from __future__ import annotations

from rew.cli.console import error_line, progress, say
from rew.cli.options import Check
from rew.cli.specs import checked_aloud
from rew.lang.diagnostics import counted
from rew.lang.errors import SpecError


def check(command: Check) -> int:
    from rew.compiler import check_costs
    from rew.emit.module import collisions

    found = checked_aloud(command.spec)
    with progress(f"checking {command.spec.path.name}"):
        notes = check_costs(found.program)
    for note in notes:
        say(note.render(colour=True))
    if clashes := collisions(found.program, command.spec.path.stem):
        raise SpecError(clashes)
    if command.strict and found.warnings:
        say(error_line(f"{counted(len(found.warnings), 'warning')}, and --strict allows none"))
        return 1
    return 0

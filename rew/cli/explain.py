"""`rewc explain`: how each clause of a spec is carried out."""

from __future__ import annotations

from rew.cli.console import WrongCall, progress
from rew.cli.options import Explain
from rew.cli.specs import checked_aloud, require_function


def explain(command: Explain) -> None:
    from rew.explain import explain as explanation

    program = checked_aloud(command.spec).program
    if command.function is not None:
        if (name := command.function.partition("<")[0]) in program.generic:
            raise WrongCall(f"`{name}` is generic", "explain a definition that calls it, to see its instance")
        names = [*program.callable, *(machine.name for machine in program.exported_machines)]
        require_function(command.function, names, command.spec)
    with progress(f"scheduling {command.spec.path.name}"):
        text = explanation(program, command.function, command.format, command.spec.path)
    print(text.rstrip("\n"))

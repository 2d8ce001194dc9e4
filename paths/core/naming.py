"""The names of routines, as a user is shown them."""

from __future__ import annotations


def definition_name(routine: str) -> str:
    """A routine that a pass makes out of the definition `f` is called `f (worker)`, `f (probe)` and so on."""
    return routine.partition(" ")[0]

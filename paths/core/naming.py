"""The names of routines, as a user is shown them."""

from __future__ import annotations


def definition_name(routine: str) -> str:
    """A routine that a pass makes out of the definition `f` is called `f (worker)`, `f (probe)` and so on."""
    return routine.partition(" ")[0]


def entry_name(definition: str) -> str:
    """Of the routine that is called from outside, if that is not the definition's own."""
    return f"{definition} (entry)"


def kept_name(constant: str) -> str:
    """Of the routine that makes a constant array, as a vector."""
    return f"{constant} (kept)"


def worker_name(definition: str) -> str:
    """Of the routine that returns the fields of a result, without its constructor."""
    return f"{definition} (worker)"


def loop_name(definition: str, number: int) -> str:
    return f"{definition} (loop {number})"


def is_loop(routine: str) -> bool:
    return " (loop " in routine

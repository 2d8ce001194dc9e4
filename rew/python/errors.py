"""The exceptions that only Python has. Each is also the built-in one that a Python programmer would catch."""

from __future__ import annotations

import os
import reprlib

from rew.lang.errors import BadInput, Error, Fault
from rew.lang.source import Site


class SpecWarning(UserWarning):
    """Something in a spec that is probably a mistake, such as a missed case."""


class WrongType(BadInput, TypeError):
    """An argument is not of the type that is needed."""


class WrongValue(BadInput, ValueError):
    """An argument has the right type, but cannot be used."""


class DoesNotFit(WrongValue, OverflowError):
    """A number lies outside the range of its type."""


class Missing(WrongType, WrongValue):
    """A value that is needed is masked, or is None, NA, NaT, or a NaN in the place of an integer."""


class NoSuchField(BadInput, KeyError, IndexError):
    """A constructor has no field of that name or index."""


class NoRoot(BadInput, AttributeError):  # type: ignore[misc]
    """A field is asked of a tree whose root cannot be read, such as one that is unset."""


class FileError(Error, OSError):
    """A tree's file cannot be read or written."""

    @staticmethod
    def numbered(number: int, message: str) -> FileError:
        message = os.strerror(number) if number else message
        by_builtin = {FileNotFoundError: _NotFound, PermissionError: _NotPermitted}
        return by_builtin.get(type(OSError(number, message)), FileError)(number, message)


class _NotFound(FileError, FileNotFoundError):
    pass


class _NotPermitted(FileError, PermissionError):
    pass


def fault_of(
    kind: type[Fault], message: str, file: bytes | None, function: str | None, line: int, column: int
) -> Fault:
    """From the parts of the runtime's `rew_fault`."""
    fault = kind(message) if message else kind()
    return fault._arose(Site(os.fsdecode(file), line, column, function)) if file and function else fault


def wrong_type(what: str, expected: object, value: object, hint: str = "") -> WrongType:
    if not hint and isinstance(value, type) and hasattr(value, "_rew_fields"):
        hint = "call a constructor to make a value, even if it has no fields"
    message = f"{what} must be {expected}, not {shown(value)}"
    return WrongType(f"{message}; {hint}" if hint else message)


def shown(value: object) -> str:
    """A short text for any value."""
    if isinstance(value, int) and value.bit_length() > 256:
        return f"a number of {value.bit_length()} bits"
    short = reprlib.Repr()
    short.maxother = short.maxstring = 60
    return short.repr(value)

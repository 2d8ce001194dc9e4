"""The `rewc` command: it reads the command line, hands over, and turns every failure into a message."""

from __future__ import annotations

import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

__all__ = ["main"]


def main(words: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0, 1 for a fault in the spec, the input or the run, 2 for a wrong call."""
    try:
        return _reporting(sys.argv[1:] if words is None else words)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        _abandon_output()
        return 128 + signal.SIGPIPE


def _reporting(words: Sequence[str]) -> int:
    from rew.cli.console import Reported, WrongCall, error_line, say
    from rew.lang.errors import Error, SpecError

    try:
        status = _perform(words)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        raise
    except WrongCall as error:
        say(error_line(*error.args))
        return 2
    except SpecError as error:
        say(error.render(colour=True))
    except Reported as error:
        say(str(error))
    except Error as error:
        say(error_line(str(error)))
    except OSError as error:
        _abandon_output()
        say(
            error_line(
                f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
            )
        )
    except MemoryError:
        say(error_line("no-memory: out of memory"))
    except Exception as error:
        if os.environ.get("REW_DEBUG"):
            raise
        hint = "this is a fault in REW; please report it with the spec and what REW_DEBUG=1 prints"
        say(error_line(f"internal error: {type(error).__name__}: {error}", hint))
    return 1


def _perform(words: Sequence[str]) -> int:
    from rew.cli.options import Build, Check, Explain, Lsp, Prove, Raise, Run, read_command

    if sys.stdout is None:
        raise OSError(0, "standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        command = read_command(words)
    except SystemExit as stop:
        return int(stop.code or 0)
    match command:
        case Run():
            from rew.cli.run.command import run

            run(command)
        case Build():
            from rew.cli.build import build

            build(command)
        case Check():
            from rew.cli.check import check

            return check(command)
        case Explain():
            from rew.cli.explain import explain

            explain(command)
        case Prove():
            from rew.cli.prove import prove

            return prove(command)
        case Raise():
            from rew.cli.raising import raise_

            raise_(command)
        case Lsp():
            from rew.cli.lsp import lsp

            return lsp(command)
    return 0


def _abandon_output() -> None:
    """Python flushes once more as it exits, and would complain in its own words."""
    with suppress(OSError, AttributeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

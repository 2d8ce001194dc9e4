"""What the command says on standard error: errors, notices and progress.

Messages are always made with colour, and lose it here. A cached warning thus serves any terminal.
"""

from __future__ import annotations

import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rew.lang.errors import Error

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_QUIET_SECONDS = 1.0


class WrongCall(Error):
    """The command line makes no sense. The exit status is 2."""


class Reported(Error):
    """A failure whose message is complete as it stands."""


def say(message: str) -> None:
    if not _on_terminal() or os.environ.get("NO_COLOR"):
        message = _COLOUR.sub("", message)
    if sys.stderr:
        with suppress(OSError):
            print(message, file=sys.stderr, flush=True)


def error_line(message: str, hint: str | None = None) -> str:
    line = f"\x1b[1mrewc:\x1b[0m \x1b[1;31merror:\x1b[0m {message}"
    return f"{line}\n    \x1b[1;36mhint:\x1b[0m {hint}" if hint else line


def say_note(note: str) -> None:
    """A note of a build: a warning that is already rendered, or a bare notice."""
    say(note if _COLOUR.match(note) else f"\x1b[1mrewc:\x1b[0m \x1b[1;36mnote:\x1b[0m {note}")


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """On a terminal, show the activity and its seconds once it has lasted a while, and erase it after."""
    if not _on_terminal():
        yield
        return
    finished, started = threading.Event(), time.monotonic()

    def show() -> None:
        if finished.wait(_QUIET_SECONDS):
            return
        with suppress(OSError):
            while not finished.is_set():
                seconds = time.monotonic() - started
                print(f"\rrewc: {activity} ({seconds:.0f} s)", end="", file=sys.stderr, flush=True)
                finished.wait(0.5)
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=show, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        finished.set()
        ticker.join()


def _on_terminal() -> bool:
    return bool(sys.stderr) and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

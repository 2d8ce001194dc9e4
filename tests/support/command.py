"""Running `rewc` as a user does."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
REWC = [sys.executable, "-m", "rew"]


def environment(**changes):
    """Optimising is most of a build's time, and few tests gain by it. None removes a variable."""
    merged = {**os.environ, "CFLAGS": "-O0", **changes}
    return {name: str(value) for name, value in merged.items() if value is not None}


def rewc(*words, stdin="", cwd=None, **variables):
    """The finished process, with its output as text. Keywords set environment variables."""
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    command = [*REWC, *map(str, words)]
    done = subprocess.run(
        command, input=data, capture_output=True, cwd=cwd, env=environment(**variables), timeout=300
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
    return done

"""Raising C programs, and running them before and after."""

import os
import re
import subprocess

import pytest

from support.command import ROOT, rewc

CASES = ROOT / "tests/idioms/cases"

_PROBE = ["cc", "-x", "c", "-fsyntax-only", "-include", "cblas.h", os.devnull]
needs_blas = pytest.mark.skipif(
    subprocess.run(_PROBE, capture_output=True).returncode != 0, reason="needs libopenblas-dev"
)


def remarks(rules, source, output, *flags):
    """Raises it, and gives what `--explain` says by line."""
    done = rewc("raise", rules, source, "-o", output, "--explain", "--", *flags)
    assert done.returncode == 0, done.stderr
    found = re.findall(r"^.*?:(\d+):\d+: (?:note: the loop )?(.*)", done.stderr, re.MULTILINE)
    return {int(line): text for line, text in reversed(found)}


def printed(source, folder, *flags):
    """The lines of its output, with `called` for each call of BLAS."""
    program, includes = folder / "program", [f"-I{CASES}", f"-I{CASES.parent / 'announcing'}"]
    subprocess.run(["cc", *includes, *flags, source, "-o", program, "-lopenblas", "-lm"], check=True)
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([program], env=variables, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()

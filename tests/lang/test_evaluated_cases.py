"""The checker and the evaluator alone meet the expectations at the foot of each case."""

import re
import shlex
from pathlib import Path

import pytest

from rew.lang.errors import SpecError
from rew.lang.frontend import check_file
from support.specs import evaluated

CASES = sorted(Path(__file__).parent.parent.glob("cases/*/*.rew"))


def expectations(path, kinds):
    return re.findall(rf"^// ({kinds}): (.*?)\s*$", path.read_text(encoding="utf-8"), re.MULTILINE)


@pytest.mark.parametrize("path", [p for p in CASES if expectations(p, "run")], ids=lambda p: p.stem)
def test_results(path):
    program = check_file(path).program
    for _, line in expectations(path, "run"):
        call, expected = line.split(" => ")
        assert evaluated(program, *shlex.split(call)) == expected, call


@pytest.mark.parametrize("path", [p for p in CASES if expectations(p, "error|warning")], ids=lambda p: p.stem)
def test_diagnostics(path):
    try:
        found = check_file(path).warnings
    except SpecError as error:
        found = error.diagnostics
    expected = expectations(path, "error|warning")
    assert len(found) == len(expected)
    for diagnostic, (severity, text) in zip(found, expected, strict=True):
        line, *words = shlex.split(text)
        assert diagnostic.severity == severity
        assert line in ("*", str(diagnostic.span.line))
        assert all(word in diagnostic.message for word in words)

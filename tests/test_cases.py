"""Each case and example meets the expectations at its foot, on every layout and in the evaluator.

Those under cases/regressions/ are run by the property tests' harness instead, which checks more.
"""

import re
import shlex

import pytest

from rew.cli import main
from support.command import ROOT
from support.expectations import diagnostics, runs

CASES = sorted(p for p in (ROOT / "tests/cases").rglob("*.rew") if p.parent.name != "regressions")
EXAMPLES = sorted(ROOT.glob("examples/**/*.rew"))


def named(path):
    return f"{path.parent.name}/{path.stem}"


@pytest.mark.parametrize("engine", ["--layout=bfs", "--layout=linked", "--layout=counted", "--interpret"])
@pytest.mark.parametrize("path", list(filter(runs, CASES + EXAMPLES)), ids=named)
def test_results(path, engine, capfd, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")
    linked = [f"--link={code}" for code in [path.with_suffix(".c")] if code.exists()]
    for call, expected in runs(path):
        status = main(["run", engine, *linked, "--step-limit=100000", str(path), *call])
        printed, errors = capfd.readouterr()
        if expected.startswith("fails "):
            assert (status, printed) == (1, ""), call
            _, fault, *words = shlex.split(expected)
            said = "\n".join(re.findall(r".*: (?:error|note): .*", errors))
            assert all(word in said for word in [f"error: {fault}:", *words]), f"{call}\n{errors}"
        else:
            assert (status, printed) == (0, f"{expected}\n"), f"{call}\n{errors}"


@pytest.mark.parametrize("path", list(filter(diagnostics, CASES)), ids=named)
def test_diagnostics(path, capfd):
    status = main(["check", str(path)])
    found = re.findall(r"\.rew:(\d+):\d+: (error|warning|note): (.*)", capfd.readouterr().err)
    expected = diagnostics(path)
    if not any(severity == "note" for severity, *_ in expected):
        found = [each for each in found if each[1] != "note"]
    assert status == any(severity == "error" for severity, *_ in expected)
    assert len(found) == len(expected), found
    for (line, severity, message), (wanted, where, *words) in zip(found, expected, strict=True):
        assert severity == wanted and where in ("*", line), message
        assert all(word in message for word in words), message


def test_every_case_expects_something():
    assert CASES
    assert [named(path) for path in CASES if not runs(path) and not diagnostics(path)] == []

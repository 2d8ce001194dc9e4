"""What the compiler makes of a spec that is written in a test."""

import tempfile
from pathlib import Path

from rew.explain.report import report
from rew.lang.frontend import check_text
from support.command import ROOT, rewc
from support.specs import evaluated


def case(name):
    return (ROOT / "tests/cases" / f"{name}.rew").read_text(encoding="utf-8")


def explained(spec, function="f", layout="bfs"):
    """The reports on the function and on all that it calls, its own first."""
    return report(check_text(spec, layout=layout).program, function).functions


def compiled_as(spec, function="f", layout="bfs"):
    return "; ".join(explained(spec, function, layout)[0].compiled)


def scratch_of(spec, function="f", layout="bfs"):
    return [
        s.reason for version in explained(spec, function, layout) for c in version.clauses for s in c.scratch
    ]


def both_agree(spec, function, calls, layout="bfs"):
    """The results of calls that differ in their first argument, which C and the evaluator must agree on."""
    expected = [evaluated(check_text(spec).program, function, *call) for call in calls]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "spec.rew").write_text(spec)
        stream = "\n".join(first for first, *_ in calls)
        done = rewc(
            "run", f"--layout={layout}", Path(folder, "spec.rew"), function, "-", *calls[0][1:], stdin=stream
        )
    assert done.stdout.splitlines() == expected, done.stderr
    return expected

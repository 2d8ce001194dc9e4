"""What the compiler makes of a spec that is written in a test."""

import tempfile
from pathlib import Path

from rew.compiler import planned
from rew.explain.report import report
from rew.frontend import check_text
from rew.lang.limits import with_deep_stack
from rew.paths.plan import traverse
from support.command import ROOT, rewc
from support.specs import evaluated


def case(name):
    return (ROOT / "tests/cases" / f"{name}.rew").read_text(encoding="utf-8")


def explained(spec, function="f", layout="bfs"):
    """The reports on the function and on all that it calls, its own first."""
    return report(check_text(spec, layout=layout).program, function).functions


def plan_of(spec, function="f", layout="bfs"):
    """All that is decided about the spec, and the procedure that is called for the function."""
    done = with_deep_stack(planned, check_text(spec, layout=layout).program)
    return done, done.plans.procedures[done.plans.entries[function]]


def items_of(spec, kind, function="f", layout="bfs"):
    """The steps and ends of that kind in the function's plan."""
    _, procedure = plan_of(spec, function, layout)
    return [item for item in traverse.items(procedure.body) if isinstance(item, kind)]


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

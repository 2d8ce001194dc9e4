"""Runs the cases and examples on other targets. From the tests folder: python -m property.cases TARGET..."""

import sys
from collections import Counter
from dataclasses import replace
from itertools import product

from property.differential import build_driver, reports_of
from rew.cli.run.hosting import lenders
from rew.cli.run.ticks import Ticks
from rew.compiler import compile_program
from rew.frontend import check_file
from rew.lang.records import record
from rew.lang.types import LAYOUT_NAMES
from rew.native.describe import interface_of
from support.command import ROOT
from support.expectations import runs
from support.targets import TARGETS

STEP_LIMIT = 100_000
WIDE_POINTERS = "needs 64-bit pointers"


def outcomes(path, layout, *targets):
    """Gives each target and call, with the expected text and the one that was found."""
    program = check_file(path, layout=layout).program
    machines, declared = interface_of(program, "spec").machines, list(program.externs)
    added = {function.name: function for machine in machines.values() for function in lenders(machine)}
    module = compile_program(replace(program, functions={**program.functions, **added}), name="spec")
    lines = []
    for (name, *arguments), _ in runs(path):
        head = [name, 1, 0, ""]
        if machine := machines.get(name):
            head = [Ticks(machine, streamed=False).name, 1, record(machine.record).size, name]
        lines.append([*head, *(declared.index(text) if text in declared else text for text in arguments)])
    for target in targets:
        driver = build_driver(module, target, ["-O1"], step_limit=STEP_LIMIT, slot_limit=0)
        reports, death = reports_of(target.command(driver), lines)
        assert len(reports) == len(lines), death
        for (call, expected), report in zip(runs(path), reports, strict=True):
            status, result, *_ = report.splitlines()[-1].split("\t")
            wanted = " ".join(expected.split()[:2]) if expected.startswith("fails ") else expected
            yield target, call, wanted, result if status == "ok" else f"fails {status}"


def main(*names):
    paths = sorted([*(ROOT / "tests/cases").rglob("*.rew"), *ROOT.glob("examples/**/*.rew")])
    named, counts = {TARGETS[name]: name for name in names}, Counter()
    for path, layout in product(filter(runs, paths), LAYOUT_NAMES):
        targets = [target for target in named if not (target.freestanding and layout == "counted")]
        try:
            for target, call, wanted, found in outcomes(path, layout, *targets):
                verdict = (
                    "agreed" if found == wanted else "no heap" if found == "fails no-heap" else "differed"
                )
                counts[named[target], verdict] += 1
                if verdict == "differed":
                    print(f"{named[target]} {path.stem} {layout} {call}: {found}, not {wanted}", flush=True)
        except Exception as error:
            counts["any", "differed"] += 1
            print(f"{path.stem} {layout}: {str(error)[:600]}", flush=True)
    print(dict(counts))
    return any(verdict == "differed" for _, verdict in counts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

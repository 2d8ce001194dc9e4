"""Runs the cases and examples on other targets. From the tests folder: python -m property.cases TARGET..."""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import product

from property.differential import NARROW, build_driver, reports_of
from rew.cli.run.hosting import lenders
from rew.cli.run.ticks import Ticks
from rew.compiler import compile_program
from rew.frontend import check_file
from rew.lang.records import record
from rew.lang.types import LAYOUT_NAMES
from rew.native.describe import interface_of
from rew.native.toolchain import BuildError
from support.command import ROOT
from support.expectations import runs
from support.targets import TARGETS

STEP_LIMIT = 100_000


def prepared(path, layout):
    """The module of a case, and a trial for each of its calls."""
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
    return module, lines


def verdicts(path, module, trials, target):
    """What became of each call, and how."""
    try:
        driver = build_driver(module, target, ["-O0"], step_limit=STEP_LIMIT, slot_limit=0)
    except BuildError as error:
        yield NARROW if NARROW in error.output else "differed", error.output[:1000]
        return
    reports, death = reports_of(target.command(driver), trials)
    for (call, expected), report in zip(runs(path), reports, strict=False):
        status, result, *_ = report.splitlines()[-1].split("\t")
        wanted = " ".join(expected.split()[:2]) if expected.startswith("fails ") else expected
        found = result if status == "ok" else f"fails {status}"
        verdict = "agreed" if found == wanted else status if status == "no-heap" else "differed"
        yield verdict, f"{call}: {found}, not {wanted}"
    if len(reports) < len(trials):
        yield "differed", death


def options():
    parser = argparse.ArgumentParser(prog="python -m property.cases", description=__doc__.partition(". ")[0])
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    parser.add_argument("--layout", nargs="+", choices=LAYOUT_NAMES, default=LAYOUT_NAMES)
    return parser.parse_args()


def main(given):
    paths = sorted([*(ROOT / "tests/cases").rglob("*.rew"), *ROOT.glob("examples/**/*.rew")])
    counts = {name: Counter() for name in given.targets}
    for path, layout in product(filter(runs, paths), given.layout):
        module, trials = prepared(path, layout)
        for name, own in counts.items():
            for verdict, detail in verdicts(path, module, trials, TARGETS[name]):
                own[verdict] += 1
                if verdict == "differed":
                    print(f"{name} {path.stem} {layout}: {detail}", flush=True)
    print(*(f"{name}: {dict(own)}" for name, own in counts.items()), sep="\n")
    return any(own["differed"] for own in counts.values())


if __name__ == "__main__":
    raise SystemExit(main(options()))

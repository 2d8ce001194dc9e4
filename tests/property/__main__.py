"""Hunts through many seeds, and shrinks what it finds. From the tests folder: python -m property --help"""

import argparse
import os
import tempfile
import time
from collections import Counter
from itertools import count, product
from pathlib import Path

from property.differential import MODES, judge_seed
from property.generate.families import FAMILIES
from property.shrink import Shrinker
from rew.lang.types import LAYOUT_NAMES


def options():
    parser = argparse.ArgumentParser(prog="python -m property", description=__doc__.partition(". ")[0])
    parser.add_argument("--seed", type=int, default=1000, help="the first one")
    parser.add_argument("--seconds", type=float, default=60, help="start no seed after this long")
    parser.add_argument("--family", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--layout", nargs="+", choices=LAYOUT_NAMES, default=LAYOUT_NAMES)
    parser.add_argument("--mode", choices=MODES, default="quick")
    parser.add_argument(
        "--no-run", dest="mode", action="store_const", const=None, help="only turn specs into C"
    )
    parser.add_argument("--definitions", type=int, default=16, help="in each spec")
    parser.add_argument(
        "--shrink", type=float, default=60, metavar="SECONDS", help="for each kind of finding"
    )
    parser.add_argument("--out", type=Path, default=Path("failures"), help="the folder for shrunk cases")
    return parser.parse_args()


def hunt(given):
    deadline, kinds, statuses = time.monotonic() + given.seconds, set(), Counter()
    for seed in count(given.seed):
        for family, layout in product(given.family, given.layout):
            spec, verdict = judge_seed(family, seed, layout, given.mode, given.definitions)
            statuses += verdict.statuses
            for finding in {finding.kind: finding for finding in verdict.findings}.values():
                print(f"{family} {seed} {layout}: {finding.kind}", flush=True)
                if finding.kind not in kinds:
                    kinds.add(finding.kind)
                    case = given.out / f"{family}_{seed}_{layout}_{len(kinds)}.rew"
                    given.out.mkdir(parents=True, exist_ok=True)
                    case.write_text(Shrinker(spec, finding, layout, given.mode).shrink(given.shrink))
                    print(f"    shrunk to {case}", flush=True)
        if time.monotonic() > deadline:
            specs = (seed + 1 - given.seed) * len(given.family) * len(given.layout)
            print(f"seeds {given.seed} to {seed}: {specs} specs; calls that agreed: {dict(statuses)}")
            return 1 if kinds else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["REW_CACHE_DIR"] = cache
        os.environ["REW_VERIFY"] = "1"
        raise SystemExit(hunt(options()))

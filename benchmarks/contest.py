"""Contests between programs that each need a process of their own, for their memory or their language.

A figure whose name begins with `answer` is a checksum, on which all the contenders must agree.
"""

from __future__ import annotations

import shutil
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness import BUILD, generate, progress, run

Figures = Mapping[str, float]


def generate_as(name: str, spec: Path, *options: str, folder: Path = BUILD) -> Path:
    """Generates a spec as the module `name`, so that one program can hold it on both layouts."""
    folder.mkdir(parents=True, exist_ok=True)
    return generate(shutil.copyfile(spec, folder / f"{name}.rew"), *options, folder=folder)


def contest(
    label: str, commands: Mapping[str, tuple[Path, *tuple[object, ...]]], rounds: int, threads: int = 1
) -> dict[str, Figures]:
    """Each contender's median figures, over rounds in which they take turns."""
    runs: dict[str, list[Figures]] = {name: [] for name in commands}
    for name in progress([*commands] * rounds, label):
        runs[name].append(run(*commands[name], threads=threads))
    _check_answers(label, runs)
    return {
        name: {figure: statistics.median(one[figure] for one in own) for figure in own[0]}
        for name, own in runs.items()
    }


def _check_answers(label: str, runs: Mapping[str, Sequence[Figures]]) -> None:
    answers = [
        (name, {figure: value for figure, value in one.items() if figure.startswith("answer")})
        for name, own in runs.items()
        for one in own
    ]
    first, expected = answers[0]
    for name, given in answers:
        if not given or given != expected:
            sys.exit(f"{label}: the answers differ\n{first}: {expected}\n{name}: {given}")

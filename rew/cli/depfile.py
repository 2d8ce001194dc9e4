"""The file of `--depfile`, in the part of make's syntax that Ninja and CMake read too."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from rew.lang.errors import Error


def depfile(outputs: Sequence[Path], spec: Path, read: Sequence[Path]) -> bytes:
    """The outputs depend on all that was read. All but the spec get an empty rule, so that make goes on
    when one of them is gone."""
    # These tools tell files apart by their spelling, so that follows the command line's.
    here = Path.cwd()
    relative = (f.relative_to(here) if f.is_relative_to(here) and not spec.is_absolute() else f for f in read)
    others = [_escaped(file) for file in dict.fromkeys(relative) if file != spec]
    rule = " \\\n  ".join([f"{' '.join(map(_escaped, outputs))}:", _escaped(spec), *others])
    return os.fsencode("\n".join([rule, *(f"{other}:" for other in others), ""]))


def _escaped(file: Path) -> str:
    if re.search(r"[\t\n\r]", name := str(file)):
        raise Error(f"a depfile cannot name {name!r}, which holds a tab or a line break")
    name = re.sub(r"(\\*) ", r"\1\1\\ ", name)
    return name.replace("#", r"\#").replace(":", r"\:").replace("$", "$$")

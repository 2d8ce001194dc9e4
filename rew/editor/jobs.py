"""What the server asks of a worker process, and what it gets back."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rew.editor.index import Index
from rew.lang.diagnostics import Diagnostic
from rew.lang.source import Source
from rew.lang.types import Layout


@dataclass(frozen=True, slots=True)
class Job:
    """`unsaved` has the text of each open file, by its `resolved` path."""

    source: Source
    path: Path | None
    layout: Layout
    include: Sequence[Path]
    unsaved: Mapping[Path, str]


@dataclass(frozen=True, slots=True)
class Report:
    """All the `diagnostics` so far. They depend on the files that were `read` or sought."""

    diagnostics: Sequence[Diagnostic]
    index: Index | None
    read: frozenset[Path]
    is_last: bool


def resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))

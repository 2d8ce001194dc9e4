"""`rewc explain`: what the compiler made of each function and clause."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from rew.explain.pictures.sheet import as_svg
from rew.explain.report import report
from rew.explain.text import as_text
from rew.lang.limits import with_deep_stack
from rew.lang.program import Program


def explain(
    program: Program,
    function: str | None,
    format: Literal["text", "json", "svg"],
    spec: Path = Path("<text>"),
) -> str:
    found = with_deep_stack(report, program, function)
    if format == "json":
        return json.dumps(asdict(found), indent=2, ensure_ascii=False) + "\n"
    return with_deep_stack(as_svg, found) if format == "svg" else as_text(found, spec)

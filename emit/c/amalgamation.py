"""Which of the runtime's headers a piece of generated C needs, so that a module stands alone.

A header includes all that it uses. So in an order in which each follows its includes, the first header to
mention an identifier is the one that defines it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

_INCLUDE = re.compile(r'^#include "(.+)"\n', re.MULTILINE)
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_IDENTIFIER = re.compile(r"\b(?:rew|REW)_\w+")


@dataclass(frozen=True, slots=True)
class Header:
    name: str
    text: str  # without its includes of other headers of the runtime
    includes: tuple[str, ...]
    defines: frozenset[str]


@cache
def _headers() -> Mapping[str, Header]:
    root = Path(__file__).parent.parent / "runtime"
    texts = {
        path.relative_to(root).as_posix(): path.read_text("utf-8") for path in sorted(root.glob("*/*.h"))
    }
    includes = {name: tuple(_INCLUDE.findall(text)) for name, text in texts.items()}
    headers: dict[str, Header] = {}
    known: set[str] = set()
    for name in TopologicalSorter(includes).static_order():
        defines = frozenset(_identifiers(texts[name]) - known)
        known |= defines
        text = _INCLUDE.sub("", texts[name]).replace("\n\n\n", "\n\n")
        headers[name] = Header(name, text, includes[name], defines)
    return headers


def _identifiers(code: str) -> set[str]:
    return set(_IDENTIFIER.findall(_COMMENT.sub("", code)))


def needed_by(code: str) -> list[Header]:
    """Each after those that it includes."""
    used, headers = _identifiers(code), _headers()
    wanted = {name for name, header in headers.items() if header.defines & used}
    for name in reversed(list(headers)):
        if name in wanted:
            wanted.update(headers[name].includes)
    return [header for name, header in headers.items() if name in wanted]

"""The runtime as text: the definitions that a module needs to stand alone, or all of it to compile once.

A header is a list of definitions, each below all that it uses. A definition is whatever stands at the top
level, with its comment: a function, a type, a macro, or a whole `#if` block. So that no C parser is needed,
each starts in the first column, and all names start with `rew_` or `REW_`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from itertools import groupby
from pathlib import Path
from zlib import crc32

from rew.emit.c.declarations import c_linkage

RUNTIME = "rew_runtime"

_PUBLIC = "base/rew.h"
_HOSTED = "system/hosted.h"
_HEADER = re.compile(r"(/\*.*?\*/\n)#ifndef \w+\n#define \w+\n(.*)#endif\n", re.DOTALL)
_INCLUDE = re.compile(r'^#include "(.+)"\n', re.MULTILINE)
_NOT_CODE = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'""", re.DOTALL)
_NAME = re.compile(r"\b(?:rew|REW)_\w+")
_MACRO = re.compile(r"^#define (\w+)", re.MULTILINE)
_DECLARED = re.compile(r"^(?:struct (?=\w+ \{)|[\w}].*?\b(?=rew_\w+(?:[(;\[]| =)))(\w+)", re.MULTILINE)
_ENUMERATORS = re.compile(r"^(?:typedef )?enum\b[^}]*", re.MULTILINE)
_INSTANCE = re.compile(r"^REW_\w+\((\w+),", re.MULTILINE)
_SYSTEM = re.compile(r"^(#include <|extern )", re.MULTILINE)
_SYSTEM_INCLUDE = re.compile(r"^#include <", re.MULTILINE)

# The public header only announces these structs. Code that looks inside one, as `store->id` does, needs it.
_ANNOUNCED = {"store->": "rew_store", "rew_link ": "rew_node", "cache->": "rew_free_lists"}

# A function whose first parameter is a store stays in the module, where the store is a constant.
_SHARED_FUNCTION = re.compile(
    r"^(.*)REW_(OUTLINE(?![^(]*\(const rew_store )|COLD) ([^{;]*\)) (\{.*\}$|\{(?s:.*?)^\}$)", re.MULTILINE
)
_SHARED_VARIABLE = re.compile(r"^REW_STATE (.*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Definition:
    text: str
    header: str
    paragraph: int
    macros: frozenset[str]
    declared: frozenset[str]  # what it defines besides macros, and so cannot repeat
    uses: frozenset[str]

    @property
    def is_system(self) -> bool:
        """Whether it may offer names of the system's to the other definitions."""
        return bool((_SYSTEM_INCLUDE if self.declared else _SYSTEM).search(self.text))


@dataclass(frozen=True, slots=True)
class Header:
    comment: str
    includes: tuple[str, ...]
    body: str
    hosted: bool  # a freestanding build leaves it out

    def where_it_builds(self, text: str) -> str:
        return f"#ifndef REW_FREESTANDING\n{text}#endif\n" if self.hosted else text


def public_header() -> str:
    """What every module shows its callers. All other text of the runtime must follow it."""
    return _texts()[_PUBLIC]


def runtime_for(code: str) -> str:
    """The definitions that the code uses, and those that they use.

    Each is guarded, since the text may meet that of other modules in one translation unit.
    """
    needed = _needed(_names(bare(code)))
    sections = []
    for header, own in groupby((d for d in definitions() if d in needed), lambda d: d.header):
        kept = list(own)
        paragraphs = ["".join(map(_once, some)) for _, some in groupby(kept, lambda d: d.paragraph)]
        if not all(definition.is_system for definition in kept):
            paragraphs.insert(0, _headers()[header].comment)
        sections.append(_headers()[header].where_it_builds("\n".join(paragraphs)))
    return "".join(f"{section}\n" for section in sections)


def external_runtime() -> tuple[str, str]:
    """The whole runtime as a header and a source. What is not inline is only declared in the header."""
    whole = "\n".join(
        [public_header(), *(h.where_it_builds(h.comment + h.body) for h in _headers().values())]
    )
    heading = r"\1REW_SHARED_\2 \3"
    header = _SHARED_VARIABLE.sub(r"extern REW_SHARED \1", _SHARED_FUNCTION.sub(f"{heading};", whole))
    source = _SHARED_VARIABLE.sub(r"REW_SHARED \1", _SHARED_FUNCTION.sub(rf"{heading};\n{heading} \4", whole))
    opening = f"#define REW_RUNTIME {_digest()}\n"
    return (
        f"#ifndef REW_RUNTIME\n{opening}#define REW_EXTERNAL_RUNTIME\n{c_linkage(header)}#endif\n",
        _refusal("defined(REW_RUNTIME)", f"in one translation unit, {RUNTIME}.c must come before its modules")
        + f"{opening}{c_linkage(source)}",
    )


def external_runtime_included() -> str:
    """What a module has in place of the runtime's text."""
    stale = f"{RUNTIME}.h is from another release of REW: generate all modules again"
    return f'#include "{RUNTIME}.h"\n{_refusal(f"REW_RUNTIME != {_digest()}", stale)}\n'


def _refusal(condition: str, message: str) -> str:
    return f'#if {condition}\n#error "{message}"\n#endif\n'


def _digest() -> str:
    return hex(crc32("".join(_texts().values()).encode()))


@cache
def definitions() -> tuple[Definition, ...]:
    """Each after those that it uses."""
    return tuple(found for name, header in _headers().items() for found in _split(name, header.body))


def _needed(names: frozenset[str]) -> set[Definition]:
    """What a definition takes from the system is not known, so its header's system includes all come too."""
    offers: dict[str, list[Definition]] = {}
    for definition in definitions():
        system = [definition.header] if definition.is_system else []
        for name in (*definition.macros, *definition.declared, *system):
            offers.setdefault(name, []).append(definition)
    needed: set[Definition] = set()
    seen, pending = set(names), list(names)
    while pending:
        name = pending.pop()
        wanted = set(_headers()[name].includes if name in _headers() else ())
        for definition in offers.get(name, ()):
            needed.add(definition)
            wanted |= {definition.header, *definition.uses}
        pending += wanted - seen
        seen |= wanted
    return needed


def _once(definition: Definition) -> str:
    if not definition.declared:
        return definition.text
    mark = f"REW_HAS_{min(definition.declared)}"
    return f"#ifndef {mark}\n#define {mark}\n{definition.text}#endif\n"


@cache
def _texts() -> Mapping[str, str]:
    root = Path(__file__).parent.parent / "runtime"
    return {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in sorted(root.glob("*/*.h"))}


@cache
def _headers() -> Mapping[str, Header]:
    """All but the public one, each after those that it includes."""
    includes = {name: tuple(_INCLUDE.findall(text)) for name, text in _texts().items()}
    headers: dict[str, Header] = {}
    for name in TopologicalSorter(includes).static_order():
        parts = _HEADER.fullmatch(_texts()[name])
        assert parts, f"{name} must open with a comment and an include guard"
        if name != _PUBLIC:
            hosted = name == _HOSTED or any(headers[own].hosted for own in includes[name] if own != _PUBLIC)
            headers[name] = Header(parts[1], includes[name], _INCLUDE.sub("", parts[2]), hosted)
    return headers


def bare(code: str) -> str:
    """The same lines without their comments and literals."""
    return _NOT_CODE.sub(lambda found: " " + "\n" * found[0].count("\n"), code)


def _names(code: str) -> frozenset[str]:
    return frozenset([*_NAME.findall(code), *(name for sign, name in _ANNOUNCED.items() if sign in code)])


def _split(header: str, body: str) -> Iterator[Definition]:
    # A macro such as REW_SIGNED(i8, ...) defines a function for each of these, with `i8` appended.
    stems = re.findall(r"\b(rew_\w+)##", body)
    text, code, depth, paragraph = "", "", 0, 0
    for line, stripped in zip(body.split("\n"), bare(body).split("\n"), strict=True):
        text, code = f"{text}{line}\n", f"{code}{stripped}\n"
        depth += stripped.count("{") + stripped.count("(") + stripped.startswith("#if")
        depth -= stripped.count("}") + stripped.count(")") + stripped.startswith("#endif")
        if not line and not code.strip() and text.count("/*") == text.count("*/"):
            text, code, paragraph = "", "", paragraph + 1
        elif not depth and stripped.strip() and not stripped.endswith("\\"):
            declared = {*_DECLARED.findall(code), *_NAME.findall(" ".join(_ENUMERATORS.findall(code)))}
            declared |= {stem + suffix for suffix in _INSTANCE.findall(code) for stem in stems}
            macros, uses = frozenset(_MACRO.findall(code)), _names(code)
            yield Definition(text, header, paragraph, macros, frozenset(declared), uses)
            text, code = "", ""

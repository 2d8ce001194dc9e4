"""What the calls need at file scope: where it goes, and how it is kept from the program's own names.

`cblas.h` has parameters called `N`, and defines `I`. So the macros on either side that would meet a name
on the other are set aside while it is read.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rew.idioms.c.expressions import ROW
from rew.idioms.c.text import NEWLINE, Text, identifiers
from rew.idioms.guard import APART
from rew.idioms.rules.rule import Rule

_RESERVED = re.compile(r"_[A-Z_]")
_MACROS = {
    APART: "(a, m, b, n) \\\n"
    "  ((__UINTPTR_TYPE__)((a) + (m)) <= (__UINTPTR_TYPE__)(b) || \\\n"
    "   (__UINTPTR_TYPE__)((b) + (n)) <= (__UINTPTR_TYPE__)(a))",
    ROW: "(a) ((long long)(sizeof (a)[0] / sizeof (a)[0][0]))",
}


def prelude_offset(text: Text, sites: Sequence[int]) -> int:
    """After the includes and feature macros that precede the first site, where every site can see it."""
    unit, first = text.unit, min(sites)
    declarations = [extent for node in unit.top_level() if (extent := unit.extent(node))]
    branches, stacks = list[int](), list[tuple[int, ...]]()
    for directive in text.directives:
        if directive.name in ("elif", "elifdef", "elifndef", "else", "endif"):
            del branches[-1:]
        if directive.name.startswith(("if", "el")):
            branches.append(directive.start)
        stacks.append(tuple(branches))
    seen = {stacks[n - 1] if (n := len(text.between(0, site))) else () for site in sites}
    offset, is_wanted = 3 * unit.text.startswith(b"\xef\xbb\xbf"), False
    for directive, stack in zip(text.between(0, first), stacks, strict=False):
        is_wanted |= directive.name == "include" or (directive.name == "define" and directive.rest[:1] == "_")
        is_between = text.code[: directive.start].rstrip()[-1:] in b";}" and not any(
            start < directive.start < end for start, end in declarations
        )
        if is_wanted and is_between and all(other[: len(stack)] == stack for other in seen):
            line_end = NEWLINE.match(unit.text, directive.end)
            offset, is_wanted = line_end.end() if line_end else directive.end, False
    return offset


def prelude(text: Text, offset: int, rules: Sequence[Rule], inserted: str) -> Iterator[str]:
    """Its lines, for these rules and the text that is `inserted` at their sites."""
    unit, replacements = text.unit, [rule.replacement for rule in rules]
    pieces = [piece for r in replacements for piece in r.prelude] + [
        r.function for r in replacements if r.function
    ]
    mentioned = frozenset[str]().union(*(r.mentions for r in replacements))
    headers = {id(r.headers): r.headers for r in replacements}.values()
    own_names = identifiers(unit.text).union(*(identifiers(h.read_bytes()) for h in unit.own_headers()))
    own_macros = {macro.name for macro in unit.macros if not macro.is_system and macro.offset < offset}
    shared_macros = {macro.name for macro in unit.macros if macro.is_system}
    theirs = frozenset[str]().union(*(h.macros for h in headers))
    copied = identifiers("\n".join(pieces).encode())
    undefined = {name for name in own_macros if name in copied or any(name in h.sensitive for h in headers)}
    needs = frozenset[str]().union(*(r.needs for r in replacements))
    withheld = (theirs & own_names) - shared_macros - own_macros - needs
    renamed = {name for name in unit.own_names() if any(name in h.declared for h in headers)}
    renamed -= mentioned | theirs
    aside = sorted(
        name for name in undefined | withheld | renamed if name.isidentifier() and not _RESERVED.match(name)
    )
    if all(macro.name != "__STDC_VERSION__" for macro in unit.macros):  # C89
        yield '#pragma GCC diagnostic ignored "-Wlong-long"'
    yield from (f'#pragma push_macro("{name}")' for name in aside)
    yield from (f"#undef {name}" for name in aside if name in undefined)
    yield from (f"#define {name} rew_library_{name}" for name in aside if name in renamed)
    yield from dict.fromkeys(pieces)
    yield from (f'#pragma pop_macro("{name}")' for name in aside)
    yield from (f"#define {name}{rest}" for name, rest in _MACROS.items() if name in inserted)

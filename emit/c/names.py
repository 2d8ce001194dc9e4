"""How a program's names are spelled in C.

A user may choose any name, also one that C, C++ or libc owns. So all that stands at file scope carries
the module's prefix: `shapes_insert` is public, `shapes__insert` is private. A public name is a promise,
so two that collide are reported; a private one is simply numbered.
"""

from __future__ import annotations

import re
import unicodedata
from itertools import count

import cgen

from rew.emit.c.reserved import is_reserved, is_reserved_prefix, may_be_macro
from rew.lang.diagnostics import Diagnostic, Note
from rew.lang.program import Extern, Program
from rew.lang.source import Span
from rew.lang.types import Scalar
from rew.paths.stores import Store


def c_type(scalar: Scalar) -> str:
    """The type of a variable. In a plane, `bool` is `uint8_t` instead."""
    match scalar.kind:
        case "signed":
            return f"int{scalar.bits}_t"
        case "unsigned":
            return f"uint{scalar.bits}_t"
        case "float":
            return "float" if scalar.bits == 32 else "double"
        case "bool":
            return "bool"
        case "ptr":
            return "void *"


def scalar_member(scalar: Scalar) -> str:
    """The member of a `rew_scalar` that holds one."""
    return "u8" if scalar.kind == "bool" else scalar.name


def identifier(text: str) -> str:
    """Any text in the letters of C. Different texts may give the same, and it may be a keyword."""
    letters = unicodedata.normalize("NFKD", text.replace("'", "_prime"))
    return "".join(map(_letter, letters)) or "_"


def _letter(character: str) -> str:
    if character.isalnum():
        return character if character.isascii() else f"u{ord(character):04x}"
    return "" if unicodedata.combining(character) else "_"


def local(text: str) -> str:
    """A name that is safe for a parameter or a member, whatever headers came before."""
    name = identifier(text)
    if name[0].isdigit() or name.startswith(("_", "rew_", "REW_")):
        return f"v{name}"
    return f"{name}_" if is_reserved(name) or may_be_macro(name) else name


def comment(text: str) -> cgen.Generable:
    """A comment that nothing in the text can end, continue or make a compiler warn about."""
    safe = "".join(c if c.isprintable() or c == "\n" else " " for c in text.expandtabs(4))
    safe = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", safe)
    lines = [re.sub(r"\\$", r"\\.", line.rstrip()) for line in safe.strip().split("\n")]
    lines = [f"/* {lines[0]}", *(f"   {line}".rstrip() for line in lines[1:])]
    lines[-1] += " */"
    return cgen.Collection([cgen.Line(line) for line in lines]) if lines[1:] else cgen.Line(lines[0])


def string(text: str) -> str:
    """A string literal of the text's UTF-8."""
    data = text.encode(errors="replace")
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in data) + '"'


def prefix_of(name: str) -> str:
    """The prefix that a module's name, or the wish of its user, comes to."""
    prefix = re.sub(r"__+", "_", identifier(name)).strip("_") or "module"
    return f"m_{prefix}" if prefix[0].isdigit() or is_reserved_prefix(prefix) else prefix


class Names:
    """The file-scope identifiers of one module."""

    def __init__(self, program: Program, prefix: str) -> None:
        self.prefix = prefix_of(prefix)
        self.collisions: list[Diagnostic] = []
        # Private names have more underscores after the prefix than any public one.
        own = map(identifier, (*program.variants, *program.functions))
        self._separator = "_" * (2 + max((len(name) - len(name.lstrip("_")) for name in own), default=0))
        self._taken: set[str] = set(program.externs)
        self._owners = {name: (f"the extern `{name}`", e.span) for name, e in program.externs.items()}
        self._stores: dict[Store, str] = {}
        self._externs: dict[Extern, str] = {}

    def private(self, hint: str) -> str:
        """A new identifier."""
        stem = self.prefix + self._separator + identifier(hint)
        numbered = (f"{stem}_{number}" for number in count(2))
        name = stem if stem not in self._taken else next(n for n in numbered if n not in self._taken)
        self._taken.add(name)
        return name

    def store(self, store: Store) -> str:
        """The `static const rew_store` that describes it."""
        if store not in self._stores:
            self._stores[store] = self.private(f"{store.name}_store")
        return self._stores[store]

    def extern(self, extern: Extern) -> str:
        """The adapter that calls it."""
        if extern not in self._externs:
            self._externs[extern] = self.private(f"extern_{extern.name}")
        return self._externs[extern]

    def promised(self, suffix: str, what: str, span: Span) -> str:
        """The public name of `what`. If it is taken, that is recorded and another stands in."""
        name = f"{self.prefix}_{identifier(suffix)}"
        if name in self._owners:
            other, where = self._owners[name]
            message = f"{what} and {other} would both be called `{name}` in C"
            self.collisions.append(Diagnostic(message, span, "rename one of them", (Note(other, where),)))
        elif is_reserved(name):
            message = f"{what} would be called `{name}`, which C or its library owns"
            self.collisions.append(Diagnostic(message, span, "rename it, or choose another --prefix"))
        else:
            self._owners[name] = what, span
        return self.offered(suffix)

    def offered(self, suffix: str) -> str:
        """The public name of a convenience, which gives way to earlier names by taking a final `_`."""
        name = f"{self.prefix}_{identifier(suffix)}"
        while name in self._taken or is_reserved(name):
            name += "_"
        self._taken.add(name)
        return name

"""What the name of a type, a constructor or a function means in each file.

A program has one set of names, since each is a name in C. Those of a module that is used with `as` have a
prefix there, such as `bids.`. A file sees its own names and those of the modules that it uses, so its user
cannot hide a built-in from it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rew.lang import syntax
from rew.lang.source import NamedSource, Source

Kind: TypeAlias = Literal["type", "constructor", "function"]


@dataclass(slots=True, eq=False)
class Module:
    """`joined` are the modules whose names it has as its own, directly or not. It is the last of them."""

    definitions: list[syntax.Definition] = field(default_factory=list)
    joined: list[Module] = field(default_factory=list)
    named: dict[str, Module] = field(default_factory=dict)


class Namespaces:
    """A file that is not among the `modules` sees every name of the program."""

    def __init__(self, modules: Mapping[Source, Module]) -> None:
        self._modules = modules
        self._seen: dict[tuple[Module, Kind], dict[str, str]] = {}

    def key(self, kind: Kind, name: syntax.Name) -> str:
        """What the program calls it. Nothing has this key if the name is unknown."""
        if (module := self._modules.get(name.span.source)) is None:
            return name.text
        # Files with one prefix share their types and constructors, even with those that they do not use.
        is_shared = kind != "function" and "." not in name.text
        return self._names(module, kind).get(name.text) or (qualified(name) if is_shared else "")

    def known(self, kind: Kind, source: Source, every: Iterable[str]) -> Iterable[str]:
        """The names that a file can write, of `every` one that the program has."""
        module = self._modules.get(source)
        return self._names(module, kind) if module else every

    def is_module(self, name: syntax.Name) -> bool:
        """Whether a name, up to its first dot, is one that `as` has given."""
        module, first = self._modules.get(name.span.source), name.text.partition(".")[0]
        return module is not None and any(first in each.named for each in module.joined)

    def _names(self, module: Module, kind: Kind) -> dict[str, str]:
        if (module, kind) not in self._seen:
            names = self._seen[module, kind] = {}
            for each in module.joined:
                names |= {name.text: qualified(name) for name in _defined(each.definitions, kind)}
                for prefix, inner in each.named.items():
                    offered = self._names(inner, kind).items()
                    names |= {f"{prefix}.{name}": key for name, key in offered if not name.startswith("_")}
        return self._seen[module, kind]


def prefix_of(source: Source) -> str:
    return source.prefix if isinstance(source, NamedSource) else ""


def qualified(name: syntax.Name) -> str:
    """The program's name for what is defined with this one."""
    return prefix_of(name.span.source) + name.text


def is_private(key: str) -> bool:
    """Whether only a named module can mention it."""
    return "._" in key or (key.startswith("_") and "." in key)


def dotted(node: syntax.Expression) -> syntax.Name | None:
    """`a.b.c` as one name, if it is made of names alone."""
    whole, parts = node.span, []
    while isinstance(node, syntax.Select):
        parts.append(str(node.key))
        node = node.value
    return syntax.Name(whole, ".".join([node.text, *parts[::-1]])) if isinstance(node, syntax.Name) else None


def _defined(definitions: Iterable[syntax.Definition], kind: Kind) -> Iterator[syntax.Name]:
    for definition in definitions:
        match definition:
            case syntax.Function() | syntax.Extern() if kind == "function":
                yield definition.name
            case syntax.Variant() | syntax.Alias() if kind == "type":
                yield definition.name
            case syntax.Variant() if kind == "constructor":
                yield from (constructor.name for constructor in definition.constructors)

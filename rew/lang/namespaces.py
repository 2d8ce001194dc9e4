"""What the name of a type, a constructor or a function means in each file.

A program has one set of names, since each is a name in C. Those of a module that is used with `as` have a
prefix there, such as `bids.`. A file sees its own names and those of the modules that it uses, so its user
cannot hide a built-in from it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from rew.lang import syntax
from rew.lang.source import NamedSource, Source

Kind: TypeAlias = Literal["type", "constructor", "function"]

AMBIGUOUS = "<"  # The key of a name that several used modules give to generic functions.


@dataclass(slots=True, eq=False)
class Module:
    """`joined` are the modules whose names it has as its own, directly or not. It is the last of them.

    It `is_adapted` if its user has replaced some of its aliases.
    """

    definitions: list[syntax.Definition] = field(default_factory=list)
    joined: list[Module] = field(default_factory=list)
    named: dict[str, Module] = field(default_factory=dict)
    is_adapted: bool = False


class Namespaces:
    """The first of the `modules` is the spec. A file that is not among them sees all the `definitions`."""

    def __init__(self, modules: Mapping[Source, Module], definitions: Iterable[syntax.Definition]) -> None:
        self._modules, self._whole = modules, Module(list(definitions))
        self._whole.joined.append(self._whole)
        self._seen: dict[tuple[Module, Kind], dict[str, str]] = {}

    def key(self, kind: Kind, name: syntax.Name) -> str:
        """What the program calls it. Nothing has this key if the name is unknown."""
        module = self._modules.get(name.span.source, self._whole)
        # Files with one prefix share their types and constructors, even with those that they do not use.
        is_shared = kind != "function" and "." not in name.text
        return self._names(module, kind).get(name.text) or (qualified(name) if is_shared else "")

    def known(self, kind: Kind, name: syntax.Name) -> Iterable[str]:
        """What could have been written in the place of a name."""
        return self._names(self._modules.get(name.span.source, self._whole), kind)

    def is_module(self, name: syntax.Name) -> bool:
        """Whether a name, up to its first dot, is one that `as` has given."""
        module, first = self._modules.get(name.span.source), name.text.partition(".")[0]
        return module is not None and any(first in each.named for each in module.joined)

    def synonyms(self) -> tuple[tuple[str, str], ...]:
        """The spec's further names for what its named modules share, each with its key."""
        spec = next(iter(self._modules.values()), self._whole)
        names = (pair for kind in get_args(Kind) for pair in self._names(spec, kind).items())
        return tuple({(name, key): None for name, key in names if name != key and "<" not in key})

    def is_adapted(self, source: Source) -> bool:
        return self._modules.get(source, self._whole).is_adapted

    def _names(self, module: Module, kind: Kind) -> dict[str, str]:
        if (module, kind) not in self._seen:
            names = self._seen[module, kind] = {}
            for each in module.joined:
                for name, key in _defined(each.definitions, kind):
                    names[name] = key if each is module else _preferred(names.get(name, key), key)
                for prefix, inner in each.named.items():
                    offered = self._names(inner, kind).items()
                    names |= {f"{prefix}.{name}": key for name, key in offered if not name.startswith("_")}
        return self._seen[module, kind]


def prefix_of(source: Source) -> str:
    return source.prefix if isinstance(source, NamedSource) else ""


def qualified(name: syntax.Name) -> str:
    """The program's name for what is defined with this one."""
    return prefix_of(name.span.source) + name.text


def function_key(definition: syntax.Function | syntax.Network | syntax.Extern) -> str:
    """One with type variables has no name in C, so each file may have its own."""
    name, is_generic = definition.name, not isinstance(definition, syntax.Extern) and definition.variables
    return f"{qualified(name)}<{name.span.source.name}" if is_generic else qualified(name)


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


def _preferred(first: str, second: str) -> str:
    """Of the keys that two used modules have for one name. A generic function gives way to any other."""
    plain = [key for key in (second, first) if "<" not in key]
    return plain[0] if plain else first if first == second else AMBIGUOUS


def _defined(definitions: Iterable[syntax.Definition], kind: Kind) -> Iterator[tuple[str, str]]:
    """Each name, with its key."""
    for definition in definitions:
        match definition:
            case syntax.Function() | syntax.Network() | syntax.Extern() if kind == "function":
                yield definition.name.text, function_key(definition)
            case syntax.ReactiveNode() if kind == "function":
                yield definition.name.text, qualified(definition.name)
            case syntax.Variant() | syntax.Alias() if kind == "type":
                yield definition.name.text, qualified(definition.name)
            case syntax.Variant() if kind == "constructor":
                yield from ((c.name.text, qualified(c.name)) for c in definition.constructors)

"""The names that a spec has in Python, which a module and its type stubs must agree on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rew.lang.types import Constructor, Type, Variant
from rew.native.interface import Interface, Machine, Signature
from rew.python.loading.classes import has_class, python_names


@dataclass(frozen=True, slots=True)
class Family:
    """A generic type, which stands for the base class of all its instances. `variant` is one of them."""

    variant: Variant


Member: TypeAlias = Variant | Family | Constructor | Signature | Machine


@dataclass(frozen=True, slots=True)
class Scope:
    """A spec, or one of its named modules. `members` go by Python's spelling and `written` by the spec's,
    which `getattr` takes too. `generic` are the definitions that Python cannot call."""

    name: str
    members: Mapping[str, Member | Scope]
    written: Mapping[str, Member | Scope]
    generic: tuple[str, ...]


def scope_of(interface: Interface, *, is_dsl: bool) -> Scope:
    members = list(_members(interface, is_dsl))
    synonyms: dict[str, list[str]] = {}
    for name, key in interface.synonyms:
        synonyms.setdefault(key, []).append(name)
    members += [(name, member) for key, member in members for name in synonyms.get(key, ())]
    return _scope(interface.name, members)


def _members(interface: Interface, is_dsl: bool) -> Iterator[tuple[str, Member | None]]:
    """Those of a named module have a prefix. A generic definition has no member."""
    boxes = [machine.box for machine in interface.machines.values()]
    types: dict[str, Type] = {**interface.variants, **interface.aliases}
    variants = {
        name: type_
        for name, type_ in types.items()
        if isinstance(type_, Variant) and type_ not in boxes and not type_.is_optional
    }
    # A record of the DSL has one name for its type and its constructor. The first to come keeps it.
    constructors = (c for v in interface.variants.values() if v not in boxes for c in v.constructors)
    yield from {c.qualified: c for c in constructors if has_class(c, is_dsl)}.items()
    yield from variants.items()
    yield from {v.family: Family(v) for v in variants.values() if v.arguments}.items()
    yield from interface.signatures.items()
    yield from interface.machines.items()
    yield from ((name, None) for name in interface.generic)


def _scope(title: str, members: Sequence[tuple[str, Member | None]]) -> Scope:
    own, modules = list[tuple[str, Member | Scope]](), dict[str, list[tuple[str, Member | None]]]()
    for name, member in members:
        if "." in name.partition("<")[0]:
            module, _, rest = name.partition(".")
            modules.setdefault(module, []).append((rest, member))
        elif member is not None and "<" not in name:
            own.append((name, member))
    own += ((name, _scope(name, inside)) for name, inside in modules.items())
    spelled = dict(zip(python_names(name for name, _ in own), (member for _, member in own), strict=True))
    written = {name: member for name, member in reversed((*own, *members)) if member is not None}
    return Scope(title, spelled, written, tuple(name for name, member in members if member is None))

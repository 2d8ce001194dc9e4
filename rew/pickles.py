"""The module names that pickles use, which outlast moves of the code.

A pickle names each class and function by its module. A module that has moved since a release stays
importable under its first name, and new pickles use that name too. After a move, change or add a line below.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Every run of `rewc` imports this file, and `typing` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import TypeVar

    from _typeshed import DataclassInstance

    _Named = TypeVar("_Named", bound=Callable[..., object])

MOVED = {
    "rew.cache": "rew.native.cache",  # cloudpickle imports it for any function with `rew` and `cache` in it.
    "rew.python.classes": "rew.python.loading.classes",
    "rew.python.embedded": "rew.dsl.embedded",
    "rew.python.function": "rew.python.calls.function",
    "rew.python.library": "rew.python.loading.library",
    "rew.python.module": "rew.python.loading.module",
    "rew.python.surroundings": "rew.dsl.definition_site",
    "rew.python.tables": "rew.python.trees.tables.table",
    "rew.python.tree": "rew.python.trees.tree",
    "rew.python.tree_type": "rew.python.trees.tree",
    "rew.toolchain": "rew.native.toolchain",
}


def pickled_in(first_name: str) -> Callable[[_Named], _Named]:
    """Have pickles name a class or function by the first name of its module."""

    def rename(named: _Named) -> _Named:
        assert MOVED[first_name] == named.__module__, f"{first_name} has moved to {named.__module__}"
        # cloudpickle would send a copy of what it finds in no imported module.
        sys.modules.setdefault(first_name, sys.modules[named.__module__])
        named.__module__ = first_name
        return named

    return rename


def restore_fields(self: DataclassInstance, state: list[object] | dict[str, object]) -> None:
    """The `__setstate__` of a dataclass that has gained fields with defaults since a release. It had slots
    then, so its old pickles have a list of its first fields."""
    names = self.__dataclass_fields__
    vars(self).update(zip(names, state, strict=False) if isinstance(state, list) else state)


class FirstNames:
    """For `sys.meta_path`: a finder and a loader, which import a moved module by its first name."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        from importlib.machinery import ModuleSpec

        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, stand_in: ModuleType) -> None:
        __import__(home := MOVED[stand_in.__name__])
        sys.modules[stand_in.__name__] = sys.modules[home]

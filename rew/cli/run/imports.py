"""Imports cgen without NumPy, which would take a fifth of the first run of a small spec.

cgen uses NumPy only for declarations by dtype, and REW makes none.
"""

from __future__ import annotations

import importlib
import sys
from types import ModuleType


class _Deferred(ModuleType):
    """Stands for a module, and imports it when any of its names is first used."""

    def __getattr__(self, name: str) -> object:
        self.withdraw()
        return getattr(importlib.import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


def import_cgen() -> None:
    """Only for a process that is REW's own, and before it has other threads that import."""
    stand_in = _Deferred("numpy")
    sys.modules.setdefault("numpy", stand_in)
    try:
        importlib.import_module("cgen")
    finally:
        stand_in.withdraw()

"""REW: pattern-matching rewrites of algebraic data types, compiled to in-place parallel C.

`load` and `compile` make a module of a spec. `Adt`, `rewrite`, `function` and `normalize` write the same
programs in Python. Both work on `Tree`s.
"""

import sys as _sys

from rew.pickles import FirstNames as _FirstNames

_sys.meta_path.append(_FirstNames())

# Every run of `rewc` imports this package, so each name is imported only when it is first used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from rew.dsl import Adt
    from rew.dsl.bounds import Exactly, UpTo
    from rew.dsl.decorators import extern, function, normalize, rewrite
    from rew.dsl.scalars import Pure, f32, f64, i8, i16, i32, i64, ptr, u8, u16, u32, u64
    from rew.lang.errors import (
        BadInput,
        Deadlock,
        DivideByZero,
        Error,
        Fault,
        NoMatch,
        NoMemory,
        OutOfBounds,
        SpecError,
        StepLimit,
        TooDeep,
    )
    from rew.native.toolchain import BuildError
    from rew.python.calls.function import Function
    from rew.python.dask.upload import upload
    from rew.python.errors import SpecWarning
    from rew.python.loading.module import Module, compile, load
    from rew.python.packages.importing import _fill_package as _fill_package
    from rew.python.trees.tables.table import NodeTable
    from rew.python.trees.tree import Tree, TreeType, tree_type
    from rew.python.values.ragged import Ragged
else:
    _HOMES = {
        "rew.dsl.bounds": "Exactly UpTo",
        "rew.dsl.decorators": "extern function normalize rewrite",
        "rew.dsl.scalars": "Pure f32 f64 i8 i16 i32 i64 ptr u8 u16 u32 u64",
        "rew.lang.errors": "Error SpecError Fault BadInput DivideByZero NoMatch NoMemory OutOfBounds "
                           "StepLimit TooDeep Deadlock",
        "rew.dsl": "Adt",
        "rew.python.errors": "SpecWarning",
        "rew.python.calls.function": "Function",
        "rew.python.values.ragged": "Ragged",
        "rew.python.loading.module": "Module compile load",
        "rew.python.dask.upload": "upload",
        "rew.python.packages.importing": "_fill_package",
        "rew.python.trees.tables.table": "NodeTable",
        "rew.python.trees.tree": "Tree TreeType tree_type",
        "rew.native.toolchain": "BuildError",
    }  # fmt: skip

    def __getattr__(name):
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = value = getattr(import_module(home), name)
                return value
        raise AttributeError(f"module 'rew' has no attribute {name!r}")

    def __dir__():
        return __all__

    del TYPE_CHECKING


__all__ = [
    "Adt", "BadInput", "BuildError", "Deadlock", "DivideByZero", "Error", "Exactly", "Fault", "Function",
    "Module",
    "NoMatch", "NoMemory", "NodeTable", "OutOfBounds", "Pure", "Ragged", "SpecError", "SpecWarning",
    "StepLimit", "TooDeep", "Tree", "TreeType", "UpTo", "compile", "extern", "f32", "f64", "function", "i8",
    "i16", "i32", "i64", "load", "normalize", "ptr", "rewrite", "tree_type", "u8", "u16", "u32", "u64",
    "upload",
]  # fmt: skip

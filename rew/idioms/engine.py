"""The parts that are written in REW, as compiled modules, and the terms that go to and from them."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from rew.idioms import terms
from rew.idioms.terms import Arguments, CType, Form, Pattern, Refusal, Run, Step, Term
from rew.lang.errors import BadInput, NoMemory, TooDeep
from rew.native import cache
from rew.native.toolchain import find_toolchain
from rew.python.loading.library import Library, Recipe
from rew.python.loading.module import Module

FOLDER = Path(__file__).with_name("canonical")

_Result = TypeVar("_Result")


def compiled(name: str, text: str) -> Path:
    """The folder of a module that may use those of `canonical`."""

    def build(folder: Path) -> cache.Built:
        from rew.frontend import check_text
        from rew.python.extension import building

        program = check_text(text, name, layout="counted", include=[FOLDER]).program
        entries = {name: f for name, f in program.functions.items() if name.endswith("_of")}
        others = {name: f for name, f in program.definitions.items() if name not in entries}
        program = replace(program, functions=entries, helpers=others)
        building.build(program, name, lambda source: Path(source.name).name, folder, small=True)
        return cache.Built()

    return cache.cached(["idioms", name, text, *find_toolchain().identity()], build).folder


def compiled_forms() -> Path:
    return compiled("forms", (FOLDER / "forms.rew").read_text(encoding="utf-8"))


@functools.cache
def _opened(folder: Path) -> Any:
    return Module(Library(folder, Recipe(str(folder), "", (), "counted")), {})


def as_text(value: Any) -> str:
    """A value of `terms`, as REW writes it."""
    kind = type(value)
    if kind is int or kind is float:
        return repr(value)
    if kind is CType:
        return str(value.name)
    if kind is str:
        return json.dumps(value)
    if kind is tuple:
        return f"[{', '.join(map(as_text, value))}]"
    return f"{kind.__name__}({', '.join([as_text(getattr(value, name)) for name in kind.__match_args__])})"


def _converted(value: Any) -> Any:
    kind = type(value)
    if kind is tuple:
        return tuple(map(_converted, value))
    if kind is int or kind is str or kind is float:
        return value
    if not (fields := kind.__match_args__):
        return CType[kind.__name__]
    return getattr(terms, kind.__name__)(*[_converted(getattr(value, name)) for name in fields])


def _refusing(call: Callable[[], _Result]) -> _Result:
    try:
        return call()
    except BadInput as fault:
        raise Refusal(fault.message) from None
    except (TooDeep, NoMemory):
        raise Refusal("it is too large") from None


def canonical_of(forms: Path, run: Run) -> Canonical:
    """Variables are numbered as they appear, so loops that differ only in names share all the work."""
    return _canonical(forms, as_text(run))


class Canonical:
    """A run in its canonical form."""

    def __init__(self, forms: Path, run: str) -> None:
        self._module = module = _opened(forms)
        self._tree = _refusing(lambda: module.form_of(module.run.parse(run)))
        self.form: Form = _converted(self._tree.value())
        self.spellings = functools.cache(self._spellings)

    def _spellings(self, first: int, count: int) -> Spellings:
        """Those of some of its steps."""
        return Spellings(self._module, _refusing(lambda: self._module.spellings_of(self._tree, first, count)))


_canonical = functools.lru_cache(Canonical)


class Spellings:
    def __init__(self, module: Any, tree: Any) -> None:
        self._module, self._tree = module, tree
        self.hits, self.arguments = functools.cache(self._hits), functools.cache(self._arguments)

    def first(self) -> tuple[Step, ...]:
        return tuple(map(_converted, self._tree.value()._0[0]))

    def shape(self) -> str:
        """That of the first, as REW writes it."""
        return _shape_text(self._module.shapes_of(self._tree).value()._0[0])

    def _hits(self, automaton: Path) -> list[tuple[int, int]]:
        """Each rule that has the shape of a spelling, with that spelling, in the order of the rules."""
        found = _opened(automaton).hits_of(self._module.shapes_of(self._tree))._0
        return sorted((hit.rule, hit.spelling) for hit in found)

    def _arguments(self, pattern: Pattern, spelling: int) -> Arguments:
        own = _pattern_tree(self._module, pattern)
        found: Arguments = _converted(
            _refusing(lambda: self._module.arguments_of(own, self._tree, spelling)).value()
        )
        return found


def _shape_text(shape: Any) -> str:
    if isinstance(shape, int | float):
        return repr(shape)
    fields = [_shape_text(getattr(shape, name)) for name in shape.__match_args__]
    return type(shape).__name__ + f"({', '.join(fields)})" * bool(fields)


@functools.cache
def _pattern_tree(module: Any, pattern: Pattern) -> Any:
    return module.pattern.parse(as_text(pattern))


def variables_of(forms: Path, pattern: Pattern) -> list[Term]:
    """Those that a match gives values to."""
    module = _opened(forms)
    found = _refusing(lambda: module.variables_of(_pattern_tree(module, pattern))).value()
    return [_converted(variable) for variable, _ in found.bindings]

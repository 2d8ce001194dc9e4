"""Functions as plain Python, for `py_func`. That of a `normalize` is one step, and this is the walk."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Generator, Iterable
from typing import ParamSpec, TypeAlias, TypeVar, cast

from rew.dsl.definition_site import signature_of
from rew.lang.errors import StepLimit
from rew.python.adt import Adt, fields_of, maker_of, tuple_of, type_of

_P = ParamSpec("_P")
_R = TypeVar("_R")
_Visit: TypeAlias = Generator[object, object, object]

_STEP_LIMIT = 1_000_000


def listing(generator: Callable[_P, _R]) -> Callable[_P, _R]:
    """A function that yields runs to its end when it is called, as compiled code does."""

    @functools.wraps(generator)
    def listed(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        return cast("_R", list(cast("Iterable[object]", generator(*args, **kwargs))))

    return listed


def normalizing(step: Callable[_P, _R]) -> Callable[_P, _R]:
    @functools.wraps(step)
    def normalize(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        call = signature_of(step).bind(*args, **kwargs)
        name, term = next(iter(call.arguments.items()))

        def apply(subterm: object) -> object:
            call.arguments[name] = subterm
            return step(*call.args, **call.kwargs)

        return cast("_R", _Walk(type_of(type(term)), apply).run(term))

    return normalize


class _Walk:
    """cloudpickle sends the function above by value, so pickles call this class by name."""

    def __init__(self, type_: type, step: Callable[[object], object]) -> None:
        self._type = type_
        self._step = step
        self._steps = 0
        self._normal: dict[int, object] = {}

    def run(self, term: object) -> object:
        """Each visit yields the parts to visit first, so that a deep term needs no deep stack."""
        visits, result = [self._visit(term)], None
        while visits:
            try:
                visits.append(self._visit(visits[-1].send(result)))
                result = None
            except StopIteration as done:
                visits.pop()
                result = done.value
        return result

    def _visit(self, term: object) -> _Visit:
        while isinstance(term, Adt | tuple | list) and id(term) not in self._normal:
            parts = fields_of(term) if isinstance(term, Adt) else list(term)
            results = []
            for part in parts:
                results.append((yield part))
            if not all(map(operator.is_, parts, results)):
                term = _rebuilt(term, results)
            result = self._step(term) if isinstance(term, self._type) else term
            if result is term or result is None:
                self._normal[id(term)] = term
            elif self._steps == _STEP_LIMIT:
                raise StepLimit(f"no normal form was reached in {_STEP_LIMIT:,} steps")
            else:
                term, self._steps = result, self._steps + 1
        return term


def _rebuilt(term: object, parts: list[object]) -> object:
    if isinstance(term, Adt):
        return maker_of(type(term))(*parts)
    return parts if isinstance(term, list) else tuple_of(type(term), parts)

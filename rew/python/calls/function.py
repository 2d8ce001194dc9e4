"""`rew.Function`: a compiled function as Python sees it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self

from rew.pickles import pickled_in
from rew.python.errors import WrongType

if TYPE_CHECKING:
    from rew.python.calls.call import Callee


# A `staticmethod` hands its calls on in C, to a callable that can be replaced. It is the cheapest way that
# CPython has for an object with attributes to be called straight into the extension.
if TYPE_CHECKING:
    _Forwarding = object
else:
    _Forwarding = staticmethod


def _unfinished(*args: object, **kwargs: object) -> NoReturn:
    raise WrongType("a rew.Function comes from rew.load, rew.compile or a decorator such as @rew.function")


@pickled_in("rew.python.function")
class Function(_Forwarding):
    """A compiled function. A rewrite changes its tree in place, and returns only its other results."""

    __name__: str
    __qualname__: str
    __signature__: inspect.Signature
    __wrapped__: object = None  # In `staticmethod` this is read-only.

    if TYPE_CHECKING:

        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    else:

        def __new__(cls, /, *args, **kwargs):
            """From Python 3.15 on, a `staticmethod` needs a callable from the start."""
            return super().__new__(cls, _unfinished)

    def many(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call once for each element of the arguments that are arrays; the others are shared.

        An array parameter varies if it is given a further dimension: rows, strings or a `rew.Ragged`.
        The results come as arrays, and arrays as a `rew.Ragged`. The first fault stops the batch, and its
        `index` says where.
        """
        from rew.python.calls.batches import many

        return many(self._callee(), self._arguments(args, kwargs))

    def each(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call once for each tree of a list, in parallel. Other arguments are as for `many`.

        Every tree is run. Then the first fault is raised, whose `all` lists every one with its `index`.
        """
        from rew.python.calls.batches import each

        return each(self._callee(), self._arguments(args, kwargs))

    def _forward_to(self, call: Callable[..., object]) -> None:
        own = dict(vars(self))
        staticmethod.__init__(self, call)  # type: ignore[arg-type]
        # An earlier callable may still be running, on any thread, and nothing else keeps it alive.
        vars(self).update(own, _callables=(*own.get("_callables", ()), call))

    def _callee(self) -> Callee:
        raise NotImplementedError

    def _rew_parts(self) -> dict[Hashable, object]:
        return {self: self}

    def _arguments(self, args: Sequence[object], kwargs: Mapping[str, object]) -> Sequence[object]:
        """One argument for each parameter, in order."""
        if not kwargs and len(args) == len(self.__signature__.parameters):
            return args
        try:
            bound = self.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            raise WrongType(f"{self.__name__}({', '.join(self.__signature__.parameters)}): {error}") from None
        bound.apply_defaults()
        return list(bound.arguments.values())

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """Never a method. Having this makes `help` and `inspect` treat it as a routine."""
        return self

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<rew.Function {self.__name__}({', '.join(self.__signature__.parameters)})>"

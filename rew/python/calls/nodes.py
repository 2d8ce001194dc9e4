"""A reactive node as Python sees it, and the state of one.

The plain part of a state is a NumPy record, whose address the compiled functions are given. Its trees are
ordinary ones.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from threading import Lock
from typing import Any, NoReturn

import numpy as np

from rew.lang.errors import BadInput, Fault
from rew.lang.types import U32
from rew.native.interface import Machine
from rew.python.calls.batches import in_turn
from rew.python.calls.call import Callee, Linked
from rew.python.errors import WrongType, WrongValue
from rew.python.loading.classes import python_names
from rew.python.trees.stored import positive
from rew.python.trees.tree import Tree
from rew.python.values.arrays import NDArray, address_of, dtype_of
from rew.python.values.flat import to_scalar

_PARTIAL, _TICKS = "f0", "f1"


class Node:
    """A reactive node. `new()` makes a state of it, before its first tick."""

    def __init__(
        self, linked: Linked, machine: Machine, reference: Callable[[object], tuple[object, ...]]
    ) -> None:
        self.__name__, self.__doc__ = machine.step.name, f"{machine.step.doc}\n\n{machine}".strip()
        self._machine, self._reference = machine, reference
        self._step, self._start = Callee(linked, machine.step), Callee(linked, machine.start)
        self._direct = self._step.direct(["?"] * len(machine.step.parameters), self._general)
        names = python_names(each.name for each in machine.inputs) or ["ticks"]
        self._inputs = inspect.Signature(
            [inspect.Parameter(n, inspect.Parameter.POSITIONAL_OR_KEYWORD) for n in names]
        )

    def new(
        self, *, limit: int | None = None, step_limit: int | None = None, memory_limit: int | None = None
    ) -> State:
        """A state. The limits are those of its trees."""
        limits = {"limit": limit, "step_limit": step_limit, "memory_limit": memory_limit}
        state = State(self, {name: positive(value, name) or None for name, value in limits.items()})
        state.reset()
        return state

    def _general(self, /, *arguments: object) -> object:
        return self._step.call(arguments)

    def _arguments(
        self, method: str, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> Sequence[object]:
        signature = self._inputs if self._machine.inputs or method == "run" else inspect.Signature()
        try:
            return signature.bind(*args, **kwargs).args
        except TypeError as error:
            raise WrongType(f"{self.__name__}.{method}({', '.join(signature.parameters)}): {error}") from None

    def __call__(self, /, *args: object, **kwargs: object) -> NoReturn:
        raise WrongType(self._usage())

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("step", "run", "reset", "many", "each"):
            raise AttributeError(self._usage())
        raise AttributeError(f"a node has no attribute {name!r}")

    def _usage(self) -> str:
        return (
            f"`{self.__name__}` is a node: `{self.__name__}.new()` makes a state, which has `step` and `run`"
        )

    def __reduce__(self) -> tuple[object, ...]:
        return self._reference(self)

    def __repr__(self) -> str:
        return f"<{self._machine}>"


class State:
    """A node between two ticks. It may be pickled and copied, and is for one thread at a time."""

    __slots__ = ("_count", "_given", "_limits", "_lock", "_node", "_record", "_trees")

    def __init__(
        self, node: Node, limits: Mapping[str, int | None], trees: Sequence[Tree | None] = ()
    ) -> None:
        types = [
            node._step.library.types[leaf.tree] for leaf in node._step.leaves if leaf.tree and leaf.rewritten
        ]
        self._node, self._limits, self._lock, self._count = node, limits, Lock(), len(node._machine.inputs)
        self._trees = [
            type_.new(tree, **limits) for type_, tree in zip(types, trees or [None] * len(types), strict=True)
        ]
        self._record = np.zeros(1, dtype_of(node._machine.record))
        self._given = (*self._trees, address_of(self._record))

    @property
    def ticks(self) -> int:
        """How many ticks have succeeded since it was made or reset."""
        return int(self._record[_TICKS][0])

    @property
    def partial(self) -> bool:
        """Whether a fault has left it between two ticks. It then runs no more until it is reset."""
        return bool(self._record[_PARTIAL][0])

    def step(self, /, *args: object, **kwargs: object) -> Any:
        """Run one tick, and return its output, or a tuple of them."""
        if kwargs or len(args) != self._count:
            args = tuple(self._node._arguments("step", args, kwargs))
        if not self._lock.acquire(False):
            raise self._in_use()
        try:
            return self._node._direct(*self._given, *args)
        except Fault as fault:
            fault.tick = self.ticks
            raise
        finally:
            self._lock.release()

    def run(self, /, *args: object, **kwargs: object) -> Any:
        """Run a tick for each element of the inputs, and return an array for each output.

        An input that is one value is the same at each tick. A node without inputs takes the number of ticks.
        """
        inputs, count = self._node._arguments("run", args, kwargs), None
        if not self._count:
            count, inputs = int(to_scalar(U32, inputs[0], "the number of ticks")), []
        before = self.ticks
        with self._claimed():
            try:
                return in_turn(self._node._step, [*self._given, *inputs], count)
            except Fault as fault:
                fault.tick = None if fault.index is None else before + fault.index
                raise

    def reset(self) -> None:
        """Go back to before the first tick."""
        start, address = self._node._start, self._given[-1]
        with self._claimed():
            start.library.extension.call(start.binding, (address, *self._trees))

    def _claimed(self) -> Lock:
        if self._lock.locked():
            raise self._in_use()
        return self._lock

    def _in_use(self) -> BadInput:
        return BadInput(f"this state of `{self._node.__name__}` is in the middle of a tick")

    def __reduce__(self) -> tuple[object, ...]:
        with self._claimed():
            return _restored, (self._node, self._limits, self._record.copy(), self._trees)

    def __repr__(self) -> str:
        return f"<state of {self._node.__name__} at tick {self.ticks}{', partial' * self.partial}>"


def _restored(node: Node, limits: Mapping[str, int | None], record: NDArray, trees: Sequence[Tree]) -> State:
    """Pickles name this function, and hold the memories in the order of the equations."""
    state = State(node, limits, trees)
    if record.dtype.newbyteorder("=") != state._record.dtype:
        raise WrongValue(f"this is no state of `{node.__name__}`")
    state._record[...] = record
    return state

"""How large a spec may be, and a stack on which passes may recurse over any spec within that."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.source import Span

SOURCE_BYTES = 4 << 20  # Of one file.
MODULES = 200
NESTING = 1_000  # Of expressions, patterns and types. Each `let` and each `else if` is a level.
TOKEN_LENGTH = 1_000  # Characters in one name or number.
TYPES = 2_000  # With the instances of generic ones.
INSTANCES = 5_000  # Of functions and lambdas.
INSTANCE_NAME = 4_000  # Characters in a type with its arguments, once aliases are replaced.
CONSTRUCTORS = 10_000  # Of a whole program.
ARITY = 256  # Subtrees of one constructor.
SCALARS = 1_024  # Of one constructor, tuple or plain type, once flattened. A tag counts as one.
PLAIN_BYTES = 8_200  # Of one constructor, or one fixed or bounded array: 1,024 floats and a length.
ARRAY_NESTING = 32  # Arrays within arrays, in one type.
TYPE_DEPTH = 64  # Type arguments within each other.
PARAMETERS = 100
EQUATIONS = 1_000  # Of a node, with those of its instances.
NODE_DEPTH = 64  # Instances within each other, or clocks.
PERIODIC_BITS = 10_000
STREAMS = TASKS = 2_000  # Of a network, as it is written.
ACCESSES = 1_000  # Reads and writes in one task.
CLAUSE_SIZE = 20_000  # Nodes in a clause's pattern, guard and body, less those of the clauses inside.

_STACK_BYTES = 128 << 20
_FRAMES = 60_000
_YOUNG_OBJECTS = 200_000  # Passes make many objects and few cycles, so they rarely need collecting.

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")


def too_deep(what: str, limit: int, span: Span) -> SpecError:
    return SpecError(
        [Diagnostic(f"{what} lie more deeply within each other than the limit of {limit}", span)]
    )


class _Worker(threading.Thread):
    """A thread with a deep stack.

    Python's recursion limit and the collector's threshold belong to the process, so the first
    worker to start raises them and the last to end puts them back.
    """

    lock = threading.Lock()
    running = 0
    usual_limit = 0
    usual_thresholds = gc.get_threshold()

    def start(self) -> None:
        with _Worker.lock:
            usual_size = threading.stack_size(_STACK_BYTES)
            try:
                super().start()
            except RuntimeError as error:
                raise MemoryError("no room for the compiler's stack") from error
            finally:
                threading.stack_size(usual_size)

    def run(self) -> None:
        with _Worker.lock:
            if not _Worker.running:
                _Worker.usual_limit = sys.getrecursionlimit()
                sys.setrecursionlimit(max(_FRAMES, _Worker.usual_limit))
                _Worker.usual_thresholds = gc.get_threshold()
                gc.set_threshold(_YOUNG_OBJECTS)
            _Worker.running += 1
        try:
            super().run()
        finally:
            with _Worker.lock:
                _Worker.running -= 1
                if not _Worker.running:
                    sys.setrecursionlimit(_Worker.usual_limit)
                    gc.set_threshold(*_Worker.usual_thresholds)

    def interrupt(self) -> None:
        """Signals reach only the main thread, which passes Ctrl-C on so that the work stops."""
        import ctypes

        thread, exception = ctypes.c_ulong(self.ident or 0), ctypes.py_object(KeyboardInterrupt)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, exception)


def with_deep_stack(function: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    """Call `function` with room for dozens of frames on each level of the deepest spec.

    From Python 3.12 on, recursion through C, as in `all(map(...))`, has a low limit that nothing raises.
    """
    if isinstance(threading.current_thread(), _Worker):
        return function(*arguments)
    results: list[_Result] = []
    errors: list[BaseException] = []

    def work() -> None:
        try:
            results.append(function(*arguments))
        except BaseException as error:
            errors.append(error)

    worker = _Worker(target=work, name="rew-compiler", daemon=True)
    worker.start()
    try:
        worker.join()
    except BaseException:
        worker.interrupt()
        raise
    if errors:
        raise errors.pop()
    return results.pop()

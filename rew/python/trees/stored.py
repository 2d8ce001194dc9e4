"""What a `rew.Tree` has whatever its type: its measures, its limits and its room in native memory."""

from __future__ import annotations

from collections.abc import Callable

from rew.lang.types import U64
from rew.python.errors import WrongValue
from rew.python.extension.native import Handle, extension
from rew.python.values.flat import to_scalar


class Stored:
    """A term in native memory."""

    __slots__ = ("_handle",)

    _handle: Handle

    def _is_set(self) -> bool:
        return extension().state(self._handle)[0]

    @property
    def size(self) -> int:
        """The number of nodes, leaves such as `Empty` included.

        A shared subtree counts at each of its places. The count stops at 2**64 - 1.
        """
        return extension().measure(self._handle)[0]

    @property
    def depth(self) -> int:
        """The number of nodes on the longest path down."""
        return extension().measure(self._handle)[1]

    @property
    def nbytes(self) -> int:
        """The bytes that the whole tree's slots span. Pages that were never used take no memory.

        On `counted` it is the bytes of its distinct nodes, some of which other trees may have too.
        """
        return extension().nbytes(self._handle)

    @property
    def limit(self) -> int:
        """The most slots that the tree may grow to. `copy(limit=...)` gives a tree with another.

        A `counted` tree has no slots, and only its memory limit bounds it.
        """
        return extension().state(self._handle)[2]

    @property
    def step_limit(self) -> int:
        """The most rules that one call may apply in `normalize`."""
        return extension().state(self._handle)[3]

    @step_limit.setter
    def step_limit(self, steps: int) -> None:
        extension().adjust(self._handle, -1, positive(steps, "step_limit"))

    @property
    def memory_limit(self) -> int:
        """The most bytes that one call may make resident. `None` sets it back to this machine's default."""
        return extension().memory_limit(self._handle)[1]

    @memory_limit.setter
    def memory_limit(self, count: int | None) -> None:
        extension().limit_memory(self._handle, positive(count, "memory_limit"))

    @property
    def _given_memory_limit(self) -> int | None:
        return extension().memory_limit(self._handle)[0] or None

    def _restore(self, fill: Callable[[], None], memory_limit: int | None) -> None:
        """Fill a new tree with a term that may have grown in many calls, and so past its limit for one."""
        if memory_limit is None:
            return fill()
        self.memory_limit = max(memory_limit, self.memory_limit)
        fill()
        self.memory_limit = memory_limit

    @property
    def partial(self) -> bool:
        """Whether a fault has stopped a rewrite halfway. The tree is still well formed."""
        return extension().state(self._handle)[1]

    @partial.setter
    def partial(self, partial: bool) -> None:
        extension().adjust(self._handle, bool(partial), 0)

    def reserve(self, *, depth: int = 0, size: int = 0) -> None:
        """Make room now for a term of that depth (`bfs`) or size (`linked`). `counted` needs none."""
        extension().reserve(
            self._handle, int(to_scalar(U64, depth, "depth")), int(to_scalar(U64, size, "size"))
        )

    def shrink(self) -> None:
        """Give back the memory that the term does not need."""
        extension().shrink(self._handle)


def size_in_words(size: int) -> str:
    """A tree's `size`, which may have stopped short of the truth."""
    return "over 10^19" if size == 2**64 - 1 else f"{size:,}"


def positive(limit: int | None, what: str) -> int:
    """A limit as the runtime takes it, where 0 stands for the default."""
    if limit is None:
        return 0
    if not (number := int(to_scalar(U64, limit, what))):
        raise WrongValue(f"{what} must be at least 1")
    return number

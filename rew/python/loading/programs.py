"""A checked program as bytes, for a cache key or for another process."""

from __future__ import annotations

import operator
import pickle

from rew.lang.limits import with_deep_stack
from rew.lang.program import Program, subexpressions


class _Last(list[object]):
    """Is unpickled as its last item."""

    def __reduce__(self) -> tuple[object, ...]:
        return operator.getitem, (list(self), -1)


def pickled(program: Program) -> bytes:
    """Inner expressions go first, so that the pickler, which recurses through C, has met them already."""
    nodes = [node for function in program.definitions.values() for node in subexpressions(function.body)]
    return with_deep_stack(pickle.dumps, _Last([*reversed(nodes), program]))

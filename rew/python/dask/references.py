"""The definitions that this process and its cluster both have, which a message need only name.

Only Dask's own pickles name them. Any other may be stored, and so is whole.
"""

from __future__ import annotations

import pickle
import sys
from collections.abc import Hashable
from dataclasses import dataclass
from types import FrameType
from typing import Any
from weakref import WeakSet

from rew.python.errors import WrongValue

_tokens: dict[Hashable, str] = {}  # by the key of each part of a definition
_holders: dict[Hashable, WeakSet[Any]] = {}  # the clients, workers and schedulers that have that part
_parts: dict[str, object] = {}  # by token
_definitions: dict[str, Any] = {}  # by the name of their upload


@dataclass(frozen=True, slots=True)
class Upload:
    """A pickled definition, whose `_rew_parts` gives the objects that may go by name, each under the key that
    its `__reduce__` asks for. `token` is the same for every client, and `name` is this upload's alone."""

    name: str
    token: str
    data: bytes

    def begin(self, definition: object) -> None:
        """The scheduler or a worker may be in the client's process, and must then have its very objects."""
        _definitions[self.name] = definition

    def hold(self, holder: object) -> None:
        if self.name not in _definitions:
            _definitions[self.name] = pickle.loads(self.data)
        for index, (key, part) in enumerate(_definitions[self.name]._rew_parts().items()):
            _parts[token := f"{self.token}{index}"] = part
            _holders.setdefault(key, WeakSet()).add(holder)
            _tokens[key] = token

    def on_scheduler(self, dask_scheduler: object) -> None:
        self.hold(dask_scheduler)

    def on_worker(self, dask_worker: object) -> None:
        self.hold(dask_worker)


def reference(key: Hashable) -> tuple[object, ...] | None:
    """For a `__reduce__`, if Dask has called it and its object has been uploaded to a cluster that lives."""
    if key not in _tokens:
        return None
    frame: FrameType | None = sys._getframe(2)
    while frame and "cloudpickle" in frame.f_globals.get("__name__", ""):
        frame = frame.f_back
    if not frame or not frame.f_globals.get("__name__", "").startswith("distributed.protocol"):
        return None
    is_open = any(getattr(each.status, "name", each.status) != "closed" for each in _holders[key])
    return (_named, (_tokens[key],)) if is_open else None


def _named(token: str) -> object:
    if token not in _parts:
        raise WrongValue("this was made of uploaded definitions; call `rew.upload` with them for each client")
    return _parts[token]

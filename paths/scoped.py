"""A table that follows the nesting of blocks without being copied for each."""

from __future__ import annotations

from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Scoped(dict[Key, Value]):
    """What `bind` and `unbind` do inside a `with` is undone at its end. No value may be None."""

    __slots__ = ("_marks", "_trail")

    def __init__(self) -> None:
        self._trail: list[tuple[Key, Value | None]] = []
        self._marks: list[int] = []

    def bind(self, key: Key, value: Value) -> None:
        self._trail.append((key, self.get(key)))
        self[key] = value

    def unbind(self, key: Key) -> Value:
        self._trail.append((key, value := self.pop(key)))
        return value

    def __enter__(self) -> None:
        self._marks.append(len(self._trail))

    def __exit__(self, *_: object) -> None:
        for _step in range(len(self._trail) - self._marks.pop()):
            key, value = self._trail.pop()
            if value is None:
                del self[key]
            else:
                self[key] = value

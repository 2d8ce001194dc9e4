"""An open text, with what has been found in it and in its earlier versions."""

from __future__ import annotations

import asyncio
import os
import re
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from rew.editor.index import Entry, Index
from rew.lang.parse.files import with_line_feeds
from rew.lang.source import Source

_WORD = re.compile(r"[\w']")
_PATIENCE = 1.0  # Seconds into a check after which an earlier text may answer questions.


@dataclass(slots=True, eq=False)
class Document:
    """`read` has the files that its check depends on, and is `None` until that has told."""

    uri: str
    path: Path | None
    source: Source = field(init=False)
    version: int = field(init=False)
    read: frozenset[Path] | None = None
    _checking: asyncio.Task[None] | None = None
    _deadline: float = 0
    _indexed: asyncio.Event = field(default_factory=asyncio.Event)
    _indexes: Sequence[Index] = ()  # The latest, and then the latest that is complete.

    def edit(self, text: str, version: int) -> None:
        """An editor counts a BOM that it sends. So it becomes a space of its width, in any encoding."""
        text = f"\u2003{text[1:]}" if text.startswith("\ufeff") else text
        self.source, self.version = Source(str(self.path or self.uri), with_line_feeds(text)), version

    def start_checking(self, check: Callable[[Document], Coroutine[None, None, None]]) -> None:
        """Whatever an earlier check would still find is stale."""
        if self._checking:
            self._checking.cancel()
        self._indexed.clear()
        self._deadline = time.monotonic() + _PATIENCE
        self.read, self._checking = None, asyncio.create_task(check(self))

    def stop_checking(self) -> None:
        if self._checking:
            self._checking.cancel()
        self.stop_waiting()

    def stop_waiting(self) -> None:
        self._indexed.set()

    def keep(self, index: Index, read: frozenset[Path]) -> None:
        self._indexes = [index] if index.complete else [index, *(i for i in self._indexes if i.complete)]
        self.read = read
        self.stop_waiting()

    async def entries(self, offset: int) -> list[Entry]:
        """For the character after a cursor, and for a word that ends there. An earlier text answers for a
        definition that does not parse, and while the checker is slow."""
        source = self.source
        offsets = (offset, offset - 1) if _WORD.match(source.text[offset - 1 : offset]) else (offset,)

        def known() -> list[Entry]:
            found = (filter(None, (index.at(source, at) for index in self._indexes)) for at in offsets)
            return [entry for each in found if (entry := next(each, None))]

        if not self._indexed.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    self._indexed.wait(), self._deadline - time.monotonic() if known() else None
                )
        return known()


def path_of(uri: str) -> Path | None:
    """`None` for a buffer that is not a file."""
    with suppress(ValueError):
        scheme, host, path, *_ = urlsplit(uri)
        name = os.fsdecode(unquote_to_bytes(path))
        if scheme == "file" and host in ("", "localhost") and name.startswith("/") and "\0" not in name:
            return Path(name)
    return None

"""The compiled engine: the cached host program of a spec, and a conversation with it (see host.c)."""

from __future__ import annotations

import errno
import os
import pickle
import resource
import signal
import struct
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

from rew.cli.console import say_note
from rew.cli.options import Spec
from rew.cli.run.imports import import_cgen
from rew.cli.run.session import PROGRAM, RAW_BYTES, Call, Callback, Failure, Linkage, Step, Term, TreeFile
from rew.cli.run.ticks import Ticks
from rew.cli.specs import checked, warnings_of
from rew.lang.errors import Error
from rew.lang.records import record
from rew.lang.source import Site
from rew.native.cache import Built, Entry, cached
from rew.native.interface import INTERFACE_FILE, Interface
from rew.native.toolchain import find_toolchain

_TEXT, _TREE_FILE, _CALL, _REPLY, _CUT = range(5)
_REQUEST = struct.Struct("=QQQ")


@dataclass(frozen=True, slots=True)
class Host:
    program: Path
    interface: Interface
    linkage: Linkage

    @staticmethod
    def of(entry: Entry) -> Host:
        return Host(entry.folder / PROGRAM, *pickle.loads((entry.folder / INTERFACE_FILE).read_bytes()))

    @contextmanager
    def started(
        self,
        function: str,
        slot_limit: int | None = None,
        step_limit: int | None = None,
        save: Path | None = None,
        memory_limit: int | None = None,
        ticks: Ticks | None = None,
    ) -> Iterator[Conversation]:
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        their_lifeline, lifeline = os.pipe()
        theirs, stack = (their_requests, their_replies, their_lifeline), _stack_bytes()
        limits = slot_limit or 0, step_limit or 0, memory_limit or 0
        node = (function, record(ticks.machine.record).size, int(ticks.streamed)) if ticks else ("", 0, 0)
        pipes, called = (their_requests, their_replies), ticks.name if ticks else function
        words = [self.program, *pipes, called, *limits, stack, their_lifeline, *node]
        sharing = 1 if _address_space() is None else 2 * (os.cpu_count() or 1)
        workers = {"OMP_STACKSIZE": f"{max(stack // sharing, 1 << 20) >> 10}K"}
        with (
            open(requests, "wb", buffering=0) as asking,
            open(replies, "rb") as hearing,
            open(lifeline, "wb"),
        ):
            try:
                process = subprocess.Popen(
                    list(map(str, words)), pass_fds=theirs, env=workers | dict(os.environ)
                )
            except PermissionError:
                raise Error(f"programs cannot be run from {self.program.parent}; set REW_CACHE_DIR") from None
            finally:
                for end in theirs:
                    os.close(end)
            with process:
                try:
                    yield Conversation(process, asking, hearing, save)
                except BaseException:
                    process.kill()
                    raise
                asking.close()
        if process.returncode:
            raise _died(process.returncode)


@dataclass(frozen=True, slots=True)
class Conversation:
    process: subprocess.Popen[bytes]
    requests: IO[bytes]
    replies: IO[bytes]
    save: Path | None

    def perform(self, steps: Sequence[Step]) -> Failure | None:
        reply = self._ask(chain(map(self._request, steps), [(_REPLY, 0, b"")]))
        if reply.startswith(b"ok "):
            return None
        fault, *numbers = reply.decode().split()
        served, number, line, column, offset, tick = map(int, numbers)
        if number == errno.EPIPE:
            raise BrokenPipeError
        *place, detail = self.replies.read().split(b"\0")
        step = steps[served] if served < len(steps) else Call()
        characters = None
        if isinstance(step, Term) and line:
            characters = len(_encoded(step.span.text)[:offset].decode(errors=RAW_BYTES))
        site = Site(os.fsdecode(place[0]), line, column, place[1].decode()) if place else None
        return Failure(step, fault, detail.decode(errors="replace"), characters, site, tick)

    def cut(self, parameter: int, text: str) -> Sequence[int]:
        status, *marks = self._ask([(_CUT, parameter, _encoded(text))]).split()
        if status != b"cut":
            raise MemoryError  # Nothing else can fail.
        return list(map(int, marks))

    def _ask(self, requests: Iterable[tuple[int, int, bytes]]) -> bytes:
        """The first line of the reply. If the host fails early, that says why."""
        with suppress(BrokenPipeError), open(self.requests.fileno(), "wb", closefd=False) as pipe:
            for kind, parameter, data in requests:
                pipe.write(_REQUEST.pack(kind, parameter, len(data)))
                pipe.write(data)
        if not (reply := self.replies.readline()):
            raise _died(self.process.wait())
        return reply

    def _request(self, step: Step) -> tuple[int, int, bytes]:
        match step:
            case Term(parameter, span):
                return _TEXT, parameter, _encoded(span.text)
            case TreeFile(parameter, _, data):
                return _TREE_FILE, parameter, data
            case Callback(parameter, index):
                return _TEXT, parameter, b"%d" % index
            case Call():
                return _CALL, 0, os.fsencode(self.save or "")


def _encoded(text: str) -> bytes:
    return text.encode(errors=RAW_BYTES)


def compiled_spec(spec: Spec, linked: Sequence[Path]) -> Host:
    """Says the spec's warnings, whether it is compiled now or was earlier."""
    toolchain = find_toolchain()

    def build(folder: Path) -> Built:
        found = checked(spec)
        import_cgen()
        from rew.cli.run.hosting import build_host

        built = build_host(found.program, toolchain, linked, folder)
        return Built([*found.sources, *built.inputs], [*warnings_of(found), *built.notes])

    include = [f"-I{folder.absolute()}" for folder in spec.include]
    files = [str(file.absolute()) for file in (spec.path, *linked)]
    entry = cached(["run", str(spec.path), spec.layout, *include, *files, *toolchain.identity()], build)
    for note in entry.notes:
        say_note(note)
    return Host.of(entry)


def _address_space() -> int | None:
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def _stack_bytes() -> int:
    """Deep enough for a recursion over millions of nodes, yet an endless one does not exhaust the memory."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(1 << 30, memory // 8, (_address_space() or memory) // 4) >> 20 << 20


def _died(status: int) -> BaseException:
    if status == -signal.SIGPIPE:
        return BrokenPipeError()
    if status == -signal.SIGINT:
        return KeyboardInterrupt()
    if status == -signal.SIGKILL:
        return Error("no-memory: the compiled program was killed, most likely for want of memory")
    how = (
        f"was ended by a signal ({signal.strsignal(-status)})"
        if status < 0
        else f"exited with status {status}"
    )
    return Error(f"the compiled program {how}")

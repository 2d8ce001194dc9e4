"""The build cache: a folder of files for each key, made once and checked on every use.

A key names what is known before a build. What the build then turns out to read (modules, linked files,
their headers) is listed in the entry's record, with digests. Each build fills a folder of its own and
publishes it by renaming the record into place, so no process waits, no reader sees half an entry,
and no path ever holds two different libraries. A hit imports nothing of the compiler.
"""

from __future__ import annotations

import atexit
import hashlib
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from rew.native.leases import lease, remove_unless_leased

_STAGES = ("rew", "rew.paths", "rew.deps", "rew.schedule", "rew.emit")
_LIBRARIES = ("lark", "islpy", "greenery", "cgen")
_OURS = re.compile(r"[0-9a-f]{32}(\.json|-\w+)")
_DAY = 24 * 60 * 60
_KEPT_DAYS = 30


@dataclass(frozen=True, slots=True)
class Built:
    """What a build reports besides its files."""

    inputs: Sequence[Path] = ()  # a change to one, or its appearing, makes the entry stale
    notes: Sequence[str] = ()  # warnings and notices, handed back on every hit


@dataclass(frozen=True, slots=True)
class Entry:
    folder: Path
    notes: tuple[str, ...]


def cache_folder() -> Path:
    if chosen := os.environ.get("REW_CACHE_DIR"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    default = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.path.abspath(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(default))) / "rew"


def cached(key: Iterable[str | bytes], build: Callable[[Path], Built]) -> Entry:
    """The entry for `key`. If there is no sound one, `build` writes its files into an empty folder.

    REW's own code and its libraries are part of every key. If the cache cannot be written, the entry
    goes when the process ends, and a note says so. Until then, no entry that it was given is removed.
    """
    name = _name([*key, *_installation()])
    record = cache_folder() / f"{name}.json"
    return _look_up(record) or _fill(record, build)


def remember(key: Iterable[str], text: str) -> None:
    """Keep a text for `recalled`, in the place of any earlier one. It is lost if the cache is read-only."""
    if recalled(key := list(key)) != text:
        with suppress(OSError):
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            _write(_memo(key), json.dumps(text))


def recalled(key: Iterable[str]) -> str | None:
    memo, text = _memo(key), None
    with suppress(OSError, ValueError):
        text = str(json.loads(memo.read_bytes()))
        os.utime(memo)
    return text


def _memo(key: Iterable[str]) -> Path:
    return cache_folder() / f"{_name(key)}-memo"


def _name(parts: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode("utf-8", "surrogatepass")
        digest.update(b"%d:%b" % (len(data), data))
    return digest.hexdigest()[:32]


def _installation() -> Iterator[str]:
    """A stamp for each of our files and for each library, none of which is imported for it."""
    yield sys.version
    for package in (*_STAGES, *_LIBRARIES):
        spec = find_spec(package)
        if spec is None or spec.origin is None:
            continue
        for file in _files_below(os.path.dirname(spec.origin)) if package in _STAGES else [spec.origin]:
            status = os.stat(file)
            yield f"{file} {status.st_size} {status.st_mtime_ns}"


def code_digest() -> str:
    """A digest of REW's own files, which is the same wherever and whenever they were installed."""
    roots = (os.path.dirname(spec.origin) for name in _STAGES if (spec := find_spec(name)) and spec.origin)
    return _name(sorted({file_digest(Path(file)) or "" for root in roots for file in _files_below(root)}))


def _files_below(root: str) -> Iterator[str]:
    for folder, children, names in os.walk(root):
        children[:] = sorted(set(children) - {"__pycache__"})
        yield from (os.path.join(folder, name) for name in sorted(names) if not name.startswith("."))


def file_digest(file: Path) -> str | None:
    """None where there is no regular file. Reading a pipe would empty it."""
    if not os.path.isfile(file):
        return None
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def _contents(folder: Path) -> list[list[object]]:
    return [[file.name, file_digest(file), os.access(file, os.X_OK)] for file in sorted(folder.iterdir())]


def _look_up(record: Path) -> Entry | None:
    try:
        seal, _, text = record.read_text(encoding="ascii").partition("\n")
        if seal != _name([record.name, text]):
            return None
        name, contents, inputs, notes = json.loads(text)
        folder = record.parent / name
        if any(file_digest(Path(file)) != digest for file, digest in inputs):
            return None
        if not lease(folder) or _contents(folder) != contents:
            return None
    except (OSError, ValueError):
        return None
    with suppress(OSError):
        os.utime(record)
        os.utime(folder)
    return Entry(folder, tuple(notes))


def _fill(record: Path, build: Callable[[Path], Built]) -> Entry:
    import tempfile

    root, notice = record.parent, []
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{record.stem}-", dir=root))
    except OSError as error:
        notice = [f"cannot write to the cache {root} ({error.strerror}); set REW_CACHE_DIR to keep builds"]
        folder = Path(tempfile.mkdtemp(prefix="rew-"))
        atexit.register(_remove_at_exit, folder, os.getpid())
    started = time.time_ns()
    try:
        built = build(folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    if not notice:
        lease(folder)
        with suppress(OSError):
            _publish(record, folder, built, started)
            _prune(root)
    return Entry(folder, (*built.notes, *notice))


def _publish(record: Path, folder: Path, built: Built, started: int) -> None:
    inputs = [(str(file.absolute()), file_digest(file)) for file in built.inputs]
    if any(digest is None and os.path.exists(file) for file, digest in inputs):
        return  # A pipe, say: next time it may hold anything.
    if any(started < os.stat(file).st_mtime_ns <= time.time_ns() for file, digest in inputs if digest):
        return  # Saved during the build, which may have read the older text.
    text = json.dumps([folder.name, _contents(folder), inputs, list(built.notes)])
    _write(record, f"{_name([record.name, text])}\n{text}")


def _write(file: Path, text: str) -> None:
    draft = file.with_name(f"{file.stem}-{os.urandom(8).hex()}")
    draft.write_text(text, encoding="ascii")
    draft.replace(file)


def _prune(root: Path) -> None:
    """Remove what has long been unused. The folder may hold the user's files too, and they stay."""
    oldest = time.time() - _KEPT_DAYS * _DAY
    with os.scandir(root) as items:
        stale = [item for item in items if _OURS.fullmatch(item.name) and item.stat().st_mtime < oldest]
    for item in stale:
        if item.is_dir(follow_symlinks=False):
            remove_unless_leased(Path(item))
        else:
            os.unlink(item)


def _remove_at_exit(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)

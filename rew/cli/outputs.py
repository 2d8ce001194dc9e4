"""Puts finished files in the place of earlier ones, with the promises of a save (docs/file-format.md).

Drafts are made in a hidden folder, whose lock file tells a later build whether this one still lives.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rew.lang.errors import Error

_PREFIX, _LOCK_FILE = ".rewc-", ".lock"
_ACCESS_LIST = "system.posix_acl_access"


@contextmanager
def drafts_in(folder: Path) -> Iterator[Path]:
    """A folder for drafts. Those that killed builds have left are removed."""
    for other in folder.glob(f"{_PREFIX}*"):
        if _is_abandoned(other):
            shutil.rmtree(other, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=folder) as drafts,
        open(Path(drafts, _LOCK_FILE), "xb", buffering=0) as lock,
    ):
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
            lock.write(_mark(Path(drafts)))
        yield Path(drafts)


def publish(finals: Mapping[Path, Path], inputs: Sequence[Path]) -> None:
    """Move each draft to its final path. Nothing is replaced until all are ready to be."""
    targets: dict[Path, Path] = {}
    with ExitStack() as staging:
        for draft, final in finals.items():
            with writing(final):
                _require_replaceable(final, inputs)
                if final.exists() and not final.is_file():
                    final.write_bytes(draft.read_bytes())
                    continue
                if (target := Path(os.path.realpath(final))) in targets:
                    raise Error(f"cannot write {final}: another output of this build goes to the same file")
                if not target.parent.samefile(draft.parent.parent):
                    draft = Path(shutil.copy(draft, staging.enter_context(drafts_in(target.parent))))
                with draft.open("rb") as file:
                    with suppress(FileNotFoundError):
                        _inherit(draft, target)
                    os.fsync(file)
                targets[target] = draft
        for target, draft in targets.items():
            with writing(target):
                draft.replace(target)
    for folder in {target.parent for target in targets}:
        _flush(folder)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise Error(f"cannot write to {path}: {reason}") from None


def _mark(drafts: Path) -> bytes:
    """What the lock file holds once it is locked. No user's folder has that, not even a copy of this one."""
    return b"rewc builds in %b\n" % os.fsencode(drafts.name)


def _is_abandoned(drafts: Path) -> bool:
    with suppress(OSError), open(drafts / _LOCK_FILE, "r+b") as lock:
        if lock.read(256) == _mark(drafts):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def _require_replaceable(final: Path, inputs: Sequence[Path]) -> None:
    if final.is_dir():
        raise Error(f"cannot write {final}: it is a folder")
    if final.exists() and any(os.path.exists(file) and final.samefile(file) for file in inputs):
        raise Error(f"{final} is an input of this build and would be overwritten; write to another place")


def _inherit(draft: Path, target: Path) -> None:
    """As far as this user and the file system allow. The rights of a lost group do not pass to ours."""
    old = target.stat()
    mode = stat.S_IMODE(old.st_mode) & 0o777
    with suppress(OSError):
        draft.chmod(mode & (0o707 | mode << 3))
        os.chown(draft, -1, old.st_gid)
        draft.chmod(mode)
        with suppress(OSError, AttributeError):
            os.setxattr(draft, _ACCESS_LIST, os.getxattr(target, _ACCESS_LIST))
        os.chown(draft, old.st_uid, -1)


def _flush(folder: Path) -> None:
    """Not every folder may be read, and not every file system can flush one."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

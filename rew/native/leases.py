"""Which folders of the cache living processes use, so that none is removed under a loaded library.

A lease is a shared lock on one byte of one file, so any number of them take one descriptor, and the system
ends them with the process. Where there are no locks, every folder counts as free.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

_LOCK_FILE = ".leases"

# Neither is ever emptied: to close any descriptor of a file drops all of the process's locks on it.
_descriptors: dict[Path, int] = {}
_leased: set[Path] = set()


def lease(folder: Path) -> bool:
    """Keep the folder until this process ends. False if it is being removed."""
    _leased.add(folder)
    return _lock(folder, fcntl.LOCK_SH)


def remove_unless_leased(folder: Path) -> None:
    # A process's own locks never stand in its way.
    if folder not in _leased and _lock(folder, fcntl.LOCK_EX):
        shutil.rmtree(folder, ignore_errors=True)
        _lock(folder, fcntl.LOCK_UN)


def _lock(folder: Path, kind: int) -> bool:
    with suppress(OSError):
        descriptor, byte = _descriptor(folder.parent), zlib.crc32(os.fsencode(folder.name))
        try:
            fcntl.lockf(descriptor, kind if kind == fcntl.LOCK_UN else kind | fcntl.LOCK_NB, 1, byte)
        except (BlockingIOError, PermissionError):
            return False
    return True


def _descriptor(root: Path) -> int:
    if root not in _descriptors:
        access = os.O_RDWR | os.O_CREAT if os.access(root, os.W_OK) else os.O_RDONLY
        _descriptors.setdefault(root, os.open(root / _LOCK_FILE, access, 0o666))
    return _descriptors[root]


def _renew() -> None:
    """A child has its parent's libraries, but not its locks."""
    for folder in tuple(_leased):
        lease(folder)


os.register_at_fork(after_in_child=_renew)

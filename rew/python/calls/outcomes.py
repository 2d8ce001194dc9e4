"""How each call of a native `each` ended."""

from __future__ import annotations

import ctypes

import numpy as np

from rew.lang.errors import FAULTS, Fault
from rew.python.errors import fault_of
from rew.python.values.arrays import address_of

# By their rew_status. The eighth is `io-error`, which no call gives.
_KINDS = dict(zip((1, 2, 3, 4, 5, 6, 7, 9), FAULTS.values(), strict=True))


class _Details(ctypes.Structure):
    """The runtime's `rew_fault`."""

    _fields_ = (
        ("status", ctypes.c_int),
        ("error_number", ctypes.c_int),
        ("line", ctypes.c_size_t),
        ("column", ctypes.c_size_t),
        ("offset", ctypes.c_size_t),
        ("message", ctypes.c_char * 320),
        ("file", ctypes.c_char_p),
        ("function", ctypes.c_char_p),
        ("index", ctypes.c_int64),
        ("length", ctypes.c_size_t),
    )

    def fault(self) -> Fault:
        message, function = self.message.decode(errors="replace"), self.function and self.function.decode()
        return fault_of(_KINDS[self.status], message, self.file, function, self.line, self.column)


_SIZE, _STATUS_SIZE = ctypes.sizeof(_Details), ctypes.sizeof(ctypes.c_int)


class Outcomes:
    """A status for each tree, and before those, room for its fault, which is touched only if it has one."""

    def __init__(self, count: int) -> None:
        self._memory = np.empty(count * (_SIZE + _STATUS_SIZE), np.uint8)
        self.statuses = self._memory[count * _SIZE :].view(np.intc)
        self.statuses.fill(0)

    def faults(self) -> list[Fault]:
        start, failed = address_of(self._memory), np.flatnonzero(self.statuses).tolist()
        return [_Details.from_address(start + index * _SIZE).fault()._at(index) for index in failed]

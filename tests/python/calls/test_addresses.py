"""A process of 32 bits has arrays at addresses whose top bit is set."""

import sys

import numpy as np

import rew
from rew.python.calls import batches
from rew.python.values.arrays import address_of


def test_an_address_is_not_signed(monkeypatch):
    """No array lies there in a process of 64 bits, so this one is only said to, and is never read."""
    spec = rew.compile("second (unread : [f32], k : int) : int = k")
    top_bit = sys.maxsize + 1
    monkeypatch.setattr(
        batches, "address_of", lambda array: address_of(array) | top_bit * (array.dtype == np.float32)
    )
    assert list(spec.second.many(np.zeros((2, 3), np.float32), [5, 6])) == [5, 6]

"""What is said of a definition."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rew.schedule.polynomial.certificates import Json


@dataclass(frozen=True, slots=True)
class Verdict:
    """Only a checker makes one that says `ends`. `reasons` are sentences for a person to read, and `bound` is
    a Python expression that counts the `unit`."""

    kind: Literal["ends", "loops", "unknown"]
    reasons: tuple[str, ...]
    bound: str | None = None
    certificate: Json = None
    unit: Literal["step", "task"] = "step"

"""Definitions that a pickle names by their module."""

import rew


class Beads(rew.Adt, layout="linked"): ...


class Knot(Beads): ...


class Bead(Beads):
    size: rew.u8
    rest: Beads


@rew.function
def length(beads: Beads) -> int:
    return 1 + length(beads.rest) if isinstance(beads, Bead) else 0

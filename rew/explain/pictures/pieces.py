"""The pieces of a tree before and after a set of moves, each moving subtree in a colour of its own."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import cycle

from rew.explain.model import Rearrange
from rew.paths.stores import Path
from rew.svg import FAINT, RULE, Paint

_NODE = Paint("#ffffff", FAINT)
PLAIN = Paint("#e9edf1", "#8a94a0")
_DROPPED = Paint("#ffffff", RULE)
_REMARKS = {"copy": "copy", "share": "shared", "constant": "constant"}
COLOURS = (
    Paint("#cfe3f8", "#2f6db3"),
    Paint("#fde0bd", "#c97410"),
    Paint("#cdebd5", "#2e8b4f"),
    Paint("#e6d7f5", "#7b4bb0"),
    Paint("#fad3d6", "#bf3a48"),
    Paint("#c9ecec", "#1d8a8a"),
    Paint("#f3eeb4", "#948712"),
)


@dataclass(frozen=True, slots=True)
class Piece:
    """A node, or a `whole` subtree whose root was `depth` layers down before the moves."""

    label: str
    paint: Paint
    whole: bool
    depth: int
    remark: str = ""


def before(rearrange: Rearrange) -> dict[Path, Piece]:
    sources = (move.source for move in rearrange.moves if move.kind == "move" and move.source is not None)
    paints = dict(zip(sources, cycle(COLOURS), strict=False))
    dropped = {move.source for move in rearrange.moves if move.kind == "drop"}
    pieces = {}
    for each in rearrange.before:
        paint, remark = (_DROPPED, "dropped") if each.path in dropped else (paints.get(each.path, PLAIN), "")
        pieces[each.path] = Piece(
            each.label, paint if each.whole else _NODE, each.whole, len(each.path), remark
        )
    return pieces


def after(rearrange: Rearrange) -> dict[Path, Piece]:
    old, arrivals = before(rearrange), {move.destination: move for move in rearrange.moves}
    pieces = {}
    for each in rearrange.after:
        move = arrivals.get(each.path)
        source = each.path if move is None or move.source is None else move.source
        was = old.get(source) if move and move.source is not None else None
        paint = _NODE if not each.whole else was.paint if was and was.whole else PLAIN
        remark = _REMARKS.get(move.kind, "") if move else ""
        pieces[each.path] = Piece(each.label, paint, each.whole, len(source), remark)
    return pieces

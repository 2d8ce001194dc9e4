"""The two views of a tree's pieces: as nodes and triangles, and as the slots of the breadth-first layers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from rew.explain.pictures.pieces import Piece
from rew.paths.stores import Path
from rew.svg import FAINT, LINE, Drawing, Paint, box, dot, stroke, text, triangle, width_of

_LEVEL, _NODE_HEIGHT, _TRIANGLE, _STUB = 46, 22, 40, 16
_ROW, _NARROWEST_CELL, _MOST_ROWS = 19, 4, 10
_DEAD = Paint("#f7f8fa", "none")


def tree(pieces: Mapping[Path, Piece], least_width: float) -> Drawing:
    """A place that holds nothing at the moment, but has a live sibling after it, is drawn as a dot."""
    below: dict[Path, int] = {}
    for path in pieces:
        for depth, child in enumerate(path):
            below[path[:depth]] = max(below.get(path[:depth], 0), child + 1)
    widths: dict[Path, float] = {}

    def inside(path: Path) -> list[Path]:
        return [(*path, child) for child in range(below.get(path, 0))]

    def measure(path: Path) -> float:
        own = _own_width(pieces[path]) + 10 if path in pieces else _STUB
        widths[path] = max(own, sum(map(measure, inside(path))))
        return widths[path]

    shapes: list[str] = []

    def draw(path: Path, left: float) -> float:
        y, at = _LEVEL * len(path), left + (widths[path] - sum(widths[c] for c in inside(path))) / 2
        middles = []
        for child in inside(path):
            middles.append(draw(child, at))
            at += widths[child]
        half = _own_width(pieces[path]) / 2 if path in pieces else 0
        x = (middles[0] + middles[-1]) / 2 if middles else left + widths[path] / 2
        x = min(max(x, left + half), left + widths[path] - half)
        top = y + _NODE_HEIGHT if path in pieces else y
        shapes.extend(stroke(f"M{x:.1f} {top}L{middle:.1f} {y + _LEVEL}") for middle in middles)
        shapes.extend(_shape(pieces.get(path), x, y))
        return x

    width = max(least_width, measure(()))
    draw((), (width - widths[()]) / 2)
    return Drawing(
        width, max(_LEVEL * len(path) + _height(pieces.get(path)) for path in widths), tuple(shapes)
    )


def _own_width(piece: Piece) -> float:
    if piece.whole:
        return max(_TRIANGLE + 6, 1.5 * width_of(piece.label) + 16, width_of(piece.remark))
    return width_of(piece.label) + 14


def _height(piece: Piece | None) -> float:
    if piece is None:
        return 6
    return _NODE_HEIGHT if not piece.whole else _TRIANGLE + LINE * bool(piece.remark)


def _shape(piece: Piece | None, x: float, y: float) -> Iterator[str]:
    if piece is None:
        yield dot(x, y + 3, 3)
        return
    width = _own_width(piece)
    if not piece.whole:
        yield box(x - width / 2, y, width, _NODE_HEIGHT, piece.paint, 10)
        yield text(x, y + _NODE_HEIGHT / 2, piece.label, centred=True)
        return
    yield triangle(x, y, width, _TRIANGLE, piece.paint)
    yield text(x, y + _TRIANGLE - 11, piece.label, centred=True, bold=True)
    if piece.remark:
        yield text(x, y + _TRIANGLE + LINE / 2 + 1, piece.remark, FAINT, centred=True)


def layers(pieces: Mapping[Path, Piece], arity: int, height: int, rows: int, width: float) -> Drawing:
    """Each row is a layer, with a slot above its children. Before the moves, there were `height` layers."""
    rows = min(rows, _MOST_ROWS)
    shapes = [box(0, _ROW * row, width, _ROW - 3, _DEAD, 0) for row in range(rows)]
    for path, piece in sorted(pieces.items(), key=lambda item: item[0]):
        left = width * sum(child / arity**depth for depth, child in enumerate(path[:rows], start=1))
        span = width / arity ** len(path[:rows])
        for row in range(len(path), rows)[: height - piece.depth if piece.whole else 1]:
            y, slots = _ROW * row, arity ** (row - len(path))
            shapes.append(box(left, y, span, _ROW - 3, piece.paint, 0))
            if slots > 1 and span / slots >= _NARROWEST_CELL:
                cuts = (f"M{left + span * n / slots:.1f} {y}v{_ROW - 3}" for n in range(1, slots))
                shapes.append(stroke("".join(cuts), piece.paint.stroke))
            if slots == 1 and row == len(path) and width_of(piece.label) + 4 <= span:
                shapes.append(text(left + span / 2, y + _ROW / 2 - 2, piece.label, centred=True))
    return Drawing(width, _ROW * rows, tuple(shapes))

"""A schedule as a picture: for each orbit, the graph of its conflicts beside the loops that respect them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rew.explain.model import Orbit
from rew.paths.stores import Path
from rew.svg import (
    FAINT,
    Drawing,
    Paint,
    above,
    beside,
    box,
    lines,
    stroke,
    text,
    titled,
    width_of,
)

_MOST_ORBITS, _MOST_STATEMENTS = 6, 16
_BOX, _ROW, _NARROWEST = 22, 44, 190


def orbits(schedule: Sequence[Orbit], paints: Mapping[Path, Paint], width: float) -> Drawing:
    """`paints` has the colour of each move, by its source. The graphs take at least `width`."""
    shown = [orbit for orbit in schedule if len(orbit.statements) <= _MOST_STATEMENTS][:_MOST_ORBITS]
    graphs, nests = [_graph(orbit, paints) for orbit in shown], [lines(orbit.loops) for orbit in shown]
    if shown:
        graphs[0] = titled("Conflicts: each read before its overwrite", graphs[0])
        nests[0] = titled("Order of the loops", nests[0])
    width = max([width, *(graph.width for graph in graphs)])
    rows = [beside([replace(graph, width=width), nest], 0) for graph, nest in zip(graphs, nests, strict=True)]
    if hidden := len(schedule) - len(shown):
        rows.append(
            lines([f"Not drawn: {hidden} of {len(schedule)} orbits. The text format has all."], FAINT)
        )
    return above(rows, 14)


def _graph(orbit: Orbit, paints: Mapping[Path, Paint]) -> Drawing:
    labels = [f"{statement.name}: {statement.text}" for statement in orbit.statements]
    rows = {statement.name: row for row, statement in enumerate(orbit.statements)}
    width = max([_NARROWEST, *map(width_of, labels)]) + 16
    shapes, right = [], width
    for row, (label, statement) in enumerate(zip(labels, orbit.statements, strict=True)):
        shapes += [
            box(0, _ROW * row, width, _BOX, paints[statement.part_of]),
            text(8, _ROW * row + _BOX / 2, label),
        ]
    for conflict in orbit.conflicts:
        route, x, y = _edge(rows[conflict.reader], rows[conflict.writer], width)
        words = conflict.text.replace("[j, ", "[").replace(" before ", " < ")
        shapes += [stroke(route, arrow=True), text(x, y, words, FAINT)]
        right = max(right, x + width_of(words))
    return Drawing(right + 24, _ROW * (len(labels) - 1) + _BOX, tuple(shapes))


def _edge(reader: int, writer: int, right: float) -> tuple[str, float, float]:
    """An arrow's route and where its label starts. Neighbours are joined in the gap between them."""
    start, end, gap = _ROW * reader, _ROW * writer, (_ROW - _BOX) / 2
    if writer == reader + 1:
        return f"M14 {start + _BOX}V{end}", 22, end - gap
    if writer == reader - 1:
        return f"M{right - 14:.1f} {start}V{end + _BOX}", right - 6, start - gap
    start, end, bulge = start + 4, end + _BOX - 4, 24 + 6 * abs(reader - writer)
    route = f"M{right:.1f} {start}C{right + bulge:.1f} {start} {right + bulge:.1f} {end} {right:.1f} {end}"
    return route, right + bulge, (start + end) / 2

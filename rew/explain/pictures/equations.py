"""A node as a column of its equations in the order of a tick, each in the colour of its clock."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import cycle
from textwrap import shorten

from rew.explain.nodes import BASE_CLOCK, Equation, Node
from rew.explain.pictures.pieces import COLOURS, PLAIN
from rew.svg import FAINT, Drawing, above, box, lines, stroke, text, width_of

_ROW, _HEIGHT, _PADDING, _INDENT, _LONGEST = 32, 24, 8, 22, 90
_MARGIN = 90  # on each side, for the arrows
_KEY = "A solid arrow brings a value within the tick, and a dashed one from the tick before."


def equations(node: Node) -> Drawing:
    inputs = [Equation(f"input {name}", "", 0, BASE_CLOCK, (name,), (), ()) for name in node.inputs]
    outputs = [Equation(f"output {name}", "", 0, BASE_CLOCK, (), (name,), ()) for name in node.outputs]
    rows = [*inputs, *node.equations, *outputs]
    slower = dict.fromkeys(row.clock for row in rows if row.clock != BASE_CLOCK)
    paints = {BASE_CLOCK: PLAIN, **dict(zip(slower, cycle(COLOURS), strict=False))}
    labels = [shorten(row.text, _LONGEST, placeholder=" …") for row in rows]
    lefts = [_MARGIN + _INDENT * row.clock.count("when ") for row in rows]
    right = max(
        x + width_of(f"{label}   {row.clock}") for x, label, row in zip(lefts, labels, rows, strict=True)
    )
    right += 2 * _PADDING
    shapes = [*_arrows(rows, lefts, right)]
    for index, (row, label, left) in enumerate(zip(rows, labels, lefts, strict=True)):
        paint, middle = paints[row.clock], _middle(index)
        shapes += box(left, _ROW * index, right - left, _HEIGHT, paint), text(left + _PADDING, middle, label)
        shapes.append(text(right - _PADDING - width_of(row.clock), middle, row.clock, paint.stroke))
    column = Drawing(right + _MARGIN, _ROW * len(rows), tuple(shapes))
    state = lines([_KEY, *(f"state: {each}" for each in node.state)], FAINT)
    return above([lines([node.heading], bold=True), column, state], 8)


def _middle(row: int) -> float:
    return _ROW * row + _HEIGHT / 2


def _arrows(rows: Sequence[Equation], lefts: Sequence[float], right: float) -> Iterator[str]:
    defining = {name: index for index, row in enumerate(rows) for name in row.defines}
    for index, row in enumerate(rows):
        for source in (defining[name] for name in row.reads):
            yield stroke(_curve(lefts[source], source, lefts[index], index, _MARGIN, -1), arrow=True)
        for source in (defining[name] for name in row.remembers):
            yield stroke(_curve(right, source, right, index, right, 1), arrow=True, dashed=True)


def _curve(start: float, source: int, end: float, target: int, edge: float, side: int) -> str:
    """The further apart its rows are, the further it swings out past the edge."""
    swing = edge + side * min(26 + 14 * abs(target - source), 1.3 * _MARGIN)
    leaves, enters = _middle(source) + 5, _middle(target) - 5
    return f"M{start:.1f} {leaves}C{swing:.1f} {leaves} {swing:.1f} {enters} {end:.1f} {enters}"

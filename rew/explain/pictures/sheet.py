"""Lays out a report as one SVG document: a figure for each node and each clause, one under another."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from textwrap import wrap

from rew.explain.model import Clause, Function, Rearrange, Report
from rew.explain.pictures.equations import equations
from rew.explain.pictures.orbits import orbits
from rew.explain.pictures.pieces import after, before
from rew.explain.pictures.trees import layers, tree
from rew.svg import FAINT, RULE, Drawing, above, beside, document, lines, stroke, titled

_COLUMN, _GUTTER, _LONGEST_LINE = 400, 64, 119


def as_svg(report: Report) -> str:
    figures = [*map(equations, report.nodes)]
    figures += [above(_clause(f, clause), 16) for f in report.functions for clause in f.clauses]
    figures = figures or [lines(["There is no clause to draw."])]
    width = max(figure.width for figure in figures)
    rule = Drawing(width, 0, (stroke(f"M0 0H{width:.1f}", RULE),))
    return document(above([part for figure in figures for part in (rule, figure)][1:], 18), margin=20)


def _clause(function: Function, clause: Clause) -> Iterator[Drawing]:
    heading = f"{function.name}, {PurePath(clause.file).name}:{clause.line}"
    notes = [*(f"calls {call}" for call in clause.calls), *(f"scratch: {s}" for s in clause.scratch)]
    notes += [f"unshares {', '.join(clause.unshares)}"] * bool(clause.unshares)
    notes += clause.arrays
    notes += [] if clause.permutes or notes else ["changes no tree"]
    source = wrap(clause.text, _LONGEST_LINE, max_lines=6, placeholder=" …")
    yield above([lines([heading], bold=True), lines(source), lines(notes, FAINT)], 0)
    for rearrange in clause.permutes:
        yield from _rearrange(rearrange)


def _rearrange(rearrange: Rearrange) -> Iterator[Drawing]:
    old, new = before(rearrange), after(rearrange)
    column = max(tree(pieces, _COLUMN).width for pieces in (old, new))
    first, second = (tree(pieces, column) for pieces in (old, new))
    yield _pair(titled(f"{rearrange.tree} before", first), titled(f"{rearrange.tree} after", second))
    if not rearrange.moves:
        return
    # A move is never broken over two lines.
    moves = (
        f"{move.kind} {move.name}: {move.text}".replace(" ", "\N{NO-BREAK SPACE}") for move in rearrange.moves
    )
    summary = lines(wrap(";  ".join(moves), _LONGEST_LINE))
    if rearrange.layout != "bfs":
        yield titled("On the links", summary)
        return

    height = max(map(len, old), default=0) + (3 if rearrange.arity <= 2 else 2)
    rows = height + max([0, *(len(path) - piece.depth for path, piece in new.items())])
    first, second = (layers(pieces, rearrange.arity, height, rows, column) for pieces in (old, new))
    yield above([_pair(titled("On the layers", first), titled("", second)), summary], 4)
    if rearrange.schedule:
        yield orbits(rearrange.schedule, {path: piece.paint for path, piece in old.items()}, column + _GUTTER)


def _pair(left: Drawing, right: Drawing) -> Drawing:
    middle = max(left.height, right.height) / 2 + 10
    arrow = Drawing(_GUTTER, 0, (stroke(f"M14 {middle:.1f}H{_GUTTER - 14}", arrow=True),))
    return beside([left, arrow, right], 0)

"""SVG shapes that know their size, so that panels can be put side by side and above each other.

All text is monospaced, which is what lets us measure it without a font.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from unicodedata import east_asian_width

LETTER, LINE = 7.25, 17
INK, FAINT, RULE = "#14212e", "#5b6773", "#c5ccd4"


@dataclass(frozen=True, slots=True)
class Paint:
    fill: str
    stroke: str

    def __str__(self) -> str:
        return f'fill="{self.fill}" stroke="{self.stroke}"'


@dataclass(frozen=True, slots=True)
class Drawing:
    width: float
    height: float
    shapes: tuple[str, ...]

    def at(self, x: float, y: float) -> str:
        return "\n".join([f'<g transform="translate({x:.1f} {y:.1f})">', *self.shapes, "</g>"])


def width_of(words: str) -> float:
    return LETTER * sum(2 if east_asian_width(character) in "WF" else 1 for character in words)


def text(
    x: float, y: float, words: str, colour: str = INK, *, centred: bool = False, bold: bool = False
) -> str:
    """Text whose middle is at `y`. XML has no way to write most control characters."""
    safe = escape("".join(c if c.isprintable() else " " for c in words), quote=False)
    indent = width_of(safe) - width_of(safe := safe.lstrip())
    style = (' text-anchor="middle"' if centred else "") + (' font-weight="bold"' if bold else "")
    return f'<text x="{x + indent:.1f}" y="{y + 4:.1f}" fill="{colour}"{style}>{safe}</text>'


def box(x: float, y: float, width: float, height: float, paint: Paint, radius: int = 4) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="{radius}" {paint}/>'


def triangle(x: float, y: float, width: float, height: int, paint: Paint) -> str:
    """With its tip at `x` and `y`."""
    return f'<path d="M{x:.1f} {y}l{width / 2:.1f} {height}h{-width:.1f}z" {paint}/>'


def dot(x: float, y: float, radius: int) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="{radius}" fill="{FAINT}"/>'


def stroke(route: str, colour: str = FAINT, *, arrow: bool = False, dashed: bool = False) -> str:
    head = ' marker-end="url(#head)"' * arrow + ' stroke-dasharray="4 3"' * dashed
    return f'<path d="{route}" fill="none" stroke="{colour}"{head}/>'


def lines(rows: Iterable[str], colour: str = INK, *, bold: bool = False) -> Drawing:
    rows = list(rows)
    shapes = (text(0, LINE * (n + 0.5), row, colour, bold=bold) for n, row in enumerate(rows))
    return Drawing(max(map(width_of, rows), default=0), LINE * len(rows), tuple(shapes))


def beside(parts: Iterable[Drawing], gap: float) -> Drawing:
    x, height, shapes = 0.0, 0.0, []
    for part in parts:
        shapes.append(part.at(x, 0))
        x, height = x + part.width + gap, max(height, part.height)
    return Drawing(max(x - gap, 0), height, tuple(shapes))


def above(parts: Iterable[Drawing], gap: float) -> Drawing:
    y, width, shapes = 0.0, 0.0, []
    for part in parts:
        shapes.append(part.at(0, y))
        y, width = y + part.height + gap, max(width, part.width)
    return Drawing(width, max(y - gap, 0), tuple(shapes))


def titled(title: str, panel: Drawing) -> Drawing:
    return above([lines([title], FAINT, bold=True), panel], 6)


def document(drawing: Drawing, margin: int) -> str:
    width, height = round(drawing.width) + 2 * margin, round(drawing.height) + 2 * margin
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" \
font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="12">
<defs><marker id="head" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="8" markerHeight="8" orient="auto">\
<path d="M0 1L8 4L0 7z" fill="{FAINT}"/></marker></defs>
<rect width="100%" height="100%" fill="white"/>
{drawing.at(margin, margin)}
</svg>
"""

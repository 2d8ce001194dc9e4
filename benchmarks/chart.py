"""A grid of small bar charts as SVG: one panel for each measure, one bar for each contender."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

_COLUMNS, _MARGIN, _HEADING = 3, 20, 64
_WIDTH, _NAMES, _LONGEST, _ROW = 345, 143, 130, 20
_STYLE = (
    "text{font:12px 'DejaVu Sans',Verdana,sans-serif;fill:#24292f}.note{fill:#57606a}"
    ".title{font-size:16px}.title,.panel,.best{font-weight:bold}.ours{fill:#0b6bcb}.peer{fill:#afb8c1}"
)


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    bars: Mapping[str, float]
    spell: Callable[[float], str]


def chart(title: str, note: str, panels: Sequence[Panel], ours: Collection[str]) -> str:
    """Each panel has its own linear scale from zero, and its least figure is in bold."""
    tall = _ROW * max(len(panel.bars) for panel in panels) + 44
    width = 2 * _MARGIN + _COLUMNS * _WIDTH
    height = _HEADING + tall * -(-len(panels) // _COLUMNS)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text class="title" x="{_MARGIN}" y="28">{escape(title)}</text>',
        f'<text class="note" x="{_MARGIN}" y="47">{escape(note)}</text>',
    ]
    for index, panel in enumerate(panels):
        row, column = divmod(index, _COLUMNS)
        lines.append(f'<g transform="translate({_MARGIN + column * _WIDTH} {_HEADING + row * tall})">')
        lines += [*_panel(panel, ours), "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _panel(panel: Panel, ours: Collection[str]) -> Iterator[str]:
    yield f'<text class="panel" y="16">{escape(panel.title)}</text>'
    least, most = min(panel.bars.values()), max(panel.bars.values())
    for index, (name, value) in enumerate(panel.bars.items()):
        top, length = 26 + index * _ROW, max(1.0, _LONGEST * value / most)
        colour, weight = "ours" if name in ours else "peer", "best" if value == least else "note"
        yield f'<text y="{top + 11}">{escape(name)}</text>'
        yield f'<rect class="{colour}" x="{_NAMES}" y="{top}" width="{length:.1f}" height="14"/>'
        figure = escape(panel.spell(value))
        yield f'<text class="{weight}" x="{_NAMES + length + 5:.1f}" y="{top + 11}">{figure}</text>'

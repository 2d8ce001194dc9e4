"""A tree as SVG, for Jupyter.

The top of the tree is read layer by layer while it stays small enough to take in at a glance. Each subtree
that is cut off is a triangle with its size. A subtree is as wide as its label or as its children together.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from xml.sax.saxutils import escape

from rew.python.adt import Adt, fields_of
from rew.python.trees.tree import Tree

_MOST_LAYERS = 10
_MOST_WIDTH = 960
_LONGEST_LABEL = 24
_LETTER, _LINE, _PADDING, _GAP, _LAYER = 7.3, 14, 6, 6, 58
_STYLE = 'font-family="monospace" font-size="12" text-anchor="middle"'
_NODE = 'fill="#e3eefb" stroke="#3b6ea5"'
_BLANK = 'fill="white" stroke="#b8c0c9"'
_CUT = 'fill="#e6e9ed" stroke="#8a94a0"'


@dataclass(slots=True)
class _Box:
    """A node, or while `children` is None, a subtree that is cut off."""

    tree: Tree
    lines: list[str]
    children: list[_Box] | None = None
    is_blank: bool = False
    x: float = field(default=0.0, init=False)

    @property
    def own_width(self) -> float:
        return 2 * _PADDING + _LETTER * max(map(len, self.lines))

    @property
    def height(self) -> float:
        return _PADDING + _LINE * len(self.lines)

    @property
    def width(self) -> float:
        return max(self.own_width + _GAP, sum(child.width for child in self.children or ()))


def picture(tree: Tree) -> str:
    root = _box(tree, cut=False)
    layer, layers = root.children or [], 1 + bool(root.children)
    while layers < _MOST_LAYERS and (cut := [box for box in layer if box.children is None]):
        before = [box.lines for box in cut]
        for box in cut:
            opened = _box(box.tree, cut=False)
            box.lines, box.children = opened.lines, opened.children
        if root.width > _MOST_WIDTH:
            for box, lines in zip(cut, before, strict=True):
                box.lines, box.children = lines, None
            break
        layer, layers = [child for box in cut for child in box.children or ()], layers + 1
    _place(root, _GAP / 2)
    width, height = root.width + _GAP, (layers - 1) * _LAYER + 2 * _LINE + _PADDING + 2 * _GAP
    size = f'width="{width:.0f}" height="{height}" viewBox="0 0 {width:.0f} {height}"'
    background = '<rect width="100%" height="100%" fill="white"/>'
    shapes = "".join(_draw(root, _GAP))
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {_STYLE}>{background}{shapes}</svg>'


def _box(tree: Tree, *, cut: bool) -> _Box:
    """The box of a subtree's root. With `cut`, only a leaf is shown as it is."""
    constructor, fields = tree._node()
    subtrees = list(_subtrees(fields))
    if cut and subtrees:
        return _Box(tree, [f"{tree.size:,}"])
    plain = ", ".join(_text(value) for value in fields if not isinstance(value, Tree))
    lines = [
        line if len(line) <= _LONGEST_LABEL else line[: _LONGEST_LABEL - 1] + "…"
        for line in (constructor.name, plain)
    ]
    children = [_box(subtree, cut=True) for subtree in subtrees]
    return _Box(tree, [line for line in lines if line], children, is_blank=not fields)


def _subtrees(values: list[object] | tuple[object, ...]) -> Iterator[Tree]:
    for value in values:
        if isinstance(value, Tree):
            yield value
        elif isinstance(value, tuple):
            yield from _subtrees(value)


def _text(value: object) -> str:
    match value:
        case Tree():
            return "_"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.4g}"
        case Enum():
            return value.name
        case Adt():
            return type(value).__name__ + (_text(tuple(fields)) if (fields := fields_of(value)) else "")
        case tuple():
            return f"({', '.join(map(_text, value))})"
        case _:
            return str(value)


def _place(box: _Box, left: float) -> None:
    children, half = box.children or [], (box.own_width + _GAP) / 2
    at = left + (box.width - sum(child.width for child in children)) / 2
    for child in children:
        _place(child, at)
        at += child.width
    middle = (children[0].x + children[-1].x) / 2 if children else left
    box.x = min(max(middle, left + half), left + box.width - half)


def _draw(box: _Box, y: float) -> Iterator[str]:
    x, half = box.x, box.own_width / 2
    for child in box.children or ():
        yield f'<path d="M{x:.1f} {y + box.height}L{child.x:.1f} {y + _LAYER}" stroke="#8a94a0"/>'
        yield from _draw(child, y + _LAYER)
    if box.children is None:
        yield f'<path d="M{x:.1f} {y}l{half:.1f} {_LINE + 4}h{-2 * half:.1f}z" {_CUT}/>'
        y += _LINE + 4
    else:
        extent = f'x="{x - half:.1f}" y="{y}" width="{2 * half:.1f}" height="{box.height}"'
        yield f'<rect {extent} rx="5" {_BLANK if box.is_blank else _NODE}/>'
    for number, line in enumerate(box.lines):
        colour = "#14212e" if number else "#55616e"
        yield f'<text x="{x:.1f}" y="{y + (number + 1) * _LINE}" fill="{colour}">{escape(line)}</text>'

"""A tree as SVG, for Jupyter.

The top of the tree is read layer by layer while it stays small enough to take in at a glance. Each subtree
that is cut off is a triangle with its size. A subtree is as wide as its label or as its children together.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from itertools import islice
from typing import Protocol, cast

from rew import svg
from rew.lang.types import Constructor
from rew.python.adt import Adt, fields_of
from rew.python.trees.stored import size_in_words

_MOST_LAYERS = 10
_MOST_WIDTH = 960
_LONGEST_LABEL = 24
_MOST_ELEMENTS = 12  # of an array
_LINE, _PADDING, _GAP, _LAYER = 14, 6, 6, 58
_NODE = svg.Paint("#e3eefb", "#3b6ea5")
_BLANK = svg.Paint("white", svg.RULE)
_CUT = svg.Paint("#e6e9ed", "#8a94a0")

_Plain = int | float | str | Enum | Adt | None


class Subtree(Protocol):
    """What a picture asks of a `rew.Tree`."""

    @property
    def size(self) -> int: ...

    def _node(self, longest: int) -> tuple[Constructor, tuple[object, ...]]: ...


@dataclass(slots=True)
class _Box:
    """A node, or while `children` is None, a subtree that is cut off."""

    tree: Subtree | None  # or none, for the rest of a long array
    lines: list[str]
    children: list[_Box] | None = None
    is_blank: bool = False
    x: float = field(default=0.0, init=False)

    @property
    def own_width(self) -> float:
        return 2 * _PADDING + max(map(svg.width_of, self.lines))

    @property
    def height(self) -> float:
        return _PADDING + _LINE * len(self.lines)

    @property
    def width(self) -> float:
        return max(self.own_width + _GAP, sum(child.width for child in self.children or ()))


def picture(tree: Subtree) -> str:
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
    _place(root, 0)
    height = (layers - 1) * _LAYER + 2 * _LINE + _PADDING + _GAP
    return svg.document(svg.Drawing(root.width, height, tuple(_draw(root, 0))), margin=_GAP)


def _box(tree: Subtree | None, *, cut: bool) -> _Box:
    """The box of a subtree's root. With `cut`, only a leaf is shown as it is."""
    if tree is None:
        return _Box(None, ["…"], [], is_blank=True)
    constructor, fields = tree._node(_MOST_ELEMENTS + 1)
    subtrees = list(_subtrees(fields))
    if cut and subtrees:
        return _Box(tree, [size_in_words(tree.size)])
    plain = ", ".join(_text(value) for value in fields if not _is_only_subtrees(value))
    lines = [
        line if len(line) <= _LONGEST_LABEL else line[: _LONGEST_LABEL - 1] + "…"
        for line in (constructor.name, plain)
    ]
    children = [_box(subtree, cut=True) for subtree in subtrees]
    return _Box(tree, [line for line in lines if line], children, is_blank=not fields)


def _is_only_subtrees(value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_only_subtrees, value))
    return not isinstance(value, _Plain | tuple)


def _subtrees(values: list[object] | tuple[object, ...]) -> Iterator[Subtree | None]:
    for value in values:
        if isinstance(value, tuple):
            yield from _subtrees(value)
        elif isinstance(value, list):
            yield from _subtrees(value[:_MOST_ELEMENTS])
            yield from (None for _ in islice(_subtrees(value[_MOST_ELEMENTS:]), 1))
        elif not isinstance(value, _Plain):
            yield cast(Subtree, value)


def _text(value: object) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.4g}"
        case str() if not isinstance(value, Enum):
            return json.dumps(value, ensure_ascii=False)
        case list():
            return f"[{', '.join(map(_text, value))}]"
        case None:
            return "None"
        case Enum():
            return value.name
        case Adt():
            return type(value).__name__ + (_text(tuple(fields)) if (fields := fields_of(value)) else "")
        case tuple():
            return f"({', '.join(map(_text, value))})"
        case _:
            return str(value) if isinstance(value, int) else "_"


def _place(box: _Box, left: float) -> None:
    children, half = box.children or [], (box.own_width + _GAP) / 2
    at = left + (box.width - sum(child.width for child in children)) / 2
    for child in children:
        _place(child, at)
        at += child.width
    middle = (children[0].x + children[-1].x) / 2 if children else left
    box.x = min(max(middle, left + half), left + box.width - half)


def _draw(box: _Box, y: float) -> Iterator[str]:
    x, width = box.x, box.own_width
    for child in box.children or ():
        yield svg.stroke(f"M{x:.1f} {y + box.height}L{child.x:.1f} {y + _LAYER}", _CUT.stroke)
        yield from _draw(child, y + _LAYER)
    if box.children is None:
        yield svg.triangle(x, y, width, _LINE + 4, _CUT)
        y += _LINE + 4
    else:
        yield svg.box(x - width / 2, y, width, box.height, _BLANK if box.is_blank else _NODE)
    for number, line in enumerate(box.lines):
        middle = y + _PADDING / 2 + (number + 0.5) * _LINE
        yield svg.text(x, middle, line, svg.INK if number else svg.FAINT, centred=True)

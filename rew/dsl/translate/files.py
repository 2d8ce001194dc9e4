"""A Python file as a source: its `ast`, and the span of each node."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Sequence
from itertools import accumulate

from rew.lang.source import Span
from rew.lang.spelling import PythonSource


class PythonFile:
    def __init__(self, name: str, lines: Sequence[str]) -> None:
        self._lines = [line if line.endswith("\n") else line + "\n" for line in lines]
        self._starts = [0, *accumulate(map(len, self._lines))]
        self.source = PythonSource(name, "".join(self._lines) or "\n")
        self._definitions: dict[str, list[ast.FunctionDef | ast.ClassDef]] = {}
        for node in ast.walk(self._parse()):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                self._definitions.setdefault(node.name, []).append(node)

    def definition(self, name: str, line: int) -> ast.FunctionDef | ast.ClassDef | None:
        """The `def` or `class` of that name whose head or decorators stand on a line."""
        for node in self._definitions.get(name, ()):
            if (
                min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
                <= line
                <= node.lineno
            ):
                return node
        return None

    def span(self, node: ast.expr | ast.stmt | ast.pattern | ast.arg | ast.keyword) -> Span:
        start = self._offset(node.lineno, node.col_offset)
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or node.col_offset)
        return Span(self.source, start, end)

    def name_span(self, node: ast.FunctionDef | ast.ClassDef) -> Span:
        keyword = "def" if isinstance(node, ast.FunctionDef) else "class"
        after_keyword = self.span(node).start + len(keyword)
        start = max(after_keyword, self.source.text.find(node.name, after_keyword))
        return Span(self.source, start, start + len(node.name))

    def line_span(self, line: int) -> Span:
        """A line without its indentation, or the start of a file that has no such line."""
        if not 1 <= line <= len(self._lines):
            return Span(self.source, 0, 0)
        end = self._starts[line] - 1
        return Span(self.source, end - len(self._lines[line - 1][:-1].lstrip()), end)

    def _offset(self, line: int, column: int) -> int:
        """`ast` counts columns in bytes of UTF-8."""
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())

    def _parse(self) -> ast.Module:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python gave them when it read the file.
            try:
                return ast.parse(self.source.text)
            except (SyntaxError, ValueError):
                return ast.Module([], [])

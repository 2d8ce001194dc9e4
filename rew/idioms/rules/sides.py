"""The two sides of a rule as C functions, and errors at their places in the `.pat` file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rew.idioms.c.nodes import Kind, Node, Problem, Type
from rew.idioms.c.text import span_in
from rew.idioms.c.tree import Unit
from rew.lang.diagnostics import Diagnostic, Note, counted
from rew.lang.errors import Error, SpecError
from rew.lang.source import Span

_MOST_ERRORS = 10
_MISSING = "name its folder after `--`, as in `-- -I include`, or install the package that has it"


def diagnosed(problems: Sequence[Problem], place: Callable[[int], Span]) -> Error:
    """`place` gives the span of an offset in the main file."""
    errors = []
    for problem in problems[:_MOST_ERRORS]:
        if (offset := problem.offset) is None:
            return Error(f"in the compiler flags: {problem.message}")
        span = (
            span_in(str(problem.file), problem.file.read_bytes(), offset) if problem.file else place(offset)
        )
        errors.append(
            Diagnostic(problem.message, span, _MISSING if "file not found" in problem.message else None)
        )
    return SpecError(errors)


@dataclass(frozen=True, slots=True)
class Side:
    """The text of `span` is parsed after `lead` bytes of other text."""

    span: Span
    unit: Unit
    lead: int
    functions: tuple[Node, ...]

    @staticmethod
    def parse(span: Span, flags: Sequence[str], before: str = "", after: str = "") -> Side:
        unit = Unit(span.source.name, (before + span.text + after).encode(errors="replace"), flags)
        side = Side(span, unit, len(before.encode(errors="replace")), tuple(unit.functions()))
        if problems := unit.problems:
            raise diagnosed(problems, side.at)
        if not side.functions:
            raise SpecError([Diagnostic("this side of the rule defines no function", side.at(0))])
        return side

    def at(self, offset: int) -> Span:
        before = self.unit.text[self.lead : offset].decode(errors="replace")
        start = min(self.span.start + len(before), self.span.end)
        return Span(self.span.source, start, start)

    def place(self, node: Node) -> Span:
        return self.at(self.unit.position(node))

    def error(self, message: str, node: Node, hint: str | None = None) -> SpecError:
        return SpecError([Diagnostic(message, self.place(node), hint)])

    def function(self, name: str = "") -> Node:
        """The one of this name, or else the last. The others are its helpers."""
        return next((f for f in self.functions if self.unit.spelling(f) == name), self.functions[-1])


def parameters(function: Node) -> list[Node]:
    return [child for child in function.children if child.kind == Kind.PARAMETER]


def require_same_signature(pattern: Side, left: Node, replacement: Side, right: Node) -> None:
    def differ(what: str, ours: Node, theirs: Node, there: str) -> SpecError:
        note = Note(f"in the pattern {there}", pattern.place(theirs))
        message = f"the two sides of a rule must have the same parameters and result, but {what}"
        return SpecError([Diagnostic(message, replacement.place(ours), notes=(note,))])

    for theirs, ours in zip(parameters(left), parameters(right), strict=False):
        old, new = pattern.unit.declaration(theirs), replacement.unit.declaration(ours)
        if old.name != new.name:
            raise differ(f"this one is called `{new.name}`", ours, theirs, f"it is `{old.name}`")
        if _passed(old.type) != _passed(new.type):
            raise differ(
                f"`{new.name}` is `{new.type.spelling}` here", ours, theirs, f"it is `{old.type.spelling}`"
            )
    if (count := len(parameters(right))) != (wanted := len(parameters(left))):
        raise differ(f"the replacement has {counted(count, 'parameter')}", right, left, f"there are {wanted}")
    old_result, new_result = pattern.unit.result_type(left), replacement.unit.result_type(right)
    if old_result.bare != new_result.bare:
        raise differ(
            f"the replacement returns `{new_result.bare}`", right, left, f"it is `{old_result.bare}`"
        )


def _passed(type_: Type) -> tuple[str, bool]:
    """What is left of a parameter's type once its qualifiers are dropped and an array is a pointer."""
    return (type_.element or type_).bare, bool(type_.element)

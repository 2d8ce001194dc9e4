"""Paths as users write about them: `ε` is the root, `.2.0` a field of a field, `φ^j` any j steps down."""

from __future__ import annotations

from dataclasses import dataclass

from rew.lang.flatten import field_parts, links
from rew.lang.interpret.terms import format_term
from rew.lang.types import Variant
from rew.paths.plan.ir import Elements, Handle, Place, Slice, Static, Term, Whole
from rew.paths.refine import Statement, Stem, Transfer
from rew.paths.stores import Path, Store
from rew.paths.trees import inline_at


@dataclass(frozen=True, slots=True)
class Notation:
    """A step is the number of a field, if all the store's constructors agree on it; else that of a child."""

    fields: tuple[int, ...] | None

    @staticmethod
    def of(store: Store) -> Notation:
        numberings = [
            tuple(number for number, member in enumerate(constructor.fields) for _ in links(member.type))
            for constructor in store.tags
        ]
        widest = max(numberings, key=len, default=())
        agreed = len(set(widest)) == len(widest) and all(own == widest[: len(own)] for own in numberings)
        return Notation(widest if agreed else None)

    def steps(self, path: Path) -> str:
        return "".join(f".{self.fields[child] if self.fields else child}" for child in path)

    def path(self, path: Path) -> str:
        return self.steps(path) or "ε"

    def stem(self, stem: Stem, whole: bool) -> str:
        repeat = self.steps(stem.repeat)
        power = f"{repeat}^k" if len(stem.repeat) == 1 else f"({repeat})^k" if repeat else ""
        return f"{self.steps(stem.head)}{power}{self.steps(stem.tail)}{'.φ^j' * whole}" or "ε"

    def statement(self, statement: Statement) -> str:
        if isinstance(statement, Transfer):
            stems = [statement.source, statement.destination]
        else:
            stems = [Stem(member) for member in (*statement.members, statement.members[0])]
        return " → ".join(self.stem(stem, statement.whole) for stem in stems)


def term(constant: Term) -> str:
    """Its fields are shown as the scalars that they flatten to."""
    scalars, children = iter(constant.fields), iter(constant.children)
    shown = [
        term(next(children)) if isinstance(part, Variant) else format_term(next(scalars).value, part)
        for part in field_parts(constant.constructor)
    ]
    return constant.constructor.name + f"({', '.join(shown)})" * bool(shown)


def place(at: Place) -> str:
    """An inline array goes by the name of its field."""
    if inline := inline_at(at.path):
        field = at.root.store.cells[inline.constructor][inline.cell].name
        return f"{place(Place(at.root, at.path[:-1]))}.{field}"
    return at.root.name + Notation.of(at.root.store).steps(at.path)


def elements(array: Elements) -> str:
    match array:
        case Whole(at):
            return place(at)
        case Handle(name):
            return name
        case Static():
            return "a constant"
    return f"{'a slice' if isinstance(array, Slice) else 'an element'} of {elements(array.array)}"

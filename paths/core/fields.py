"""One variable for each field that holds trees, however often it is read.

An element is taken from an array only if all that uses the array is seen. So `set(p.kids, i, f(p.kids[i]))`
must name one array, as it would after a pattern.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from rew.lang import program as source
from rew.lang.program import Pattern, Variable
from rew.lang.types import Constructor
from rew.paths.core.ir import Atom
from rew.paths.scoped import Scoped
from rew.paths.trees import trees

# One field of each of some constructors, by its position.
Field: TypeAlias = frozenset[tuple[Constructor, int]]


@dataclass(frozen=True, slots=True)
class Fields:
    """`read` has the fields of each value that have been read on the way here, so that it has them."""

    read: Scoped[Atom, dict[Field, Atom]] = field(default_factory=Scoped)

    def note(self, whole: Atom, which: Field, value: Atom) -> None:
        self.read.bind(whole, {**(self.read.get(whole) or {}), which: value})

    def surely(self, whole: Atom, which: Field) -> Atom | None:
        """The field, if the value is known to have it."""
        return next((value for own, value in (self.read.get(whole) or {}).items() if own <= which), None)

    def given(self, whole: Atom, which: Field) -> Atom | None:
        """The field, where the value has been found to have it."""
        return next((value for own, value in (self.read.get(whole) or {}).items() if which <= own), None)


def named(pattern: Pattern) -> Iterator[tuple[Variable, Field]]:
    """The variables that a constructor's pattern has for whole fields with trees."""
    if isinstance(pattern, source.Binding):
        yield from named(pattern.pattern)
    elif isinstance(pattern, source.ConstructorPattern):
        for position, part in enumerate(pattern.fields):
            if (
                isinstance(part, source.Binding)
                and isinstance(part.pattern, source.Wildcard)
                and trees(part.type)
            ):
                yield part.variable, frozenset({(pattern.constructor, position)})


def selected(match: source.Match) -> Field | None:
    """The field that it reads, if that is all that it does."""
    match match.clauses:
        case (source.Clause(pattern, None, source.Use(variable=result)),):
            found = list[tuple[Constructor, int]]()
            for each in pattern.alternatives if isinstance(pattern, source.OrPattern) else (pattern,):
                which = dict(named(each)).get(result)
                if not (which and isinstance(each, source.ConstructorPattern)):
                    return None
                if sum(not isinstance(part, source.Wildcard) for part in each.fields) > 1:
                    return None
                found += which
            return frozenset(found) if len(dict(found)) == len(found) else None
    return None

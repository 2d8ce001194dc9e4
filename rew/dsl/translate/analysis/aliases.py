"""Which lists a function may change.

Compiled code gives each variable a value of its own, where Python lets several share one list. The two agree
as long as no list is changed while something else can still see it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeAlias

from rew.dsl.translate.analysis.facts import Fact, Path, Shared, joined

State: TypeAlias = Mapping[str, Fact]  # Of each variable, at one point.


def gathered(items: Iterable[Fact]) -> Fact:
    """What holds of the elements of a list that has all these."""
    found = joined()
    for item in items:
        both = joined(found, item)
        found = both if found.reach.isdisjoint(item.reach) else both.marked(Shared.REPEATED)
    return found


def merged(*states: State | None) -> State | None:
    """The state where several ways meet. `None` is that of a way that nothing takes."""
    taken = [_renamed(state) for state in states if state is not None]
    names = dict.fromkeys(name for state in taken for name in state)
    return (
        {name: joined(*[state[name] for state in taken if name in state]) for name in names}
        if taken
        else None
    )


def _renamed(state: State) -> State:
    """Each mark becomes the set of places that have it. So it no longer says where a list was made, and two
    lists that swap variables in a loop stay apart."""
    places: dict[Hashable, set[tuple[str, Path]]] = defaultdict(set)
    for name, fact in state.items():
        for path, level in fact.levels():
            for mark in level.lists:
                places[mark].add((name, path))
    marks = {mark: mark if isinstance(mark, Shared) else frozenset(where) for mark, where in places.items()}
    if not marks:
        return state
    return {name: fact.remarked(lambda own: frozenset(marks[m] for m in own)) for name, fact in state.items()}


def sharer(state: State, name: str, depth: int, live: Iterable[str]) -> Shared | str | None:
    """Why the list that lies `depth` subscripts below a variable cannot be changed: a reason, or another of
    the `live` variables that may see it."""
    fact = state[name]
    for _ in range(depth):
        fact = fact.element
    if reason := next((reason for reason in Shared if reason in fact.lists), None):
        return reason
    seen = (other for other in sorted(live) if other in state and other != name)
    return next((other for other in seen if not fact.lists.isdisjoint(state[other].reach)), None)

"""The tests of a `Table` as one array of words, in the form that the runtime's `rew_follow_tests` reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import cgen

from rew.emit.c import declarations
from rew.paths.plan import ir as plan
from rew.paths.stores import Path

_HEADING, _PLACES = 5, 4096  # REW_TEST_NEXT and REW_TEST_PLACES


def _values(test: plan.Test) -> range:
    values = [value for value, _ in test.cases]
    return range(min(values), max(values) + 1) if values else range(0)


@dataclass(frozen=True, slots=True)
class Rows:
    """`starts` has where each test starts, and then where the last ends. `places` numbers those tested."""

    table: plan.Table
    name: str
    starts: Sequence[int]
    places: Mapping[Path, int]

    @staticmethod
    def of(table: plan.Table, name: str) -> Rows:
        starts = list(accumulate((_HEADING + len(_values(test)) + 1 for test in table.tests), initial=0))
        paths = dict.fromkeys(test.subject.place.path for test in table.tests)
        return Rows(table, name, starts, {path: n for n, path in enumerate(paths, 1)})

    @property
    def length(self) -> int:
        return self.starts[-1]

    def state(self, number: int) -> int:
        tests = self.table.tests
        if number >= len(tests):
            return (self.length + number - len(tests)) * _PLACES
        root, path = tests[number].subject.place.root, tests[number].subject.place.path
        return self.starts[number] * _PLACES + (
            self.places[path[:-1]] * root.store.arity + path[-1] if path else 0
        )

    def definition(self) -> cgen.Generable:
        words = declarations.Table("uint32_t", self.name)
        for test in self.table.tests:
            read, values, cases = test.subject, _values(test), dict(test.cases)
            plane = (read.type.bits // 8, read.plane.offset) if isinstance(read, plan.Load) else (0, 0)
            onward = (self.state(cases.get(value, test.default)) for value in (*values, values.stop))
            words.add(self.places[read.place.path], *plane, values.start, len(values), *onward)
        return declarations.described("The tests of a large match.", *words.definition())

"""Conflicts are exactly the pairs of instances in which one writes the word that the other reads."""

import random
from itertools import product

from rew.deps.conflicts import conflicts
from rew.paths.refine import Stem, Transfer

BOUND = 9


def random_stem(rng):
    head, repeat, tail = (tuple(rng.choices([0, 0, 0, 1], k=rng.randint(0, 3))) for _ in range(3))
    return Stem(head, repeat, tail) if repeat else Stem(head)


def test_conflicts_agree_with_comparing_the_words():
    rng = random.Random(2)
    statements = [Transfer(random_stem(rng), random_stem(rng), whole=rng.random() < 0.8) for _ in range(30)]
    expected = {
        (reader, k, writer, m)
        for (reader, a), (writer, b) in product(enumerate(statements), repeat=2)
        for k in range(BOUND if a.source.repeat else 1)
        for m in range(BOUND if b.destination.repeat else 1)
        if a.whole == b.whole and a.source.at(k) == b.destination.at(m)
    }
    found = {
        (c.reader, c.reads.first + n * c.reads.period, c.writer, c.writes.first + n * c.writes.period)
        for c in conflicts(statements)
        for n in range(BOUND)
    }
    assert len(expected) > 100
    assert {pair for pair in found if pair[1] < BOUND and pair[3] < BOUND} == expected

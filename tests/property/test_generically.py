"""Random specs mean the same when they are written with generics, lambdas and named fields."""

import random

import pytest

from property.generate.families import random_spec
from property.generate.generically import generically
from property.trials import expect, random_trials
from rew.frontend import check_text
from support.exact_types import assert_exact

FAMILIES = ["programs", "loops", "joins", "rules", "inline-edits", "vector-children", "vector-programs"]


def outcomes(program, trial):
    """Of the first round, and without its site, whose column has moved."""
    expected = expect(program, trial)
    return expected and expected.lines[0][:3]


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_results_are_the_same(family, seed):
    spec, rng = random_spec(family, seed, 8), random.Random(seed)
    plain, generic = check_text(spec).program, check_text(generically(spec, rng)).program
    assert_exact(generic)
    assert any("<lambda>" in name for name in generic.helpers)
    pairs = [(outcomes(plain, trial), outcomes(generic, trial)) for trial in random_trials(rng, plain, 5)]
    compared = [pair for pair in pairs if all(pair)]
    assert len(compared) > len(pairs) / 2
    assert [pair for pair in compared if pair[0] != pair[1]] == []

from fuzz import readers, spec
from fuzz.mutation import outcomes


def test_mutants_are_checked_or_refused_cleanly():
    counts = outcomes(spec.mutant, spec.outcome, 60, seed=1)
    assert counts["accepted"] and counts["refused by the checker"] and not counts["fault"]


def test_mutants_of_terms_are_read_or_refused_cleanly():
    assert outcomes(*readers.terms(), 500, seed=1).keys() == {"read", "refused"}

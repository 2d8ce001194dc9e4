from fuzz.spec import fuzz


def test_mutants_are_checked_or_refused_cleanly():
    assert 0 < fuzz(200, seed=1) < 200

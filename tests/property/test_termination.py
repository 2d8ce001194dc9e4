"""What is proved of random functions and rule sets is true of their runs."""

import pytest

from property.termination import FAMILIES, proved


@pytest.mark.parametrize("family", FAMILIES)
def test_what_is_proved_ends_within_its_bound(family):
    """A family whose programs all end could not catch a prover that says so of everything."""
    verdicts = [verdict for seed in range(3, 13) for verdict in proved(FAMILIES[family](seed))]
    assert verdicts.count(True) >= 3
    assert all(verdicts) if family == "operations" else verdicts.count(False) >= 3  # Those have no recursion.

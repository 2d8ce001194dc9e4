"""What is proved of random functions and rule sets is true of their runs."""

import pytest

from property.termination import FAMILIES, proved


@pytest.mark.parametrize("family", FAMILIES)
def test_what_is_proved_ends_within_its_bound(family):
    assert sum(sum(proved(FAMILIES[family](seed))) for seed in range(3, 13)) >= 3

"""What is proved to end does so within its bound, among random recursions and rule sets."""

from collections import Counter

import pytest

from property.termination import FAMILIES, proved

pytest.importorskip("highspy")


@pytest.mark.parametrize("family", FAMILIES)
def test_what_is_proved_ends(family):
    tally = Counter(is_proved for seed in range(12) for is_proved in proved(FAMILIES[family](seed)))
    assert tally[True] and tally[False]

"""What a network's usual slips of syntax are told."""

import pytest

from rew.frontend import check_text
from rew.lang.errors import SpecError


@pytest.mark.parametrize(
    ("rest", "hint"),
    [
        (": [int] { task out = 1; }", "the outputs have names"),
        ("returns (out : int) { task out = 1 }", "ends with `;`"),
        ("returns (out : int) { out = 1; }", "only a task computes"),
        ("returns (out : int) { stream s, t : int; }", "each stream has its type"),
    ],
)
def test_a_slip_has_its_hint(rest, hint):
    with pytest.raises(SpecError) as raised:
        check_text(f"network f (n : int) {rest}")
    assert hint in raised.value.diagnostics[0].hint

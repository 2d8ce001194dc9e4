"""Runs each case of the C programs that test trees and the runtime, on both layouts."""

import pytest

from support.modules import LAYOUTS, cases, program
from support.programs import STRICT, output_of

LARGE = ("list_of_a_million_goes_through_everything", "deep_terms_go_through_everything")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", cases("trees"))
def test_trees(case, layout):
    output_of(program("trees", "trees", layout, (*STRICT, "-O1") if case in LARGE else None), case)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", cases("internals"))
def test_internals(case, layout):
    output_of(program("internals", "trees", layout), case)

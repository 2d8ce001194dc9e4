"""Runs each case of the C programs that test trees and the runtime, on every layout."""

import pytest

from support.modules import program, runs
from support.programs import STRICT, output_of

LARGE = ("list_of_a_million_goes_through_everything", "deep_terms_go_through_everything")


@pytest.mark.parametrize(("case", "layout"), runs("trees"))
@pytest.mark.slow
def test_trees(case, layout):
    output_of(program("trees", "trees", layout, (*STRICT, "-O1") if case in LARGE else None), case)


@pytest.mark.parametrize(("case", "layout"), runs("internals"))
def test_internals(case, layout):
    output_of(program("internals", "trees", layout), case)

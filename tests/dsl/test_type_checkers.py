"""mypy and pyright see the real parameters and results of compiled functions."""

import runpy
import shutil
from pathlib import Path

import pytest

from support.checkers import marked_wrong, mypy, pyright

pytestmark = pytest.mark.slow

CALLS = Path(__file__).with_name("calls.py")


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_exactly_the_wrong_calls_are_errors(checker, tmp_path):
    shutil.copy(CALLS, tmp_path)
    output, errors = checker(tmp_path)
    assert errors == marked_wrong(CALLS), output


def test_the_results_are_what_the_checkers_say():
    for result, kind in runpy.run_path(str(CALLS))["right"]():
        assert isinstance(result, kind)

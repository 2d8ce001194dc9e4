"""The language page's examples do what they show, and its limits are the compiler's."""

import re

import pytest

from rew.frontend import check_file
from rew.lang import limits
from support.command import ROOT
from support.expectations import runs
from support.specs import evaluated

PAGE = (ROOT / "docs/language.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```rew\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("number", range(len(EXAMPLES)))
def test_example(number, tmp_path):
    path = tmp_path / "example.rew"
    path.write_text(EXAMPLES[number], encoding="utf-8")
    checked = check_file(path)
    assert runs(path) and not checked.warnings
    for call, expected in runs(path):
        assert evaluated(checked.program, *call) == expected


def test_limits():
    stated = re.findall(r"\| ([\d,]+)( MiB)? \|", PAGE)
    numbers = [int(digits.replace(",", "")) << (20 if unit else 0) for digits, unit in stated]
    assert sorted(numbers) == sorted(
        value for name, value in vars(limits).items() if name[0].isupper() and isinstance(value, int)
    )

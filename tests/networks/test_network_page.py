"""The examples of the page on networks do what they show."""

import re
import shlex

import pytest

from rew.frontend import check_text
from support.command import ROOT, rewc
from support.specs import evaluated

PAGE = (ROOT / "docs/networks.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```rew\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("text", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(text):
    checked = check_text(text)
    calls = re.findall(r"// run: (.*) => (.*)", text)
    assert calls and not checked.warnings
    for call, expected in calls:
        assert evaluated(checked.program, *shlex.split(call)) == expected


def test_what_prove_says(tmp_path):
    (tmp_path / "relay.rew").write_text(next(text for text in EXAMPLES if "network relay" in text))
    done = rewc("prove", "relay.rew", cwd=tmp_path)
    assert done.returncode == 1 and f"```text\n{done.stdout}```" in PAGE

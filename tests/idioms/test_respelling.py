"""Each spelling of an idiom is raised, and no program prints anything else afterwards, even a broken one.

`REW_IDIOM_SEEDS=100-200` in the environment tries those seeds.
"""

import os
import random
import re
from itertools import pairwise

import pytest

from property.generate.idioms import program, respelled
from property.generate.nests import nest
from support.raising import needs_blas, printed, remarks

FIRST, LAST = map(int, os.environ.get("REW_IDIOM_SEEDS", "1-1").split("-"))


@needs_blas
@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
@pytest.mark.parametrize("kind", [respelled, nest], ids=["idioms", "nests"])
def test_random_loops(kind, seed, tmp_path):
    draw = random.Random(seed)
    functions = [kind(draw, f"f{number}") for number in range(140)]
    text = program(functions)
    source, raised = tmp_path / "before.c", tmp_path / "after.c"
    source.write_text(text)
    said = remarks("blas", source, raised)
    by_name = {function.name: function for function in functions}

    before, after = printed(source, tmp_path), printed(raised, tmp_path)
    pairs = zip(before, (line for line in after if line != "called"), strict=True)
    changed = {old.split()[0]: old for old, new in pairs if old != new}
    assert not changed, "\n".join(line + "\n" + by_name[name].text for name, line in changed.items())

    calling = {line.split()[0] for previous, line in pairwise(after) if previous == "called"}
    assert len(calling) > 10
    missed = []
    for function in (f for f in functions if f.rule):
        remark = said[text[: text.index(function.text)].count("\n") + 5]
        if not re.match(f"raised to {function.rule}", remark) or function.name not in calling:
            missed.append(f"{function.rule}: {remark}\n{function.text}")
    assert not missed, "\n".join(missed)

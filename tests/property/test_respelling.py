"""Respelling a program changes neither its copies nor what `@inplace` would say."""

import random
import re

import pytest

from property.generate.families import random_spec
from property.generate.respell import RESPELLINGS, costs
from rew.frontend import check_text
from support.plans import case

WRITTEN = [
    "functions/avl",
    "functions/lists",
    "functions/search_tree",
    "functions/skew_heap",
    "costs/found_subtree",
]
RANDOM = [(family, seed) for family in ("programs", "calls", "parts", "joins") for seed in (1, 2)]


@pytest.mark.parametrize("layout", ["bfs", "linked"])
@pytest.mark.parametrize("origin", WRITTEN + RANDOM, ids=str)
def test_costs_stay_the_same(origin, layout):
    program = check_text(
        case(origin) if origin in WRITTEN else random_spec(*origin, 8), layout=layout
    ).program
    before = costs(program, program.functions)
    for name, respell in RESPELLINGS.items():
        respelled, same = respell(program, random.Random(f"{origin} {layout}"))
        assert costs(respelled, same) == {function: before[function] for function in same}, name


@pytest.mark.parametrize("origin", WRITTEN + RANDOM, ids=str)
def test_no_spelling_copies_on_counted(origin):
    spec = case(origin) if origin in WRITTEN else random_spec(*origin, 8)
    program = check_text(re.sub(r"@layout\(\w+\)", "", spec), layout="counted").program
    rng = random.Random(str(origin))
    for spelled, names in [
        (program, program.functions),
        *(each(program, rng) for each in RESPELLINGS.values()),
    ]:
        assert costs(spelled, names) == dict.fromkeys(names, ({}, True))


def test_a_change_of_cost_is_seen():
    spec = "type list = Nil | Cons(int, list)\nf (l : list) : list = rewrite l { _ -> Cons(0, l) }"
    program = check_text(spec, layout="linked").program
    lent = check_text(spec.replace("rewrite", "match"), layout="linked").program
    assert (costs(program, ["f"]), costs(lent, ["f"])) == ({"f": ({}, True)}, {"f": ({"KEPT": 1}, True)})

"""Independent calls that build or grow a tree run as tasks, and give what they would give in turn."""

import random
from functools import cache

import pytest

from property.differential import MODES, judge
from property.trials import random_trials
from rew.compiler import planned
from rew.frontend import check_text
from rew.lang.limits import with_deep_stack
from rew.paths.core.naming import definition_name
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from support.modules import LAYOUTS, PROGRAMS, program, runs
from support.plans import items_of
from support.programs import STRICT, output_of, require

BUILDERS = (PROGRAMS / "builders.rew").read_text()


@cache
def plans_of_builders(layout):
    return with_deep_stack(planned, check_text(BUILDERS, layout=layout).program).plans


@pytest.mark.parametrize("layout", LAYOUTS)
def test_natural_builders_fork(layout):
    plans = plans_of_builders(layout)
    forking = {
        definition_name(version.routine)
        for version, procedure in plans.procedures.items()
        if any(isinstance(item, plan.Fork) for item in traverse.items(procedure.body))
    }
    assert set(plans.entries) - forking == {
        "key",
        "twins",
        "stepped",
        "budded" if layout == "counted" else "checked",
    }


@pytest.mark.parametrize("layout", ["bfs", "linked"])
@pytest.mark.parametrize("name", ["listed", "paired", "tagged", "fanned", "cloned", "budded"])
def test_the_children_in_an_array_are_built_where_they_stay(name, layout):
    plans = plans_of_builders(layout)
    own = traverse.reached(plans.procedures, [plans.entries[name]])
    assert not [item for each in own for item in traverse.items(each.body) if isinstance(item, plan.Open)]


@pytest.mark.parametrize(
    "node",
    [
        "if x > k then Node(f(l, k), x, f(r, k)) else Node(l, x, f(r, k))",
        "Node(f(f(l, k), k), x, f(r, k))",
        "let s = Node(l, x, l) in Node(f(s, k - 1), x, f(r, k))",
    ],
    ids=["skips a subtree", "visits one twice", "shares one"],
)
def test_a_counted_rewrite_forks_only_if_it_visits_each_subtree_once(node):
    spec = f"""type tree = Empty | Node(tree, int, tree)
    f (t : tree, k : int) : tree = rewrite t {{
      | Empty -> Node(Empty, k, Empty)
      | Node(l, x, r) -> {node}
    }}"""
    assert not items_of(spec, plan.Fork, layout="counted")


@pytest.mark.parametrize(("layout", "mode"), [("bfs", "quick"), ("linked", "races"), ("counted", "races")])
@pytest.mark.slow
def test_tasks_agree_with_the_evaluator(layout, mode):
    require(MODES[mode].flags, MODES[mode].compiler)
    checked = check_text(BUILDERS, layout=layout).program
    verdict = judge(checked, list(random_trials(random.Random(1), checked, 3)), mode)
    assert not verdict.findings, "\n\n".join(map(str, verdict.findings[:3]))
    assert {"ok", "out-of-bounds", "divide-by-zero"} <= set(verdict.statuses)


@pytest.mark.parametrize(("case", "layout"), runs("building"))
def test_large_trees(case, layout):
    require(["-fopenmp"])
    output_of(program("building", "building", layout, (*STRICT, "-O0")), case, OMP_NUM_THREADS="3")

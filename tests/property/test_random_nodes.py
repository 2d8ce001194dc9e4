"""Random nodes do what the evaluator says at every tick, and broken ones are refused.

REW_NODE_SEEDS=100-200 runs other seeds.
"""

import os
import pickle
import random
import warnings

import pytest

import rew
from property.generate.random_nodes import broken_spec, random_spec, random_ticks
from rew.frontend import check_text
from rew.lang.interpret.values import Term
from rew.reactive.evaluator import Running
from support.modules import LAYOUTS
from support.specs import errors_of

SEEDS = range(*map(int, os.environ.get("REW_NODE_SEEDS", "0-3").split("-")))
TICKS = 24


def until_fault(step, ticks):
    """The outputs of each tick, and then the number of the tick that fails, if one does."""
    outputs = []
    try:
        for tick in ticks:
            outputs.append(tuple(step(tick)))
    except rew.DivideByZero as fault:
        outputs.append(fault.tick)
    return outputs


@pytest.mark.parametrize("seed", SEEDS)
def test_compiled_nodes_agree_with_the_evaluator(seed, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")
    (text, names), layout, rng = random_spec(seed, 6), LAYOUTS[seed % 3], random.Random(seed)
    program = check_text(text, layout=layout).program
    with warnings.catch_warnings(action="ignore", category=rew.SpecWarning):
        module = rew.compile(text, layout=layout)
    modes = {c.name: Term(c, ()) for c in program.variants["mode"].constructors}
    assert [node.name for node in program.machines] == names
    for node in program.machines:
        ticks = random_ticks(rng, TICKS)
        expected = until_fault(Running(program, node).step, [(*tick, modes[mode]) for *tick, mode in ticks])
        ticks = [(*tick, getattr(module, mode)()) for *tick, mode in ticks]
        states = [getattr(module, node.name).new()]

        def step(tick, states=states):
            states += [pickle.loads(pickle.dumps(states[-1]))] * (states[-1].ticks % 7 == 0)
            return states[-1].step(*tick)

        assert until_fault(step, ticks) == expected, node.name
        states[-1].reset()
        good = [outputs for outputs in expected if isinstance(outputs, tuple)]
        columns = [[tick[index] for tick in ticks[: len(good)]] for index in range(4)]
        assert list(zip(*states[-1].run(*columns), strict=True)) == good, node.name


@pytest.mark.parametrize("seed", SEEDS)
def test_broken_nodes_are_refused(seed):
    for number in range(24 * seed, 24 * seed + 24):
        text, word = broken_spec(number)
        errors = errors_of(text)
        assert len(errors) == 1 and word in errors[0].message, f"{number}: {errors}"

"""Compiled networks agree with the evaluator, and one that is proved runs to its end within its bound.

For more seeds: REW_NETWORK_SEEDS=100-200 pytest tests/property/test_random_networks.py
"""

import os
import random
from contextlib import suppress
from itertools import count, cycle, islice, product

import pytest
import z3

from property.differential import MODES, judge
from property.generate.random_networks import random_arguments, random_control, random_networks
from property.trials import Trial
from rew.frontend import check_text
from rew.lang.errors import Deadlock
from rew.lang.types import LAYOUT_NAMES
from rew.networks.evaluation import inputs_of
from rew.networks.network import network_of
from rew.networks.order import Run, Stopped
from rew.proofs.networks import search
from rew.proofs.networks.bounds import rough_bound
from rew.proofs.networks.check import check
from rew.proofs.networks.guards import Guards
from rew.proofs.networks.regions import OutOfReach
from rew.schedule.polynomial.algebra import polynomial, variable
from support.programs import require

SEEDS = range(*map(int, os.environ.get("REW_NETWORK_SEEDS", "0-3").split("-")))


def networks(program):
    return [(f, network) for f in program.functions.values() if (network := network_of(f))]


@pytest.mark.parametrize(
    ("seed", "mode"), list(zip(SEEDS, cycle(["sanitized", "races", "serial"]), strict=False))
)
def test_c_agrees_with_the_evaluator(seed, mode):
    require(MODES[mode].flags, MODES[mode].compiler)
    rng = random.Random(seed)
    program = check_text(random_networks(seed, 8), layout=LAYOUT_NAMES[(seed + seed // 3) % 3]).program
    trials = [Trial(f.name, random_arguments(rng)) for f, _ in networks(program) for _ in range(5)]
    verdict = judge(program, trials, mode)
    assert not verdict.findings, "\n\n".join(map(str, verdict.findings[:3]))
    assert verdict.statuses["ok"] > 5


def tasks_run(network, arguments):
    """By positions alone, so that no fault of a task can hide a deadlock. None if there is one."""
    run, found = Run(network, inputs_of(network, arguments)), 0
    try:
        for job in filter(None, run.jobs()):
            found += 1
            run.skip(job)
    except Stopped as stopped:
        assert isinstance(stopped.fault, Deadlock)
        return None
    return found


def controls(seed):
    return [each for n in range(6) for each in networks(check_text(random_control(6 * seed + n)).program)]


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_proved_runs_to_its_end(seed):
    """No witness is sought, so the prover has to fail by itself on each network that can deadlock."""
    proved = 0
    for function, network in networks(check_text(random_networks(seed, 6)).program) + controls(seed):
        try:
            bounds = check(network, search.find(network)).bound, str(rough_bound(network.body))
        except OutOfReach:
            continue
        proved += 1
        used = {each.position for each in network.inputs}
        ranges = (
            [*range(-5, 9), 33, 34],
            [*range(9), 17, 18],
            [[0] * n for n in (*range(7), 34)],
            [False, True],
        )
        for arguments in product(*(values if n in used else values[:1] for n, values in enumerate(ranges))):
            tasks = tasks_run(network, arguments)
            names = dict(zip(("n", "m", "xs", "loud"), arguments, strict=True), size=len)
            assert tasks is not None, (function.name, arguments)
            assert all(tasks <= eval(bound, names) + 1e-9 for bound in bounds), (function.name, arguments)
    assert proved


@pytest.mark.parametrize("seed", SEEDS)
def test_what_a_task_may_assume_is_true(seed):
    for (_, network), n, m in product(controls(seed), [-3, 0, 1, 4], [0, 3]):
        inputs = inputs_of(network, [n, m, [], n > 0])
        with suppress(Stopped):
            for job in islice(filter(None, (run := Run(network, inputs)).jobs()), 6):
                run.skip(job)
                fresh = (variable(f"x{k}") for k in count())
                known = {each: polynomial(value) for each, value in (inputs | job.counters).items()}
                (guards := Guards(known, fresh.__next__)).enter(network.body, job.task)
                names = {name: z3.Int(name) for fact in guards.facts for name in fact.variables}
                assert z3.Solver().check([eval(f"{fact} >= 0", names) for fact in guards.facts]) == z3.sat

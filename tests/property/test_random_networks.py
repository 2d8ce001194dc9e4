"""Compiled networks agree with the evaluator, and one that is proved runs to its end within its bound.

For more seeds: REW_NETWORK_SEEDS=100:200 pytest tests/property/test_random_networks.py
"""

import os
import random
from itertools import cycle, product

import pytest

from property.differential import MODES, judge
from property.random_networks import random_arguments, random_networks
from property.trials import Trial
from rew.frontend import check_text
from rew.lang.errors import Deadlock
from rew.lang.types import LAYOUT_NAMES
from rew.networks.evaluation import inputs_of
from rew.networks.network import network_of
from rew.networks.order import Run, Stopped
from rew.proofs.networks.bounds import rough_bound
from rew.proofs.networks.check import check
from rew.proofs.networks.regions import OutOfReach
from support.programs import require

SEEDS = range(*map(int, os.environ.get("REW_NETWORK_SEEDS", "0:3").split(":")))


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
    run, count = Run(network, inputs_of(network, arguments)), 0
    try:
        for job in filter(None, run.jobs()):
            count += 1
            run.skip(job)
    except Stopped as stopped:
        assert isinstance(stopped.fault, Deadlock)
        return None
    return count


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_proved_runs_to_its_end(seed):
    """No witness is sought, so the prover has to fail by itself on each network that can deadlock."""
    search = pytest.importorskip("rew.proofs.networks.search", exc_type=ImportError)
    proved = 0
    for function, network in networks(check_text(random_networks(seed, 8)).program):
        try:
            bounds = check(network, search.find(network)).bound, str(rough_bound(network.body))
        except OutOfReach:
            continue
        proved += 1
        used = {each.position for each in network.inputs}
        ranges = (
            [*range(-5, 9), 33, 34],
            [*range(9), 33, 34],
            [[0] * n for n in (*range(7), 34)],
            [False, True],
        )
        for arguments in product(*(values if n in used else values[:1] for n, values in enumerate(ranges))):
            count = tasks_run(network, arguments)
            names = dict(zip(("n", "m", "xs", "loud"), arguments, strict=True), size=len)
            assert count is not None, (function.name, arguments)
            assert all(count <= eval(bound, names) + 1e-9 for bound in bounds), (function.name, arguments)
    assert proved

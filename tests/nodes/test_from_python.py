"""States of nodes in Python."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import rew
from support.modules import PROGRAMS


@pytest.fixture(scope="module")
def spec():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFLAGS", "-O0")
        yield rew.load(PROGRAMS / "nodes.rew")


def test_steps_runs_and_resets(spec):
    state = spec.shares.new()
    assert state.step(1) == (12, False) and state.step(x=2) == (18, True)
    sums, odds = state.run(np.array([3, 4]))
    assert (sums.tolist(), odds.tolist(), state.ticks) == ([22, 25], [False, True], 4)
    assert len(state.run([])[0]) == 0
    state.reset()
    assert (state.ticks, state.step(4)) == (0, (3, False))
    assert spec.naturals.new().run(3).tolist() == [0, 1, 2] and spec.naturals.new().step() == 0


def test_strings_arrays_and_trees(spec):
    texts, sums = spec.joined.new().run(["a", "bc"], [1, 2])
    assert (list(texts), sums.tolist()) == (["a", "abc"], [3, 6])
    state, leaf = spec.delayed.new(), spec.tree.parse("Node(Empty, 1, Empty)")
    assert [str(tree) for tree in state.run([leaf, leaf])] == ["Empty", str(leaf)]
    assert state.step(spec.tree.new()) == leaf


def test_a_fault_names_its_tick(spec):
    state = spec.risky.new()
    state.step(1)
    with pytest.raises(rew.DivideByZero, match="tick 2") as raised:
        state.run([1, 0, 1])
    assert (raised.value.tick, state.ticks, state.partial) == (2, 2, False)
    state.step(2)
    with pytest.raises(rew.DivideByZero, match="tick 3"):
        state.step(3)
    for each in state, pickle.loads(pickle.dumps(state)):
        assert each.partial
        with pytest.raises(rew.BadInput, match="reset"):
            each.step(1)
        each.reset()
        assert each.step(3) == 6


def test_limits_are_those_of_the_trees(spec):
    state = copy.copy(spec.both.new(limit=7))
    with pytest.raises(rew.TooDeep, match="tick 3"):
        state.run(range(10))


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_copy_goes_its_own_way(spec, copied):
    state = spec.both.new()
    state.run([1, 2, 1])
    other = copied(state)
    assert (other.step(3), state.step(1), other.ticks) == ((3, 4), (2, 4), 4)


def test_a_stored_state_goes_on(monkeypatch):
    """The pickle is of `mixed` in its own spec, after the ticks 1, 2 and 1. Never renew it."""
    monkeypatch.setenv("CFLAGS", "-O0")
    state = pickle.loads(Path(__file__).with_name("stored_state.pickle").read_bytes())
    assert state.ticks == 3
    distinct, sum_, last, all_, odd = state.step(5)
    assert (distinct, sum_, last.tolist(), all_.tolist(), odd) == (3, 9, [1, 5], [1, 2, 1, 5], True)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda spec: spec.shares(1), r"shares\.new\(\)"),
        (lambda spec: spec.shares.new().step(), r"shares\.step\(x\)"),
        (lambda spec: spec.shares.new().step("1"), "`x`"),
        (lambda spec: spec.shares.new().run(1), r"shares\.run needs"),
        (lambda spec: spec.joined.new().run(["a"], [[1], [2]]), "length"),
        (lambda spec: spec.naturals.new().run(-1), "number of ticks"),
    ],
)
def test_mistakes(spec, mistake, words):
    with pytest.raises(rew.BadInput, match=words):
        mistake(spec)


def test_an_extern_runs_once_a_tick_and_cannot_step_its_own_state(monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")
    text = """
        extern log : int -> int
        node f (x : int) returns (y : int) { c = x > 0; y = merge c { |true -> log(x when c) |false -> 0 }; }
    """
    seen = []

    def log(x):
        seen.append(x)
        return state.step(1) if x == 9 else x

    state = rew.compile(text, externs={"log": log}).f.new()
    assert state.run([1, 0, 2]).tolist() == [1, 0, 2] and seen == [1, 2]
    with pytest.raises(rew.BadInput, match="middle of a tick"):
        state.step(9)
    assert (state.step(3), state.ticks) == (3, 4)


def test_a_node_that_is_used_as_a_state_says_how_to_make_one(spec):
    with pytest.raises(AttributeError, match=r"`shares.new\(\)` makes a state"):
        spec.shares.step(1)
    with pytest.raises(rew.BadInput, match="`step` runs a single one"):
        spec.shares.new().run(1)

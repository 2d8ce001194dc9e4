"""The generated C agrees with the evaluator on random specs, and these checks fail when they should."""

import random
from dataclasses import replace

import pytest

from property.differential import MODES, judge, judge_seed
from property.shrink import Shrinker
from property.trials import Trial, expect, random_trials
from rew.deps.conflicts import conflicts
from rew.frontend import check_text
from rew.lang.types import LAYOUT_NAMES
from support.command import ROOT
from support.expectations import runs
from support.plans import scratch_of
from support.programs import module_of, require

REGRESSIONS = sorted(ROOT.glob("tests/cases/regressions/*.rew"))
ROTATION = """type tree = Empty | Node(tree, int, tree)
rotate (t : tree) : tree = rewrite t {
  | Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c))
  | _ -> t
}
"""


def assert_sound(verdict):
    assert not verdict.findings, "\n\n".join(map(str, verdict.findings[:3]))
    assert verdict.statuses["ok"] > 5 * verdict.statuses["out of room"]


def judge_text(spec, mode, layout="bfs"):
    require(MODES[mode].flags, MODES[mode].compiler)
    program = check_text(spec, layout=layout).program
    return judge(program, list(random_trials(random.Random(0), program, 30)), mode)


@pytest.mark.parametrize(
    ("family", "seed", "layout", "mode"),
    [
        ("clauses", 7, "bfs", "quick"),
        pytest.param("clauses", 2, "bfs", "sanitized", marks=pytest.mark.slow),
        pytest.param("clauses", 3, "bfs", "races", marks=pytest.mark.slow),
        ("clauses", 4, "linked", "quick"),
        pytest.param("scalars", 1, "bfs", "sanitized", marks=pytest.mark.slow),
        pytest.param("loops", 1, "bfs", "races", marks=pytest.mark.slow),
        pytest.param("loops", 2, "linked", "sanitized", marks=pytest.mark.slow),
        pytest.param("programs", 1, "bfs", "sanitized", marks=pytest.mark.slow),
        pytest.param("programs", 2, "bfs", "serial", marks=pytest.mark.slow),
        pytest.param("programs", 3, "linked", "sanitized", marks=pytest.mark.slow),
        ("calls", 7, "linked", "quick"),
        pytest.param("calls", 1, "bfs", "tuned", marks=pytest.mark.slow),
        ("splits", 1, "bfs", "quick"),
        pytest.param("splits", 2, "linked", "sanitized", marks=pytest.mark.slow),
        ("parts", 1, "bfs", "quick"),
        ("parts", 2, "linked", "quick"),
        ("joins", 1, "bfs", "quick"),
        pytest.param("joins", 2, "linked", "sanitized", marks=pytest.mark.slow),
        ("nesting", 1, "bfs", "quick"),
        ("rules", 1, "bfs", "quick"),
        ("rules", 2, "linked", "quick"),
        pytest.param("clauses", 7, "counted", "sanitized", marks=pytest.mark.slow),
        pytest.param("loops", 3, "counted", "races", marks=pytest.mark.slow),
        pytest.param("programs", 4, "counted", "sanitized", marks=pytest.mark.slow),
        pytest.param("calls", 2, "counted", "races", marks=pytest.mark.slow),
        pytest.param("splits", 3, "counted", "races", marks=pytest.mark.slow),
        pytest.param("parts", 3, "counted", "tuned", marks=pytest.mark.slow),
        pytest.param("joins", 1001, "counted", "sanitized", marks=pytest.mark.slow),
        pytest.param("rules", 3, "counted", "sanitized", marks=pytest.mark.slow),
        pytest.param("inline-edits", 1, "bfs", "sanitized", marks=pytest.mark.slow),
        ("inline-children", 1, "bfs", "quick"),
        ("inline-children", 2, "linked", "quick"),
        ("inline-programs", 1, "counted", "quick"),
        pytest.param("vector-edits", 1, "counted", "sanitized", marks=pytest.mark.slow),
        ("vector-children", 1, "counted", "quick"),
        ("vector-programs", 1, "bfs", "quick"),
        ("vector-kernels", 1, "bfs", "quick"),
        ("inline-building", 2, "bfs", "quick"),
        pytest.param("vector-building", 2, "counted", "races", marks=pytest.mark.slow),
        ("generic", 1, "bfs", "quick"),
        ("generic", 2, "linked", "quick"),
        pytest.param("generic", 3, "counted", "sanitized", marks=pytest.mark.slow),
    ],
)
def test_c_agrees_with_the_evaluator(family, seed, layout, mode):
    require(MODES[mode].flags, MODES[mode].compiler)
    assert_sound(judge_seed(family, seed, layout, mode)[1])


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
@pytest.mark.parametrize("path", REGRESSIONS, ids=lambda path: path.stem)
def test_regression(path, layout):
    program = check_text(path.read_text(), layout=layout).program
    written = {Trial(name, tuple(arguments)): shown for (name, *arguments), shown in runs(path)}
    for trial, shown in written.items():
        [(status, result, *_)] = expect(program, trial).lines
        assert shown == (result or f"fails {status}")
    assert_sound(judge(program, [*written, *random_trials(random.Random(0), program, 8)], "quick"))


def test_moves_that_are_too_intricate_go_by_way_of_scratch(monkeypatch):
    monkeypatch.setattr("rew.paths.lower.memory.arrange.is_intricate", lambda moves, arity: len(moves) > 1)
    spec, verdict = judge_seed("clauses", 5, "bfs", "quick")
    assert "too intricate" in "".join(scratch_of(spec, None))
    assert_sound(verdict)


@pytest.mark.parametrize(
    ("family", "seed", "layout"),
    [
        ("rules", 3, "linked"),
        ("rules", 4, "bfs"),
        ("clauses", 6, "linked"),
        ("programs", 4, "bfs"),
        ("rules", 5, "counted"),
    ],
)
def test_small_specs_compiled_as_very_large_ones_are(family, seed, layout, monkeypatch):
    monkeypatch.setattr("rew.deps.optimise.outline.MOST_REARRANGES", 0)
    monkeypatch.setattr("rew.deps.optimise.tabulate.FEWEST_TESTS", 1)
    monkeypatch.setattr("rew.emit.functions.statements.DEEPEST_INDENT", 1)
    spec, verdict = judge_seed(family, seed, layout, "quick")
    assert "rew_follow_tests(&" in module_of(spec, layout=layout).source
    assert_sound(verdict)


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
def test_ways_that_are_joined_at_any_price(layout, monkeypatch):
    monkeypatch.setattr("rew.paths.lower.blocks.MOST_GROWTH", 0)
    assert_sound(judge_seed("joins", 3, layout, "quick")[1])


def test_a_reversed_dependence_is_found_and_shrunk(monkeypatch):
    def reversed_conflicts(statements):
        return tuple(
            replace(c, reader=c.writer, writer=c.reader, reads=c.writes, writes=c.reads)
            for c in conflicts(statements)
        )

    monkeypatch.setattr("rew.compiler.conflicts", reversed_conflicts)
    spec = f"{ROTATION}unrelated (x : int) : int = x + 1\n"
    finding = judge_text(spec, "quick").findings[0]
    case = Shrinker(spec, finding, "bfs", "quick").shrink(seconds=0)
    assert "// run: rotate" in case
    assert "unrelated" not in case


@pytest.mark.parametrize("children", ["a, note(x), b", "b, note(x), a"], ids=["map", "tasks"])
def test_a_race_is_found(children):
    """`note` writes to a log, so to call it pure is a lie that makes the threads race."""
    spec = f"""type tree = Empty | Node(tree, int, tree)
extern pure note : int -> int
noted (t : tree) : tree = rewrite t {{
  | Empty -> Empty
  | Node(l, x, r) -> let a = noted(l) in let b = noted(r) in Node({children})
}}
"""
    assert any("data race" in finding.detail for finding in judge_text(spec, "races").findings)


@pytest.mark.parametrize(
    ("skipped", "flaw"),
    [
        ("paths.lower.memory.arrange.unshare", "has changed"),
        ("emit.layouts.counted.rearrange.Rearranging.give_up", "is lost"),
    ],
)
def test_a_write_to_a_shared_node_and_a_lost_one_are_found(skipped, flaw, monkeypatch):
    monkeypatch.setattr(f"rew.{skipped}", lambda *_: [])
    spec = """type list = Nil | Cons(int, list)
bump (xs : list) : list = rewrite xs { | Cons(x, rest) -> Cons(x + 1, rest) | Nil -> Nil }
pop (xs : list) : list = rewrite xs { | Cons(_, rest) -> rest | Nil -> Nil }
"""
    assert any(flaw in finding.detail for finding in judge_text(spec, "quick", "counted").findings)


def test_a_trial_that_takes_too_long_is_left_out():
    program = check_text("count (n : int) : int = if n == 0 then 0 else count(n - 1)").program
    assert expect(program, Trial("count", ("9",))).lines == [("ok", "0", "", " ")]
    assert expect(program, Trial("count", ("9000",))) is None

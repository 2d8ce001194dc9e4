"""The C grows in proportion to the spec, and loops run in constant space."""

import runpy

import pytest

from rew.compiler import compile_program, lowering
from rew.frontend import check_text
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.stores import stores_of
from support.command import ROOT, rewc
from support.plans import both_agree
from support.specs import TREE

SHAPES = runpy.run_path(ROOT / "benchmarks/shapes.py")["SHAPES"]


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.__name__)
@pytest.mark.slow
def test_c_grows_like_the_text(shape):
    specs = [shape(max(SHAPES[shape] // 8, 5) * times) for times in (1, 2, 4)]
    text = [len(spec) for spec in specs]
    lines = [compile_program(check_text(spec).program, name="m").source.count("\n") for spec in specs]
    early, late = ((lines[n + 1] - lines[n]) / (text[n + 1] - text[n]) for n in (0, 1))
    assert late <= 1.4 * early


@pytest.mark.parametrize("layout", ["bfs", "linked"])
@pytest.mark.parametrize("count", [4, 18])
def test_each_conditional_rotation_is_one_rearrangement(count, layout):
    turn = "match t { | Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c)) | _ -> t }"
    lets = "".join(f"let t = if k % {n + 2} == 0 then {turn} else t in " for n in range(count))
    spec = f"{TREE}@inplace f (t : tree, k : int) : tree = rewrite t {{ _ -> {lets}t }}"
    program = check_text(spec, layout=layout).program
    (procedure,) = lowering(program, stores_of(program)).plans.procedures.values()
    steps = sum(isinstance(item, plan.Rearrange) for item in traverse.items(procedure.body))
    assert steps <= count + 3  # The last is fused with the one before it, on each of its three ways.
    both_agree(spec, "f", [["Node(" * 4 + "Empty" + ", 1, Empty), 2, Empty)" * 2, "12"]], layout)


def test_a_call_under_a_constructor_and_a_branch_is_a_tail_call(tmp_path):
    spec = """@layout(linked) type list = Nil | Cons(int, list)
    range (a : int, b : int) : list = if a >= b then Nil else Cons(a, range(a + 1, b))
    until (l : list) : list = match l { Nil -> Nil | Cons(x, r) -> Cons(x, if x < 0 then Nil else until(r)) }
    last (l : list) : int = match l { | Cons(x, Nil) -> x | Cons(_, r) -> last(r) | Nil -> 0 }
    f (n : int) : int = last(until(range(0, n)))"""
    (tmp_path / "spec.rew").write_text(spec)
    assert rewc("run", tmp_path / "spec.rew", "f", "3000000").stdout == "2999999\n"


def test_mutual_tail_calls_with_fresh_trees_need_no_stack():
    assert rewc("run", ROOT / "tests/cases/costs/tail_calls.rew", "rounds", "3", "1000000").stdout == "3\n"

"""What arrays and loops cost: where they are updated, what is copied, and which checks are left."""

import platform
import re
import subprocess

import pytest

from rew.compiler import check_costs
from rew.frontend import check_text
from rew.lang.errors import SpecError
from rew.lang.types import LAYOUT_NAMES
from rew.paths.core.naming import is_loop
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import array_places
from support.plans import both_agree, explained, plan_of
from support.programs import module_files, require

QUAD = "type quad = Nil | Quad(int, [quad; 4])\n"
LEAF = "Quad(1, [Nil, Nil, Nil, Nil])"
SOME = f"Quad(0, [Nil, {LEAF}, Quad(2, [{LEAF}, Nil, Nil, {LEAF}]), Nil])"
PAGE = "type page = Page(keys: [int; ..40], name: [u8; 4])\n"
BAG = "type bag = Bag(items: [int], name: str)\n"


def reached(spec, layout="bfs"):
    done, procedure = plan_of(spec, layout=layout)
    return traverse.reached(done.plans.procedures, [procedure.version])


def items(spec, kind, layout="bfs"):
    return [i for each in reached(spec, layout) for i in traverse.items(each.body) if isinstance(i, kind)]


def checks_in_loops(spec):
    """How many each loop has."""
    loops = (each for each in reached(spec) if is_loop(each.version.routine))
    return sorted(sum(isinstance(i, plan.Check) for i in traverse.items(loop.body)) for loop in loops)


def notes(spec, layout="bfs"):
    return [note.message for note in check_costs(check_text(spec, layout=layout).program)]


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
@pytest.mark.parametrize(
    "kids",
    [
        "set(kids, i % 4, f(kids[i % 4], i / 4))",
        "let j = i % 4 in let kid = f(kids[j], i / 4) in set(kids, j, kid)",
        "for j in 0 .. len(kids) with kids = kids { if j == i then set(kids, j, f(kids[j], 0)) else kids }",
        "[if i > 0 then f(kid, i - 1) else kid for kid in kids]",
        "[f(kids[j], len(kids) - j) for j in 0 .. len(kids)]",
        "set(kids, if i < 0 then 0 else i % len(kids), f(kids[if i < 0 then 0 else i % len(kids)], i / 4))",
    ],
    ids=["direct", "named", "loop", "comprehension", "by index", "chosen twice"],
)
@pytest.mark.slow
def test_a_child_is_rewritten_where_it_is(kids, layout):
    spec = f"""{QUAD}@inplace
    f (t : quad, i : int) : quad = rewrite t {{ | Nil -> Nil | Quad(n, kids) -> Quad(n + 1, {kids}) }}"""
    assert (notes(spec, layout), items(spec, plan.Open, layout)) == ([], [])
    assert not any(step.arrivals or step.moves for step in items(spec, plan.Rearrange, layout))
    both_agree(spec, "f", [[SOME, "2"], [LEAF, "2"]], layout)


def test_a_child_that_is_chosen_at_run_time_moves_by_a_schedule():
    spec = f"{QUAD}f (t : quad, i : int) : quad = rewrite t {{ | Quad(_, kids) -> kids[i] | Nil -> Nil }}"
    clause = explained(spec)[0].clauses[0]
    (moved,) = clause.permutes
    assert any(orbit.conflicts for orbit in moved.schedule) and not clause.scratch
    assert both_agree(spec, "f", [[SOME, "2"]]) == [f"Quad(2, [{LEAF}, Nil, Nil, {LEAF}])"]


@pytest.mark.parametrize("types", [PAGE, BAG], ids=["bounded", "vector"])
@pytest.mark.parametrize(
    "changed",
    [
        "set(xs, 0, k)",
        "push(xs, k)",
        "insert_at(xs, rank(xs, k), k)",
        "remove_at(xs, 1)",
        "xs ++ [k, k]",
        "push(set(xs, 1, xs[0]), k)",
        "for i in 0 .. len(xs) with xs = xs { set(xs, i, xs[i] * k) }",
    ],
)
def test_an_update_at_the_last_use_copies_nothing(types, changed):
    name, constructor = re.match(r"type (\w+) = (\w+)", types).groups()
    spec = f"""{types}@inplace
    f (t : {name}, k : int) : {name} = rewrite t {{ {constructor}(xs, s) -> {constructor}({changed}, s) }}"""
    assert notes(spec) == []
    assert [
        fill for fill in items(spec, plan.Fill) if not fill.appends and fill.source and is_old(fill)
    ] == []


def is_old(fill):
    return any(place.root.kind == "owned" for place in array_places(fill.source))


def test_an_array_that_is_still_needed_is_copied_with_a_note():
    spec = "f (n : int) : ([int], [int]) = let xs = [i for i in 0 .. n] in (set(xs, 0, 9), xs)"
    assert [note.partition(";")[0] for note in notes(spec)] == [
        "`xs` is copied, since it is changed while it is still needed"
    ]
    assert both_agree(spec, "f", [["2"]]) == ["([9, 1], [0, 1])"]
    with pytest.raises(SpecError, match="is @inplace"):
        notes(f"@inplace\n{spec}")


def test_an_array_with_a_bound_never_allocates():
    spec = """f (xs : [int]) : int =
      let best = for x in xs with best = [] {
        insert_at(best, rank(best, x), x)[0 .. min(len(best) + 1, 3)]
      } in
      for x in sort_by(best, \\x -> -x) with sum = 0 { 10 * sum + x }"""
    done, procedure = plan_of(spec)
    assert not done.effects.summaries[procedure.version].grows
    assert both_agree(spec, "f", [["[5, 9, 1, 7, 2]"]]) == ["521"]


@pytest.mark.parametrize(
    ("body", "checks"),
    [
        ("for i in 0 .. len(xs) with s = 0 { s + xs[i] }", [0]),
        ("let n = len(xs) in for i in 0 .. n with s = 0 { s + xs[i] * xs[i] }", [0]),
        ("for i in 0 .. len(xs) with s = 0 { s + xs[i] * ys[i] }", [0, 1]),
        ("for i in 1 .. len(xs) - 1 with s = 0 { s + xs[i + 1] - xs[i - 1] }", [0, 2]),
        ("for i in 0 .. len(xs) with s = 0 { s + ys[xs[i]] }", [1]),
    ],
    ids=["own length", "named length", "another array", "neighbours", "gather"],
)
def test_checks_that_the_range_settles_leave_the_loop(body, checks):
    """Where a test before the loop settles them, a second loop is kept to find the fault."""
    spec = f"f (xs : [int], ys : [int]) : int = {body}"
    assert checks_in_loops(spec) == checks
    both_agree(spec, "f", [["[2, 0, 1]", "[4, 5, 6]"], ["[]", "[4, 5, 6]"]])


VECTOR_LOOPS = {
    "saxpy": "(a : f32, xs : [f32], ys : [f32]) : [f32] = [a * xs[i] + ys[i] for i in 0 .. len(xs)]",
    "dot": "(xs : [i32], ys : [i32]) : i32 = for i in 0 .. len(xs) with s = 0 { s + xs[i] * ys[i] }",
    "relu": "(xs : [float]) : [float] = [max(x, 0.0) for x in xs]",
    "least": "(xs : [float], ys : [float]) : [float] = [min(xs[i], ys[i]) for i in 0 .. len(xs)]",
    "blur": "(xs : [float]) : [float] = [xs[i - 1] + xs[i] + xs[i + 1] for i in 1 .. len(xs) - 1]",
    "above": "(xs : [i32], k : i32) : int = for x in xs with n = 0 { if x > k then n + 1 else n }",
    "sums": "(m : [[int]]) : [int] = [for x in row with s = 0 { s + x } for row in m]",
    "twice": """(p : page) : page = rewrite p {
      Page(xs, s) -> Page(for i in 0 .. len(xs) with xs = xs { set(xs, i, 2 * xs[i]) }, s) }""",
    "shout": """(b : bag) : bag = rewrite b {
      Bag(xs, s) -> Bag(xs, for i in 0 .. len(s) with s = s { set(s, i, s[i] - 32) }) }""",
}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names a processor")
@pytest.mark.slow
def test_loops_vectorise(tmp_path):
    require(compiler="gcc")
    spec = PAGE + BAG + "\n".join(f"{name} {rest}" for name, rest in VECTOR_LOOPS.items())
    for name, text in (files := module_files(spec)).items():
        (tmp_path / name).write_text(text)
    flags = "-O2", "-ftree-vectorize", "-march=haswell", "-fopt-info-vec-optimized", "-S"
    said = subprocess.run(["gcc", *flags, "spec.c"], cwd=tmp_path, capture_output=True, text=True, check=True)
    lines, found = files["spec.c"].splitlines(), set()
    for number in re.findall(r"spec\.c:(\d+):\d+: optimized: loop vectorized", said.stderr):
        heading = next(line for line in reversed(lines[: int(number)]) if line[:1].isalpha())
        found.update(re.findall(r"spec__([a-z]+)__loop", heading))
    assert found == set(VECTOR_LOOPS)


def test_a_search_that_backtracks_fetches_large_children_and_a_traversal_does_not():
    types = "@layout(counted)\ntype tree = Leaf([int; ..30]) | Split(int, tree, tree)\n"
    head = "f (t : tree, k : int) : int = match t { | Leaf(xs) -> len(xs) | Split(cut, l, r) ->"
    search = f"{types}{head} let n = f(l, k) in if n + cut < k then n * f(r, k) else n }}"
    assert [(step.place.path, step.lines) for step in items(search, plan.Fetch)] == [((0,), 4), ((1,), 4)]
    assert items(f"{types}{head} f(l, k) * 3 - f(r, k) }}", plan.Fetch) == []
    assert both_agree(search, "f", [["Split(1, Leaf([1, 2]), Leaf([3, 4, 5]))", "9"]]) == ["6"]


def test_a_loop_that_copies_the_children_which_it_reads_is_noted():
    spec = """type bush = Twig | Bush([bush; ..8])
    f (t : bush) : bush = rewrite t {
      | Bush(kids) -> Bush([kids[len(kids) - 1 - i] for i in 0 .. len(kids)])
      | Twig -> t
    }"""
    assert ["lies in another array" in note for note in notes(spec)] == [True]


def test_an_array_is_itself_again_after_a_map_of_it_by_index():
    spec = f"""{QUAD}f (t : quad) : quad = match t {{
      | Quad(n, kids) -> let new = [Quad(j, [kids[j], Nil, Nil, Nil]) for j in 0 .. len(kids)] in
          Quad(n, set(new, 0, kids[1]))
      | Nil -> Nil
    }}"""
    both_agree(spec, "f", [(SOME,)])

import json

from rew.explain import explain
from rew.frontend import check_text
from support.plans import case, explained
from support.programs import module_of
from support.specs import TREE

RIGHT = """right (t : tree) : tree = rewrite t {
  | Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c))
  | _ -> t
}"""


def test_the_text_of_a_pull_up():
    text = explain(check_text(case("moves/pull_up")).program, None, "text")
    assert "line 5: Node(a, i, Node(b, j, c)) -> Node(b, j, c)" in text
    assert ".2.2^k.0.φ^j → .2^k.0.φ^j" in text and "S0[j, k] before S0[j, k + 1]" in text
    assert "parallel for (j, tile)" in text and "drop a: .0 → ⊥" in text


def test_a_rotation_goes_down_one_spine_and_up_the_other():
    (function,) = json.loads(explain(check_text(case("moves/rotations")).program, "right", "json"))[
        "functions"
    ]
    (permute,) = function["clauses"][0]["permutes"]
    assert [(move["name"], move["text"]) for move in permute["moves"]] == [
        ("a", ".0.0 → .0"),
        ("b", ".0.2 → .2.0"),
        ("c", ".2 → .2.2"),
    ]
    times = [statement["time"].split(", ")[:2] for statement in permute["schedule"][0]["statements"]]
    assert times == [["(j", "-k"], ["(j", "0"], ["(j", "k"]]


def test_paths_count_children_where_constructors_disagree_on_their_fields():
    (function,) = explained(case("moves/arities"), "shrink")
    (permute,) = function.clauses[0].permutes
    assert permute.steps == "children" and permute.moves[0].text == ".2 → ε"


def test_a_function_comes_with_the_versions_that_it_calls():
    versions = explained(case("functions/search_tree"), "before_and_after")
    assert [(version.version, version.public) for version in versions] == [
        ("before_and_after: rewrites t", True),
        ("total: reads t", True),
        ("scale: reads t, builds its result", False),
    ]


def kernel_of(spec, function):
    """The report on a function's first rearrange, and its C."""
    first, *_ = (each for clause in explained(spec, function)[0].clauses for each in clause.permutes)
    return first, module_of(spec).source


def test_the_small_case_and_the_layered_loops_are_those_of_the_c():
    rotation, source = kernel_of(f"{TREE}{RIGHT}", "right")
    assert len(rotation.small[1:]) == source.count("rew_bfs_move_few(&") > 0
    copies = [line for line in rotation.layered if "→" in line]
    assert len(copies) == source.count("_move_layer(t, ") > 0
    assert any(".0.0 → .0" in line for line in copies)


def test_a_kernel_without_shortcuts_is_reported_without_them(monkeypatch):
    monkeypatch.setattr("rew.schedule.kernels.MOST_SHORTCUTS", 0)
    rotation, source = kernel_of(f"{TREE}{RIGHT}", "right")
    assert rotation.schedule and not (rotation.small or rotation.layered or "_layered" in source)


def test_a_list_has_no_schedule():
    spec = "type list = Nil | Cons(int, list)\npop (l : list) : list = rewrite l { Cons(_, r) -> r | _ -> l }"
    pop, source = kernel_of(spec, "pop")
    assert not pop.schedule and "memmove" in pop.parallel and "rew_list_shift(t, " in source


def test_a_probe_is_reported_as_a_part_of_its_sweep():
    spec = "f (t : tree) : bool = match t { | Empty -> false | Node(l, x, r) -> x == 0 || f(l) || f(r) }"
    (function,) = explained(TREE + spec)
    assert function.compiled == (
        "a recursion if that ends early",
        "otherwise a fold by ||: a parallel reduction over the planes (vector)",
    )

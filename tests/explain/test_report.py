import json

from rew.explain import explain
from rew.lang.frontend import check_text
from support.plans import case, explained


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

"""What is said of a node that is wrong."""

import pytest

from rew.compiler import compile_program
from rew.frontend import check_text
from rew.lang.errors import SpecError
from support.specs import TREE, errors_of, result_of

PRELUDE = "type mode = Slow | Fast | Off\nnode late (x : int) returns (y : int) { y = 0 fby x; }\n"


def node(body):
    return f"{PRELUDE}node f (x : int, c : bool, m : mode) returns (y : int) {{ {body} }}"


@pytest.mark.parametrize(
    ("body", "place", "words"),
    [
        ("y = x when c;", None, "clock"),
        ("y = merge c { | true -> x | false -> 0 };", None, "clock"),
        ("y = merge c { | true -> x when !c | false -> x when c };", None, "clock"),
        ("d = !c; y = merge c { | true -> x when d | false -> 0 };", None, "clock"),
        ("z = x when c; y = merge c { | true -> z when c | false -> 0 };", None, "clock"),
        ("y = late(x when c);", None, "clock"),
        ("y = y + 1;", "y", "cycle: y -> y"),
        ("y = y fby 0;", "y", "cycle"),
        ("d = y > 0; y = merge d { | true -> 1 | false -> 0 };", None, "cycle"),
        ("y = restart late(x) every y > 0;", None, "cycle"),
        ("y = f(x, c, m);", "f", "cycle: f -> f"),
        ("y = merge m { | Slow -> 1 | Fast -> 2 };", None, "Off"),
        ("y = merge c { | true -> 1 | true -> 2 };", "true", "two arms"),
        ("y = merge c { | true -> 1 | _ -> 2 };", "_", "an arm of `merge`"),
        ("y = let z = x in 0 fby z;", "z", "`z`"),
        ("y = for i in 0 .. 3 with s = 0 { s + late(i) };", "i", "`i`"),
        ("y = 1; y = 2;", "y", "defined twice"),
        ("x = 1; y = 2;", "x", "input"),
        ("z = 1;", "y", "no equation defines the output `y`"),
        ("y = late(x, x);", "late(x, x)", "takes 1 input, not 2"),
        ("y = restart abs(x) every c;", "abs", "only a node can be restarted"),
        ('y = if periodic("10") then 1 else 0;', 'periodic("10")', "ends in brackets"),
        (f'y = if periodic("({"0" * 10_001})") then 1 else 0;', None, "limit of 10,000"),
        ("y = true fby x;", None, "`bool`"),
        ("y = 1; " + "".join(f"a{n} = 0;" for n in range(1000)), "f", "limit of 1,000"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors(body, place, words):
    (error,) = errors_of(node(body))
    assert words in error.message and place in (None, error.span.text), error


def test_a_clock_error_shows_where_each_clock_came_from():
    (error,) = errors_of(node("z = x when Fast(m); w = x when c; v = z + w; y = x;"))
    assert "`when Fast(m)`" in error.message and "`when c`" in error.message
    assert [note.span.text for note in error.notes] == ["x when Fast(m)", "x when c"]


def test_a_cycle_through_an_instance_lists_its_equations():
    through = "node twice (a : int) returns (b : int) { b = 2 * a; }\n"
    (error,) = errors_of(through + node("z = y + 1; y = twice(z);"))
    assert "cycle" in error.message and "fby" in error.hint
    assert {"z = y + 1", "b = 2 * a"} <= {note.span.text.removesuffix(";") for note in error.notes}


@pytest.mark.parametrize(
    ("body", "way"),
    [
        ("y = restart late(x) every y > 0;", "y -> late.y -> y"),
        ("(a, y) = (let z = y in (1, z));", "y -> y"),
    ],
)
def test_a_cycle_is_told_in_the_terms_of_its_own_node(body, way):
    (error,) = errors_of(node(body) + "\nnode outer () returns (y : int) { y = f(1, true, Off); }")
    assert error.message.endswith(f"cycle: {way}") and error.span.line == 3


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (node("y = 0 -> pre x;"), "`a fby b`"),
        (node("y = pre(x);"), "`a fby b`"),
        (node("y = current(x when c);"), "merge c"),
        (node("d = c and c;"), "`&&`"),
        (node("d = not c;"), "`!x`"),
        (node("y = x mod 2;"), "`%`"),
        (node("y = merge c (x when c) (0 when !c);"), "| true -> a"),
        (node("y = reset late(x) every c;"), "`restart other(x) every c`"),
        (node("y = (restart late every c)(x);"), "`restart other(x) every c`"),
        (node("assert c;"), "fail"),
        (node("var z : int;"), "no declaration"),
        (node("-- why"), "comments"),
        ("@inplace node f (x : int) returns (y : int); let y = x; tel", "braces"),
        ("node f (x : int; c : bool) returns (y : int) { y = x; }", "commas"),
        ("node f (c : bool, x : int when c) returns (y : int) { y = 1; }", "every tick"),
        ("node f (x : int) returns int { y = x; }", "outputs have names"),
        ("node f<a> (x : a) returns (y : a) { y = x; }", "module"),
    ],
    ids=lambda value: value[-30:],
)
def test_the_habits_of_lustre_draw_hints(spec, words):
    assert words in errors_of(spec)[0].hint


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("f (x : int) : int = late(x)", "only an equation of another node"),
        ("f (x : int) : int = 0 fby x", "node"),
        ("node f (g : int -> int) returns (y : int) { y = g(1); }", "values, not functions"),
        ("node f (x : int) returns (x : int) { }", "both an input and an output"),
    ],
)
def test_misplaced_forms(spec, words):
    assert words in errors_of(PRELUDE + spec)[0].message


def test_inplace_refuses_a_node_that_needs_the_old_tree_and_the_new():
    spec = """
        bump (t : tree) : tree = rewrite t { | Empty -> t | Node(l, x, r) -> Node(bump(l), x + 1, bump(r)) }
        @inplace
        node f () returns (same : bool) { old = Empty fby new; new = bump(old); same = old == new; }
    """
    with pytest.raises(SpecError, match="`f` is @inplace, but needs a scratch copy"):
        compile_program(check_text(TREE + spec).program, name="spec")


def test_the_new_words_are_still_names():
    spec = """
        type node = Leaf
        merge (restart : int, every : int) : int = restart + every
        periodic (fby : int) : int = fby
        f (node : int, returns : int) : int = merge(node, periodic(returns))
    """
    assert result_of(spec, "1", "2") == "3"

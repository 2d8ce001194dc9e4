"""How each array in a definition is stored, and where it is converted."""

from dataclasses import replace

import pytest

from rew.frontend import check_text
from rew.lang import program, syntax
from rew.lang.check.checker import check
from rew.lang.parse.files import source_from_text
from rew.lang.parse.parser import parse
from support.exact_types import assert_exact
from support.specs import TREE, errors_of, evaluated, result_of

PARAMETERS = "three : [int; 3], few : [int; ..4], many : [int], names : [str], s : str, n : int, c : bool"
CONSTANTS = "half : u8 = 200 + 58 size : int = shift_left(int(half), 2) - max(1, 5 / 2)"


def body_of(spec):
    checked = check_text(spec).program
    assert_exact(checked)
    return checked.functions["f"].body


@pytest.mark.parametrize(
    ("expression", "type_"),
    [
        ("[1, 2]", "[int; 2]"),
        ("[[1], [2, 3], []]", "[[int; ..2]; 3]"),
        ('"ab"', "str"),
        ("s ++ ['a']", "str"),
        ("if c then three else [1, 2, 3]", "[int; 3]"),
        ("if c then three else [1]", "[int; ..3]"),
        ("if c then fail else three", "[int; 3]"),
        ("match n { | 0 -> (few, three) | _ -> (three, many) }", "([int; ..4], [int])"),
        ("set(three, n, 0)", "[int; 3]"),
        ("set([three], 0, few)", "[[int; ..4]; 1]"),
        ("sort_by(three, abs)", "[int; 3]"),
        ("push(three, 0)", "[int; 4]"),
        ("insert_at(few, n, 0)", "[int; ..5]"),
        ("remove_at(three, n)", "[int; ..3]"),
        ("three ++ three", "[int; 6]"),
        ("three ++ few", "[int; ..7]"),
        ("three ++ many", "[int]"),
        ("few[n .. n]", "[int; ..4]"),
        ("few[1 .. 3]", "[int; 2]"),
        ("few[n .. 3]", "[int; ..3]"),
        ("few[0 .. 9]", "[int; ..4]"),
        ("many[2 .. size]", "[int; 4]"),
        ("many[0 .. min(n, 5)]", "[int; ..5]"),
        ("names[0 .. 2]", "[str]"),
        ("s[0 .. 2]", "str"),
        ("match three { | [_, .. rest] -> rest }", "[int; ..3]"),
        ("[float(x) for x in three]", "[float; 3]"),
        ("[x for x in three if c]", "[int; ..3]"),
        ("[0 for _ in [][0]]", "[int]"),
        ("[x for x in many]", "[int]"),
        ("[i for i in -1 .. size]", "[int; 7]"),
        ("[i for i in 0 .. half]", "[u8; 2]"),
        ("[i for i in 0 .. len(few)]", "[int; ..4]"),
        ("let size = n in [i for i in 0 .. size]", "[int]"),
        ("[i for i in 0 .. 1025]", "[int; 1025]"),
        ("[i for i in 0 .. 1026]", "[int]"),
        ("[Empty for _ in 0 .. 257]", "[tree]"),
        ("for i in 0 .. n with xs = three { set(xs, i, 0) }", "[int; 3]"),
        ("for i in 0 .. n with xs = [] { few }", "[int; ..4]"),
        ("for i in 0 .. n with xs = [0] { push(xs, i) }", "[int]"),
        ("for i in 0 .. n with xs = [] { push(xs, (i, three)) }", "[(int, [int; 3])]"),
        ("for i in 0 .. n with (a, b) = ([], []) { (few, a) }", "([int; ..4], [int; ..4])"),
        ("for i in 0 .. n with xs = [] { push(xs, i)[0 .. min(i, 50)] }", "[int; ..50]"),
        ("for i in 0 .. n with xs = [] { for j in 0 .. i with ys = xs { push(ys, j) } }", "[int]"),
    ],
)
def test_the_least_storage_is_inferred(expression, type_):
    body = body_of(f"{TREE} {CONSTANTS} f ({PARAMETERS}) : int = let it = {expression} in 0")
    assert str(body.subject.type) == type_


@pytest.mark.parametrize(
    ("result", "expression", "converted"),
    [
        ("[int; ..3]", "[n]", []),
        ("[[int]]", "[[], [n], few]", ["few"]),
        ("[u8; ..8]", '"abc"', []),
        ("([int], int)", "if c then ([1], 0) else (three, 1)", ["three"]),
        ("[int]", "match n { | 0 -> few | _ -> f(three, few, many, names, s, 0, c) }", ["few"]),
        ("[int]", "[x for x in three]", []),
        ("[int; 2]", "[x for x in few]", ["[x for x in few]"]),
        ("[int; ..4]", "push(few, 0)", ["push(few, 0)"]),
        ("[str]", "push(push(names, [1]), [2])", []),
        ("bool", "three < many", ["three"]),
        ("bool", '[s[0], s[1]] == "ab"', []),
    ],
)
def test_only_what_cannot_be_built_in_its_place_is_converted(result, expression, converted):
    nodes = program.subexpressions(body_of(f"f ({PARAMETERS}) : {result} = {expression}"))
    assert [node.span.text for node in nodes if isinstance(node, program.Convert)] == converted


@pytest.mark.parametrize(
    ("result", "expression", "at", "said"),
    [
        ("[int; 2]", "[]", "[]", "length 0 does not fit `[int; 2]`"),
        ("[u8; ..2]", '"né"', '"né"', "length 3 does not fit `[u8; ..2]`"),
        ("[int; ..3]", "if c then few else push(three, 1)", "push(three, 1)", "length 4"),
        ("[int; 5]", "few", "few", "length at most 4 does not fit `[int; 5]`"),
        ("(int, [[int; 2]])", "let p = (0, [three]) in p", "p", "length 3 does not fit `[int; 2]`"),
        ("int", "match (few, many) { | (xs, []) | (_, xs) -> 0 }", "xs", "`[int]` here, but `[int; ..4]`"),
    ],
)
def test_what_cannot_fit_is_refused(result, expression, at, said):
    (error,) = errors_of(f"f ({PARAMETERS}) : {result} = {expression}")
    assert error.span.text == at and said in error.message


def test_an_element_that_is_replaced_need_not_fit():
    spec = "f (rows : [[int; ..3]]) : [[int; ..2]] = set(rows, 0, [7])"
    assert result_of(spec, "[[1, 2, 3], [4]]") == "[[7], [4]]"
    assert result_of(spec, "[[4], [1, 2, 3]]") == "fails out-of-bounds"


def test_nested_loops_do_not_multiply_the_rounds():
    depth = 40
    body = f"{'for i in 0 .. 2 with xs = xs { ' * depth}push(xs, i){' }' * depth}"
    assert (
        str(body_of(f"f : int = let xs = [] in let ys = {body} in 0").clauses[0].body.subject.type) == "[int]"
    )


def test_a_loop_of_python_has_a_condition_and_state_that_starts_unset():
    text = "f (n : int) : [int] = let (_, p) = for _ in n < 4 with (n, _) = (n, 0) { (n + 1, [n, n]) } in p"
    (function,) = parse(source_from_text(text, "<text>"), [])
    loop = function.body.subject
    start = replace(loop.start, items=(loop.start.items[0], syntax.Unset(loop.span)))
    loop = replace(loop, each=None, condition=loop.each.source, start=start)
    checked = check([replace(function, body=replace(function.body, subject=loop))], "bfs").program
    assert_exact(checked)
    assert str(checked.functions["f"].body.subject.type) == "(int, [int; 2])"
    assert evaluated(checked, "f", "1") == "[3, 3]"


@pytest.mark.parametrize(
    ("definition", "is_tree", "layout"),
    [
        ("A([int; ..3], [[u8; 2]; 2])", False, "linked"),
        ("A | B([t; 2])", True, "linked"),
        ("A([tree; ..2])", True, "linked"),
        ("A(str)", True, "counted"),
        ("A | B(t, [(int, u); 2]) type u = U([bool])", True, "counted"),
    ],
)
def test_a_type_that_reaches_a_vector_is_counted(definition, is_tree, layout):
    variants = check_text(f"{TREE} type t = {definition}", layout="linked").program.variants
    assert (variants["t"].is_tree, variants["t"].layout) == (is_tree, layout)
    assert variants["tree"].layout == "linked"


def test_only_a_fixed_array_cannot_end_a_recursion():
    (warning,) = check_text("type a = A([a]) type b = B([b; ..2]) type c = C([c; 2])").warnings
    assert warning.message == "type `c` has no finite value"


def test_a_call_of_a_parameter_beside_an_array_has_the_type_of_its_result():
    body = body_of("f (g : int -> u8, xs : [int]) : [u8; 1] = [g(xs[0])]")
    assert str(body.items[0].type) == "u8"
    assert (
        str(body_of("f (g : int -> u8, xs : [int]) : int = len([g(0)] ++ [g(1)])").operands[0].type)
        == "[u8; 2]"
    )

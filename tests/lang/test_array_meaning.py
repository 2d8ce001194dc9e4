"""What arrays, strings and loops mean to the evaluator."""

import random

import pytest

from rew.frontend import check_text
from rew.lang.errors import NoMemory, OutOfBounds
from rew.lang.interpret.evaluator import evaluate
from rew.lang.interpret.terms import format_term, parse_term
from rew.lang.interpret.values import parts, spliced
from support.specs import TREE, evaluated, result_of

ROSE = "type rose = Leaf(int) | Rose([rose]) | Named([(str, rose); ..2])\n"


@pytest.mark.parametrize(
    ("type_", "expression", "expected"),
    [
        ("[int]", "remove_at(insert_at(push(set(xs, 0, 9), 8), 4, 7), 1) ++ xs[1 .. 2]", "[9, 2, 8, 7, 1]"),
        (
            "[[int]]",
            "let a = push(xs, 4) in [set(a, 0, 0), a ++ a, a]",
            "[[0, 1, 2, 4], [3, 1, 2, 4, 3, 1, 2, 4], [3, 1, 2, 4]]",
        ),
        (
            "[int]",
            "let a = push(xs, 4) in for x in a with b = a { set(push(b, x), 3, 0) }",
            "[3, 1, 2, 0, 3, 1, 2, 4]",
        ),
        ("[int]", "[i * xs[i] for i in 0 .. 4 if i != 3]", "[0, 1, 4]"),
        ("int", "for i in 5 .. 2 with n = 7 { fail }", "7"),
        ("[int]", "[x for (x, 1) in [(5, 1), (6, xs[0])]]", "fails no-match"),
        ("[int]", "match xs { | [] | [_, _] | [1, .. _] -> [] | [_, .. rest] -> rest }", "[1, 2]"),
        ("int", 'match "é" ++ "a" { | "é" -> 0 | "éa" -> 1 | _ -> 2 }', "1"),
        ("[int]", "[rank([1, 3, 3, 5], k) for k in 2 .. 7]", "[1, 1, 3, 3, 4]"),
        (
            "[bool]",
            '["a" < "ab", "b" < "ab", xs <= xs, Empty < Node(Empty, 0, Empty)]',
            "[true, false, true, true]",
        ),
        (
            "[bool]",
            "[(1, nan) < (2, nan), (nan, 1) <= (nan, 2), (-0.0, 1) < (0.0, 2)]",
            "[true, false, true]",
        ),
    ],
)
def test_expression(type_, expression, expected):
    assert result_of(f"{TREE} f (xs : [int]) : {type_} = {expression}", "[3, 1, 2]") == expected


@pytest.mark.parametrize(
    ("type_", "expression", "message"),
    [
        ("[int]", "xs[5 .. 4]", "index 4 lies outside an array of length 3"),
        ("[int]", "xs[3 .. 2]", "a slice cannot start at 3 and end at 2"),
        ("[int]", "insert_at(xs, 4, 0)", "index 4 lies outside an array of length 3"),
        ("[int]", "remove_at(xs, 3)", "index 3 lies outside an array of length 3"),
        ("[int; 4]", "xs", "an array of length 3 does not fit `[int; 4]`"),
        (
            "[(int, [int; ..2])]",
            "let all = [(x, xs) for x in xs] in all",
            "an array of length 3 does not fit `[int; ..2]`",
        ),
    ],
)
def test_out_of_bounds(type_, expression, message):
    with pytest.raises(OutOfBounds) as raised:
        evaluate(check_text(f"f (xs : [int]) : {type_} = {expression}").program, "f", [[3, 1, 2]])
    assert (raised.value.message, raised.value.function) == (message, "f")


def test_a_sort_is_stable_and_puts_nan_last():
    spec = """key (p : (float, int, int)) : (float, int) = let (x, y, _) = p in (x, y)
              f (ps : [(float, int, int)]) : [int] = [n for (_, _, n) in sort_by(ps, key)]"""
    assert (
        result_of(spec, "[(nan, 2, 0), (0, 1, 1), (nan, 1, 2), (inf, 0, 3), (-0.0, 1, 4)]")
        == "[1, 4, 3, 2, 0]"
    )


def test_normalize_goes_through_arrays():
    spec = f"{ROSE} f (r : rose) : rose = normalize r {{ | Rose([only]) -> only }}"
    given = 'Rose([Named([("a", Rose([Rose([Leaf(1)])]))]), Rose([Leaf(2)])])'
    assert result_of(spec, given) == 'Rose([Named([("a", Leaf(1))]), Leaf(2)])'


def test_deep_terms_are_ordered_and_given_back():
    program = check_text(f"""{ROSE}
        deep (n : int) : rose = for _ in 0 .. 5000 with r = Leaf(n) {{ Rose(push([], r)) }}
        f () : (bool, rose) = (deep(1) < deep(2), deep(1))""").program
    less, rose = evaluate(program, "f", [])
    text = format_term(rose, program.variants["rose"])
    assert less and text == "Rose([" * 5000 + "Leaf(1)" + "])" * 5000
    assert parse_term(text, program.variants["rose"]) == rose


def test_a_constant_is_computed_once():
    doubling = "".join(f"c{n + 1} : [str] = [c{n}[0], c{n}[1]]\n" for n in range(60))
    assert evaluated(check_text(f'c0 : [str] = ["a", "b"]\n{doubling}').program, "c60") == '["a", "b"]'


def test_doubling_an_array_meets_the_memory_limit():
    program = check_text("f (xs : [int]) : [int] = for _ in 0 .. 60 with ys = xs { ys ++ ys }").program
    with pytest.raises(NoMemory):
        evaluate(program, "f", [[1]], memory_limit=1 << 20)


def test_edits_copy_nothing_and_leave_older_versions_as_they_were():
    rng, versions = random.Random(0), [(spliced([], 0, 0, []), [])]
    first = parts(versions[0][0])
    for step in range(200):
        array, elements = versions[-1]
        start = rng.randint(0, len(elements))
        stop, new = min(start + rng.randint(0, 1), len(elements)), [step] * rng.randint(0, 2)
        versions.append((spliced(array, start, stop, new), elements[:start] + new + elements[stop:]))
    assert parts(versions[-1][0]) is first
    for array, elements in rng.sample(versions, len(versions)):
        assert parts(array) == elements

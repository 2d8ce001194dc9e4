"""Arrays, strings and loops as they are written, and what is said when they are written wrongly."""

import pytest

from rew.frontend import check_text
from support.specs import TREE, errors_of, result_of


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("f : [int] = [i for i in 0..3][1..3]++[7,]", "[1, 2, 7]"),
        ("f : [float] = [1., .5][0..2]", "[1.0, 0.5]"),
        (
            r"""f : [int] = let x' = 'a' in [x', '\'', '"', '\n', '\u00e9', 'é']""",
            "[97, 39, 34, 10, 233, 233]",
        ),
        ('f : int = -[[1, 2]][0][1] + int("(*"[1])', "40"),
        ("f : (int, int) = for [a, b] in [[1, 2]]\nwith (s, t) = (0, 0) { (s + b, t + a) }", "(2, 1)"),
        ("f : [int] = [type for type in [1] if type > 0]", "[1]"),
        ("f : int = let use = [3] in for x in use with with = 1 { with + x }", "4"),
        (
            'f : int = match "abc" { | "" | "ab" -> 0 | [\'a\', .. r] | [_, _, .. r] -> len(r) | _ -> 9 }',
            "2",
        ),
        ("x (n : int) : int = -n f : [int] = sort_by([1, 3, 2], x)", "[3, 2, 1]"),
        (r"f : [(int, u8)] = let k = 1 in sort_by([(1, 2), (2, 1)], \(_, b) -> b * k)", "[(2, 1), (1, 2)]"),
        ("type row = [int; n] type count = u8 n : count = 2 f : row = [4, 5]", "[4, 5]"),
        ('type user = User(str) f : (user, [str]) = (User("a"), ["b"])', '(User("a"), ["b"])'),
    ],
)
def test_forms(spec, expected):
    assert result_of(spec) == expected


@pytest.mark.parametrize(
    "spec",
    [
        "for (a : int, b : int) : int = a + b f : int = let x = for (1, 2) in x",
        "g (for : [int]) : int = let x = for[0] in x f : int = g([3])",
        "for : int = 4 with : int = 1 f : int = if for > with then for - with else for",
        "type str = S(int) f : int = match S(3) { | S(set) -> set }",
        "type str = int f : str = 3",
        "push (n : int) : int = n + 1 f : int = push(2)",
        "type round = u8 type rank = u8 f : u8 = round(2.5) + rank(257)",
        "type abs = u8 f : int = abs(-3)",
    ],
)
def test_the_words_of_arrays_are_names_too(spec):
    assert result_of(spec) == "3"


@pytest.mark.parametrize(
    ("spec", "at", "said"),
    [
        ("f (x : [int; 0]) : int = 0", "0", "at least 1 element, not 0"),
        ("n : int = 1 - 2 type t = T([int; ..n])", "n", "not -1"),
        ("type t = [int; 2.5]", "2.5", "is an integer"),
        ("type t = [int; 2 * 3]", "2 * 3", "give it a name"),
        ("size : int = 1 type t = [int; sise]", "sise", "did you mean `size`"),
        ("n : int = len([1]) type t = [int; n]", "n", "integer constant"),
        ("n : int = 1 / 0 type t = [int; n]", "n", "cannot be the count"),
        ("type t = [int; 99999999999999999999]", "[int; 99999999999999999999]", "limit of 8,200"),
        ("type t = [int, 4]", ",", "`[int; 4]`"),
        ("type t = [int -> int]", "int -> int", "only be a parameter"),
        ("extern g : str -> int", "str", "scalars"),
        (
            "@layout(linked) type t = T(u) type u = U([int])",
            "@layout(linked)",
            "inside `u`, so its layout is `counted`",
        ),
        ("type r = R(str, tree) f : r = fail", "r", "is a tree"),
        ("f : int = [1]", "[1]", "expected `int`, found an array"),
        ("f : [int] = [1, true]", "true", "expected `int`"),
        ("f (x : [u8]) : [int] = x", "x", "expected `[int]`, found `[u8]`"),
        ('f (s : str) : bool = s[0] == "a"', '"a"', "`'a'`"),
        ("f (s : str) : bool = s[0] == 'é'", "'é'", "not one byte"),
        ("f : str = 'ab'", "'", "double quotes"),
        ('f (s : str) : str = s + "a"', "s", "`++`"),
        ("f (x : [int]) : [int] = x * 2", "x", "comprehension"),
        ("f (x : [int]) : [int] = x ++ 1", "1", "expected `[int]`"),
        ("f (x : [int]) : [int] = x[1:2]", ":", "`xs[a .. b]`"),
        ("f (x : [int]) : [int] = x[1 ..]", "]", "both ends"),
        ("f (x : [int]) : [int] = x[0] = 1", "=", "`set(xs, i, v)`"),
        ("f : [int] = [0; 4]", ";", "to repeat one"),
        ("f : [int] = [0 .. 4]", "..", "`for i in`"),
        ("f : [int] = [i for i in 4]", "4", "`0 .. n`"),
        ("f : [int] = [i for i in 0 .. 2 for j in 0 .. 2]", "for", "one `for`"),
        ("f (n : u8) : [int] = [0 for _ in n .. len([1])]", "len([1])", "write `u8(...)`"),
        ("f : int = for i in 0 .. 2.5 with s = 0 { s }", "2.5", "takes integers"),
        ("f : int = for i in 0 .. 3 { i }", "{", "with acc = start"),
        ("f : int = for i in 0 .. 3 with i = 0 { i }", "i", "bound twice"),
        ("f (x : [int]) : int = match x { | [.. a, b] -> b }", "b", "comes last"),
        ("f (x : [int]) : [int] = sort_by(x, 1)", "1", "is a function"),
        ("f (x : [int]) : [int] = sort_by(x, min)", "min", "takes 2 arguments"),
        ("type h = H(ptr) f (x : [h]) : bool = x < x", "x", "no order"),
        ("f (x : [ptr], p : ptr) : int = rank(x, p)", "p", "no order"),
        ("f : int = let x = [] in len(push(x, x))", "x", "expected"),
        ("f (x : int) : int = pow(x, 2)", "x", "takes floats"),
    ],
)
def test_refused(spec, at, said):
    (error,) = errors_of(TREE + spec)
    assert error.span.text == at
    assert said in f"{error.message} {error.hint}"


@pytest.mark.parametrize(
    ("type_", "patterns", "said"),
    [
        ("[int]", "[] | [_, .. _]", None),
        ("[int]", "[] | [_]", "misses a case: `[_, _, .. _]`"),
        ("[int]", "[] | [_, _, ..]", "misses a case: `[_]`"),
        ("[bool; 2]", "[true, ..] | [_, true]", "misses a case: `[false, false, .. _]`"),
        ("[bool; 2]", "[_, _]", None),
        ("[int; ..2]", "[] | [_] | [_, _]", None),
        ("str", '"" | [_, _, ..] | "a"', "misses a case: `[0]`"),
        ("str", "\"ab\" -> 0 | ['a', 'b'] -> 0 | _", "never match"),
        ("[int; 2]", "[_] -> 0 | _", "never match"),
        ("[int; ..1]", "[_, _, ..] -> 0 | _", "never match"),
    ],
)
def test_coverage_knows_the_lengths(type_, patterns, said):
    warnings = check_text(f"f (x : {type_}) : int = match x {{ {patterns} -> 0 }}").warnings
    assert [warning.message.endswith(said) for warning in warnings] == [True] * bool(said)


def test_a_loop_whose_pattern_can_miss_draws_a_warning():
    (warning,) = check_text(f"{TREE} f (ts : [tree]) : [int] = [x for Node(_, x, _) in ts]").warnings
    assert warning.message == "this `for` misses a case: `Empty`"

"""What the parser accepts, and what it says about the rest."""

import json

import pytest

from rew.frontend import check_text
from rew.lang.parse import generate, lalr
from support.specs import TREE, errors_of, result_of


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("m : int = 3 n : int = m f () : int = n", "3"),
        ("n : int = m\ng (x : int) : int = x m : int = 4 f : int = g(n)", "4"),
        ("with : int = 3 n : int = with f : int = n", "3"),
        ("type t = A | B\nf () : t = B", "B"),
        ("type t = A | B of int f : t = B(1)", "B(1)"),
        ("type t = | A () | B of (int, bool) f : t = B((1, true,),)", "B((1, true))"),
        ("f : int = let x = 5 in x -1", "4"),
        ("f : int = -9223372036854775808", "-9223372036854775808"),
        ("f : int = 2 - -3 * 4 % 5", "4"),
        ("f : int = (* a (* nested *) // *) 3 // (*", "3"),
        ("f : int = 2 * if false then 1 else 3 + 4", "14"),
        (
            "f : bool = match 1 { | 0 -> false || false | 1 | 2 -> false || true && !false | _ -> false }",
            "true",
        ),
        ("f : int = match 1 { 1 → 2 | _ → 3 } + 1", "3"),
        (
            "f : (int, float, float, float, float) = (0xfF, 1e-3, -inf, nan, -0)",
            "(255, 0.001, -inf, nan, -0.0)",
        ),
        ("f : int = match (1, 2) { | (1, _) | (_, 1) as p -> let (a, b) = p in a + b | _ -> 0 }", "3"),
        ("f : int = match (1, 2) { | (0, x) | (1 as x, _) -> x | _ -> 0 }", "1"),
        ("f : int = match 2 { | 1 as x | 2 as x -> x | _ -> 0 }", "2"),
        (
            "g (of : int, as : int, pure : int, with : int) : int = of+as+pure+with f : int = g(1,2,3,4)",
            "10",
        ),
        ("f : int = let (type, use, when, extern) = (1, 2, 3, 4) in type * use + when + extern - 1", "8"),
        ("type e = If(if: int, then: int, else: int, type: int) f : e = If(1, 2, 3, 4)", "If(1, 2, 3, 4)"),
        (TREE + "normalize (t : tree) : tree = normalize t { } f () : tree = normalize(Empty)", "Empty"),
        ("rewrite (rewrite : int) : int = rewrite f : int = rewrite(2)", "2"),
        ("f : int = let x' = 1 in let _x'' = 2 in x' + _x''", "3"),
    ],
)
def test_accepted(spec, expected):
    assert result_of(spec) == expected


@pytest.mark.parametrize(
    ("spec", "at", "said"),
    [
        ("f : bool = 1 < 2 <= 3", "<=", "do not chain"),
        ("f : int = if true then 1", "", "every `if` has an `else`"),
        ("f : int = (1 + 2", "", "`)`"),
        ("f (x) : int = x", ")", "has a type"),
        ("F (x : int) : int = x", "F", "only constructors"),
        ("type t = a | b", "|", "expected"),
        ("type t = A | b", "b", "begin with a capital"),
        ("f (in : int) : int = 1", "in", "reserved"),
        ("type t = A of int * int", "*", "`Pair(int, int)`"),
        ("f (x : t) : int = match x { | B n -> n }", "n", "`B(n)`"),
        ("f : int = let y : int = 1 in y", ":", "type of its value"),
        ("type u = U\ntype 'a l = Nil", "'", "`type list<a> = "),
        ("type 'a l = Nil", "'", "`type list<a> = "),
        ("f : int = 1 /* one */", "*", "comments are"),
        ("f (x : bool) : bool = not x", "x", "`!x`"),
        ("f : bool = 1 <> 2", ">", "`!=`"),
        ("f : int = let a, b = (1, 2) in a", ",", "parentheses"),
        ("f : int = let rec g = 1 in g", "g", "definition of its own"),
        ("f : int = 12ab", "12ab", "not a number"),
        ("f : int = 1 # one", "#", "comments are"),
        ("f : int = 1 \u2212 2", "\u2212", "MINUS SIGN"),
        ("été : int = 1", "été", "ASCII"),
        ("f : int = g (* open\ng : int = 1", "(*", "never closed"),
        ("f : bool = if 1 = 2 then true else false", "=", "`==`"),
        ("f : int = match 1 with | _ -> 1", "with", "braces"),
        ("@inplace type t = int", "@inplace", "before a function"),
        ("f : int = 1 @atomic", "", "a definition"),
    ],
)
def test_refused(spec, at, said):
    (error,) = errors_of(spec)
    assert error.span.text == at
    assert said in error.render()


def test_each_definition_reports_its_own_fault_and_no_echo():
    spec = (
        "type t = A | B(\nf (x : t) : int = (1 +\ng (x : t) : int = f(B)\nh (x : int) = x\nk : int = true\n"
    )
    assert [error.span.line for error in errors_of(spec)] == [1, 2, 4, 5]


def test_the_comment_just_above_is_the_documentation():
    spec = """// About the file.

// One,
// two.
@atomic
a : int = 1 // Not of b.
b : int = 2
(* Three,
   four. *)
c : int = 3
"""
    docs = [function.doc for function in check_text(spec).program.functions.values()]
    assert docs == ["One,\ntwo.", "", "Three,\nfour."]


def test_a_diagnostic_shows_its_line_with_a_caret_and_a_hint():
    (error,) = errors_of("size : int = 1\nf : int =\tsizes // \x1b[2J", name="a.rew")
    assert error.render().splitlines() == [
        "a.rew:2:11: error: unknown name `sizes`",
        "    f : int =\tsizes // \ufffd[2J",
        "             \t^~~~~",
        "    hint: did you mean `size`?",
    ]
    assert "\x1b[1;31merror:" in error.render(colour=True)


def test_the_parse_table_is_that_of_the_grammar():
    """To renew it: python -m rew.lang.parse.generate"""
    assert json.loads(generate.TABLE.read_bytes())["checksum"] == generate.checksum()


def test_an_edited_grammar_takes_effect_before_its_table_is_renewed(tmp_path, monkeypatch):
    edited = tmp_path / "grammar.lark"
    edited.write_text(generate.GRAMMAR.read_text().replace('"when"', '"provided"'))
    monkeypatch.setattr(generate, "GRAMMAR", edited)
    assert "provided" in lalr.table.__wrapped__().terminals

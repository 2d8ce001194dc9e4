"""Types, names and attributes."""

import pickle

import pytest

from rew.frontend import check_text
from rew.lang.errors import FAULTS, SpecError
from support.specs import TREE, errors_of, result_of


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("100 + max(x, x)", "44"),
        ("let hundred = 100 in x + hundred", "44"),
        ("let y = if 0 < x then 100 else x in y + y + y", "44"),
        ("if (200, 1) == (x, 1) then 1 else 0", "1"),
        ("let y = match x { | 0 -> fail | 1 -> 7 | _ -> x } in y", "200"),
        ("let (a, b) = (1, 255) in a + b", "0"),
        ("let p = (1, 255) in match p { | (a, b) -> a + b }", "0"),
        ("shift_left(1, i64(x) + 1)", "2"),
        ("u8(u64(0xffffffffffffffff))", "255"),
        ("u8(300) + u8(true) + byte(2.9)", "47"),
        ("let min = 3 in min + min(x, 1)", "4"),
    ],
)
def test_literals_take_the_type_of_their_context(body, expected):
    assert result_of(f"type byte = u8 f (x : u8) : u8 = {body}", "200") == expected


@pytest.mark.parametrize(
    ("spec", "at", "said"),
    [
        ("f (x : i32, y : int) : int = y + x", "x", "write `int(...)`"),
        ("f : int = 1.5", "1.5", "expected `int`"),
        ("f : u8 = -1", "-1", "does not fit in `u8`"),
        ("f : f32 = 1e39", "1e39", "does not fit in `f32`"),
        ("f : float = 1e99999999999999999999", "1e99999999999999999999", "does not fit"),
        ("f (x : u8) : u8 = let big = 256 in x + big", "256", "does not fit"),
        ("f (p : ptr) : bool = p == 0", "0", "expected `ptr`"),
        ("f (p : ptr) : int = int(p)", "p", "a cast takes"),
        ("f (x : int) : bool = bool(x)", "bool", "x != 0"),
        ("f (t : bool) : bool = t < t", "t", "takes numbers"),
        ("f (x : int) : int = sqrt(x)", "x", "takes floats"),
        ("f (x : float) : float = bit_or(x, x)", "x", "takes integers"),
        ("f (x : [int]) : int = x[0.5]", "0.5", "takes integers"),
        ("f (x : int) : int = len(x)", "x", "expected an array"),
        ("type t = A of int -> int", "int -> int", "only be a parameter"),
        ("extern g : tree -> int", "tree", "scalars"),
        ("extern e : int -> int g (h : pure int -> int) : int = 0 f : int = g(e)", "e", "expected `pure int"),
        ("extern e : int", "int", "is a function"),
        ("g (x : int) : int = x f : int = g", "g", "needs its arguments"),
        ("g (x : int) : int = x f : int = g(1, 2)", "g(1, 2)", "takes 1 argument, not 2"),
        ("f (x : int) : int = x(1)", "x", "not a function"),
        ("f : int = 1 f : int = 2", "f", "defined twice"),
        ("type other = Empty", "Empty", "defined twice"),
        ("type tree = int", "tree", "defined twice"),
        ("type int = A", "int", "built in"),
        ("type t = A(x: int, x: int)", "x", "defined twice"),
        ("f (x : int, x : int) : int = x", "x", "defined twice"),
        ("type a = (int, b) type b = a", "a", "cycle"),
        ("a : int = b + 1 b : int = a", "a", "a -> b -> a"),
        ("leaf : tree = Empty", "tree", "must be plain"),
        ("f (x : itn) : int = x + 1", "itn", "did you mean `int`"),
        ("f (t : tree) : int = match t { | Node(_, x, _) | Empty -> x }", "Empty", "both sides"),
        ("f (t : tree) : int = match t { | Node(_, x, _) | Node(x, _, _) -> 0 }", "x", "has type `tree`"),
        ("f (t : tree) : int = rewrite t { | _ -> 0 }", "int", "returns `tree`"),
        ("f (t : tree) : (int, tree) = rewrite t { | _ -> (0, t) }", "(int, tree)", "may follow it"),
        ("f (t : tree) : tree = rewrite Empty { | _ -> t }", "Empty", "name of a parameter"),
        ("f (t : tree) : tree = let u = t in rewrite u {_ -> t}", "rewrite u {_ -> t}", "whole body"),
        ("f (x : int) : int = normalize x { | 0 -> 1 }", "x", "takes a tree"),
        ("f : int = match 1 { }", "match 1 { }", "no clauses"),
        ("@layout(dfs) type t = A", "@layout(dfs)", "`@layout(linked)` or `@layout(counted)`"),
        ("@inplaec f : int = 1", "@inplaec", "did you mean `inplace`"),
        ("f : int = let x = fail in if x == (x, 1) then 1 else 0", "x", "expected"),
    ],
)
def test_refused(spec, at, said):
    (error,) = errors_of(TREE + spec)
    assert error.span.text == at
    assert said in error.render()


def test_a_type_is_a_tree_if_it_is_recursive_or_holds_one():
    spec = (
        TREE
        + """type box = Box of (int, tree)   type suit = Heart   type card = Card(suit, int)
    type a = A(b)   type b = B(a) | C"""
    )
    variants = check_text(spec).program.variants
    assert [name for name, variant in variants.items() if variant.is_tree] == ["tree", "box", "a", "b"]


def test_the_attribute_wins_over_the_default_layout():
    variants = check_text(
        TREE + "@layout(bfs) type list = Nil | Cons(list)", layout="linked"
    ).program.variants
    assert [variant.layout for variant in variants.values()] == ["linked", "bfs"]


def test_a_type_is_counted_by_its_attribute_or_by_default():
    assert check_text("@layout(counted) type t = A | B(t)").program.variants["t"].layout == "counted"
    assert check_text(TREE, layout="counted").program.variants["tree"].layout == "counted"


def test_only_a_rewrite_of_trees_has_a_target():
    spec = """
    a (x : int, t : tree) : (tree, int) = rewrite t { | _ -> (t, x) }
    b (p : (tree, tree)) : (tree, tree) = rewrite p { | (l, r) -> (r, l) }
    c (x : int) : int = rewrite x { | _ -> 0 }
    d (t : tree) : tree = match t { | _ -> t }
    """
    functions = check_text(TREE + spec).program.functions.values()
    assert [function.target and function.target.name for function in functions] == ["t", "p", None, None]


def test_a_type_without_a_finite_value_draws_a_warning():
    (warning,) = check_text(TREE + "type stream = More(tree, stream)").warnings
    assert warning.message == "type `stream` has no finite value"


def test_errors_pickle():
    error = SpecError(errors_of("f : int = true"))
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
    for name, fault in FAULTS.items():
        assert str(pickle.loads(pickle.dumps(fault("why")))) == f"{name}: why"


def test_operands_that_disagree_are_one_error():
    with pytest.raises(SpecError) as raised:
        check_text("f (x : int, y : float) : float = x * y")
    assert [error.span.text for error in raised.value.diagnostics] == ["y"]

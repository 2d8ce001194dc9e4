"""What is refused of generics, function arguments and named fields, and what a program keeps of them."""

import pytest

from rew.compiler import check_costs
from rew.frontend import check_text
from rew.lang.errors import SpecError
from support.exact_types import assert_exact
from support.plans import case
from support.specs import errors_of, evaluated

PRELUDE = """type list<a> = Nil | Cons(a, list<a>)
type order = Market(id: u32, qty: int) | Limit(id: u32, qty: int, price: i32)
  | Odd(qty: int, side: bool, id: u8)
map<a, b> (xs : list<a>, f : a -> b) : list<b> =
  match xs { | Nil -> Nil | Cons(x, r) -> Cons(f(x), map(r, f)) }
extern note : int -> int
"""
INTS, ORDER = "f (x : list<int>) : list<int> = ", "f (o : order) : order = "


@pytest.mark.parametrize(
    ("spec", "at", "said"),
    [
        ("f (x : list) : int = 0", "list", "`list<a>`"),
        ("f (x : order<int>) : int = 0", "order", "takes 0 type arguments"),
        ("f<a> (x : a<int>) : int = 0", "a<int>", "takes no arguments"),
        ("f<a, a> (x : a) : a = x", "a", "defined twice"),
        ("type t<int> = T", "int", "built in"),
        ("type t<a> = T(a, b) type u = t<u8>", "b", "unknown type"),
        ("type t<a> = (a, t<a>)", "t", "cycle"),
        ("f (x : list<int -> int>) : int = 0", "int -> int", "only be a parameter"),
        ("f (g : (int -> int) -> int) : int = 0", "int -> int", "only be a parameter"),
        ("extern e : [int] -> int", "[int]", "scalars"),
        ("f<a, b> (x : a, y : b) : bool = x == y", "y", "expected `a`, found `b`"),
        (
            "g<a> (x : a) : a = x + 300 f (x : u8) : u8 = g(x)",
            "g(x)",
            "in `g` with `a = u8`: `300` does not fit",
        ),
        ("g<a> (x : a) : int = x.qty f : int = g(true)", "g(true)", "has no field `qty`"),
        ("type b<a> = B([a; 200], [a; 99]) type c = b<list<u8>>", "b", "299 subtrees"),
        ("@layout(bfs) type t<a> = T([a])", "@layout(bfs)", "`counted`"),
        ("@atomic f<a> (x : a) : a = x", "@atomic", "the definition that calls it"),
        ("f (x : list<[int; 2]>) : list<[int]> = x", "x", "never converted"),
        (INTS + "map(x, 3)", "3", "expected `int -> int`"),
        (INTS + "map(x, max)", "max", "`int -> int` is wanted"),
        (INTS + "map(x, \\() -> 1)", "\\() -> 1", "function of 0 parameters"),
        (INTS + "map(x, \\y -> y > 0)", "y > 0", "expected `int`, found `bool`"),
        (INTS + "let g = \\y -> y in x", "\\y -> y", "cannot be stored"),
        (INTS + "let g = map in x", "map", "needs its arguments"),
        (INTS + "x.map(abs)", "x.map", "`map(x, ...)`"),
        (INTS + "map(x, abs).map(abs)", "map", "no methods"),
        (INTS + "map<int, int>(x, abs)", ",", "no type arguments"),
        (INTS + "map(x, \\a, b -> a)", ",", "`\\(x, y) -> e`"),
        (
            "g<a> (x : a, f : pure a -> a) : a = f(x) f : int = g(1, note)",
            "note",
            "expected `pure int -> int`",
        ),
        (ORDER + "Limit(1, price = 2)", "Limit(1, price = 2)", "`qty` of `Limit` is missing"),
        (ORDER + "Market(1, id = 2)", "id", "by its position already"),
        (ORDER + "Market(1, qty = 2, qty = 3)", "qty", "twice"),
        (ORDER + "Market(id = 1, 2)", "2", "cannot follow"),
        (ORDER + "Market(id: 1, qty: 2)", ":", "`qty = 0`"),
        (ORDER + "match o { | Limit(prise = _) -> o | _ -> o }", "prise", "did you mean `price`"),
        (ORDER + "{ o with qty: 1 }", ":", "`qty = 0`"),
        (ORDER + "{ o with qty = 1; id = 2 }", ";", "commas between"),
        (ORDER + "{ o with qty = true }", "true", "expected `int`"),
        (ORDER + "{ o with price = 1, side = true }", "{ o with price = 1, side = true }", "no constructor"),
        (ORDER + "{ o with id = 1 }", "id", "different types"),
        (ORDER + "for i in 0 .. 3 with o = o { o with qty = i }", "with", "braces of their own"),
        ("f : int = (1, 2).first", "(1, 2).first", "by a pattern"),
        ("f (p : (int, int)) : int = p.0", ".0", "by a pattern"),
    ],
)
def test_refused(spec, at, said):
    (error,) = errors_of(PRELUDE + spec)
    assert (error.span.text, said in error.render()) == (at, True), error.render()


@pytest.mark.parametrize(
    "spec",
    [
        "g<a> (x : a, n : int) : int = if n == 0 then 0 else g((x, x), n - 1) f : int = g(1, 3)",
        "g<a> (x : a) : int = h([x]) + h((x, 1)) h<b> (y : b) : int = g(y) f : int = g(1)",
        "g<a, b> (x : a, y : b) : int = g(y, Cons(x, Nil)) f : int = g(1, 2)",
        "f (g : int -> int, n : int) : int = if n == 0 then g(0) else f(\\x -> g(x) + 1, n - 1)",
        "f (g : int -> int, h : int -> int) : int = f(h, \\x -> g(x))",
        "type nest<a> = One(a) | Deeper(nest<(a, a)>)",
        "type t<a> = End | T(u<[a]>) type u<b> = U(list<t<b>>)",
    ],
)
def test_what_would_never_end_is_refused(spec):
    (error,) = errors_of(PRELUDE + spec)
    assert "would never end" in error.message
    assert len(error.render().splitlines()) < 20


@pytest.mark.parametrize(
    "spec",
    [
        "g<a, b> (x : a, y : b, n : int) : int = if n == 0 then 7 else g((y, y), true, n - 1)",
        "g<a> (x : a, y : int, n : int) : int = if n == 0 then 7 else min(g(1.5, y, 0), g((1, true), y, 0))",
    ],
)
def test_recursion_at_a_few_other_types_ends(spec):
    assert evaluated(check_text(f"{spec} f : int = g(1, 2, 5)").program, "f") == "7"


@pytest.mark.parametrize(
    "spec",
    [
        "type p<a, b> = P(a, b) f : int = let x = P(1, 1) in " + "let x = P(x, x) in " * 40 + "0",
        "type p<a, b> = P(a, b) type t0 = int "
        + "".join(f"type t{n + 1} = p<t{n}, t{n}> " for n in range(40)),
        "".join(f"g{n}<a> (x : a) : int = g{n + 1}((x, 1)) + g{n + 1}((x, true)) " for n in range(40))
        + "g40<a> (x : a) : int = 1 f : int = g0(1)",
    ],
    ids=["values", "aliases", "calls"],
)
def test_what_doubles_meets_a_limit(spec):
    assert "than the limit of" in errors_of(spec)[0].message


def test_swapped_arguments_are_told_where_the_function_goes():
    assert "a function goes in as argument 2" in errors_of(PRELUDE + INTS + "map(\\y -> y, x)")[0].render()


def test_a_warning_comes_once_however_many_instances_there_are():
    first = "first<a> (xs : list<a>) : a = match xs { | Cons(x, _) -> x }\n"
    for users in ("", "f (x : list<int>, y : list<u8>) : (int, u8) = (first(x), first(y))"):
        (warning,) = check_text(PRELUDE + first + users).warnings
        assert "misses a case: `Nil`" in warning.message


@pytest.mark.parametrize("name", ["types", "functions", "fields", "named_modules"])
def test_every_value_has_exactly_its_type(name):
    assert_exact(check_text(case(f"generics/{name}")).program)


def test_only_what_is_not_generic_is_public_and_only_instances_in_use_are_kept():
    spec = """on (x : list<u8>, g : list<u8> -> int) : int = g(x)
    f (x : list<u8>, g : u8 -> i8) : list<i8> = map(x, g)"""
    program = check_text(PRELUDE + spec).program
    assert (list(program.functions), program.generic) == (["f"], ("map", "on"))
    assert list(program.variants) == ["order", "list<i8>", "list<u8>"]


def test_outside_effects_in_functions_keep_their_order():
    spec = "f (x : list<int>) : list<int> = map(map(x, note), \\y -> note(-y))"
    seen = []
    externs = {"note": lambda x: seen.append(x) or x}
    assert (
        evaluated(check_text(PRELUDE + spec).program, "f", "Cons(1, Cons(2, Nil))", externs=externs)
        == "Cons(-1, Cons(-2, Nil))"
    )
    assert seen == [1, 2, -1, -2]


@pytest.mark.parametrize(
    ("body", "instance"),
    [
        ("pick(p, p)", "pick<[f32;3]>"),
        ("pick(p, [1, 2])", "pick<[f32;..3]>"),
        ("pick(p, rest)", "pick<[f32]>"),
        ("match Cons(p, Nil) { | Cons(q, _) -> pick(q, q) | _ -> p }", "pick<[f32;3]>"),
    ],
)
def test_a_type_variable_gets_the_least_storage_that_holds_its_values(body, instance):
    spec = f"""pick<a> (x : a, y : a) : a = if x < y then y else x
    f (p : [f32; 3], rest : [f32]) : [f32] = {body}"""
    assert instance in check_text(PRELUDE + spec).program.helpers


@pytest.mark.parametrize(
    ("spec", "layout"),
    [
        ("type x = box<int>", "bfs"),
        ("@layout(linked) type t = E | N(t, t) type x = box<t>", "linked"),
        ("type x = box<str>", "counted"),
        ("@layout(linked) type l<a> = E | L(a, l<a>) type x = l<str>", "counted"),
    ],
)
def test_the_layout_of_an_instance(spec, layout):
    assert check_text(f"type box<a> = Box(a) {spec}").program.aliases["x"].layout == layout


def test_inplace_holds_for_each_instance():
    spec = """type t<a> = E | N(t<a>, a, t<a>)
    grow<a> (t : t<a>) : t<a> = match t { | E -> E | N(l, x, r) -> N(N(grow(l), x, E), x, r) }
    @inplace g<a> (t : t<a>) : t<a> = rewrite t { | _ -> if grow(t) == t then E else t }
    f (t : t<int>) : t<int> = rewrite t { | _ -> g(t) }"""
    with pytest.raises(SpecError, match="`g<int>` is @inplace"):
        check_costs(check_text(spec).program)

"""The meaning of programs, in the corners."""

import pytest

from support.specs import TREE, result_of

LIST = "type list = Nil | Cons(int, list) "


@pytest.mark.parametrize(
    ("type_", "expression", "expected"),
    [
        ("(int, int, int, int)", "(-7 / 2, -7 % 2, 7 / -2, 7 % -2)", "(-3, -1, -3, 1)"),
        ("(i8, i8, i8)", "(-128 / -1, abs(-128), -i8(-128))", "(-128, -128, -128)"),
        ("(i8, u8, u8)", "(shift_right(-8, 1), shift_left(1, 9), shift_left(1, -1))", "(-4, 2, 128)"),
        ("(u8, i8, int, int)", "(u8(-3.5), i8(1e9), int(nan), int(-2.9))", "(0, 127, 0, -2)"),
        ("(int, u64)", "(int(inf), u64(1e30))", "(9223372036854775807, 18446744073709551615)"),
        ("(float, float, float)", "(1 / 0, 0 / 0, 1 / -0.0)", "(inf, nan, -inf)"),
        ("(float, float, float)", "(-5.5 % 2, 1 % 0, floor(-0.5))", "(-1.5, nan, -1.0)"),
        ("(float, float, float)", "(min(nan, 1), max(2, nan), exp(1000))", "(1.0, 2.0, inf)"),
        ("(float, float, f32)", "(log(0), sqrt(-1), sqrt(2))", "(-inf, nan, 1.4142135)"),
        ("(f32, f32)", "(16777216 + 1, 3e38 * 2)", "(16777216.0, inf)"),
        ("f32", "let n = 9007199791611905 in f32(n)", "9007200000000000.0"),
        ("(bool, bool)", "let p = (1, nan) in (p == p, (0.0, 1) == (-0.0, 1))", "(false, true)"),
        ("bool", "false && 1 / 0 == 1 || true || fail", "true"),
        ("(int, int)", "(1 % 0, fail)", "fails divide-by-zero"),
        ("(int, int)", "(fail, 1 / 0)", "fails bad-input"),
        ("int", "match (1, 2) { | (x, _) | (_, x) when x == 2 -> x }", "fails no-match"),
    ],
)
def test_expression(type_, expression, expected):
    assert result_of(f"f : {type_} = {expression}") == expected


def test_indices_are_checked():
    spec = "f (xs : [u8], i : int) : u8 = xs[i]"
    assert [result_of(spec, "[4, 5]", i) for i in ("-1", "1", "2")] == [
        "fails out-of-bounds",
        "5",
        "fails out-of-bounds",
    ]


def test_outside_calls_run_left_to_right():
    seen = []

    def note(x):
        seen.append(x)
        return x

    spec = """extern note : int -> int
    twice (g : int -> int, x : int) : int = g(g(x) + 1)
    f (h : pure int -> int) : int = let _ = note(1) in twice(note, 2) + twice(h, note(4))"""
    assert result_of(spec, lambda x: 10 * x, externs={"note": note}) == "413"
    assert seen == [1, 2, 3, 4]


def test_depth_is_not_bounded_by_python():
    spec = """up (n : int) : list = if n == 0 then Nil else Cons(n, up(n - 1))
    f (n : int) : bool = up(n) == up(n)"""
    assert result_of(LIST + spec, "5000") == "true"


def test_tail_calls_add_no_depth_and_other_calls_do():
    assert result_of("f (n : int) : int = if n == 0 then 7 else f(n - 1)", "500", depth_limit=10) == "7"
    assert result_of("f (n : int) : int = 1 + f(n)", "0", depth_limit=5000) == "fails too-deep"


def test_steps_are_counted_over_the_whole_call():
    spec = """down (xs : list) : list = normalize xs { | Cons(n, r) when n > 0 -> Cons(n - 1, r) }
    f (xs : list) : (list, list) = (down(xs), down(xs))"""
    assert result_of(LIST + spec, "Cons(3, Nil)", step_limit=6) == "(Cons(0, Nil), Cons(0, Nil))"
    assert result_of(LIST + spec, "Cons(3, Nil)", step_limit=5) == "fails step-limit"


def test_normalize_reaches_through_other_types():
    spec = """type e = N of int | Sum of es   type es = End | More((bool, e), es)
    f (t : e) : e = normalize t { | Sum(End) -> N(0) | Sum(More((_, N(n)), End)) -> N(n + 1) }"""
    assert result_of(spec, "Sum(More((true, Sum(End)), End))") == "N(1)"


def test_a_result_is_normalized_again_in_full():
    seen = []
    spec = """extern hit : int -> bool
    f (t : tree) : tree = normalize t { | Node(l, x, _) when hit(x) -> l }"""
    term = "Node(Node(Empty, 1, Empty), 2, Empty)"
    result = result_of(TREE + spec, term, externs={"hit": lambda x: seen.append(x) or x == 2})
    assert (result, seen) == ("Node(Empty, 1, Empty)", [1, 2, 1])


def test_normal_subterms_are_not_walked_again():
    spec = "f (xs : list) : list = normalize xs { | Cons(1, r) -> Cons(0, r) }"
    assert result_of(LIST + spec, "Cons(1, " * 5000 + "Nil" + ")" * 5000).count("Cons(0") == 5000


PEELING = """
type nat = Z | S(nat)
peel (t : nat) : nat = normalize t { S(n) -> n }
three_steps (n : int) : int = match peel(S(S(S(Z)))) { Z -> n | _ -> 0 }
"""


def test_a_constant_is_computed_once():
    doubling = "".join(f"c{n + 1} : u64 = c{n} + c{n}\n" for n in range(63))
    assert result_of(f"c0 () : u64 = 1 {doubling} f : u64 = c63") == str(1 << 63)


def test_a_constant_that_is_not_mentioned_cannot_fail():
    assert result_of("bad : int = 1 / 0 f (x : bool) : int = if x then bad else 2", "false") == "2"


@pytest.mark.parametrize(
    ("body", "step_limit", "result"),
    [
        ("c + three_steps(1)", 3, "2"),
        ("three_steps(1) + c", 6, "2"),
        ("three_steps(1) + c", 5, "fails step-limit"),
        ("c + three_steps(1) + c", 3, "3"),
    ],
)
def test_a_constants_steps_are_bounded_by_those_left_but_not_charged(body, step_limit, result):
    assert result_of(f"{PEELING} c : int = three_steps(1) f : int = {body}", step_limit=step_limit) == result


def test_a_definition_that_builds_a_tree_runs_at_each_mention():
    spec = f"{PEELING} made () : nat = peel(S(Z)) f : bool = made() == made()"
    assert [result_of(spec, step_limit=steps) for steps in (1, 2)] == ["fails step-limit", "true"]


@pytest.mark.parametrize("pure", ["", "pure"])
@pytest.mark.parametrize("body", ["tick()", "helper(0)", "apply(tick)"])
def test_a_constant_that_reaches_an_extern_runs_at_each_mention(pure, body):
    spec = f"""extern {pure} tick : () -> int
    helper (x : int) : int = tick() + x
    apply (g : () -> int) : int = g()
    c : int = {body}
    f : (int, int) = (c, c)"""
    assert result_of(spec, externs={"tick": iter([1, 2]).__next__}) == "(1, 2)"

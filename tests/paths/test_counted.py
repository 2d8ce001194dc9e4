"""On `counted`, programs have their textbook cost. A copy would take these far past their memory limit."""

from functools import cache
from math import comb

import pytest

import rew
from rew.compiler import planned
from rew.frontend import check_text
from rew.paths.plan import ir as plan
from support.command import rewc
from support.plans import items_of

SPEC = """
type tree = Empty | Node (tree, int, tree)
type trees = Nil | Cons (tree, trees)
type path = Top | Left (path, int, tree) | Right (tree, int, path)
type expr = X | Num of int | Add (expr, expr) | Mul (expr, expr)

full (n : int) : tree = if n == 0 then Empty else let t = full(n - 1) in Node(t, n, t)
height (t : tree) : int = match t { | Empty -> 0 | Node(l, _, _) -> 1 + height(l) }
leftmost (t : tree) : int = match t { | Node(Empty, x, _) -> x | Node(l, _, _) -> leftmost(l) | Empty -> 0 }
@inplace set (t : tree, k : int) : tree = rewrite t {
  | Node(Empty, _, r) -> Node(Empty, k, r)
  | Node(l, x, r) -> Node(set(l, k), x, r)
  | Empty -> t
}

history (t : tree, n : int) : trees = if n == 0 then Nil else Cons(t, history(set(t, n), n - 1))
tally (ts : trees) : int = match ts { | Nil -> 0 | Cons(t, rest) -> leftmost(t) + tally(rest) }
versions (n : int) : int = tally(history(full(50), n))

down (t : tree, p : path) : path = match t { | Empty -> p | Node(l, x, r) -> down(l, Left(p, x, r)) }
up (t : tree, p : path) : tree = match p {
  | Top -> t
  | Left(q, x, r) -> up(Node(t, x, r), q)
  | Right(l, x, q) -> up(Node(l, x, t), q)
}
zipped (n : int) : bool = let t = full(n) in up(Empty, down(t, Top)) == t

@atomic divide (t : tree, k : int) : tree =
  rewrite t { | Node(l, x, r) -> Node(divide(l, k - 1), x / k, r) | _ -> t }

doubled (n : int) : expr = if n == 0 then Mul(Num(1), Num(1)) else let e = doubled(n - 1) in Add(e, e)
fold (e : expr) : expr =
  normalize e { | Add(Num(a), Num(b)) -> Num(a + b) | Mul(Num(a), Num(b)) -> Num(a * b) }
folded (n : int) : expr = fold(doubled(n))

churn (t : tree, n : int) : int =
  if n == 0 then height(t) else churn(Node(Node(Empty, n, Empty), n, Empty), n - 1)
paths (a : trees, b : trees) : int = match (a, b) {
  | (Cons(_, c), Cons(_, d)) -> paths(c, b) + paths(a, d)
  | _ -> 1
}
lattice (n : int) : int = let ts = history(full(50), n) in paths(ts, ts)

ping (n : int, x : tree) : tree = if n == 0 then x else pong(n - 1, Node(Empty, n, Empty), x)
pong (n : int, x : tree, y : tree) : tree = if x == y then y else ping(n, x)
rally (n : int) : int = leftmost(ping(n, Empty))

right (t : tree) : tree = match t { | Node(_, _, r) -> r | Empty -> Empty }
relay (n : int, x : tree, y : tree) : tree = if n == 0 then x else relay(n - 1, y, Node(Empty, 1, right(y)))
spin (n : int, x : tree, y : tree) : tree = if n == 0 then Empty else match y {
  | Node(_, _, r) -> spin(n - 1, y, r)
  | Empty -> spin(n - 1, Empty, Node(Empty, n, Node(Empty, n, right(right(x)))))
}
spun (n : int) : int = height(spin(n, Empty, Empty))

lowest (t : tree) : tree = match t { | Node((Node(_, _, _) as l), _, _) -> lowest(l) | _ -> t }
nested (n : int) : int = if n == 0 then 0 else let z = lowest(full(5000)) in nested(n - 1) % 7 + leftmost(z)

trio () : tree = Node(Node(Empty, 1, Empty), 2, Node(Empty, 3, Empty))
total (t : tree) : int = match t { | Empty -> 0 | Node(l, x, r) -> total(l) + x + total(r) }
has (t : tree, k : int) : bool =
  match t { | Empty -> false | Node(l, x, r) -> k == x || has(if k < x then l else r, k) }
"""


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "spec.rew").write_text(SPEC)
    return tmp_path / "spec.rew"


@cache
def module():
    return rew.compile(SPEC, layout="counted")


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("versions 1000", 1 + sum(range(2, 1001))),
        ("zipped 1000", "true"),
        ("folded 60", f"Num({2**60})"),
        ("churn Empty 3000000", 2),
        ("rally 1000000", 1),
        ("relay 1000000 Empty Empty", "Node(Empty, 1, Empty)"),
        ("spun 1000000", 0),
        ("nested 700", 7),
        ("lattice 8", comb(16, 8)),
    ],
)
@pytest.mark.slow
def test_it_runs_in_little_memory(call, expected, spec):
    done = rewc("run", "--layout=counted", "--memory-limit=8000000", "--step-limit=100", spec, *call.split())
    assert done.stdout == f"{expected}\n", done.stderr


def test_nothing_is_noted(spec):
    done = rewc("check", "--layout=counted", spec)
    assert (done.returncode, done.stderr) == (0, "")
    assert "say @layout(counted) before the type" in rewc("check", "--layout=linked", spec).stderr


def test_atomic_keeps_the_old_tree_for_a_count():
    t = module().full(60)
    with pytest.raises(rew.Error, match="div"):
        module().divide(t, 30)
    assert t == module().full(60) and not t.partial


def test_a_constant_term_is_never_written():
    first = module().trio()
    module().set(first, 7)
    assert (module().total(first), module().total(module().trio())) == (12, 6)
    [step] = items_of(SPEC, plan.Rearrange, "trio", "counted")
    assert step.constants and not step.nodes


def test_a_node_is_not_unshared_only_to_be_given_up():
    spec = """
    type nat = Z | S(nat)
    ack (m : nat, n : nat) : nat = rewrite n {
      | S(y) -> match m { | S(x) -> ack(x, ack(m, y)) | Z -> S(n) }
      | Z -> match m { | S(x) -> ack(x, S(Z)) | Z -> S(Z) }
    }
    """
    assert items_of(spec, plan.TailCall, "ack", "counted")
    assert not items_of(spec, plan.Unshare, "ack", "counted")


def test_a_tree_that_is_only_searched_is_lent():
    spec = f"{SPEC} f (t : tree) : tree = rewrite t {{ | _ -> Node(lowest(t), 0, Empty) }}"
    [call] = items_of(spec, plan.Call, "f", "counted")
    assert [owned for _, owned in call.version.trees] == [False]


def test_reads_fork_and_searches_take_turns():
    assert items_of(SPEC, plan.Fork, "total", "counted")
    done = planned(check_text(SPEC, layout="counted").program)
    assert "has" in done.batches
    assert module().has.many(module().trio(), range(5)).tolist() == [False, True, True, True, False]

"""A generic function with a lambda, and a field by its name, cost what the same code does when written
out."""

from collections import Counter

import pytest

from rew.lang.types import LAYOUT_NAMES
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from support.plans import plan_of

PRELUDE = """
type tree<a> = E | N(left: tree<a>, key: a, right: tree<a>)
type ints = tree<int>
type bag = Bag(items: ints, k: int)
type queue = Queue(xs: [int], first: int)
map<a, b> (t : tree<a>, f : a -> b) : tree<b> =
  match t { | E -> E | N(l, x, r) -> N(map(l, f), f(x), map(r, f)) }
reduce<a, s> (t : tree<a>, z : s, f : (s, a, s) -> s) : s =
  match t { | E -> z | N(l, x, r) -> f(reduce(l, z, f), x, reduce(r, z, f)) }
fold<a, s> (t : tree<a>, z : s, f : (s, a) -> s) : s =
  match t { | E -> z | N(l, x, r) -> fold(r, f(fold(l, z, f), x), f) }
any<a> (t : tree<a>, f : a -> bool) : bool =
  match t { | E -> false | N(l, x, r) -> f(x) || any(l, f) || any(r, f) }
through<a, s> (xs : [a], z : s, f : (s, a) -> s) : s = for x in xs with s = z { f(s, x) }
children (t : ints, f : ints -> ints) : ints = match t { | E -> E | N(l, x, r) -> N(f(l), x, f(r)) }
shift (t : ints, k : int) : ints = match t { | E -> E | N(l, x, r) -> N(shift(l, k), x + k, shift(r, k)) }
extern pure hash : int -> int
"""
REWRITE, READ = "f (t : ints, k : int) : ints = rewrite t { ", "f (t : ints, k : int) : "
SWEEPS = {
    "map": (REWRITE + "_ -> shift(t, k) }", REWRITE + r"_ -> map(t, \x -> x + k) }"),
    "extern": (
        REWRITE + "E -> E | N(l, x, r) -> N(f(l, k), hash(x), f(r, k)) }",
        REWRITE + "_ -> map(t, hash) }",
    ),
    "reduce": (
        READ + "int = match t { E -> 0 | N(l, x, r) -> f(l, k) + k * x + f(r, k) }",
        READ + r"int = reduce(t, 0, \(l, x, r) -> l + k * x + r)",
    ),
    "any": (
        READ + "bool = match t { E -> false | N(l, x, r) -> x == k || f(l, k) || f(r, k) }",
        READ + r"bool = any(t, \x -> x == k)",
    ),
    "recursion through the argument": (
        REWRITE + "E -> E | N(l, x, r) -> N(f(l, k), x + k, f(r, k)) }",
        REWRITE + r"E -> E | _ -> children({ t with key = t.key + k }, \kid -> f(kid, k)) }",
    ),
    "a field of what is changing": (
        "f (b : bag) : bag = rewrite b { Bag(t, k) -> Bag(shift(t, k), k) }",
        r"f (b : bag) : bag = rewrite b { _ -> { b with items = map(b.items, \x -> x + b.k) } }",
    ),
}
OTHERS = {
    "fold": (
        READ + "int = match t { E -> k | N(l, x, r) -> f(r, 3 * f(l, k) + x) }",
        READ + r"int = fold(t, k, \(s, x) -> 3 * s + x)",
    ),
    "descent": (
        REWRITE + "E -> N(E, k, E) | N(l, x, r) -> if k < x then N(f(l, k), x, r) else N(l, x, f(r, k)) }",
        REWRITE + "E -> N(E, k, E) | _ when k < t.key -> { t with left = f(t.left, k) }"
        " | _ -> { t with right = f(t.right, k) } }",
    ),
    "rotation": (
        REWRITE + "N(N(a, x, b), y, c) -> N(a, x, N(b, y, c)) | _ -> t }",
        REWRITE + "N(left = N(_, _, _) as l) -> { l with right = { t with left = l.right } } | _ -> t }",
    ),
    "push": (
        "f (q : queue) : (queue, int) = rewrite q { Queue(xs, n) -> (Queue(push(xs, n), n), len(xs)) }",
        "f (q : queue) : (queue, int) = rewrite q { _ -> ({ q with xs = push(q.xs, q.first) }, len(q.xs)) }",
    ),
    "bounded state": (
        "f (ps : [[f32; 3]]) : [f32; 3] = for p in ps with s = [0, 0, 0] { [s[i] + p[i] for i in 0 .. 3] }",
        r"f (ps : [[f32; 3]]) : [f32; 3] = through(ps, [0, 0, 0], \(s, p) -> [s[i] + p[i] for i in 0 .. 3])",
    ),
    "bounded argument": (
        "f (x : int) : int = let xs = [x, x * x] in through(xs, 0, max)",
        "f (x : int) : int = through([x, x * x], 0, max)",
    ),
}
COSTLY = (plan.Sweep, plan.Fork, plan.Open, plan.Fill, plan.Rearrange, plan.Unshare, plan.TailCall)


def costs(spec, layout):
    done, procedure = plan_of(PRELUDE + spec, layout=layout)
    reached = traverse.reached(done.plans.procedures, [procedure.version])
    items = [item for each in reached for item in traverse.items(each.body) if isinstance(item, COSTLY)]
    found = Counter(type(item).__name__ for item in items)
    found.update(item.root.store.layout for item in items if isinstance(item, plan.Open))
    for item in items:
        if isinstance(item, plan.Rearrange):
            found += Counter(moves=len(item.moves), copies=len(item.copies))
    return found


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
@pytest.mark.parametrize("name", [*SWEEPS, *OTHERS])
def test_the_costs_are_the_same(name, layout):
    written_out, generic = (costs(spec, layout) for spec in (SWEEPS | OTHERS)[name])
    assert generic == written_out
    assert bool(generic["Sweep"]) == (name in SWEEPS and layout != "counted")

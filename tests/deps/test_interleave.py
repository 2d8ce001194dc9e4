"""A batch whose calls run in step gives what the same calls give one by one, and the same first fault."""

import random

import numpy as np
import pytest

import rew
from rew.compiler import planned
from rew.frontend import check_text

SPEC = """
type tree = Tip | Leaf(value: int) | Two(l: tree, key: int, r: tree) | Many(keys: [int; 2], kids: [tree; 3])
type rule = Below(int) | Multiple(int)
type ruled = Answer(int) | Ask(rule, ruled, ruled)
type forest = Forest(trees: [tree; ..4])
type grove = Bare | Grove(tree, grove)

find (t : tree, k : int) : tree = match t {
  | Two(l, key, r) -> if k < key || k % 7 == 0 then find(l, k) else find(r, k)
  | Many(keys, kids) -> find(kids[rank(keys, k)], k)
  | _ -> t
}
score (t : tree, k : int) : int = match t {
  | Tip -> k
  | Leaf(value) -> 1000 / (value - k)
  | Two(l, key, r) -> if k < key then score(l, k) else score(r, k - 1)
  | Many(keys, kids) -> score(kids[rank(keys, k)], k)
}
answer (t : ruled, k : int) : int = match t {
  | Answer(a) -> a
  | Ask(rule, yes, no) ->
      let passes = match rule { | Below(n) -> k < n && k != 3 | Multiple(n) -> k % n == 0 } in
      if passes then answer(yes, k) else answer(no, k)
}
follow (t : tree, way : [int]) : int = match (t, way) {
  | (Two(l, _, r), [step, .. rest]) -> if step % 2 == 0 then follow(l, rest) else follow(r, rest)
  | (Many(_, kids), [step, .. rest]) -> follow(kids[step % 3], rest)
  | _ -> len(way)
}

looked_at (t : tree, k : int) : int = match find(t, k) { | Leaf(value) -> value + k | _ -> score(t, -k) }
twice (t : tree, k : int) : (int, int) = let a = score(t, k) in (score(t, a % 50), a)
onward (t : tree, k : int) : int = score(find(t, k), k + 1)
sometimes (t : tree, k : int) : int = let a = if k % 3 == 0 then score(t, k) else k * 2 in a * a + k
guarded (t : tree, k : int) : int = match (t, k % 4) {
  | (Two(l, _, _), 0) when score(l, k) > 0 -> 1
  | (Many(_, kids), 1) when score(kids[0], k) > 0 -> 2
  | _ -> score(t, k) + 3
}
total (f : forest, k : int) : int =
  let Forest(trees) = f in for t in trees with sum = 0 { sum + score(t, k + sum % 5) }
table (f : forest, ks : [int]) : int = for k in ks with sum = 0 { sum * 3 + total(f, k) }
until (g : grove, k : int, sum : int) : int = match g {
  | Grove(t, rest) when sum < 100 -> until(rest, k, sum + score(t, k))
  | _ -> sum
}
"""


def tree(generator, depth):
    def number():
        return generator.randint(-60, 60)

    if depth == 0 or generator.random() < 0.1:
        return generator.choice(["Tip", f"Leaf({number()})", f"Leaf({number()})"])
    a, b, c = (tree(generator, depth - 1) for _ in range(3))
    return generator.choice(
        [f"Two({a}, {number()}, {b})", f"Many({sorted([number(), number()])}, [{a}, {b}, {c}])"]
    )


def ruled(generator, depth):
    if depth == 0:
        return f"Answer({generator.randint(0, 99)})"
    rule = generator.choice([f"Below({generator.randint(-40, 40)})", f"Multiple({generator.randint(0, 9)})"])
    return f"Ask({rule}, {ruled(generator, depth - 1)}, {ruled(generator, depth - 1)})"


def test_what_leads_to_a_descent_is_interleaved():
    others = """
    added (xs : [int]) : int = for x in xs with sum = 0 { sum + x }
    endless (t : tree, k : int) : int = if score(t, k) == 0 then k else endless(t, k + 1)
    """
    program = check_text(SPEC + others).program
    assert set(program.functions) - set(planned(program).batches) == {"find", "added", "endless"}


@pytest.mark.parametrize("layout", ["bfs", "linked", "counted"])
@pytest.mark.slow
def test_a_batch_agrees_with_its_calls(layout, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O1")
    m, generator, faults = rew.compile(SPEC, layout=layout), random.Random(0), 0
    for seed in range(20):
        a, b, c = (tree(generator, 4) for _ in range(3))
        t, forest = m.tree.parse(a), m.forest.parse(f"Forest([{a}, {b}, {c}])")
        grove = m.grove.parse(f"Grove({a}, Grove({b}, Grove({c}, Bare)))")
        rows = np.random.default_rng(seed).integers(-70, 70, (150, 3))
        ks = rows[:, 0]
        calls = [(f, t, ks) for f in (m.score, m.looked_at, m.twice, m.onward, m.sometimes, m.guarded)]
        calls += (m.answer, m.ruled.parse(ruled(generator, 3)), ks), (m.follow, t, abs(rows))
        calls += (m.total, forest, ks), (m.table, forest, rows), (m.until, grove, ks, 7)
        for function, subject, column, *shared in calls:
            results, failing = {}, {}
            for n, argument in enumerate(column):
                try:
                    results[n] = function(subject, argument, *shared)
                except rew.Error as fault:
                    failing[n] = fault
            together = function.many(subject, column[list(results)], *shared)
            assert np.array_equal(np.transpose(together), list(results.values())) or not results
            if failing:
                faults += 1
                with pytest.raises(rew.Error) as raised:
                    function.many(subject, column, *shared)
                first = failing[min(failing)]
                assert (raised.value.index, raised.value.line) == (min(failing), first.line)
    assert faults > 20

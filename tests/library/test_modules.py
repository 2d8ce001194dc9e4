"""The small bundled modules agree with Python, and their page lists and shows them."""

import heapq
import random
import re
from math import nan

import pytest

import rew
from rew.frontend import check_file
from rew.lang.source import LIBRARY
from support.command import ROOT
from support.expectations import runs
from support.specs import evaluated

PAGE = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
SPEC = r"""use array as array
use list as list
use priority_queue as pq
use ordered_map as table with key = u8, value = [int]
use option
type jobs = pq.queue<(int, float), str>

summary (xs : [float]) : (float, int, int) = (array.sum(xs), array.argmin(xs), array.argmax(xs))
tests (xs : [int], k : int) : (([int], [int]), int, bool, bool) =
  (array.partition(xs, \x -> x < k), or_else(array.position(xs, \x -> x == k), -1),
   array.any(xs, \x -> x > k), array.all(xs, \x -> x > k))
lists (xs : [int], k : int) : ([int], int, bool) =
  let l = list.from_array(xs) in
  let both = list.append(list.reverse(l), list.map(list.filter(l, \x -> x > k), \x -> 2 * x)) in
  (list.to_array(both), list.length(both), is_some(list.find(l, \x -> x == k)))
no_jobs () : jobs = pq.empty()
add (q : jobs, key : (int, float), name : str) : jobs = rewrite q { | _ -> pq.insert(q, key, name) }
take (q : jobs) : (jobs, bool, int, option<((int, float), str)>) = rewrite q {
  | _ -> let seen = pq.least(q) in let (q, first) = pq.pop(q) in (q, seen == first, pq.size(q), first)
}
groups (xs : [int]) : [[int]] =
  let m = for x in xs with m = table.Tip {
    let (m, found) = table.update(m, u8(x % 3), false, \row -> (push(row, x), true)) in
    if found then m else table.insert(m, u8(x % 3), [x])
  } in table.fold(m, [], \(rows, _, row) -> push(rows, row))
"""


@pytest.fixture(scope="module")
def m():
    return rew.compile(SPEC)


def test_arrays_and_lists(m):
    rng = random.Random(1)
    for size in range(1, 40):
        xs, k = rng.choices(range(9), k=size), rng.randrange(9)
        assert m.summary(xs) == (sum(xs), xs.index(min(xs)), xs.index(max(xs)))
        (yes, no), position, *quantified = m.tests(xs, k)
        assert (list(yes), list(no)) == ([x for x in xs if x < k], [x for x in xs if x >= k])
        assert (position, *quantified) == (xs.index(k) if k in xs else -1, max(xs) > k, min(xs) > k)
        both, length, found = m.lists(xs, k)
        assert (list(both), length, found) == (xs[::-1] + [2 * x for x in xs if x > k], len(both), k in xs)
        rows = ([x for x in xs if x % 3 == key] for key in range(3))
        assert list(map(list, m.groups(xs))) == [row for row in rows if row]


def test_nan_and_nothing(m):
    assert m.summary([nan, 3, nan, 1, 1, 5])[1:] == (3, 5)
    assert m.summary([nan, nan])[1:] == (0, 0)
    assert m.tests([], 0)[1:] == (-1, False, True)
    with pytest.raises(rew.BadInput, match="empty"):
        m.summary([])
    with pytest.raises(rew.BadInput, match="NaN"):
        m.add(m.no_jobs(), (1, nan), "")


def test_the_queue_agrees_with_heapq(m):
    rng, q, model = random.Random(2), rew.Tree(m.no_jobs()), []
    for step in range(2000):
        if rng.random() < (0.6 if step < 1000 else 0.3):
            key = rng.randrange(5), rng.random()
            m.add(q, key, str(step))
            heapq.heappush(model, (key, str(step)))
        else:
            first = m.Some(heapq.heappop(model)) if model else m.None_()
            assert m.take(q) == (True, len(model), first)


@pytest.mark.parametrize("example", re.findall(r"```rew\n(.*?)```", PAGE, re.DOTALL))
def test_the_examples_of_the_page(example, tmp_path):
    (path := tmp_path / "example.rew").write_text(example)
    program = check_file(path).program
    assert runs(path) and all(evaluated(program, *call) == expected for call, expected in runs(path))


@pytest.mark.parametrize("module", ["option", "list", "array", "priority_queue"])
def test_every_public_function_is_listed(module):
    section = PAGE.split(f"## `{module}`")[1].split("\n## ")[0]
    own = re.findall(r"^([a-z]\w*)<", (LIBRARY / f"{module}.rew").read_text(), re.M)
    assert own and [name for name in own if f"`{name}(" not in section] == []

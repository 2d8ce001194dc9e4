"""A sweep is never much slower than the recursion that it stands for."""

import random

import pytest

from property.differential import judge
from property.trials import random_trials
from rew.frontend import check_text
from rew.paths.plan import ir as plan
from support.plans import items_of
from support.programs import build, module_files, output_of
from support.specs import TREE

SHELVES = """
type list = Nil | Cons(int, list)
type shelf = Bare | Shelf(shelf, int, list, shelf)
sum (l : list) : int = match l { | Nil -> 0 | Cons(x, r) -> x + sum(r) }
count (s : shelf) : int = match s { | Bare -> 0 | Shelf(l, x, _, r) -> count(l) + x + count(r) }
all (s : shelf) : int = match s { | Bare -> 0 | Shelf(l, x, xs, r) -> all(l) + x + sum(xs) + all(r) }
raise (s : shelf) : shelf = rewrite s {
  | Bare -> Bare
  | Shelf(l, x, xs, r) -> Shelf(raise(l), x + 1, xs, raise(r))
}
"""
HAS = """has (t : tree, k : int) : bool = match t {
  | Empty -> false
  | Node(l, x, r) -> x == k || has(l, k) || has(r, k)
}
"""


@pytest.mark.parametrize(("function", "probed"), [("sum", 0), ("all", 0), ("count", 1), ("raise", 1)])
def test_only_a_recursion_that_leaves_subtrees_out_is_probed(function, probed):
    assert len(items_of(SHELVES, plan.Sweep, function)) == 1
    assert len(items_of(SHELVES, plan.Probe, function)) == probed


@pytest.mark.parametrize("layout", ["bfs", "linked"])
def test_probes_that_finish_and_probes_that_give_up_agree_with_the_evaluator(layout):
    program = check_text(SHELVES + TREE + HAS, layout=layout).program
    verdict = judge(program, list(random_trials(random.Random(0), program, 40)), "quick")
    assert not verdict.findings and verdict.statuses["ok"]


def printed_by(spec, layout, body, before=""):
    main = f'#include <stdio.h>\n#include "spec.h"\n{before}\nint main(void) {{ {body} return 0; }}\n'
    return output_of(build(module_files(spec, layout=layout) | {"main.c": main}, flags=("-O1", "-pthread")))


@pytest.mark.parametrize("layout", ["bfs", "linked"])
def test_a_search_that_ends_early_does_not_sweep(layout):
    """The key is in the leftmost leaf, which a sweep comes to late. Sweeping each time would take hours."""
    spec = f"""{TREE}{HAS}
    full (a : int, b : int) : tree =
      if a >= b then Empty else let m = (a + b) / 2 in Node(full(a, m), m, full(m + 1, b))
    again (t : tree, n : int, a : int) : int = if n == 0 then a else again(t, n - 1, a + int(has(t, n % 2)))
    go (n : int) : int = again(full(0, n), n, 0)
    """
    body = 'int64_t n = 0; spec_go(2000000, &n); printf("%lld", (long long)n);'
    assert printed_by(spec, layout, body) == "2000000"


def test_a_probe_that_runs_out_of_stack_leaves_no_fault():
    spec = f"""{TREE}{HAS}
    left (t : tree, n : int) : tree = if n == 0 then t else left(Node(t, n, Empty), n - 1)
    deep (n : int) : tree = left(Empty, n)
    """
    body = """
    spec_tree t;
    if (spec_tree_init(&t, NULL) || spec_deep(8000000, &t)) return 1;
    pthread_attr_t small; pthread_t thread;
    pthread_attr_init(&small); pthread_attr_setstacksize(&small, 256 << 10);
    pthread_create(&thread, &small, search, &t); pthread_join(thread, NULL);
    """
    search = """#include <pthread.h>
    static void *search(void *t) {
      bool found = false;
      rew_status status = spec_has((spec_tree *)t, 8000000, &found);
      printf("%d %d %d", status, found, spec_last_fault()->status);
      return NULL;
    }"""
    assert printed_by(spec, "linked", body, search) == "0 1 0"

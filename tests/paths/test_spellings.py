"""Everyday spellings that must cost what the plainest one does."""

import pytest

from property.generate.respell import costs
from rew.compiler import check_costs, planned
from rew.frontend import check_text
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from support.plans import both_agree

LISTS = """type list = Nil | Cons(int, list)
type fifo = Fifo(list, list)
head (l : list) : int = match l { | Cons(x, _) -> x | Nil -> 0 }
tail (l : list) : list = match l { | Cons(_, r) -> r | Nil -> Nil }
null (l : list) : bool = match l { | Nil -> true | _ -> false }
length (l : list) : int = match l { | Nil -> 0 | Cons(_, r) -> 1 + length(r) }
onto (l : list, a : list) : list = match l { | Nil -> a | Cons(x, r) -> onto(r, Cons(x, a)) }
take (l : list, n : int) : list = match l { | Cons(x, r) when n > 0 -> Cons(x, take(r, n - 1)) | _ -> Nil }
from (l : list, k : int) : list =
  match l { | Nil -> Cons(k, Nil) | Cons(x, r) -> if x == k then l else from(r, k) }
add (a : list, b : list) : list = match (a, b) {
  | (Cons(x, r), Cons(y, s)) -> Cons(x + y, add(r, s))
  | (Nil, r) | (r, Nil) -> r
}
queue (f : list, b : list) : fifo = if null(f) then Fifo(onto(b, Nil), Nil) else Fifo(f, b)
"""


def steps(spec, layout="bfs"):
    plans = planned(check_text(LISTS + spec, layout=layout).program).plans
    reached = traverse.reached(plans.procedures, [plans.entries["f"]])
    return [item for procedure in reached for item in traverse.items(procedure.body)]


@pytest.mark.parametrize("test", ["null(l)", "l == Nil", "!(Nil != l)"])
def test_a_sum_written_with_accessors_is_a_sweep(test):
    spec = f"f (l : list) : int = if {test} then 0 else head(l) + f(tail(l))"
    assert any(isinstance(item, plan.Sweep) for item in steps(spec))


@pytest.mark.parametrize(
    ("layout", "body"),
    [
        ("bfs", "queue(tail(f), b)"),
        ("linked", "queue(tail(f), b)"),
        ("linked", "queue(f, Cons(7, b))"),
        ("linked", "Fifo(Cons(length(from(f, 2)), f), b)"),
    ],
)
def test_a_queue_is_in_place(layout, body):
    spec = f"{LISTS}f (q : fifo) : fifo = rewrite q {{ Fifo(f, b) -> {body} }}"
    assert costs(check_text(spec, layout=layout).program, ["f"]) == {"f": ({}, True)}
    queues = ["Fifo(Nil, Cons(2, Cons(1, Nil)))", "Fifo(Cons(1, Nil), Cons(3, Cons(2, Nil)))"]
    both_agree(spec, "f", [[queue] for queue in queues], layout)


def test_a_second_list_is_not_shifted_at_each_step():
    spec = "f (q : fifo, n : int) : int = length(add(take(Cons(n, Nil), n), take(Cons(n, Nil), n)))"
    assert not any(isinstance(item, plan.Rearrange) and item.moves for item in steps(spec))


def test_to_build_a_new_tree_from_what_is_read_draws_no_note():
    spec = f"{LISTS}f (l : list) : int = length(take(l, 2)) + length(l)"
    noted = {note.span.line for note in check_costs(check_text(spec, layout="linked").program)}
    assert noted and spec.count("\n") + 1 not in noted

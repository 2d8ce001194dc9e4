"""`many` and `each`."""

import numpy as np
import pytest

import rew


def test_many_agrees_with_single_calls(shapes, grown):
    random = np.random.default_rng(0)
    keys, queries = random.integers(0, 500, 150), random.integers(0, 500, 50_000)
    t = shapes.tree.new()
    assert shapes.insert.many(t, keys) is None
    assert t == grown(*keys)
    found = shapes.contains.many(t, queries)
    assert found.dtype == bool and np.array_equal(found, np.isin(queries, keys))


@pytest.mark.parametrize(
    "keys", [[2, 1], (2, 1), range(2, 0, -1), np.array([1, 2])[::-1], np.array([2, 1], ">u2")]
)
def test_a_column_comes_in_any_form(shapes, grown, keys):
    t = shapes.tree.new()
    shapes.insert.many(t, k=keys)
    assert t == grown(2, 1)


def test_integers_are_never_rounded_on_the_way(shapes):
    assert shapes.wide.many([1, 2**64 - 1]).tolist() == [1, 2**64 - 1]
    assert shapes.wide.many([]).dtype == np.uint64


def test_rows_and_shared_arguments(shapes):
    rows = np.arange(6).reshape(3, 2)
    assert shapes.pick.many(rows, 1).tolist() == [1, 3, 5]
    assert shapes.pick.many(np.asfortranarray(rows, "f4"), [0, 1, 0]).tolist() == [0, 3, 4]
    assert shapes.pick.many([7, 8], [1, 0, 1]).tolist() == [8, 7, 8]


def test_tuples_variants_and_built_trees(shapes):
    spade, ace, number = shapes.Spade(), shapes.Ace(), shapes.Number
    expected = ([spade, shapes.Heart()], [number(3), ace])
    assert shapes.raise_.many([(spade, number(1)), (spade, ace)], 2) == expected
    assert shapes.raise_.many((spade, [number(1), ace]), 2) == expected
    assert shapes.full.many([0, 2]) == [shapes.full(0), shapes.full(2)]


def test_many_stops_at_its_first_fault(shapes, grown):
    t = grown(100)
    with pytest.raises(rew.DivideByZero, match="at index 2") as raised:
        shapes.divide.many(t, [2, 5, 0, 10])
    assert raised.value.index == 2 and t == grown(10)


def test_wrong_columns_are_refused_before_any_call(shapes, grown):
    t = grown(1)
    mistakes = [
        (lambda: shapes.insert.many(t, np.array([2.0])), TypeError, "dtype is float64"),
        (lambda: shapes.insert.many(t, [2, 2.5]), TypeError, "must be an integer"),
        (lambda: shapes.insert.many(t, [2, None]), TypeError, "must be an integer"),
        (lambda: shapes.insert.many(t, np.array([2, 2**63], "u8")), OverflowError, "does not fit"),
        (lambda: shapes.insert.many(t, [[2], [3]]), ValueError, r"shape is \(2, 1\)"),
        (lambda: shapes.insert.many(t, [[2], [3, 4]]), ValueError, "different lengths"),
        (lambda: shapes.insert.many(t, 2), TypeError, "an element for each call"),
        (lambda: shapes.insert.many([t], [2]), TypeError, "`each` takes a list"),
        (lambda: shapes.pick.many(np.zeros((3, 2)), [0, 1]), ValueError, "lengths differ"),
        (lambda: shapes.insert.each(t, 2), TypeError, "a list of trees"),
        (lambda: shapes.insert.each([t, 5], 2), TypeError, "must be a rew.Tree"),
        (lambda: shapes.insert.each([t, grown(), t], 2), ValueError, "same tree"),
        (lambda: shapes.wide.each([1]), TypeError, "takes no tree"),
    ]
    for mistake, kind, message in mistakes:
        with pytest.raises(kind, match=message):
            mistake()
    assert t == grown(1)


def test_each_runs_on_every_tree(shapes, grown):
    trees = [grown(key) for key in range(3000)]
    shapes.insert.each(trees, -1)
    shapes.insert.each(iter(trees), np.arange(3000) + 5000)
    assert np.array_equal(shapes.total.each(trees), 2 * np.arange(3000) + 4999)
    keys, popped = shapes.pop.each(trees[:2])
    assert keys.tolist() == [0, 1] and popped.all()
    assert shapes.total.each([trees[0], trees[0]]).tolist() == [5000, 5000]
    assert shapes.total.each([]).shape == (0,)


def test_each_goes_on_after_a_fault_and_reports_all(shapes, grown):
    trees = [grown(2, 1), grown(), grown(2, 1), grown(1)]
    with pytest.raises(rew.BadInput) as raised:
        shapes.rotate.each(trees)
    assert [(type(fault), fault.index) for fault in raised.value.all] == [
        (rew.BadInput, 1),
        (rew.BadInput, 3),
    ]
    assert trees == [grown(1, 2), grown(), grown(1, 2), grown(1)]


@pytest.mark.parametrize("name", ["read", "change"])
def test_every_fault_of_each_has_its_own_message_and_place(name):
    spec = rew.compile("""type list = Nil | Cons(int, list)
        share (k : int) : int = if k == 1 then fail "one" else 6 / k
        read (l : list) : int = match l { | Nil -> fail "empty" | Cons(k, _) -> share(k) }
        change (l : list) : list = rewrite l { | Nil -> fail "nothing" | Cons(k, r) -> Cons(share(k), r) }
    """)
    function, terms = getattr(spec, name), ["Nil", "Cons(1, Nil)", "Cons(2, Nil)", "Cons(0, Nil)"] * 500
    alone = []
    for index, term in enumerate(terms):
        try:
            function(spec.list.parse(term))
        except rew.Fault as fault:
            alone.append((type(fault), fault.message, fault._site, index))
    with pytest.raises(rew.BadInput) as raised:
        function.each([spec.list.parse(term) for term in terms])
    assert [(type(fault), fault.message, fault._site, fault.index) for fault in raised.value.all] == alone
    assert [fault.function for fault in raised.value.all[:3]] == [name, "share", "share"]


def test_each_with_other_trees_and_subtrees(shapes, grown):
    a, b = grown(1), grown(2)
    shapes.graft.each([a, b], a)
    assert shapes.total.each([a, b]).tolist() == [2, 3]
    shapes.graft.each([a, b], [grown(5), grown(6)])
    assert shapes.total.each([a, b]).tolist() == [6, 8]
    t = grown(20, 10, 30)
    shapes.divide.each([t["left"], t["right"]], [5, 1])
    assert t == grown(20, 2, 30)


@pytest.mark.parametrize("shapes", ["bfs", "linked"], indirect=True)
def test_a_batch_may_read_the_planes_of_the_tree_that_it_rewrites(shapes, grown):
    t = grown(4, 2, 6)
    keys = t.planes["key"]
    keys[~t.live] = 1
    shapes.divide.many(t, keys)
    assert t["key"] == 0

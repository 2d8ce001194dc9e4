"""A tree's `memory_limit`: given, set, and kept by copies and pickles."""

import copy
import pickle

import pytest

import rew

SMALL = 100_000


def test_each_way_to_make_a_tree_takes_it_and_keeps_to_it(shapes, tmp_path):
    def ways(t):
        t.save(tmp_path / "t.tree")
        return [
            (rew.Tree, t.value()),
            (shapes.tree.new, t),
            (shapes.tree.parse, str(t)),
            (shapes.tree.load, tmp_path / "t.tree"),
            (shapes.tree.from_arrays, t.to_arrays()),
            (rew.Tree.copy, t),
        ]

    for make, source in ways(shapes.full(2)):
        assert make(source, memory_limit=SMALL).memory_limit == SMALL
    for make, source in ways(shapes.full(16)):
        if (
            isinstance(source, rew.Tree) and source.layout == "counted"
        ):  # It is shared, which takes no memory.
            assert make(source, memory_limit=SMALL) == source
            continue
        with pytest.raises(rew.NoMemory):
            make(source, memory_limit=SMALL)


@pytest.mark.parametrize("shapes", ["bfs", "linked"], indirect=True)
def test_it_can_be_set_and_set_back(shapes):
    t, large = shapes.tree.new(), shapes.full(16)
    default, t.memory_limit = t.memory_limit, SMALL
    with pytest.raises(rew.NoMemory, match=f"{SMALL} bytes"):
        shapes.graft(t, large)
    t.memory_limit = None
    shapes.graft(t, large)
    assert t == large and t.memory_limit == default > SMALL
    for bad, error in ((0, ValueError), (-1, OverflowError), ("1G", TypeError)):
        with pytest.raises(error, match="memory_limit"):
            t.memory_limit = bad


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))])
def test_copies_keep_it_even_if_the_tree_is_larger(shapes, duplicate):
    t, unset = shapes.full(16), shapes.hand.new(memory_limit=SMALL)
    t.memory_limit = SMALL
    for original in (t, t.left, unset):
        assert (other := duplicate(original)) == original and other.memory_limit == SMALL


def test_a_pickle_does_not_hold_the_machines_default(shapes):
    t = shapes.full(2)
    _, (_, _, *settings) = t.copy().__reduce__()
    assert t.memory_limit not in settings
    assert pickle.loads(pickle.dumps(t)).memory_limit == t.memory_limit


def test_a_new_tree_of_anothers_term_has_the_default_limits(shapes):
    t, fresh = shapes.tree.new(limit=100, step_limit=5, memory_limit=SMALL), shapes.tree.new()
    for other, like in ((rew.Tree(t), fresh), (shapes.tree.new(t), fresh), (t.copy(), t)):
        assert (other.limit, other.step_limit) == (like.limit, like.step_limit)
        assert other.memory_limit == like.memory_limit


KEEPING = """
type row = End | Cell(int, row)
@layout(counted)
type rows = Nil | Cons(int, row, rows)
@inplace
append (t : rows, r : row) : rows = rewrite t {
  | Nil -> Cons(0, r, Nil)
  | Cons(n, first, rest) -> Cons(n + 1, first, append(rest, r))
}
cells (n : int) : row = if n == 0 then End else Cell(n, cells(n - 1))
"""


@pytest.mark.parametrize("length", [1, 100_000])
def test_a_counted_rewrite_that_keeps_another_tree_ends_whole_or_changes_nothing(length):
    m = rew.compile(KEEPING)
    t, row, refusals = m.rows.new(), m.cells(length), 0
    for _ in range(1000):
        m.append(t, m.cells(0))
    for t.memory_limit in range(1, 60_000, 1000):
        before = t.copy()  # So the call needs new nodes for all the rows.
        try:
            m.append(t, row)
        except rew.NoMemory:
            refusals += 1
            assert not t.partial and t == before
    assert refusals

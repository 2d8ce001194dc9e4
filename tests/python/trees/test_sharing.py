"""Counted trees share nodes with each other and with Python's values, and no rewrite shows it."""

import copy
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

import rew

SATURATED = 2**64 - 1


class Chain(rew.Adt, layout="counted"): ...


class End(Chain):
    last: int


class Link(Chain):
    item: int
    rest: Chain


class Flat(rew.Adt): ...


class Stop(Flat): ...


class Step(Flat):
    rest: Flat


class Dag(rew.Adt, layout="counted"): ...


class Tip(Dag):
    chain: Chain
    flat: Flat


class Two(Dag):
    a: Dag
    n: int
    b: Dag


@rew.rewrite
def divided(c: Chain, n: int) -> Chain:
    match c:
        case Link(item, rest):
            return Link(n // item, divided(rest, n))
        case _:
            return c


@rew.rewrite(atomic=True)
def all_divided(c: Chain, n: int) -> Chain:
    return divided(c, n)


@rew.rewrite
def doubled(d: Dag, n: int) -> Dag:
    return Two(d, n, d)


def chain(*items):
    value = End(0)
    for item in reversed(items):
        value = Link(item, value)
    return value


def astronomic(counted, make=lambda value: value):
    value = counted.Empty()
    for key in range(100):
        value = make(counted.Node(value, key, value))
    return value


@pytest.fixture
def huge(counted):
    return rew.Tree(astronomic(counted))


def test_rewriting_a_window_changes_no_other_place_and_no_other_tree(counted):
    one = counted.Node(counted.Empty(), 1, counted.Empty())
    below = counted.Node(one, 2, one)
    t = rew.Tree(value := counted.Node(below, 3, below))
    before, sibling = t.copy(), t.right.left
    counted.divide(t.left.left, -1)
    changed = counted.Node(counted.Node(counted.Empty(), -1, counted.Empty()), 2, one)
    assert t == counted.Node(changed, 3, below) and before == value and sibling == one


def test_a_window_is_rewritten_with_its_ancestor_as_an_argument(linked, counted):
    def grafted(shapes):
        t = shapes.full(3)
        shapes.graft(t.left.left, t)
        shapes.graft.each([t.left, t.right, t.left.left.right], t.left)
        return t

    assert grafted(counted) == grafted(linked)


def test_a_window_of_any_type_is_rewritten_by_a_module_that_knows_only_that_type():
    tip = Tip(chain(1, 2, 3), Stop())
    t = rew.Tree(Two(tip, 0, tip))
    divided(t.a.chain.rest, 6)
    assert t == Two(Tip(chain(1, 3, 2), Stop()), 0, tip)


def test_a_fault_in_a_window_marks_its_tree_unless_it_is_atomic():
    t = rew.Tree(value := Tip(chain(1, 2, 0), Stop()))
    before = t.copy()
    with pytest.raises(rew.DivideByZero):
        all_divided(t.chain.rest, 6)
    assert t == value and not t.partial
    with pytest.raises(rew.DivideByZero):
        divided(t.chain.rest, 6)
    assert t.partial and t.chain.item == 1 and before == value and not before.partial


def test_a_window_whose_type_has_another_layout_is_compared_and_copied():
    t = rew.Tree(Tip(chain(), rew.Tree(Step(Step(Stop())))))
    assert t.flat == Step(Step(Stop())) == t.flat.value() and t.flat.copy().layout == "bfs"
    assert t.flat == t.flat.copy() != t.flat.rest and rew.Tree(Tip(t.chain, t.flat)) == t


@pytest.mark.parametrize("layout", ["linked", "counted"])
def test_a_window_far_down_a_list(request, layout):
    shapes = request.getfixturevalue(layout)
    t = shapes.list.new()
    shapes.push.many(t, np.arange(100_001))
    before, window = t.copy(), t
    for _ in range(100_000):
        window = window[1]
    shapes.push(window, 7)
    assert str(window) == "Cons(7, Cons(0, Nil))"
    assert (shapes.length(t), shapes.length(before)) == (100_002, 100_001)


def test_trees_as_fields_and_copies_cost_counts(counted, huge):
    t = astronomic(counted, rew.Tree)
    for same in (t, t.copy(), rew.Tree(t), copy.deepcopy(t), rew.Tree(counted.Node(t, 0, t)).right.copy()):
        assert same == huge and (same.size, same.depth) == (SATURATED, 101)
        assert same.nbytes == huge.nbytes < 10_000
    counted.divide(t.left.right, 2)
    assert t != huge and t.right == huge.left


def test_a_value_keeps_the_sharing(counted, huge):
    value = huge.value()
    assert value.left is value.right and value.left.key == 98
    assert huge == value == astronomic(counted) != value.left and huge.left != value


def test_a_shared_value_is_hashed_and_pickled_by_its_distinct_objects(counted):
    value = astronomic(counted)
    back = pickle.loads(pickle.dumps(value))
    assert back.left is back.right and back == value and hash(back) == hash(value) != hash(value.left)


def test_the_dsl_passes_shared_values_and_trees():
    value, t = Tip(chain(1), Stop()), rew.Tree(Tip(chain(1), Stop()))
    for n in range(100):
        value = doubled(value, n)
        doubled(t, n)
    assert value.a is value.b and t == value and t.copy() == rew.Tree(value)


def test_a_value_that_contains_itself_is_refused():
    object.__setattr__(ring := chain(1), "rest", Link(2, ring))
    with pytest.raises(rew.BadInput, match="contains itself"):
        rew.Tree(ring)


def test_pickles_and_files_keep_the_sharing(counted, huge, tmp_path):
    huge.left.save(tmp_path / "left.tree")
    assert counted.tree.load(tmp_path / "left.tree") == huge.left
    back = pickle.loads(pickle.dumps(huge))
    assert back == huge and back.nbytes == huge.nbytes


def test_a_token_does_not_depend_on_what_other_trees_share(counted):
    t = counted.tree.parse("Node(Node(Empty, 1, Empty), 2, Empty)")
    alone, other = t.__dask_tokenize__(), t.left.copy()
    assert t.__dask_tokenize__() == alone != other.__dask_tokenize__()


def test_an_astronomic_term_differs_from_those_of_other_layouts(bfs, linked, counted, huge):
    for small in (bfs.full(3), linked.full(3)):
        assert small != huge != small != astronomic(counted) and small != counted.Node(huge, 3, huge)
        assert small == counted.full(3) == small


def test_what_cannot_be_unfolded_is_refused(linked, huge):
    with pytest.raises(rew.NoMemory, match="as a table"):
        huge.to_arrays()
    with pytest.raises(rew.NoMemory):
        linked.tree.new(huge)
    huge.memory_limit = 1 << 20
    with pytest.raises(rew.NoMemory, match=r"as text.*1048576 bytes"):
        str(huge)


def test_a_node_table_is_unfolded(linked, counted):
    one = counted.Node(counted.Empty(), 1, counted.Empty())
    table = rew.Tree(counted.Node(one, 2, one)).to_arrays()
    assert len(table.constructor) == 7 and linked.tree.from_arrays(table) == linked.full(2)


def test_printing_can_be_interrupted(huge):
    huge.memory_limit = 2 << 30
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        str(huge)
    assert huge.depth == 101


def test_a_saturated_size_is_not_shown_as_exact(huge):
    assert repr(huge).endswith("... (over 10^19 nodes)>")
    assert "over 10^19" in ElementTree.fromstring(huge._repr_svg_()).itertext()


def test_there_are_no_planes_and_no_slots(counted):
    t = counted.tree.new(limit=1)
    t.reserve(depth=60, size=1 << 60)
    counted.insert.many(t, range(10))
    t.shrink()
    assert counted.total(t) == 45
    for use in (lambda: t.planes, lambda: t.live, lambda: t.slots_of(counted.Node)):
        with pytest.raises(ValueError, match="a counted tree has no planes"):
            use()


def test_unsharing_keeps_to_the_memory_limit(counted):
    t = counted.full(16)
    other = t.copy(memory_limit=100_000)
    with pytest.raises(rew.NoMemory, match="100000 bytes"):
        counted.apply(other, lambda key: key + 1)
    assert t == counted.full(16) and other.partial
    window = deep = counted.tree.parse("Node(Empty, 1, " * 10_000 + "Empty" + ")" * 10_000)
    while window.right.constructor is counted.Node:
        window = window.right
    before, deep.memory_limit = deep.copy(), 100_000
    with pytest.raises(rew.NoMemory, match="100000 bytes"):
        counted.divide(window, -1)
    assert deep == before and not deep.partial


def test_bytes_that_cannot_be_counted_are_a_fault(counted):
    t = counted.tree.parse("Node(" * 20_000 + "Empty" + ", 1, Empty)" * 20_000)
    assert t.nbytes == 20_000 * 32
    t.memory_limit = 10_000
    with pytest.raises(rew.NoMemory):
        _ = t.nbytes


def test_the_repr_of_an_astronomic_value_is_cut_short(counted):
    value = astronomic(counted)
    assert repr(value) == "Node(" * 20 + "..."
    for _ in range(88):
        value = value.left
    assert repr(value).count("Node") == 2**12 - 1


def test_a_node_that_leaves_a_window_for_another_tree_may_meet_two_threads():
    m = rew.compile(
        """
        type tree = Empty | Node(left: tree, key: int, right: tree)
        twice (k : int) : tree = let x = Node(Empty, k, Empty) in Node(x, 0, x)
        swap (p : (tree, tree)) : (tree, tree) = rewrite p { | (a, b) -> (Node(b, 0, Empty), a) }
        spread (t : tree, n : int) : tree = rewrite t {
          | Node(l, k, r) when n > 0 -> spread(Node(l, k, Node(l, 0, r)), n - 1)
          | _ -> t
        }
        """,
        layout="counted",
    )
    for _ in range(20):
        t, u = m.tree.new(), m.twice(42)
        m.swap((t, u.right))
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(m.spread, (t, u), [500_000] * 2))
        del t
        others = [m.twice(7) for _ in range(2000)]
        assert (u.left.key, others[-1].left.key) == (42, 7)


def test_each_rewrites_trees_that_share_their_nodes(counted):
    t = counted.tree.new()
    counted.insert.many(t, keys := np.random.default_rng(0).permutation(2000))
    trees = [t.copy() for _ in range(2000)]
    counted.insert.each(trees, keys + 2000)
    counted.graft.each(copies := [tree.copy() for tree in trees], t)
    assert np.array_equal(counted.total.each(trees), keys.sum() + keys + 2000)
    assert all(tree.right == t for tree in copies[::100]) and counted.total(t) == keys.sum()


def test_threads_rewrite_their_own_copies_of_one_tree(counted):
    t = counted.full(10)
    total = counted.total(t)

    def work(by):
        for _ in range(200):
            own = rew.Tree(counted.Node(t.left, 10, t.right))
            counted.divide(own.left.right, by)
            assert counted.total(own) == total - 8 + 8 // by

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [2, 3, 4, 5]))
    assert t == counted.full(10)


def test_a_forked_child_rewrites_shared_trees(script, counted):
    printed = script(
        """
        import os, threading
        t, done = shapes.full(12), threading.Event()
        shapes.insert.many(t.copy(), [1])  # A fork during its first import would leave Python's lock held.

        def churn():
            while not done.is_set():
                shapes.insert.many(t.copy(), range(100, 1000))

        (thread := threading.Thread(target=churn)).start()
        for _ in range(20):
            if not (child := os.fork()):
                shapes.insert.many(own := t.copy(), range(100, 1000))
                os._exit(shapes.total(own) - shapes.total(t) != sum(range(100, 1000)))
            print(os.waitpid(child, 0)[1], end="")
        done.set()
    """,
        layout="counted",
    )
    assert printed == "0" * 20

"""Rewrites that return further trees, from a spec and from the DSL."""

import inspect

import pytest

import rew
from support.modules import LAYOUTS, PROGRAMS

ONE, THREE = "Node(Empty, 1, Empty)", "Node(Empty, 3, Empty)"
ALL = f"Node({ONE}, 2, {THREE})"


@pytest.fixture(scope="module", params=LAYOUTS)
def spec(request):
    return rew.load(PROGRAMS / "further.rew", layout=request.param)


def texts(*trees):
    return [str(tree) for tree in trees]


def test_further_trees_come_among_the_plain_results(spec):
    t = spec.tree.parse(ALL)
    key, (keys, right) = spec.detach(t)
    assert key == 2 and texts(t, keys, right) == [ONE, "Cons(2, Nil)", THREE]
    assert inspect.signature(spec.split).return_annotation is rew.Tree


def test_a_subtree_is_split_where_it_lies(spec):
    t = spec.tree.parse(ALL)
    high = spec.split(t[2], 0)
    assert texts(t, high) == [f"Node({ONE}, 2, Empty)", THREE]


def test_a_tuple_of_trees_is_rewritten_with_one_of_its_own(spec):
    a, b = spec.tree.parse(ONE), spec.tree.parse(THREE)
    out = spec.shift((a, b), a)
    assert texts(a, b, out) == [THREE, ONE, ONE]


def test_atomic_undoes_a_late_fault(spec):
    t = spec.tree.parse(ALL)
    with pytest.raises(rew.DivideByZero):
        spec.share(t, 0)
    assert str(t) == ALL and not t.partial


def test_batches_give_lists_of_trees(spec):
    t = spec.tree.parse(ALL)
    assert texts(*spec.split.many(t, [3, 2]), t) == [THREE, "Node(Empty, 2, Empty)", ONE]
    trees = [spec.tree.parse(ALL), spec.tree.parse(ONE)]
    assert texts(*spec.split.each(trees, [3, 0]), *trees) == [THREE, ONE, f"Node({ONE}, 2, Empty)", "Empty"]


class Pile(rew.Adt): ...


class Floor(Pile): ...


class On(Pile):
    key: int
    rest: Pile


@rew.rewrite
def trade(t: Pile, key: int, other: Pile) -> tuple[Pile, int, Pile]:
    return On(key, other), key, t


def test_the_dsl_returns_values_for_values_and_trees_for_trees():
    pile, traded = On(1, Floor()), On(2, Floor())
    assert trade(pile, 2, Floor()) == trade.py_func(pile, 2, Floor()) == (traded, 2, pile)
    t = rew.Tree(pile)
    key, old = trade(t, 2, Floor())
    assert isinstance(old, rew.Tree) and (t.value(), key, old.value()) == (traded, 2, pile)


def test_a_batch_reads_a_tree_that_it_rewrites_as_that_was_at_the_start():
    t, u = rew.Tree(Floor()), rew.Tree(Floor())
    trade.many(t, [1, 2], t)
    assert t.value() == On(2, Floor())
    trade.each([t, u], 3, t)
    assert t.value() == u.value() == On(3, On(2, Floor()))

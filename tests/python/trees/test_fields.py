"""A `rew.Tree` behaves like its value: it has the fields, compares equal, and may stand in a constructor."""

import sys

import pytest

import rew

HAND = "Held((Heart, Number(7)), 0.5, Last((Spade, Ace), true))"
ROSE = "Rose(Cons(1, Cons(2, Nil)), Rose(Nil, Bare, Bare), Bare)"


class Expr(rew.Adt, layout="linked"): ...


class Num(Expr):
    value: rew.f32


class Add(Expr):
    size: int
    pair: tuple[Expr, Expr]


@rew.function
def size(e: Expr) -> int:
    return e.size + size(e.pair[0]) + size(e.pair[1]) if isinstance(e, Add) else 1


def test_fields_are_attributes(shapes, grown):
    t = grown(5, 3, 8)
    assert (t.key, t.left.key, t.right.left) == (5, 3, shapes.Empty())
    shapes.insert(t.right, 9)
    assert t == grown(5, 3, 8, 9)
    hand = shapes.hand.parse(HAND)
    assert hand.card == (shapes.Heart(), shapes.Number(7)) and hand.rest._1 is True
    assert shapes.rose.parse(ROSE).items._1._0 == 2


def test_dir_lists_the_fields_of_the_root(shapes, grown):
    t = grown(5)
    assert {"left", "key", "right", "size"} <= set(dir(t)) and "key" not in dir(t.left)
    assert "size" in dir(shapes.hand.new())


def test_an_attribute_of_every_tree_wins_over_a_field():
    t = rew.Tree(Add(7, (Num(1), Num(2))))
    assert (t.size, t["size"], t.pair[1].value(), t.pair[1]["value"]) == (3, 7, Num(2), 2)


def test_a_missing_field_is_explained(shapes, grown):
    with pytest.raises(AttributeError, match="`tree` has no field or attribute 'keys'; did you mean `key`"):
        _ = grown(1).keys
    with pytest.raises(AttributeError, match="root is Empty, which has no field 'key'"):
        _ = grown(1).left.key
    with pytest.raises(AttributeError, match="Last, which has no field 'card'; its fields are: _0, _1"):
        _ = shapes.hand.parse(HAND).rest.card
    assert not hasattr(shapes.hand.new(), "_repr_html_")


def test_a_field_cannot_be_assigned(grown):
    t = grown(1)
    with pytest.raises(AttributeError, match=r"cannot assign to field 'key'.*call a rewrite"):
        t.key = 2
    for name in ("size", "other"):
        with pytest.raises(AttributeError, match=name):
            setattr(t, name, 2)
    assert t == grown(1)


def test_a_subclass_has_attributes_of_its_own(shapes):
    class Labelled(rew.Tree): ...

    t = Labelled(shapes.full(1))
    t.label = "one"
    assert (t.label, t.key) == ("one", 1)


def test_a_tree_equals_its_value(shapes, grown):
    rose = shapes.rose.parse(ROSE)
    trees = [grown(), grown(1), grown(2), grown(2, 1), grown(2, 3), rose, rose.items, shapes.hand.parse(HAND)]
    trees.append(rew.Tree(Add(1, (Num(0.1), Num(2)))))
    for t in trees:
        for u in trees:
            value = u.value()
            assert (t == value) is (value == t) is (t is u)
            assert (t != value) is (value != t) is (t is not u)


def test_a_value_that_no_tree_can_hold_equals_none(bfs):
    t, deep = bfs.full(1), bfs.Empty()
    for key in range(100):
        deep = bfs.Node(bfs.Empty(), key, deep)
    for other in (deep, bfs.Node(bfs.Empty(), "1", bfs.Empty()), bfs.Node(bfs.Nil(), 1, None), bfs.Ace()):
        assert t != other
    assert bfs.hand.new() != bfs.hand.parse(HAND).value()


def test_trees_are_copied_into_a_constructor(bfs, linked, shapes):
    left, right = bfs.full(3), linked.full(4)
    value = shapes.Node(left, 7, shapes.Node(right.left, 8, left))
    plain = shapes.Node(left.value(), 7, shapes.Node(right.left.value(), 8, left.value()))
    t = rew.Tree(value)
    assert str(t) == str(rew.Tree(plain)) and t == value == plain == value and t.layout == shapes.tree.layout
    bfs.insert(left, 100)
    assert t == plain != value


def test_trees_of_other_types_and_in_tuples_are_copied_too(bfs, linked, shapes):
    items, rose = bfs.list.parse("Cons(3, Nil)"), linked.rose.parse(ROSE)
    t = rew.Tree(shapes.Rose(items, rose.a, shapes.Rose(rose.items, shapes.Bare(), shapes.Bare())))
    assert str(t) == "Rose(Cons(3, Nil), Rose(Nil, Bare, Bare), Rose(Cons(1, Cons(2, Nil)), Bare, Bare))"
    assert str(rew.Tree(shapes.Cons(0, rose.items))) == "Cons(0, Cons(1, Cons(2, Nil)))"
    one = rew.Tree(Num(1))
    assert rew.Tree(Add(5, (one, Num(2)))) == Add(5, (Num(1), Num(2))) and size(Add(5, (one, one))) == 7


def test_no_python_code_runs_for_each_node_of_such_a_tree(shapes):
    def calls(subtree):
        events = []
        sys.setprofile(lambda *event: events.append(event))
        try:
            rew.Tree(shapes.Node(subtree, 1, subtree))
        finally:
            sys.setprofile(None)
        return len(events)

    assert calls(shapes.full(2)) >= calls(shapes.full(12))


def test_a_tree_that_cannot_be_a_field_is_refused(shapes):
    with pytest.raises(TypeError, match=r"a subtree must be of type `tree`, not <rew\.Tree list"):
        rew.Tree(shapes.Node(shapes.list.new(), 1, shapes.Empty()))
    with pytest.raises(TypeError, match="field key of Node must be an integer"):
        rew.Tree(shapes.Node(shapes.Empty(), shapes.tree.new(), shapes.Empty()))
    with pytest.raises(rew.BadInput, match="unset"):
        rew.Tree(shapes.Held((shapes.Heart(), shapes.Ace()), 1, shapes.hand.new()))


def test_a_partial_field_makes_a_partial_tree(shapes):
    t = shapes.full(1)
    t.partial = True
    assert rew.Tree(shapes.Node(t.left, 1, shapes.Empty())).partial


def test_a_tree_without_a_root_has_no_fields(shapes):
    t = shapes.full(1)
    gone = t.left
    shapes.pop(t)
    for rootless, name, said in ((gone, "key", "gone"), (shapes.hand.new(), "_0", "unset")):
        assert not hasattr(rootless, name) and getattr(rootless, name, None) is None
        with pytest.raises(rew.BadInput, match=f"^bad-input: .*{said}"):
            getattr(rootless, name)

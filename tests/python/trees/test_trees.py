"""`rew.Tree`: text, values, subtrees, planes, node tables, files and pictures."""

import copy
import gc
import os
import xml.etree.ElementTree as xml

import numpy as np
import pytest

import rew

HAND = "Held((Heart, Number(7)), 0.5, Held((Spade, Ace), 2.0, Last((Spade, Number(2)), true)))"
ROSE = "Rose(Cons(1, Cons(2, Nil)), Rose(Nil, Bare, Bare), Bare)"


def test_text_and_values_round_trip(shapes):
    s = shapes
    last = s.Last((s.Spade(), s.Number(2)), True)
    value = s.Held((s.Heart(), s.Number(7)), 0.5, s.Held((s.Spade(), s.Ace()), 2, last))
    assert s.hand.parse(HAND).value() == value
    assert str(rew.Tree(value)) == HAND
    assert str(rew.Tree(s.rose.parse(ROSE).value())) == ROSE
    assert rew.Tree(s.Empty()) == s.tree.new()


def test_bad_text_and_values_are_explained(shapes):
    with pytest.raises(rew.BadInput, match="line 2, column 3: expected"):
        shapes.tree.parse("Node(Empty,\n  x, Empty)")
    with pytest.raises(TypeError, match="field key of Node must be an integer"):
        rew.Tree(shapes.Node(shapes.Empty(), "1", shapes.Empty()))
    with pytest.raises(TypeError, match="type `tree`"):
        rew.Tree(shapes.Node(shapes.Nil(), 1, shapes.Empty()))
    with pytest.raises(ValueError, match="not recursive"):
        rew.Tree(shapes.Ace())
    with pytest.raises(TypeError, match="`parse` reads text"):
        rew.Tree("Empty")


def test_measures_copies_and_equality(shapes, grown):
    t = grown(2, 1, 3, 4)
    assert (t.size, t.depth, t.type, t.constructor) == (9, 4, shapes.tree, shapes.Node)
    for other in (t.copy(), copy.copy(t), copy.deepcopy(t), rew.Tree(t)):
        assert other == t
        shapes.insert(other, 9)
        assert other != t
    assert shapes.tree.new() != shapes.list.new() and t != str(t)


def test_trees_and_values_are_equal_across_layouts(bfs, linked):
    assert bfs.full(3) == linked.full(3) != bfs.full(2)
    assert bfs.full(3).value() == linked.full(3).value()


def test_an_unset_tree_can_be_shown_and_copied_but_not_used(shapes):
    unset = shapes.hand.new()
    assert "unset" in repr(unset) and unset.copy() == unset and unset.size == 0
    for use in (str, rew.Tree.value, list):
        with pytest.raises(rew.BadInput):
            use(unset)


def test_repr_stays_short(shapes):
    assert repr(shapes.full(1)) == "<rew.Tree tree: Node(Empty, 1, Empty)>"
    assert len(repr(shapes.full(14))) < 160 and "32,767 nodes" in repr(shapes.full(14))


@pytest.mark.parametrize("shapes", ["bfs", "linked"], indirect=True)
def test_limits_and_room(shapes):
    t = shapes.tree.new(limit=7)
    with pytest.raises((rew.TooDeep, rew.NoMemory)):
        shapes.insert.many(t, range(10))
    assert t.limit == t.copy().limit == 7 and shapes.contains(t, 2)
    roomy = t.copy(limit=1 << 20)
    roomy.reserve(depth=12, size=4000)
    reserved = roomy.planes["key"]
    shapes.insert.many(roomy, range(10))
    assert np.shares_memory(roomy.planes["key"], reserved)
    for _ in range(9):
        shapes.pop(roomy)
    before = roomy.nbytes
    roomy.shrink()
    assert roomy.nbytes < before and shapes.total(roomy) == 9


def test_a_deep_term_needs_the_linked_layout(bfs, linked):
    depth = 20_000
    text = "Node(Empty, 1, " * depth + "Empty" + ")" * depth
    with pytest.raises(rew.TooDeep, match="linked"):
        bfs.tree.parse(text)
    t = linked.tree.parse(text)
    assert rew.Tree(t.value()) == t != bfs.tree.new()


def test_a_subtree_is_a_window_on_its_tree(shapes, grown):
    t = grown(5, 3, 2, 8)
    left, key, _ = t
    assert (key, t["left"][1], t[-1], left.size) == (5, 3, grown(8), 5)
    shapes.rotate(left)
    assert t == grown(5, 2, 3, 8) and left.value() == grown(2, 3).value()
    deep = left["right"]
    shapes.pop(t)
    with pytest.raises(rew.BadInput, match="subtree is gone"):
        shapes.total(deep)
    with pytest.raises(KeyError):
        t["middle"]
    del t
    gc.collect()
    assert str(left) == "Empty"


@pytest.mark.parametrize("shapes", ["bfs", "linked"], indirect=True)
def test_a_subtree_of_another_type_is_read_but_not_rewritten(shapes):
    items = shapes.rose.parse(ROSE)["items"]
    assert shapes.length(items) == 2 and items == shapes.list.parse("Cons(1, Cons(2, Nil))")
    with pytest.raises(ValueError, match="rewrite a copy"):
        shapes.push(items, 0)


@pytest.mark.parametrize("shapes", ["bfs", "linked"], indirect=True)
def test_planes_are_the_trees_own_memory(shapes, grown):
    t = grown(2, 1, 3)
    keys = t.planes["key"]
    assert sorted(keys[t.live]) == [1, 2, 3] and np.array_equal(t.live, t.slots_of(shapes.Node))
    keys[t.live] *= 10
    assert shapes.total(t) == 60
    shapes.divide(t, 4)
    assert sorted(keys[t.live]) == [5, 10, 30]
    assert list(shapes.list.new().planes) == ["Cons_0"]


@pytest.mark.parametrize("depth", [2, 14])
@pytest.mark.parametrize("shapes", ["bfs", "linked"], indirect=True)
def test_a_view_outlives_growth_and_its_tree(shapes, depth):
    t = shapes.full(depth)
    keys, live = t.planes["key"], t.live
    expected = keys[live].copy()
    t.reserve(depth=depth + 3, size=8 << depth)
    later = t.planes["key"]
    del t
    others = [shapes.full(depth) for _ in range(4)]
    assert np.array_equal(keys[live], expected)
    keys[:] = later[:] = -1
    assert all(other == shapes.full(depth) for other in others)


@pytest.mark.parametrize("shapes", ["bfs", "linked"], indirect=True)
def test_planes_that_choose_a_constructor_cannot_be_written(shapes):
    planes = shapes.hand.parse(HAND).planes
    writable = {name for name, plane in planes.items() if plane.flags.writeable}
    assert writable == {"Last_0.1.Number_0", "card.1.Number_0", "weight"}
    with pytest.raises(ValueError, match="WRITEABLE"):
        planes["card.0"].setflags(write=True)


def test_node_tables_round_trip(shapes, grown):
    table = grown(2, 1).to_arrays()
    assert [shapes.tree.constructors[index].__name__ for index in table.constructor] == [
        *("Node", "Node", "Empty", "Empty", "Empty")
    ]
    assert table.children.tolist() == [[1, 4], [2, 3], [-1, -1], [-1, -1], [-1, -1]]
    assert table.fields["key"].tolist() == [2, 1, 0, 0, 0]
    assert shapes.tree.from_arrays(*table, root=1) == grown(1)
    for t in (shapes.hand.parse(HAND), shapes.rose.parse(ROSE), shapes.full(10)):
        assert t.type.from_arrays(t.to_arrays()) == t


@pytest.mark.parametrize(
    ("constructor", "children", "fields", "message"),
    [
        (["Node", "Empty"], [[0, 1], [-1, -1]], {"key": [1, 0]}, "cycle"),
        (["Node", "Empty"], [[1, 1], [-1, -1]], {"key": [1, 0]}, "shared"),
        (["Node", "Empty"], [[1, 7], [-1, -1]], {"key": [1, 0]}, "row of the table"),
        (["Node", "Empty"], [[1, 1]], {"key": [1, 0]}, "shape"),
        (["Node"], [[0, 0]], {"key": [1, 0]}, "2 rows"),
        (["Node"], [[0, 0]], {}, "no field key"),
        (["Node"], [[0, 0]], {"keys": [1]}, "did you mean `key`"),
        (["Leaf"], [[-1, -1]], {}, "no constructor 'Leaf'"),
        ([9], [[-1, -1]], {}, "no constructor 9"),
        ([], [], {}, "has 0 rows"),
    ],
)
def test_bad_node_tables_are_refused(shapes, constructor, children, fields, message):
    with pytest.raises(rew.BadInput, match=message):
        shapes.tree.from_arrays(constructor, children, fields)


def test_a_table_cannot_choose_a_constructor_that_is_not_there(shapes):
    table = shapes.hand.parse(HAND).to_arrays()
    table.fields["card.0"][0] = 9
    with pytest.raises(rew.BadInput, match="no value of its type"):
        shapes.hand.from_arrays(table)


def test_a_saved_tree_loads_in_either_layout(bfs, linked, shapes, tmp_path):
    file = tmp_path / "é hand.tree"
    shapes.hand.parse(HAND).save(file)
    assert str(bfs.hand.load(file)) == str(linked.hand.load(str(file))) == HAND
    shapes.rose.parse(ROSE)["items"].save(file)
    assert str(shapes.list.load(file)) == "Cons(1, Cons(2, Nil))"
    assert os.listdir(tmp_path) == [file.name]


def test_bad_files_are_refused(shapes, tmp_path):
    file = tmp_path / "t.tree"
    with pytest.raises(FileNotFoundError, match=r"t\.tree") as raised:
        shapes.tree.load(file)
    assert isinstance(raised.value, rew.Error)
    with pytest.raises(OSError, match="absent"):
        shapes.full(3).save(tmp_path / "absent" / "t.tree")
    shapes.full(3).save(file)
    with pytest.raises(rew.BadInput, match="list"):
        shapes.list.load(file)
    data = file.read_bytes()
    for damaged in (data[:-5], data[:-20] + bytes([data[-20] ^ 1]) + data[-19:], b""):
        file.write_bytes(damaged)
        with pytest.raises(rew.BadInput):
            shapes.tree.load(file)


def texts(tree):
    return [node.text for node in xml.fromstring(tree._repr_svg_()).iter("{http://www.w3.org/2000/svg}text")]


def test_a_tree_draws_itself(shapes, grown):
    assert sorted(texts(grown(2, 1))) == ["1", "2", "Empty", "Empty", "Empty", "Node", "Node"]
    assert "(Heart, Number(7)), 0.5" in texts(shapes.hand.parse(HAND))


def test_a_large_picture_is_cut_off_and_counts_what_it_leaves_out(shapes):
    t = shapes.full(16)
    shown = texts(t)
    nodes = shown.count("Node")
    hidden = sum(int(text.replace(",", "")) for text in shown if "," in text)
    assert 7 <= nodes < 64 and nodes + hidden == t.size

"""Named modules and instances of generic types, from Python."""

import pickle

import pytest

import rew
from rew.python.loading.library import Recipe

SPEC = """use ordered_map as bids with key = i32, value = f32
use ordered_map as asks with key = u8, value = bool
use option
use array as array
type stack<a> = Bottom | Push(a, stack<a>)
type ints = stack<int>
type flags = stack<bool>
type both = Both(ints, flags)
type one<a> = One(a, one<a>) | End
type bytes = one<u8>
depth<a> (s : stack<a>) : int = match s { | Bottom -> 0 | Push(_, rest) -> 1 + depth(rest) }
depths (b : both) : (int, int) = let Both(i, f) = b in (depth(i), depth(f))
negative (xs : [int]) : option<int> = array.position(xs, \\x -> x < 0)
halved (x : option<float>) : option<float> = and_then(x, \\y -> Some(y / 2))
applied (x : option<int>, f : int -> int) : option<int> = and_then(x, \\y -> Some(f(y)))
"""


@pytest.fixture(scope="module")
def book():
    return rew.compile(SPEC)


def test_each_named_module_has_what_it_shares(book):
    assert book.array.Some is book.Some and book.array.option is book.option
    m = rew.compile(
        "use list as a use array as b f (xs : [int]) : b.option<int> = b.position(xs, \\x -> x > 0)"
    )
    assert m.f([0, 5]) == m.b.Some(1) == m.a.Some(1) == pickle.loads(pickle.dumps(m.b.Some(1)))


def test_a_named_module_is_an_attribute(book):
    t = book.bids.map.new()
    book.bids.insert(t, 3, 0.5)
    assert book.bids.least(t) == book.bids.Entry(3, 0.5) != book.asks.Entry(3, 0.5)
    assert repr(t.value()) == "Bin(Tip(), 3, 0.5, 1, Tip())"
    assert "insert" in book.bids.__all__ and not hasattr(book, "insert") and not hasattr(book.bids, "_put")
    with pytest.raises(TypeError, match=r"of type `asks\.map`"):
        book.asks.size(t)


def test_instances_share_the_classes_of_their_constructors(book):
    assert book.negative([1, -1]) == book.Some(1)
    assert book.negative([1]) == book.halved(book.None_()) == book.None_()
    assert book.halved.many([book.Some(3), book.None_()]) == [book.Some(1.5), book.None_()]
    assert isinstance(book.applied(book.Some(2), lambda x: x * x), book.option)
    t = rew.Tree(book.Both(book.Push(7, book.Bottom()), book.Push(True, book.Push(False, book.Bottom()))))
    assert book.depths(t) == (1, 2)
    assert t.slots_of(book.Push).sum() == 3
    assert sorted(t.planes) == ["stack<bool>.Push_0", "stack<int>.Push_0"]
    assert book.both.from_arrays(t.to_arrays()) == t


def test_a_tree_of_an_instance_is_made_by_its_alias(book):
    assert book.ints.new(book.Push(1, book.Bottom())) == book.ints.parse("Push(1, Bottom)")
    assert rew.Tree(book.One(1, book.End())).type is book.bytes
    with pytest.raises(ValueError, match=r"`ints.new\(value\)` or `flags.new\(value\)`"):
        rew.Tree(book.Bottom())
    for module, name in (book, "depth"), (book.array, "sum"):
        with pytest.raises(AttributeError, match="is generic"):
            getattr(module, name)


def test_all_of_it_pickles_and_saves(book, tmp_path):
    t, value = book.bids.from_sorted([1], [2]), book.Push(book.asks.Entry(1, True), book.Bottom())
    insert, module, tree, same = pickle.loads(pickle.dumps((book.bids.insert, book.asks, t, value)))
    insert(tree, 2, 3)
    assert (module.size(module.map.new()), book.bids.size(tree), same) == (0, 2, value)
    book.ints.parse("Push(1, Bottom)").save(file := tmp_path / "ints")
    assert b"type stack<int> = Bottom | Push(int, stack<int>)" in file.read_bytes()
    assert str(book.ints.load(file)) == "Push(1, Bottom)"
    with pytest.raises(rew.BadInput, match="type"):
        book.flags.load(file)


def test_a_pickle_keeps_a_module_apart_from_the_bundled_one_of_its_name(tmp_path):
    (tmp_path / "option.rew").write_text("mine : int = 4")
    (tmp_path / "main.rew").write_text(
        "use option use array as a f (xs : [int]) : bool = a.any(xs, \\x -> x == mine)"
    )
    recipe = rew.load(tmp_path / "main.rew")._rew_linked.library.recipe
    assert isinstance(recipe, Recipe) and "f" in recipe.check().functions

"""A natural call either works, or raises a `rew.Error` that says what to do instead."""

import numpy as np
import pytest

import rew


@pytest.mark.parametrize(
    ("call", "kind", "said"),
    [
        (lambda s, t: 2 in t, TypeError, "does not search"),
        (lambda s, t: t["nope"], KeyError, "no field 'nope'"),
        (lambda s, t: t[3], IndexError, "no field 3"),
        (lambda s, t: t[0:2], TypeError, "must be an integer"),
        (lambda s, t: rew.Tree(s.Empty), TypeError, "call a constructor"),
        (lambda s, t: rew.Tree(s.Node(s.Empty, 1, s.Empty)), TypeError, "call a constructor"),
        (lambda s, t: s.sum_by(t, lambda key: None), TypeError, "returned None"),
        (lambda s, t: getattr(s, "raise").many(np.array(1), [1]), TypeError, "must be a tuple"),
        (lambda s, t: s.tree.from_arrays([[0], [1, 0]], [[-1, -1]]), ValueError, "different lengths"),
        (lambda s, t: s.total(rew.compile("type tree = A | B of tree").tree.new()), TypeError, "same name"),
        (lambda s, t: rew.compile("specs/shapes.rew"), ValueError, "rew.load reads a file"),
        (lambda s, t: rew.compile("", include=None), TypeError, "`include`"),
        (lambda s, t: rew.load("a\0.rew"), ValueError, "NUL"),
    ],
)
def test_refused(bfs, call, kind, said):
    with pytest.raises(kind, match=said) as raised:
        call(bfs, bfs.full(2))
    assert isinstance(raised.value, rew.Error)


@pytest.mark.parametrize("keys", [iter([1, 5]), {1, 5}, {1: 0, 5: 0}.keys(), {0: 1, 1: 5}.values()])
def test_many_takes_any_collection(bfs, keys):
    assert bfs.contains.many(bfs.full(2), keys).tolist() == [True, False]


@pytest.mark.parametrize("dtype", [object, "S", "U"])
def test_a_node_table_takes_any_kind_of_text_and_named_columns(bfs, dtype):
    names, fields = np.array(["Node", "Empty", "Empty"], dtype), np.ones(3, [("key", "i4")])
    assert bfs.tree.from_arrays(names, [[1, 2], [-1, -1], [-1, -1]], fields) == bfs.full(1)


def test_fields_that_are_given_replace_those_of_a_node_table(bfs):
    tree = bfs.tree.from_arrays(bfs.full(1).to_arrays(), fields={"key": [7, 0, 0]})
    assert tree["key"] == 7


def test_a_batch_that_builds_trees_ends_with_the_callbacks_own_exception():
    spec = rew.compile("type t = E | N(int, t)  make (k : int, f : int -> int) : t = N(f(k), E)")
    with pytest.raises(StopIteration):
        spec.make.many([1, 2], lambda _: next(iter(())))


@pytest.mark.parametrize("pickler", ["pickle", "cloudpickle"])
def test_a_worker_gets_a_specs_own_classes_and_not_copies(bfs, script, pickler):
    data = pytest.importorskip(pickler).dumps((bfs.suit, bfs.Node, bfs.Spade()))
    printed = script(f"""
        import pickle
        suit, node, spade = pickle.loads({data!r})
        print(suit is shapes.suit, node is shapes.Node, isinstance(spade, shapes.Spade))
    """)
    assert printed == "True True True\n"

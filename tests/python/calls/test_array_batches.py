"""`many` and `each` with arrays, and `rew.Ragged`."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

import rew


def rows(ragged):
    return [row.tolist() for row in ragged]


def test_array_results_are_gathered_in_order(arrays):
    lengths = np.random.default_rng(0).integers(0, 40, 30_000)
    first, same, second = arrays.twice.many(lengths)
    assert np.array_equal(first.offsets, [0, *lengths.cumsum()]) and np.array_equal(same, lengths)
    assert np.array_equal(first.values, np.concatenate([np.arange(n) for n in lengths]))
    first.values[:] = -1
    assert np.array_equal(second[-1], np.arange(lengths[-1]))
    nothing = arrays.count.many([])
    assert len(nothing) == 0 and nothing.values.dtype == np.int64
    assert rows(arrays.count.many([0, 0])) == [[], []]


def test_rows_of_any_lengths(arrays):
    ragged = rew.Ragged([1, 3, 3, 4], np.array([9, 1, 2, 4]))
    for given in (ragged, list(ragged), rows(ragged), iter(ragged), pd.Series(rows(ragged))):
        assert arrays.total.many(given).tolist() == [3, 0, 4]
    assert rows(arrays.few.many(ragged, 7)) == [[1, 2, 7], [7], [4, 7]]
    assert arrays.total.many(arrays.count.many([3, 4])).tolist() == [3, 6]


def test_an_array_of_the_parameters_own_depth_is_shared(arrays):
    assert arrays.at.many([5, 6], [1, 0]).tolist() == [6, 5]
    assert arrays.at.many([[5, 6], [7, 8]], [1, 0]).tolist() == [6, 7]
    crossed = arrays.cross.many(np.eye(3), (0, 0, 1))
    assert np.array_equal(np.asarray(crossed), np.cross(np.eye(3), (0, 0, 1)))
    matrices = np.arange(8).reshape(2, 2, 2)
    assert arrays.trace.many(matrices).tolist() == [3, 11]
    assert arrays.trace.many([matrices[0], np.eye(3), [[1, 2, 3], [4, 5, 6]]]).tolist() == [3, 3, 6]
    assert rows(arrays.swapped.many([[[1, 2]], [], matrices[0]])) == [[[2, 1]], [], [[1, 0], [3, 2]]]
    for function, shared in [
        (arrays.trace, np.eye(2)),
        (arrays.greet, "ab"),
        (arrays.joined, ["a", "b"]),
        (arrays.mirrored, [(1, 2), (3, 4)]),
        (arrays.mirrored, np.ones((3, 2))),
        (arrays.mirrored, arrays.mirrored([(1, 2)])),
    ]:
        with pytest.raises(TypeError, match="needs an argument with an element for each call"):
            function.many(shared)


def test_records(arrays):
    points = arrays.mirrored([(1, 2), (3, 4)])
    assert arrays.height.many(points).tolist() == arrays.height.many(pd.DataFrame(points)).tolist() == [1, 3]
    for given in ([points[:1], points], [[arrays.Point(2, 1)], [(2, 1), (4, 3)]]):
        assert rows(arrays.mirrored.many(given)) == [[(1, 2)], [(1, 2), (3, 4)]]
    assert rows(arrays.mirrored.many(np.arange(4.0).reshape(2, 1, 2))) == [[(1, 0)], [(3, 2)]]
    shapes = [arrays.Dot(), arrays.Path((1,))]
    assert arrays.longer.many(shapes, 2) == [arrays.Dot(), arrays.Path((1, 2))]
    assert arrays.longer.many(shapes[1], [2, 3]) == [arrays.Path((1, 2)), arrays.Path((1, 3))]
    assert list(arrays.shapes.many([shapes, [], shapes[:1]])) == [shapes, [], shapes[:1]]


def test_strings(arrays):
    names = ["é", "", "\udcff"]
    for given in (names, ["é".encode(), b"", b"\xff"], np.array(names), pd.Series(names, dtype=object)):
        assert list(arrays.greet.many(given)) == [f"héllo {name}" for name in names]
    assert arrays.greet.many(arrays.greet.many(["a"]))[0] == "héllo héllo a"
    assert list(arrays.greet.many([])) == []
    letters = arrays.letters.many(["", "ab"])
    assert list(letters) == [[], ["a", "b"]] and list(arrays.joined.many(letters)) == ["", "ab"]


def test_values_that_hold_strings(arrays):
    people = arrays.born.many(["Ada", "Bo"])
    assert people == [arrays.Person("Ada", 0), arrays.Person("Bo", 0)]
    older, ages = arrays.birthday.many(people)
    assert ages.tolist() == [0, 0] and arrays.age.many(older).tolist() == [1, 1]
    trees = [rew.Tree(person) for person in older]
    assert arrays.birthday.each(trees).tolist() == [1, 1] and arrays.age.each(trees).tolist() == [2, 2]


def test_each_takes_and_gives_rows(arrays):
    bags = [arrays.bag.new() for _ in range(3)]
    arrays.add.each(bags, [[1], [], [2, 3]])
    tops = arrays.top.each(bags)
    assert rows(tops) == [[1], [], [2, 3]]
    tops.values[:] = 0
    arrays.add.many(bags[0], tops[1:])
    assert str(bags[0]) == "Bag([0, 0], Bag([], Bag([1], Empty)))"
    assert rows(arrays.top.each([bags[0].rest.rest, bags[2]])) == [[1], [2, 3]]
    with pytest.raises(rew.BadInput, match="empty") as raised:
        arrays.top.each([arrays.bag.new(), bags[0], arrays.bag.new()])
    assert [fault.index for fault in raised.value.all] == [0, 2]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.at.many([[1, 2], [3]], 1), rew.OutOfBounds, "index 1"),
        (lambda s: s.few.many([[1], [1, 2, 3]], 0), rew.OutOfBounds, "does not fit"),
        (lambda s: s.few.many([[1], [1, 2, 3, 4]], 0), ValueError, "at most 3 elements, not 4"),
        (lambda s: s.total.many([[1], [2, None]]), ValueError, "argument `xs` of total is missing"),
        (lambda s: s.greet.many(["a", None]), TypeError, "must be a str or bytes, not None"),
        (lambda s: s.joined.many([["a"], [1]]), TypeError, "argument `words` of joined"),
    ],
)  # fmt: skip
def test_a_fault_says_which_call(arrays, call, error, message):
    with pytest.raises(error, match=re.escape(message)) as raised:
        call(arrays)
    assert raised.value.index == 1


def test_a_ragged_is_a_sequence():
    ragged = rew.Ragged([0, 1, 1, 3, 6], np.arange(6))
    expected = [[0], [], [1, 2], [3, 4, 5]]
    assert len(ragged) == 4 and [ragged[n].tolist() for n in range(-4, 4)] == expected * 2
    for cut in (slice(1, 3), slice(None, None, -1), slice(3, 1), slice(None, None, 2), slice(9, None)):
        assert rows(ragged[cut]) == rows(pickle.loads(pickle.dumps(ragged[cut]))) == expected[cut]
    assert repr(ragged) == "<rew.Ragged of 4 rows: [[0], [], [1, 2], [3, 4, 5]]>"
    text = rew.Ragged([*range(9), 60], b"abcdefgh" + b"x" * 52, text=True)
    assert repr(text) == f"<rew.Ragged of 9 rows: ['a', 'b', 'c', ..., 'g', 'h', '{'x' * 40}...']>"
    assert list(pickle.loads(pickle.dumps(text))) == list(text)
    with pytest.raises(IndexError):
        ragged[4]
    with pytest.raises(ValueError, match="from 0 to 3 elements"):
        np.asarray(ragged)


@pytest.mark.parametrize(
    ("offsets", "message"),
    [([], "one more"), ([-1, 0], "index 0 is -1"), ([2, 1], "index 1"), ([0, 4], "3 values")],
)
def test_offsets_are_checked(offsets, message):
    with pytest.raises(ValueError, match=message):
        rew.Ragged(offsets, [1, 2, 3])


def test_dask_names_a_ragged_by_its_rows(arrays):
    dask = pytest.importorskip("dask")
    tokens = [dask.base.tokenize(arrays.count.many([2, n])) for n in (3, 3, 4)]
    assert tokens[0] == tokens[1] != tokens[2]
    totals = dask.delayed(arrays.total.many)(dask.delayed(arrays.count.many)([3, 4]))
    assert totals.compute(scheduler="threads").tolist() == [3, 6]

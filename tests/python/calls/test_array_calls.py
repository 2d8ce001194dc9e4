"""Arrays and strings as the arguments and the results of single calls."""

import gc
import inspect
import re
import sys

import numpy as np
import pandas as pd
import pytest

import rew

POINT = np.dtype([("x", float), ("y", float)])


def test_numbers_come_back_as_an_array_that_owns_its_memory(arrays):
    small, large = arrays.count(5), arrays.count(100_000)
    assert small.dtype == np.int64 and not large.flags.owndata
    tail = large[-2:]
    del large
    gc.collect()
    others = [arrays.count(n) for n in (5, 100_000)]
    small[:], tail[0] = -1, -1
    assert tail.tolist() == [-1, 99_999] and all((other == np.arange(len(other))).all() for other in others)
    assert arrays.count(0).shape == (0,)


def test_a_write_to_a_result_reaches_no_tree_constant_or_other_result(arrays):
    bag = arrays.bag.new()
    arrays.add(bag, np.arange(3))
    first, n, second = arrays.twice(3)
    for result in (arrays.top(bag), arrays.tops([bag])[0], arrays.primes(), first):
        result[:] = 9
    assert str(bag) == "Bag([0, 1, 2], Empty)" and arrays.primes().tolist() == [2, 3, 5, 7]
    assert (n, second.tolist()) == (3, [0, 1, 2])


def test_inline_arrays_and_rows(arrays):
    assert arrays.cross((1, 0, 0), np.array([0.0, 1, 0])).tolist() == [0, 0, 1]
    assert arrays.few([], 4).tolist() == [4] and arrays.few(np.arange(2), 4).tolist() == [0, 1, 4]
    rows = np.arange(12, dtype=np.float32).reshape(6, 2)
    for given in (rows, rows[::2], np.asfortranarray(rows), rows.astype(int), rows.tolist(), rows[:0]):
        swapped = arrays.swapped(given)
        assert swapped.dtype == np.float32 and np.array_equal(swapped, np.asarray(given)[:, ::-1])
    assert arrays.swapped([]).shape == (0, 2)


def test_matrices(arrays):
    matrix = np.arange(12.0).reshape(3, 4)
    for given in (matrix, matrix.tolist(), np.asfortranarray(matrix), pd.DataFrame(matrix)):
        assert arrays.trace(given) == 15
    assert arrays.trace([]) == 0
    rows = arrays.triangle(3)
    assert type(rows) is list and [row.tolist() for row in rows] == [[], [0], [0, 1]]


def test_records_come_in_many_forms_and_go_as_a_structured_array(arrays):
    points = np.array([(1, 2), (3, 4)], POINT)
    for given in (
        points,
        points[["y", "x"]],
        np.repeat(points, 2)[::2],
        list(points),
        points.tolist(),
        np.array([[1, 2], [3, 4]]),
        [arrays.Point(1, 2), arrays.Point(3, 4)],
        (arrays.Point(1, 2), [3, 4]),
        pd.DataFrame({"y": [2, 4], "other": ["a", "b"], "x": [1, 3]}),
    ):
        mirrored = arrays.mirrored(given)
        assert mirrored.dtype == POINT and mirrored.tolist() == [(2, 1), (4, 3)]
    assert arrays.mirrored([]).dtype == POINT
    assert arrays.numbered([(7, 0.5), (8, 1.5)]).tolist() == [(0, (7, 0.5)), (1, (8, 1.5))]


@pytest.mark.parametrize("dtype", [POINT, "f8,f8", (float, 2)])
def test_records_with_the_right_bytes_are_not_copied(arrays, dtype):
    points = np.zeros(2, dtype)

    def touch():
        points.view(float).fill(5)
        return 1

    assert arrays.first_y(points, touch) == 5


def test_choices_come_back_as_values(arrays):
    cards = arrays.cards([arrays.Card(arrays.Spade(), 7, b"ab"), (arrays.Heart(), 2, [1, 2])])
    assert cards["suit"].tolist() == [1, 0] and cards["marks"].tolist() == [[97, 98], [1, 2]]
    assert arrays.suits(cards) == arrays.suits(cards[::-1])[::-1] == [arrays.Spade(), arrays.Heart()]
    shapes = [arrays.Path((1, 2)), arrays.Dot(), arrays.Disc(0.5), arrays.Path(())]
    assert arrays.shapes(shapes) == shapes
    assert [arrays.longer(shape, 3) for shape in shapes[:3]] == [arrays.Path((1, 2, 3)), *shapes[1:3]]
    cards["suit"] = 2
    with pytest.raises(rew.BadInput):
        arrays.suits(cards)


def test_text(arrays):
    assert arrays.greet("wörld\0!") == "héllo wörld\0!" and arrays.greet("") == "héllo "
    for given in ("\udcffa", b"\xffa", bytearray(b"\xffa"), np.array([255, 97], np.uint8), [255, 97]):
        assert arrays.greet(given) == "héllo \udcffa"
    for words in (["a", "é"], ("a", "é".encode()), np.array(["a", "é"]), pd.Series(["a", "é"])):
        assert arrays.joined(words) == "aé"
    assert arrays.letters("abc") == ["a", "b", "c"] and arrays.letters("") == []
    assert str(inspect.signature(arrays.greet)) == "(name: str) -> str"


def test_a_record_with_a_string_is_a_value_unless_it_is_given_as_a_tree(arrays):
    ada = arrays.born("Ada")
    assert type(ada) is arrays.Person and (ada.name, arrays.age(ada)) == ("Ada", 0)
    assert arrays.birthday(ada) == (arrays.Person("Ada", 1), 0)
    tree = rew.Tree(ada)
    assert arrays.birthday(tree) == 0 and arrays.age(tree) == 1
    assert arrays.people(["Al", "Eve"]) == [arrays.Person("Al", 2), arrays.Person("Eve", 3)]


def test_an_array_of_trees_takes_trees_and_values(arrays):
    rows = arrays.tops([arrays.bag.parse("Bag([1, 2], Empty)"), arrays.Bag((3,), arrays.Empty())])
    assert [row.tolist() for row in rows] == [[1, 2], [3]]


def test_a_bad_index_or_length_inside_is_out_of_bounds(arrays):
    for call in (lambda: arrays.at(np.arange(2), 2), lambda: arrays.few([1, 2, 3], 4)):
        with pytest.raises(rew.OutOfBounds) as raised:
            call()
        assert raised.value.file == "arrays.rew"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.cross(np.zeros(4), np.zeros(3)), ValueError, "must have exactly 3 elements, not 4"),
        (lambda s: s.few(np.arange(4), 0), ValueError, "must have at most 3 elements, not 4"),
        (lambda s: s.swapped(np.zeros((2, 3), "f4")), ValueError, "must have the shape (n, 2), not (2, 3)"),
        (lambda s: s.trace(x for x in [[1]]), TypeError, "array of float, not a single `generator`"),
        (lambda s: s.trace(np.zeros(3)), ValueError, "must be a 2-D array of float, but its shape is (3,)"),
        (lambda s: s.trace([[1, 2], [3]]), ValueError, "rows of different lengths"),
        (lambda s: s.trace([[1, 2], [None, 4]]), ValueError, "index (1, 0) of argument `m`"),
        (lambda s: s.total("12"), TypeError, "must be a 1-D array of float"),
        (lambda s: s.greet(3), TypeError, "must be a str or bytes, not 3"),
        (lambda s: s.greet(["a"]), TypeError, "must be a str or bytes, not ['a']"),
        (lambda s: s.greet("a\ud800"), ValueError, "index 1 of argument `name` of greet is '\\ud800'"),
        (lambda s: s.joined("abc"), TypeError, "argument `words` of joined"),
        (lambda s: s.mirrored(s.Point(1, 2)), TypeError, "must be an array [point]"),
        (lambda s: s.mirrored(np.zeros((2, 3))), ValueError, "must have the shape (n, 2), not (2, 3)"),
        (lambda s: s.mirrored(np.zeros(2, [("y", "f8"), ("z", "f8")])), ValueError, "columns x, y, not y, z"),
        (lambda s: s.mirrored([(1, 2), s.Dot()]), TypeError, "index 1 of argument `ps` of mirrored"),
        (lambda s: s.numbered([(1, 2), (256, 2)]), OverflowError, "index 1 of item 0 of argument `pairs`"),
        (lambda s: s.numbered([(1, 2), (3,)]), TypeError, "`pairs` of numbered must be a tuple"),
        (lambda s: s.shapes([s.Path((1, 2, 3, 4))]), ValueError, "`ss` of shapes must have at most 3"),
        (lambda s: s.age(("Ada", 1)), TypeError, "argument `p` of age"),
    ],
)  # fmt: skip
def test_a_mistake_names_what_was_expected(arrays, call, error, message):
    with pytest.raises(error, match=re.escape(message)) as raised:
        call(arrays)
    assert isinstance(raised.value, rew.BadInput)


def test_small_calls_run_no_python(arrays):
    bag, xs, rows, called = arrays.bag.new(), np.arange(3), np.ones((2, 2), np.float32), []
    gc.collect()
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_name))
    try:
        arrays.count(3), arrays.greet("é"), arrays.swapped(rows), arrays.few([1], 1), arrays.add(bag, xs)
    finally:
        sys.setprofile(None)
    assert called == []

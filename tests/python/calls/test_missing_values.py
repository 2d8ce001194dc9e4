"""Masks, missing values and times among the arguments of calls and batches."""

import array
import ctypes
from collections import deque

import numpy as np
import pytest

import rew

pytestmark = pytest.mark.filterwarnings("error")

BIG = 2**60 + 1
MASKED = np.ma.array([1, -9999, 3], mask=[0, 1, 0])


@pytest.fixture(scope="module")
def spec():
    return rew.compile("""
        type list = Nil | Cons(key: int, rest: list)
        type coin = Heads | Tails
        same (x : int) : int = x
        real (x : float) : float = x
        flip (x : bool) : bool = !x
        small (x : i32) : i32 = x
        first (xs : [float]) : float = xs[0]
        head (xs : [int]) : int = xs[0]
        key (pair : (int, float)) : int = let (k, _) = pair in k
        won (c : coin) : bool = c == Heads
        via (f : int -> float) : float = f(0)
        count (f : int -> int) : int = f(0)
        push (l : list, k : int) : list = rewrite l { | _ -> Cons(k, l) }
    """)


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


class Variable:
    """As netCDF's, whose `__array__` is masked."""

    def __array__(self, dtype=None, copy=None):
        return MASKED


@pytest.mark.parametrize(
    "given",
    [
        MASKED,
        MASKED.astype(float),
        MASKED.astype(object),
        list(MASKED),
        deque(MASKED),
        [1, np.ma.array(2, mask=True), 3],
        np.array([1, np.ma.masked, 3], object),
        Variable(),
    ],
)
def test_a_masked_element_is_refused_with_its_index(spec, given):
    trees = [spec.list.new() for _ in range(3)]
    for batch in (spec.same.many, spec.real.many, lambda keys: spec.push.each(trees, keys)):
        with pytest.raises(rew.BadInput, match=r"is masked \(at index 1\)") as raised:
            batch(given)
        assert raised.value.index == 1
    assert [str(tree) for tree in trees] == ["Nil"] * 3
    for call in (spec.first, spec.head, lambda xs: spec.first(xs=xs)):
        with pytest.raises(rew.BadInput, match=r"index 1 of argument `xs` of \w+ is masked"):
            call(given)


@pytest.mark.parametrize("form", [lambda rows: rows, list, lambda rows: [list(row) for row in rows]])
def test_a_masked_cell_of_a_matrix_is_refused(spec, form):
    rows = np.ma.array(np.ones((3, 2), int), mask=[[0, 0], [0, 0], [0, 1]])
    with pytest.raises(rew.BadInput, match=r"index 1 of argument `xs` of first is masked \(at index 2\)"):
        spec.first.many(form(rows))
    with pytest.raises(rew.BadInput, match=r"masked.*index 2"):
        spec.key.many(rows)


def test_masked_records_variants_and_trees_are_refused(spec):
    records = np.ma.array([(BIG, 1.5), (2, 2.5)], dtype="i8,f8", mask=[(0, 0), (0, 1)])
    assert spec.key.many(records[:1]).tolist() == [BIG]
    with pytest.raises(rew.BadInput, match=r"masked.*index 1"):
        spec.key.many(records)
    with pytest.raises(rew.BadInput, match=r"masked.*index 1"):
        spec.won.many(np.ma.array([spec.Heads(), spec.Tails()], mask=[0, 1]))
    with pytest.raises(rew.BadInput, match=r"masked.*index 1"):
        spec.push.each([spec.list.new(), np.ma.masked], 1)


@pytest.mark.parametrize("masked", [np.ma.masked, np.ma.array(1, mask=True)])
def test_a_masked_scalar_is_refused(spec, masked):
    for call in (
        spec.same,
        spec.real,
        spec.flip,
        lambda x: spec.key((1, x)),
        lambda x: spec.key.many(([1, 2], x)),
        lambda x: spec.via(lambda _: x),
        lambda x: spec.count(lambda _: x),
        lambda x: rew.Tree(spec.Cons(x, spec.Nil())),
    ):
        with pytest.raises(rew.BadInput, match="masked"):
            call(masked)


@pytest.mark.parametrize("mask", [np.ma.nomask, False])
def test_a_masked_array_with_nothing_masked_passes(spec, mask):
    given = np.ma.array([4, 5], mask=mask)
    assert spec.head(given) == 4 and spec.same.many(given).tolist() == [4, 5]
    assert spec.first.many([given, given[::-1]]).tolist() == [4, 5]
    assert spec.same(np.ma.array(7, mask=mask)) == 7


def test_nan_is_a_float_but_no_integer(spec):
    for given in ([1, np.nan], np.array([1, np.nan]), np.array([1, np.nan], object)):
        assert np.isnan(spec.real.many(given)).tolist() == [False, True]
        with pytest.raises(rew.BadInput, match=r"missing.*index 1"):
            spec.same.many(given)
    with pytest.raises(rew.BadInput, match=r"missing.*index 1"):
        spec.real.many([1.5, None])


def test_numbers_of_many_classes_keep_their_values(spec):
    assert spec.same.many([True, np.uint64(BIG), -BIG, np.array(3)]).tolist() == [1, BIG, -BIG, 3]
    assert spec.same.many(range(2)).tolist() == spec.same.many(array.array("b", [0, 1])).tolist() == [0, 1]
    assert spec.head.many([np.array([BIG], "u8"), np.array([-1])]).tolist() == [BIG, -1]
    with pytest.raises(OverflowError, match=r"2147483648, which does not fit in i32 \(at index 1\)"):
        spec.small.many(np.array([0, 2**31]))


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "boolean", "category", "string", "object"])
def test_a_null_of_pandas_is_refused_even_for_a_float(spec, pd, dtype):
    column = pd.Series([1, pd.NA, 0], index=[7, 8, 9], dtype=dtype)
    for batch, given in [
        (spec.real.many, column),
        (spec.real.many, column.array),
        (spec.first.many, pd.DataFrame({"a": 1.0, "b": column})),
        (spec.key.many, pd.DataFrame({"a": 1, "b": column})),
    ]:
        with pytest.raises(rew.BadInput, match=r"missing.*\(at index 1\)"):
            batch(given)


def test_a_frame_keeps_the_type_of_each_column(spec, pd):
    frame = pd.DataFrame({"key": [BIG, 2], "weight": [0.5, np.nan]})
    assert spec.key.many(frame).tolist() == [BIG, 2]
    assert np.isnan(spec.first.many(frame[["weight", "key"]])).tolist() == [False, True]
    assert np.isnan(spec.real.many(frame.weight.astype("Sparse[float]"))).tolist() == [False, True]


@pytest.mark.parametrize("dtype", ["M8[ns]", "M8[D]", "m8[s]", ">m8[us]"])
def test_times_pass_as_their_integers(spec, dtype):
    times = np.array([-5, 20_000]).astype(dtype)
    for given in (times, list(times)):
        assert spec.same.many(given).tolist() == spec.small.many(given).tolist() == [-5, 20_000]
        assert spec.head(given) == spec.first(given) == -5
    time = times[1]
    assert spec.same(time) == spec.real(time) == spec.count(lambda _: time) == spec.key((time, 0)) == 20_000
    assert rew.Tree(spec.Cons(time, spec.Nil()))["key"] == 20_000
    assert spec.key.many(np.array([(time, 0)], [("at", dtype), ("x", "f8")])).tolist() == [20_000]
    with pytest.raises(OverflowError):
        spec.small(np.array(2**40).astype(dtype)[()])
    times[1] = "NaT"
    with pytest.raises(rew.BadInput, match=r"missing.*index 1"):
        spec.real.many(times)
    for call in (spec.same, spec.real):
        with pytest.raises(rew.BadInput, match="NaT"):
            call(times[1])


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "datetime64[ms, UTC]", "timedelta64[s]"])
def test_the_times_of_pandas_pass_as_their_integers(spec, pd, dtype):
    times = pd.Series([5, 2**32, None], dtype=dtype)
    assert spec.same.many(times[:2]).tolist() == spec.same.many(list(times[:2])).tolist() == [5, 2**32]
    assert spec.same(times[1]) == 2**32
    for given in (times, list(times)):
        with pytest.raises(rew.BadInput, match=r"missing.*index 2"):
            spec.same.many(given)
    with pytest.raises(rew.BadInput, match="NaT"):
        spec.same(times[2])


def test_each_time_of_a_list_keeps_its_own_unit(spec, pd):
    span, date = np.timedelta64, np.datetime64
    for times in (
        [span(1, "s"), span(1, "ms")],
        [span(1, "Y"), span(1, "D")],
        [date("3000-01-01"), date(1, "ns")],
        [pd.Timestamp(1, unit="s").as_unit("s"), pd.Timestamp(1)],
    ):
        alone = [spec.same(time) for time in times]
        for given in (times, np.array(times, object), Items(times)):
            assert spec.same.many(given).tolist() == alone
        assert spec.head.many([times, times[::-1]]).tolist() == alone


class Items:
    """The least that NumPy takes for a sequence."""

    def __init__(self, items):
        self.items = items

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        return self.items[index]


class Convertible:
    def __init__(self, items):
        self.items = items

    def __array__(self, dtype=None, copy=None):
        return np.array(self.items)


@pytest.mark.parametrize("row", [Items, Convertible, lambda items: (ctypes.c_double * 2)(*items)])
def test_an_array_or_a_row_is_any_sequence(spec, row):
    assert spec.first(row([1.5, 2])) == 1.5
    assert spec.first.many([row([1.5, 2]), row([3, 4])]).tolist() == [1.5, 3]


def test_a_dask_array_keeps_its_mask(spec):
    lazy = pytest.importorskip("dask.array").from_array
    assert spec.same.many(lazy(MASKED[::2])).tolist() == [1, 3]
    with pytest.raises(rew.BadInput, match=r"masked.*index 1"):
        spec.same.many(lazy(MASKED))
    with pytest.raises(rew.BadInput, match=r"masked.*index 1"):
        spec.key.many(lazy(np.ma.stack([MASKED, MASKED], 1)))


def test_a_null_inside_a_row_of_polars_is_missing(spec):
    pl = pytest.importorskip("polars")

    def rows(second):
        return pl.Series([[1.0, 2.0], second], dtype=pl.Array(pl.Float64, 2))

    assert np.isnan(spec.first.many(rows([np.nan, 1.0]))).tolist() == [False, True]
    for given in (rows([None, 1.0]), rows(None), pl.Series([{"a": 1.0, "b": 2.0}, {"a": None, "b": 1.0}])):
        with pytest.raises(rew.BadInput, match=r"index 0 of .* is missing.*index 1"):
            spec.first.many(given)

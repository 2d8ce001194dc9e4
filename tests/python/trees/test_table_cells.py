"""The cells of node tables: those that a row needs are exact, and the others may hold anything."""

import io
import sys

import numpy as np
import pytest

import rew

pytestmark = pytest.mark.filterwarnings("error")

BIG = 2**60 + 1
KINDS, LINKS = ["Split", "Tip", "Tip"], [[1, 2], [-1, -1], [-1, -1]]
FIELDS = {"axis": [3, 0, 0], "open": [True, False, False], "count": [0, 10, 20], "mass": [0, 0.5, 1.5]}
TERM = "Split(3, true, Tip(10, 0.5), Tip(20, 1.5))"
CSV = "kind,a,b,axis,open,count,mass\nSplit,1,2,3,TRUE,_,_\nTip,_,_,_,_,10,0.5\nTip,_,_,_,_,20,1.5\n"


@pytest.fixture(scope="module")
def tree():
    text = "type tree = Tip(count: int, mass: float) | Split(axis: u8, open: bool, a: tree, b: tree)"
    return rew.compile(text).tree


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


def of_frame(tree, frame):
    return tree.from_arrays(frame.kind, frame[["a", "b"]], frame[list(FIELDS)])


@pytest.mark.parametrize("junk", [None, np.nan, np.ma.masked, -2, 0, 0.5, 10**30, np.inf, "n/a", b"\xff", {}])
@pytest.mark.parametrize("form", [list, lambda cells: np.array(cells, object)])
def test_a_cell_that_its_row_does_not_use_may_hold_anything(tree, junk, form):
    fields = {"axis": [3, junk, junk], "open": [True, junk, junk], "count": [junk, 10, 20]}
    fields = {name: form(cells) for name, cells in (fields | {"mass": [junk, 0.5, 1.5]}).items()}
    assert str(tree.from_arrays(KINDS, form([[1, 2], [junk, junk], [junk, junk]]), fields)) == TERM


@pytest.mark.parametrize(
    ("name", "column", "said"),
    [
        ("count", [0, 10, np.nan], "is missing"),
        ("count", np.array([0, 10, "NaT"], "m8[s]"), "is missing"),
        ("count", ["", "10", " "], "is missing"),
        ("count", np.array([0, 10, 2.5]), "must be an integer, not 2.5"),
        ("count", ["-", "10", "1,5"], "must be an integer, not '1,5'"),
        ("count", [0, 10, 2**63], "is 9223372036854775808, which does not fit"),
        ("count", np.array([np.nan, 10, 2**53 + 1]), "is .* may have been rounded"),
        ("count", np.array([np.nan, 10, 2**24 + 1], "f4"), "is .* may have been rounded"),
        ("mass", [0, 0.5, None], "is missing"),
        ("mass", np.ma.array([0, 0.5, 1.5], mask=[1, 0, 1]), "is masked"),
    ],
)
def test_a_needed_cell_is_refused_with_its_row_and_column(tree, name, column, said):
    with pytest.raises(rew.BadInput, match=f"row 2: field {name} {said}"):
        tree.from_arrays(KINDS, LINKS, FIELDS | {name: column})


@pytest.mark.parametrize(
    ("kinds", "links", "said"),
    [
        (["Split", None, "Tip"], LINKS, "row 1: the constructor is missing"),
        ([1, np.nan, 0], LINKS, "row 1: the constructor is missing"),
        (np.ma.array(KINDS, mask=[0, 1, 0]), LINKS, "row 1: the constructor is masked"),
        (["Split", "Tip", "Tipp"], LINKS, "row 2: there is no constructor 'Tipp'; did you mean `Tip`"),
        (KINDS, [[1, None], [-1, -1], [-1, -1]], "row 0: child 1 is missing"),
        (KINDS, np.ma.masked_less(LINKS, 2), "row 0: child 0 is masked"),
    ],
)
def test_a_constructor_or_a_child_that_is_missing_is_refused(tree, kinds, links, said):
    with pytest.raises(rew.BadInput, match=said):
        tree.from_arrays(kinds, links, FIELDS)


def test_a_masked_structured_array_as_genfromtxt_gives_it(tree):
    def read(text):
        lines = io.StringIO(text.replace("_", ""))
        table = np.genfromtxt(lines, delimiter=",", names=True, dtype=None, usemask=True, encoding="utf-8")
        links = np.ma.column_stack([table["a"], table["b"]])
        return tree.from_arrays(table["kind"], links, table[list(FIELDS)])

    assert str(read(CSV)) == TERM
    with pytest.raises(rew.BadInput, match="row 2: field mass is masked"):
        read(CSV.replace("1.5", ""))


def test_only_the_chosen_constructor_of_a_variant_needs_its_fields(bfs):
    hand = bfs.hand.parse("Held((Heart, Ace), 0.5, Held((Spade, Number(7)), 1.5, Last((Heart, Ace), true)))")
    kinds, links, fields = hand.to_arrays()
    fields["card.1.Number_0"] = [None, 7, None]
    del fields["Last_0.1.Number_0"]
    assert bfs.hand.from_arrays(kinds, links, fields) == hand
    with pytest.raises(rew.BadInput, match=r"row 1: field card\.1\.Number_0 is missing"):
        bfs.hand.from_arrays(kinds, links, fields | {"card.1.Number_0": [7, None, 7]})


@pytest.mark.parametrize("empty", ["", "-"])
@pytest.mark.parametrize("dtype", [None, str, object, "category", "string"])
def test_a_table_as_read_csv_gives_it(tree, pd, empty, dtype):
    frame = pd.read_csv(io.StringIO(CSV.replace("_", empty)), dtype=dtype)
    assert str(of_frame(tree, frame)) == str(of_frame(tree, frame.convert_dtypes())) == TERM


@pytest.mark.parametrize("dtype", ["Int64", "UInt64", "category", "string", "object"])
def test_large_integers_beside_nulls_stay_exact(tree, pd, dtype):
    column = pd.Series([None, BIG, 20], dtype=object).astype(dtype)
    assert tree.from_arrays(KINDS, LINKS, FIELDS | {"count": column})["a"]["count"] == BIG


@pytest.mark.parametrize(("library", "maker"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_the_nulls_of_other_frames(tree, library, maker):
    frame = getattr(pytest.importorskip(library), maker)
    links = frame({"a": [1, None, None], "b": [2, None, None]})
    fields = FIELDS | {"count": [None, BIG, 20], "mass": [None, np.nan, 1.5]}
    made = tree.from_arrays(frame({"kind": KINDS})["kind"], links, frame(fields))
    assert made["a"]["count"] == BIG and np.isnan(made["a"]["mass"])
    with pytest.raises(rew.BadInput, match="row 2: field mass is missing"):
        tree.from_arrays(KINDS, links, frame(fields | {"mass": [None, 0.5, None]}))


def test_nan_is_a_value_of_a_float_field_and_na_is_not(tree, pd):
    made = tree.from_arrays(KINDS, LINKS, FIELDS | {"count": [None, BIG, -1], "mass": [0, np.nan, np.inf]})
    kinds, links, fields = made.to_arrays()
    assert np.isnan(made["a"]["mass"]) and str(tree.from_arrays(kinds, links, fields)) == str(made)
    saved = pd.DataFrame({"kind": kinds, "a": links[:, 0], "b": links[:, 1], **fields}).to_csv()
    frame = pd.read_csv(io.StringIO(saved))
    assert str(of_frame(tree, frame)) == str(made)
    with pytest.raises(rew.BadInput, match="row 1: field mass is missing"):
        of_frame(tree, frame.astype({"mass": "Float64"}))


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "datetime64[ns, UTC]", "timedelta64[ns]"])
def test_a_column_of_times_is_its_integers(tree, pd, dtype):
    times = pd.Series([None, BIG, 20], dtype="Int64").astype(dtype)
    assert tree.from_arrays(KINDS, LINKS, FIELDS | {"count": times})["a"]["count"] == BIG


@pytest.mark.parametrize("nullable", [False, True])
def test_no_python_runs_for_each_node(tree, pd, nullable):
    def calls(forks):
        rows = [f"Split,{2 * n + 1},{2 * n + 2},3,True,," for n in range(forks)]
        rows += [f"Tip,,,,,{n},0.5" for n in range(forks + 1)]
        frame = pd.read_csv(io.StringIO("\n".join([CSV.split()[0], *rows])))
        frame, events = frame.convert_dtypes() if nullable else frame, []
        sys.setprofile(lambda *_: events.append(None))
        try:
            assert of_frame(tree, frame).size == len(rows)
        finally:
            sys.setprofile(None)
        return len(events)

    assert calls(10) + 1000 > calls(5000)

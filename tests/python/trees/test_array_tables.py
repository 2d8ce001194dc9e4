"""Node tables of trees with arrays and strings."""

from pathlib import Path

import numpy as np
import pytest

import rew

FOLDER = 'Folder([[File("a", [1], Number(3), [[1, 2], [3, 4]], ["x"], [], Gone)], []], [Heart])'
LISTS = ["List", "List", "Null", "Text"]


@pytest.fixture(scope="module")
def m():
    return rew.load(Path(__file__).parents[1] / "holders.rew", layout="bfs")


def refusal(type_, *table, **options):
    with pytest.raises(rew.BadInput) as raised:
        type_.from_arrays(*table, **options)
    return raised.value.message


def test_inline_arrays_are_columns_and_their_subtrees_children(m):
    table = m.page.parse("Page([5], [Page([1, 2], []), Page([], [])])").to_arrays()
    assert table.children.tolist() == [[1, 2, -1, -1], [-1] * 4, [-1] * 4] and [*table.fields] == ["keys"]
    keys = table.fields["keys"]
    assert keys["length"].tolist() == [1, 2, 0] and keys["elements"][1, :2].tolist() == [1, 2]
    quad = m.quad.parse("Quad([1, 2], [], [], [Bare, Bare, Bare, Bare])").to_arrays()
    assert quad.fields["centre"].tolist() == [[1, 2], *[[0, 0]] * 4]


def test_arrays_may_come_as_lists_and_children_end_where_they_are_missing(m):
    tree = m.page.from_arrays([0, 0, 0], [[None, None], [2, 0], [np.nan, -1]], {"keys": [[1], (), [2, 3]]})
    assert str(tree) == "Page([], [Page([2, 3], []), Page([1], [])])"
    fields = {"centre": [(1, 2), *[None] * 4], "marks": [[True], *"abcd"], "points": [[(1, 2)], *[0] * 4]}
    tree = m.quad.from_arrays([1, 0, 0, 0, 0], [[1, 2, 3, 4], *[[-1] * 4] * 4], fields)
    assert str(tree) == "Quad([1.0, 2.0], [true], [Point(1.0, 2)], [Bare, Bare, Bare, Bare])"


def test_a_faulty_inline_array_is_refused_with_its_row(m):
    two = [0, 0], [[1], [-1]]
    assert (
        refusal(m.page, *two, {"keys": [[], [1] * 4]})
        == "row 1: field keys must have at most 3 elements, not 4"
    )
    assert "row 1: field keys" in refusal(m.page, *two, {"keys": [[], ["x"]]})
    assert "row 0: the table has a Page, but no field keys" in refusal(m.page, *two, {})
    assert "field keys has 1 rows" in refusal(m.page, *two, {"keys": [[]]})
    assert "row 0: child 0 of `Page` is -1" in refusal(
        m.page, [0, 0], [[-1, 1], [-1, -1]], {"keys": [[], []]}
    )
    assert "row 0: child 0 must be an integer" in refusal(m.page, [0], [["x"]], {"keys": [[]]})
    assert str(m.page.from_arrays([0, 0], [[-1], [-1]], {"keys": [[1], None]}, root=0)) == "Page([1], [])"
    table = m.page.parse("Page([1], [])").to_arrays()
    table.fields["keys"]["length"] = 4
    assert refusal(m.page, table) == "row 0: field keys is no `[int; ..3]`"
    assert "as `to_arrays` gives it" in refusal(m.trie, [0], [[-1]], {"edges": [[]]})


def test_vectors_are_columns_of_objects_with_rows_for_subtrees(m):
    table = m.json.from_builtins({"a": [None, "é"], "b": 2}).to_arrays()
    assert [m.json.constructors[n].__name__ for n in table.constructor] == [
        "Object",
        "List",
        "Null",
        "Text",
        "Int",
    ]
    assert table.children.shape == (5, 0) and table.fields["Int_0"].tolist() == [0, 0, 0, 0, 2]
    assert table.fields["Object_0"].tolist() == [[("a", 1), ("b", 4)], None, None, None, None]
    assert table.fields["List_0"][1] == [2, 3] and table.fields["Text_0"][3] == "é"
    table = m.file.parse(FOLDER).to_arrays()
    assert table.children.tolist() == [[-1], [2], [-1]] and table.fields["rows"][0] == [[1], []]
    assert table.fields["sizes"][1].dtype == np.uint16 and table.fields["box"].shape == (3, 2, 2)


def test_the_rows_may_come_in_any_order_and_from_a_data_frame(m):
    frame = pytest.importorskip("pandas").DataFrame(
        {"List_0": [None, [2, 0], None], "Text_0": ["a", None, None]}
    )
    assert m.json.from_arrays(["Text", "List", "Null"], [[]] * 3, frame).to_builtins() == [None, "a"]
    assert m.json.from_arrays(["Text", "List", "Null"], [[]] * 3, frame, root=0).to_builtins() == "a"


@pytest.mark.parametrize(
    ("lists", "text", "said"),
    [
        ([[1, 3], [2]], 5, "row 3: field Text_0 must be a str, not 5"),
        ([[1, 3], [2, 2]], "", "row 2 is reached twice"),
        ([[1, 3], [2, 0]], "", "row 0 is reached twice"),
        ([[1, 3], [2, 4]], "", "row 1: field List_0[1] is 4, but must be a row of the table"),
        ([[1, 3], [2, -1]], "", "row 1: field List_0[1] is -1, but must be a row of the table"),
        ([[1, 3], ["x"]], "", "row 1: field List_0[0] is 'x', but must be a row of the table"),
        ([[1, 3], None], "", "row 1: field List_0 must be an array [json], not None"),
        ([[2, 3], [1]], "", "row 1 is not below the root: the table has a cycle"),
        ([[], [0]], "", "the table has 3 roots; choose one with root="),
        ([[], None], "", "a faulty array of subtrees hides which row is the root"),
    ],
)
def test_a_faulty_vector_is_refused_with_its_row(m, lists, text, said):
    fields = {"List_0": [*lists, None, None], "Text_0": [None, None, None, text]}
    assert said in refusal(m.json, LISTS, [[]] * 4, fields)


def test_the_other_columns_of_such_a_table_are_checked_too(m):
    def changed(name, row, cell):
        table = m.file.parse(FOLDER).to_arrays()
        (table.children if name == "children" else table.fields[name])[row] = cell
        return table

    assert refusal(m.file, changed("suit", 1, 3)) == "row 1: field suit is no `suit`"
    assert "row 1: child 0 is -1, but must be a row" in refusal(m.file, changed("children", 1, -1), root=0)
    assert "row 1: field tags must have at most 2" in refusal(m.file, changed("tags", 1, ["a"] * 3))
    assert "row 0: the table has a Text, but no field Text_0" in refusal(m.json, ["Text"], [[]], {})
    assert "row 0: the table has a Int, but no field Int_0" in refusal(m.json, ["Int"], [[]], {})
    assert "did you mean `Text_0`" in refusal(m.json, ["Text"], [[]], {"Text0": [""]})
    assert "row 0: there is no constructor 9" in refusal(m.json, [9], [[]], {})
    with pytest.warns(UserWarning, match="row 0 is taken as the root"):
        assert str(m.json.from_arrays(["Null", "Int"], [[], []], {})) == "Null"

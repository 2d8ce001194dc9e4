"""Trees with arrays and strings, to and from Python's values."""

import collections
import copy
import json
import pickle
import sys
from pathlib import Path
from typing import Annotated
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.typing import NDArray

import rew

SPEC = Path(__file__).parents[1] / "holders.rew"

TERMS = {
    "json": 'Object([("é", List([Null, Int(-1), List([]), Text("a\\"\\n")])), ("", Float(0.5))])',
    "quad": "Quad([0.5, 1.0], [true], [Point(1.0, -2)], "
    "[Bare, Quad([0.0, 2.0], [], [], [Bare, Bare, Bare, Bare]), Bare, Bare])",
    "page": "Page([5], [Page([1, 2, 3], []), Page([], [Page([7], [])])])",
    "trie": "Trie([(1, Trie([])), (2, Trie([(3, Trie([]))]))])",
    "file": 'File("a", [1, 2], Number(3), [[1, 2], [3, 4]], ["x"], [Point(0.5, 1)], '
    'Folder([[Gone, File("", [], Heart, [[0, 0], [0, 0]], [], [], Gone)], []], [Spade, Number(9)]))',
}


@pytest.fixture(scope="module", params=["bfs", "linked", "counted"])
def each(request):
    return rew.load(SPEC, layout=request.param)


@pytest.fixture(scope="module")
def m():
    return rew.load(SPEC, layout="bfs")


def file(m, **fields):
    blank = {"name": "", "sizes": [], "suit": m.Spade(), "box": [[0, 0]] * 2, "tags": [], "points": []}
    return m.File(**blank | fields, next=m.Gone())


def python_calls(work):
    events = []
    sys.setprofile(lambda frame, event, arg: events.append(event))
    try:
        work()
    finally:
        sys.setprofile(None)
    return events.count("call")


@pytest.mark.parametrize("name", TERMS)
def test_a_term_comes_back_from_every_form(each, name):
    type_ = getattr(each, name)
    tree = type_.parse(TERMS[name])
    value = tree.value()
    assert str(rew.Tree(value)) == TERMS[name] and tree == value
    assert eval(repr(value), vars(each)) == value
    assert str(type_.from_arrays(tree.to_arrays())) == TERMS[name]
    assert str(type_.from_builtins(tree.to_builtins())) == TERMS[name]
    assert pickle.loads(pickle.dumps(value)) == value
    assert pickle.loads(pickle.dumps(tree)) == tree == copy.copy(tree)
    assert tree.constructor(*tree) == value


def test_arrays_in_a_value_are_tuples(m):
    value = m.file.parse(TERMS["file"]).value()
    assert (value.name, value.sizes, value.box, value.tags) == ("a", (1, 2), ((1, 2), (3, 4)), ("x",))
    assert value.points == (m.Point(0.5, 1),) and value.next.suits == (m.Spade(), m.Number(9))


@pytest.mark.parametrize(
    "sizes",
    [
        [1, 2, 3],
        (1, 2, 3),
        np.array([1, 2, 3], np.uint16),
        np.array([1, 2, 3], ">u2"),
        np.array([3, 0, 2, 0, 1], np.uint16)[::-2],
        np.array([1, 2, 3]),
        np.ma.array([1, 2, 3]),
        [np.int8(1), True + 1, 3],
    ],
)
def test_an_array_may_be_of_any_class(m, sizes):
    value, usual = file(m, sizes=sizes), file(m, sizes=(1, 2, 3))
    assert rew.Tree(value).sizes == (1, 2, 3)
    assert value == usual == pickle.loads(pickle.dumps(value)) and hash(value) == hash(usual)
    assert value != file(m, sizes=[1, 2]) and value != file(m, sizes=[1, 2, 4]) and value != file(m, sizes=1)


def test_other_sequences_and_tables_are_arrays_too(m):
    records = np.array([(2, 0.5)], [("y", "i8"), ("x", "f8")])
    value = file(m, sizes=range(2), box=np.eye(2, dtype=int), tags=np.array(["a", "é"]), points=records)
    assert (
        str(rew.Tree(value)) == 'File("", [0, 1], Spade, [[1, 0], [0, 1]], ["a", "é"], [Point(0.5, 2)], Gone)'
    )
    assert str(rew.Tree(m.List(collections.deque([m.Null()])))) == "List([Null])"


def test_text_keeps_every_byte(m):
    for text in ["", "\0", "é€😀", "\udcff\udc80", "x" * 100_000]:
        assert rew.Tree(m.Text(text)).value() == m.Text(text)
    assert rew.Tree(m.Text(b"\xc3\xa9\xff"))._0 == "é\udcff"
    assert m.json.parse(str(tree := rew.Tree(m.Text(b"\xff")))) == tree
    assert m.json.parse('Text("\udcff")') == tree
    with pytest.raises(rew.BadInput, match="line 1, column 7"):
        m.json.parse('Text("\ud800")')


@pytest.mark.parametrize(
    ("fields", "error", "said"),
    [
        ({"name": 3}, TypeError, "field name of File must be a str, not 3"),
        ({"name": "a\ud800"}, ValueError, "index 1 of field name of File is '\\ud800'"),
        ({"sizes": "ab"}, TypeError, "field sizes of File must be an array [u16], not 'ab'"),
        ({"sizes": None}, TypeError, "must be an array [u16], not None"),
        ({"sizes": {1}}, TypeError, "must be an array [u16], not {1}"),
        ({"sizes": [1, -1]}, OverflowError, "is -1, which does not fit in u16 (at .sizes[1] of the value)"),
        ({"sizes": np.array([1, 70000])}, OverflowError, "70000, which does not fit in u16"),
        ({"sizes": np.array([0.5])}, TypeError, "must be an integer, not 0.5"),
        ({"sizes": np.ones((1, 1), np.uint16)}, TypeError, "must be an integer, not [1]"),
        ({"sizes": np.ma.array([1, 2], mask=[0, 1])}, ValueError, "index 1 of field sizes of File is masked"),
        ({"box": [[1, 2]]}, ValueError, "field box of File must have exactly 2 elements, not 1"),
        ({"box": [[1, 2], [3]]}, ValueError, "exactly 2 elements, not 1 (at .box[1] of the value)"),
        ({"box": np.ones((2, 3), int)}, ValueError, "must have the shape (2, 2), not (2, 3)"),
        ({"tags": ["a"] * 3}, ValueError, "field tags of File must have at most 2 elements, not 3"),
        ({"tags": "ab"}, TypeError, "must be an array [str; ..2], not 'ab'"),
        ({"points": [1]}, TypeError, "must be a value of type `point`, not 1"),
    ],
)
def test_a_wrong_field_is_named(m, fields, error, said):
    with pytest.raises(error) as raised:
        rew.Tree(file(m, **fields))
    assert isinstance(raised.value, rew.BadInput) and said in str(raised.value)
    assert rew.Tree(file(m)) != file(m, **fields)


def test_bytes_that_are_no_value_are_refused(m):
    with pytest.raises(rew.BadInput, match="index 1 of field suits of Folder is no `suit`"):
        suits = m.file.parse("Folder([], [Heart, Heart])").to_arrays().fields["suits"]["elements"][0]
        suits["constructor"][1] = 3
        rew.Tree(m.Folder([], suits))


def test_a_value_that_contains_itself_is_refused(m):
    value, other = m.List(items := []), m.List(others := [])
    items.append(value), others.append(other)
    for refused in (rew.Tree, pickle.dumps):
        with pytest.raises(rew.BadInput, match="contains itself"):
            refused(value)
    assert repr(value).endswith("...") and value == other and hash(value) == hash(other)


def test_a_list_that_changes_while_it_is_read_is_refused(m):
    class Shrinking:
        def __index__(self):
            sizes.clear()
            return 1

    sizes = [Shrinking(), 2]
    with pytest.raises(RuntimeError, match="changed"):
        rew.Tree(file(m, sizes=sizes))


def test_depth_and_sharing_cost_nothing_more(m):
    deep = wide = m.Null()
    for _ in range(50_000):
        deep = m.List([deep])
    for _ in range(60):
        wide = m.List([wide, wide])
    for value in (deep, wide):
        assert rew.Tree(value).value() == value == pickle.loads(pickle.dumps(value))
    assert rew.Tree(wide).size == 2**61 - 1 and len(repr(deep)) == 50_000 * 8 + 6
    for unfold in (rew.Tree.to_builtins, rew.Tree.to_arrays):
        with pytest.raises(rew.NoMemory):
            unfold(rew.Tree(wide, memory_limit=10**7))


def test_no_python_code_runs_for_each_node(each):
    def calls(count):
        data = [{"name": f"n{n}", "sizes": [n, 0.5, None, True]} for n in range(count)]
        page = each.Page(np.arange(2), [])
        for _ in range(count // 5):
            page = each.Page([1], [page, each.Page((), ())])
        value = each.json.from_builtins(data).value()
        return [
            python_calls(lambda: each.json.from_builtins(data).to_builtins()),
            python_calls(lambda: rew.Tree(value).value()),
            python_calls(lambda: rew.Tree(page).value()),
            python_calls(lambda: each.json.from_arrays(rew.Tree(value).to_arrays())),
        ]

    calls(5)
    small, large = calls(5), calls(30)
    assert small == large


def test_conversions_leave_no_references_behind(m):
    text, number = "".join(["not", "interned"]), float("0.25")
    m.json.from_builtins([]).value()  # The first conversion makes a table that holds the classes.
    before = sys.getrefcount(text), sys.getrefcount(number), sys.getrefcount(m.Text)
    for last in (None, object()) * 20:
        try:
            tree = m.json.from_builtins([{text: [text, number]}, text, last])
            tree.to_builtins(), tree.value(), tree.to_arrays(), list(tree)
        except rew.BadInput:
            assert last is not None
    assert (sys.getrefcount(text), sys.getrefcount(number), sys.getrefcount(m.Text)) == before


def test_builtins_are_what_json_has(m):
    text = '{"a": [1, 1.0, true, null, "é", [], {}], "": {"b": -9223372036854775808}}'
    tree = m.json.from_builtins(json.loads(text))
    assert str(tree).startswith(
        'Object([("a", List([Int(1), Float(1.0), Bool(true), Null, Text("é"), List([]),'
    )
    assert json.dumps(tree.to_builtins(), ensure_ascii=False) == text
    alike = collections.OrderedDict(a=(np.int8(1), np.float32(2), np.True_, np.str_("s"), b"b", np.arange(1)))
    assert m.json.from_builtins(alike).to_builtins() == {"a": [1, 2.0, True, "s", "b", [0]]}
    assert m.json.from_builtins([tree, None]).to_builtins() == [json.loads(text), None]


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_sequences_whose_items_are_of_their_own_class_have_an_end(m):
    data = [collections.UserString("ab"), np.matrix([[1, 2]])]
    assert m.json.from_builtins(data, memory_limit=10**6).to_builtins() == ["ab", [[1, 2]]]


def test_data_may_be_deep_but_not_cyclic(m):
    deep = inner = []
    for _ in range(50_000):
        deep = [{"a": deep}]
    tree = m.json.from_builtins(deep)
    assert tree.depth == 100_001 and m.json.from_builtins(tree.to_builtins()) == tree
    inner.append(deep)
    with pytest.raises(rew.BadInput, match=r"contains itself \(at \[0\]\['a'\].* \.\.\. .*\[0\] of the data"):
        m.json.from_builtins(deep)


def test_a_list_that_is_given_twice_comes_back_as_two(m):
    first, second = m.json.from_builtins([[1]] * 2).to_builtins()
    assert first == second and first is not second


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (
            {"a": [0, {2}]},
            "['a'][1] of the data must be None, bool, int, float, str, list or dict, for a `json`",
        ),
        ({"a": {1: 2}}, "the key ['a'][1] of the data must be a str, not 1"),
        ({(1, 2): 3}, "the key [(1, 2)] of the data must be a str, not (1, 2)"),
        ([2**63], "[0] of the data is 9223372036854775808, which does not fit in int"),
    ],
)
def test_wrong_data_is_refused_with_its_place(m, data, said):
    with pytest.raises(rew.BadInput) as raised:
        m.json.from_builtins(data)
    assert said in str(raised.value)


def test_a_key_that_is_there_twice_is_not_lost(m):
    with pytest.raises(rew.BadInput, match="the key 'a' twice"):
        m.json.parse('Object([("a", Null), ("a", Int(1))])').to_builtins()


def test_subtrees_in_arrays_are_windows(each):
    tree = each.json.from_builtins({"a": [1, [2, 3]], "b": 4})
    snapshot = tree.copy()
    (_, inner), (key, four) = tree[0]
    three = inner[0][1][0][1]
    each.blank(three)
    assert (key, four._0, str(three), tree.to_builtins()) == ("b", 4, "Null", {"a": [1, [2, None]], "b": 4})
    assert snapshot.to_builtins() == {"a": [1, [2, 3]], "b": 4}
    each.blank(inner)
    with pytest.raises(rew.BadInput, match="gone"):
        three.value()
    assert four == each.Int(4)

    quad = each.quad.parse(TERMS["quad"])
    assert quad.parts[1].centre == (0, 2) and quad.points == (each.Point(1, -2),)
    each.raze(quad.parts[1])
    assert quad.size == 5
    assert each.trie.parse(TERMS["trie"]).edges[1][1].edges[0][0] == 3
    assert each.file.parse(TERMS["file"]).next.rows[0][1].suit == each.Heart()


def test_planes_have_a_row_for_each_slot():
    for layout in ("bfs", "linked"):
        tree = rew.load(SPEC, layout=layout).quad.parse(TERMS["quad"])
        planes = tree.planes
        assert [*planes] == ["centre", "marks", "points"]
        planes["centre"][tree.live] += [1, 2]
        assert (tree.centre, tree.parts[1].centre) == ((1.5, 3), (1, 4))
        assert sorted(planes["marks"]["length"][tree.live]) == [0, 1] and not planes["marks"].flags.writeable


def labels(tree):
    return [text.text for text in ElementTree.fromstring(tree._repr_svg_()).iterfind(".//{*}text")]


def test_a_picture_shows_arrays_and_keeps_text_as_text(m):
    assert {"[5]", "[1, 2, 3], []"} <= {*labels(m.page.parse(TERMS["page"]))}
    shown = labels(m.json.from_builtins({"<b>&": ["</text><script>", "\0\udcff\uffff", "é" * 999]}))
    assert {'[("<b>&", _)]', '"</text><script>"', '"\\u0000  "', f'"{"é" * 22}…'} <= {*shown}


def test_a_picture_of_a_long_array_is_cut_short(m):
    shown = labels(m.json.from_builtins(list(range(100_000))))
    assert shown.count("Int") == 12 and shown.count("…") == 1


class Span(rew.Adt):
    ends: Annotated[list[int], rew.UpTo(2)]


class Record(rew.Adt):
    name: str
    pair: tuple[bytes, list[tuple[int, ...]]]
    weights: NDArray[np.float32]
    matrix: np.ndarray[tuple[int, int], np.dtype[np.int8]]
    span: Span
    parts: "list[Record]"


def test_a_class_of_the_dsl_gets_the_arrays_that_it_is_annotated_with():
    inner = Record("", (b"", []), [], [], Span([]), [])
    given = Record("a", ([1], ([2],)), (0.5,), [[1, 2]], Span((3,)), (inner,))
    value = rew.Tree(given).value()
    assert value == given and value.pair == (b"\1", [(2,)]) and value.span.ends == [3]
    assert (value.weights.dtype, value.matrix.dtype, value.matrix.shape) == (np.float32, np.int8, (1, 2))
    assert value.parts[0].parts == [] and isinstance(value.parts[0].matrix, np.ndarray)

"""Arrays and strings in saved trees, which the runtime and the evaluator's side write and read alike."""

import struct
from pathlib import Path

import pytest

from rew.cli.run import saved
from rew.lang.interpret.terms import format_term, parse_term
from support.files import head, stored
from support.modules import LAYOUTS, probe
from support.readers import types_of

MARK_TYPE = "type mark = Plain | Tagged([u8; ..4], bool) | Grid([[i8; ..2]; 2])\n"
PAGE_TYPE = "type page = Page([i16; ..3], [(u8, page); ..2], mark)\n" + MARK_TYPE
PAGE = "Page([1, -2], [(7, Page([], [], Grid([[], [1, 2]]))), (8, Page([3], [], Plain))], Tagged([97], true))"
PAGE_NODES = struct.pack("<BBhhBBB BBB? BBB BBBbb BBhBB", 0, 2, 1, -2, 2, 7, 8, 1, 1, 97, True,
                         0, 0, 0, 2, 0, 2, 1, 2, 0, 1, 3, 0, 0)  # fmt: skip

QUAD_TYPE = "type quad = Tip | Quad([f32; 2], [quad; 4])\n"
QUAD = "Quad([1.0, 2.5], [Tip, Quad([0.0, -1.0], [Tip, Tip, Tip, Tip]), Tip, Tip])"
QUAD_NODES = struct.pack("<Bff B Bff", 1, 1, 2.5, 0, 1, 0, -1) + bytes(6)

DOC_TYPE = (
    "type doc = Nothing | Word(str) | Row([doc]) | Table([(str, doc)]) | Blob([u8], [mark]) "
    "| Deep([[doc; ..2]])\n" + MARK_TYPE
)
DOC = (
    'Table([("a", Row([Nothing, Word("é\\n"), Row([])])), ("", Blob([0, 255], [Plain, Tagged([], false)])), '
    '("b", Deep([[], [Nothing, Word("")], [Nothing]]))])'
)
DOC_NODES = bytes.fromhex(
    "03 03  0161 02 03 00 01 03c3a90a 02 00  00 04 0200ff 02 00 010000  0162 05 03 00 02 00 0100 01 00"
)

SHARING_FIXTURE = Path(__file__).parent / "fixtures" / "doc-version-2.tree"
TWICE = 'Row([Word("hé"), Blob([1], [Tagged([2], true)])])'
SHARING = f'Table([("hé", {TWICE}), ("", {TWICE})])'
# The string is numbered 0, and the vector of the two rows 1.
SHARING_NODES = bytes.fromhex("03 0002  010368c3a9 02 0102 01 02 04 000101 0001 01010201  0000 02 03")

MENU_TYPE = "type menu = Dish(str, [u8; ..3]) | Course([(menu, u16)])\n"
TERMS = [
    ("page", PAGE, stored(PAGE_NODES, PAGE_TYPE)),
    ("quad", QUAD, stored(QUAD_NODES, QUAD_TYPE)),
    ("doc", DOC, stored(DOC_NODES, DOC_TYPE)),
    ("doc", f'Word("{"x" * 20_000}")', stored(b"\1" + head(20_000) + b"x" * 20_000, DOC_TYPE)),
    ("[doc]", "[]", stored(b"\0", "[doc]\n" + DOC_TYPE)),
    ("[(str, int)]", '[("a", -1)]', stored(b"\1" + b"\xff" * 8 + b"\1a", "[(str, int)]\n")),
    ("[quad; 2]", f"[Tip, {QUAD}]", stored(b"\2\0" + QUAD_NODES, "[quad]\n" + QUAD_TYPE)),
]


def run(type_, *words, layout="linked", **more):
    return probe(type_, *words, spec="listed", layout=layout, **more)


def load(folder, type_, *files, layout="linked"):
    for index, data in enumerate(files):
        (folder / str(index)).write_bytes(data)
    return run(type_, "load", *(folder / str(index) for index in range(len(files))), layout=layout)


def resaved(folder, type_, data):
    (folder / "read").write_bytes(data)
    run(type_, "resave", folder / "read", folder / "written", layout="counted")
    return (folder / "written").read_bytes()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("type_", "text", "data"), TERMS, ids=range(len(TERMS)))
def test_every_layout_writes_and_reads_the_documented_bytes(tmp_path, layout, type_, text, data):
    run(type_, "save", tmp_path / "saved", texts=[text], layout=layout)
    assert (tmp_path / "saved").read_bytes() == data
    assert run(type_, "load", tmp_path / "saved", layout=layout) == [text]


@pytest.mark.parametrize(("type_", "text", "data"), TERMS, ids=range(len(TERMS)))
def test_the_evaluator_reads_and_writes_the_same_files(tmp_path, type_, text, data):
    root = types_of("listed")[type_]
    assert format_term(saved.decode(data, root), root) == text
    assert resaved(tmp_path, type_, saved.encode(parse_term(text, root), root)) == data


def test_the_example_of_the_manual(tmp_path):
    page = (
        (Path(__file__).parents[3] / "docs" / "file-format.md").read_text().split("## Arrays and strings")[1]
    )
    text, nodes = page.split("` is thus")[0].split("`")[-1], page.split("```text")[1].split("```")[0]
    assert load(tmp_path, "menu", stored(bytes.fromhex(nodes), MENU_TYPE)) == [text]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_shorter_array_keeps_nothing_of_the_term_before(tmp_path, layout):
    files = stored(PAGE_NODES, PAGE_TYPE), stored(bytes(4), PAGE_TYPE)
    assert load(tmp_path, "page", *files, layout=layout) == [PAGE, "Page([], [], Plain)"]


def test_a_file_with_shared_strings_and_vectors_loads_and_keeps_them(tmp_path):
    data, root = SHARING_FIXTURE.read_bytes(), types_of("listed")["doc"]
    assert data == stored(SHARING_NODES, DOC_TYPE, version=2)
    assert run("doc", "load", SHARING_FIXTURE) == [SHARING]
    assert format_term(saved.decode(data, root), root) == SHARING
    assert resaved(tmp_path, "doc", data) == data
    assert resaved(tmp_path, "doc", saved.encode(saved.decode(data, root), root)) == data


def test_vectors_that_double_at_any_depth_are_stored_once(tmp_path):
    depth, root = 20_000, types_of("listed")["doc"]
    again = b"".join(b"\2" + head(2 + n) for n in reversed(range(depth)))
    data = stored(b"\2\0\2" + b"\2\1\2" * (depth - 1) + b"\2\1\1\0" + again, DOC_TYPE, version=2)
    assert resaved(tmp_path, "doc", data) == data
    assert resaved(tmp_path, "doc", saved.encode(saved.decode(data, root), root)) == data


@pytest.mark.parametrize("layout", LAYOUTS)
def test_subterms_that_repeat_in_an_inline_array_are_unfolded(tmp_path, layout):
    nodes = bytes.fromhex("00 00 02 0708 00  01 01 0300 00 00  02")
    inner = "Page([3], [], Plain)"
    assert load(tmp_path, "page", stored(nodes, PAGE_TYPE, version=2), layout=layout) == [
        f"Page([], [(7, {inner}), (8, {inner})], Plain)"
    ]


DAMAGED = [
    ("page", 1, b"\0\4" + bytes(20), "an array is longer than its type allows"),
    ("page", 1, b"\0\0\3" + bytes(20), "an array is longer than its type allows"),
    ("page", 1, b"\0\0\0\2\0\3\1\2\3", "an array is longer than its type allows"),
    ("page", 1, b"\0" + head(2**32) + bytes(2), "an array is longer than its type allows"),
    ("page", 1, b"\0\2\1\0\1", "an array is longer than the rest of the file"),
    ("page", 1, b"\0\0", "an array has no valid length"),
    ("page", 1, b"\0\0\0\1\0\2", "a field has no valid value"),
    ("quad", 1, b"\1" + bytes(7), "an array is longer than the rest of the file"),
    ("doc", 1, b"\1\3ab", "an array is longer than the rest of the file"),
    ("doc", 1, b"\2" + head(2**63 - 1) + b"\0", "an array is longer than the rest of the file"),
    ("doc", 1, b"\1" + b"\x80" * 9 + b"\0", "an array has no valid length"),
    ("doc", 1, b"\4\0\1\3", "a field has no valid value"),
    ("doc", 1, b"\2\2\1\0", "a node has no valid constructor"),
    ("doc", 1, b"\2\1\0\0", "bytes follow the last node"),
    ("doc", 2, b"\1", "an array has no valid length"),
    ("doc", 2, b"\1\2", "a number stands for no earlier subterm"),
    ("doc", 2, b"\2\1\1\2\2", "a subterm contains itself"),
    ("doc", 2, b"\4\1\1a\2", "a number stands for a subterm of another type"),
]


@pytest.mark.parametrize(("type_", "version", "nodes", "cause"), DAMAGED, ids=range(len(DAMAGED)))
def test_a_damaged_array_is_refused_with_the_cause(tmp_path, type_, version, nodes, cause):
    description = {"page": PAGE_TYPE, "quad": QUAD_TYPE, "doc": DOC_TYPE}[type_]
    found = load(tmp_path, type_, stored(nodes, description, version))
    assert found == [f"bad-input 0:0: the file is damaged: {cause}"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("..3]", "..4]"), ("..3]", "3]"), ("; ..3]", "]"), ("[u8; ..4]", "str"), ("(u8,", "(i8,")],
)
def test_an_array_of_another_count_or_kind_is_another_type(tmp_path, old, new):
    (line,) = load(tmp_path, "page", stored(PAGE_NODES, PAGE_TYPE.replace(old, new)))
    assert "different type than this `page`" in line and new in line


def test_a_saved_array_must_fit_the_parameter(tmp_path):
    assert load(tmp_path, "[quad; 2]", stored(b"\1\0", "[quad]\n" + QUAD_TYPE)) == [
        "bad-input 0:0: expected exactly 2 elements, found 1"
    ]
    assert load(tmp_path, "[[u8]]", stored(b"\2\1a\1b", "[[u8]]\n"), stored(b"\2\1a\2bc", "[[u8]]\n")) == [
        "[[97], [98]]",
        "bad-input 0:0: expected exactly 1 element in row 1, as in the first row, found 2",
    ]

"""Saved trees: the bytes are those that docs/file-format.md defines, and no others are taken."""

import os
import struct
from pathlib import Path

import pytest

from support.files import head, stored
from support.modules import LAYOUTS, probe

FIXTURE = Path(__file__).parent / "fixtures" / "hand-version-1.tree"
HAND = "Card(Pair(Heart, (true, 0.5)), (7, Card(Number(-2), (18446744073709551615, Fold), 0x0)), 0xff)"
HAND_TYPE = """\
type hand = Fold | Card(value, (u64, hand), ptr)
type value = Ace | Number(i8) | Pair(suit, (bool, f32))
type suit = Spade | Heart
"""
HAND_NODES = struct.pack("<BBB?fQQ BBbQQ B", 1, 2, 1, True, 0.5, 7, 0xFF, 1, 1, -2, 2**64 - 1, 0, 0)


SHARING_FIXTURE = FIXTURE.with_name("rose-version-2.tree")
TWIG = "Rose(2, Cons(7, Nil), None)"
ROSE = f"Rose(1, Cons(7, Nil), Some({TWIG}, Some({TWIG}, None)))"
ROSE_TYPE = """\
type rose = Rose(i16, list, forest)
type list = Cons(int, list) | Nil
type forest = None | Some(rose, forest)
"""
ROSE_NODES = struct.pack("<Bh BqB B BhBB BB B", 0, 1, 2, 7, 1, 1, 1, 2, 4, 0, 1, 3, 0)
TREE_TYPE = "type tree = Empty | Node(tree, int, tree)\n"


def hand(nodes=HAND_NODES, description=HAND_TYPE, **header):
    return stored(nodes, description, **header)


def sharing(nodes=ROSE_NODES, description=ROSE_TYPE):
    return stored(nodes, description, version=2)


def doubled(layers):
    """A full `tree` that has one node for each layer."""
    down = b"".join(head(3 if layer else 1) + struct.pack("<q", layer) for layer in range(layers))
    return sharing(down + b"\0\0" + b"".join(head(4 + n) for n in reversed(range(layers - 1))), TREE_TYPE)


def documented_example():
    page = (Path(__file__).parents[3] / "docs" / "file-format.md").read_text()
    return sharing(bytes.fromhex(page.split("```text")[-1].split("```")[0]), TREE_TYPE)


def load(folder, *files, layout="bfs", type_="hand"):
    for index, data in enumerate(files):
        (folder / str(index)).write_bytes(data)
    return probe(type_, "load", *(folder / str(index) for index in range(len(files))), layout=layout)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_writes_the_documented_bytes(tmp_path, layout):
    probe("hand", "save", tmp_path / "hand", texts=[HAND], layout=layout)
    assert (tmp_path / "hand").read_bytes() == hand()
    assert os.listdir(tmp_path) == ["hand"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_version_1_file_loads(layout):
    assert probe("hand", "load", FIXTURE, layout=layout) == [HAND]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_version_2_file_loads(layout):
    assert probe("rose", "load", SHARING_FIXTURE, layout=layout) == [ROSE]


@pytest.mark.parametrize(
    ("type_", "data"),
    [("rose", sharing()), ("tree", documented_example()), ("tree", doubled(20_000))],
    ids=range(3),
)
def test_a_counted_tree_writes_the_sharing_that_it_read(tmp_path, type_, data):
    (tmp_path / "read").write_bytes(data)
    probe(type_, "resave", tmp_path / "read", tmp_path / "written", layout="counted")
    assert (tmp_path / "written").read_bytes() == data


@pytest.mark.parametrize("layout", LAYOUTS)
def test_subterms_that_repeat_inside_each_other_are_unfolded(tmp_path, layout):
    text = "Empty"
    for layer in reversed(range(9)):
        text = f"Node({text}, {layer}, {text})"
    assert load(tmp_path, doubled(9), layout=layout, type_="tree") == [text]


@pytest.mark.parametrize(("layout", "status"), [("bfs", "too-deep"), ("linked", "no-memory")])
def test_a_term_that_is_too_large_to_unfold_is_refused(tmp_path, layout, status):
    large, endless = load(tmp_path, doubled(40), doubled(20_000), layout=layout, type_="tree")
    assert large.startswith(f"{status} 0:0: the term unfolds to {2**40 - 1} nodes in 40 layers")
    assert endless.startswith(f"{status} 0:0: the term unfolds to at least {2**64 - 1} nodes in 20000 layers")
    assert "@layout(counted)" in large and "@layout(counted)" in endless


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_wrong_number_is_refused_with_the_cause(tmp_path, layout):
    causes = {
        ROSE_NODES[:-2] + b"\4\0": "a number stands for no earlier subterm",
        ROSE_NODES[:-2] + head(2**63 - 1) + b"\0": "a number stands for no earlier subterm",
        ROSE_NODES[:-2] + b"\2\0": "a number stands for a subterm of another type",
        ROSE_NODES[:-4] + b"\1\3\0\0": "a subterm contains itself",
        b"\1\0\0\1\1\2\0": "a subterm contains itself",
        b"\2": "a number stands for no earlier subterm",
        ROSE_NODES[:-1] + b"\x80": "a node has no valid constructor",
        ROSE_NODES[:-1] + b"\x80" * 9 + b"\0": "a node has no valid constructor",
        ROSE_NODES + b"\0": "bytes follow the last node",
    }
    found = load(tmp_path, *map(sharing, causes), layout=layout, type_="rose")
    assert found == [f"bad-input 0:0: the file is damaged: {cause}" for cause in causes.values()]


def test_the_partial_flag_is_kept(tmp_path):
    assert load(tmp_path, hand(flags=1), hand()) == [f"{HAND} partial", HAND]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"Fold", "not a REW tree file"),
        (hand().replace(b"\r\n", b"\n"), "not a REW tree file"),
        (hand(version=3), "newer than this REW: it has format version 3"),
        (hand(version=0), "header is not valid"),
        (hand(flags=2), "header is not valid"),
        (hand() + b"\n", "longer than its header says"),
        (hand()[:16] + struct.pack("<Q", 2**64 - 1) + hand()[24:], "truncated"),
        (hand()[:-5] + b"\1" + hand()[-4:], "checksum does not match"),
        (
            hand(description=HAND_TYPE.replace("i8", "u8")),
            "different type than this `hand`: it has `type value",
        ),
        (hand(description=HAND_TYPE + "type more = More\n"), "different type"),
        (hand(b"\2"), "no valid constructor"),
        (hand(HAND_NODES[:-1]), "no valid constructor"),
        (hand(HAND_NODES[:-2]), "no valid value"),
        (hand(HAND_NODES[:2] + b"\2" + HAND_NODES[3:]), "no valid value"),
        (hand(HAND_NODES[:3] + b"\2" + HAND_NODES[4:]), "no valid value"),
        (hand(HAND_NODES + b"\0"), "bytes follow the last node"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, data, cause):
    (line,) = load(tmp_path, data)
    assert line.startswith("bad-input") and cause in line


def test_every_truncation_and_every_changed_byte_is_noticed(tmp_path):
    whole = hand()
    assert all("truncated" in line for line in load(tmp_path, *(whole[:n] for n in range(1, len(whole)))))
    changed = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole))]
    assert {line.split()[0] for line in load(tmp_path, *changed)} == {"bad-input"}


def test_a_path_that_will_not_do_is_an_io_error(tmp_path):
    missing = tmp_path / "no" / "such"
    assert probe("hand", "load", missing, tmp_path) == [
        f"io-error 0:0: cannot read {missing}: No such file or directory",
        f"io-error 0:0: cannot read {tmp_path}: Is a directory",
    ]
    assert probe("hand", "save", missing, texts=[HAND]) == [
        f"io-error 0:0: cannot write {missing}: No such file or directory"
    ]

"""Saved trees: the bytes are those that docs/file-format.md defines, and no others are taken."""

import os
import struct
import zlib
from pathlib import Path

import pytest

from support.modules import LAYOUTS, probe

FIXTURE = Path(__file__).parent / "fixtures" / "hand-version-1.tree"
HAND = "Card(Pair(Heart, (true, 0.5)), (7, Card(Number(-2), (18446744073709551615, Fold), 0x0)), 0xff)"
HAND_TYPE = """\
type hand = Fold | Card(value, (u64, hand), ptr)
type value = Ace | Number(i8) | Pair(suit, (bool, f32))
type suit = Spade | Heart
"""
HAND_NODES = struct.pack("<BBB?fQQ BBbQQ B", 1, 2, 1, True, 0.5, 7, 0xFF, 1, 1, -2, 2**64 - 1, 0, 0)


def stored(nodes=HAND_NODES, description=HAND_TYPE, version=1, flags=0):
    body = description.encode() + b"\0" + nodes
    head = b"\x89REW\r\n\x1a\n" + struct.pack("<IIQ", version, flags, 24 + len(body) + 4)
    return head + body + struct.pack("<I", zlib.crc32(head + body))


def load(folder, *files, layout="bfs"):
    for index, data in enumerate(files):
        (folder / str(index)).write_bytes(data)
    return probe("hand", "load", *(folder / str(index) for index in range(len(files))), layout=layout)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_both_layouts_write_the_documented_bytes(tmp_path, layout):
    probe("hand", "save", tmp_path / "hand", texts=[HAND], layout=layout)
    assert (tmp_path / "hand").read_bytes() == stored()
    assert os.listdir(tmp_path) == ["hand"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_version_1_file_loads(layout):
    assert probe("hand", "load", FIXTURE, layout=layout) == [HAND]


def test_the_partial_flag_is_kept(tmp_path):
    assert load(tmp_path, stored(flags=1), stored()) == [f"{HAND} partial", HAND]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"Fold", "not a REW tree file"),
        (stored().replace(b"\r\n", b"\n"), "not a REW tree file"),
        (stored(version=2), "newer than this REW: it has format version 2"),
        (stored(version=0), "header is not valid"),
        (stored(flags=2), "header is not valid"),
        (stored() + b"\n", "longer than its header says"),
        (stored()[:16] + struct.pack("<Q", 2**64 - 1) + stored()[24:], "truncated"),
        (stored()[:-5] + b"\1" + stored()[-4:], "checksum does not match"),
        (
            stored(description=HAND_TYPE.replace("i8", "u8")),
            "different type than this `hand`: it has `type value",
        ),
        (stored(description=HAND_TYPE + "type more = More\n"), "different type"),
        (stored(b"\2"), "no valid constructor"),
        (stored(HAND_NODES[:-1]), "no valid constructor"),
        (stored(HAND_NODES[:-2]), "no valid value"),
        (stored(HAND_NODES[:2] + b"\2" + HAND_NODES[3:]), "no valid value"),
        (stored(HAND_NODES[:3] + b"\2" + HAND_NODES[4:]), "no valid value"),
        (stored(HAND_NODES + b"\0"), "bytes follow the last node"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, data, cause):
    (line,) = load(tmp_path, data)
    assert line.startswith("bad-input") and cause in line


def test_every_truncation_and_every_changed_byte_is_noticed(tmp_path):
    whole = stored()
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

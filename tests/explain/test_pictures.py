"""`rewc explain --format svg` draws every clause, as a document that a browser will open."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from rew.explain import explain
from rew.frontend import check_file, check_text
from support.command import rewc

ROOT = Path(__file__).parents[2]
SVG = "{http://www.w3.org/2000/svg}"


def words(program):
    return [text.text for text in ElementTree.fromstring(explain(program, None, "svg")).iter(f"{SVG}text")]


def test_the_picture_in_the_manual_is_current():
    """To renew it: rewc explain examples/rotation.rew --format svg > docs/rotation.svg"""
    drawn = rewc("explain", ROOT / "examples" / "rotation.rew", "--format", "svg").stdout
    assert drawn == (ROOT / "docs" / "rotation.svg").read_text(encoding="utf-8")


def test_a_rotation_shows_its_subtrees_conflicts_and_loops():
    shown = words(check_file(ROOT / "examples" / "rotation.rew").program)
    assert [shown.count(name) for name in "abc"] == [4, 4, 4]  # before and after, as a tree and on the layers
    assert {"S0[k + 1] < S0[k]", "S1[0] < S2[0]", "parallel for (j, tile)"} <= set(shown)


def test_the_linked_layout_has_no_layers_to_draw():
    shown = words(check_file(ROOT / "examples" / "rotation.rew", layout="linked").program)
    assert "On the links" in shown
    assert "On the layers" not in shown


def test_the_users_text_stays_text():
    clause = "Cons(x, r) when x < 1 && x > 0 (* </text><script>\x01 *) -> r"
    spec = f"type list = Nil | Cons(int, list)\nf (t : list) : list = rewrite t {{ | {clause} | _ -> t }}"
    shown = words(check_text(spec, "<a&b>.rew").program)
    assert clause.replace("\x01", " ") in shown
    assert "f, <a&b>.rew:2" in shown


CASES = [path for path in ROOT.glob("tests/cases/[fmn]*/*.rew") if b"// error:" not in path.read_bytes()]


@pytest.mark.parametrize("spec", sorted(CASES), ids=lambda path: path.stem)
def test_every_function_of_a_case_is_drawn(spec):
    program = check_file(spec).program
    headings = {text.partition(",")[0] for text in words(program) if text}
    rewrites = {name for name, function in program.functions.items() if function.target is not None}
    assert rewrites - headings == set()

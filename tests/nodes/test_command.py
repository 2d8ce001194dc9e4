"""`rewc run` and `rewc explain` on nodes."""

import json
from xml.etree import ElementTree

import pytest

from support.command import ROOT, rewc

CLOCKS = ROOT / "tests/cases/nodes/clocks.rew"
ENGINES = pytest.mark.parametrize("engine", ["--layout=bfs", "--interpret"])


@ENGINES
def test_each_term_of_the_input_is_a_tick(engine):
    done = rewc("run", engine, CLOCKS, "laps", "-", stdin="(1, false) (2, false)\r\n(3, true)\n(4, 5)")
    assert (done.returncode, done.stdout) == (1, "1\n3\n3\n") and ":3:5:" in done.stderr


@ENGINES
def test_inputs_of_different_lengths(engine):
    done = rewc("run", engine, CLOCKS, "laps", "[1, 2]", "[true]")
    assert done.returncode and "`x`" in done.stderr and "`again`" in done.stderr and not done.stdout


@ENGINES
def test_a_ragged_matrix_is_refused_at_its_tick(engine, tmp_path):
    (spec := tmp_path / "rows.rew").write_text("node f (m : [[int]]) returns (y : int) { y = len(m); }")
    said = "bad-input: expected exactly 2 elements, as in the first row, found 1 (at tick 1, in `f`)"
    assert said in rewc("run", engine, spec, "f", "[[[1]], [[1, 2], [3]]]").stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [(["laps", "-", "[true]"], "`-` stands alone"), (["count", "[1]", "--save", "t"], "is a node")],
)
def test_wrong_calls(words, said):
    done = rewc("run", "--interpret", CLOCKS, *words)
    assert done.returncode == 2 and said in done.stderr


def test_a_node_of_a_named_module(tmp_path):
    (spec := tmp_path / "main.rew").write_text(
        "use clocks as c\nnode f (x : int) returns (y : int) { y = c.count(c.count(x)); }"
    )
    assert rewc("run", "-I", CLOCKS.parent, spec, "f", "[1, 1, 1]").stdout == "[1, 3, 6]\n"
    assert rewc("run", "-I", CLOCKS.parent, spec, "c.count", "[1, 1, 1]").stdout == "[1, 2, 3]\n"


def test_explain():
    (node,) = json.loads(rewc("explain", CLOCKS, "both", "--format=json").stdout)["nodes"]
    assert node["state"] == ["`0 fby n` : int (plain), from line 5"] * 2
    clocks = {each["text"]: each["clock"] for each in node["equations"]}
    assert (clocks["count(1 when c)"], clocks["count(1)"]) == ("when c", "every tick")
    picture = ElementTree.fromstring(rewc("explain", CLOCKS, "both", "--format=svg").stdout)
    assert {*clocks, "when c", "input c", "output always"} <= set(picture.itertext())


def test_explain_tells_the_items_of_a_tuple_apart():
    done = rewc("explain", CLOCKS.with_name("readings.rew"), "paired", "--format=json")
    (node,) = json.loads(done.stdout)["nodes"]
    assert {each["text"].partition(" = ")[0] for each in node["equations"]} == {
        "t of (t, sizes)",
        "sizes of (t, sizes)",
    }

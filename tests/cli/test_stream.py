"""Standard input is cut into the same terms however it arrives, by either engine."""

import os
import select

import pytest

from rew.cli.options import Spec
from rew.cli.run.interpreter import Interpreter
from rew.cli.run.native import compiled_spec
from rew.cli.run.stream import batches, standard_input
from support.command import ROOT

TERMS = [
    "Empty",
    "Node (Empty, (* ) *) 1, // )\n  Empty)",
    "Empty\n()",
    "-1e-3",
    "(A, [1, 2])",
    "[]",
    "Leaf",
    "7",
    "- (* é → *) 7",
    "1,2",
    "é.5",
]


@pytest.fixture(scope="module", params=["compiled", "interpreted"])
def cut(request):
    if request.param == "interpreted":
        yield Interpreter.cut
        return
    with compiled_spec(Spec(ROOT / "examples/pull_up.rew", "bfs", ()), []).started("pull_up") as engine:
        yield engine.cut


def terms_in(pieces, cut):
    return [
        (batch.text[start:end], batch.first_line + batch.text.count("\n", 0, start))
        for batch in batches(pieces, cut)
        for start, end in batch.terms
    ]


@pytest.mark.parametrize("gap", ["\n", "\n\n(* a (* b\n *) c *)\n", " ", " // (\n"])
@pytest.mark.parametrize("lines", [1, 2, 100])
def test_terms_and_their_lines(cut, gap, lines):
    text = gap.join(TERMS)
    rows = text.splitlines(keepends=True)
    pieces = [("".join(rows[at : at + lines]), True) for at in range(0, len(rows), lines)]
    starts = [1 + (gap.join([*TERMS[:index], ""])).count("\n") for index in range(len(TERMS))]
    assert terms_in(pieces, cut) == list(zip(TERMS, starts, strict=True))


def test_a_term_is_handed_on_before_more_is_read(cut):
    def typing():
        yield "Empty\n", False
        raise AssertionError("read too far")

    assert next(batches(typing(), cut)).terms == ((0, 5),)


@pytest.mark.parametrize("rest", ["Node(Empty, 1", "(* never closed", "-"])
def test_what_is_unfinished_at_the_end_is_left_to_the_reader(cut, rest):
    assert terms_in([(f"Empty\n{rest}\n", False)], cut) == [("Empty", 1), (rest, 2)]


def test_a_bracket_ends_a_word(cut):
    found = terms_in([("A(1)B(2)[3]4(5))C(* *)D\n", False)], cut)
    assert [term for term, _ in found] == ["A(1)", "B(2)", "[3]", "4", "(5)", ")", "C", "D"]


def test_a_long_term_in_many_pieces(cut):
    rows = ["Cons(1, (* ) *)\n"] * 20_000 + ["Nil" + ")" * 20_000 + "\n", "Nil\n"]
    assert terms_in([(row, True) for row in rows], cut) == [("".join(rows[:-1]).strip(), 1), ("Nil", 20_002)]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"]
)
@pytest.mark.parametrize("size", [1, 3, 100])
def test_bytes_become_lines_wherever_they_are_split(monkeypatch, encoding, size):
    data = "12 // é\r\n\xa02\r3".encode(encoding)
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    with monkeypatch.context() as patched:
        patched.setattr(os, "read", lambda *_: next(chunks, b""))
        patched.setattr(select, "select", lambda *_: ([], [], []))
        *lines, last = (piece for piece, _ in standard_input())
    accent = "\ufffd" if encoding == "latin-1" else "é"
    assert ("".join(lines), last) == (f"12 // {accent}\n\xa02\n", "3")

"""Standard input is cut into the same terms however it arrives, by either engine."""

import os
import select
from functools import partial

import pytest

from rew.cli.options import Spec
from rew.cli.run.native import compiled_spec
from rew.cli.run.stream import batches, standard_input
from rew.frontend import check_file
from rew.lang.interpret.terms import term_bounds
from support.command import rewc

SPEC = """
type term = Empty | True | NaN | Some(term) | Cons(head: int, tail: term)
first (t : term, x : float, b : bool, xs : [int], pair : (term, int)) : float = x + float(len(xs))
"""
TERM, FLOAT, BOOL, ARRAY, PAIR = range(5)
STREAMS = {
    TERM: [
        "Empty",
        "Cons (1, (* ) *) // )\n  Empty)",
        "Empty\n()",
        "True",
        "(Some NaN)",
        "NaN",
        "Empty (\n)",
        "Some\nSome Empty",
        "<rew.Tree term: Some(Empty)>",
        "<T.Empty: '('>",
        "M.Cons {head\n= 1;\ntail = Empty}",
        "T.Empty",
    ],
    FLOAT: ["-1e-3", "7", "- (* é → *) 7", "+5", "NaN", "(-2.)", "np.float32(0.1)", "-\ninf", "1_000"],
    BOOL: ["True", "(false)", "np.True_", "False"],
    ARRAY: ["[]", "[1 2\n 3]", "array([1,\n 2],\n dtype=int8)", "[|1;\n2|]", "(1, 2)"],
    PAIR: ["(Empty, 1)", "((Some (Empty),\n 2,\n))"],
}


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    path = tmp_path_factory.mktemp("stream") / "terms.rew"
    path.write_text(SPEC)
    return path


@pytest.fixture(scope="module", params=["compiled", "interpreted"])
def cut(request, spec):
    if request.param == "interpreted":
        parameters = check_file(spec).program.functions["first"].parameters
        yield lambda parameter, text: term_bounds(text, parameters[parameter].type)
        return
    with compiled_spec(Spec(spec, "bfs", ()), []).started("first") as engine:
        yield engine.cut


def terms_in(pieces, cut, parameter=TERM):
    return [
        (batch.text[start:end], batch.first_line + batch.text.count("\n", 0, start))
        for batch in batches(pieces, partial(cut, parameter))
        for start, end in batch.terms
    ]


@pytest.mark.parametrize("gap", ["\n", "\n\n(* a (* b\n *) c *)\n", " ", " // (\n"])
@pytest.mark.parametrize("lines", [1, 2, 100])
def test_terms_and_their_lines(cut, gap, lines):
    for parameter, terms in STREAMS.items():
        rows = gap.join(terms).splitlines(keepends=True)
        pieces = [("".join(rows[at : at + lines]), True) for at in range(0, len(rows), lines)]
        starts = [1 + (gap.join([*terms[:index], ""])).count("\n") for index in range(len(terms))]
        assert terms_in(pieces, cut, parameter) == list(zip(terms, starts, strict=True))


@pytest.mark.parametrize(("line", "end"), [("Empty\n", 5), ("Cons(Wrong\n", 11)])
def test_a_term_is_handed_on_before_more_is_read(cut, line, end):
    def typing():
        yield line, False
        raise AssertionError("read too far")

    assert next(batches(typing(), partial(cut, TERM))).terms == ((0, end),)


@pytest.mark.parametrize("rest", ["Cons(1, Empty", "(* never closed", "Some"])
def test_what_is_unfinished_at_the_end_is_left_to_the_reader(cut, rest):
    assert terms_in([(f"Empty\n{rest}\n", False)], cut) == [("Empty", 1), (rest, 2)]


def test_a_bracket_ends_a_word(cut):
    found = terms_in([("Some(Empty)Empty()True(* *)NaN\n", False)], cut)
    assert [term for term, _ in found] == ["Some(Empty)", "Empty()", "True", "NaN"]


@pytest.mark.parametrize("rest", ["1,000 2", "1 000", "1-2", "1,5"])
def test_a_number_that_runs_on_is_not_cut(cut, rest):
    assert terms_in([(f"7\n{rest}", False)], cut, FLOAT) == [("7", 1), (rest, 2)]


def test_a_long_term_in_many_pieces(cut):
    rows = ["Cons(1, (* ) *)\n"] * 20_000 + ["NaN" + ")" * 20_000 + "\n", "NaN\n"]
    assert terms_in([(row, True) for row in rows], cut) == [("".join(rows[:-1]).strip(), 1), ("NaN", 20_002)]


def test_both_engines_give_the_same_results_and_messages(spec):
    words = spec, "first", "Empty", "0.5", "True", "-", "(NaN, 1)"
    text = "[1 2\n 3]\narray([], dtype=int8)\n[0 1 ... 8 9]\n[1]\n"
    compiled, interpreted = (rewc("run", *how, *words, stdin=text) for how in ([], ["--interpret"]))
    assert (compiled.stdout, compiled.stderr) == (interpreted.stdout, interpreted.stderr)
    assert compiled.stdout == "3.5\n0.5\n"
    assert "<stdin>:4:6: error: bad-input: " in compiled.stderr and "cut short" in compiled.stderr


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
    accent, space = "\udce9\udca0" if encoding == "latin-1" else "é\xa0"
    assert ("".join(lines), last) == (f"12 // {accent}\n{space}2\n", "3")

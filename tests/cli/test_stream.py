"""Standard input is cut into the same terms however it arrives."""

import pytest

from rew.cli.run.stream import batches

TERMS = [
    "Empty",
    "Node (Empty, (* ) *) 1, // )\n  Empty)",
    "Empty\n()",
    "-1e-3",
    "(A, [1, 2])",
    "[]",
    "Leaf",
    "7",
]


def cut(pieces):
    return [
        (batch.text[start:end], batch.first_line + batch.text.count("\n", 0, start))
        for batch in batches(pieces)
        for start, end in batch.terms
    ]


@pytest.mark.parametrize("gap", ["\n", "\n\n(* a (* b\n *) c *)\n", " ", " // (\n"])
@pytest.mark.parametrize("lines", [1, 2, 100])
def test_terms_and_their_lines(gap, lines):
    text = gap.join(TERMS)
    rows = text.splitlines(keepends=True)
    pieces = [("".join(rows[at : at + lines]), True) for at in range(0, len(rows), lines)]
    starts = [1 + (gap.join([*TERMS[:index], ""])).count("\n") for index in range(len(TERMS))]
    assert cut(pieces) == list(zip(TERMS, starts, strict=True))


def test_a_term_is_handed_on_before_more_is_read():
    def typing():
        yield "Empty\n", False
        raise AssertionError("read too far")

    assert next(batches(typing())).terms == ((0, 5),)


@pytest.mark.parametrize("rest", ["Node(Empty, 1", "(* never closed"])
def test_what_is_unfinished_at_the_end_is_left_to_the_reader(rest):
    assert cut([(f"Empty\n{rest}\n", False)])[-1][0].strip() == rest


@pytest.mark.parametrize("padding", [0, *range(2012, 2020)])
def test_long_terms(padding):
    bushy = "Empty"
    for _ in range(11):
        bushy = f"Node({bushy}, [1], {bushy})"
    thin = "Cons(1, " * 900 + "Nil" + ")" * 900
    terms = [bushy, thin, f"Node({'(), ' * 520}{' ' * padding}(* ) *) {bushy}, // )\n{thin})", "Empty"]
    assert [term for term, _ in cut([(" ".join(terms), False)])] == terms

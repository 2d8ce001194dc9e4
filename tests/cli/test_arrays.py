"""Arrays and strings as arguments and as saved results of `rewc run`, on both engines."""

import pytest

from support.command import rewc

SPEC = """
type mark = Plain | Tagged([u8; ..4], bool)
type doc = Word(str) | Bytes([u8]) | Row([doc], mark)

both (s : str) : doc = let long = s ++ s in Row([Word(long), Bytes(long), Word(long)], Tagged("ab", true))
doubled (n : int) : doc = if n == 0 then Word("x") else let d = doubled(n - 1) in Row([d, d], Plain)
depth (d : doc) : int = match d { | Row([first, ..], _) -> 1 + depth(first) | _ -> 0 }
same (d : doc) : doc = d
words (all : [str]) : [doc] = [Word(w) for w in all]
swap (pair : [doc; 2]) : [doc; 2] = [pair[1], pair[0]]
rows (lengths : [int]) : [[int]] = [[i for i in 0 .. n] for n in lengths]
corner (m : [[int]]) : int = m[len(m) - 1][len(m[0]) - 1]
"""


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    (spec := tmp_path_factory.mktemp("arrays") / "docs.rew").write_text(SPEC)
    return spec


@pytest.fixture(params=[[], ["--interpret"]], ids=["compiled", "interpreted"])
def run(request, spec, tmp_path):
    """Gives what a call prints, or its error."""

    def call(*words, **more):
        done = rewc("run", spec, *request.param, *words, cwd=tmp_path, **more)
        return (done.stderr if done.returncode else done.stdout).strip()

    return call


def test_a_string_that_is_also_bytes_is_saved_as_each(run):
    assert run("both", '"é"', "--save", "both.tree") == ""
    assert run("same", "@both.tree") == (
        'Row([Word("éé"), Bytes([195, 169, 195, 169]), Word("éé")], Tagged([97, 98], true))'
    )


def test_what_the_elements_of_a_vector_share_is_saved_once(run, tmp_path):
    run("doubled", 500, "--save", "doubled.tree")
    assert (tmp_path / "doubled.tree").stat().st_size < 5000
    assert run("depth", "@doubled.tree") == "500"


def test_a_saved_array_passes_to_any_array_that_it_fits(run):
    run("words", '["a", "b"]', "--save", "two.tree")
    run("swap", "@two.tree", "--save", "two.tree")
    assert run("swap", "@two.tree") == '[Word("a"), Word("b")]'
    run("words", '["a"]', "--save", "one.tree")
    assert "one.tree: bad-input: expected exactly 2 elements, found 1" in run("swap", "@one.tree")
    assert "different type than this `doc`: it has `[doc]`" in run("same", "@one.tree")


def test_saved_rows_are_a_matrix_if_they_are_equally_long(run):
    run("rows", "[3, 3]", "--save", "even.tree")
    assert run("corner", "@even.tree") == "2"
    assert run("rows", "[3, 1]", "--save", "uneven.tree") == ""
    assert "expected exactly 3 elements in row 1, as in the first row, found 1" in run(
        "corner", "@uneven.tree"
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_strings_from_windows(run, tmp_path, encoding):
    (tmp_path / "words.json").write_text('[\n  "café",\n  "😀"\n]\n', encoding=encoding, newline="\r\n")
    assert run("words", "@words.json") == '[Word("café"), Word("😀")]'


def test_common_slips_are_refused_with_the_cause(run):
    said = run("words", "-", stdin='["é",\n "café"]'.encode("latin-1"))
    assert said.startswith("<stdin>:1:3: error: bad-input: the byte 0xE9 is not UTF-8")
    assert "a shell takes quotes away" in run("same", "Word(hello)")
    assert "an array stands in brackets" in run("corner", "-", stdin="1,2\n3,4\n")

"""The lexer for Pygments."""

import subprocess
import sys

from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Error, Keyword, Name, Number, String, Whitespace

from rew.lang.parse.files import read_source
from rew.lang.parse.lexer import tokens
from support.command import ROOT


def types_of(word, text):
    return [type_ for type_, piece in get_lexer_by_name("rew").get_tokens(text) if piece == word]


def test_it_agrees_with_the_compiler_on_every_spec():
    lexer = get_lexer_for_filename("any.rew")
    specs = [
        path
        for folder in ("rew", "examples", "benchmarks", "tests")
        for path in (ROOT / folder).rglob("*.rew")
    ]
    assert len(specs) > 100
    for path in specs:
        text = read_source(path).text
        pieces = list(lexer.get_tokens_unprocessed(text))
        assert "".join(piece for *_, piece in pieces) == text
        ours = [(start, type_ is Error) for start, type_, _ in pieces if type_ is not Whitespace]
        real = [(token.start, token.kind == "invalid") for token in tokens(text)]
        assert ours[: len(real)] == real, path
        assert "// error:" in text or not any(is_error for _, is_error in ours), path


def test_a_keyword_is_a_name_where_the_parser_takes_it_for_one():
    text = "node node (node : node) returns (for : int) { for = for i in 0 .. 3 with n = node.if { n }; }"
    assert types_of("node", text) == [Keyword, Name.Function, Name, Name.Class, Name]
    assert types_of("for", text) == [Name, Name, Keyword]
    assert types_of("if", text) == [Name]
    assert types_of("int", text) == [Keyword.Type]
    text = "extern pure pure : pure int -> int  f (pure : t) : t = rewrite pure { _ -> pure }"
    assert types_of("pure", text) == [Keyword, Name.Function, Keyword, Name, Name, Name]
    assert types_of("rewrite", text) == [Keyword]


def test_a_fragment():
    text = "| Leaf(1.5e3, 'x') when ok → \"a\" (* (* b *) *) $ (* never closed"
    expected = {
        "Leaf": Name.Constant, "1.5e3": Number, "'x'": String.Char, "when": Keyword, "ok": Name,
        '"a"': String.Double, "(* (* b *) *)": Comment.Multiline, "$": Error,
        " never closed\n": Comment.Multiline,
    }  # fmt: skip
    assert {word: types_of(word, text)[0] for word in expected} == expected


def test_loading_it_imports_no_parser():
    script = "import sys, pygments.lexers as l; l.get_lexer_by_name('rew'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "rew.editor.highlighting" in loaded and "rew.lang" not in loaded

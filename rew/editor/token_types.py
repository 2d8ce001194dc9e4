"""The type that Pygments has for each token. Most keywords are names too, so the parser is asked."""

from __future__ import annotations

from collections.abc import Iterator

from pygments.token import (
    Comment,
    Error,
    Keyword,
    Name,
    Number,
    Operator,
    Punctuation,
    String,
    Whitespace,
    _TokenType,
)

from rew.lang.errors import SpecError
from rew.lang.parse.boundaries import RESERVED, Passage, passages
from rew.lang.parse.lalr import ParseTree, table
from rew.lang.parse.lexer import Token, tokens
from rew.lang.parse.parser import parsed
from rew.lang.source import Source
from rew.lang.types import BUILT_IN_TYPES

# A word that a rule of the grammar keeps is a plain name, unless the rule is here.
_KEPT_BY = {
    **dict.fromkeys(("function", "node", "network", "extern", "call", "qualified_call"), Name.Function),
    **dict.fromkeys(("variant", "alias", "variables", "replacement", "type_name"), Name.Class),
    **dict.fromkeys(("match", "pure_arrow_type"), Keyword),
    "attribute": Name.Decorator,
    "use": Name.Namespace,
}


def token_types(text: str) -> Iterator[tuple[int, _TokenType, str]]:
    """Each piece of the text, with its offset."""
    source, position = Source("", text), 0
    words = {start: type_ for passage in passages(text) for start, type_ in _words(source, passage)}
    for token in tokens(text):
        if position < token.start:
            yield position, Whitespace, text[position : token.start]
        yield token.start, _type(token, words.get(token.start, Keyword)), text[token.start : token.end]
        position = token.end
    if rest := text[position:]:  # The lexer stops at a comment that is never closed.
        yield position, Whitespace if rest.isspace() else Comment.Multiline, rest


def _words(source: Source, passage: Passage) -> Iterator[tuple[int, _TokenType]]:
    """The words that are not keywords, by their offsets. In a mere fragment, only the spelling can tell."""
    try:
        pending = [parsed(source, passage)]
    except SpecError:
        yield from ((word.start, Name) for word in passage.tokens if word.text not in table().terminals)
        return
    for tree in pending:
        pending += (child for child in tree.children if isinstance(child, ParseTree))
        for word in (child for child in tree.children if isinstance(child, Token)):
            if tree.name == "type_name" and word.text in (*BUILT_IN_TYPES, "str"):
                yield word.start, Keyword.Type
            elif tree.name == "extern" and word is tree.children[1]:
                continue  # `pure`
            elif word.text not in RESERVED or tree.name in ("field", "labelled", "select"):
                yield word.start, _KEPT_BY.get(tree.name, Name)


def _type(token: Token, as_word: _TokenType) -> _TokenType:
    match token.kind:
        case "word" if token.text == "_":
            return Keyword.Pseudo
        case "word":
            return Keyword.Constant if token.text in ("true", "false") else as_word
        case "constructor":
            return Name.Constant
        case "number":
            return String.Char if token.text.startswith("'") else Number
        case "string":
            return String.Double
        case "comment":
            return Comment.Single if token.text.startswith("//") else Comment.Multiline
        case "symbol" if token.text == "@":
            return Name.Decorator
        case "symbol":
            return Punctuation if token.text in "()[]{},.:;" else Operator
    return Error

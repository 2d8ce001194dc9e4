"""Tokens to parse trees, one definition at a time, and what to say when the grammar refuses one."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from itertools import pairwise

from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic, Note, alternatives
from rew.lang.errors import SpecError
from rew.lang.parse.boundaries import FOLLOW_OPERANDS, RESERVED, Passage, passages
from rew.lang.parse.hints import CLOSERS, hint, unclosed
from rew.lang.parse.lalr import Parser, ParseTree, table
from rew.lang.parse.lexer import Token, complaint
from rew.lang.parse.parse_tree import Reader, too_nested
from rew.lang.source import Source, Span

_CLASSES = {
    **dict.fromkeys(("true", "false"), "BOOLEAN"),
    **dict.fromkeys(("==", "!=", "<=", ">="), "COMPARISON"),
    **dict.fromkeys(("*", "/", "%"), "MULTIPLICATION"),
}
_DEEPER = {**dict.fromkeys(CLOSERS, 1), **dict.fromkeys(CLOSERS.values(), -1)}
_WITH_BODY = ("node", "network")
_GENERIC = "type variables stand in angle brackets: `type list<a> = Nil | Cons(a, list<a>)`"


def parse(source: Source, report: list[Diagnostic]) -> list[syntax.Definition | syntax.Use]:
    """The definitions of a file. Each that has a syntax error is reported, and stands as `Broken`."""
    definitions: list[syntax.Definition | syntax.Use] = []
    for passage in passages(source.text):
        try:
            definitions.append(Reader(source).definition(parsed(source, passage), passage.doc))
        except SpecError as error:
            report += error.diagnostics
            definitions.append(syntax.Broken(_names_defined(passage)))
    return definitions


@cache
def _terminals() -> dict[str, str]:
    """The grammar's name for each keyword and symbol."""
    return {**table().terminals, **_CLASSES}


def _names_defined(passage: Passage) -> frozenset[str] | None:
    words = passage.tokens[passage.head :]
    if words and (words[0].text == "use" or words[-1].text == "(*"):
        return None
    if words and words[0].text in ("type", "extern"):
        return frozenset(token.text for token in words)
    return frozenset(token.text for token in words[: 2 if words and words[0].text in _WITH_BODY else 1])


def parsed(source: Source, passage: Passage) -> ParseTree:
    """`let x = for (a, b) in e` may begin a loop or call a function named `for`. Only what follows tells."""
    try:
        return _Parse(source, passage, loops=True).run()
    except SpecError:
        with suppress(SpecError):
            return _Parse(source, passage, loops=False).run()
        raise


class _Parse:
    def __init__(self, source: Source, passage: Passage, *, loops: bool) -> None:
        self._loops = loops
        self._source = source
        self._tokens = list(passage.tokens)
        self._head = passage.head

    def run(self) -> ParseTree:
        parser, brackets = Parser(), 0
        for index, token in enumerate(self._tokens):
            if token.text == ">=" and parser.accepts("MORETHAN"):  # As in `list<a>= ...`.
                self._tokens.insert(index + 1, token._replace(text="=", start=token.end - 1))
                token = self._tokens[index] = token._replace(text=">", end=token.end - 1)
            if not parser.feed(self._terminal(parser, index), token):
                raise SpecError([self._diagnose(index)])
            # The exact depth is known only from the tree, but what is far past it need not be parsed.
            brackets += _DEEPER.get(token.text, 0)
            if brackets > 2 * limits.NESTING:
                raise too_nested(self._span(token))
        if not parser.feed("$END", self._tokens[-1]):
            raise SpecError([self._diagnose(len(self._tokens))])
        return parser.tree

    def _terminal(self, parser: Parser, index: int) -> str:
        """Most keywords are names too, wherever the keyword could not stand."""
        token = self._tokens[index]
        after = self._tokens[index + 1] if index + 1 < len(self._tokens) else token
        if self._is_field(parser, index):
            return "NAME" if token.kind != "constructor" else "CONSTRUCTOR"
        if token.kind in ("constructor", "number", "string", "invalid"):
            return token.kind.upper()
        keyword = _terminals().get(token.text, "NAME")
        if token.text in ("<", ">") and not parser.accepts(keyword):
            return "COMPARISON"
        if keyword == "NAME" or token.kind == "symbol" or token.text in RESERVED:
            return keyword
        choices = parser.choices
        if "NAME" not in choices:
            return keyword
        if keyword not in choices or after is token:
            return "NAME"
        if token.text == "for":
            return keyword if self._loops and _begins_pattern(after) else "NAME"
        if token.text in ("merge", "restart") and after.text in FOLLOW_OPERANDS:
            return "NAME"
        if after.kind == "symbol":
            return keyword if (token.text, after.text) == ("pure", "(") else "NAME"
        return "NAME" if after.text in RESERVED else keyword

    def _is_field(self, parser: Parser, index: int) -> bool:
        """Whether a word stands where a field is named, as even the reserved ones may."""
        word = self._tokens[index].text
        before, after = (
            self._tokens[i].text if 0 <= i < len(self._tokens) else "" for i in (index - 1, index + 1)
        )
        if not word.isidentifier():
            return False
        if after == "=" and before in ("(", ",", "with"):
            return before != "with" or "UNDERSCORE" not in parser.choices
        return before == "." or (after == ":" and self._tokens[self._head].text == "type")

    def _diagnose(self, index: int) -> Diagnostic:
        """The error for the token at `index`, or for the end of the definition."""
        last = self._tokens[-1]
        token = self._tokens[index] if index < len(self._tokens) else Token("symbol", "", last.end, last.end)
        if (quote := self._type_variable(index)) is not None:
            return Diagnostic("a type variable has no quote", self._span(quote), _GENERIC)
        if token.kind == "invalid":
            return Diagnostic(complaint(token), self._span(token), hint(self._tokens, index, token, set()))
        accepted = self._accepted(index)
        found = f"`{token.text}`" if token.text else "the end of the definition"
        notes: tuple[Note, ...] = ()
        opener = unclosed(self._tokens[:index])
        if opener and _terminals()[CLOSERS[opener.text]] in accepted:
            notes = (Note(f"this `{opener.text}` is still open", self._span(opener)),)
        expected = "a definition" if index == self._head else _described(accepted)
        advice = hint(self._tokens, index, token, accepted)
        return Diagnostic(f"expected {expected}, found {found}", self._span(token), advice, notes)

    def _type_variable(self, index: int) -> Token | None:
        """The quote of `type 'a list`, if that is what the parser has stopped at."""
        near = self._tokens[max(index - 1, 0) : index + 2]
        return next((b for a, b in pairwise(near) if a.text == "type" and b.text.startswith("'")), None)

    def _accepted(self, index: int) -> set[str]:
        """The terminals that could have stood at `index`, found by parsing up to it again."""
        parser = Parser()
        for earlier, token in enumerate(self._tokens[:index]):
            parser.feed(self._terminal(parser, earlier), token)
        accepted = {symbol for symbol in parser.choices if symbol.isupper() and parser.accepts(symbol)}
        return accepted - {"FBY", "WHEN"} if "FBY" in accepted else accepted  # Then both are operators.

    def _span(self, token: Token) -> Span:
        return Span(self._source, token.start, token.end)


def _begins_pattern(token: Token) -> bool:
    return token.text in ("(", "[", "_") or (token.kind != "symbol" and token.text not in RESERVED)


def _described(accepted: set[str]) -> str:
    """What could have come, with whole classes of tokens named as such."""
    spellings = {name: f"`{text}`" for text, name in _terminals().items() if text not in _CLASSES}
    spellings |= {"NAME": "a name", "CONSTRUCTOR": "a constructor", "NUMBER": "a number"}
    spellings |= {"$END": "the next definition"}
    if len(accepted) > 2:  # These would only lengthen a name.
        accepted = accepted - {"DOT", "LESSTHAN"}
    if "LET" in accepted:
        return "an expression"
    if {"UNDERSCORE", "NUMBER"} <= accepted:
        return "a pattern"
    if {"LSQB", "NAME"} <= accepted:
        return "a type or a constructor" if "CONSTRUCTOR" in accepted else "a type"
    if "PLUS" in accepted:
        accepted = accepted - {"OR", "AND", "PLUS", "MINUS", "CONCAT", "LPAR", "LSQB", "DOT"}
        return alternatives([*sorted(spellings[name] for name in accepted & spellings.keys()), "an operator"])
    return alternatives(sorted(spellings[name] for name in accepted & spellings.keys()))

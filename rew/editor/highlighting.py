"""The lexer for Pygments, which imports every plugin. So the parser is imported only when it is needed."""

from __future__ import annotations

from collections.abc import Iterator

from pygments.lexer import Lexer
from pygments.token import _TokenType


class RewLexer(Lexer):
    """For the specs of REW."""

    name = "REW"
    aliases = ("rew",)
    filenames = ("*.rew",)
    mimetypes = ("text/x-rew",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, _TokenType, str]]:
        from rew.editor.token_types import token_types

        return token_types(text)

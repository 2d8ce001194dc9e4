"""`rewc lsp`: the language server, if its extra is installed."""

from __future__ import annotations

from importlib.util import find_spec

from rew.cli.options import Lsp
from rew.lang.errors import Error


def lsp(command: Lsp) -> int:
    if not find_spec("pygls"):
        raise Error("the language server needs pygls; in REW's checkout, run `pip install -e '.[editor]'`")
    from rew.editor.server import serve

    return serve(command.layout, command.include)

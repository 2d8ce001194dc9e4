"""The text front end: a spec and the modules that it uses, to a checked program."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from rew.lang import syntax
from rew.lang.check.checker import Checked, check
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.limits import with_deep_stack
from rew.lang.namespaces import Namespaces
from rew.lang.parse.files import read_source, source_from_text
from rew.lang.parse.modules import Loader
from rew.lang.source import Source
from rew.lang.types import Layout
from rew.networks.embedding import embedded

__all__ = ["Checked", "check_file", "check_text"]


def check_file(
    path: str | os.PathLike[str], *, layout: Layout = "bfs", include: Iterable[str | os.PathLike[str]] = ()
) -> Checked:
    """Check a spec, or raise `SpecError`. `layout` is for the types that do not name their own."""
    return with_deep_stack(_check, read_source(path), Path(path), layout, [Path(p) for p in include])


def check_text(
    text: str, name: str = "<text>", *, layout: Layout = "bfs", include: Iterable[str | os.PathLike[str]] = ()
) -> Checked:
    """As `check_file`, for text whose own folder is the working one."""
    return with_deep_stack(_check, source_from_text(text, name), None, layout, [Path(p) for p in include])


def _check(source: Source, path: Path | None, layout: Layout, include: list[Path]) -> Checked:
    report: list[Diagnostic] = []
    loader = Loader(include, report)
    loader.load(source, path)
    sources = list(dict.fromkeys([*([path.absolute()] if path else []), *loader.probed]))
    names = Namespaces(loader.modules, loader.definitions)
    networks = {d: embedded(d, names, report) for d in loader.definitions if isinstance(d, syntax.Network)}
    definitions: Sequence[syntax.Definition] = [
        networks[d].function if isinstance(d, syntax.Network) else d for d in loader.definitions
    ]
    nodes = None
    if any(isinstance(definition, syntax.ReactiveNode) for definition in definitions):
        from rew.reactive.frontend import Nodes

        definitions = (nodes := Nodes(definitions, names, report)).definitions
    try:
        checked = check(definitions, layout, reported=report, modules=loader.modules, sources=sources)
        if networks:
            from rew.networks.extraction import extracted

            checked = replace(checked, program=extracted(checked.program, networks.values()))
        if nodes:
            checked = replace(checked, program=nodes.lowered(checked.program))
    except SpecError as error:
        raise SpecError([*report, *loader.at_uses(d for d in error.diagnostics if d not in report)]) from None
    functions = checked.program.functions
    private = ((name, f) for name, f in functions.items() if name.startswith("_"))
    helpers = {name: f for name, f in private if f.span.source.is_bundled}
    public = {name: f for name, f in functions.items() if name not in helpers}
    helpers |= checked.program.helpers
    return replace(checked, program=replace(checked.program, functions=public, helpers=helpers))

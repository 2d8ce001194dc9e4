"""The text front end: a spec and the modules that it uses, to a checked program."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from rew.lang import syntax
from rew.lang.check.checker import Checked, Findings, check
from rew.lang.errors import SpecError
from rew.lang.limits import with_deep_stack
from rew.lang.namespaces import Namespaces
from rew.lang.parse.files import read_source, source_from_text
from rew.lang.parse.modules import Loader
from rew.lang.source import Source
from rew.lang.types import Layout
from rew.networks.embedding import embedded

__all__ = ["Checked", "check_file", "check_loaded", "check_text", "finished"]


def check_file(
    path: str | os.PathLike[str],
    *,
    layout: Layout = "bfs",
    include: Iterable[str | os.PathLike[str]] = (),
    for_proofs: bool = False,
) -> Checked:
    """Check a spec, or raise `SpecError`. `layout` is for the types that do not name their own."""
    return _check(read_source(path), Path(path), layout, [Path(p) for p in include], for_proofs)


def check_text(
    text: str,
    name: str = "<text>",
    *,
    layout: Layout = "bfs",
    include: Iterable[str | os.PathLike[str]] = (),
    for_proofs: bool = False,
) -> Checked:
    """As `check_file`, for text whose own folder is the working one."""
    return _check(source_from_text(text, name), None, layout, [Path(p) for p in include], for_proofs)


def _check(
    source: Source, path: Path | None, layout: Layout, include: list[Path], for_proofs: bool
) -> Checked:
    return finished(
        lambda generics: check_loaded(Loader(source, path, include), layout, generics), for_proofs
    )


def finished(checking: Callable[[bool], Checked], for_proofs: bool) -> Checked:
    """The last step of any front end, which `checking` runs with generics or without. It proves what is
    `@total`, unless the program is `for_proofs`: then it has its generics, and is for `rewc prove` alone."""
    checked = with_deep_stack(checking, for_proofs)
    if (program := checked.program).total and not for_proofs:
        from rew.proofs.total import require_proofs

        has_all = all(name in program.definitions for name, _ in program.total)
        require_proofs(program if has_all else with_deep_stack(checking, True).program)
    return checked


def check_loaded(
    loader: Loader, layout: Layout, with_generics: bool, findings: Findings | None = None
) -> Checked:
    """All but the proofs. It needs a deep stack."""
    report = list(loader.report)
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
        checked = check(
            definitions,
            layout,
            reported=report,
            modules=loader.modules,
            sources=list(loader.probed),
            with_generics=with_generics,
            findings=findings,
        )
        if networks:
            from rew.networks.extraction import extracted

            checked = replace(checked, program=extracted(checked.program, networks.values(), with_generics))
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

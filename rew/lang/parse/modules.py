"""`use`: finding each module once, and replacing its aliases.

All definitions of a program share one set of names, since each is a name in C. But a module sees
only its own functions and those of the modules it uses, so its user cannot hide a built-in from it.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic, Note, did_you_mean
from rew.lang.errors import SpecError
from rew.lang.parse.files import read_source
from rew.lang.parse.parser import parse
from rew.lang.source import Source

LIBRARY = Path(__file__).resolve().parents[2] / "library"


@dataclass(frozen=True, slots=True)
class _Module:
    source: Source
    use: syntax.Use


class Loader:
    """Gathers the definitions of a spec and of all that it uses, each module where it is first used."""

    def __init__(self, include: Sequence[Path], report: list[Diagnostic]) -> None:
        self.definitions: list[syntax.Definition] = []
        self.visible: dict[Source, set[Source]] = {}
        self.probed: dict[Path, None] = {}
        self._include = include
        self._report = report
        self._loaded: dict[Path, _Module] = {}
        self._open: list[Path | None] = []

    def load(self, source: Source, path: Path | None, use: syntax.Use | None = None) -> None:
        """Add a file, or text that has no `path` and finds modules in the working folder."""
        self.visible[source] = {source}
        self._open.append(path and path.resolve())
        definitions = parse(source, self._report)
        for definition in self._replaced(definitions, use) if use else definitions:
            if not isinstance(definition, syntax.Use):
                self.definitions.append(definition)
            elif used := self._use(definition, path.parent if path else Path()):
                self.visible[source] |= self.visible[used]
            else:
                self.definitions.append(syntax.Broken(None))
        self._open.pop()

    def _use(self, use: syntax.Use, folder: Path) -> Source | None:
        path = self._find(use.module, folder)
        if path is None:
            return None
        identity, name = path.resolve(), use.module
        if identity in self._open:
            cycle = [opened.stem for opened in self._open[self._open.index(identity) :] if opened]
            message = f"modules use each other in a cycle: {' -> '.join([*cycle, name.text])}"
            hint = "a file's own folder is searched first; rename this file" if len(cycle) == 1 else None
            self._report.append(Diagnostic(message, name.span, hint))
            return None
        if module := self._loaded.get(identity):
            if _spelling(module.use) != _spelling(use):
                message = f"module `{name.text}` is used twice with different types"
                note = Note("it is first used here", module.use.module.span)
                self._report.append(Diagnostic(message, name.span, notes=(note,)))
            return module.source
        if len(self._loaded) == limits.MODULES:
            self._report.append(Diagnostic(f"more modules than the limit of {limits.MODULES}", name.span))
            return None
        try:
            source = read_source(path)
        except SpecError as error:
            self._report += error.diagnostics
            return None
        self._loaded[identity] = _Module(source, use)
        self.load(source, path, use)
        return source

    def _find(self, name: syntax.Name, own: Path) -> Path | None:
        folders = [own, *self._include, LIBRARY]
        for folder in folders:
            path = folder / f"{name.text}.rew"
            self.probed[path.absolute()] = None
            if os.path.isfile(path):
                return path
        known = (path.stem for folder in folders for path in folder.glob("*.rew"))
        searched = ", ".join(f"`{folder}`" for folder in folders[:-1])
        hint = did_you_mean(name.text, known) or f"`{name.text}.rew` is not in {searched} or the library"
        self._report.append(Diagnostic(f"cannot find module `{name.text}`", name.span, hint))
        return None

    def _replaced(
        self, definitions: Sequence[syntax.Definition | syntax.Use], use: syntax.Use
    ) -> Iterator[syntax.Definition | syntax.Use]:
        aliases = [definition.name.text for definition in definitions if isinstance(definition, syntax.Alias)]
        replacements: dict[str, syntax.Alias] = {}
        for alias in use.replacements:
            name = alias.name
            if name.text not in aliases:
                message = f"module `{use.module.text}` has no alias `{name.text}`"
                self._report.append(Diagnostic(message, name.span, did_you_mean(name.text, aliases)))
            elif replacements.setdefault(name.text, alias) is not alias:
                self._report.append(Diagnostic(f"`{name.text}` is replaced twice", name.span))
        for definition in definitions:
            if not isinstance(definition, syntax.Alias) or definition.name.text not in replacements:
                yield definition
            # `with key = key` hands the module its user's own type of that name.
            elif (alias := replacements[definition.name.text]).type.span.text != alias.name.text:
                yield alias


def _spelling(use: syntax.Use) -> dict[str, str]:
    return {alias.name.text: "".join(alias.type.span.text.split()) for alias in use.replacements}

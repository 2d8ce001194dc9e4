"""`use`: finding modules, replacing their aliases, and giving their names a prefix.

A module that is used with `as` is read anew each time. So is one whose aliases are replaced, once for each
prefix. Any other is read once, and all that use it have the same types.
"""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

from rew.lang import limits, syntax
from rew.lang.diagnostics import Diagnostic, Note, blamed, did_you_mean
from rew.lang.errors import SpecError
from rew.lang.namespaces import Module, prefix_of
from rew.lang.parse.files import read_source, source_from_text
from rew.lang.parse.parser import parse
from rew.lang.source import LIBRARY, NamedSource, Source


@dataclass(frozen=True, slots=True)
class _File:
    """`users` are the files that have led to it, and then itself. Text without a path has `None` there."""

    source: Source
    folder: Path
    users: tuple[Path | None, ...]
    use: syntax.Use | None = None
    module: Module = field(default_factory=Module)


class Loader:
    """Gathers the definitions of a spec and of all that it uses.

    Text without a `path` finds modules in the working folder. `unsaved` has texts to take in the place of
    files, by their resolved paths. Named modules come last, so that a module which the spec shares with them
    has no prefix.
    """

    def __init__(
        self,
        source: Source,
        path: Path | None,
        include: Sequence[Path],
        unsaved: Mapping[Path, str] = MappingProxyType({}),
    ) -> None:
        self.definitions: list[syntax.Definition] = []
        self.report: list[Diagnostic] = []
        self.probed: dict[Path, None] = {path.absolute(): None} if path else {}
        self.used: dict[syntax.Use, Source] = {}
        self._include, self._unsaved = include, unsaved
        self._files: dict[Source, _File] = {}
        self._loaded: dict[tuple[Path, str], _File] = {}
        self._shared: dict[Path, _File] = {}
        self._named: dict[str, _File] = {}
        self._postponed: deque[_File] = deque()
        self._read(_File(source, path.parent if path else Path(), (path and path.resolve(),)))
        while self._postponed:
            self._read(self._postponed.popleft())

    @property
    def modules(self) -> dict[Source, Module]:
        return {source: file.module for source, file in self._files.items()}

    def outermost_use(self, source: Source) -> syntax.Use | None:
        """The `use` in the spec itself that has led to a module."""
        use = self._files[source].use if source in self._files else None
        return use and (self.outermost_use(use.module.span.source) or use)

    def at_uses(self, diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
        """The errors in a module whose aliases were replaced, as one error at its `use`."""
        inside: defaultdict[Source, list[Diagnostic]] = defaultdict(list)
        for diagnostic in diagnostics:
            file = self._files.get(diagnostic.span.source)
            if diagnostic.severity == "error" and file and file.use and file.use.replacements:
                inside[file.source].append(diagnostic)
            else:
                yield diagnostic
        for source, errors in inside.items():
            use = self._files[source].use
            assert use
            chosen = ", ".join(f"{alias.name.text} = {alias.type.span.text}" for alias in use.replacements)
            yield from self.at_uses(
                [blamed(errors, f"in `{use.module.text}` with `{chosen}`", use.module.span)]
            )

    def _read(self, file: _File) -> None:
        self._files[file.source] = file
        module, definitions = file.module, parse(file.source, self.report)
        module.is_adapted = bool(file.use and file.use.replacements)
        for definition in self._replaced(definitions, file.use) if file.use else definitions:
            if not isinstance(definition, syntax.Use):
                module.definitions.append(definition)
                self.definitions.append(definition)
            elif (used := self._use(definition, file)) is None:
                self.definitions.append(syntax.Broken(None))
            else:
                self.used[definition] = used.source
                if definition.name:
                    module.named[definition.name.text] = used.module
                else:
                    module.joined += [each for each in used.module.joined if each not in module.joined]
        module.joined.append(module)

    def _use(self, use: syntax.Use, user: _File) -> _File | None:
        path = self._find(use.module, user)
        if path is None:
            return None
        identity, name = path.resolve(), use.module
        if identity in user.users:
            cycle = [opened.stem for opened in user.users[user.users.index(identity) :] if opened]
            message = f"modules use each other in a cycle: {' -> '.join([*cycle, name.text])}"
            self.report.append(Diagnostic(message, name.span))
            return None
        prefix = prefix_of(user.source) + (f"{use.name.text}." if use.name else "")
        is_shared = not use.name and not use.replacements
        first = self._named.get(prefix) if use.name else self._loaded.get((identity, prefix))
        if first := first or (self._shared.get(identity) if is_shared else None):
            self._check_same(use, identity, first)
            return first
        if len(self._loaded) == limits.MODULES:
            self.report.append(Diagnostic(f"more modules than the limit of {limits.MODULES}", name.span))
            return None
        try:
            text = self._unsaved.get(identity)
            source = read_source(path) if text is None else source_from_text(text, str(path))
        except SpecError as error:
            self.report += (
                Diagnostic(f"in `{path}`: {d.message}", name.span, d.hint) for d in error.diagnostics
            )
            return None
        source = NamedSource(source.name, source.text, prefix) if prefix else source
        file = self._loaded[identity, prefix] = _File(source, path.parent, (*user.users, identity), use)
        if is_shared:
            self._shared[identity] = file
        if use.name:
            self._named[prefix] = file
            self._postponed.append(file)
        else:
            self._read(file)
        return file

    def _check_same(self, use: syntax.Use, identity: Path, first: _File) -> None:
        assert first.use
        if use.name and (first.users[-1] != identity or _spelling(first.use) != _spelling(use)):
            message, hint = f"two modules are called `{use.name.text}`", None
        elif _spelling(first.use) != _spelling(use):
            message = f"module `{use.module.text}` is used twice with different types"
            hint = f"give each a name: `use {use.module.text} as ... with ...`"
        else:
            return
        note = Note("it is first used here", first.use.module.span)
        self.report.append(Diagnostic(message, use.module.span, hint, (note,)))

    def _find(self, name: syntax.Name, user: _File) -> Path | None:
        """A file never finds itself, so a `btree.rew` of the user's can use the bundled one."""
        folders = [user.folder, *self._include, LIBRARY]
        for folder in folders:
            path = folder / f"{name.text}.rew"
            self.probed[path.absolute()] = None
            identity = Path(os.path.realpath(path))
            if (identity in self._unsaved or os.path.isfile(path)) and identity != user.users[-1]:
                return path
        known = (path.stem for folder in folders for path in folder.glob("*.rew"))
        searched = ", ".join(f"`{folder}`" for folder in folders[:-1])
        hint = did_you_mean(name.text, known) or f"`{name.text}.rew` is not in {searched} or the library"
        if Path(os.path.realpath(user.folder / f"{name.text}.rew")) == user.users[-1]:
            hint = "a module cannot use itself"
        self.report.append(Diagnostic(f"cannot find module `{name.text}`", name.span, hint))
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
                self.report.append(Diagnostic(message, name.span, did_you_mean(name.text, aliases)))
            elif replacements.setdefault(name.text, alias) is not alias:
                self.report.append(Diagnostic(f"`{name.text}` is replaced twice", name.span))
        for definition in definitions:
            if not isinstance(definition, syntax.Alias) or definition.name.text not in replacements:
                yield definition
            elif use.name:
                yield replace(definition, type=replacements[definition.name.text].type)
            # `with key = key` hands the module its user's own type of that name.
            elif (alias := replacements[definition.name.text]).type.span.text != alias.name.text:
                yield alias


def _spelling(use: syntax.Use) -> dict[str, str]:
    return {alias.name.text: "".join(alias.type.span.text.split()) for alias in use.replacements}

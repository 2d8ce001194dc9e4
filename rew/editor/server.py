"""The language server: it keeps the open texts, has each checked as it changes, and answers questions."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, aclosing
from functools import partial
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from rew.editor.documents import Document, path_of
from rew.editor.jobs import Job, resolved
from rew.editor.protocol import Translator
from rew.editor.workers import Workers
from rew.lang.diagnostics import Diagnostic
from rew.lang.source import Span
from rew.lang.types import Layout

_PAUSE = 0.1  # Seconds without a change before a text is checked.
_GRACE = 0.5  # Seconds for which a first report waits for the last, so that the notes do not flicker.


def serve(layout: Layout, include: Sequence[Path]) -> int:
    """On standard input and output, until the client ends it. Returns the exit status."""
    # With whole texts, since pygls applies a partial change as if a form feed ended a line.
    whole = types.TextDocumentSyncKind.Full
    connection = LanguageServer("rewc", version("rewc"), text_document_sync_kind=whole)
    server = _Server(connection, layout, include)
    with open(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # Nothing that a solver prints may reach the client.
        connection.start_io(stdout=output)
    return 0 if server.is_shut_down else 1


class _Server:
    def __init__(self, connection: LanguageServer, layout: Layout, include: Sequence[Path]) -> None:
        self.is_shut_down = False
        self._connection, self._layout, self._include = connection, layout, include
        self._documents: dict[str, Document] = {}
        self._workers = Workers()
        feature = connection.feature  # It marks each handler, which a bound method would not allow.
        feature(types.INITIALIZED)(partial(self._watch_files))
        feature(types.SHUTDOWN)(partial(self._shut_down))
        feature(types.TEXT_DOCUMENT_DID_OPEN)(partial(self._open))
        feature(types.TEXT_DOCUMENT_DID_CHANGE)(partial(self._change))
        feature(types.TEXT_DOCUMENT_DID_CLOSE)(partial(self._close))
        feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(partial(self._files_change))
        feature(types.TEXT_DOCUMENT_HOVER)(partial(self._hover))
        feature(types.TEXT_DOCUMENT_DEFINITION)(partial(self._definition))

    def _watch_files(self, _: types.InitializedParams) -> None:
        workspace = self._connection.client_capabilities.workspace
        if workspace and (watching := workspace.did_change_watched_files) and watching.dynamic_registration:
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*.rew")])
            watch = types.Registration("modules", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self._connection.client_register_capability(types.RegistrationParams([watch]))

    def _shut_down(self, _: None) -> None:
        self.is_shut_down = True
        for document in self._documents.values():
            document.stop_checking()

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        opened = params.text_document
        if not opened.uri.endswith(".py"):  # To check the embedded DSL would be to run it.
            self._documents.setdefault(opened.uri, Document(opened.uri, path_of(opened.uri)))
            self._edit(opened.uri, opened.text, opened.version)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        if params.text_document.uri in self._documents and params.content_changes:
            self._edit(
                params.text_document.uri, params.content_changes[-1].text, params.text_document.version
            )

    def _edit(self, uri: str, text: str, version: int) -> None:
        document = self._documents[uri]
        document.edit(text, version)
        for each in dict.fromkeys([document, *self._users([document.path])]):
            each.start_checking(self._check)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self._documents.pop(params.text_document.uri, None):
            document.stop_checking()
            self._publish(document, ())
            for user in self._users([document.path]):
                user.start_checking(self._check)

    def _files_change(self, params: types.DidChangeWatchedFilesParams) -> None:
        paths = (path_of(change.uri) for change in params.changes)
        for user in self._users(path for path in paths if path and resolved(path) not in self._unsaved()):
            user.start_checking(self._check)

    def _users(self, paths: Iterable[Path | None]) -> list[Document]:
        """The documents that may depend on any of these files."""
        changed = {resolved(path) for path in paths if path}
        return [d for d in self._documents.values() if (changed if d.read is None else changed & d.read)]

    def _unsaved(self) -> dict[Path, str]:
        return {resolved(d.path): d.source.text for d in self._documents.values() if d.path}

    async def _check(self, document: Document) -> None:
        await asyncio.sleep(_PAUSE)
        job = Job(document.source, document.path, self._layout, self._include, self._unsaved())
        found: Sequence[Diagnostic] = ()
        with ExitStack() as timers:
            try:
                async with aclosing(self._workers.reports(job)) as reports:
                    async for report in reports:
                        found = report.diagnostics
                        if report.index:
                            document.keep(report.index, report.read)
                        timer = asyncio.get_running_loop().call_later(_GRACE, self._publish, document, found)
                        timers.callback(timer.cancel)
            except (EOFError, OSError):
                document.stop_waiting()
                hint = "`rewc check` may say why"
                found = [*found, Diagnostic("the check ended early", Span(document.source, 0, 0), hint)]
        self._publish(document, found)

    def _publish(self, document: Document, found: Iterable[Diagnostic]) -> None:
        diagnostics = self._translator().diagnostics(found)
        published = types.PublishDiagnosticsParams(document.uri, diagnostics, document.version)
        self._connection.text_document_publish_diagnostics(published)

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        if document := self._documents.get(params.text_document.uri):
            source, translator = document.source, self._translator()
            for entry in await document.entries(translator.offset(source, params.position)):
                if entry.summary:
                    return translator.hover(source, entry)
        return None

    async def _definition(self, params: types.DefinitionParams) -> types.Location | None:
        if document := self._documents.get(params.text_document.uri):
            translator = self._translator()
            for entry in await document.entries(translator.offset(document.source, params.position)):
                if entry.definition:
                    return translator.location(entry.definition)
        return None

    def _translator(self) -> Translator:
        uris = {resolved(d.path) if d.path else d.uri: d.uri for d in self._documents.values()}
        return Translator(self._connection.workspace.position_codec, uris)

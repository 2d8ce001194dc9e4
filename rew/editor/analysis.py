"""What `rewc check` finds in one text: first what the checker knows, and then all that is slow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from rew.compiler import check_costs
from rew.editor.entries import indexed
from rew.editor.index import Index
from rew.editor.jobs import Job, Report, resolved
from rew.emit.module import collisions
from rew.frontend import check_loaded, finished
from rew.lang.check.checker import Findings
from rew.lang.diagnostics import Diagnostic, Note
from rew.lang.errors import SpecError
from rew.lang.parse.files import source_from_text
from rew.lang.parse.modules import Loader
from rew.lang.source import Source, Span


def reports(job: Job) -> Iterator[Report]:
    """The second comes only if the first has no error. They need a deep stack."""
    try:
        source = source_from_text(job.source.text, job.source.name)
    except SpecError as error:
        yield Report(error.diagnostics, Index(job.source, (), complete=False), frozenset(), is_last=True)
        return
    load = partial(Loader, source, job.path, job.include, job.unsaved)
    loader, findings = load(), Findings()
    read = frozenset(map(resolved, loader.probed))
    try:
        checked = check_loaded(loader, job.layout, False, findings)
    except SpecError as error:
        index = indexed(source, loader, findings, error.diagnostics)
        yield Report(_in_spec(error.diagnostics, source, loader), index, read, is_last=True)
        return
    found = [*checked.warnings]
    yield Report(_in_spec(found, source, loader), indexed(source, loader, findings, ()), read, is_last=False)
    try:
        finished(lambda generics: check_loaded(load(), job.layout, True) if generics else checked, False)
        found += check_costs(checked.program)
        found += collisions(checked.program, job.path.stem if job.path else "spec")
    except SpecError as error:
        found += error.diagnostics
    yield Report(_in_spec(found, source, loader), None, read, is_last=True)


def _in_spec(diagnostics: Iterable[Diagnostic], spec: Source, loader: Loader) -> list[Diagnostic]:
    """One in a module stands at the `use` that has led there, and has its own place as a note."""
    placed = []
    for diagnostic in diagnostics:
        if (span := diagnostic.span).source != spec:
            use = loader.outermost_use(span.source)
            diagnostic = replace(
                diagnostic,
                message=f"in {Path(span.source.name).name}, line {span.line}: {diagnostic.message}",
                span=use.module.span if use else Span(spec, 0, 0),
                notes=(Note(diagnostic.message, span), *diagnostic.notes),
            )
        placed.append(diagnostic)
    return placed

"""`rewc prove`: whether each definition ends, found anew or verified from a file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from rew.cli.console import error_line, progress, say, say_note
from rew.cli.options import Prove
from rew.cli.specs import checked_aloud, require_function
from rew.lang.errors import Error
from rew.lang.program import Program
from rew.proofs.driver import Records, Search, public_names
from rew.proofs.verdicts import Verdict
from rew.schedule.polynomial.certificates import Json, Rejected


def prove(command: Prove) -> int:
    program = checked_aloud(command.spec, for_proofs=True).program
    if command.name is not None:
        require_function(command.name, public_names(program), command.spec)
    names, records = [command.name] if command.name else _own(program, command.spec.path), Records(program)
    if not (names or command.verify):
        say_note(f"{command.spec.path} has no definitions of its own; to prove one of the library's, name it")
    verdicts = _verified(records, command.verify, command.name) if command.verify else _found(program, names)
    written, is_good = [], True
    for name, verdict in verdicts:
        if isinstance(verdict, Rejected):
            say(error_line(f"the certificate for `{name}` in {command.verify} is rejected: {verdict}"))
            is_good = False
            continue
        is_good &= verdict.kind == "ends" or command.verify is not None
        if command.format == "json":
            written.append(json.dumps(records.written(name, verdict)))
        else:
            within = (
                f", in at most {verdict.bound} {verdict.unit}{'s' * (verdict.bound != '1')}"
                if verdict.bound
                else ""
            )
            print(f"{name}: {verdict.kind}{within}", *verdict.reasons, sep="\n  ", flush=True)
    if command.format == "json":
        print("[" + ",\n ".join(written) + "]")
    return 0 if is_good else 1


def _own(program: Program, spec: Path) -> list[str]:
    sources = {name: function.span.source for name, function in program.functions.items()}
    others = {
        name for name, source in sources.items() if source.is_bundled and not spec.samefile(source.name)
    }
    return [name for name in public_names(program) if name not in others]


def _found(program: Program, names: list[str]) -> Iterator[tuple[str, Verdict | Rejected]]:
    search = Search(program)
    for name in names:
        with progress(f"proving {name}"):
            verdict = search.verdict(name)
        yield name, verdict


def _verified(records: Records, file: Path, only: str | None) -> Iterator[tuple[str, Verdict | Rejected]]:
    named = [(name, record) for name, record in _read(file) if only in (None, name)]
    if not named:
        raise Error(f"{file} has no verdict{f' for `{only}`' if only else ''}")
    for name, record in named:
        try:
            yield name, records.verified(record)
        except Rejected as rejected:
            yield name, rejected


def _read(file: Path) -> Iterator[tuple[str, Json]]:
    wrong = f"{file} is not what `rewc prove --format json` writes"
    try:
        listed = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Error(f"{wrong}: {error}") from None
    for record in listed if isinstance(listed, list) else [None]:
        if not (isinstance(record, dict) and isinstance(record.get("name"), str)):
            raise Error(f"{wrong}: that is a list of objects, each with a name")
        yield record["name"], record

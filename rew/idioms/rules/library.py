"""A set of rules with its compiled modules: from a `.pat` file through the cache, or from a serialized file.

A serialized library is a zip file. Its manifest has the text of the rules, so that it can be rebuilt.
"""

from __future__ import annotations

import hashlib
import io
import json
import os
import pickle
import sys
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from rew.idioms import engine
from rew.idioms.rules.file import written_rules
from rew.idioms.rules.patterns import idiom_of, rule_set
from rew.idioms.rules.replacements import replacement_of
from rew.idioms.rules.rule import Headers, Rule
from rew.idioms.rules.sides import Side, require_same_signature
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import Error, SpecError
from rew.lang.parse.files import read_source
from rew.lang.source import Source
from rew.native import cache
from rew.native.interface import INTERFACE_FILE, LIBRARY_FILE
from rew.native.toolchain import find_toolchain

BUNDLED = Path(__file__).parent

_MANIFEST, _RULES = "rew-rules.json", "rules.pickle"
_MODULES = ("forms", "automaton")
_FILES = (LIBRARY_FILE, INTERFACE_FILE)


@dataclass(frozen=True, slots=True)
class Library:
    source: Source
    flags: tuple[str, ...]
    rules: tuple[Rule, ...]
    headers: tuple[Path, ...]
    forms: Path
    automaton: Path


@dataclass(frozen=True, slots=True)
class _Manifest:
    path: str  # of the rules, from the library's folder
    text: str
    flags: Sequence[str]
    compiler: str
    machine: str
    headers: Mapping[str, str | None]

    def __post_init__(self) -> None:
        """It may come from a file, which could hold any JSON."""
        if not (isinstance(self.flags, list | tuple) and isinstance(self.headers, dict)):
            raise TypeError
        if b"\0" in "".join([self.path, self.text, *self.flags, *self.headers]).encode(
            errors="surrogateescape"
        ):
            raise ValueError


def is_serialized(path: Path) -> bool:
    return path.suffix == ".opat" or (path.is_file() and zipfile.is_zipfile(path))


def compile_rules(source: Source, flags: tuple[str, ...]) -> Library:
    def build(folder: Path) -> cache.Built:
        rules, headers = _rules(source, flags)
        (folder / _RULES).write_bytes(pickle.dumps((rules, headers)))
        return cache.Built(headers)

    places = [os.path.dirname(os.path.abspath(source.name)), os.getcwd() * bool(flags)]
    entry = cache.cached(["idiom rules", source.text, *places, *flags, *find_toolchain().identity()], build)
    rules, headers = pickle.loads((entry.folder / _RULES).read_bytes())
    automaton = engine.compiled("rules", rule_set([rule.idiom for rule in rules]))
    return Library(source, flags, rules, headers, engine.compiled_forms(), automaton)


def _rules(source: Source, flags: tuple[str, ...]) -> tuple[tuple[Rule, ...], tuple[Path, ...]]:
    """The C of every rule is checked first, since that takes no compiling."""
    sides, errors, rules = [], list[Diagnostic](), list[Rule]()
    for written in written_rules(source):
        try:
            left, right = Side.parse(written.pattern, flags), Side.parse(written.replacement, flags)
            name = left.unit.spelling(left.function())
            require_same_signature(left, left.function(), right, right.function(name))
            sides.append((name, left, written.condition, right))
        except SpecError as error:
            if error.diagnostics[0].message not in (earlier.message for earlier in errors):
                errors += error.diagnostics
    if errors:
        raise SpecError(errors)
    forms, known = engine.compiled_forms(), dict[object, Headers]()
    for name, left, condition, right in sides:
        namesakes = sum(rule.name == name for rule in rules)
        own_name = f"rew_{name}" + f"_{namesakes + 1}" * bool(namesakes)
        replacement = replacement_of(right, right.function(name), own_name, known)
        try:
            rules.append(Rule(name, *idiom_of(left, condition, flags, forms), replacement))
        except SpecError as error:
            errors += error.diagnostics
    if errors:
        raise SpecError(errors)
    headers = (path for _, left, _, right in sides for side in (left, right) for path in side.unit.included())
    return tuple(rules), tuple(dict.fromkeys(path.absolute() for path in headers))


def serialized(library: Library, path: Path) -> bytes:
    """The bytes of a library that will be kept at `path`."""
    source = os.path.relpath(library.source.name, path.absolute().parent)
    headers = {str(header): cache.file_digest(header) for header in library.headers}
    manifest = _Manifest(source, library.source.text, library.flags, cache.code_digest(), _machine(), headers)
    members = {_MANIFEST: json.dumps(asdict(manifest)).encode(), _RULES: pickle.dumps(library.rules)}
    for module, folder in zip(_MODULES, (library.forms, library.automaton), strict=True):
        members |= {f"{module}/{file}": (folder / file).read_bytes() for file in _FILES}
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def deserialized(path: Path, note: Callable[[str], None]) -> Library:
    """A stale library is built again, for this run, and `note` is told why."""
    data = io.BytesIO(path.read_bytes())
    try:
        with zipfile.ZipFile(data) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        manifest = _Manifest(**json.loads(members[_MANIFEST]))
        pickled, modules = members[_RULES], [{f: members[f"{m}/{f}"] for f in _FILES} for m in _MODULES]
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, KeyError, TypeError, ValueError, RuntimeError):
        raise Error(
            f"{path} is damaged, or is not a library of rules; make it again with --serialize"
        ) from None
    original = Path(os.path.normpath(path.parent / manifest.path))
    source = read_source(original) if os.path.isfile(original) else Source(str(original), manifest.text)
    if cause := _staleness(manifest, source):
        note(f"{path} is stale, since {cause}; its rules are compiled again, and --serialize would renew it")
        return compile_rules(source, tuple(manifest.flags))
    headers = tuple(map(Path, manifest.headers))
    return Library(source, tuple(manifest.flags), pickle.loads(pickled), headers, *map(_unpacked, modules))


def _staleness(manifest: _Manifest, source: Source) -> str | None:
    if source.text != manifest.text:
        return f"{source.name} has changed"
    if manifest.compiler != cache.code_digest():
        return "another version of REW made it"
    if manifest.machine != _machine():
        return "it was made with another processor, C compiler, CFLAGS or Python"
    changed = (name for name, digest in manifest.headers.items() if cache.file_digest(Path(name)) != digest)
    return next((f"{name} has changed" for name in changed), None)


def _unpacked(files: Mapping[str, bytes]) -> Path:
    def build(folder: Path) -> cache.Built:
        for name, content in files.items():
            (folder / name).write_bytes(content)
        return cache.Built()

    return cache.cached(["idiom module", *files.values()], build).folder


def _machine() -> str:
    return hashlib.sha256(
        json.dumps([sys.version_info[:2], *find_toolchain().identity()]).encode()
    ).hexdigest()

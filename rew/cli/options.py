"""The command line, read into one record for each command.

argparse takes `-1e-3` and `-inf` for flags, and its subcommands do not let flags stand between
arguments. So the command is picked out by hand, and words that must stay arguments are masked.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from rew.lang.diagnostics import did_you_mean
from rew.lang.types import LAYOUT_NAMES, Layout

_COMMANDS = {
    "build": "write NAME.h and NAME.c; `rewc SPEC` does the same",
    "run": "compile a spec, call one of its functions and print the result",
    "check": "report a spec's errors and warnings",
    "explain": "show each clause's moves, conflicts, schedule, parallel loops and scratch",
    "prove": "say of each definition whether it ends for all inputs, and within how many steps",
    "raise": "turn the loops of a C file into library calls, by rules that are written as C",
    "lsp": "serve an editor, by the language server protocol on standard input and output",
}
_WITH_VALUE = re.compile(
    r"-[oI]|--(output|include|layout|prefix|link|depfile|save|verify|serialize|format"
    r"|(step|slot|memory)-limit)"
)
_NEGATIVE = re.compile(r"-\s*([\d.]|inf|nan)")
_MASK = "\0"  # No real argument holds one.


@dataclass(frozen=True, slots=True)
class Spec:
    path: Path
    layout: Layout
    include: tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class Build:
    spec: Spec
    folder: Path
    header_only: bool
    shared: bool
    python: bool
    external_runtime: bool
    line_directives: bool
    prefix: str | None
    linked: tuple[Path, ...]
    depfile: Path | None


@dataclass(frozen=True, slots=True)
class Run:
    spec: Spec
    function: str
    arguments: tuple[str, ...]
    interpret: bool
    linked: tuple[Path, ...]
    save: Path | None
    step_limit: int | None
    slot_limit: int | None
    memory_limit: int | None


@dataclass(frozen=True, slots=True)
class Check:
    spec: Spec
    strict: bool


@dataclass(frozen=True, slots=True)
class Explain:
    spec: Spec
    function: str | None
    format: Literal["text", "json", "svg"]


@dataclass(frozen=True, slots=True)
class Prove:
    spec: Spec
    name: str | None
    format: Literal["text", "json"]
    verify: Path | None


@dataclass(frozen=True, slots=True)
class Raise:
    rules: Path
    input: Path | None
    output: Path | None
    serialize: Path | None
    explain: bool
    flags: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Lsp:
    layout: Layout
    include: tuple[Path, ...]


Command: TypeAlias = Build | Run | Check | Explain | Prove | Raise | Lsp


def read_command(words: Sequence[str]) -> Command:
    """Exits after `--help` or `--version`, and with status 2 after a wrong call."""
    cut = words.index("--") if "--" in words else len(words)
    masked = [_MASK + word if _NEGATIVE.match(word) else word for word in words[:cut]]
    masked += [_MASK + word for word in words[cut + 1 :]]
    if "--version" in masked:
        from importlib.metadata import version

        print(f"rewc {version('rewc')}")
        raise SystemExit(0)
    if "--share-dir" in masked:
        print(Path(__file__).resolve().parents[1] / "share")
        raise SystemExit(0)
    first = _first_argument(masked)
    if first is None:
        overview = _overview()
        overview.parse_known_args(masked)
        overview.error("name a spec or a command; `rewc --help` lists them")
    name = masked.pop(first) if masked[first] in _COMMANDS else None
    if name == "raise":
        return _raise(masked[: cut - 1], tuple(words[cut + 1 :]))
    parser = _parser(name or "build")
    if not name and not Path(word := _text(masked[first])).exists() and not re.search(r"[./]", word):
        hint = did_you_mean(word, _COMMANDS) or "`rewc --help` lists the commands"
        _overview().error(f"`{word}` is neither a command nor a file; {hint}")
    given = parser.parse_intermixed_args(masked)
    if name == "lsp":
        return Lsp(given.layout, tuple(given.include))
    spec = Spec(given.spec, given.layout, tuple(given.include))
    match name:
        case "run":
            limits = given.step_limit, given.slot_limit, given.memory_limit
            arguments, linked = tuple(given.arguments), tuple(given.link)
            return Run(spec, given.function, arguments, given.interpret, linked, given.save, *limits)
        case "check":
            return Check(spec, given.strict)
        case "explain":
            return Explain(spec, given.function, given.format)
        case "prove":
            return Prove(spec, given.name, given.format, given.verify)
    forms = given.header_only, given.shared, given.python, given.external_runtime, given.line_directives
    return Build(spec, given.output, *forms, given.prefix, tuple(given.link), given.depfile)


def _raise(words: Sequence[str], flags: tuple[str, ...]) -> Raise:
    parser = argparse.ArgumentParser(
        prog="rewc raise",
        usage="rewc raise RULES [INPUT.c] [-o OUTPUT.c] [--explain] [--serialize FILE] [-- COMPILER FLAGS]",
        description=_COMMANDS["raise"],
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("rules", type=_path, metavar="RULES", help="a .pat file, a serialized library, or the bundled `blas`")
    add("input", type=_path, metavar="INPUT.c", nargs="?")
    add("-o", "--output", type=_path, metavar="OUTPUT.c", help="default: standard output")
    add("--explain", action="store_true", help="say why each other loop stays")
    add("--serialize", type=_path, metavar="FILE", help="store the rules compiled, as in RULES.opat")
    given, unknown = parser.parse_known_intermixed_args(words)
    if unknown:
        parser.error(
            f"unrecognized arguments: {_text(unknown[0])}; it takes one C file, and its flags after `--`"
        )
    if not given.input and (given.output or given.explain or not given.serialize):
        parser.error("name a C file to raise" + ", or a file for --serialize" * (not given.serialize))
    return Raise(given.rules, given.input, given.output, given.serialize, given.explain, flags)


def _first_argument(words: Sequence[str]) -> int | None:
    for index, word in enumerate(words):
        if not word.startswith("-") and not (index and _WITH_VALUE.fullmatch(words[index - 1])):
            return index
    return None


def _overview() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:9}{summary}" for name, summary in _COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="rewc",
        usage=f"rewc [{'|'.join(_COMMANDS)}] SPEC ...",
        description="Compiles pattern-matching rewrites of algebraic data types to in-place parallel C.\n\n"
        f"commands:\n{listing}",
        epilog="`rewc COMMAND --help` lists a command's flags.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    parser.add_argument(
        "--share-dir", action="store_true", help="show the folder of the files for CMake and gdb"
    )
    return parser


def _parser(name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"rewc {name}", description=_COMMANDS[name], allow_abbrev=False)
    add = parser.add_argument

    def add_paths(*flags: str, metavar: str, help: str) -> None:
        add(*flags, type=_path, metavar=metavar, action="append", default=[], help=help)

    if name == "lsp":
        add("--stdio", action="store_true", help="changes nothing, but some editors give it")
    else:
        add("spec", type=_path, metavar="SPEC", help="a .rew file, or a .py file that uses the embedded DSL")
    add("--layout", choices=LAYOUT_NAMES, default="bfs", help="for types without @layout (default: bfs)")
    add_paths("-I", "--include", metavar="DIR", help="also look for modules here")
    if name in ("build", "run"):
        add_paths("--link", metavar="FILE", help="a C file, object or library that defines externs")
    match name:
        case "build":
            add("-o", "--output", type=_path, metavar="DIR", default=Path(), help="default: this folder")
            add("--prefix", type=_text, help="of the public C names (default: the spec's name)")
            add("--depfile", type=_path, metavar="FILE", help="list the files read, for make, Ninja or CMake")
            add(
                "--external-runtime", action="store_true", help="write the runtime apart, as rew_runtime.[ch]"
            )
            add("--line-directives", action="store_true", help="let debuggers and profilers show the spec")
            forms = parser.add_mutually_exclusive_group()
            forms.add_argument("--header-only", action="store_true", help="put everything in NAME.h")
            forms.add_argument("--shared", action="store_true", help="also compile libNAME.so")
            forms.add_argument("--python", action="store_true", help="write the Python package NAME/ instead")
        case "run":
            add("function", type=_text, metavar="FUNCTION")
            about = "a term, @FILE, `-` for each term on standard input, or the name of an extern"
            add("arguments", type=_text, metavar="ARG", nargs="*", default=[], help=about)
            add("--interpret", action="store_true", help="use the reference evaluator")
            add("--save", type=_path, metavar="FILE", help="store the resulting tree instead of printing it")
            add("--step-limit", type=_limit, metavar="N", help="the most rules that `normalize` may apply")
            add("--slot-limit", type=_limit, metavar="N", help="the most slots that a tree may span")
            add("--memory-limit", type=_limit, metavar="BYTES", help="the most memory that a call may take")
        case "check":
            add("--strict", action="store_true", help="fail on warnings too")
        case "explain":
            add("function", type=_text, metavar="FUNCTION", nargs="?", help="default: all of them")
            add("--format", choices=("text", "json", "svg"), default="text")
        case "prove":
            add("name", type=_text, metavar="NAME", nargs="?", help="default: all that are not bundled")
            add("--format", choices=("text", "json"), default="text", help="json has the certificates")
            add("--verify", type=_path, metavar="FILE", help="check such JSON exactly, with no solver")
    return parser


def _text(word: str) -> str:
    return word.removeprefix(_MASK)


def _path(word: str) -> Path:
    if not _text(word):
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(_text(word))


def _limit(word: str) -> int:
    if not re.fullmatch(r"[0-9](_?[0-9]){0,19}", word) or not 0 < int(word) < 1 << 64:
        raise argparse.ArgumentTypeError(f"`{_text(word)}` is not a whole number from 1 to 2^64 - 1")
    return int(word)

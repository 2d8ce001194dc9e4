"""`rewc raise`. Nothing is written until the whole result is ready."""

from __future__ import annotations

import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from rew.cli.console import progress, say, say_note
from rew.cli.options import Raise
from rew.cli.outputs import drafts_in, publish, writing
from rew.lang.diagnostics import counted
from rew.lang.errors import Error
from rew.lang.limits import with_deep_stack
from rew.lang.parse.files import read_source

_SEARCH_PATH = re.compile(r"(-I|-isystem|-iquote|-idirafter|-isysroot|--sysroot)(.*)", re.DOTALL)


def raise_(command: Raise) -> None:
    if not find_spec("clang") or not find_spec("clang.cindex"):
        raise Error("`rewc raise` needs libclang; in REW's checkout, run `pip install -e '.[raise]'`")
    with_deep_stack(_raise, command)


def _raise(command: Raise) -> None:
    from rew.idioms.raising import parsed, raise_loops
    from rew.idioms.rules.library import BUNDLED, compile_rules, deserialized, is_serialized, serialized

    path, bundled = command.rules, BUNDLED / f"{command.rules.name}.pat"
    if len(path.parts) == 1 and not path.is_file() and bundled.is_file():
        path = bundled
    unit = command.input and parsed(str(command.input), command.input.read_bytes(), command.flags)
    with progress(f"compiling the rules of {command.rules}, which later runs find in the cache"):
        if is_serialized(path):
            library = deserialized(path, say_note)
        else:
            library = compile_rules(
                read_source(path), tuple(_search_path(command.flags)) if unit else command.flags
            )
    inputs = [path, Path(library.source.name), *library.headers]
    outputs = {command.serialize: serialized(library, command.serialize)} if command.serialize else {}
    if not (unit and command.input):
        return _write(outputs, inputs)
    with progress(f"raising {command.input.name}"):
        outcome = raise_loops(library, unit, command.flags, explains=command.explain)
    if command.output in outputs:
        raise Error(f"cannot write both the library and the program to {command.output}")
    _write(
        outputs | ({command.output: outcome.text} if command.output else {}),
        [*inputs, command.input, *unit.included()],
    )
    if not command.output:
        sys.stdout.buffer.write(outcome.text)
    name = _printable(str(command.input))
    for remark in dict.fromkeys(outcome.remarks):  # The loops of a macro have one place.
        place = f"\x1b[1m{name}:{remark.line}:{remark.column}:\x1b[0m"
        if remark.rules:
            say(f"{place} raised to {', '.join(remark.rules)} in `{remark.function}`")
        elif command.explain:
            say(f"{place} \x1b[1;36mnote:\x1b[0m the loop stays: {_printable(remark.reason)}")
    if not any(remark.rules for remark in outcome.remarks):
        hint = "; --explain says why" * bool(outcome.remarks and not command.explain)
        say_note(f"nothing was raised in {name}, which has {counted(len(outcome.remarks), 'loop')}{hint}")
    return None


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else "\ufffd" for c in text)


def _search_path(flags: Sequence[str]) -> Iterator[str]:
    """The flags that say where headers are. The others are the program's, and `-DN=9` would break a rule."""
    words = iter(flags)
    for word in words:
        if found := _SEARCH_PATH.fullmatch(word):
            yield from [word] if found[2] else [word, next(words, "")]


def _write(outputs: dict[Path, bytes], inputs: Sequence[Path]) -> None:
    with ExitStack() as stack:
        finals = {}
        for path, content in outputs.items():
            with writing(path):
                is_special = path.exists() and not path.is_file()
                folder = Path(tempfile.gettempdir()) if is_special else path.absolute().parent
                (draft := stack.enter_context(drafts_in(folder)) / "draft").write_bytes(content)
            finals[draft] = path
        publish(finals, inputs)

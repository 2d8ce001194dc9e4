"""`rewc run`: turn the arguments into steps for an engine, and its failure into a message."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial

from rew.cli.console import Reported, WrongCall, error_line
from rew.cli.options import Run
from rew.cli.run.session import Call, Callback, Engine, Failure, Linkage, Step, Term, TreeFile
from rew.cli.run.stream import batches, decode, standard_input
from rew.cli.run.ticks import ticks_of
from rew.cli.specs import require_files, require_function
from rew.lang.diagnostics import Diagnostic, Note, counted, did_you_mean
from rew.lang.errors import FAULTS, GENERIC_HINT, BadInput, Error, SpecError
from rew.lang.source import Site, Source, Span
from rew.lang.types import Array, Arrow, Type, Variant
from rew.native.interface import Interface, Signature

TREE_FILE_MAGIC = b"\x89REW"


def run(command: Run) -> None:
    require_files(command.linked)
    if command.arguments.count("-") > 1:
        raise WrongCall("only one argument can be `-`", "put the others in files, and name them as @FILE")
    if command.save and "-" in command.arguments:
        raise WrongCall("--save stores one result, but `-` makes any number", "name the input as @FILE")
    if command.interpret:
        from rew.cli.run.interpreter import Interpreter

        interpreter = Interpreter(command)
        interface, linkage = interpreter.interface, interpreter.linkage
        _drive(interpreter, interface, *_bind(command, interface, linkage))
    else:
        from rew.cli.run.native import compiled_spec

        host = compiled_spec(command.spec, command.linked)
        signature, given = _bind(command, host.interface, host.linkage)
        limits = command.slot_limit, command.step_limit
        ticks = ticks_of(command, host.interface)
        with host.started(signature.name, *limits, command.save, command.memory_limit, ticks) as engine:
            _drive(engine, host.interface, signature, given)


def _bind(command: Run, interface: Interface, linkage: Linkage) -> tuple[Signature, list[Step | None]]:
    """The function, and a step for each of its parameters; None for the one that is streamed."""
    if command.function in interface.generic:
        raise WrongCall(f"`{command.function}` is generic, so only the spec can call it", GENERIC_HINT)
    require_function(command.function, [*interface.signatures, *interface.machines], command.spec)
    ticks = ticks_of(command, interface)
    signature = ticks.signature if ticks else interface.signatures[command.function]
    if len(command.arguments) != len(signature.parameters):
        wanted = counted(len(signature.parameters), "argument")
        hint = f"it is `{signature}`; quote each term, so that the shell keeps it in one piece"
        raise WrongCall(f"`{signature.name}` takes {wanted}, not {len(command.arguments)}", hint)
    if command.save and not _is_tree(signature.result):
        raise WrongCall(f"--save stores a tree, but `{signature.name}` returns `{signature.result}`")
    if signature.name in linkage.missing:
        raise SpecError(linkage.missing[signature.name])
    return signature, [
        _argument(word, n, signature, interface, linkage) for n, word in enumerate(command.arguments)
    ]


def _argument(
    word: str, index: int, signature: Signature, interface: Interface, linkage: Linkage
) -> Step | None:
    if isinstance(signature.parameters[index].type, Arrow):
        return _callback(word, index, signature, interface, linkage)
    if word == "-":
        return None
    if not word.startswith("@"):
        return _term(index, f"<argument {index + 1}>", os.fsencode(word))
    name = os.path.expanduser(word[1:])  # The shell does not, after the `@`.
    try:
        with open(name, "rb") as file:
            data = file.read()
    except OSError as error:
        raise Error(f"cannot read `{name}`: {error.strerror}") from None
    return (
        _tree_file(index, name, data, signature)
        if data.startswith(TREE_FILE_MAGIC)
        else _term(index, name, data)
    )


def _is_tree(type_: Type) -> bool:
    return isinstance(type_, Variant | Array) and type_.is_tree


def _term(index: int, name: str, data: bytes) -> Term:
    text = decode(data).rstrip("\n")
    return Term(index, Span(Source(name, text + "\n"), 0, len(text)))


def _tree_file(index: int, name: str, data: bytes, signature: Signature) -> TreeFile:
    parameter = signature.parameters[index]
    if not _is_tree(parameter.type):
        raise BadInput(f"{name} holds a saved tree, but `{parameter.name}` is of type `{parameter.type}`")
    return TreeFile(index, name, data)


def _callback(
    name: str, index: int, signature: Signature, interface: Interface, linkage: Linkage
) -> Callback:
    parameter = signature.parameters[index]
    wanted, found = parameter.type, interface.externs.get(name)
    if not isinstance(wanted, Arrow) or found is None:
        advice = f"declare `extern NAME : {parameter.type}` in the spec, and give its code with --link"
        message = f"bad-input: `{parameter.name}` takes the name of an extern, and `{name}` is none"
        raise Reported(error_line(message, did_you_mean(name, interface.externs) or advice))
    if (found.parameters, found.result) != (wanted.parameters, wanted.result) or wanted.pure > found.pure:
        raise BadInput(f"`{parameter.name}` is of type `{wanted}`, but `{name}` is of type `{found}`")
    if name in linkage.undefined:
        raise SpecError([linkage.undefined[name]])
    return Callback(index, linkage.defined.index(name))


def _drive(engine: Engine, interface: Interface, signature: Signature, given: Sequence[Step | None]) -> None:
    fixed = [step for step in given if step]
    rounds = _streamed(engine, signature, given) if None in given else iter([[*fixed, Call()]])
    for steps in rounds:
        if failure := engine.perform(steps):
            raise Reported(_message(failure, interface, signature))


def _streamed(engine: Engine, signature: Signature, given: Sequence[Step | None]) -> Iterator[list[Step]]:
    """A list of steps for each lot of terms that arrives. Only a rewritten argument is given afresh."""
    index = given.index(None)
    yield [step for step in given if step]
    consumed = [step for step, p in zip(given, signature.parameters, strict=True) if step and p.rewritten]
    pieces = standard_input()
    if isinstance(pieces, bytes):
        if pieces.startswith(TREE_FILE_MAGIC):
            yield [_tree_file(index, "<stdin>", pieces, signature), Call()]
            return
        pieces = iter([(decode(pieces), False)])
    again: list[Step] = []
    for batch in batches(pieces, partial(engine.cut, index)):
        source, steps = Source("<stdin>", batch.text), []
        for start, end in batch.terms:
            term = Term(index, Span(source, start, end), batch.first_line)
            steps += [*again, term, Call(term)]
            again = consumed
        yield steps


def _message(failure: Failure, interface: Interface, signature: Signature) -> str:
    meaning = FAULTS[failure.fault]._meaning if failure.fault in FAULTS else None
    said = f"{failure.fault}: {failure.detail or meaning}"
    match failure.step:
        case Term() as term:
            return Diagnostic(said, term.at(failure.offset), _hint(term, failure)).render(colour=True)
        case TreeFile(name=name):
            return error_line(f"{name}: {said}")
        case Call(streamed) if meaning:
            function = failure.site.function if failure.site else signature.name
            span = _span_of(failure.site, interface) if failure.site else signature.span
            notes = [Note(f"in a call of `{signature.name}`", signature.span)] * (function != signature.name)
            notes += [Note("with this argument", streamed.at())] if streamed else []
            ticked = signature.name in interface.machines and bool(failure.site or failure.tick)
            tick = f"at tick {failure.tick}, " * ticked
            return Diagnostic(f"{said} ({tick}in `{function}`)", span, notes=tuple(notes)).render(colour=True)
    return error_line(failure.detail)


def _hint(term: Term, failure: Failure) -> str | None:
    if term.span.source.name.startswith("<argument") and "a string, found" in failure.detail:
        return """a shell takes quotes away, so write '"text"'"""
    if failure.detail.startswith("expected `[`"):
        return "an array stands in brackets, and so does each row of a matrix: [[1, 2], [3, 4]]"
    return None


def _span_of(site: Site, interface: Interface) -> Span:
    signatures = *interface.signatures.values(), *(machine.step for machine in interface.machines.values())
    sources = (signature.span.source for signature in signatures)
    return next(source for source in sources if source.name == site.file).at(site.line, site.column)

"""The engine of `rewc run --interpret`: the reference evaluator.

It needs a C compiler only for what is C: the code of externs, and the checking and saving of files.
"""

from __future__ import annotations

import ctypes
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import repeat
from pathlib import Path
from typing import Any

from rew.cli.console import WrongCall
from rew.cli.options import Run
from rew.cli.run import saved
from rew.cli.run.externs import defined_externs, extern_table, linkage_of
from rew.cli.run.native import Host
from rew.cli.run.session import Call, Callback, Failure, Step, Term, TreeFile
from rew.cli.run.ticks import Ticks, ticks_of
from rew.cli.specs import checked, checked_aloud
from rew.lang import program as ir
from rew.lang.errors import BadInput, Fault
from rew.lang.flatten import TreeType, is_matrix
from rew.lang.interpret.evaluator import STEP_LIMIT, evaluate
from rew.lang.interpret.terms import format_term, parse_term, term_bounds, term_pieces
from rew.lang.interpret.values import Value
from rew.lang.limits import with_deep_stack
from rew.lang.types import BOOL, Array, Arrow, Product, Scalar, Type, Variant
from rew.native.cache import Built, cached
from rew.native.describe import interface_of
from rew.native.interface import Parameter, Signature
from rew.native.toolchain import find_toolchain
from rew.reactive.evaluator import Running
from rew.reactive.ir import Node

_Native = Callable[..., ir.Number]


class Interpreter:
    def __init__(self, command: Run) -> None:
        if command.slot_limit:
            raise WrongCall("--slot-limit bounds a layout, and --interpret uses none")
        self._command = command
        self._program = checked_aloud(command.spec).program
        self._arguments: dict[int, Value] = {}
        self._externs: dict[str, _Native] = {}
        self.interface = with_deep_stack(interface_of, self._program, "spec")
        self.linkage = linkage_of(self._program, [])
        signature = self.interface.signatures.get(command.function)
        takes_extern = signature and any(isinstance(p.type, Arrow) for p in signature.parameters)
        if takes_extern or command.function in self.linkage.missing:
            self._externs = _loaded_externs(self._program, command.linked)
            self.linkage = linkage_of(self._program, [self._program.externs[n] for n in self._externs])

    @cached_property
    def _ticks(self) -> Ticks | None:
        return ticks_of(self._command, self.interface)

    @cached_property
    def _function(self) -> Signature:
        return self._ticks.signature if self._ticks else self.interface.signatures[self._command.function]

    @cached_property
    def _node(self) -> Running:
        node = next(each for each in self._program.machines if each.name == self._command.function)
        assert isinstance(node, Node)
        return Running(self._program, node, self._evaluate)

    def perform(self, steps: Sequence[Step]) -> Failure | None:
        try:
            return next(filter(None, map(self._take, steps)), None)
        finally:
            sys.stdout.flush()

    def cut(self, parameter: int, text: str) -> Sequence[int]:
        return term_bounds(text, self._function.parameters[parameter].type)

    def _take(self, step: Step) -> Failure | None:
        match step:
            case Callback(parameter, index):
                self._arguments[parameter] = list(self._externs.values())[index]
            case Term(parameter, span):
                type_ = self._function.parameters[parameter].type
                ragged = bool(self._ticks and not self._ticks.streamed)
                try:
                    self._arguments[parameter] = parse_term(span.text, type_, ragged=ragged)
                except BadInput as refusal:
                    return _located(step, refusal)
            case TreeFile(parameter, _, data):
                type_ = self._function.parameters[parameter].type
                assert isinstance(type_, TreeType)
                with self._copier(type_).started("copy") as host:
                    if failure := host.perform([replace(step, parameter=0)]):
                        return failure
                self._arguments[parameter] = with_deep_stack(saved.decode, data, type_)
            case Call():
                try:
                    return self._deliver(self._call())
                except Fault as fault:
                    return Failure(step, fault.name, fault.message, site=fault._site, tick=fault.tick or 0)
        return None

    def _call(self) -> Value:
        arguments = [self._arguments[index] for index in range(len(self._function.parameters))]
        if self._externs:
            sys.stdout.flush()
        try:
            if self._ticks:
                return self._run_node(self._ticks, arguments)
            return self._evaluate(self._program, self._function.name, arguments)
        finally:
            if self._externs:
                ctypes.CDLL(None).fflush(None)  # What they printed comes before the result.

    def _evaluate(self, program: ir.Program, name: str, arguments: Sequence[Value]) -> Value:
        steps, memory = self._command.step_limit or STEP_LIMIT, self._command.memory_limit
        return evaluate(
            program, name, arguments, externs=self._externs, step_limit=steps, memory_limit=memory
        )

    def _run_node(self, ticks: Ticks, arguments: Sequence[Any]) -> Value:
        inputs, outputs = ticks.machine.inputs, ticks.machine.outputs
        if ticks.streamed:
            found = self._tick(arguments[0] if inputs[1:] else arguments, inputs)
        else:
            for other, own in zip(inputs, arguments, strict=False):
                if len(own) != len(arguments[0]):
                    counts = f"`{inputs[0].name}` has {len(arguments[0])}, and `{other.name}` has {len(own)}"
                    raise BadInput(f"the inputs differ in their numbers of ticks: {counts}")
            each = zip(*arguments, strict=True) if inputs else repeat((), arguments[0])
            rows = with_deep_stack(list, (self._tick(tick, inputs) for tick in each))
            found = [[row[index] for row in rows] for index in range(len(outputs))]
        return tuple(found) if outputs[1:] else found[0]

    def _tick(self, values: Sequence[Value], inputs: Sequence[Parameter]) -> Sequence[Value]:
        """Each matrix among the inputs is read once more, as one."""
        pairs = zip(values, inputs, strict=True)
        try:
            given = [parse_term(format_term(v, p.type), p.type) if is_matrix(p.type) else v for v, p in pairs]
        except BadInput as refusal:
            fault = BadInput(refusal.message.split(": ", 1)[1])  # Its position is not in the user's text.
            fault.tick = self._node.ticks
            raise fault from None
        return self._node.step(given)

    def _deliver(self, result: Value) -> Failure | None:
        type_, path = self._function.result, self._command.save
        if not path:
            sys.stdout.writelines(term_pieces(result, type_))
            print()
            return None
        assert isinstance(type_, TreeType)
        file = TreeFile(0, str(path), with_deep_stack(saved.encode, result, type_))
        # A result may have rows of any lengths, and so may a parameter that is not a matrix by itself.
        held = Product((type_, BOOL)) if is_matrix(type_) else type_
        with self._copier(held).started("copy", save=path) as host:
            return host.perform([file, Call()])

    def _copier(self, type_: Type) -> Host:
        """A host whose one function, `copy`, returns its argument. It is counted, so any term fits."""
        from rew.cli.run.hosting import build_host

        toolchain, spec = find_toolchain(), replace(self._command.spec, layout="counted")

        def build(folder: Path) -> Built:
            found, span = checked(spec), self._function.span
            tree = ir.Variable("tree", _within(found.program, type_))
            copy = ir.ordinary("copy", (tree,), ir.Use(tree.type, span, tree), span)
            types = found.program.variants, found.program.aliases
            alone = ir.Program(*types, {"copy": copy}, {}, synonyms=found.program.synonyms)
            build_host(alone, toolchain, [], folder)
            return Built(found.sources)

        places = [str(path.absolute()) for path in (spec.path, *spec.include)]
        return Host.of(cached(["copy", str(type_), *places, *toolchain.identity()], build))


def _within(program: ir.Program, type_: Type) -> Type:
    """The same type in another check of the spec."""
    match type_:
        case Variant(name):
            return program.variants[name]
        case Array(element):
            return replace(type_, element=_within(program, element))
        case Product(items):
            return Product(tuple([_within(program, item) for item in items]))
    return type_


def _located(term: Term, refusal: BadInput) -> Failure:
    position = re.fullmatch(r"(\d+):(\d+): (.*)", refusal.args[0], re.DOTALL)
    assert position
    earlier = term.span.text.split("\n")[: int(position[1]) - 1]
    return Failure(
        term, refusal.name, position[3], sum(len(line) + 1 for line in earlier) + int(position[2]) - 1
    )


def _loaded_externs(program: ir.Program, linked: Sequence[Path]) -> dict[str, _Native]:
    """Those that the linked files or libc define."""
    toolchain = find_toolchain()

    def build(folder: Path) -> Built:
        defined = defined_externs(program, toolchain, linked, folder)
        (folder / "names").write_text(" ".join(extern.name for extern in defined), encoding="utf-8")
        (folder / "externs.c").write_bytes(extern_table(program, defined).encode())
        own_first = ["-Wl,-Bsymbolic"] if sys.platform == "linux" else []  # Or a name in Python would win.
        toolchain.build("library", [folder / "externs.c", *linked], folder / "externs.so", flags=own_first)
        return Built([header for file in linked for header in toolchain.included(file)])

    key = [
        "externs",
        *(f"{name} : {extern.type}" for name, extern in program.externs.items()),
        *(str(file.absolute()) for file in linked),
    ]
    folder = cached([*key, *toolchain.identity()], build).folder
    names = (folder / "names").read_text(encoding="utf-8").split()
    table = (ctypes.c_void_p * len(names)).in_dll(ctypes.CDLL(str(folder / "externs.so")), "rew_externs")
    return {name: _native(at, program.externs[name].type) for name, at in zip(names, table, strict=True)}


def _native(address: int, arrow: Arrow) -> _Native:
    prototype = ctypes.CFUNCTYPE(_ctype(arrow.result), *map(_ctype, arrow.parameters), ctypes.c_void_p)
    return partial(_without_context, prototype(address))


def _without_context(function: _Native, *arguments: ir.Number) -> ir.Number:
    return function(*arguments, None)


def _ctype(scalar: Scalar) -> type[ctypes._SimpleCData[int]]:
    integer = f"{'' if scalar.kind == 'signed' else 'u'}int{scalar.bits}"
    name = {"bool": "bool", "f32": "float", "f64": "double"}.get(scalar.name, integer)
    found: type[ctypes._SimpleCData[int]] = getattr(ctypes, f"c_{name}")
    return found

"""The public C of a node: the struct of its state, and `_init`, `_step`, `_run`, `_reset` and `_free`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import cgen

from rew.emit.api.naming import Api
from rew.emit.api.prototypes import Elements, Output, Plain, Prototype, Tree, Value
from rew.emit.api.state import Record
from rew.emit.api.wrappers import declared, declared_results
from rew.emit.c.declarations import (
    Routine,
    branch,
    declare,
    described,
    enclosed,
    loop,
    pointer_to,
    statements,
    when,
)
from rew.lang.program import Machine
from rew.lang.records import record

_METHODS = ("init", "step", "run", "reset", "free")
_MOST_COPIED = 256  # bytes of a record that `_run` keeps in a local variable, and so in registers


def machine_names(api: Api, machine: Machine) -> dict[str, str]:
    """That of the struct has the key ""."""
    name, span = machine.name, machine.step.span
    names = {"": api.names.promised(name, f"the node `{name}`", span)}
    for method in _METHODS:
        names[method] = api.names.promised(f"{name}_{method}", f"`{method}` of the node `{name}`", span)
    return names


@dataclass(frozen=True, slots=True)
class Methods:
    """`tick` and `start` name the calls of the machine's two functions, which take what the `prototype`
    says."""

    api: Api
    record: Record
    prototype: Prototype
    names: Mapping[str, str]
    tick: str
    start: str

    @property
    def _trees(self) -> Sequence[Tree]:
        return [value for value in self.prototype.given if value.written]

    @property
    def _inputs(self) -> Sequence[Value]:
        return self.prototype.parameters[len(self._trees) + 1 :]

    @property
    def _state(self) -> str:
        return f"{self.names['']} *s"

    def definition(self) -> cgen.Generable:
        machine, name = self.record.machine, self.names[""]
        shown = [
            cgen.Line("bool partial; /* a fault has left it between two ticks, so it must be reset */"),
            cgen.Line("REW_WIDE uint64_t ticks; /* that have succeeded since it was started */"),
        ]
        both = [
            cgen.Line(f"{self.record.name} rew; /* private */"),
            enclosed("REW_EXTENSION struct", shown, ""),
        ]
        own = (
            cgen.Line(f"{self.api.type(t.type)} rew_tree{n}; /* private */")
            for n, t in enumerate(self._trees)
        )
        members = [enclosed("REW_EXTENSION union", both, ""), *own]
        return described(
            f"{machine}\n{machine.step.doc}".strip(),
            self.record.definition(),
            enclosed(f"typedef struct {name}", members, f" {name}"),
        )

    def routines(self) -> Iterator[Routine]:
        yield self._init()
        inputs = [text for value in self._inputs for text in declared(self.api, value)]
        parameters = [self._state, *inputs, *declared_results(self.api, self.prototype)]
        given = [text.rpartition(" ")[2].lstrip("*") for text in parameters[1:]]
        doc = "Runs one tick. An output is written only on success."
        yield Routine(
            doc, "rew_status", self.names["step"], parameters, statements(f"return {self._ticking(given)}")
        )
        yield self._run()
        start = f"{self.start}({', '.join(['&s->rew', *(self._handles() or ['NULL'])])})"
        doc = "Goes back to before the first tick."
        yield Routine(doc, "rew_status", self.names["reset"], [self._state], statements(f"return {start}"))
        freeing = statements(*(f"rew_tree_free({handle}.rew)" for handle in self._handles()))
        doc = "Frees the state's memory. Twice does no harm."
        yield Routine(doc, "void", self.names["free"], [self._state], freeing or statements("(void)s"))
        if self._trees:
            yield self._bytes_for()

    def _handles(self) -> list[str]:
        return [f"&s->rew_tree{n}" for n in range(len(self._trees))]

    def _ticking(self, given: Sequence[str], state: str = "&s->rew") -> str:
        return f"{self.tick}({', '.join([*self._handles(), state, *given])})"

    def _init(self) -> Routine:
        api, count = self.api, len(self._trees)
        body = statements(
            "rew_clear(s, sizeof *s)", "rew_status status = REW_OK", *["(void)options"] * (not count)
        )
        for n, (tree, handle) in enumerate(zip(self._trees, self._handles(), strict=True)):
            about = f"{api.store(tree.type)}, {api.schema.types[tree.type]}"
            body.append(
                when(
                    "status == REW_OK",
                    f"status = rew_state_open({handle}.rew, {about}, options, {n}, {count})",
                )
            )
        body.append(when("status == REW_OK", f"status = {self.names['reset']}(s)"))
        body.append(when("status != REW_OK", f"{self.names['free']}(s)", "s->partial = true"))
        doc = (
            "Makes the state for the first tick. `options` may be NULL, and its trees share a buffer equally."
        )
        parameters = [self._state, "const rew_options *options"]
        return Routine(
            doc, "rew_status", self.names["init"], parameters, [*body, *statements("return status")]
        )

    def _bytes_for(self) -> Routine:
        stores = ", ".join(self.api.store(tree.type) for tree in self._trees)
        body = statements(
            f"const rew_store *stores[] = {{{stores}}}",
            f"return rew_state_bytes_for(stores, {len(self._trees)}, layers, nodes)",
        )
        doc = "The size of a buffer in which each tree has room for so many layers and nodes, or SIZE_MAX."
        name = self.api.names.offered(f"{self.record.machine.name}_bytes_for")
        return Routine(doc, "size_t", name, ["uint64_t layers", "uint64_t nodes"], body)

    def _run(self) -> Routine:
        parameters, given = [self._state, "size_t n"], list[str]()
        for value in self._inputs:
            own, at_tick = self._column(value)
            parameters, given = parameters + own, given + at_tick
        parameters += [*declared_results(self.api, self.prototype), "size_t *done"]
        outputs = {value.name: f"{value.name} + rew_tick{_stride(value)}" for value in self.prototype.results}
        is_copied = record(self.record.machine.record).size <= _MOST_COPIED

        def ticks(*results: str) -> cgen.Generable:
            call = self._ticking([*given, *results], "&rew_own" if is_copied else "&s->rew")
            return loop("", f"rew_tick < n && (status = {call}) == REW_OK", "rew_tick++", [])

        loops = ticks(*(f"{name} ? {at} : NULL" for name, at in outputs.items()))
        if is_copied and not self._trees:  # A tick may be so brief that a test for NULL would show.
            loops = branch(" && ".join(outputs), [ticks(*outputs.values())], [loops])
        body = [
            *statements("rew_status status = REW_OK", "size_t rew_tick = 0"),
            *statements(*[f"{self.record.name} rew_own = s->rew"] * is_copied),
            loops,
            *statements(*["s->rew = rew_own"] * is_copied),
            when("done", "*done = rew_tick"),
            cgen.Statement("return status"),
        ]
        doc = "Runs a tick for each of `n` elements, up to the first fault. `done` gets how many succeeded."
        return Routine(doc, "rew_status", self.names["run"], parameters, body)

    def _column(self, value: Value) -> tuple[list[str], list[str]]:
        """How `_run` declares an input, and what it gives for one tick."""
        match value:
            case Plain(name, type_):
                return [declare(pointer_to(self.api.type(type_), const=True), name)], [f"{name}[rew_tick]"]
            case Elements(name, offsets=str() as offsets):
                start, stop = f"{offsets}[rew_tick]", f"{offsets}[rew_tick + 1]"
                own = [f"const char *{name}", f"const size_t *{offsets}"]
                return own, [f"{name} ? {name} + {start} : NULL", f"{stop} - {start}"]
            case Elements(name):
                first = f"{name} ? {name} + {' * '.join(['rew_tick', *value.sizes])} : NULL"
                return declared(self.api, value), [first, *value.sizes]
        return declared(self.api, value), [f"{value.name} + rew_tick"]


def _stride(result: Tree | Plain | Output) -> str:
    """A fixed array is passed as its elements."""
    return f" * {result.type.capacity}" if isinstance(result, Output) and result.type.fixed else ""

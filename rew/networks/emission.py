"""A network as C: tables that describe it to `runtime/networks`, and for each task a function that calls its
procedure on the elements in a frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cgen

from rew.deps.effects import Model
from rew.emit.c.declarations import Routine, Table, braced, declare, described, pointer_to, statements, when
from rew.emit.c.names import c_type, string
from rew.emit.functions.scope import Code, Scope
from rew.emit.functions.tasks import record as struct
from rew.emit.layouts.arrays.located import times
from rew.lang.flatten import Part, is_inline, links, parts
from rew.lang.records import first_element, record
from rew.lang.types import BOOL, Array, Scalar, Type
from rew.networks.control import control
from rew.networks.network import Access, Input, Network, Stream, Task
from rew.paths.homes import ArrayStore
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse

_ALIGNMENT = 8


def written(network: Network, scope: Scope, step: plan.Schedule) -> Code:
    """Defines all that it needs, and gives the statements that run it."""
    unit, name = scope.unit, step.name
    given, parameters = unit.names.private(f"{name}_arguments"), step.given
    members = [text for parameter in parameters for text in scope.declarations(parameter)]
    unit.helpers += cgen.Line(), struct(given, members or ["char none"])
    inputs = {each: _input(scope, each, step.parameters[each.position][0]) for each in network.inputs}
    state, resume = control(network, name, scope, given, inputs)

    streams = Table("rew_stream", unit.names.private(f"{name}_streams"))
    streams.add(*(_stream(network, stream) for stream in network.streams))
    accesses = Table("rew_access", unit.names.private(f"{name}_accesses"))
    tasks, frames = Table("rew_task_kind", unit.names.private(f"{name}_tasks")), list[_Frame]()
    for task, call in zip(network.tasks, step.calls, strict=True):
        frames.append(frame := _Frame.of(task))
        run = _runner(scope, step, given, task, call, frame)
        rows = (_access(network, access, frame) for access in task.accesses)
        row = unit.sites.address(task.span), run, accesses.add(*rows), len(task.reads), len(task.writes)
        tasks.add(braced(row))
    sizes = [
        (len(t.accesses), len(t.counters), f.links, f.bytes)
        for t, f in zip(network.tasks, frames, strict=True)
    ]
    room = map(max, zip((0, 0, 0, 0), *sizes, strict=True))
    heading = unit.sites.address(step.span), resume, streams.address, tasks.address
    whole = braced((*heading, len(network.streams), len(network.outputs), *room, is_light(unit.model, step)))
    table = unit.names.private(f"{name}_network")
    unit.helpers.append(
        described(
            f"{name}: its streams and its tasks",
            *(line for each in (streams, accesses, tasks) for line in each.definition()),
            cgen.Assign(f"static const rew_network {table}", whole),
        )
    )

    own, counters, results, threads = map(scope.fresh, ("given", "counters", "results", "threads"))
    published = list(_published(scope, parameters)) if unit.model.of(step).shares else []
    return [
        cgen.Assign(f"const {given} {own}", braced([v for p in parameters for v in scope.bound[p]] or [0])),
        *statements(f"{state} {counters}"),
        cgen.Assign(f"rew_link *const {results}[]", braced(scope.tree(root) for root in step.built)),
        cgen.Assign(f"int {threads}", f"rew_threads_for_network(cx, &{table})"),
        *([when(f"{threads} > 1", *published)] if published else []),
        scope.forward(f"rew_run_network(cx, &{table}, &{counters}.control, &{own}, {results}, {threads})"),
    ]


def is_light(model: Model, step: plan.Schedule) -> bool:
    """Whether each task is sure to cost less than it would to hand it to another thread."""
    reached = traverse.reached(model.procedures, (call.version for call in step.calls))
    summaries = (model.summaries[call.version] for call in step.calls)
    return not any(model.cycles[p.version] for p in reached) and not any(s.may_exhaust for s in summaries)


def _input(scope: Scope, wanted: Input, parameter: plan.Parameter) -> str:
    """The last C value of a window is its length."""
    own = f"given->{scope.bound[parameter][-1]}"
    is_vector = isinstance(parameter, plan.Root) and parameter.store.counted
    return f"rew_vector_length({own})" if wanted.is_length and is_vector else own


def _published(scope: Scope, parameters: Sequence[plan.Parameter]) -> Iterator[str]:
    """Any task may give the counted nodes of an argument another owner."""
    for root in (each for each in parameters if isinstance(each, plan.Root)):
        if root.store.counted:
            yield f"rew_publish({scope.tree(root)})"
        elif isinstance(store := root.store, ArrayStore) and store.trees and store.trees.counted:
            row, _, count = scope.bound[root]
            yield f"rew_publish_row({row}, {times(count, len(links(store.type.element)))})"


def _stream(network: Network, stream: Stream) -> str:
    kinds = {access.kind for _, access in network.accesses(stream)}
    read = bool(kinds - {"write"})
    shared = "peek" in kinds or (read and stream in network.outputs)
    return braced(
        (string(stream.name), len(links(stream.element)), record(stream.element).size, read, shared)
    )


def _access(network: Network, access: Access, frame: _Frame) -> str:
    stream = network.streams.index(access.stream)
    return braced((stream, access.count, *frame.starts[access], access.kind == "take"))


@dataclass(slots=True)
class _Frame:
    """Where a task has its elements while it runs: each access has some `links` and some `bytes`, in which
    they lie as in any array."""

    starts: dict[Access, tuple[int, int]] = field(default_factory=dict)
    links: int = 0
    bytes: int = 0

    @staticmethod
    def of(task: Task) -> _Frame:
        frame = _Frame()
        for access in task.accesses:
            frame.starts[access] = frame.links, frame.bytes
            frame.links += len(links(access.stream.element)) * access.count
            frame.bytes += -(-record(access.stream.element).size * access.count // _ALIGNMENT) * _ALIGNMENT
        return frame

    def parts(self, accesses: Sequence[Access]) -> Iterator[tuple[Part, int, str]]:
        """Each with the index of its first link, and the address of its bytes."""
        for access in accesses:
            element = access.stream.element
            type_: Type = Array(element, access.count, fixed=True) if access.burst else element
            (link, start), offsets = self.starts[access], iter(record(type_).offsets)
            for part in parts(type_):
                offset = next(offsets) if isinstance(part, Scalar) or is_inline(part) else 0
                yield part, link, f"(data + {start + offset})"
                link += len(links(part))


def _runner(scope: Scope, step: plan.Schedule, given: str, task: Task, call: plan.Call, frame: _Frame) -> str:
    """The order and the forms of the values are those of `paths/lower/calls/scheduled.py`."""
    passed = (argument.root if isinstance(argument, plan.Place) else argument for argument in call.arguments)
    arguments = ["cx", *(f"given->{v}" for each in passed if each in step.given for v in scope.bound[each])]
    arguments += (f"({c_type(counter.type)})counters[{n}]" for n, counter in enumerate(task.counters))
    for part, row, data in frame.parts(task.reads):
        if isinstance(part, Scalar):
            arguments.append(f"*{_cast(part, data)}")
        elif is_inline(part):
            length = str(part.capacity) if part.fixed else f"rew_bounded_length({data}, {part.capacity})"
            arguments += *[f"links + {row}"] * bool(links(part)), f"{data} + {first_element(part)}", length
        else:
            arguments.append(f"rew_detach(&links[{row}].link)")
    scalars = [] if task.writes else ["&unused"]
    for part, row, data in frame.parts(task.writes):
        if isinstance(part, Scalar):
            scalars.append(_cast(part, data))
        else:
            arguments += (
                [*[f"links + {row}"] * bool(links(part)), data]
                if is_inline(part)
                else [f"&links[{row}].link"]
            )
    body = statements(
        f"const {given} *given = (const {given} *)arguments",
        *[declare(c_type(BOOL), "unused")] * (not task.writes),
        *_cleared(task, frame),
        "(void)given, (void)counters, (void)links, (void)data",
        f"return {scope.unit.procedures[call.version]}({', '.join(arguments + scalars)})",
    )
    name = scope.unit.names.private(f"{step.name}_run_{task.index + 1}")
    declared = (
        "rew_call *cx",
        "const void *arguments",
        "const uint64_t *counters",
        "rew_word *links",
        "char *data",
    )
    scope.unit.helpers.append(Routine("", "rew_status", name, declared, body).definition("static"))
    return name


def _cleared(task: Task, frame: _Frame) -> list[str]:
    """A task leaves padding as it finds it, and the arrays of the constructors that it does not choose."""
    records = (access for access in task.writes if not isinstance(access.stream.element, Scalar))
    sizes = (
        (frame.starts[access][1], record(access.stream.element).size * access.count) for access in records
    )
    return [f"memset(data + {start}, 0, {size})" for start, size in sizes if size]


def _cast(type_: Scalar, address: str) -> str:
    return f"({pointer_to(c_type(type_))})(void *){address}"

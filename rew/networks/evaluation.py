"""A network in the reference evaluator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import cast

from rew.lang.errors import Fault
from rew.lang.interpret.evaluator import Schedule
from rew.lang.interpret.values import Value, parts
from rew.lang.source import Span
from rew.networks.network import Network, Stream
from rew.networks.order import Run, Stopped, Values


def inputs_of(network: Network, arguments: Sequence[Value]) -> Values:
    given = {each: arguments[each.position] for each in network.inputs}
    return {each: len(parts(v)) if each.is_length else int(cast(int, v)) for each, v in given.items()}


def evaluated(network: Network, arguments: Sequence[Value], at: Callable[[Span, Fault], Fault]) -> Schedule:
    run = Run[Value](network, inputs_of(network, arguments))
    outputs: dict[Stream, dict[int, Value]] = {stream: {} for stream in network.outputs}
    try:
        for job in run.jobs():
            if job is None:
                yield None
                continue
            task = job.task
            supplied: list[Value] = [job.counters[counter] for counter in task.counters]
            for access in task.reads:
                elements = run.read(job, access)
                supplied.append(elements if access.burst else elements[0])
            result = yield task.index, supplied
            for access, value in zip(
                task.writes, parts(result) if task.writes[1:] else [result], strict=False
            ):
                run.write(job, access, elements := list(parts(value)) if access.burst else [value])
                if access.stream in outputs:
                    outputs[access.stream].update(zip(job.positions(access), elements, strict=True))
    except Stopped as stopped:
        raise at(stopped.span, stopped.fault) from None
    arrays = [[written[position] for position in range(len(written))] for written in outputs.values()]
    return tuple(arrays) if arrays[1:] else arrays[0]

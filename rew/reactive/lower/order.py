"""An order for the steps of a tick in which trees and arrays can be updated in place.

A step *writes* if it gives a tree or an array that goes on into a memory. Every other step runs as soon as it
can, and a writer waits until it is the last to read what it reads. The update is then a last use, and a step
that faults will mostly find the state as it was.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from rew.lang.program import Variable
from rew.paths.trees import trees
from rew.reactive.check.causality import acyclic
from rew.reactive.lower.flatten import Flat, Step
from rew.reactive.lower.readings import has_tree_or_array


def ordered(node: Flat) -> list[Step]:
    """Raises `SpecError` for a cycle."""
    defining = {variable: step for step in node.steps for variable in step.defined}
    needs = {step: {defining[v]: None for v in step.reads if v in defining} for step in node.steps}
    causal = acyclic(needs, lambda step: (step.equation, step.within))
    writers = _writers(node, causal)
    sources = _sources(causal, writers)
    readers = Counter(source for step in causal for source in sources[step])
    position = {step: index for index, step in enumerate(node.steps)}
    waiting = {step: len(own) for step, own in needs.items()}
    users: defaultdict[Step, list[Step]] = defaultdict(list)
    for step, own in needs.items():
        for needed in own:
            users[needed].append(step)

    afterwards: dict[Step, set[Variable]] = {}  # What is read by the steps that need it, however indirectly.
    for step in reversed(causal):
        afterwards[step] = {source for user in users[step] for source in sources[user] | afterwards[user]}

    order: list[Step] = []
    ready = [step for step in node.steps if not waiting[step]]
    unfinished: set[Variable] = set()  # Trees and arrays on a slower clock. Its readers best follow at once.

    def urgency(step: Step) -> tuple[int, bool, bool, int]:
        """A writer has nothing to wait for if it cannot be the last reader, or gives no tree of that type."""
        rank = 0
        if step in writers:
            given = {tree for variable in step.defined for tree in trees(variable.type)}
            awaited = {v for v in sources[step] if readers[v] > 1 and not given.isdisjoint(trees(v.type))}
            rank = 1 if not awaited else 2 if awaited <= afterwards[step] else 3
        keeps_clock = bool(order and step.clock) and step.clock[:1] == order[-1].clock[:1]
        return rank, unfinished.isdisjoint(sources[step]), not keeps_clock, position[step]

    while ready:
        ready.remove(step := min(ready, key=urgency))
        order.append(step)
        readers.subtract(sources[step])
        unfinished.update(filter(has_tree_or_array, step.defined if step.clock else ()))
        for user in users[step]:
            waiting[user] -= 1
            ready += [user] * (not waiting[user])
    return order


def _writers(node: Flat, causal: list[Step]) -> set[Step]:
    """One that only gives a value another name writes nothing."""
    kept, found = {memory.next for memory in node.memories if has_tree_or_array(memory.next)}, set()
    for step in reversed(causal):
        if not kept.isdisjoint(step.defined):
            kept.update(filter(has_tree_or_array, step.reads))
            found.update([step] * (not step.renames))
    return found


def _sources(causal: Iterable[Step], writers: set[Step]) -> dict[Step, set[Variable]]:
    """The trees and arrays that each step reads, where what a reader gives stands for all that it may lie
    in."""
    inside: dict[Variable, set[Variable]] = {}
    sources = {}
    for step in causal:
        sources[step] = {
            source for v in filter(has_tree_or_array, step.reads) for source in inside.get(v) or [v]
        }
        if step not in writers:
            inside.update(dict.fromkeys(step.defined, sources[step]))
    return sources

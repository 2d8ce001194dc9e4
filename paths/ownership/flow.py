"""Where trees flow in the core language: which arguments a routine can use up, and where values end.

Both are advice. Lowering is right whatever they say; they decide how much it has to copy.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from rew.lang import program as source
from rew.lang.flatten import trees
from rew.lang.program import Pattern, Variable
from rew.lang.types import Product, Variant
from rew.paths.core import ir as core
from rew.paths.core.ir import Atom, Routine, Term
from rew.paths.cycles import cycles
from rew.paths.stores import Path

# One of the trees of a variable, which may be a tuple.
Slot: TypeAlias = tuple[Variable, int]
# A position in one of the trees of a routine's result.
Spot: TypeAlias = tuple[int, Path]


@dataclass(frozen=True, slots=True)
class Usage:
    """How a routine treats the trees of its parameters, which are counted across all of them."""

    routine: Routine
    cycle: tuple[str, ...]
    consumed: frozenset[int]

    @property
    def trees(self) -> tuple[Variant, ...]:
        return tuple(tree for parameter in self.routine.parameters for tree in trees(parameter.type))

    @property
    def targets(self) -> tuple[int, ...]:
        return _targets(self.routine)


def slots(*atoms: Atom) -> list[Slot]:
    named = (atom for atom in atoms if isinstance(atom, Variable))
    return [(variable, n) for variable in named for n in range(len(trees(variable.type)))]


def _targets(routine: Routine) -> tuple[int, ...]:
    return tuple(n for n, (owner, _) in enumerate(slots(*routine.parameters)) if owner is routine.target)


def aliased(operation: core.Pack | core.Item) -> list[Slot]:
    """The trees that the operation gives new names to."""
    if isinstance(operation, core.Pack):
        return slots(*operation.operands)
    assert isinstance(operation.whole.type, Product)
    before = sum(len(trees(item)) for item in operation.whole.type.items[: operation.index])
    return slots(operation.whole)[before : before + len(trees(operation.whole.type.items[operation.index]))]


def _placed(pattern: Pattern, spots: list[Spot]) -> Iterator[tuple[Pattern, list[Spot]]]:
    """Each part of a pattern that holds trees, and where they are, given where the pattern's own are."""
    if spots:
        yield pattern, spots
    match pattern:
        case source.Binding():
            yield from _placed(pattern.pattern, spots)
        case source.OrPattern():
            for alternative in pattern.alternatives:
                yield from _placed(alternative, spots)
        case source.TuplePattern(items=parts) | source.ConstructorPattern(fields=parts) if spots:
            counts = [len(trees(part.type)) for part in parts]
            if isinstance(pattern, source.ConstructorPattern):
                ((tree, path),) = spots
                spots = [(tree, (*path, child)) for child in range(sum(counts))]
            for part, count in zip(parts, counts, strict=True):
                yield from _placed(part, spots[:count])
                spots = spots[count:]


def _parts(case: core.Case, arm: core.Arm) -> Iterator[tuple[Pattern, list[tuple[Slot, Path]]]]:
    """As `_placed`, for an arm's pattern and in terms of the subject's own trees."""
    subject = slots(case.subject)
    for part, spots in _placed(arm.pattern, [(n, ()) for n in range(len(subject))]):
        yield part, [(subject[tree], path) for tree, path in spots]


def matched(case: core.Case, arm: core.Arm) -> Iterator[tuple[Slot, Slot, Path]]:
    """Each tree that an arm binds, the tree of the subject that it lies in, and its path there."""
    for part, places in _parts(case, arm):
        if isinstance(part, source.Binding):
            for slot, (subject, path) in zip(slots(arm.renamed[part.variable]), places, strict=True):
                yield slot, subject, path


def tested(case: core.Case, arm: core.Arm) -> Iterator[tuple[Slot, Path]]:
    """Each node of the subject whose constructor an arm names."""
    return (places[0] for part, places in _parts(case, arm) if isinstance(part, source.ConstructorPattern))


@dataclass(frozen=True, slots=True)
class _Origin:
    """The parameters' trees that a value has parts of; whether it is one of them; whether it is new."""

    parts: frozenset[int]
    whole: bool = False
    made: bool = False


def usages(routines: Mapping[str, Routine]) -> dict[str, Usage]:
    """A tree is consumed if parts of it can reach a result, or if the recursion replaces it as it goes."""
    cycle = cycles({name: dict.fromkeys(core.invoked(routine.body)) for name, routine in routines.items()})
    consumed = {name: set(_targets(routine)) for name, routine in routines.items()}
    passed_on: set[tuple[str, int]] = set()

    def walk(name: str, term: Term, origins: dict[Slot, _Origin]) -> None:
        while isinstance(term, core.Bind):
            results = slots(term.variable)
            match term.operation:
                case core.Build(operands=operands):
                    parts = frozenset[int]().union(*(origins[slot].parts for slot in slots(*operands)))
                    origins.update(dict.fromkeys(results, _Origin(parts, made=True)))
                case core.Pack() | core.Item():
                    origins.update(
                        zip(results, map(origins.__getitem__, aliased(term.operation)), strict=True)
                    )
                case core.Invoke(callee, operands):
                    for n, origin in enumerate(map(origins.__getitem__, slots(*operands))):
                        if callee in cycle[name] and origin.made and not routines[callee].normalizes:
                            consumed[callee].add(n)
                        if callee in cycle[name] and origin.whole:
                            passed_on.update((name, part) for part in origin.parts)
                        if n in consumed[callee] and not routines[name].normalizes:
                            consumed[name] |= origin.parts
                    origins.update(dict.fromkeys(results, _Origin(frozenset(), made=True)))
                case core.Nested(inner):
                    walk(name, inner, origins)
            term = term.body
        if isinstance(term, core.Yield) and not routines[name].normalizes:
            consumed[name].update(*(origins[slot].parts for slot in slots(term.value)))
        elif isinstance(term, core.Case):
            for arm in term.arms:
                for slot, subject, path in matched(term, arm):
                    origin = origins[subject]
                    origins[slot] = _Origin(origin.parts, made=origin.made) if path else origin
                for inner in arm.terms:
                    walk(name, inner, origins)

    def settle() -> None:
        count = None
        while count != (count := sum(map(len, consumed.values()))):
            for name in cycle:
                given = enumerate(slots(*routines[name].parameters))
                walk(name, routines[name].body, {slot: _Origin(frozenset({n}), True) for n, slot in given})

    settle()
    # A routine that takes a tree apart and builds another of its type can do so in the same memory.
    for name, routine in routines.items():
        given = [tree for parameter in routine.parameters for tree in trees(parameter.type)]
        for result in trees(routine.result):
            alike = [n for n, tree in enumerate(given) if tree is result]
            if consumed[name].isdisjoint(alike):
                consumed[name].update([n for n in alike if (name, n) not in passed_on][:1])
    settle()
    return {
        name: Usage(routine, cycle[name], frozenset(consumed[name])) for name, routine in routines.items()
    }


@dataclass(frozen=True, slots=True)
class Destinations:
    """Where in the result each tree is likely to end. Of several arms the last, the usual one, counts."""

    usages: Mapping[str, Usage]
    _found: dict[Term, Mapping[Slot, Spot]] = field(default_factory=dict)

    def of(self, term: Term) -> Mapping[Slot, Spot]:
        if term not in self._found:
            self._found[term] = {
                slot: spot for slot, spot in self._find(term).items() if slot[0] in term.extent.free
            }
        return self._found[term]

    def _find(self, term: Term) -> dict[Slot, Spot]:
        spots: dict[Slot, Spot] = {}
        match term:
            case core.Yield(value):
                spots = {slot: (n, ()) for n, slot in enumerate(slots(value))}
            case core.Case(_, arms):
                for arm in arms:
                    own = dict(self.of(arm.body))
                    for slot, subject, path in matched(term, arm):
                        if slot in own:
                            tree, end = own[slot]
                            above = len(end) - len(path)
                            if above >= 0 and end[above:] == path:
                                own.setdefault(subject, (tree, end[:above]))
                    spots |= own
            case core.Bind(variable, operation, body):
                spots = dict(self.of(body))
                for n, slot in enumerate(slots(variable)):
                    if slot in spots:
                        tree, end = spots[slot]
                        for operand, path in self._feeding(operation, n):
                            spots.setdefault(operand, (tree, end + path))
        return spots

    def _feeding(self, operation: core.Operation, n: int) -> Iterator[tuple[Slot, Path]]:
        """The operands that become part of the operation's `n`th tree."""
        match operation:
            case core.Build(operands=operands):
                yield from ((slot, (child,)) for child, slot in enumerate(slots(*operands)))
            case core.Pack() | core.Item():
                yield aliased(operation)[n], ()
            case core.Invoke(callee, operands):
                usage = self.usages[callee]
                result = trees(usage.routine.result)[n]
                alike = [k for k in (*usage.targets, *sorted(usage.consumed)) if usage.trees[k] is result]
                yield from ((slots(*operands)[k], ()) for k in list(dict.fromkeys(alike))[n : n + 1])

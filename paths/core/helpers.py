"""Which calls are inlined.

A helper is, so that `node(node(a, x, b), y, c)` becomes one set of moves and `f(l) + square(x)` is seen to
be a sum, and so that to extract a helper changes no cost. Plain code that is not in a recursion has nothing
to gain by that, and is left to the C compiler.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from rew.lang import program as source
from rew.lang.flatten import TreeType
from rew.lang.program import Expression, Function, Pattern
from rew.lang.types import Array
from rew.paths.core.ir import subpatterns
from rew.paths.cycles import cycles
from rew.paths.trees import trees

# In operations, with its own helpers inlined. Without a bound, each level of helpers could double the code.
LARGEST_HELPER = 400
TRIVIAL_HELPER = 4  # One of this size is no more code than its call.

_Looping = source.Loop | source.Comprehension | source.SortBy


@dataclass(frozen=True, slots=True)
class Helpers:
    """`sizes` has the helpers that do not recurse. `pieces` has, for each member of a recursion, the other
    members that are inlined into it. `kept` are the constant arrays that have to be computed."""

    definitions: Mapping[str, Function]
    calls: Mapping[str, list[str]]
    cycles: Mapping[str, tuple[str, ...]]
    sizes: Mapping[str, int]
    pieces: Mapping[str, frozenset[str]]
    kept: frozenset[str]
    with_trees: frozenset[str]

    def is_inlined(self, callee: str, into: str) -> bool:
        if callee not in self.sizes:
            return callee != into and callee in self.pieces.get(into, ())
        matters = self.cycles[into] or callee in self.with_trees or into in self.with_trees
        return bool(matters) or self.sizes[callee] == 1


def helpers(definitions: Mapping[str, Function], largest: int = LARGEST_HELPER) -> Helpers:
    parts = {name: list(source.subexpressions(function.body)) for name, function in definitions.items()}
    calls = {name: [p.function for p in own if isinstance(p, source.Call)] for name, own in parts.items()}
    arrays = (name for name, f in definitions.items() if not f.parameters and isinstance(f.result, Array))
    tables = {
        name: _is_table(definitions[name].body) for name in arrays if not _is_whole_body(definitions[name])
    }
    sizes, pieces = dict[str, int](), dict[str, frozenset[str]]()
    kept = frozenset(name for name, is_table in tables.items() if not is_table)
    with_trees = frozenset(name for name, function in definitions.items() if _has_trees(function))
    found = Helpers(definitions, calls, cycles(calls), sizes, pieces, kept, with_trees)
    expanded: dict[str, int] = {}
    computed: set[str] = set()  # those that call something which is not a helper
    for name, cycle in found.cycles.items():
        function = definitions[name]
        expanded[name] = sum(map(_is_operation, parts[name])) + sum(
            sizes.get(callee, 1) for callee in calls[name]
        )
        loops = any(isinstance(part, _Looping) for part in parts[name])
        if loops or any(callee not in sizes or callee in computed for callee in calls[name]):
            computed.add(name)
        constant = (
            not function.parameters and name not in with_trees and name in computed
        ) or name in kept  # is computed once
        expanded[name] = 1 if tables.get(name) else expanded[name]
        if expanded[name] <= largest and not (cycle or constant or _is_whole_body(function)):
            sizes[name] = max(expanded[name], 1)
    for cycle in {cycle[0]: cycle for cycle in found.cycles.values() if cycle[1:]}.values():
        pieces |= _pieces(found, cycle, expanded, largest)
    return found


def _pieces(
    found: Helpers, cycle: tuple[str, ...], expanded: Mapping[str, int], largest: int
) -> dict[str, frozenset[str]]:
    """A member that only one other calls is a piece of that one, unless it is the recursion's step for a
    type of its own. Of two that call each other either may be the piece, so each is inlined into the
    other."""
    definitions, members = found.definitions, set(cycle)
    sites = Counter((callee, name) for name in cycle for callee in found.calls[name] if callee in members)
    callers = Counter(callee for callee, _ in sites)
    caller_of = {
        callee: name
        for callee, name in sites
        if callers[callee] == 1 and _has_trees(own := definitions[callee]) and not _is_whole_body(own)
        if not _is_step_for_another_type(own, definitions[name])
    }
    pieces: dict[str, set[str]] = {}
    for piece in caller_of:
        chain, size = [piece], 0
        while (outer := caller_of.get(chain[-1])) and outer not in chain and size <= largest:
            size = sites[chain[-1], outer] * (size + expanded[chain[-1]])
            chain.append(outer)
        if size <= largest:
            for owner in chain[-1:] if chain[-1] not in caller_of else chain[1:] * (len(chain) <= 3):
                pieces.setdefault(owner, set()).add(piece)
    return {name: frozenset(own) for name, own in pieces.items()}


def _given(function: Function) -> list[TreeType]:
    return [tree for parameter in function.parameters for tree in trees(parameter.type)]


def _is_step_for_another_type(function: Function, caller: Function) -> bool:
    given = _given(function)
    return len(given) == 1 and given[0] not in _given(caller) and trees(function.result) in ((), (given[0],))


def _has_trees(function: Function) -> bool:
    return bool(_given(function) or trees(function.result))


def _is_table(array: Expression) -> bool:
    """Whether it lists plain literals, which are static data wherever they stand."""
    _, *items = source.subexpressions(array)
    literal = source.Constant | source.Tuple | source.Construct
    return isinstance(array, source.ArrayOf) and all(
        isinstance(p, literal) and not trees(p.type) for p in items
    )


def _is_whole_body(function: Function) -> bool:
    """Whether its body cannot stand inside another."""
    return isinstance(function.body, source.Normalize | source.Scheduled)


def _is_operation(expression: Expression) -> bool:
    if isinstance(expression, source.Match):
        return not is_let(expression)
    return not isinstance(expression, source.Use | source.Constant | source.Call)


def _only_names(pattern: Pattern) -> bool:
    naming = isinstance(pattern, source.Binding | source.TuplePattern | source.Wildcard)
    return naming and all(map(_only_names, subpatterns(pattern)))


def is_let(match: source.Match) -> bool:
    """Whether a match only gives names."""
    return len(match.clauses) == 1 and not match.clauses[0].guard and _only_names(match.clauses[0].pattern)

"""The parts of a formula that only read one tree or array, as functions of their own.

`size(new) - size(old)` needs the tree from before an update and from after it, and so a copy. Once each call
is a step of its own, one can run before the update and the other after it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from rew.lang import program
from rew.lang.program import Binding, Clause, Expression, Function, Use, Variable, Wildcard, subexpressions
from rew.lang.types import Arrow
from rew.paths.core.helpers import is_let
from rew.paths.core.ir import bound
from rew.paths.trees import trees


@dataclass(frozen=True, slots=True)
class Split:
    """The `rest` takes what each reading gives, as that one's variable."""

    readings: Mapping[Variable, Function]
    rest: Function


def has_tree_or_array(value: Variable | Expression) -> bool:
    """Whether a copy of it costs more than a few scalars."""
    return bool(trees(value.type))


def split(formula: Function, definitions: Mapping[str, Function]) -> Split:
    """A tree is read apart only if nothing else in the formula needs it."""
    trees_read = set(filter(has_tree_or_array, formula.parameters))
    if len(trees_read) < 2 or _acts(formula, definitions):
        return Split({}, formula)
    attempt = _split(formula, trees_read)
    freed = trees_read.difference(attempt.rest.parameters)
    return _split(formula, freed) if freed else Split({}, formula)


def _split(formula: Function, apart: set[Variable]) -> Split:
    readings: dict[Variable, Function] = {}

    def function(part: str, body: Expression) -> Function:
        used = _used(body)
        parameters = tuple(each for each in (*formula.parameters, *readings) if each in used)
        return program.ordinary(f"{formula.name[:-1]}, {part})", parameters, body, formula.span)

    def ahead(variable: Variable, value: Expression) -> Use:
        readings[variable] = function(f"part {len(readings) + 1}", value)
        return Use(value.type, value.span, variable)

    def visit(node: Expression, local: frozenset[Variable]) -> Expression:
        used = _used(node)
        trees_read = {each for each in formula.parameters if each in used and has_tree_or_array(each)}
        if not trees_read & apart:
            return node
        if len(trees_read) == 1 and not has_tree_or_array(node) and not used & local:
            return ahead(Variable("", node.type), node)
        match node:  # A reading may need what a `let` names, which must then be computed ahead too.
            case program.Match(clauses=(Clause(Binding(variable=named, pattern=Wildcard()), None, body),)):
                if not has_tree_or_array(named) and not _used(node.subject) & local:
                    ahead(named, visit(node.subject, local))
                    return visit(body, local)
        return _with_certain_parts(node, local, visit)

    return Split(readings, function("rest", visit(formula.body, frozenset())))


def _with_certain_parts(
    node: Expression,
    local: frozenset[Variable],
    change: Callable[[Expression, frozenset[Variable]], Expression],
) -> Expression:
    """Changes the parts that are evaluated whenever the whole is. `local` are the names of the `let`s."""

    def each(parts: Iterable[Expression]) -> tuple[Expression, ...]:
        return tuple([change(part, local) for part in parts])

    match node:
        case program.Call():
            return replace(node, arguments=each(node.arguments))
        case program.Primitive():
            return replace(node, operands=each(node.operands))
        case program.Construct():
            return replace(node, fields=each(node.fields))
        case program.Tuple() | program.ArrayOf():
            return replace(node, items=each(node.items))
        case program.Convert():
            return replace(node, value=change(node.value, local))
        case program.If():
            return replace(node, condition=change(node.condition, local))
        case program.Match(clauses=(only,)) if is_let(node):
            subject, body = change(node.subject, local), change(only.body, local.union(bound(only.pattern)))
            return replace(node, subject=subject, clauses=(replace(only, body=body),))
        case program.Match():
            return replace(node, subject=change(node.subject, local))
    return node


def _used(node: Expression) -> set[Variable]:
    return {part.variable for part in subexpressions(node) if isinstance(part, Use)}


def _acts(function: Function, definitions: Mapping[str, Function]) -> bool:
    """Whether it may call an `extern` that is not pure, whose calls must keep their order."""
    nodes = (node for own in program.reached(function, definitions) for node in subexpressions(own.body))
    called = (node.callee.type for node in nodes if isinstance(node, program.OutsideCall))
    return any(isinstance(arrow, Arrow) and not arrow.pure for arrow in called)

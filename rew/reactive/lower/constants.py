"""Values that are known before the first tick."""

from __future__ import annotations

from collections.abc import Mapping

from rew.emit.tables.schema import smallest
from rew.lang import program
from rew.lang.check.built_ins import ARRAY_OPERATORS
from rew.lang.check.types.storage import has_room
from rew.lang.flatten import dependencies
from rew.lang.program import Expression, Function, subexpressions
from rew.lang.source import Span
from rew.lang.types import BOOL, Array, Product, Scalar, Type, Variant
from rew.paths.builder import Builder
from rew.paths.core.ir import DIVISIONS, subpatterns


def cannot_fail(function: Function, definitions: Mapping[str, Function]) -> bool:
    """Whether it surely ends, with no fault but for want of room, and with nothing that the outside sees."""
    verdicts: dict[str, bool] = {}

    def holds(name: str, body: Expression) -> bool:
        if name not in verdicts:
            verdicts[name] = False  # For a recursion.
            verdicts[name] = all([is_safe(node) for node in subexpressions(body)])  # noqa: C419
        return verdicts[name]

    def is_safe(node: Expression) -> bool:
        match node:
            case program.Call(function=name):
                return holds(name, definitions[name].body)
            case program.Primitive(operator=operator, type=type_) if operator in DIVISIONS:
                divisor = node.operands[1]
                is_float = isinstance(type_, Scalar) and not type_.is_integer
                return is_float or (isinstance(divisor, program.Constant) and divisor.value != 0)
            case program.Primitive(operator=operator):
                return operator not in ARRAY_OPERATORS or operator in ("len", "push", "concat")
            case program.Convert(type=Array() as wanted, value=program.Node(type=Array() as found)):
                return wanted.element == found.element and has_room(wanted, found)
            case program.Match(clauses=[*_, last]):
                return not last.guard and _always_matches(last.pattern)
            case program.Comprehension():
                return _always_matches(node.each.pattern)
        return isinstance(
            node,
            program.Constant | program.Use | program.Construct | program.Tuple | program.ArrayOf | program.If,
        )

    return holds(function.name, function.body)


def _always_matches(pattern: program.Pattern) -> bool:
    is_naming = isinstance(pattern, program.Wildcard | program.Binding | program.TuplePattern)
    return is_naming and all(map(_always_matches, subpatterns(pattern)))


def least_value(type_: Type, span: Span) -> Expression:
    """One that stands where there is none yet, and may be saved and loaded like any other."""
    make = Builder(span)
    match type_:
        case Scalar():
            return make.number(False if type_ == BOOL else 0.0 if type_.kind == "float" else 0, type_)
        case Product(items):
            return make.pack(*(least_value(item, span) for item in items))
        case Array(element, int() as count, fixed=True):
            each = program.Each(make.anything(make.number(0).type), make.number(0), make.number(count))
            return program.Comprehension(type_, span, each, None, least_value(element, span))
        case Array():
            return program.ArrayOf(type_, span, ())
        case Variant() if (
            first := smallest(dependencies(type_)).get(type_) if type_.is_tree else type_.constructors[0]
        ):
            fields = tuple(least_value(field.type, span) for field in first.fields)
            return program.Construct(type_, span, first, fields)
    return program.Unset(type_, span)

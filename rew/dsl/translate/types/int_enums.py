"""A member of an `IntEnum` is a constructor where its class is wanted, and its number where a number is.

Only types tell which, so the functions are inferred once with such variants allowed as numbers. Each use as
a number is then written out, and the checker sees an ordinary program.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from enum import Enum
from typing import TypeVar, cast

from rew.dsl.translate.registry import Registry
from rew.lang import syntax
from rew.lang.check.infer.expressions import infer
from rew.lang.check.scope import Globals
from rew.lang.check.signatures import Signatures
from rew.lang.check.types.declarations import Declarations
from rew.lang.diagnostics import Diagnostic
from rew.lang.namespaces import Namespaces
from rew.lang.source import Span

_T = TypeVar("_T")
_Classes = Mapping[syntax.Node, type[Enum]]


def with_numbers(
    variants: Sequence[syntax.Variant], functions: Sequence[syntax.Definition], registry: Registry
) -> list[syntax.Definition]:
    """The functions without `registry.members`. A class that is still a variant is noted in the registry."""
    numbers = _used_as_numbers(variants, functions, registry)
    return [
        replace(f, body=_rewritten(f.body, numbers, registry)) if isinstance(f, syntax.Function) else f
        for f in functions
    ]


def _used_as_numbers(
    variants: Sequence[syntax.Variant], functions: Sequence[syntax.Definition], registry: Registry
) -> _Classes:
    report: list[Diagnostic] = []  # The checker finds again whatever is still wrong afterwards.
    classes = {registry.type_name(class_): class_ for class_ in registry.int_enums}
    stand_ins = [
        syntax.Variant(
            syntax.Name(span := registry.int_enums[class_], name),
            tuple(syntax.Constructor(registry.member(member, span), ()) for member in class_),
        )
        for name, class_ in classes.items()
    ]
    others = (variant for variant in variants if variant.name.text not in classes)
    definitions = [*stand_ins, *others, *functions]
    types = Declarations(definitions, Namespaces({}, definitions), "bfs", report)
    signatures = Signatures(functions, types, report)
    globals_ = Globals(types, signatures.declared, numbered=classes.keys())
    found = (infer(symbol, globals_, report).numbers for symbol in signatures.symbols)
    return {node: classes[variant.name] for numbers in found for node, variant in numbers.items()}


def _rewritten(part: _T, numbers: _Classes, registry: Registry) -> _T:
    if isinstance(part, tuple):
        return cast(_T, tuple([_rewritten(item, numbers, registry) for item in part]))
    if isinstance(part, syntax.Each):
        return cast(_T, syntax.Each(*_rewritten((part.pattern, part.source, part.stop), numbers, registry)))
    return cast(_T, _node(part, numbers, registry)) if isinstance(part, syntax.Node) else part


def _node(node: syntax.Node, numbers: _Classes, registry: Registry) -> syntax.Node:
    match node:
        case syntax.Construct() | syntax.ConstructorPattern() if node.name.text in registry.members:
            member = registry.members[node.name.text]
            if node in numbers:
                return syntax.Constant(node.span, int(member.value))
            return replace(node, name=registry.constructor(member, node.span))
        case syntax.Select(key="value") if node.value in numbers:
            return _node(node.value, numbers, registry)
    parts = {field.name: _rewritten(getattr(node, field.name), numbers, registry) for field in fields(node)}
    whole = replace(node, **parts)
    if node not in numbers:
        return whole
    clauses = tuple(_clause(member, node.span, registry) for member in numbers[node])
    return syntax.Match(node.span, "match", cast(syntax.Expression, whole), clauses)


def _clause(member: Enum, span: Span, registry: Registry) -> syntax.Clause:
    pattern = syntax.ConstructorPattern(span, registry.constructor(member, span), ())
    return syntax.Clause(span, pattern, None, syntax.Constant(span, int(member.value)))

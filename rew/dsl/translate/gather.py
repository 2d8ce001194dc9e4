"""From some Python functions and types to the checked program of all that they reach."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, get_origin

from rew.dsl.definition import Definition
from rew.dsl.translate.analysis.declared import Declared
from rew.dsl.translate.analysis.facts import Fact, Product
from rew.dsl.translate.functions import FunctionReader
from rew.dsl.translate.library.routines import ROUTINES
from rew.dsl.translate.patterns import with_python_case
from rew.dsl.translate.registry import Registry
from rew.dsl.translate.types.annotations import REFUSED, Annotations
from rew.dsl.translate.types.int_enums import with_numbers
from rew.dsl.translate.types.variants import class_name, constructors_of, variant, with_nullable
from rew.frontend import finished
from rew.lang import syntax
from rew.lang.check.checker import Checked, check
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.limits import with_deep_stack
from rew.lang.program import Normalize, Program
from rew.lang.source import Span
from rew.lang.spelling import spelled
from rew.lang.types import Layout, Variant


@dataclass(frozen=True, slots=True)
class Gathered:
    checked: Checked
    classes: Mapping[str, type | Enum]
    externs: Mapping[str, object]
    reached: frozenset[Definition]


def gather(
    roots: Sequence[Definition | type],
    layout: Layout,
    aliases: Mapping[str, Any] | None = None,
    for_proofs: bool = False,
) -> Gathered:
    """Raises `SpecError`. The roots are named first, so they keep their Python names. `aliases` name
    instances of generic classes."""
    return with_deep_stack(_gather, roots, layout, aliases or {}, for_proofs)


def matrices_of(definition: Definition, span: Span) -> tuple[bool, ...]:
    """Whether each item of the result is a matrix, if any is."""

    def items(fact: Fact) -> list[bool]:
        return (
            [each for part in fact.parts for each in items(part)]
            if fact.class_ is Product
            else [fact.is_matrix]
        )

    found = items(Declared().signature(definition, span)["return"])
    return tuple(found) if any(found) else ()


def _gather(
    roots: Sequence[Definition | type], layout: Layout, aliases: Mapping[str, Any], for_proofs: bool
) -> Gathered:
    registry, declared = Registry(), Declared()
    for root in roots:
        if isinstance(root, Definition):
            registry.function(root, registry.file(root.site).line_span(root.site.line))
        else:
            registry.variant(root, class_name(root, None, registry).span)
    variants: list[syntax.Variant] = []
    functions: list[syntax.Definition] = []
    for name, annotation in aliases.items():
        span = class_name(get_origin(annotation), None, registry).span
        functions.append(
            syntax.Alias(syntax.Name(span, name), Annotations(registry, {}).read(annotation, span))
        )
    repeating: list[syntax.Function] = []
    classes: dict[str, type | Enum] = {}
    externs: dict[str, object] = {}

    def translate_pending() -> None:
        while registry.pending:
            reached, mention = registry.pending.popleft()
            if not isinstance(reached, Definition):
                variants.append(variant(reached, mention, registry))
                classes.update(constructors_of(reached))
                continue
            reader = FunctionReader(reached, registry, declared)
            functions.append(function := reader.read())
            if reached.kind == "extern":
                externs[reader.name.text] = reached.function
            elif reader.repeats_conditions and isinstance(function, syntax.Function):
                repeating.append(function)

    translate_pending()
    if registry.int_enums:
        functions = with_numbers(with_nullable(variants), functions, registry)
        translate_pending()
    has_effects = any(isinstance(other, syntax.Extern) and not other.pure for other in functions)
    for function in repeating:
        _check_repeatable(function, has_effects, registry)
    # In order of name, a type is stored alike in every program that holds it.
    variants.sort(key=lambda definition: definition.name.text)
    definitions = [*with_nullable(variants), *functions, syntax.Broken(frozenset([REFUSED]))]
    try:
        checked = finished(
            lambda with_generics: check(
                definitions, layout, reported=registry.report, with_generics=with_generics
            ),
            for_proofs,
        )
    except SpecError as error:
        raise SpecError([with_python_case(said, classes) for said in error.diagnostics]) from None
    checked = replace(checked, warnings=tuple(with_python_case(said, classes) for said in checked.warnings))
    _refuse_rules_on_none(checked.program)
    own = {registry.functions[routine] for routine in ROUTINES.values() if routine in registry.functions}
    public = dict(checked.program.functions)
    helpers = {name: public.pop(name) for name in sorted(own)}
    helpers |= checked.program.helpers
    checked = replace(checked, program=replace(checked.program, functions=public, helpers=helpers))
    return Gathered(checked, classes, externs, frozenset(registry.functions))


def _refuse_rules_on_none(program: Program) -> None:
    for function in program.definitions.values():
        if (
            isinstance(function.body, Normalize)
            and isinstance(type_ := function.result, Variant)
            and type_.absent
        ):
            name = spelled(type_, function.span)
            message = f"a `{name}` may be `None`, by which a `normalize` says that no rule applies"
            raise SpecError(
                [Diagnostic(message, function.span, "give the type a constructor for an empty subtree")]
            )


def _check_repeatable(function: syntax.Function, has_effects: bool, registry: Registry) -> None:
    """Outside effects would show that a `normalize` first finds whether it hits, and then the result."""
    impure = [
        p for p in function.parameters or () if isinstance(p.type, syntax.ArrowType) and not p.type.pure
    ]
    if impure or has_effects:
        message = "with outside effects, a `normalize` may return its argument only after all of its rules"
        hint = (
            "write one `match` on the argument, with each condition as a guard: `case pattern if condition:`"
        )
        registry.error(message, function.name.span, hint)

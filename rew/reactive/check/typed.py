"""The types of a node, from the ordinary checker.

The checker is given one function for the node: a loop with a `let` for each equation, which carries what each
`fby` holds. So inference, and the search for the least storage of each array, work as they do for any loop.
The typed expressions are then taken out again, each as a function of the variables that it reads.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rew.lang import program, syntax
from rew.lang.diagnostics import Diagnostic, alternatives
from rew.lang.program import Expression, Function, Program, Variable
from rew.lang.types import BOOL, Variant
from rew.paths.builder import Builder
from rew.paths.core.ir import bound
from rew.reactive import ir
from rew.reactive.ir import Clock, Equation, Equations, Formula, Stream


def stand_in(node: syntax.ReactiveNode, body: syntax.Expression | None = None) -> syntax.Function:
    """The function that the checker sees. Without a `body` it is only there for its callers."""
    span, outputs = node.name.span, tuple(output.type for output in node.outputs)
    result = outputs[0] if len(outputs) == 1 else syntax.TupleType(span, outputs)
    result = result if outputs else syntax.Name(span, "bool")
    return syntax.Function(
        node.name, node.inputs, result, body or syntax.Unset(span), node.attributes, node.doc
    )


def as_loop(node: Equations, order: Sequence[Equation]) -> syntax.Expression:
    span, delays = node.definition.name.span, [each for each in order if isinstance(each, ir.Delay)]
    carried = [_name(each.defined[0], "#") for each in delays]
    nexts = [_either(_annotated(each.later, each.type), _name(each.defined[0])) for each in delays]
    padding = syntax.Constant(span, True), syntax.Constant(span, True)  # A tuple has at least two items.
    whole: syntax.Expression = syntax.Tuple(span, (*nexts, *padding))
    for pattern, value in reversed([*map(_definition, order), *_afterwards(node)]):
        whole = _let(pattern, value, whole)
    pattern = syntax.TuplePattern(span, (*carried, syntax.Wildcard(span), syntax.Wildcard(span)))
    loop = syntax.Loop(span, None, pattern, syntax.Unset(span), syntax.Constant(span, False), whole)
    return _let(syntax.Wildcard(span), loop, syntax.Unset(span))


def _definition(equation: Equation) -> tuple[syntax.Pattern, syntax.Expression]:
    span, names = equation.span, [_name(stream) for stream in equation.defined]
    match equation:
        case ir.Definition():
            return equation.pattern, _annotated(equation.value, equation.type)
        case ir.Delay():
            value = _either(equation.first.expression, _name(equation.defined[0], "#"))
            return names[0], syntax.Annotated(span, value, equation.type) if equation.type else value
        case ir.Instance():  # Its inputs come afterwards, since they may need its outputs.
            call = syntax.Call(
                span, replace(equation.name), tuple(syntax.Unset(span) for _ in equation.arguments)
            )
            return names[0] if len(names) == 1 else syntax.TuplePattern(span, tuple(names)), call
        case ir.Periodic():
            return names[0], syntax.Constant(span, True)


def _afterwards(node: Equations) -> Iterator[tuple[syntax.Pattern, syntax.Expression]]:
    for instance in node.instances:
        span, arguments = instance.span, tuple(argument.expression for argument in instance.arguments)
        yield syntax.Wildcard(span), syntax.Call(span, instance.name, arguments)
        if instance.restart:
            yield (
                syntax.Wildcard(span),
                syntax.Operation(span, "not", "every", (instance.restart.expression,)),
            )
    yield from ((syntax.Wildcard(output.shape.span), output.expression) for output in node.outputs)


def _name(stream: Stream, mark: str = "") -> syntax.Name:
    return syntax.Name(stream.span, stream.name + mark)


def _annotated(formula: Formula, type_: syntax.Type | None) -> syntax.Expression:
    return syntax.Annotated(formula.shape.span, formula.expression, type_) if type_ else formula.expression


def _either(then: syntax.Expression, otherwise: syntax.Expression) -> syntax.Expression:
    return syntax.If(then.span, syntax.Constant(then.span, True), then, otherwise)


def _let(pattern: syntax.Pattern, value: syntax.Expression, body: syntax.Expression) -> syntax.Expression:
    return syntax.Match(value.span, "let", value, (syntax.Clause(pattern.span, pattern, None, body),))


def typed(
    node: Equations,
    order: Sequence[Equation],
    clocks: Mapping[Stream | Equation | Formula, Clock],
    head: Function,
) -> ir.Typed:
    """`head` is what the checker has made of the `stand_in` with the body `as_loop`."""
    assert isinstance(head.body, program.Match) and isinstance(head.body.subject, program.Loop)
    rest: Expression = head.body.subject.next
    variables, values = dict(zip(node.inputs, head.parameters, strict=True)), dict[Formula, Expression]()

    def next_let() -> tuple[program.Pattern, Expression]:
        nonlocal rest
        assert isinstance(rest, program.Match)
        pattern, value, rest = rest.clauses[0].pattern, rest.subject, rest.clauses[0].body
        return pattern, value

    for equation in order:
        pattern, value = next_let()
        by_name = {variable.name: variable for variable in bound(pattern)}
        variables.update((stream, by_name[stream.name]) for stream in equation.defined)
        if isinstance(equation, ir.Definition):
            values[equation.value] = _defining(pattern, value, [variables[each] for each in equation.defined])
        elif isinstance(equation, ir.Delay):
            values[equation.first] = _then(value)
    for instance in node.instances:
        call = next_let()[1]
        assert isinstance(call, program.Call)
        values.update(zip(instance.arguments, call.arguments, strict=True))
        if instance.restart:
            negation = next_let()[1]
            assert isinstance(negation, program.Primitive)
            values[instance.restart] = negation.operands[0]
    values.update((output, next_let()[1]) for output in node.outputs)
    assert isinstance(rest, program.Tuple)
    delays = (equation for equation in order if isinstance(equation, ir.Delay))
    for delay, carried in zip(delays, rest.items, strict=False):
        values[delay.later] = _then(carried)

    functions = {
        formula: program.ordinary(
            name, tuple(variables[each] for each in formula.reads), values[formula], head.span
        )
        for formula, name in _function_names(node, head.name)
    }
    types = {stream: variable.type for stream, variable in variables.items()}
    return ir.Typed(node, head, clocks, types, functions)


def _function_names(node: Equations, prefix: str) -> Iterator[tuple[Formula, str]]:
    """They show in the C. `f (y: 2)` is the second expression of the equation for `y`."""
    counts = Counter[str]()
    owned = [(each.defined[:1], formula) for each in node.equations for formula in ir.formulas(each)]
    for streams, formula in (*owned, *((output.reads, output) for output in node.outputs)):
        name = next((stream.name for stream in streams if stream.is_named), "expression")
        counts[name] += 1
        yield formula, f"{prefix} ({name}: {counts[name]})"


def _defining(pattern: program.Pattern, value: Expression, variables: Sequence[Variable]) -> Expression:
    if isinstance(pattern, program.Binding) and isinstance(pattern.pattern, program.Wildcard):
        return value
    make = Builder(pattern.span)
    return make.bind(
        pattern, value, make.pack(*map(make.use, variables)) if variables else make.number(True, BOOL)
    )


def _then(either: Expression) -> Expression:
    assert isinstance(either, program.If)
    return either.then


def missing_arms(node: Equations, checked: Program) -> Iterator[Diagnostic]:
    """A `match` may miss a case, but a `merge` would then be neither present nor absent."""
    pending = [formula.shape for equation in node.equations for formula in ir.formulas(equation)]
    for shape in pending:
        match shape:
            case ir.Sampled():
                pending.append(shape.value)
            case ir.Operands():
                pending += shape.parts
            case ir.Merged():
                pending += shape.arms.values()
                missing = (c for c in _cases(next(iter(shape.arms)), checked) if c not in shape.arms)
                if listed := alternatives(f"`{ir.spelled_case(case)}`" for case in missing):
                    hint = "it needs one for each constructor, and none of those may have fields"
                    yield Diagnostic(f"this `merge` has no arm for {listed}", shape.span, hint)


def _cases(one: ir.Case, checked: Program) -> Sequence[ir.Case]:
    variants: Sequence[Variant] = list(checked.variants.values())
    families = ([constructor.qualified for constructor in variant.constructors] for variant in variants)
    return (True, False) if isinstance(one, bool) else next(cases for cases in families if one in cases)

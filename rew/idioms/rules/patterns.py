"""The first side of a rule, to a clause of a REW rule set."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from rew.idioms import terms as t
from rew.idioms.c.expressions import Expressions
from rew.idioms.c.nodes import Kind
from rew.idioms.c.printing import Printer
from rew.idioms.c.statements import Statements
from rew.idioms.c.text import Text
from rew.idioms.c.tree import integer_limits
from rew.idioms.engine import canonical_of, variables_of
from rew.idioms.rules.rule import Idiom, Parameter
from rew.idioms.rules.sides import Side, parameters
from rew.idioms.terms import Condition, Refusal, Step, Term, parts
from rew.lang.source import Span

_RULE_SET = """\
use shapes

// The first rule from this number on that has the shape.
first_rule (s : shape, least : int) : int = match s {{
{clauses}
  | _ -> -1
}}

every_rule (s : shape, spelling : int, least : int, found : [hit]) : [hit] =
  let rule = first_rule(s, least) in
  if rule < 0 then found else every_rule(s, spelling, rule + 1, push(found, Hit(rule, spelling)))

hits_of (all : shapes) : hits =
  let Shapes(each) = all in
  Hits(for i in 0 .. len(each) with found = [] {{ every_rule(each[i], i, 0, found) }})
"""


def rule_set(idioms: Sequence[Idiom]) -> str:
    """The text of the REW module that has a clause for each."""
    clauses = (f"  | {idiom.shape} when least <= {n} -> {n}" for n, idiom in enumerate(idioms))
    return _RULE_SET.format(clauses="\n".join(clauses))


def idiom_of(
    side: Side, condition: Span | None, flags: tuple[str, ...], forms: Path
) -> tuple[tuple[Parameter, ...], Idiom]:
    try:
        own, expressions = _variables(side, flags)
        tests = tuple(_conditions(side, condition, flags)) if condition else ()
        return own, _idiom(side, own, expressions, tests, forms)
    except Refusal as refusal:
        raise side.error(f"this function cannot be a pattern: {refusal}", side.function()) from None


def _variables(side: Side, flags: tuple[str, ...]) -> tuple[tuple[Parameter, ...], Expressions]:
    """The parameters get the first symbols, and so the same ones in the pattern and in its condition."""
    expressions, own = Expressions(side.unit, integer_limits(flags), is_rule=True), []
    for node in parameters(side.function()):
        declaration = side.unit.declaration(node)
        if not declaration.type.value:
            raise side.error("a rule's parameters must be numbers or pointers", node)
        own.append(Parameter(declaration.name, expressions.variable(declaration), declaration.type.value))
    for node in side.function().children[-1].walk():
        if node.kind == Kind.NAME and (declaration := side.unit.declaration(node)).is_static:
            raise side.error(f"`{declaration.name}` must be a parameter of the rule", node)
    return tuple(own), expressions


def _conditions(side: Side, condition: Span, flags: tuple[str, ...]) -> Iterator[Condition]:
    extents = (side.unit.extent(node) or (0, 0) for node in parameters(side.function()))
    header = ", ".join(side.unit.text[start:end].decode() for start, end in extents)
    own = Side.parse(condition, flags, f"{side.span.text}\nint rew_when({header}) {{ return !(", "\n); }")
    _, expressions = _variables(own, flags)
    try:
        with expressions.without_effects():
            negated = expressions.value(own.function().children[-1].children[0].children[0])
        if not isinstance(negated, t.Op) or any(isinstance(p, t.Load | t.Address) for p in parts(negated)):
            raise Refusal("it may only compute with the parameters themselves")
    except Refusal as refusal:
        raise own.error(f"this cannot be a rule's condition: {refusal}", own.function()) from None
    pending = [*negated.operands]
    while pending:
        match test := pending.pop():
            case t.Op("&&", _, both):
                pending += reversed(both)
            case _:
                yield t.Holds(test)


def _idiom(
    side: Side, own: Sequence[Parameter], expressions: Expressions, tests: Sequence[Condition], forms: Path
) -> Idiom:
    reader, body = Statements(Text(side.unit), expressions), side.function().children[-1].children
    statements = reader.run(body) if body else ()
    canonical = canonical_of(forms, t.Run(statements, (reader.result,) if reader.result else (), ()))
    steps, result = canonical.form.steps, t.Address(reader.result.number) if reader.result else None
    if any(variable == reader.result for variable, _ in canonical.form.assignments):
        raise Refusal("what it returns does not come from its loops")
    if not any(isinstance(part, t.For | t.Sum) for step in steps for part in parts(step)):
        raise Refusal("it has no loop that stores or returns anything")
    adds = _is_plain_sum(steps, result)
    spellings = canonical.spellings(int(adds), len(steps) - adds)
    if "Nonlinear" in (shape := spellings.shape()):
        raise Refusal("it multiplies counters")
    conditions = (*(c for c in canonical.form.conditions if not isinstance(c, t.Apart)), *tests)
    pattern = t.Pattern(spellings.first(), conditions)
    solved = variables_of(forms, pattern)
    for parameter, node in zip(own, parameters(side.function()), strict=True):
        if parameter.variable not in solved and parameter.variable != reader.result:
            hint = "use it by itself as a bound, a stride, an array or a value"
            raise side.error(f"a loop that matches would not tell what `{parameter.name}` is", node, hint)
    if unset := [x for x in solved if isinstance(x, t.Symbol) and x not in (p.variable for p in own)]:
        raise Refusal(f"it reads `{expressions.names[unset[0].number].text}` before that has a value")
    printer = Printer(expressions.names, expressions.limits)
    return Idiom(
        shape=shape.replace("Other", "_"),
        pattern=pattern,
        statements=1 if adds else len(body),
        temporaries=tuple(x for x in solved if isinstance(x, t.Address) and x != result),
        result=result,
        adds=adds,
        shown=printer.summary(steps[adds:]),
    )


def _is_plain_sum(steps: Sequence[Step], result: Term | None) -> bool:
    match steps:
        case [
            t.Store(t.Load(_, address) as target, t.Fixed(t.Real(_, 0) | t.Integer(_, 0))),
            t.For() as nest,
        ]:
            stores = [part for part in parts(nest) if isinstance(part, t.Store | t.Add)]
            is_sum = all(isinstance(store, t.Add) and store.target == target for store in stores)
            return address == result and is_sum and sum(part == target for part in parts(nest)) == len(stores)
    return False

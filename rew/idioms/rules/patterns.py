"""The first side of a rule, to a clause of a REW rule set."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from rew.idioms import terms as t
from rew.idioms.c.expressions import Expressions
from rew.idioms.c.nodes import Kind, Node
from rew.idioms.c.printing import Printer
from rew.idioms.c.statements import Statements
from rew.idioms.c.text import Text
from rew.idioms.c.tree import integer_limits
from rew.idioms.engine import Canonical, arguments_of, as_text
from rew.idioms.rules.rule import Array, Parameter, Pattern
from rew.idioms.rules.sides import Side, parameters
from rew.idioms.terms import Condition, Refusal, Step, Term, base, parts
from rew.lang.source import Span

_RULE_SET = """\
use terms

// The first rule from this number on that has the shape of the steps.
first_hit (steps : [step], least : int) : hit = match steps {{
{clauses}
  | _ -> Hit(-1, [])
}}

every_hit (steps : [step], least : int, found : [hit]) : [hit] =
  let hit = first_hit(steps, least) in
  if hit.rule < 0 then found else every_hit(steps, hit.rule + 1, push(found, hit))

hits_of (s : spellings) : hits =
  let Spellings(each) = s in Hits(for steps in each with found = [] {{ every_hit(steps, 0, found) }})
"""


class Shape:
    """Writes steps as a pattern. Control structure, operators, types and strides of 0 and 1 are for the
    automaton to test. Whatever else is the same throughout the run becomes a slot."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.slots: list[Term] = []
        self.arrays: list[Array] = []
        self.text = self._all(steps)

    def _all(self, items: Sequence[Step | Term]) -> str:
        return f"[{', '.join(map(self._one, items))}]"

    def _slot(self, term: Term) -> str:
        self.slots.append(term)
        return f"s{len(self.slots) - 1}"

    def _loop(self, loop: t.Loop) -> str:
        return f"Loop(_, {self._one(loop.low)}, {self._one(loop.high)})"

    def _load(self, load: Term, is_written: bool) -> str:
        assert isinstance(load, t.Load) and isinstance(load.address, t.Affine)
        text = f"Load({load.type.name}, {self._one(load.address)})"
        self.arrays.append(Array(len(self.slots) - 1, base(load.address.start), is_written))
        return text

    def _one(self, item: Step | Term) -> str:
        match item:
            case t.Store(target, value) | t.Add(target, value):
                return f"{type(item).__name__}({self._load(target, True)}, {self._one(value)})"
            case t.When(test, yes, no):
                return f"When({self._one(test)}, {self._all(yes)}, {self._all(no)})"
            case t.For(loop, body):
                return f"For({self._loop(loop)}, {self._all(body)})"
            case t.Load():
                return self._load(item, False)
            case t.Op(name, type_, operands):
                return f"Op({as_text(name)}, {type_.name}, {self._all(operands)})"
            case t.Sum(loop, term):
                return f"Sum({self._loop(loop)}, {self._one(term)})"
            case t.Affine(strides, start):
                *shown, last = (
                    f"Integer(_, {x.value})" if isinstance(x, t.Integer) and x.value in (0, 1) else self._slot(x)
                    for x in (*strides, start)
                )
                return f"Affine([{', '.join(shown)}], {last})"
            case t.Fixed(t.Real()):
                return as_text(item)
            case t.Fixed():
                return f"Fixed(_) as {self._slot(item)}"
        raise Refusal("it multiplies counters")


def rule_set(patterns: Sequence[Pattern]) -> str:
    """The text of the REW module that holds them all."""
    clauses = (
        f"  | {p.shape} when least <= {n} -> Hit({n}, [{', '.join(f's{k}' for k in range(len(p.slots)))}])"
        for n, p in enumerate(patterns)
    )
    return _RULE_SET.format(clauses="\n".join(clauses))


def pattern_of(
    side: Side, condition: Span | None, flags: tuple[str, ...], forms: Path
) -> tuple[tuple[Parameter, ...], Pattern]:
    try:
        own, expressions = _variables(side, flags)
        tests = tuple(_conditions(side, condition, flags)) if condition else ()
        return own, _pattern(side, own, expressions, tests, forms)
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


def _pattern(
    side: Side, own: Sequence[Parameter], expressions: Expressions, tests: Sequence[Condition], forms: Path
) -> Pattern:
    reader, body = Statements(Text(side.unit), expressions), side.function().children[-1].children
    statements = reader.run(body) if body else ()
    canonical = Canonical(forms, t.Run(statements, (reader.result,) if reader.result else (), ()))
    steps, result = canonical.form.steps, t.Address(reader.result.number) if reader.result else None
    if any(variable == reader.result for variable, _ in canonical.form.assignments):
        raise Refusal("what it returns does not come from its loops")
    if not any(isinstance(part, t.For | t.Sum) for step in steps for part in parts(step)):
        raise Refusal("it has no loop that stores or returns anything")
    adds = _is_plain_sum(steps, result)
    shape = Shape(canonical.spelled(int(adds), len(steps) - adds))
    solved = _solved(shape.slots, forms)
    for parameter, node in zip(own, parameters(side.function()), strict=True):
        if parameter.variable not in solved and parameter.variable != reader.result:
            hint = "use it by itself as a bound, a stride, an array or a value"
            raise side.error(f"a loop that matches would not tell what `{parameter.name}` is", node, hint)
    if unset := [x for x in solved if isinstance(x, t.Symbol) and x not in (p.variable for p in own)]:
        raise Refusal(f"it reads `{expressions.names[unset[0].number].text}` before that has a value")
    printer = Printer(expressions.names, expressions.limits, counter_prefix="")
    return Pattern(
        shape=shape.text,
        slots=tuple(shape.slots),
        steps=len(steps) - adds,
        statements=1 if adds else len(body),
        conditions=(*(c for c in canonical.form.conditions if not isinstance(c, t.Apart)), *tests),
        arrays=tuple(shape.arrays),
        temporaries=tuple(x for x in solved if isinstance(x, t.Address) and x != result),
        result=result,
        adds=adds,
        shown=printer.summary(steps[adds:]),
    )


def _is_plain_sum(steps: Sequence[Step], result: Term | None) -> bool:
    match steps:
        case [t.Store(t.Load(_, address) as target, t.Fixed(t.Real(_, 0) | t.Integer(_, 0))), t.For() as nest]:
            stores = [part for part in parts(nest) if isinstance(part, t.Store | t.Add)]
            is_sum = all(isinstance(store, t.Add) and store.target == target for store in stores)
            return address == result and is_sum and sum(part == target for part in parts(nest)) == len(stores)
    return False


def _solved(slots: Sequence[Term], forms: Path) -> list[Term]:
    """The variables that a match gives values to, as the pattern shows when it is matched with itself."""

    def renamed(term: Term) -> Term:
        match term:
            case t.Symbol(type_, number):
                return t.Symbol(type_, -number)
            case t.Address(number):
                return t.Address(-number)
            case t.Load(type_, address):
                return t.Load(type_, renamed(address))
            case t.Fixed(inner):
                return t.Fixed(renamed(inner))
            case t.Op(name, type_, operands):
                return t.Op(name, type_, tuple(map(renamed, operands)))
            case t.Polynomial(found):
                return t.Polynomial(tuple(t.Monomial(tuple(map(renamed, m.factors)), m.coefficient) for m in found))
        return term

    try:
        found = arguments_of(forms, t.Instance(tuple(slots), tuple(map(renamed, slots)), ()))
    except Refusal:
        raise Refusal("some of its parameters occur only together, so a match could not tell them apart") from None
    return [variable for variable, _ in found.bindings]

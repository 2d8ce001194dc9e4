"""One run of statements against the rules: the text that can stand for it, or a `Refusal`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from rew.idioms.c.expressions import Expressions, Limits
from rew.idioms.c.flow import Flow
from rew.idioms.c.nodes import Declaration, Kind, Node
from rew.idioms.c.printing import ANY, POSTFIX, Printer
from rew.idioms.c.statements import RESULT, Statements
from rew.idioms.c.text import Sharing
from rew.idioms.engine import canonical_of
from rew.idioms.guard import Guard
from rew.idioms.reasons import unmatched
from rew.idioms.rules.library import Library
from rew.idioms.rules.rule import Hole, Parameter, Rule
from rew.idioms.terms import (
    Address,
    Arguments,
    Counter,
    CType,
    Fits,
    For,
    Load,
    Polynomial,
    Refusal,
    Run,
    Step,
    Sum,
    Symbol,
    Term,
    children,
    parts,
    type_of,
)


@dataclass(frozen=True, slots=True)
class Context:
    """`barred` says why a rule cannot be used in this function, if it cannot."""

    library: Library
    limits: Limits
    flow: Flow
    barred: Mapping[int, str]
    explains: bool


@dataclass(frozen=True, slots=True)
class Raised:
    """If all the tests hold, the lines do what the run does."""

    tests: Sequence[str]
    lines: Sequence[str]
    rules: Sequence[Rule]


def raised(context: Context, kept: Sequence[Node], run: Sequence[Node], sharing: Sharing | None) -> Raised:
    """`kept` are declarations just before the run, whose values count but which stay where they are. Several
    statements must match one rule. A single loop may take several, and leave shallower loops between them."""
    return _Site(context, kept, run, sharing).raised(as_one=len(kept) + len(run) > 1)


def _depth(part: Step | Term) -> int:
    return isinstance(part, For | Sum) + max(map(_depth, children(part)), default=0)


def _require_as_if_serial(
    sharing: Sharing, variables: Mapping[Symbol, Declaration], live: Sequence[Symbol]
) -> None:
    for symbol, variable in variables.items():
        is_copied = variable.name in sharing.private and not variable.type.scalar
        if (is_copied and variable.kind == Kind.VARIABLE) or (
            symbol in live and variable.name not in sharing.summed
        ):
            raise Refusal(f"OpenMP may leave `{variable.name}` with another value")


class _Site:
    def __init__(
        self, context: Context, kept: Sequence[Node], run: Sequence[Node], sharing: Sharing | None
    ) -> None:
        self.context, self.library, flow = context, context.library, context.flow
        expressions = Expressions(flow.unit, context.limits)
        reader = Statements(flow.text, expressions, flow.targets)
        statements = reader.run([*kept, *run])
        self.result, names = reader.result, expressions.names
        variables = {Symbol(name.type, n): name.declaration for n, name in names.items() if name.declaration}
        outer = {flow.unit.declaration(node) for declaration in kept for node in declaration.children}
        inner = set(reader.declared) - outer
        self._require_no_later_use([node for node in run if node.kind == Kind.DECLARATION], run[-1])
        returns = run[-1].kind == Kind.RETURN

        def is_live(declaration: Declaration) -> bool:
            return flow.is_exposed(declaration) or (not returns and flow.is_live(declaration, run[-1]))

        self.live = [v for v in reader.assigned if variables[v] not in inner and is_live(variables[v])]
        if sharing:
            _require_as_if_serial(sharing, variables, self.live)
        self.live += [self.result] if self.result else []
        exposed = [
            symbol
            for symbol, d in variables.items()
            if (d.type.scalar or (d.kind == Kind.PARAMETER and d.type.is_array))
            and not d.type.is_const
            and flow.is_exposed(d)
        ]
        self.unexposed = frozenset(
            Address(s.number) for s, d in variables.items() if d.type.scalar and not flow.is_exposed(d)
        )
        self.canonical = canonical_of(self.library.forms, Run(statements, tuple(self.live), tuple(exposed)))
        self.form = self.canonical.form
        shadows = {declaration.name for declaration in outer}
        owners = {
            number: found for number, name in names.items() if (found := name.declaration or name.rows_of)
        }
        hidden = {n for n, d in owners.items() if d in inner or (d not in outer and d.name in shadows)}
        self.printer = Printer(
            names, context.limits, frozenset(hidden), taken=frozenset(name.text for name in names.values())
        )

    def _require_no_later_use(self, declarations: Sequence[Node], last: Node) -> None:
        """They will stand inside braces."""
        unit = self.context.flow.unit
        own = {unit.declaration(node) for declaration in declarations for node in declaration.children}
        if own and any(own & self.context.flow.named(node) for node in last.later()):
            raise Refusal("a variable that it declares is used later")

    def raised(self, *, as_one: bool) -> Raised:
        steps, lengths = (
            self.form.steps,
            sorted({len(rule.idiom.pattern.steps) for rule in self.library.rules}),
        )
        depths = [_depth(step) for step in steps]
        if not any(depths):
            raise Refusal("it computes nothing that is used")
        guard, at = Guard(self.printer, self.unexposed), 0
        lines, rules, left = list[str](), list[Rule](), list[Step]()
        while at < len(steps):
            counts = [
                n for n in reversed(lengths) if at + n <= len(steps) and max(depths) in depths[at : at + n]
            ]
            counts = [n for n in counts if n == len(steps) or not as_one]
            spelled = [(n, self.canonical.spellings(at, n)) for n in counts]
            hits = [(n, each, *hit) for n, each in spelled for hit in each.hits(self.library.automaton)]
            if hits and not rules:
                guard = Guard(self.printer, self.unexposed)
                guard.require(self.form.conditions)
            refusals = []
            for count, spellings, number, spelling in hits:
                rule, trial = self.library.rules[number], guard.copy()
                try:
                    if reason := self.context.barred.get(number):
                        raise Refusal(reason)
                    found = spellings.arguments(rule.idiom.pattern, spelling)
                    lines.append(self._call(rule, found, trial, [*steps[:at], *steps[at + count :]]))
                except Refusal as refusal:
                    refusals.append(f"it has the shape of `{rule.name}`, but {refusal}")
                    continue
                guard, at = trial, at + count
                rules.append(rule)
                break
            else:
                if as_one or depths[at] == max(depths) or any(isinstance(p, Sum) for p in parts(steps[at])):
                    raise Refusal(refusals[-1] if refusals else self._unmatched(at))
                left.append(steps[at])
                lines += self.printer.step(steps[at])
                at += 1
        lines += self._assignments()
        counters = {p.loop.counter: None for step in left for p in parts(step) if isinstance(p, For)}
        if counters:
            lines.insert(0, f"long long {', '.join(self.printer.term(Counter(n)).text for n in counters)};")
        if self.result:
            lines = [f"{self.result.type.value} {RESULT};", *lines, f"return {RESULT};"]
        return Raised(guard.tests(), lines, rules)

    def _call(self, rule: Rule, found: Arguments, guard: Guard, others: Sequence[Step]) -> str:
        idiom = rule.idiom
        values = dict(found.bindings)
        for temporary in map(values.__getitem__, idiom.temporaries):
            is_dead = isinstance(temporary, Address) and all(v.number != temporary.number for v in self.live)
            if not is_dead or any(temporary in parts(step) for step in others):
                raise Refusal("what the rule keeps in a temporary is needed afterwards")
        for a, b in found.equal:
            guard.require_equal(a, b)
        guard.require(found.conditions)
        result = idiom.result and values[idiom.result]
        arguments = [values.get(p.variable) or Load(p.type, result or p.variable) for p in rule.parameters]
        for parameter, argument in zip(rule.parameters, arguments, strict=True):
            self._require_type(parameter, argument, guard)
        call = "".join(
            piece if isinstance(piece, str) else self._argument(rule, piece, arguments[piece.parameter])
            for piece in rule.replacement.call
        )
        return f"{self.printer.element(result).text} {'+' * idiom.adds}= {call};" if result else f"{call};"

    def _require_type(self, parameter: Parameter, argument: Term, guard: Guard) -> None:
        found = type_of(argument)
        if found is not parameter.type and not (found.is_integer and parameter.type.is_integer):
            raise Refusal(f"its `{parameter.name}` is a `{found.value}`")
        if found.is_integer and (found is not parameter.type or isinstance(argument, Polynomial)):
            guard.require([Fits(parameter.type, argument, argument)])

    def _argument(self, rule: Rule, hole: Hole, argument: Term) -> str:
        if hole.is_element:
            return self.printer.element(argument).text
        type_ = rule.parameters[hole.parameter].type
        code = self.printer.typed(argument, type_)
        if type_ is CType.Pointer and rule.replacement.function:
            code = code.cast(CType.Pointer)  # It may be const, or have no rows.
        return code.at(ANY if hole.is_argument else POSTFIX)

    def _assignments(self) -> Iterator[str]:
        """Each comes before those of the variables that it reads."""
        values = {
            v: t
            for v, t in self.form.assignments
            if isinstance(v, Symbol) and v.number not in self.printer.hidden
        }
        for variable, value in values.items():
            if variable in parts(value) and not any(variable in parts(step) for step in self.form.steps):
                raise Refusal(f"it also changes `{self.printer.term(variable).text}`")
        readers = {v: [w for w, t in values.items() if w != v and v in parts(t)] for v in values}
        try:
            order = list(TopologicalSorter(readers).static_order())
        except CycleError:
            raise Refusal("its counters depend on each other") from None
        if shown := [
            f"{self.printer.term(v).text} = {self.printer.typed(values[v], v.type).text};" for v in order
        ]:
            yield " ".join(shown)

    def _unmatched(self, at: int) -> str:
        if not self.context.explains:
            return "no rule matches"
        step, spelled = self.form.steps[at], self.canonical.spellings(at, 1).first()
        return unmatched(step, self.printer.summary([step]), spelled, self.library.rules)

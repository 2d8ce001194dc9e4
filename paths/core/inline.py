"""Checked program to core language, with the helpers inlined."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from rew.lang import program as source
from rew.lang.flatten import discriminant
from rew.lang.program import Expression, Function, Pattern, Variable
from rew.lang.types import BOOL, I64, Array, Product, Scalar, holds_tree
from rew.paths.arrays import forms
from rew.paths.arrays.bounds import Counter, Round
from rew.paths.arrays.loops import Loops, few_rounds
from rew.paths.arrays.operations import Known, Operations
from rew.paths.arrays.order import Orders, has_arrays
from rew.paths.builder import Brief, Builder, Initial, Outermost, Room, Sorted, Unchecked
from rew.paths.core import ir as core
from rew.paths.core.fields import Fields, named, selected
from rew.paths.core.helpers import LARGEST_HELPER, Helpers, helpers, is_let
from rew.paths.core.ir import Arm, Atom, Block, Branch, Case, Let, Operation, Routine, Yield, either
from rew.paths.core.naming import entry_name, kept_name
from rew.paths.scoped import Scoped
from rew.paths.trees import erased

# What the variables of one body stand for. Only the state of a loop may hide another binding.
Scope: TypeAlias = dict[Variable, Atom]


def inline(
    definitions: Mapping[str, Function], largest: int = LARGEST_HELPER, total: Collection[str] = ()
) -> dict[str, Routine]:
    known = helpers(definitions, largest)
    routines = (routine for function in definitions.values() for routine in _routines(known, function))
    return {each.name: replace(each, total=True) if each.name in total else each for each in routines}


def _routines(helpers: Helpers, function: Function) -> Iterator[Routine]:
    """That of a definition, and those that it needs."""
    known, orders = Known(), Orders(function.name)
    inliner = _Inliner(helpers, function.name, known, orders, Loops(function.name, known), Fields(), Scoped())
    if function.name in helpers.kept:
        assert isinstance(function.result, Array)
        body = source.Convert(function.result.vector, function.span, function.body)
        yield inliner.routine(replace(function, name=kept_name(function.name), result=body.type, body=body))
        function = replace(function, body=source.Call(function.result, function.span, function.name, ()))
    yield inliner.routine(function)
    if entry := forms.entry(function, entry_name(function.name)):
        yield inliner.routine(entry)
    yield from map(inliner.routine, orders.functions)
    yield from inliner.loops.routines.values()


def _renamed(pattern: Pattern, names: Mapping[Variable, Variable]) -> Pattern:
    """A variable that has no new name is no longer bound."""
    pattern = core.with_subpatterns(pattern, lambda part: _renamed(part, names))
    if not isinstance(pattern, source.Binding):
        return pattern
    return (
        replace(pattern, variable=names[pattern.variable]) if pattern.variable in names else pattern.pattern
    )


def _fresh(pattern: Pattern) -> dict[Variable, Variable]:
    return {old: Variable(old.name, old.type) for old in core.bound(pattern)}


def _choices(pattern: Pattern) -> list[source.OrPattern]:
    """The or-patterns that bind something."""
    own = [pattern] if isinstance(pattern, source.OrPattern) and any(core.bound(pattern)) else []
    return own + [choice for part in core.subpatterns(pattern) for choice in _choices(part)]


@dataclass(frozen=True, slots=True)
class _Inliner:
    helpers: Helpers
    into: str
    known: Known
    orders: Orders
    loops: Loops
    fields: Fields
    earlier: Scoped[Hashable, Atom]

    def routine(self, function: Function) -> Routine:
        scope: Scope = {parameter: parameter for parameter in function.parameters}
        head = function.name, function.span, function.parameters, function.result
        match function.body:
            case source.Scheduled(span=span):
                return Routine(*head, Block((), core.Abort("", span)), scheduled=function.body)
            case source.Match(subject=source.Use(variable=target), clauses=clauses) if (
                target is function.target
            ):
                # Even one that only gives names stays a clause, for `explain`.
                body = Block((), Case(target, self.arms(target, clauses, scope), function.body.span))
            case source.Normalize(target=target, clauses=clauses):
                body = Block((), Case(target, self.arms(target, clauses, scope), function.body.span))
            case _:
                body = self.block(function.body, scope, [])
        return Routine(*head, body, function.target, isinstance(function.body, source.Normalize))

    def block(self, expression: Expression, scope: Scope, lets: list[Let]) -> Block:
        with self.fields.read, self.earlier:
            value = self.atom(expression, scope, lets)
        if lets and lets[-1].variable is value and isinstance(last := lets[-1].operation, Branch):
            return Block((*lets[:-1], *last.block.lets), last.block.end)
        while isinstance(expression, source.Match) and is_let(expression):
            expression = expression.clauses[0].body
        return Block(tuple(lets), Yield(value, expression.span))

    def arms(self, subject: Atom, clauses: tuple[source.Clause, ...], scope: Scope) -> tuple[Arm, ...]:
        return tuple([self.arm(subject, forms.without_arrays(clause), scope) for clause in clauses])

    def arm(self, subject: Atom, clause: source.Clause, scope: Scope) -> Arm:
        """Several or-patterns in one clause could bind in exponentially many ways. So they only test, and
        each is then matched again by itself for its names."""
        postponed: dict[Variable, source.OrPattern] = {}

        def testing(part: Pattern) -> Pattern:
            if not (isinstance(part, source.OrPattern) and any(core.bound(part))):
                return core.with_subpatterns(part, testing)
            postponed[whole := Variable("", part.type)] = part
            return source.Binding(part.type, part.span, whole, _renamed(part, {}))

        pattern = testing(clause.pattern) if len(_choices(clause.pattern)) > 1 else clause.pattern
        scope.update(names := _fresh(pattern))

        def block(expression: Expression) -> Block:
            lets: list[Let] = []
            for whole, choice in postponed.items():
                scope.update(self.chosen(names[whole], choice, lets))
            return self.block(expression, scope, lets)

        with self.fields.read:
            for variable, which in named(pattern):
                if earlier := self.fields.given(subject, which):
                    scope[variable] = earlier
                    del names[variable]
                self.fields.note(subject, which, scope[variable])
            guard = block(clause.guard) if clause.guard else None
            return Arm(_renamed(pattern, names), guard, block(clause.body), clause.span)

    def chosen(self, subject: Variable, choice: source.OrPattern, lets: list[Let]) -> dict[Variable, Atom]:
        """What an or-pattern binds, given that it matches."""
        span, variables = choice.span, list(core.bound(choice))
        uses = tuple(source.Use(variable.type, span, variable) for variable in variables)
        type_ = Product(tuple(use.type for use in uses)) if uses[1:] else uses[0].type
        value = source.Tuple(type_, span, uses) if uses[1:] else uses[0]
        arms = tuple(
            self.arm(subject, source.Clause(each, None, value, None), {}) for each in choice.alternatives
        )
        whole = Variable("" if uses[1:] else variables[0].name, type_)
        lets.append(Let(whole, Branch(Block((), Case(subject, arms, span)), span)))
        if not uses[1:]:
            return {variables[0]: whole}
        items = [Let(Variable(v.name, v.type), core.Item(whole, n)) for n, v in enumerate(variables)]
        lets += items
        return {variable: let.variable for variable, let in zip(variables, items, strict=True)}

    def atom(self, expression: Expression, scope: Scope, lets: list[Let], name: str = "") -> Atom:
        """Appends to `lets` what evaluates the expression, and gives the name of its value."""

        def atoms(expressions: tuple[Expression, ...]) -> tuple[Atom, ...]:
            return tuple([self.atom(part, scope, lets) for part in expressions])

        span = expression.span
        operation: Operation
        if defined := self.defined(expression):
            return self.atom(defined, scope, lets, name)
        ops = Operations(self.known, lets, span, self.earlier)
        match expression:
            case source.Constant():
                return expression
            case source.Use():
                return scope[expression.variable]
            case source.ExternValue():
                return expression.extern
            case source.Construct(constructor=constructor) if has_arrays(expression.type):
                # A plain variant has the fields of every constructor.
                given, tag = atoms(expression.fields), discriminant(constructor.variant)
                fields = (
                    given if each is constructor else [ops.act("unset", f.type) for f in each.fields]
                    for each in constructor.variant.constructors
                )
                which = [source.Constant(tag, span, constructor.index)] if tag else []
                operation = core.Pack((*which, *(atom for own in fields for atom in own)))
            case source.Construct():
                operation = core.Build(expression.constructor, atoms(expression.fields))
            case source.Tuple():
                operation = core.Pack(atoms(expression.items))
            case source.Primitive(operator="eq" | "ne", operands=(left, right)) if leaf := _leaf(left, right):
                # To compare with a constructor that has no fields is to match it.
                subject = self.atom(right if leaf is left else left, scope, lets)
                answers = (
                    source.Constant(BOOL, span, (expression.operator == "eq") == same)
                    for same in (True, False)
                )
                pattern = source.ConstructorPattern(leaf.type, span, leaf.constructor, ())
                operation = either(subject, pattern, *(Block((), Yield(each, span)) for each in answers))
            case Initial():
                array, *rest = atoms(expression.operands)
                count = self.known.lengths.get(array)
                return ops.act("set", array.type, array, *rest, length=count, name=name, fresh=True)
            case source.Primitive(operands=(first, *_)) if isinstance(first.type, Array):
                checks = not isinstance(expression, Unchecked)
                return ops.primitive(
                    expression.operator, expression.type, atoms(expression.operands), checks, name
                )
            case source.ArrayOf(items=items):
                return ops.act(
                    "list", expression.type, *atoms(items), length=ops.number(len(items)), name=name
                )
            case Room():
                length = self.atom(expression.length, scope, lets)
                return ops.act("room", expression.type, length, length=length, name=name)
            case source.Unset():
                return ops.act("unset", expression.type, name=name)
            case Sorted():
                return ops.act("sort", expression.type, self.atom(expression.value, scope, lets))
            case source.Convert(type=Array() as type_):
                shown = expression.whole if isinstance(expression, Outermost) else type_
                return ops.converted(self.atom(expression.value, scope, lets, name), type_, shown)
            case source.Loop():
                hidden = {each: scope[each] for each in core.bound(expression.pattern) if each in scope}
                last = self.loop(expression, scope, ops, name)
                scope.update(hidden)
                return last
            case source.Call(function=function, type=Array() as type_) if function in self.helpers.kept:
                return ops.stored(
                    ops.let(type_.vector, core.Invoke(kept_name(function), (), span), function), type_
                )
            case source.Primitive():
                operation = core.Apply(expression.operator, atoms(expression.operands), span)
            case source.Call() if self.helpers.is_inlined(expression.function, self.into):
                helper = self.helpers.definitions[expression.function]
                arguments = dict(zip(helper.parameters, atoms(expression.arguments), strict=True))
                return self.atom(helper.body, arguments, lets, name)
            case source.Call():
                operation = core.Invoke(expression.function, atoms(expression.arguments), span)
            case source.OutsideCall(callee=callee):
                known = scope[callee] if isinstance(callee, Variable) else callee
                operation = core.InvokeExternal(known, atoms(expression.arguments))
            case source.If():
                condition = self.atom(expression.condition, scope, lets)
                then, otherwise = (
                    self.block(expression.then, scope, []),
                    self.block(expression.otherwise, scope, []),
                )
                operation = either(condition, source.LiteralPattern(BOOL, span, True), then, otherwise)
            case source.Match(clauses=(clause,)) if is_let(expression):
                subject = self.atom(expression.subject, scope, lets, _name(clause.pattern))
                names = {clause.body.variable: name} if isinstance(clause.body, source.Use) else {}
                self.unpack(clause.pattern, subject, scope, lets, names)
                return self.atom(clause.body, scope, lets, name)
            case source.Match():
                return self.match(expression, scope, ops, name)
            case source.Fail():
                operation = Branch(Block((), core.Abort(expression.message, span)), span)
            case _:
                raise AssertionError(
                    "normalize stands only as a whole body, and the rest are defined by others"
                )
        return ops.let(expression.type, operation, name)

    def match(self, match: source.Match, scope: Scope, ops: Operations, name: str) -> Atom:
        subject, which = self.atom(match.subject, scope, ops.lets), selected(match)
        if which and (earlier := self.fields.surely(subject, which)):
            return earlier
        if which and isinstance(only := match.clauses[0].body, source.Use):
            name = name or only.variable.name
        case = Case(subject, self.arms(subject, match.clauses, scope), match.span)
        value = ops.let(match.type, Branch(Block((), case), match.span), name)
        if which:
            self.fields.note(subject, which, value)
        return value

    def defined(self, expression: Expression) -> Expression | None:
        """What a form comes to that is defined in terms of others."""
        match expression:
            case source.Comprehension():
                return forms.comprehension(expression)
            case source.ArrayOf():
                return forms.literal(expression)
            case source.Convert(value=value) if not isinstance(expression, Sorted):
                return (
                    value if erased(value.type) == erased(expression.type) else forms.conversion(expression)
                )
            case source.SortBy():
                return self.orders.sorted(Builder(expression.span), expression)
            case source.Primitive(operator="rank", operands=(array, key)) if not isinstance(key.type, Scalar):
                return self.orders.rank(Builder(expression.span), array, key)
            case source.Primitive(
                operator="lt" | "le" | "gt" | "ge" | "eq" | "ne" as operator, operands=(a, b)
            ):
                if has_arrays(a.type) if operator in ("eq", "ne") else not isinstance(a.type, Scalar):
                    return self.orders.comparison(Builder(expression.span), operator, a, b)
        return None

    def loop(self, loop: source.Loop, scope: Scope, ops: Operations, name: str) -> Atom:
        make, each, counter, elements = Builder(loop.span), loop.each, None, None
        if each and each.stop:
            first, stop = (self.atom(end, scope, ops.lets) for end in (each.source, each.stop))
            counter = Counter(Variable(_name(each.pattern) or "i", first.type), first, stop)
        elif each:
            # Under a name of its own, so that each element is read once through that.
            array = self.atom(each.source, scope, ops.lets)
            counter = Counter(Variable("i", I64), ops.number(0), ops.length(array))
            called = isinstance(array, Variable) and array.name
            elements = ops.let(array.type, core.Pack((array,)), called or "items")
        start, state = (
            self.atom(loop.start, scope, ops.lets),
            Variable(_name(loop.pattern) or "acc", loop.type),
        )
        item = Variable("", each.pattern.type if each else I64)
        next_ = make.bind(each.pattern, make.use(item), loop.next) if each else loop.next

        def with_state(expression: Expression) -> Expression:
            return make.bind(loop.pattern, make.use(state), expression)

        def begin(ops: Operations, value: Atom, index: Atom | None) -> None:
            scope[state] = value
            if each and index:
                taken = elements and ops.act("take", item.type, elements, index, name=_name(each.pattern))
                scope[item] = taken or index

        rounds = None if loop.condition else few_rounds(counter)
        if (
            rounds is None or len(rounds) > 1
        ):  # To try the body of a single round would double each level's time.
            begin(
                inside := Operations(self.known, [], loop.span), state, counter.variable if counter else None
            )
            condition = self.block(with_state(loop.condition), scope, []) if loop.condition else None
            body = self.block(with_state(next_), scope, inside.lets)
            if rounds is None or not self.loops.unrolls(body, len(rounds)):
                whole = Round(state, start, counter, condition, body, loop.span)
                return self.loops.call(ops, whole, isinstance(loop, Brief) or elements is not None, name)
        for index in rounds:
            begin(ops, start, index)
            start = self.atom(with_state(next_), scope, ops.lets, name)
        return start

    def unpack(
        self, pattern: Pattern, value: Atom, scope: Scope, lets: list[Let], names: dict[Variable, str]
    ) -> None:
        """Binds a pattern that holds only names and tuples. `names` are for variables that have none."""
        if isinstance(pattern, source.Binding):
            scope[pattern.variable] = value
            self.unpack(pattern.pattern, value, scope, lets, names)
        elif isinstance(pattern, source.TuplePattern):
            assert isinstance(value, Variable)
            for index, item in enumerate(pattern.items):
                name = _name(item) or (
                    names.get(item.variable, "") if isinstance(item, source.Binding) else ""
                )
                part = Operations(self.known, lets, item.span).let(item.type, core.Item(value, index), name)
                self.unpack(item, part, scope, lets, names)


def _leaf(*operands: Expression) -> source.Construct | None:
    leaves = (each for each in operands if isinstance(each, source.Construct) and not each.fields)
    return next((leaf for leaf in leaves if holds_tree(leaf.type)), None)


def _name(pattern: Pattern) -> str:
    return pattern.variable.name if isinstance(pattern, source.Binding) else ""

"""Proves that a recursion is a map or a fold, from its plan and so however it was spelled.

On every way through it, each child that may be stored is visited, with the other arguments as they were. A
map visits each once, and changes only the fields of its own node. A fold uses each child's result once, and
only as an operand of one operator that is associative and commutative, which on floats only `min` and `max`
are. For those two written with `if`, see `extrema`, and for `||` and `&&`, see `any_all`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rew.deps.optimise.branchless import Flattening
from rew.deps.optimise.sweeps.any_all import decides
from rew.deps.optimise.sweeps.cases import require
from rew.deps.optimise.sweeps.extrema import extremum
from rew.lang.flatten import children
from rew.lang.program import Operator
from rew.lang.types import BOOL, Constructor, Scalar, Variant
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import operands, variables
from rew.paths.plan.ir import Argument, Block, Call, Expr, Lit, Parameter, Place, Procedure, Root, Step, Var
from rew.paths.plan.uses import used
from rew.paths.stores import Path

OPERATORS: tuple[Operator, ...] = ("add", "mul", "min", "max", "bit_and", "bit_or", "bit_xor")
_IDEMPOTENT = ("min", "max", "bit_and", "bit_or")
_ACCUMULATOR = -1  # It counts as the result of one more child.


def operators_of(type_: Scalar) -> tuple[Operator, ...]:
    return OPERATORS if type_.is_integer else ("min", "max") if type_.kind == "float" else ()


def identity(operator: Operator, type_: Scalar) -> Lit:
    if type_.kind == "float":
        return Lit(type_, math.nan)
    if type_ == BOOL:
        return Lit(type_, operator == "bit_and")
    ones = -1 if type_.kind == "signed" else type_.greatest
    return Lit(type_, {"mul": 1, "min": type_.greatest, "max": type_.least, "bit_and": ones}.get(operator, 0))


def others(values: Sequence[Argument | Parameter]) -> list[Argument | Parameter]:
    """The arguments or parameters that are not the tree."""
    return [value for value in values if not isinstance(value, Root | Place)]


def visits(step: traverse.Item) -> bool:
    return isinstance(step, Call) and bool(traverse.places(step))


class _Form(NamedTuple):
    """A value combines these `operands`, each a child and a component of its result, by this operator: with
    each other, and with things that do not depend on any child."""

    operator: Operator | None
    operands: frozenset[tuple[int, int]]


_INDEPENDENT = _Form(None, frozenset())


@dataclass(slots=True)
class Proof:
    """For one constructor, whose `due` children lead to nodes that a sweep would visit.

    `operators` gathers the operator of each component of the result. If the recursion is `speculable`, it
    does not matter whether a child is visited. `forms` has None for a value that misuses the children's
    results.
    """

    member: Procedure
    constructor: Constructor
    due: Sequence[int]
    operators: dict[int, Operator]
    speculable: bool
    total: Var | None
    forms: dict[Expr, _Form | None] = field(default_factory=dict)
    definitions: dict[Expr, Expr] = field(default_factory=dict)
    operands: dict[tuple[int, int], Var] = field(default_factory=dict)

    def check(self, block: Block) -> None:
        for item in traverse.items(block):
            require(not isinstance(item, plan.Compare | plan.Worklist))
            if isinstance(item, Call) and visits(item):
                (place,) = traverse.places(item)
                require(place.root is self.member.roots[0] and len(place.path) == 1)
                require(others(item.arguments) == others(self.member.parameters))
        if self.member.results == (BOOL,):
            # A sweep reaches nodes that the recursion would skip, so all that it does there must be cheap.
            require(not any(isinstance(item, plan.CallExternal) for item in traverse.items(block)))
            answer = self.operators[0] == "bit_or"
            require(all(decides(Place(self.member.roots[0], (n,)), answer, block) for n in self.due))
            return
        if not self.member.results:
            # Another thread may be writing the fields of any other node.
            require(not any(isinstance(p, plan.Load) and p.place.path for p in traverse.all_parts(block)))
        if self.total:
            self.forms[self.total] = _Form(None, frozenset({(_ACCUMULATOR, 0)}))
        self.follow(block, (), frozenset(self.due))

    def follow(self, block: Block, visited: tuple[int, ...], stored: frozenset[int]) -> None:
        """`stored` are the due children that are not known to be blank."""
        for step in block.steps:
            if isinstance(step, plan.Let):
                self.define(step)
            elif isinstance(step, Call) and visits(step):
                visited += traverse.places(step)[0].path
                for result in self.results_of(step):
                    self.define(result)
            elif isinstance(step, plan.Rearrange):
                require(step.keeps_shape and all(node.unchanged or not node.path for node in step.nodes))
            elif isinstance(step, plan.ValueBlock) and any(map(self.varies, used(step))):
                for definition in map(plan.Let, step.variables, self.flattened(step.block)):
                    self.define(definition)
            else:
                require(not any(map(self.varies, used(step))))
                for variable in traverse.defined(step):
                    self.forms.pop(variable, None)
                    self.definitions.pop(variable, None)
        match end := block.end:
            case plan.Return(values) if values:
                self.returns(values, stored)
            case plan.Return():
                require(all(visited.count(child) == 1 for child in stored))
            case plan.If(subject) | plan.Switch(subject) if self.varies(subject):
                self.returns(self.flattened(Block((), end)), stored)
            case plan.If() | plan.Switch():
                for inner, blank in self.ways(end):
                    self.follow(inner, visited, stored.difference(blank))

    def results_of(self, call: Call) -> Iterator[plan.Let]:
        """However often a child is visited, each component of its result is one variable."""
        for n, result in enumerate(call.results):
            key = traverse.places(call)[0].path[0], n
            operand = self.operands.setdefault(key, Var("", result.type))
            self.forms[operand] = _Form(None, frozenset({key}))
            yield plan.Let(result, operand)

    def define(self, step: plan.Let) -> None:
        self.forms[step.variable], self.definitions[step.variable] = self.form(step.value), step.value

    def flattened(self, block: Block) -> tuple[Expr, ...]:
        """What a block that tests the children's results yields or returns."""

        def unvisited(step: Step) -> Iterable[Step]:
            return (
                self.results_of(step)
                if isinstance(step, Call) and visits(step) and self.speculable
                else [step]
            )

        flattening = Flattening(lambda _: True)
        values = flattening.values(traverse.rewritten(block, unvisited))
        require(values)
        for step in flattening.lifted:
            self.define(step)
        return values or ()

    def returns(self, values: Sequence[Expr], stored: frozenset[int]) -> None:
        """A blank child's result is a constant, and may be used or not."""
        for n, value in enumerate(values):
            require(form := self.form(value))
            assert form
            require(all(component == n for _, component in form.operands))
            require(
                all((child, n) in form.operands for child in (*stored, *[_ACCUMULATOR] * bool(self.total)))
            )
            require(not form.operator or self.operators.setdefault(n, form.operator) == form.operator)

    def varies(self, value: Expr) -> bool:
        return any(self.forms.get(v, _INDEPENDENT) != _INDEPENDENT for v in variables(value))

    def form(self, value: Expr) -> _Form | None:
        if isinstance(value, Var):
            return self.forms.get(value, _INDEPENDENT)
        parts = [self.form(operand) for operand in operands(value)]
        if all(part == _INDEPENDENT for part in parts):
            return _INDEPENDENT
        match value, parts:
            case plan.Select(), [condition, _Form() as then, _Form() as otherwise] if (
                condition == _INDEPENDENT and then.operands == otherwise.operands
            ):
                operator = then.operator or otherwise.operator
                return _Form(operator, then.operands) if otherwise.operator in (None, operator) else None
            case plan.Select(), _ if value.type.is_integer:
                return self.picked(value, deep=False) or self.picked(value, deep=True)
            case plan.Op("sub"), [left, right] if right == _INDEPENDENT:
                return _combined("add", value.type, [left])
            case plan.Op(operator), _:
                return _combined(operator, value.type, parts)
        return None

    def picked(self, value: Expr, deep: bool) -> _Form | None:
        """Unless `deep`, it looks into the definitions only of conditions and of other names."""

        def definition(part: Expr) -> Expr | None:
            found = self.definitions.get(part) if isinstance(part, Var) else None
            return (
                found if deep or isinstance(found, Var) or (part.type == BOOL and self.varies(part)) else None
            )

        if not (found := extremum(value, definition, self.varies)):
            return None
        operator, atoms = found
        return _combined(operator, value.type, [self.form(atom) for atom in atoms])

    def ways(self, test: plan.If | plan.Switch) -> Iterator[tuple[Block, Iterable[int]]]:
        """Each branch, with the children that are known to be blank there."""
        if isinstance(test, plan.If):
            yield test.then, self.implied(test.condition, True)
            yield test.otherwise, self.implied(test.condition, False)
            return
        for branch in test.branches:
            yield branch.block, self.blank(test.subject, branch.values, True)
        yield test.default, self.blank(test.subject, [v for b in test.branches for v in b.values], False)

    def blank(self, subject: Expr, tags: Sequence[float], among: bool) -> Path:
        """The child whose tag the subject is, if it must be blank when that is, or is not, among the tags."""
        subject = self.definitions.get(subject, subject)
        if not (isinstance(subject, plan.Tag) and len(path := subject.place.path) == 1):
            return ()
        if among:
            return path if set(tags) == {0} else ()
        child = children(self.constructor)[path[0]]
        assert isinstance(child, Variant), "no node in planes has a vector"
        possible = {subject.place.root.store.tags[c] for c in child.constructors}
        return path if possible.difference(tags) == {0} else ()

    def implied(self, condition: Expr, holds: bool) -> Iterator[int]:
        facts = {(condition, holds): None}
        pending = list(facts)
        for condition, holds in pending:
            parts: Sequence[Expr] = ()
            match self.definitions.get(condition, condition):
                case plan.Op(
                    "eq" | "ne" as operator, _, (left, plan.Lit(value=tag)) | (plan.Lit(value=tag), left)
                ):
                    yield from self.blank(left, [tag], holds == (operator == "eq"))
                case plan.Op("not", _, parts):
                    holds = not holds
                case plan.Op(operator, _, both) if operator == ("bit_and" if holds else "bit_or"):
                    parts = both
                case plan.Select(first, second, plan.FALSE) if holds:
                    parts = first, second
                case plan.Select(first, plan.TRUE, second) if not holds:
                    parts = first, second
            pending += (fresh := [(part, holds) for part in parts if (part, holds) not in facts])
            facts.update(dict.fromkeys(fresh))


def _combined(operator: Operator, type_: Scalar, parts: Sequence[_Form | None]) -> _Form | None:
    forms = [part for part in parts if part and part.operator in (None, operator)]
    combined = frozenset[tuple[int, int]]().union(*(form.operands for form in forms))
    once = operator in _IDEMPOTENT or len(combined) == sum(len(form.operands) for form in forms)
    fits = once and len(forms) == len(parts) and operator in operators_of(type_)
    return _Form(operator, combined) if fits else None

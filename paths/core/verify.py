"""What every pass may assume of the core language, and must leave true. Each invariant is one function."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rew.lang import program as source
from rew.lang.flatten import parts
from rew.lang.program import Pattern, Variable
from rew.lang.types import BOOL, I64, Arrow, Product, Scalar, Type, Variant
from rew.paths.core import ir as core
from rew.paths.core.ir import Atom, Block, Let, Routine, Routines
from rew.paths.core.print import printed_routine
from rew.paths.trees import erased


class InvalidCoreError(Exception):
    """A fault in the compiler, and never in the user's program."""


def verify(routines: Routines, after: str) -> None:
    """`after` names the pass that made the routines."""
    for routine in routines.values():
        for invariant in INVARIANTS:
            if problem := next(invariant(routine, routines), None):
                raise InvalidCoreError(
                    f"after {after}: {invariant.__name__}: {problem}\n{printed_routine(routine)}"
                )


def variables_are_bound_once_and_before_use(routine: Routine, _: Routines) -> Iterator[str]:
    """The analyses keep one fact for each variable."""
    scope, seen = set(routine.parameters), set(routine.parameters)

    def bind(variables: Iterable[Variable]) -> Iterator[str]:
        for variable in variables:
            yield from [f"`{variable.name}` is bound twice"] * (variable in seen)
            scope.add(variable)
            seen.add(variable)

    def visit(block: Block) -> Iterator[str]:
        for part in (*block.lets, block.end):
            used = (atom for atom in core.operands(part) if isinstance(atom, Variable))
            yield from (f"`{variable.name}` is not in scope" for variable in used if variable not in scope)
            if isinstance(part, Let):
                for inner in core.blocks(part):
                    yield from visit(inner)
                yield from bind([part.variable])
        for arm in block.end.arms if isinstance(block.end, core.Case) else ():
            yield from bind(core.bound(arm.pattern))
            for inner in filter(None, (arm.guard, arm.body)):
                yield from visit(inner)
            scope.difference_update(core.bound(arm.pattern))
        scope.difference_update(let.variable for let in block.lets)

    return visit(routine.body)


def operations_are_well_typed(routine: Routine, routines: Routines) -> Iterator[str]:
    for part in core.within(*routine.body.lets, routine.body.end):
        if isinstance(part, Let) and not _fits(part.operation, part.variable.type, routines):
            yield f"the {type(part.operation).__name__} for `{part.variable.name}` does not fit its types"
        elif isinstance(part, core.Case) and not all(
            _matches(arm.pattern, part.subject.type) for arm in part.arms
        ):
            yield "a pattern does not fit its subject"


def blocks_yield_what_is_expected(routine: Routine, _: Routines) -> Iterator[str]:
    pending: list[tuple[Block, Type]] = [(routine.body, routine.result)]
    for block, type_ in pending:
        pending += ((inner, let.variable.type) for let in block.lets for inner in core.blocks(let))
        if isinstance(block.end, core.Yield) and erased(block.end.value.type) != erased(type_):
            yield f"a block yields `{block.end.value.type}` for `{type_}`"
        for arm in block.end.arms if isinstance(block.end, core.Case) else ():
            pending += [(arm.body, type_), *([(arm.guard, BOOL)] if arm.guard else [])]


def normalize_is_one_case(routine: Routine, _: Routines) -> Iterator[str]:
    body = routine.body
    if routine.normalizes and (body.lets or core.operands(body.end) != (routine.target,)):
        yield "its body is not just a case on its subject"


INVARIANTS = (
    variables_are_bound_once_and_before_use,
    operations_are_well_typed,
    blocks_yield_what_is_expected,
    normalize_is_one_case,
)


def _given(operands: Iterable[Atom], types: Iterable[Type]) -> bool:
    """A pure function may stand for one that is not."""

    def plain(type_: Type) -> object:
        return (type_.parameters, type_.result) if isinstance(type_, Arrow) else erased(type_)

    return [plain(operand.type) for operand in operands] == list(map(plain, types))


def _fits(operation: core.Operation, type_: Type, routines: Routines) -> bool:
    match operation:
        case core.Build(constructor, operands):
            return constructor.variant is type_ and _given(operands, (f.type for f in constructor.fields))
        case core.Pack(operands) if isinstance(type_, Variant) and not _given(operands, [type_]):
            given = (part for operand in operands for part in parts(operand.type))
            return [*map(erased, given)] == [*map(erased, parts(type_))]
        case core.Pack(operands):
            return _given(operands, type_.items if isinstance(type_, Product) and operands[1:] else [type_])
        case core.Item(whole, index):
            return isinstance(whole.type, Product) and _given(
                [Variable("", type_)], whole.type.items[index : index + 1]
            )
        case core.Apply():
            return isinstance(type_, Scalar)
        case core.Check(index, _, limit):
            return isinstance(index.type, Scalar) and index.type.is_integer and limit.type == type_ == I64
        case core.OnArray(action, (array, *_)) if action in core.UPDATES:
            return _given([array], [type_])
        case core.Invoke(name, operands):
            callee = routines.get(name)
            return bool(
                callee
                and erased(callee.result) == erased(type_)
                and _given(operands, (p.type for p in callee.parameters))
            )
        case core.InvokeExternal(callee, operands):
            arrow = callee.type
            return isinstance(arrow, Arrow) and arrow.result == type_ and _given(operands, arrow.parameters)
    return True


def _matches(pattern: Pattern, type_: Type) -> bool:
    parts = core.subpatterns(pattern)
    types = [type_] * len(parts)
    match pattern:
        case source.ConstructorPattern(constructor=constructor):
            types = [member.type for member in constructor.fields]
        case source.TuplePattern() if isinstance(type_, Product):
            types = list(type_.items)
    return (
        erased(pattern.type) == erased(type_)
        and len(parts) == len(types)
        and all(map(_matches, parts, types))
    )

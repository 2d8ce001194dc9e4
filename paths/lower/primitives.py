"""Operators as plan expressions: their faults become checks, and `==` follows the structure of its type."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from rew.lang.flatten import discriminant, payload
from rew.lang.program import Operator
from rew.lang.source import Span
from rew.lang.types import BOOL, I64, U64, Array, Product, Scalar, Type, Variant
from rew.paths.core.ir import DIVISIONS, Check
from rew.paths.lower.memory.arrange import lend
from rew.paths.lower.memory.heap import Heap
from rew.paths.lower.memory.values import (
    Opaque,
    Shape,
    Tree,
    Value,
    field_types,
    item,
    scalars_of,
    trees_of,
    type_of,
)
from rew.paths.plan import ir as plan
from rew.paths.plan.expressions import equals, negate, select
from rew.paths.plan.ir import FALSE, TRUE, Expr, Fault, Lit, Op, Var
from rew.paths.trees import children, trees


def apply(heap: Heap, operator: Operator, result: Scalar, operands: Value, span: Span) -> Expr:
    """Any operator but `==` and `!=`."""
    values = scalars_of(operands)
    if operator in DIVISIONS and result.is_integer and not (isinstance(values[1], Lit) and values[1].value):
        heap.steps.append(
            plan.Check(Op("ne", BOOL, (values[1], Lit(result, 0))), Fault("divide-by-zero", span))
        )
    if (
        operator == "add"
        and result == I64
        and all(isinstance(v, Lit) and 0 <= v.value < 1 << 62 for v in values)
    ):
        return Lit(I64, sum(v.value for v in values if isinstance(v, Lit)))  # as in a loop that is unrolled
    return negate(values[0]) if operator == "not" else Op(operator, result, values)


def check(heap: Heap, checked: Check, operands: Value) -> Expr:
    """A negative index becomes a huge one."""
    index, _ = shown = scalars_of(operands)
    holds = Op(checked.relation, BOOL, tuple(Op("cast", U64, (each,)) for each in shown))
    heap.steps.append(plan.Check(holds, Fault("out-of-bounds", checked.span, checked.message), shown))
    return index if index.type == I64 else Op("cast", I64, (index,))


def equality(heap: Heap, type_: Type, left: Value, right: Value, span: Span) -> Expr:
    """A node with arrays is left to the runtime, so it must be somewhere."""
    pending = [*trees_of(left), *trees_of(right)]
    for tree in pending:
        if isinstance(shape := heap.tree(tree), Shape) and not _has_arrays(shape):
            pending += shape.children
        elif isinstance(shape, Shape) and not heap.locate(shape):
            lend(heap, shape, heap.context.homes[shape.constructor.variant], span)
    return Equality(heap).values(type_, left, right)


def _has_arrays(shape: Shape) -> bool:
    return any(isinstance(child, Array) for child in children(shape.constructor).values())


def _all(conditions: Iterable[Expr]) -> Expr:
    """Halving keeps the expression for a wide value shallow."""
    listed = list(conditions)
    if len(listed) <= 4:
        return reduce(lambda so_far, more: select(so_far, more, FALSE), listed or [TRUE])
    return select(_all(listed[: len(listed) // 2]), _all(listed[len(listed) // 2 :]), FALSE)


@dataclass(frozen=True, slots=True)
class Equality:
    """Compares what is known here, and leaves to the runtime only the subtrees that are not."""

    heap: Heap

    def values(self, type_: Type, left: Value, right: Value) -> Expr:
        match type_:
            case Product(items):
                return self.rows(items, left, right)
            case Variant(is_tree=True):
                return self.trees(trees_of(left)[0], trees_of(right)[0])
            case Variant(constructors=constructors):
                fields = [
                    self.rows(field_types(c), left[payload(c)], right[payload(c)]) for c in constructors
                ]
                if not (tag := discriminant(type_)):
                    return fields[0]
                which = scalars_of(left)[0]
                chosen = (select(equals(which, Lit(tag, n)), same, TRUE) for n, same in enumerate(fields))
                return _all([equals(which, scalars_of(right)[0]), *chosen])
            case _:
                return equals(scalars_of(left)[0], scalars_of(right)[0])

    def rows(self, types: tuple[Type, ...], left: Value, right: Value) -> Expr:
        """The plain items come first, and each of the others is compared only if all so far are equal."""
        pairs = [(type_, item(left, types, n), item(right, types, n)) for n, type_ in enumerate(types)]
        same = _all(self.values(*pair) for pair in pairs if not trees(pair[0]))
        for pair in (pair for pair in pairs if trees(pair[0])):
            if same == TRUE:
                same = self.values(*pair)
            else:
                same = self.both(same, inner := self.heap.branch(), Equality(inner).values(*pair))
        return same

    def trees(self, left: Tree, right: Tree) -> Expr:
        heap = self.heap
        left, right = heap.tree(left), heap.tree(right)
        if isinstance(left, Shape) and isinstance(right, Shape):
            if left.constructor is not right.constructor:
                return FALSE
            if not _has_arrays(left):
                return self.rows(field_types(left.constructor), left.parts, right.parts)
        for one, other in ((left, right), (right, left)):
            if isinstance(one, Opaque) and isinstance(other, Shape) and not heap.locate(other):
                return self.against(one, other)
        equal, variant = Var("equal", BOOL), type_of(left)
        assert isinstance(variant, Variant)
        heap.steps.append(plan.Compare(heap.locate(left)[0], heap.locate(right)[0], equal, variant))
        return equal

    def against(self, opaque: Opaque, shape: Shape) -> Expr:
        """Tests the constructor first, so that the constructed side need not exist anywhere."""
        tag = plan.Tag(self.heap.locate(opaque)[0], shape.constructor.variant)
        inner = self.heap.branch()
        fields = inner.learn(opaque, shape.constructor).parts
        same = Equality(inner).rows(field_types(shape.constructor), fields, shape.parts)
        return self.both(
            equals(tag, Lit(tag.type, tag.place.root.store.tags[shape.constructor])), inner, same
        )

    def both(self, first: Expr, inner: Heap, second: Expr) -> Expr:
        """`second` needs the steps of `inner`, which run only if `first` holds."""
        if first == FALSE:
            return FALSE
        then, otherwise = plan.Block(tuple(inner.steps), plan.Yield((second,))), plan.Yield((FALSE,))
        choice = plan.Block((), plan.If(first, then, plan.Block((), otherwise)))
        self.heap.steps.append(plan.ValueBlock((equal := Var("equal", BOOL),), choice))
        return equal

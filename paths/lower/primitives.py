"""Operators as plan expressions: their faults become checks, and `==` follows the structure of its type."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from rew.lang.flatten import discriminant
from rew.lang.program import Operator
from rew.lang.types import BOOL, U64, Array, Product, Scalar, Type, Variant
from rew.paths.lower.heap import Heap
from rew.paths.lower.values import (
    Opaque,
    Shape,
    Tree,
    Value,
    field_types,
    item,
    payload,
    scalars_of,
    trees_of,
)
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import FALSE, TRUE, Expr, Handle, Lit, Op, Var
from rew.paths.plan.traverse import equals, select

DIVISIONS = ("div", "mod", "floor_div", "floor_mod")


def apply(frame: Heap, operator: Operator, result: Scalar, operands: Value) -> Expr:
    """Any operator but `==` and `!=`."""
    array, values = operands[0], scalars_of(operands)
    if isinstance(array, Handle):
        assert isinstance(array.type, Array)
        if operator == "len":
            return plan.Length(array)
        # A negative index becomes a huge one.
        bounds = Op("cast", U64, values), Op("cast", U64, (plan.Length(array),))
        frame.steps.append(plan.Check(Op("lt", BOOL, bounds), "out-of-bounds"))
        return plan.Element(array, values[0], result)
    if operator in DIVISIONS and result.is_integer and not (isinstance(values[1], Lit) and values[1].value):
        frame.steps.append(plan.Check(Op("ne", BOOL, (values[1], Lit(result, 0))), "divide-by-zero"))
    return Op(operator, result, values)


def _all(conditions: Iterable[Expr]) -> Expr:
    """Halving keeps the expression for a wide value shallow."""
    listed = list(conditions)
    if len(listed) <= 4:
        return reduce(lambda so_far, more: select(so_far, more, FALSE), listed or [TRUE])
    return select(_all(listed[: len(listed) // 2]), _all(listed[len(listed) // 2 :]), FALSE)


@dataclass(frozen=True, slots=True)
class Equality:
    """Compares what is known here, and leaves to the runtime only the subtrees that are not."""

    frame: Heap

    def values(self, type_: Type, left: Value, right: Value) -> Expr:
        match type_:
            case Product(items):
                return self.rows(items, left, right)
            case Variant(is_tree=True):
                return self.trees(trees_of(left)[0], trees_of(right)[0])
            case Variant(constructors=constructors):
                fields = [
                    self.rows(field_types(c), payload(left, c), payload(right, c)) for c in constructors
                ]
                if not (tag := discriminant(type_)):
                    return fields[0]
                which = scalars_of(left)[0]
                chosen = (select(equals(which, Lit(tag, n)), same, TRUE) for n, same in enumerate(fields))
                return _all([equals(which, scalars_of(right)[0]), *chosen])
            case _:
                return equals(scalars_of(left)[0], scalars_of(right)[0])

    def rows(self, types: tuple[Type, ...], left: Value, right: Value) -> Expr:
        return _all(self.values(t, item(left, types, n), item(right, types, n)) for n, t in enumerate(types))

    def trees(self, left: Tree, right: Tree) -> Expr:
        frame = self.frame
        left, right = frame.tree(left), frame.tree(right)
        if isinstance(left, Shape) and isinstance(right, Shape):
            if left.constructor is not right.constructor:
                return FALSE
            return self.rows(field_types(left.constructor), left.parts, right.parts)
        for one, other in ((left, right), (right, left)):
            if isinstance(one, Opaque) and isinstance(other, Shape) and not frame.locate(other):
                return self.against(one, other)
        equal = Var("equal", BOOL)
        frame.steps.append(plan.Compare(frame.locate(left)[0], frame.locate(right)[0], equal))
        return equal

    def against(self, opaque: Opaque, shape: Shape) -> Expr:
        """Tests the constructor first, so that the constructed side need not exist anywhere."""
        tag = plan.Tag(self.frame.locate(opaque)[0])
        inner = self.frame.branch()
        fields = inner.learn(opaque, shape.constructor).parts
        same = Equality(inner).rows(field_types(shape.constructor), fields, shape.parts)
        test = equals(tag, Lit(tag.type, tag.place.root.store.tags[shape.constructor]))
        choice = plan.If(test, inner.finish(plan.Yield((same,))), plan.Block((), plan.Yield((FALSE,))))
        equal = Var("equal", BOOL)
        self.frame.steps.append(plan.ValueBlock((equal,), plan.Block((), choice)))
        return equal

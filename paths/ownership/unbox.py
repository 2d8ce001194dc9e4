"""Results that only wrap trees are returned as their parts.

`Split(tree, int, tree)` or `Some(int, heap)` has a store of its own, so to build one would copy the trees
into it, and to match it would copy them out. A call whose result is only ever taken apart goes instead to a
*worker*, which returns a tuple: which constructor it is, and items for the fields, which constructors share.
The caller puts the value together again, and that costs nothing, since it never reaches memory.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from rew.lang import program as source
from rew.lang.flatten import reached
from rew.lang.program import Constant, Variable
from rew.lang.source import Span
from rew.lang.types import U16, Constructor, Product, Type, Variant
from rew.paths.builder import Builder
from rew.paths.core import ir as core
from rew.paths.core.ir import Arm, Atom, Block, Case, Let, Routine, Routines, Yield
from rew.paths.core.naming import worker_name
from rew.paths.ownership.liveness import NOTHING, READ, liveness
from rew.paths.trees import children, trees


def unbox(routines: Routines) -> dict[str, Routine]:
    """The routines, calling workers where they can, and those workers."""
    unboxing = _Unboxing(routines)
    done = {name: unboxing.calling_workers(routine) for name, routine in routines.items()}
    for name in unboxing.wanted:
        routine, wrapper = routines[name], unboxing.wrapper(name)
        assert wrapper
        body = unboxing.returning_parts(routine.body, wrapper)
        worker = replace(routine, name=worker_name(name), result=wrapper.parts, body=body)
        done[worker.name] = unboxing.calling_workers(worker)
    return done


@dataclass(frozen=True)
class _Wrapper:
    variant: Variant

    @cached_property
    def layout(self) -> tuple[list[Type], Mapping[Constructor, list[int]]]:
        """The types of the tuple's items, and the item of each field of each constructor."""
        types: list[Type] = [U16]
        positions: dict[Constructor, list[int]] = {}
        for constructor in self.variant.constructors:
            own = positions[constructor] = []
            for member in constructor.fields:
                free = (n for n, type_ in enumerate(types) if n and type_ == member.type and n not in own)
                own.append(next(free, len(types)))
                types += [member.type] * (own[-1] == len(types))
        return types, positions

    @cached_property
    def parts(self) -> Product:
        return Product(tuple(self.layout[0]))

    def packed(self, constructor: Constructor, fields: tuple[Atom, ...], span: Span) -> Block:
        types, positions = self.layout
        items: dict[int, Atom] = {0: Constant(U16, span, constructor.index)}
        items.update(zip(positions[constructor], fields, strict=True))
        unused = {n: Let(Variable("", t), core.Undefined()) for n, t in enumerate(types) if n not in items}
        operands = tuple(unused[n].variable if n in unused else items[n] for n in range(len(types)))
        whole = Let(Variable("", self.parts), core.Pack(operands))
        return Block((*unused.values(), whole), Yield(whole.variable, span))

    def unboxing(self, boxed: Atom, span: Span) -> Case:
        arms = []
        for constructor in self.variant.constructors:
            fields = tuple(Variable(member.name or "", member.type) for member in constructor.fields)
            names = tuple(Builder(span).naming(each) for each in fields)
            pattern = source.ConstructorPattern(self.variant, span, constructor, names)
            arms.append(Arm(pattern, None, self.packed(constructor, fields, span), None))
        return Case(boxed, tuple(arms), span)

    def boxing(self, parts: Variable, span: Span) -> Case:
        (types, positions), arms = self.layout, []
        for constructor, own in positions.items():
            fields = {n: Variable("", types[n]) for n in own}
            items = [
                Builder(span).naming(fields[n]) if n in own else source.Wildcard(t, span)
                for n, t in enumerate(types)
            ]
            if constructor is not self.variant.constructors[-1]:
                items[0] = source.LiteralPattern(U16, span, constructor.index)
            boxed = Let(Variable("", self.variant), core.Build(constructor, tuple(fields.values())))
            pattern = source.TuplePattern(self.parts, span, tuple(items))
            arms.append(Arm(pattern, None, Block((boxed,), Yield(boxed.variable, span)), None))
        return Case(parts, tuple(arms), span)


@dataclass(frozen=True, slots=True)
class _Unboxing:
    routines: Routines
    wanted: list[str] = field(default_factory=list)
    _wrappers: dict[Variant, _Wrapper | None] = field(default_factory=dict)

    def wrapper(self, name: str) -> _Wrapper | None:
        """That of a routine's result. One that is given the wrapper works in its store, and needs no
        worker."""
        if (
            name not in self.routines
            or self.routines[name].loop
            or not isinstance(result := self.routines[name].result, Variant)
        ):
            return None
        if result not in self._wrappers:
            inside = {
                child for constructor in result.constructors for child in children(constructor).values()
            }
            wraps = result.is_tree and not any(result in reached(child) for child in inside)
            self._wrappers[result] = _Wrapper(result) if wraps else None
        wrapper = self._wrappers[result]
        return None if wrapper and any(result in reached(t) for t in self.routines[name].trees) else wrapper

    def call(self, call: core.Invoke, wrapper: _Wrapper) -> Let:
        if call.routine not in self.wanted:
            self.wanted.append(call.routine)
        return Let(Variable("", wrapper.parts), replace(call, routine=worker_name(call.routine)))

    def calling_workers(self, routine: Routine) -> Routine:
        if not any(self.wrapper(call.routine) for _, call in core.invocations(routine.body)):
            return routine
        results = [READ] * len(trees(routine.result))
        found = liveness(routine.body, results, lambda call, _: [READ] * len(core.components(*call.operands)))

        def visit(block: Block) -> Block:
            lets: list[Let] = []
            for let in (block := core.with_blocks(block, visit)).lets:
                if (
                    isinstance(call := let.operation, core.Invoke)
                    and (wrapper := self.wrapper(call.routine))
                    and () not in found.after[let].needs.get((let.variable, 0), NOTHING).subtrees
                ):
                    lets.append(parts := self.call(call, wrapper))
                    let = Let(
                        let.variable,
                        core.Branch(Block((), wrapper.boxing(parts.variable, call.span)), call.span),
                    )
                lets.append(let)
            return Block(tuple(lets), block.end)

        return replace(routine, body=visit(routine.body))

    def returning_parts(self, block: Block, wrapper: _Wrapper) -> Block:
        """The block, with parts in the place of its result. Tail calls stay tail calls."""
        if isinstance(end := block.end, Case):
            arms = (replace(arm, body=self.returning_parts(arm.body, wrapper)) for arm in end.arms)
            return Block(block.lets, replace(end, arms=tuple(arms)))
        if not isinstance(end, Yield):
            return block
        match block.lets[-1].operation if block.lets and block.lets[-1].variable is end.value else None:
            case core.Invoke(routine) as call if self.wrapper(routine):
                parts = self.call(call, wrapper)
                return Block((*block.lets[:-1], parts), Yield(parts.variable, end.span))
            case core.Build(constructor, operands):
                rest = wrapper.packed(constructor, operands, end.span)
                return Block((*block.lets[:-1], *rest.lets), rest.end)
        return Block(block.lets, wrapper.unboxing(end.value, end.span))

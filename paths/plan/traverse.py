"""Visits and rebuilds the steps and blocks of a plan."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias, TypeVar, cast

from rew.lang.program import Extern
from rew.lang.records import record
from rew.paths.plan import ir as plan
from rew.paths.plan.expressions import (
    array_places,
    positions,
    repositioned,
    subexpressions,
    substitute,
)
from rew.paths.plan.ir import Argument, Block, Call, Elements, End, Expr, Procedure, Step, Var, Version
from rew.paths.trees import inline_at

Item: TypeAlias = Step | End
Choice: TypeAlias = plan.If | plan.Switch | plan.JoinPoints | plan.Jump | plan.Table
AnyItem = TypeVar("AnyItem", bound=Item)

Update: TypeAlias = plan.Own | plan.Splice | plan.Put | plan.Fill | plan.Sort | plan.Empty | plan.Keep
_OnArray: TypeAlias = Update | plan.Focus | plan.FetchAhead | plan.PushElements
_Computing: TypeAlias = plan.ClauseStart | plan.Let | plan.ValueBlock | plan.Yield | Choice
_Calling: TypeAlias = Call | plan.TailCall | plan.Fork | plan.Probe | plan.Schedule
_Nesting: TypeAlias = (
    plan.ValueBlock | plan.If | plan.Switch | plan.JoinPoints | plan.LinearRecursion | plan.Worklist
    | plan.Sweep | plan.Table
)  # fmt: skip


def arrays(item: Item) -> list[Elements]:
    """Those that the item names itself, outside its expressions."""
    match item:
        case plan.Fill(array, source):
            return [array, source] if source else [array]
        case _ if isinstance(item, _OnArray):
            return [item.array]
    return [a.array for call in calls(item) for a in call.arguments if isinstance(a, plan.Window)]


def records(call: Call) -> list[plan.Place]:
    """The inline arrays that it is given whose bytes lie in planes."""
    given = dict.fromkeys([*places(call), *array_places(*arrays(call))])
    planar = (place for place in given if not place.root.store.counted)
    return [place for place in planar if (inline := inline_at(place.path)) and record(inline.type).size]


def taken(end: End) -> Block | None:
    """The way that a test of a literal goes."""
    match end:
        case plan.If(plan.Lit(value=holds), then, otherwise):
            return then if holds else otherwise
        case plan.Switch(plan.Lit(value=number), branches, default):
            return next((branch.block for branch in branches if number in branch.values), default)
        case _:
            return None


def with_expressions(item: AnyItem, change: Callable[[Expr], Expr]) -> AnyItem:
    """The item with its own expressions changed, but not those of its blocks."""

    def argument(value: Argument) -> Argument:
        match value:
            case plan.Child(parent, index):
                return plan.Child(parent, change(index))
            case plan.Window(array, subtrees):
                return plan.Window(repositioned(array, change), subtrees)
            case plan.Place() | plan.Handle() | Extern():
                return value
            case _:
                return change(value)

    changed: Item = item
    if isinstance(changed, _OnArray):
        changed = replace(changed, array=repositioned(changed.array, change))
    match changed:
        case plan.Splice(array, at, removed, added):
            changed = plan.Splice(array, at and change(at), change(removed), change(added))
        case plan.Put(array, index, fields):
            changed = plan.Put(
                array, change(index), tuple((offset, change(value)) for offset, value in fields)
            )
        case plan.Fill(source=source, room=room):
            changed = replace(
                changed, source=source and repositioned(source, change), room=room and change(room)
            )
        case plan.Focus(index=index) | plan.Keep(index=index) | plan.FetchAhead(index=index):
            changed = replace(changed, index=change(index))
        case plan.Let(variable, value):
            changed = plan.Let(variable, change(value))
        case plan.Borrow(root, tree, position):
            changed = plan.Borrow(root, change(tree), change(position))
        case plan.Check(condition, fault, shown):
            changed = plan.Check(change(condition), fault, tuple(map(change, shown)))
        case plan.If():
            changed = replace(changed, condition=change(changed.condition))
        case plan.Switch():
            changed = replace(changed, subject=change(changed.subject))
        case plan.Yield() | plan.Return():
            changed = replace(changed, values=tuple(map(change, changed.values)))
        case Call():
            changed = replace(changed, arguments=tuple(map(argument, changed.arguments)))
        case plan.CallExternal():
            changed = replace(changed, arguments=tuple(map(change, changed.arguments)))
        case plan.TailCall(call):
            saved = changed.saved and tuple(map(change, changed.saved))
            changed = plan.TailCall(with_expressions(call, change), saved)
        case plan.Probe(call):
            changed = replace(changed, call=with_expressions(call, change))
        case plan.Fork(calls):
            changed = replace(changed, calls=tuple(with_expressions(call, change) for call in calls))
        case plan.Rearrange(nodes=nodes) if any(node.fields or node.tag for node in nodes):
            nodes = tuple(
                replace(n, fields=tuple((p, change(v)) for p, v in n.fields), tag=n.tag and change(n.tag))
                for n in nodes
            )
            changed = replace(changed, nodes=nodes)
    return cast(AnyItem, changed)


def expressions(item: Item) -> list[Expr]:
    """The item's own expressions, but not those of its blocks."""
    match item:
        case plan.Let(_, value) | plan.If(value) | plan.Switch(value):
            return [value]
        case plan.Check(condition, _, shown):
            return [condition, *shown]
        case plan.Borrow(_, tree, position):
            return [tree, position]
        case plan.Yield(values) | plan.Return(values) | plan.CallExternal(_, values):
            return list(values)
        case plan.Rearrange(nodes=nodes):
            return [*(value for node in nodes for _, value in node.fields), *(n.tag for n in nodes if n.tag)]
        case plan.Table(tests):
            return list(dict.fromkeys(test.subject for test in tests))
        case plan.TailCall(call, saved):
            return [*expressions(call), *(saved or ())]
        case plan.Sweep(reductions=reductions, captured=captured):
            return [*(reduction.start for reduction in reductions), *captured]
        case _ if isinstance(item, _Calling):
            given = [argument for call in calls(item) for argument in call.arguments]
            given = [argument.index if isinstance(argument, plan.Child) else argument for argument in given]
            own = [argument for argument in given if isinstance(argument, Expr)]
        case plan.Splice(_, at, removed, added):
            own = [*filter(None, [at]), removed, added]
        case plan.Put(_, index, fields):
            own = [index, *(value for _, value in fields)]
        case plan.Fill(room=room):
            own = [room] if room else []
        case plan.Focus(index=index) | plan.Keep(index=index) | plan.FetchAhead(index=index):
            own = [index]
        case _ if isinstance(item, Update | plan.PushElements):
            own = []
        case _:
            return []
    return own + [position for array in arrays(item) for position in positions(array)]


def with_blocks(item: AnyItem, change: Callable[[Block], Block]) -> AnyItem:
    changed: Item = item
    if not isinstance(changed, _Nesting):
        return item
    match changed:
        case plan.ValueBlock(variables, block):
            changed = plan.ValueBlock(variables, change(block))
        case plan.If(condition, then, otherwise):
            changed = plan.If(condition, change(then), change(otherwise))
        case plan.Switch(subject, branches, default):
            branches = tuple(plan.Branch(b.values, b.names, change(b.block)) for b in branches)
            changed = plan.Switch(subject, branches, change(default))
        case plan.JoinPoints(first, others):
            changed = plan.JoinPoints(change(first), tuple((label, change(block)) for label, block in others))
        case plan.Table(exits=exits):
            changed = replace(changed, exits=tuple(map(change, exits)))
        case plan.LinearRecursion(down, up):
            changed = replace(changed, down=change(down), up=change(up))
        case plan.Worklist(kinds=kinds):
            changed = replace(changed, kinds=tuple(map(change, kinds)))
        case plan.Sweep(cases=cases):
            changed = replace(changed, cases=tuple(replace(c, block=change(c.block)) for c in cases))
    return cast(AnyItem, changed)


def rewritten(block: Block, change: Callable[[Step], Iterable[Step]]) -> Block:
    """The block with each step, however deep, replaced by any number of others. Inner ones come first."""

    def visit(block: Block) -> Block:
        steps = [new for step in block.steps for new in change(with_blocks(step, visit))]
        return Block(tuple(steps), with_blocks(block.end, visit))

    return visit(block)


def substituted(block: Block, values: Mapping[Expr, Expr]) -> Block:
    """A variable that the block itself defines may be replaced too, by another variable."""

    def renamed(*variables: Var) -> tuple[Var, ...]:
        return tuple(cast(Var, values.get(variable, variable)) for variable in variables)

    def changed(item: Item) -> Item:
        item = with_blocks(with_expressions(item, lambda expression: substitute(expression, values)), visit)
        match item:
            case plan.ClauseStart(clauses, names):
                pairs = ((values.get(variable, variable), name) for variable, name in names)
                return plan.ClauseStart(clauses, tuple((v, name) for v, name in pairs if isinstance(v, Var)))
            case _ if not any(variable in values for variable in defined(item)):
                return item
            case plan.Let(variable, value):
                return plan.Let(renamed(variable)[0], value)
            case plan.ValueBlock(variables, inner):
                return plan.ValueBlock(renamed(*variables), inner)
            case Call(results=results):
                return replace(item, results=renamed(*results))
            case plan.Fork(calls):
                return replace(item, calls=tuple(replace(c, results=renamed(*c.results)) for c in calls))
            case plan.CallExternal(callee, arguments, result):
                return plan.CallExternal(callee, arguments, *renamed(result))
            case plan.Compare(equal=equal):
                return replace(item, equal=renamed(equal)[0])
        raise AssertionError(f"the variables of a {type(item).__name__} are never renamed")

    def visit(block: Block) -> Block:
        return Block(
            tuple([cast(Step, changed(step)) for step in block.steps]), cast(End, changed(block.end))
        )

    return visit(block)


def blocks(item: Item) -> tuple[Block, ...]:
    if not isinstance(item, _Nesting):
        return ()
    match item:
        case plan.ValueBlock(_, block):
            return (block,)
        case plan.If(_, then, otherwise):
            return then, otherwise
        case plan.Switch(_, branches, default):
            return (*(branch.block for branch in branches), default)
        case plan.JoinPoints(first, others):
            return (first, *(block for _, block in others))
        case plan.Table(exits=exits):
            return exits
        case plan.LinearRecursion(down, up):
            return down, up
        case plan.Worklist(kinds=kinds):
            return kinds
        case plan.Sweep(cases=cases):
            return tuple(case.block for case in cases)


def labels(end: Item) -> list[plan.Label]:
    """Those that it defines for its blocks."""
    pairs = (
        end.others if isinstance(end, plan.JoinPoints) else end.resumed if isinstance(end, plan.Table) else ()
    )
    return [label for label, _ in pairs]


def items(block: Block) -> Iterator[Item]:
    """Every step and end in the block, however deep, in the order of the text."""
    pending: list[Item] = [block.end, *reversed(block.steps)]
    while pending:
        yield (item := pending.pop())
        if isinstance(item, _Nesting):
            for inner in reversed(blocks(item)):
                pending += inner.end, *reversed(inner.steps)


def within(item: Item) -> Iterator[Item]:
    yield item
    for block in blocks(item):
        yield from items(block)


def computes(item: Item) -> bool:
    """Whether the item itself, apart from its blocks, can do nothing but work out values."""
    if isinstance(item, plan.CallExternal):
        return item.pure
    return isinstance(item, _Computing)


def only_computes(step: Step) -> bool:
    return all(map(computes, within(step)))


def calls(item: Item) -> tuple[Call, ...]:
    if not isinstance(item, _Calling):
        return ()
    if isinstance(item, plan.Fork | plan.Schedule):
        return item.calls
    return (item if isinstance(item, Call) else item.call,)


def all_calls(block: Block) -> Iterator[Call]:
    return (call for item in items(block) if isinstance(item, _Calling) for call in calls(item))


def reached(procedures: Mapping[Version, Procedure], start: Iterable[Version]) -> list[Procedure]:
    """These procedures and all that they may call."""
    found = {version: procedures[version] for version in start}
    pending = list(found.values())
    for procedure in pending:
        for call in all_calls(procedure.body):
            if call.version not in found:
                found[call.version] = procedures[call.version]
                pending.append(found[call.version])
    return pending


def places(call: Call) -> list[plan.Place]:
    """The places that the callee's roots stand for. A child picked at run time counts as its parent."""
    return [*filter(None, map(place_of, call.arguments)), *call.built]


def place_of(argument: Argument) -> plan.Place | None:
    if isinstance(argument, plan.Window):
        return array_places(argument.array)[0] if argument.subtrees else None
    return (
        argument.parent
        if isinstance(argument, plan.Child)
        else argument
        if isinstance(argument, plan.Place)
        else None
    )


def handed(item: Item) -> list[plan.Root]:
    """The scratch trees that it hands to a callee, and that are closed with that."""
    own = () if isinstance(item, plan.Schedule) else calls(item)
    return [places(call)[n].root for call in own for n in call.version.handed]


def defined(step: Item) -> tuple[Var, ...]:
    match step:
        case plan.Let(variable) | plan.CallExternal(result=variable) | plan.Compare(equal=variable):
            return (variable,)
        case plan.ValueBlock():
            return step.variables
        case plan.Schedule():
            return ()
        case plan.Probe(call, _, finished):
            return (*call.results, finished)
        case _:
            return tuple(result for call in calls(step) for result in call.results)


def parts(item: Item) -> list[Expr]:
    """The item's own expressions and all their subexpressions."""
    return subexpressions(*expressions(item))


def all_parts(block: Block) -> Iterator[Expr]:
    return (part for item in items(block) for part in parts(item))

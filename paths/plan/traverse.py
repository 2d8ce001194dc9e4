"""Ways through a plan, for the passes that read and rewrite one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import is_
from typing import TypeAlias, TypeVar, cast

from rew.lang.program import Extern
from rew.lang.records import record
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Argument, Block, Call, Elements, End, Expr, Procedure, Step, Var, Version
from rew.paths.trees import inline_at

Item: TypeAlias = Step | End
Choice: TypeAlias = plan.If | plan.Switch | plan.JoinPoints | plan.Jump | plan.Table
Read: TypeAlias = plan.Tag | plan.Load | plan.Address
AnyItem = TypeVar("AnyItem", bound=Item)

OfArray: TypeAlias = plan.Length | plan.Element | plan.Rank | plan.First
Update: TypeAlias = plan.Own | plan.Splice | plan.Put | plan.Fill | plan.Sort | plan.Empty | plan.Keep
_OnArray: TypeAlias = Update | plan.Focus | plan.FetchAhead | plan.PushElements
_Compound: TypeAlias = plan.Op | plan.Select | OfArray
_Computing: TypeAlias = plan.ClauseStart | plan.Let | plan.ValueBlock | plan.Yield | Choice
_Calling: TypeAlias = Call | plan.TailCall | plan.Fork | plan.Probe | plan.Schedule
_Nesting: TypeAlias = (
    plan.ValueBlock | plan.If | plan.Switch | plan.JoinPoints | plan.LinearRecursion | plan.Worklist
    | plan.Sweep | plan.Table
)  # fmt: skip

LARGEST_EXPRESSION = 96


def operands(expression: Expr) -> tuple[Expr, ...]:
    match expression:
        case plan.Op():
            return expression.operands
        case plan.Select():
            return expression.condition, expression.then, expression.otherwise
        case plan.Element():
            return expression.index, *positions(expression.array)
        case plan.Rank():
            return expression.key, *positions(expression.array)
        case plan.Length() | plan.First():
            return positions(expression.array)
        case _:
            return ()


def positions(array: Elements) -> tuple[Expr, ...]:
    """The expressions that say which elements these are."""
    match array:
        case plan.Slice(whole, start, count):
            return start, count, *positions(whole)
        case plan.Inner(whole, index):
            return index, *positions(whole)
    return ()


def repositioned(array: Elements, change: Callable[[Expr], Expr]) -> Elements:
    match array:
        case plan.Slice(whole, start, count):
            return plan.Slice(repositioned(whole, change), change(start), change(count))
        case plan.Inner(whole, index):
            return replace(array, array=repositioned(whole, change), index=change(index))
    return array


def outermost(array: Elements) -> plan.Handle | plan.Whole | plan.Static:
    return outermost(array.array) if isinstance(array, plan.Slice | plan.Inner) else array


def bound(array: Elements) -> int | None:
    """The most elements that it can have."""
    return bound(array.array) if isinstance(array, plan.Slice) else plan.array_type(array).capacity


def array_places(*arrays: Elements) -> list[plan.Place]:
    return [whole.place for array in arrays if isinstance(whole := outermost(array), plan.Whole)]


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


def subexpressions(*expressions: Expr) -> list[Expr]:
    """The expressions and all that they are made of, the outer ones first."""
    found = list(expressions)
    for expression in found:
        if isinstance(expression, _Compound):
            found += operands(expression)
    return found


def is_small(expression: Expr) -> bool:
    """Whether it may be written out again at another use. A large one is not read to its end."""
    found = [expression]
    for part in found:
        found += operands(part)
        if len(found) > LARGEST_EXPRESSION:
            return False
    return True


def reads_memory(expression: Expr) -> bool:
    return any(map(_reads, subexpressions(expression)))


def _reads(part: Expr) -> bool:
    if isinstance(part, plan.Length):
        return not isinstance(part.array, plan.Handle | plan.Static | plan.Slice)
    return isinstance(part, Read | OfArray)


def select(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    if isinstance(condition, plan.Lit):
        return then if condition.value else otherwise
    if then == otherwise:
        return then
    if (then, otherwise) == (plan.TRUE, plan.FALSE):
        return condition
    if (then, otherwise) == (plan.FALSE, plan.TRUE):
        return negate(condition)
    return plan.Select(condition, then, otherwise)


def equals(left: Expr, right: Expr) -> Expr:
    if isinstance(left, plan.Lit) and isinstance(right, plan.Lit):
        return plan.TRUE if left.value == right.value else plan.FALSE
    return plan.Op("eq", plan.TRUE.type, (left, right))


def among(subject: Expr, values: Iterable[Expr]) -> Expr:
    """Whether it equals any of them, without a branch."""
    tests = (equals(subject, value) for value in values)
    return reduce(lambda one, other: plan.Op("bit_or", plan.TRUE.type, (one, other)), tests)


def negate(condition: Expr) -> Expr:
    match condition:
        case plan.Lit(value=value):
            return plan.FALSE if value else plan.TRUE
        case plan.Op("not", _, (inner,)):
            return inner
        case plan.Op("eq" | "ne" as operator, type_, parts):
            return plan.Op("ne" if operator == "eq" else "eq", type_, parts)
        case _:
            return plan.Op("not", condition.type, (condition,))


def substitute(expression: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """The expression with some of its variables, tags or loads replaced."""
    if not isinstance(expression, _Compound):
        return expression if isinstance(expression, plan.Lit) else values.get(expression, expression)
    old = operands(expression)
    new = [substitute(operand, values) for operand in old]
    if all(map(is_, old, new)):
        return expression
    match expression:
        case plan.Op(operator, type_):
            if operator in ("eq", "not"):
                return equals(*new) if operator == "eq" else negate(*new)
            return plan.Op(operator, type_, tuple(new))
        case plan.Select():
            return select(*new)
    array = repositioned(expression.array, lambda position: substitute(position, values))
    if isinstance(expression, plan.Element):
        return replace(expression, array=array, index=new[0])
    if isinstance(expression, plan.Rank):
        return plan.Rank(array, new[0])
    return replace(expression, array=array)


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


def variables(expression: Expr) -> list[Var]:
    return [part for part in subexpressions(expression) if isinstance(part, Var)]


def used(item: Item) -> list[Var]:
    """The variables that the item reads, in its blocks too."""
    return [v for inner in within(item) for expression in expressions(inner) for v in variables(expression)]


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


def introduced(step: Item) -> tuple[plan.Parameter, ...]:
    """The variables and roots that a step defines for the rest of its block."""
    return (step.root,) if isinstance(step, plan.Open | plan.Borrow | plan.Focus) else defined(step)


def scopes(item: Item) -> list[tuple[Block, tuple[plan.Parameter, ...]]]:
    """The item's blocks, each with what the item defines for it."""
    match item:
        case plan.Worklist(_, cursor, inner):
            return [(block, (cursor,)) for block in inner]
        case plan.LinearRecursion(down, up, saved, results):
            return [(down, ()), (up, saved + results)]
        case plan.Sweep(cases=cases, captured=captured):
            return [(case.block, case.parameters + captured) for case in cases]
        case _:
            return [(block, ()) for block in blocks(item)]


def parts(item: Item) -> list[Expr]:
    """The item's own expressions and all their subexpressions."""
    return subexpressions(*expressions(item))


def all_parts(block: Block) -> Iterator[Expr]:
    return (part for item in items(block) for part in parts(item))


def own_places(item: Item) -> list[plan.Place]:
    """The places that the item names, in its expressions too. A rearrange names its root."""
    own = parts(item)
    found = [part.place for part in own if isinstance(part, Read)]
    found += array_places(*(part.array for part in own if isinstance(part, OfArray)), *arrays(item))
    match item:
        case plan.Compare(left, right):
            found += left, right
        case plan.Rearrange(root):
            found += plan.Place(root), *(arrival.source for arrival in item.arrivals)
            found += (copy.settled for copy in item.copies)
        case plan.Open(_, plan.Root() as root) | plan.Close(root) | plan.Prefetch(root):
            found.append(plan.Place(root))
        case plan.Worklist(root) | plan.Sweep(root):
            found.append(plan.Place(root))
        case plan.Push(place) | plan.NextItem(place) | plan.Unshare(place) | plan.Fetch(place):
            found.append(place)
        case _:
            found += (place for call in calls(item) for place in places(call))
    return found


def mentioned(item: Item) -> list[plan.Parameter]:
    """The variables, roots and handles that the item itself uses, once for each use."""
    if isinstance(item, plan.Schedule):
        return [*item.given, *item.built]
    found: list[plan.Parameter] = [place.root for place in own_places(item)]
    read = arrays(item)
    for part in parts(item):
        if isinstance(part, Var):
            found.append(part)
        elif isinstance(part, OfArray):
            read.append(part.array)
    found += (whole for whole in map(outermost, read) if isinstance(whole, plan.Handle))
    given = (
        [item.callee]
        if isinstance(item, plan.CallExternal)
        else [a for c in calls(item) for a in c.arguments]
    )
    return found + [argument for argument in given if isinstance(argument, plan.Handle)]


def free(block: Block, known: dict[Block, Counter[plan.Parameter]]) -> Counter[plan.Parameter]:
    """How often the block uses each name that it does not define. `known` keeps the answers."""
    if block not in known:
        uses = known[block] = Counter()
        for item in (block.end, *reversed(block.steps)):
            for name in introduced(item):
                uses.pop(name, None)
            uses.update(mentioned(item))
            for inner, given in scopes(item):
                uses.update({name: n for name, n in free(inner, known).items() if name not in given})
    return known[block]

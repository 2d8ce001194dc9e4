"""What every pass may assume of a plan, and must leave true. Each invariant is one function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import count
from typing import TypeAlias, TypeVar

from rew.lang.flatten import cells
from rew.lang.program import Extern
from rew.lang.records import record
from rew.lang.types import BOOL, I64, PTR, U64, Array, Arrow, Scalar
from rew.paths.homes import ArrayStore
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import Read
from rew.paths.plan.ir import Block, Call, Expr, Handle, Label, Parameter, Place, Plans, Procedure, Root
from rew.paths.plan.print import printed_procedure
from rew.paths.plan.regions import Region, meet, rearranged, subtrees, updated
from rew.paths.plan.traverse import Item
from rew.paths.plan.uses import introduced, mentioned, own_places, scopes
from rew.paths.scoped import Scoped
from rew.paths.stores import Path, Store
from rew.paths.trees import Inline, inline_at

Fact = TypeVar("Fact")
_Invariant: TypeAlias = Callable[[Procedure, Plans], None]


class InvalidPlanError(Exception):
    """A fault in the compiler, and never in the user's program."""


class _Broken(Exception):
    pass


def verify(plans: Plans, after: str, earlier: Plans | None = None) -> None:
    """`after` names the pass that made the plans. Bodies that it kept from `earlier` are sound."""
    if missing := [name for name, version in plans.entries.items() if version not in plans.procedures]:
        raise InvalidPlanError(f"after {after}: no procedure for {', '.join(missing)}")
    known = {p.body for p in earlier.procedures.values()} if earlier else set()
    for procedure in plans.procedures.values():
        for invariant in [calls_agree_with_their_versions] if procedure.body in known else INVARIANTS:
            try:
                invariant(procedure, plans)
            except _Broken as broken:
                problem, item = broken.args
                text = printed_procedure(procedure, marked=item)
                raise InvalidPlanError(f"after {after}: {invariant.__name__}: {problem}\n{text}") from None


def _require(condition: object, problem: str, item: Item | None = None) -> None:
    if not condition:
        raise _Broken(problem, item)


def procedures_agree_with_their_versions(procedure: Procedure, _: Plans) -> None:
    version, given = procedure.version, [p for p in procedure.parameters if isinstance(p, Root)]
    trees = tuple((root.store, root.kind != "borrowed") for root in given)
    _require(trees == version.trees, "the tree parameters differ")
    _require([root.store for root in procedure.built] == _built(version), "the roots to build in differ")
    _require(all(root.kind == "owned" for root in procedure.built), "a root to build in is not owned")
    _require(not any(root.lenders for root in procedure.roots), "a parameter is a view")
    aliases = [result for result in version.results if isinstance(result, int)]
    owned = {n for n, (_, owns) in enumerate(trees) if owns}
    _require(len(owned.intersection(aliases)) == len(aliases), "a result has no owned argument to itself")


def _built(version: plan.Version) -> list[Store]:
    return [*(result for result in version.results if isinstance(result, Store)), *version.spares]


def names_are_defined_before_use(procedure: Procedure, _: Plans) -> None:
    """A variable, handle or root is visible until the end of its block, and not defined again there."""

    def define(scope: Scoped[Parameter, bool], names: Iterable[Parameter], item: Item | None) -> None:
        for name in names:
            _require(name not in scope, f"`{name.name}` is defined twice", item)
            scope.bind(name, True)

    def visit(scope: Scoped[Parameter, bool], block: Block, given: Iterable[Parameter]) -> None:
        with scope:
            define(scope, given, None)
            for item in (*block.steps, block.end):
                lenders = [place.root for place in item.root.lenders] if isinstance(item, plan.Borrow) else []
                lenders = [root for root in lenders if not isinstance(root.store, ArrayStore)]
                for name in (*mentioned(item), *lenders):
                    _require(name in scope, f"`{name.name}` is not in scope", item)
                for inner, bound in scopes(item):
                    visit(Scoped() if isinstance(item, plan.Sweep) else scope, inner, bound)
                define(scope, introduced(item), item)

    visit(Scoped(), procedure.body, (*procedure.parameters, *procedure.built))


def types_agree(procedure: Procedure, _: Plans) -> None:
    for item in traverse.items(procedure.body):
        for part in traverse.parts(item):
            _require(_is_well_typed(part), f"the operands of a {type(part).__name__} do not fit it", item)
        for place in own_places(item):
            _require(
                all(isinstance(n, Inline) or 0 <= n < place.root.store.arity for n in place.path),
                "there is no such child",
                item,
            )
        match item:
            case plan.Let(variable, value):
                fits = variable.type == value.type
            case plan.Check(condition) | plan.If(condition) | plan.Compare(equal=condition):
                fits = condition.type == BOOL
            case plan.Switch(subject, branches):
                values = [value for branch in branches for value in branch.values]
                fits = subject.type.kind != "float" and len(set(values)) == len(values)
            case plan.Borrow(root, tree, position):
                fits = (root.kind, tree.type, position.type) == ("borrowed", PTR, U64)
            case plan.CallExternal(callee, arguments, result):
                arrow = callee.type
                fits = isinstance(arrow, Arrow) and _types([*arguments, result]) == (
                    *arrow.parameters,
                    arrow.result,
                )
            case plan.Rearrange(nodes=nodes):
                fits = all(plane.type == value.type for node in nodes for plane, value in node.fields)
            case _:
                fits = True
        _require(fits, "the types do not fit", item)


def _types(values: Iterable[Expr]) -> tuple[Scalar, ...]:
    return tuple(value.type for value in values)


def _is_well_typed(expression: Expr) -> bool:
    match expression:
        case plan.Op("eq" | "ne" | "lt" | "le" | "gt" | "ge", type_, (left, right)):
            return type_ == BOOL and left.type == right.type
        case plan.Op("compare", _, operands):
            return _types(operands) == (PTR, I64, PTR, I64)
        case plan.Op("cast", _, operands):
            return len(operands) == 1
        case plan.Op("shift_left" | "shift_right", type_, (value, distance)):
            return value.type == type_ and distance.type.is_integer
        case plan.Op(_, type_, operands):
            return all(operand.type == type_ for operand in operands)
        case plan.Select(condition, then, otherwise):
            return condition.type == BOOL and then.type == otherwise.type
        case plan.Load(place, plane):
            return any(plane in own for own in place.root.store.planes.values())
        case plan.Address(_, type_):
            return type_ in (PTR, U64)
        case plan.Element(array, index, offset, type_):
            element = plan.array_type(array).element
            return (type_, offset) in zip(
                cells(element), record(element).offsets, strict=True
            ) and index.type == I64
        case plan.Rank(array, key):
            return plan.array_type(array).element == key.type
        case _:
            return True


def jumps_go_forward(procedure: Procedure, _: Plans) -> None:
    """A jump goes to a later join point around it, and does not leave a value block."""

    def visit(block: Block, labels: Scoped[Label, bool]) -> None:
        for step in block.steps:
            for inner in traverse.blocks(step):
                visit(inner, Scoped())
        match end := block.end:
            case plan.Jump(label):
                _require(label in labels, "the label is not in scope", end)
            case plan.JoinPoints(first, others):
                with labels:
                    for label, inner in reversed(others):
                        visit(inner, labels)
                        _require(label not in labels, "the label is defined twice", end)
                        labels.bind(label, True)
                    visit(first, labels)
            case plan.Table(_, _, resumed, exits):
                with labels:
                    for label, _state in resumed:
                        labels.bind(label, True)
                    for inner in exits:
                        visit(inner, labels)
            case _:
                for inner in traverse.blocks(end):
                    visit(inner, labels if isinstance(end, plan.If | plan.Switch) else Scoped())

    visit(procedure.body, Scoped())


def blocks_end_as_their_context_expects(procedure: Procedure, plans: Plans) -> None:
    """A value block or a work item yields and all else returns, each with values of the right types."""

    def visit(block: Block, yields: tuple[Scalar, ...] | None, kinds: int) -> None:
        for item in (*block.steps, block.end):
            match item:
                case plan.ValueBlock(variables, inner):
                    visit(inner, _types(variables), kinds)
                    continue
                case plan.Worklist(_, _, blocks):
                    _require(yields is None and not procedure.results, "a worklist must end it", item)
                    for inner in blocks:
                        visit(inner, (), len(blocks))
                    continue
                case plan.Yield(values):
                    fits = _types(values) == yields
                case plan.Return(values):
                    fits = yields is None and _types(values) == procedure.results
                case plan.TailCall(call, None):
                    fits = yields is None and plans.procedures[call.version].results == procedure.results
                case plan.TailCall(call, tuple() as saved):
                    around = procedure.body.end
                    fits = isinstance(around, plan.LinearRecursion) and _types(saved) == _types(around.saved)
                case plan.Sweep(reductions=reductions):
                    fits = yields is None and _types(r.identity for r in reductions) == procedure.results
                case plan.Push(_, kind) | plan.NextItem(_, kind):
                    fits = 0 <= kind < kinds or procedure.kind == "piece"
                case _:
                    fits = True
            _require(fits, "this is not what the block around it expects", item)
            for inner in traverse.blocks(item):
                visit(inner, yields, kinds)

    visit(procedure.body, None, 0)


def calls_agree_with_their_versions(procedure: Procedure, plans: Plans) -> None:
    def kind(value: plan.Argument | Parameter) -> object:
        match value:
            case Place(_, path) if inline := inline_at(path):
                return inline.type.element
            case Place(Root(store=ArrayStore(type=array))) | Root(store=ArrayStore(type=array)):
                return array.element
            case plan.Window(elements) | (Handle(type=Array()) as elements):
                return plan.array_type(elements).element
            case plan.Child(Place(root)) | Place(root) | (Root() as root):
                return root.store
            case Handle(type=Arrow() as arrow) | Extern(type=arrow):
                return arrow.parameters, arrow.result
            case _:
                return value.type

    for item, call in _calls(procedure):
        _require(call.version in plans.procedures, "there is no such procedure", item)
        callee = plans.procedures[call.version]
        for given, taken in (call.arguments, callee.parameters), (call.built, callee.built):
            _require([*map(kind, given)] == [*map(kind, taken)], "the arguments differ", item)
        _require(_types(call.results) == callee.results, "the results differ", item)


def _calls(procedure: Procedure) -> Iterator[tuple[Item, Call]]:
    return ((item, call) for item in traverse.items(procedure.body) for call in traverse.calls(item))


def _ownership(call: Call) -> list[bool]:
    return [*(owned for _, owned in call.version.trees), *(True for _ in call.built)]


def _written(item: Item) -> frozenset[Region]:
    """A call may write all that it owns."""
    match item:
        case plan.Rearrange():
            return rearranged(item)
        case plan.Close(root) | plan.Worklist(root):
            return subtrees(Place(root))
        case _ if isinstance(item, traverse.Update):
            return updated(item)
        case _:
            given = (zip(traverse.places(c), _ownership(c), strict=True) for c in traverse.calls(item))
            return subtrees(*(place for pairs in given for place, owned in pairs if owned))


def borrowed_roots_are_only_read(procedure: Procedure, _: Plans) -> None:
    for item in traverse.items(procedure.body):
        match item:
            case plan.Rearrange(root, takes=takes):
                roots = [root, *(take.source.root for take in takes)]
            case plan.Worklist(start, cursor):
                roots = [start, cursor]
            case plan.Open(_, Root() as root) | plan.Unshare(Place(root)):
                roots = [root]
            case _ if isinstance(item, traverse.Update):
                roots = [region.place.root for region in updated(item)]
            case _:
                given = (zip(traverse.places(c), _ownership(c), strict=True) for c in traverse.calls(item))
                roots = [place.root for pairs in given for place, owned in pairs if owned]
        _require(all(root.kind != "borrowed" for root in roots), "it writes a borrowed tree", item)


def owned_arguments_are_disjoint(procedure: Procedure, _: Plans) -> None:
    """Of a child that is picked at run time, it is known only that it lies inside its parent."""
    for item, call in _calls(procedure):
        given = [(a, place) for a in (*call.arguments, *call.built) if (place := traverse.place_of(a))]
        places = [at.below(-1 - n) if isinstance(a, plan.Child) else at for n, (a, at) in enumerate(given)]
        for n, owned in enumerate(_ownership(call)):
            others = (at for other in (*places[:n], *places[n + 1 :]) for at in other.root.lenders or [other])
            shared = owned and any(map(places[n].overlaps, others))
            _require(not shared, "an owned place overlaps another", item)


def _follow(
    block: Block,
    facts: frozenset[Fact],
    after: Callable[[Item, frozenset[Fact]], frozenset[Fact]],
    join: Callable[[Item, Sequence[frozenset[Fact]]], frozenset[Fact]],
) -> list[frozenset[Fact]]:
    """Carries facts along every way through the block, and gives those that hold at each `Yield`."""
    for item in (*block.steps, block.end):
        facts = after(item, facts)
        if isinstance(item, plan.ValueBlock):
            if not (ways := _follow(item.block, facts, after, join)):
                return []
            facts = join(item, ways)
    if isinstance(block.end, plan.Yield | plan.NextItem):
        return [facts]
    ways = [way for inner in traverse.blocks(block.end) for way in _follow(inner, facts, after, join)]
    if isinstance(block.end, plan.Worklist):
        join(block.end, [facts, *ways])
        return []
    return ways


def _on_every_way(_: Item, ways: Sequence[frozenset[Fact]]) -> frozenset[Fact]:
    return reduce(frozenset.intersection, ways)


def scratch_is_closed_once(procedure: Procedure, _: Plans) -> None:
    """It is closed on every way out but a fault, which closes what is open, and it is not used after that."""
    at_label: dict[Label, frozenset[Root]] = {}

    def after(item: Item, opened: frozenset[Root]) -> frozenset[Root]:
        for name in mentioned(item):
            if isinstance(name, Root) and name.kind == "scratch" and procedure.kind != "piece":
                _require(name in opened, f"`{name.name}` is closed", item)
        callers = procedure.roots if procedure.kind == "piece" else ()
        _require(opened.union(callers).issuperset(traverse.handed(item)), "only scratch is handed over", item)
        opened = opened.difference(traverse.handed(item))
        match item:
            case plan.Open(root):
                _require(root.kind == "scratch", "only scratch is opened", item)
                return opened | {root}
            case plan.Close(root):
                _require(root in opened, "only scratch is closed", item)
                return opened - {root}
            case plan.JoinPoints() | plan.Table():
                at_label.update(dict.fromkeys(traverse.labels(item), opened))
            case plan.Jump(label):
                _require(opened == at_label[label], "other scratch is open than at the join point", item)
            case plan.Return() | plan.TailCall() | plan.Worklist() | plan.Sweep():
                _require(not opened, "scratch is left open", item)
        return opened

    def join(item: Item, ways: Sequence[frozenset[Root]]) -> frozenset[Root]:
        _require(len(set(ways)) == 1, "its ways leave different scratch open", item)
        return ways[0]

    _follow(procedure.body, frozenset(procedure.handed), after, join)


def _is_in_array(place: Place) -> bool:
    return bool(place.root.within or inline_at(place.path))


def views_are_not_used_after_a_write(procedure: Procedure, _: Plans) -> None:
    def after(item: Item, valid: frozenset[Root]) -> frozenset[Root]:
        for name in mentioned(item):
            if isinstance(name, Root) and name.lenders:
                _require(name in valid, f"a lender of `{name.name}` has been written", item)
        if isinstance(item, plan.Borrow | plan.Focus):
            return valid | {item.root}
        if valid and (written := _written(item)):
            # A region is too coarse to tell an array from the rest of its node.
            in_arrays = isinstance(item, traverse.Update) or any(map(_is_in_array, own_places(item)))
            return frozenset(
                view
                for view in valid
                if in_arrays
                or any(map(_is_in_array, view.lenders))
                or not meet(subtrees(Place(view)), written)
            )
        return valid

    _follow(procedure.body, frozenset(), after, _on_every_way)


def no_write_precedes_a_jump(procedure: Procedure, _: Plans) -> None:
    """A join point finds memory as it was at the start of its `JoinPoints`, apart from younger scratch."""
    clock, age = count(), dict[Root | Label, int]()

    def after(item: Item, intact: frozenset[int]) -> frozenset[int]:
        match item:
            case plan.Open(root):
                age[root] = next(clock)
            case plan.JoinPoints() | plan.Table():
                age.update(dict.fromkeys(traverse.labels(item), now := next(clock)))
                return intact | {now}
            case plan.Jump(label):
                _require(age[label] in intact, "a tree has been written", item)
            case _ if intact and (written := _written(item)):
                oldest = min(age.get(region.place.root, -1) for region in written)
                return frozenset(start for start in intact if start < oldest)
        return intact

    _follow(procedure.body, frozenset(), after, _on_every_way)


def rearrangements_are_well_formed(procedure: Procedure, _: Plans) -> None:
    def is_tree(nodes: Sequence[Path], wholes: Sequence[Path]) -> bool:
        paths, inner = [*nodes, *wholes], set(nodes)
        return len(set(paths)) == len(paths) and all(path[:-1] in inner for path in paths if path)

    for item in traverse.items(procedure.body):
        if not isinstance(item, plan.Rearrange):
            continue
        store, nodes = item.root.store, [node.path for node in item.nodes]
        before = [*item.stays, *item.dropped, *(move.source for move in item.moves)]
        after = [*item.stays, *item.destinations]
        _require(is_tree(item.old_nodes, before), "what is there before is not a tree", item)
        _require(is_tree(nodes, after), "what it leaves is not a tree", item)
        _require(all(move.source != move.destination for move in item.moves), "a move goes nowhere", item)
        _require(all(take.source.root is not item.root for take in item.takes), "it takes from itself", item)
        _require(all(path[-1] < store.arity for path in (*nodes, *after) if path), "no such child", item)
        for node in item.nodes:
            planes = set(store.planes[node.constructor] if node.constructor else ())
            stored = {plane for plane, _ in node.fields}
            _require(node.retagged or node.origin is not None, "a new node has no tag", item)
            _require(stored == planes if node.retagged else stored <= planes, "the fields differ", item)
        # Fields are stored once the subtrees have moved.
        _require(not any(isinstance(p, Read) for p in traverse.parts(item)), "a field reads", item)


# Each may assume those before it.
INVARIANTS: tuple[_Invariant, ...] = (
    procedures_agree_with_their_versions,
    names_are_defined_before_use,
    types_agree,
    calls_agree_with_their_versions,
    jumps_go_forward,
    blocks_end_as_their_context_expects,
    borrowed_roots_are_only_read,
    owned_arguments_are_disjoint,
    rearrangements_are_well_formed,
    scratch_is_closed_once,
    views_are_not_used_after_a_write,
    no_write_precedes_a_jump,
)

"""Core language to plans, by running each routine on symbolic values.

Constructing a tree costs nothing until a call or the end of the function needs it at some place; then
all that has piled up becomes one rearrange. A routine is lowered once for each way that it is called.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from rew.lang.flatten import scalars, trees
from rew.lang.program import Constant, Extern, Program, Variable
from rew.lang.types import Product, Scalar, Type, Variant
from rew.paths.core import ir as core
from rew.paths.core.inline import routines
from rew.paths.core.ir import Atom, Bind, Term
from rew.paths.core.unbox import unboxed
from rew.paths.lower import calls
from rew.paths.lower.arrange import arrange, forgotten
from rew.paths.lower.decide import Decision
from rew.paths.lower.heap import Heap
from rew.paths.lower.normalize import Chores
from rew.paths.lower.primitives import Equality, apply
from rew.paths.lower.tail import Postponed, run_last
from rew.paths.lower.values import (
    Opaque,
    Shape,
    Tree,
    Vacant,
    Value,
    construct,
    item,
    scalars_of,
    trees_of,
    unknown,
)
from rew.paths.ownership.demand import Demands, demanded
from rew.paths.ownership.flow import Destinations, Usage, usages
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Handle, Lit, Place, Procedure, Root, Var, Version
from rew.paths.stores import Store

# `let b = Node(a, 1, a) in let c = Node(b, 1, b) in ...` doubles with each line. Past this many nodes, a
# constructed tree is built at once and forgotten.
LARGEST_SHAPE = 512


def lower(
    program: Program, stores: Mapping[Variant, Store], harmless: Callable[[str], bool] = lambda _: False
) -> plan.Plans:
    """`harmless` says of a definition that it only reads and always ends well, so that it may run early."""
    known = usages(routines(unboxed(program.definitions)))
    destinations, demands = Destinations(known), Demands()
    entries = {name: _entry(known[name], stores) for name in program.functions}
    procedures: dict[Version, Procedure] = {}
    pending = list(entries.values())
    for version in pending:
        if version not in procedures:
            procedures[version] = _Lowering(destinations, demands, stores, harmless, version).procedure()
            pending += (call.version for call in traverse.all_calls(procedures[version].body))
    return plan.Plans(procedures, entries)


def _entry(usage: Usage, stores: Mapping[Variant, Store]) -> Version:
    given = tuple((stores[tree], n in usage.targets) for n, tree in enumerate(usage.trees))
    built = tuple(stores[tree] for tree in trees(usage.routine.result)[len(usage.targets) :])
    return Version(usage.routine.name, given, usage.targets + built)


@dataclass(frozen=True, slots=True)
class _Exit:
    """What becomes of the value that a term yields: its trees go to `ends`, and `finish` ends the block.

    `spare` are the roots that must be dead by then. Only a `final` exit leaves the function.
    """

    ends: tuple[Root, ...]
    finish: Callable[[Heap, Value], Block]
    spare: tuple[Root, ...] = ()
    final: bool = False


@dataclass(slots=True)
class _Lowering:
    destinations: Destinations
    demands: Demands
    stores: Mapping[Variant, Store]
    harmless: Callable[[str], bool]
    version: Version
    values: dict[Variable, Value] = field(default_factory=dict)

    @property
    def usage(self) -> Usage:
        return self.destinations.usages[self.version.routine]

    def procedure(self) -> Procedure:
        routine, frame = self.usage.routine, Heap({}, ())
        modes = iter(self.version.trees)
        parameters: list[plan.Parameter] = []
        for variable in routine.parameters:
            self.values[variable] = unknown([variable.type], variable.name)
            for n, part in enumerate(self.values[variable]):
                if isinstance(part, Opaque):
                    store, owned = next(modes)
                    name = f"{variable.name}_{n}" if len(trees(variable.type)) > 1 else variable.name
                    parameters.append(root := Root(name, store, "owned" if owned else "borrowed"))
                    frame.fill(Place(root), part)
                elif isinstance(part, Var | Handle):
                    parameters.append(part)
        given = [parameter for parameter in parameters if isinstance(parameter, Root)]
        ends = tuple(
            given[r] if isinstance(r, int) else Root("out", r, "owned")
            for r in self.version.results
            if not isinstance(r, plan.Borrowed)
        )
        spare = tuple(root for root in given if root.kind == "owned" and root not in ends)
        frame.writable = ends + spare

        def finish(frame: Heap, value: Value) -> Block:
            self.settle(frame, value, ends, spare)
            return frame.finish(plan.Return(scalars_of(value)))

        if routine.normalizes:
            body = self.normalize(frame, ends[0])
        else:
            body = self.term(frame, routine.body, _Exit(ends, finish, spare, final=True))
        built = tuple(root for root in ends if root not in given)
        return Procedure(
            self.version, tuple(parameters), self.usage.trees, built, scalars(routine.result), body
        )

    def settle(self, frame: Heap, value: Value, ends: tuple[Root, ...], spare: tuple[Root, ...] = ()) -> None:
        targets: dict[Place, Tree] = dict(zip(map(Place, ends), trees_of(value), strict=True))
        arrange(frame, targets | dict.fromkeys(map(Place, spare), Vacant()), (), self.usage.routine.span)
        frame.close_scratch(())

    def normalize(self, frame: Heap, root: Root) -> Block:
        case, target = self.usage.routine.body, self.usage.routine.target
        assert isinstance(case, core.Case) and target and isinstance(target.type, Variant)
        cursor = Root("subterm", root.store, "owned")
        frame.vacate(Place(root))
        frame.fill(Place(cursor), trees_of(self.values[target])[0])
        frame.writable = (cursor,)

        def hit(frame: Heap, body: Term) -> Block:
            frame.steps.append(plan.Count())
            frame.committed = True
            before = frame.branch()

            def finish(frame: Heap, value: Value) -> Block:
                self.settle(frame, value, (cursor,))
                normal = [p for p in before.cells if p.root is cursor and p.path]
                rest = chores.after_hit(frame, trees_of(value)[0], normal, before)
                return Block((*frame.steps, *rest.steps), rest.end)

            return self.term(frame, body, _Exit((cursor,), finish))

        decision = self.decision(target, hit, plan.Yield(()))
        start = decision.automaton(frame, case.arms)
        chores = Chores.of(cursor, target.type, start)
        blocks = *map(chores.visiting, chores.types), decision.lower(frame, start)
        return Block((), plan.Worklist(root, cursor, blocks))

    def value(self, *atoms: Atom) -> Value:
        def parts(atom: Atom) -> Value:
            if isinstance(atom, Constant):
                assert isinstance(atom.type, Scalar)
                return (Lit(atom.type, atom.value),)
            return (atom,) if isinstance(atom, Extern) else self.values[atom]

        return tuple(part for atom in atoms for part in parts(atom))

    def decision(self, subject: Atom, body: Callable[[Heap, Term], Block], miss: plan.End) -> Decision:
        def condition(frame: Heap, guard: Term) -> plan.Expr:
            return scalars_of(self.nested(frame, guard, plan.TRUE.type, ""))[0]

        return Decision(self.value(subject), subject.type, self.values.__setitem__, condition, body, miss)

    def term(self, frame: Heap, term: Term, exit_: _Exit) -> Block:
        while isinstance(term, Bind):
            if isinstance(term.operation, core.Invoke):
                term = self.read_first(frame, term)
                assert isinstance(term.operation, core.Invoke)
                if exit_.final and (block := self.tail(frame, term, exit_)):
                    return block
                self.invoke(frame, term, term.operation, exit_)
            else:
                self.values[term.variable] = self.operation(frame, term.variable, term.operation)
            term = term.body
            if any(root.kind == "scratch" for root in frame.writable):
                frame.close_scratch(self.needed(frame, term))
        match term:
            case core.Yield(value):
                return exit_.finish(frame, self.value(value))
            case core.Abort():
                return frame.finish(plan.Fail("bad-input"))
            case core.Case(subject, arms):
                decision = self.decision(
                    subject, lambda f, body: self.term(f, body, exit_), plan.Fail("no-match")
                )
                return decision.lower(frame, decision.automaton(frame, arms))

    def read_first(self, frame: Heap, call: Bind) -> Bind:
        """Moves ahead of a call the later readers of what it could otherwise use up, if they are harmless."""
        assert isinstance(call.operation, core.Invoke)
        given = trees_of(self.value(*call.operation.operands))
        usable = frame.opaques(*(given[n] for n in self.destinations.usages[call.operation.routine].consumed))
        if set(usable).isdisjoint(self.needed(frame, call.body, but=call.variable)):
            return call
        binds, term = core.straight(call)
        later, waiting = binds[:1], {call.variable}
        for bind in binds[1:]:
            if not (waiting.isdisjoint(core.uses(bind.operation)) and self.run_early(frame, bind)):
                later.append(bind)
                waiting.add(bind.variable)
        for bind in reversed(later[1:]):
            term = Bind(bind.variable, bind.operation, term)
        return Bind(call.variable, call.operation, term)

    def run_early(self, frame: Heap, bind: Bind) -> bool:
        operation, trial = bind.operation, frame.branch()
        if isinstance(operation, core.Invoke) and not trees(bind.variable.type):
            operation = core.Nested(Bind(bind.variable, operation, core.Yield(bind.variable)))
        if isinstance(operation, core.Invoke) or (
            isinstance(operation, core.Build) and operation.constructor.variant.is_tree
        ):
            return False
        value = self.operation(trial, bind.variable, operation)
        for part in traverse.items(trial.finish(plan.Yield(()))):
            if not (
                self.harmless(part.version.routine)
                if isinstance(part, plan.Call)
                else traverse.computes(part)
            ):
                return False
        frame.steps += trial.steps
        self.values[bind.variable] = value
        return True

    def live(self, term: Term) -> list[Variable]:
        return [variable for variable in self.values if variable in term.extent.free]

    def needed(self, frame: Heap, term: Term, but: Variable | None = None) -> list[Opaque]:
        demands = self.demands.of(term)
        return list(
            dict.fromkeys(
                opaque
                for variable in self.live(term)
                if variable is not but
                for n, tree in enumerate(trees_of(self.values[variable]))
                for opaque in demanded(frame, tree, demands.get((variable, n), ()))
            )
        )

    def operation(self, frame: Heap, variable: Variable, operation: core.Operation) -> Value:
        match operation:
            case core.Pack(operands):
                return self.value(*operands)
            case core.Item(whole, index):
                assert isinstance(whole.type, Product)
                return item(self.value(whole), whole.type.items, index)
            case core.Build(constructor, operands):
                return self.bounded(frame, construct(constructor, self.value(*operands)), constructor.variant)
            case core.Nested(term):
                return self.nested(frame, term, variable.type, variable.name)
            case core.Apply("eq" | "ne" as operator, (left, right)):
                same = Equality(frame).values(left.type, self.value(left), self.value(right))
                return (frame.let(same if operator == "eq" else traverse.negate(same), variable.name),)
            case core.Apply(operator, operands):
                assert isinstance(variable.type, Scalar)
                return (
                    frame.let(apply(frame, operator, variable.type, self.value(*operands)), variable.name),
                )
            case core.InvokeOutside(callee, operands):
                (function,), result = self.value(callee), unknown([variable.type], variable.name)
                assert isinstance(function, Handle | Extern) and isinstance(result[0], Var)
                frame.steps.append(plan.CallExternal(function, scalars_of(self.value(*operands)), result[0]))
                return result
            case _:
                raise AssertionError("calls depend on what follows them")

    def bounded(self, frame: Heap, value: Value, type_: Variant) -> Value:
        match value:
            case (Shape() as shape,) if any(islice(frame.subtrees(shape), LARGEST_SHAPE, None)):
                reason, span = "a constructed tree is very large", self.usage.routine.span
                return (forgotten(frame, shape, self.stores[type_], reason, span),)
        return value

    def nested(self, frame: Heap, term: Term, type_: Type, name: str) -> Value:
        def finish(frame: Heap, value: Value) -> Block:
            frame.close_scratch(())
            return frame.finish(plan.Yield(scalars_of(value)))

        results = tuple(Var(name, scalar) for scalar in scalars(type_))
        block = self.term(replace(frame.branch(), writable=()), term, _Exit((), finish))
        frame.steps.append(plan.ValueBlock(results, block))
        return results

    def invoke(self, frame: Heap, bind: Bind, invoke: core.Invoke, exit_: _Exit) -> None:
        spots = self.destinations.of(bind.body) if exit_.ends else {}

        def going(variable: Variable) -> list[Place | None]:
            found = [(spots.get((variable, n)), type_) for n, type_ in enumerate(trees(variable.type))]
            return [
                Place(exit_.ends[spot[0]], spot[1])
                if spot and type_ in exit_.ends[spot[0]].store.variants
                else None
                for spot, type_ in found
            ]

        needed = self.needed(frame, bind.body, but=bind.variable)
        bound_for = [
            (tree, place)
            for variable in self.live(bind.body)
            if variable is not bind.variable
            for tree, place in zip(trees_of(self.values[variable]), going(variable), strict=True)
            if place and all(opaque in needed for opaque in frame.opaques(tree))
        ]
        site = calls.Site(
            self.destinations.usages[invoke.routine],
            self.value(*invoke.operands),
            unknown([bind.variable.type], bind.variable.name),
            invoke.span,
            tuple(going(bind.variable)),
            needed,
            bound_for,
        )
        # A fault in a function that returns no tree must leave the result's trees as they were.
        guarded = () if site.wanted or frame.committed else exit_.ends
        frame.writable = tuple(root for root in frame.writable if root not in guarded)
        calls.call(frame, site, calls.terms(frame, site), self.stores)
        frame.writable = guarded + frame.writable
        self.values[bind.variable] = site.results

    def tail(self, frame: Heap, start: Bind, exit_: _Exit) -> Block | None:
        """Lowers the rest of a function if that ends in a recursive call, after which it only constructs."""
        (binds, term), waiting = core.straight(start), set[Variable]()
        for bind in binds:
            depends = not waiting.isdisjoint(core.uses(bind.operation))
            if depends and not isinstance(bind.operation, core.Build | core.Pack | core.Item):
                return None
            if depends or isinstance(bind.operation, core.Invoke):
                waiting.add(bind.variable)
        last = [bind for bind in binds if isinstance(bind.operation, core.Invoke)][-1]
        assert isinstance(last.operation, core.Invoke)
        if not isinstance(term, core.Yield) or last.operation.routine not in self.usage.cycle:
            return None
        if exit_.ends and not trees(last.variable.type):
            return None
        trial, postponed = frame.branch(), []
        for bind in binds:
            value: Value
            match bind.operation:
                case core.Invoke(routine, operands, span):
                    value = unknown([bind.variable.type], bind.variable.name)
                    postponed.append(
                        Postponed(self.destinations.usages[routine], self.value(*operands), value, span)
                    )
                case core.Build(constructor, operands):
                    value = construct(constructor, self.value(*operands))
                case operation:
                    value = self.operation(trial, bind.variable, operation)
            self.values[bind.variable] = value
        result = self.value(term.value)
        final = dict(zip(map(Place, exit_.ends), trees_of(result), strict=True))
        cells = trial.subtrees(*final.values())
        if not all(map(traverse.only_computes, trial.steps)) or any(islice(cells, LARGEST_SHAPE, None)):
            return None
        if not run_last(trial, postponed, final, self.stores, exit_.spare):
            return None
        rest = exit_.finish(trial, result)
        return Block((*frame.steps, *rest.steps), rest.end)

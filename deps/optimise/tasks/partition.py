"""Sorts the steps around some recursive calls into tasks, and into what comes before and after them.

In `Node(build(a), xs[i], build(b))`, the check of `i` and the writing of the node stand between the calls.
The check may fail, so it becomes a part of the second task. The node waits until both have ended.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from rew.deps.effects import Effects, Model, shared_vector, together
from rew.deps.optimise.tasks.rounds import Rounds
from rew.deps.optimise.tasks.visits import rewritten, visits_all
from rew.lang.flatten import links
from rew.paths.homes import ArrayStore
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.expressions import array_places, outermost
from rew.paths.plan.ir import Block, Call, Place, Root, Step, Var, Window
from rew.paths.plan.regions import Region, holder, subtrees
from rew.paths.plan.uses import free, mentioned, used
from rew.paths.trees import children, inline_at, is_vector

MOST_TREES = 8  # that one task is given; the runtime has room for so many leases

_Unsuited = plan.Push | plan.PushElements | plan.Probe


@dataclass(frozen=True, slots=True)
class Task:
    """It ends in a call. `shared`, `consumed` and `rewritten` are as in a `Fork`."""

    steps: tuple[Step, ...]
    effects: Effects
    shared: tuple[Place | Window, ...] = ()
    consumed: tuple[Place, ...] = ()
    rewritten: tuple[Place, ...] = ()


@dataclass(frozen=True, slots=True)
class Gathered:
    """The steps up to `end`: `before`, and then either `in_turn` or else `opened`, `tasks` and `after`."""

    before: tuple[Step, ...]
    in_turn: tuple[Step, ...]
    opened: tuple[plan.Open, ...]
    tasks: tuple[Task, ...]
    after: tuple[Step, ...]
    end: int


@dataclass(slots=True)
class _Run:
    """Steps that stay in their order."""

    steps: list[Step] = field(default_factory=list)
    effects: Effects = field(default_factory=Effects)
    defined: set[Var] = field(default_factory=set)

    def add(self, step: Step, effects: Effects) -> None:
        self.steps.append(step)
        self.effects = together([self.effects, effects])
        self.defined.update(traverse.defined(step))

    def holds_up(self, step: Step, effects: Effects) -> bool:
        return self.effects.disturbs(effects) or not self.defined.isdisjoint(used(step))

    @property
    def guards(self) -> bool:
        """Whether later steps may rely on a test of its own."""
        inner = (item for step in self.steps for item in traverse.within(step))
        return any(isinstance(item, plan.Check | plan.Fail) for item in inner)


def gather(
    steps: Sequence[Step], start: int, model: Model, rounds: Rounds, worthwhile: Callable[[Step], bool]
) -> Gathered | None:
    """The call at `start` and those that can join it, if any can."""
    if not worthwhile(steps[start]):
        return None
    gathering, found = _Gathering(model, rounds), None
    for position in range(start, len(steps)):
        step = steps[position]
        if not (isinstance(step, Call) and worthwhile(step)):
            if not gathering.sort(step):
                break
        elif not gathering.join(step):
            break
        elif position > start:
            found = gathering.gathered(position + 1)
            if gathering.forked.guards:
                break
    return found


@dataclass(slots=True)
class _Gathering:
    """`forked` has the steps of the `tasks`, and `coming` those of the next. No task is given what is in a
    `fresh` scratch tree, since it is still blank when they begin."""

    model: Model
    rounds: Rounds
    before: list[Step] = field(default_factory=list)
    in_turn: list[Step] = field(default_factory=list)
    opened: list[plan.Open] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    forked: _Run = field(default_factory=_Run)
    coming: _Run = field(default_factory=_Run)
    after: _Run = field(default_factory=_Run)
    fresh: set[Root] = field(default_factory=set)

    def gathered(self, end: int) -> Gathered:
        closed = (plan.Close(opening.root) for opening in self.opened)
        after = (*self.after.steps, *closed)
        return Gathered(
            tuple(self.before), tuple(self.in_turn), tuple(self.opened), tuple(self.tasks), after, end
        )

    def effects(self, step: Step) -> Effects:
        return self.rounds.apart(step, _effects(step, self.model))

    def sort(self, step: Step) -> bool:
        """Finds room for a step between two calls, if there is any."""
        items = list(traverse.within(step))
        if isinstance(step, plan.Borrow) or any(isinstance(item, _Unsuited) for item in items):
            return False
        effects = self.effects(step)
        late = self.forked.holds_up(step, effects) or self.after.holds_up(step, effects)
        builds_on_others = isinstance(step, plan.Rearrange) and step.root not in self.fresh
        early = not (late or self.coming.guards or self.coming.holds_up(step, effects))
        if isinstance(step, plan.Focus):
            self.before += [step] * early
            return early
        if isinstance(step, plan.Open) or (early and traverse.only_computes(step)):
            self.fresh.update([step.root] if isinstance(step, plan.Open) else [])
            self.before.append(step)
            return True
        if early and isinstance(step, plan.Rearrange) and _moves_links(step):
            self.fresh.discard(step.root)
            self.before.append(step)
            return True
        if early and builds_on_others and self.fresh.isdisjoint(mentioned(step)):
            self.before.append(step)
            return True
        scratch = any(isinstance(item, plan.Open | plan.Close) for item in items)
        if not (late or builds_on_others or scratch or any(map(traverse.handed, items[1:]))):
            self.coming.add(step, effects)
        elif effects.faults or effects.may_diverge or effects.external:
            return False
        else:
            self.after.add(step, effects)
        self.in_turn.append(step)
        return True

    def join(self, call: Call) -> bool:
        """Ends the next task with a call, if it may run beside the earlier ones."""
        aside = self.built_aside(call)
        effects = self.effects(aside)
        if self.forked.holds_up(aside, effects) or self.after.holds_up(aside, effects):
            return False
        self.coming.add(aside, effects)
        task = self.task(tuple(self.coming.steps), self.coming.effects)
        if not task or not self.forked.effects.may_overlap(task.effects):
            return False
        self.tasks.append(task)
        self.in_turn.append(call)
        for step in task.steps:
            self.forked.add(step, task.effects)
            # The caller of a piece cannot see what the piece hands over, so it still closes that.
            for root in traverse.handed(step) if task.steps[1:] else ():
                self.after.add(plan.Close(root), Effects())
        self.coming = _Run()
        return True

    def built_aside(self, call: Call) -> Call:
        """A counted node that waits for an earlier call cannot hold the result of this one yet. So that is
        built in scratch, and taken when the node is made."""
        built = list(call.built)
        for n, place in enumerate(built):
            touching = [
                position
                for position, step in enumerate(self.after.steps)
                if _effects(step, self.model).disturbs(Effects(writes=subtrees(place)))
            ]
            step = self.after.steps[touching[-1]] if touching and place.root.store.counted else None
            if not isinstance(step, plan.Rearrange) or step.root is not place.root or not place.path:
                continue
            parent = next((node for node in step.nodes if node.path == place.path[:-1]), None)
            if not parent or not parent.constructor or parent.unchanged or inline_at(place.path):
                continue
            span = self.model.procedures[call.version].span
            assert span
            built[n] = Place(Root("later", place.root.store, "scratch"))
            take = plan.Take(built[n], place.path, children(parent.constructor)[place.path[-1]])
            self.after.steps[touching[-1]] = replace(step, takes=(*step.takes, take))
            self.opened.append(plan.Open(built[n].root, None, "a result whose parent is not built yet", span))
        return replace(call, built=tuple(built))

    def task(self, steps: tuple[Step, ...], effects: Effects) -> Task | None:
        items = [item for step in steps for item in traverse.within(step)]
        calls = [call for item in items for call in traverse.calls(item)]
        roots = {root for root in free(Block(steps, plan.Return(())), {}) if isinstance(root, Root)}
        if len(roots) > MOST_TREES or (steps[1:] and any(root.lenders for root in roots)):
            return None
        # An address would be that of the task's own handle.
        lends = any(isinstance(result, plan.Borrowed) for call in calls for result in call.version.results)
        lends |= any(isinstance(part, plan.Address) for item in items for part in traverse.parts(item))
        given = roots.union(map(holder, roots)) - self.fresh
        if (lends and effects.builds) or any(
            isinstance(i, plan.Rearrange) and i.root in given for i in items
        ):
            return None
        if not effects.counts:
            return Task(steps, effects)

        def is_given(place: Place) -> bool:
            pool = place.root.store.pool
            return place.root in given and bool(pool and pool.counted)

        # Any node of a counted tree that it takes over might have an owner in another task. To find out takes
        # a walk that could be far longer than the task, unless the tree is a vector or is visited whole.
        built = subtrees(*(p for call in calls for p in call.built if self.is_exact(p))) | self.rounds.unbuilt
        vectors = dict.fromkeys(p for item in items for p in self.vectors(item) if self.is_exact(p))
        written = [
            region for region in effects.writes if is_given(region.place) and not _covers(built, region)
        ]
        visited: list[Place] = []
        if others := [region for region in written if not _covers(subtrees(*vectors), region)]:
            visited = rewritten(last := calls[-1])
            if not all(_covers(subtrees(*visited), region) for region in others):
                return None
            if not visits_all(self.model, last.version):
                return None
        consumed = [p for p in vectors if is_given(p) and any(_covers(subtrees(p), r) for r in written)]
        changed = built | subtrees(*consumed, *visited)
        lent = (each for item in items for each in _lent(item)) if effects.shares else ()
        shared = []
        for each in lent:
            place = traverse.place_of(each)
            if place and is_given(place) and not all(_covers(changed, r) for r in subtrees(place)):
                if isinstance(each, plan.Child) and place.root.kind != "borrowed":
                    return None
                shared.append(place if isinstance(each, plan.Child) else each)
        return Task(steps, effects, tuple(shared), tuple(consumed), tuple(visited))

    def is_exact(self, place: Place) -> bool:
        """Whether its region has nothing in it that is another task's, or another element's."""
        root = place.root
        return self.is_exact(root.at) if root.at else not (root.within or root in self.rounds.arrays)

    def vectors(self, item: traverse.Item) -> Iterator[Place]:
        """The places of those that it names."""
        for whole in map(outermost, traverse.arrays(item)):
            if isinstance(whole, plan.Whole) and is_vector(whole.type) and whole.place.root.store.counted:
                yield whole.place
        for call in traverse.calls(item):
            given = (argument for argument in call.arguments if traverse.place_of(argument))
            for argument, type_ in zip(given, self.model.procedures[call.version].types, strict=False):
                if isinstance(argument, Place) and is_vector(type_) and argument.root.store.counted:
                    yield argument


def _moves_links(step: plan.Rearrange) -> bool:
    """Whether it only takes whole counted trees."""
    takes = all(take.source.root.store.counted and not take.source.path for take in step.takes)
    return (
        takes
        and bool(step.takes)
        and step.root.store.counted
        and step == plan.Rearrange(step.root, (), takes=step.takes)
    )


def _covers(regions: frozenset[Region], region: Region) -> bool:
    return any(each.covers(region) for each in regions)


def _effects(step: Step, model: Model) -> Effects:
    """To make or replace a node counts as writing all below it, since places there go through it. A
    callee may replace the counted nodes that it owns even if it changes no term."""
    replaced: list[Place] = []
    for item in traverse.within(step):
        match item:
            case plan.Unshare(place):
                replaced.append(place)
            case Call() if model.summaries[item.version].counts:
                replaced += rewritten(item)
            case plan.Own(array):
                replaced += array_places(array)
            case plan.Rearrange(root, nodes, released=released):
                new = (n for n in nodes if n.origin != n.path or (n.retagged and root.store.counted))
                paths = (*released, *(path for node in new for path in (node.path, node.origin)))
                replaced += (Place(root, path) for path in paths if path is not None)
    return together([model.of(step), Effects(writes=subtrees(*replaced))])


def _lent(item: traverse.Item) -> Iterator[Place | plan.Child | Window]:
    """The subtrees, and the arrays of them, whose nodes it might give more owners."""
    arrays = traverse.arrays(item)
    given = [argument for call in traverse.calls(item) for argument in call.arguments]
    given += [copy.source for copy in item.copies] if isinstance(item, plan.Rearrange) else []
    given += filter(None, [shared_vector(item)])
    for each in given:
        match each:
            case Place(_, path) if inline := inline_at(path):
                arrays.append(plan.Whole(each, inline.type))
            case Place(Root(store=ArrayStore(type=type_))):
                arrays.append(plan.Whole(each, type_))
            case Place() | plan.Child():
                yield each
    for whole in map(outermost, arrays):
        if isinstance(whole, plan.Whole) and links(whole.type.element):
            yield Window(whole, True)

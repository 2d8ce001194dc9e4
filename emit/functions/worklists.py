"""The two functions of a `normalize`: one owns the worklist, and one does an item and all that it leaves.

Near the top of the stack a visit does its items at once, by calling that second function, since the processor
foresees where a call returns to but not which item is next. Further down it leaves them on the list.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cgen

from rew.emit.c.declarations import Routine, branch, statements, switch
from rew.emit.functions.expressions import Printer
from rew.emit.functions.scope import Code, Scope, goto, label, returning
from rew.paths.plan import ir as plan
from rew.paths.plan.expressions import among, negate
from rew.paths.plan.ir import Block, Procedure

MOST_TESTED_TAGS = 4
NEXT_ITEM = "next_item"
RESERVED = "worklist", "floor", "normal_forms", "kind", "earlier", "known"
_KEPT = "rew_stack *worklist", "uintptr_t floor"
_FORMS = "rew_normal_forms *normal_forms"


@dataclass(frozen=True, slots=True)
class Work:
    """The C names of a worklist, its cursor and its kinds. A piece knows only the first."""

    address: str
    cursor: str = ""
    labels: tuple[str, ...] = ()


# Writes a block of one kind. The function that it is given says what precedes the pushes of a block.
ItemWriter = Callable[[Work, Block, Callable[[Block], Code]], Code]


def working(scope: Scope, procedure: Procedure, end: plan.Worklist, item: ItemWriter) -> Routine:
    """The function that does an item of some kind, at the place of its root."""
    kept = [*_KEPT, *[_FORMS] * end.remembers]
    declared = [each for parameter in procedure.parameters for each in scope.declarations(parameter)]
    name = scope.unit.names.private(f"{procedure.version.routine}_item")
    scope.bound.bind(end.cursor, scope.bound[end.start])
    labels = [*(f"visit_{n}" for n in range(len(end.kinds) - 1)), "attempt"]
    work = Work("worklist", scope.bound[end.cursor][-1], tuple(labels))

    def at_once(block: Block) -> Code:
        """All the items of a visit but the last."""
        pushed = [step for step in block.steps if isinstance(step, plan.Push)]
        if not isinstance(block.end, plan.NextItem) or any(
            isinstance(s, plan.PushElements) for s in block.steps
        ):
            return []
        *first, last = block.end, *reversed(pushed)
        calls = Code()
        for each in first:
            call = scope.forward(_call(scope, procedure, name, end, each.place, each.kind))
            busy = _has_work(end.kinds[each.kind], each.place)
            calls.append(branch(Printer(scope).value(busy), [call]) if busy else call)
        return [branch("REW_STACK_POINTER() > floor", calls + going_on(scope, work, last.place, last.kind))]

    body: Code = [cgen.Assign("const size_t earlier", "worklist->used")]
    body += switch("kind", _cases(labels[:-1])) if labels[2:] else []
    shared = f"cx, normal_forms, worklist, {work.cursor}"
    for own, block in zip(labels[:-1], end.kinds, strict=False):
        start = statements(f"rew_look_ahead(*{work.cursor})") if end.cursor.store.counted else []
        start += _recall(scope, shared, work) if end.remembers else []
        body += label(own), cgen.Block([*start, *item(work, block, at_once)])
    body += label(labels[-1]), cgen.Block(item(work, end.kinds[-1], lambda _: []))
    if end.remembers:
        labels.append("remember")
        body += label("remember"), cgen.Statement(f"rew_remember({shared})")
    pop = "rew_worklist_pop_link" if end.cursor.store.counted else "rew_worklist_pop"
    body += label(NEXT_ITEM), branch("worklist->used == earlier", returning("REW_OK"))
    body += switch(f"{pop}(worklist, &{work.cursor})", _cases(labels))
    doc = f"A work item of {procedure.version.routine}, and all that it leaves to do."
    return Routine(doc, "rew_status", name, ["rew_call *cx", *declared, *kept, "int kind"], body)


def owning(scope: Scope, procedure: Procedure, end: plan.Worklist, name: str) -> Code:
    """The body of the procedure itself."""
    code = statements("rew_stack worklist[1]", "rew_stack_open(worklist, cx->origin)")
    code.append(cgen.Assign("uintptr_t floor", "rew_nesting_floor(cx)"))
    closing = statements("rew_stack_close(worklist)")
    if end.remembers:
        code.append(cgen.Assign("rew_normal_forms normal_forms[1]", "{rew_no_normal_forms(cx)}"))
        closing += statements("rew_close_normal_forms(cx, normal_forms)")
    call = _call(scope, procedure, name, end, plan.Place(end.start), 0)
    return [*code, cgen.Assign("rew_status status", call), *closing, *returning("status")]


def going_on(scope: Scope, work: Work, place: plan.Place, kind: int) -> Code:
    """A jump to another item."""
    step = [cgen.Assign(work.cursor, Printer(scope).argument(place, "written")[-1])] if place.path else []
    return [*step, goto(work.labels[kind])]


def _has_work(visit: Block, place: plan.Place) -> plan.Expr | None:
    """Whether a visit would do anything at a place, if that takes only a few tests. A leaf is not worth a
    call."""
    if not isinstance(test := visit.end, plan.Switch) or not isinstance(test.subject, plan.Tag):
        return None
    usual = _is_idle(test.default)
    others = [value for each in test.branches if _is_idle(each.block) != usual for value in each.values]
    if not 0 < len(others) <= MOST_TESTED_TAGS:
        return None
    unusual = among(replace(test.subject, place=place), [plan.Lit(test.subject.type, v) for v in others])
    return unusual if usual else negate(unusual)


def _is_idle(block: Block) -> bool:
    return not block.steps and isinstance(block.end, plan.Yield)


def pushes(piece: Procedure) -> bool:
    return any(isinstance(step, plan.Push | plan.PushElements) for step in piece.body.steps)


def _call(
    scope: Scope, procedure: Procedure, name: str, end: plan.Worklist, at: plan.Place, kind: int
) -> str:
    place = Printer(scope).argument(at, "written")
    given = (value for p in procedure.parameters for value in (place if p is end.start else scope.bound[p]))
    arguments = ["cx", *given, "worklist", "floor", *["normal_forms"] * end.remembers, str(kind)]
    return f"{name}({', '.join(arguments)})"


def _cases(labels: Sequence[str]) -> list[tuple[list[str], Code]]:
    heads = [*(f"case {n}:" for n in range(len(labels) - 1)), "default:"]
    return [([head], [goto(name)]) for head, name in zip(heads, labels, strict=True)]


def _recall(scope: Scope, operands: str, work: Work) -> Code:
    asking = [
        cgen.Assign("bool known", "false"),
        scope.attempt(f"rew_recall({operands}, {len(work.labels)}, &known)"),
        branch("known", [goto(NEXT_ITEM)]),
    ]
    return [branch(f"REW_UNLIKELY(rew_is_shared(*{work.cursor}))", asking)]

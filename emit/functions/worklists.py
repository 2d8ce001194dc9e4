"""The loop of a `normalize`: a label for each kind of work item, and a jump to that of the next."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cgen

from rew.emit.c.declarations import branch, statements, switch
from rew.emit.functions.scope import Code, Scope, goto, label
from rew.paths.plan import ir as plan

NEXT_ITEM = "next_item"


@dataclass(frozen=True, slots=True)
class Work:
    """The C names of a worklist, its cursor and its kinds. A piece knows only the first."""

    address: str
    cursor: str = ""
    labels: tuple[str, ...] = ()


def worklist(scope: Scope, end: plan.Worklist, item: Callable[[Scope, Work, plan.Block], Code]) -> Code:
    """`item` writes the block of one kind."""
    stack, labels = scope.fresh("worklist"), [*(f"visit_{n}" for n in range(len(end.kinds) - 1)), "attempt"]
    work = Work(f"&{stack}", scope.fresh(end.cursor.name), tuple(labels))
    *tree, start = scope.bound[end.start]
    scope.bound.bind(end.cursor, (*tree, work.cursor))
    outcome, forms = scope.fresh("outcome"), scope.fresh("normal_forms") if end.remembers else None
    code: Code = [
        cgen.Assign(scope.declarations(end.cursor)[-1], start),
        cgen.Assign(f"rew_status {outcome}", "REW_OK"),
        *statements(f"rew_stack {stack}", f"rew_stack_open({work.address}, cx->origin)"),
    ]
    inside, closing = scope.leaving(outcome, "stop"), statements(f"rew_stack_close({work.address})")
    for place in list(scope.slots):
        scope.slots.unbind(place)
    recall = Code()
    if forms:
        known, operands = scope.fresh("known"), f"cx, &{forms}, {work.address}, {work.cursor}"
        asking = [
            cgen.Assign(f"bool {known}", "false"),
            inside.attempt(f"rew_recall({operands}, {len(labels)}, &{known})"),
            branch(known, [goto(NEXT_ITEM)]),
        ]
        recall = [branch(f"REW_UNLIKELY(rew_is_shared(*{work.cursor}))", asking)]
        code.append(cgen.Assign(f"rew_normal_forms {forms}", "rew_no_normal_forms(cx)"))
        closing += statements(f"rew_close_normal_forms(cx, &{forms})")
    for name, block in zip(labels, end.kinds, strict=True):
        code += label(name), cgen.Block([*(recall if name != labels[-1] else ()), *item(inside, work, block)])
    if forms:
        labels.append("remember")
        code += label("remember"), cgen.Statement(f"rew_remember({operands})")
    pop = "rew_worklist_pop_link" if end.cursor.store.counted else "rew_worklist_pop"
    cases = [([f"case {n}:"], [goto(name)]) for n, name in enumerate(labels)]
    return [
        *code,
        label(NEXT_ITEM),
        *switch(f"{pop}({work.address}, &{work.cursor})", cases),
        label("stop"),
        *closing,
        *scope.leave(outcome),
    ]

"""Forked calls: each is packed into a struct, which the runtime hands to a task."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cgen

from rew.emit.c.declarations import Routine, braced, branch, declare, enclosed, statements
from rew.emit.c.names import c_type
from rew.emit.functions.expressions import Printer
from rew.emit.functions.heading import parameters, results
from rew.emit.functions.scope import Code, Scope
from rew.emit.functions.unit import Unit
from rew.emit.layouts.arrays.located import times
from rew.lang.types import Array
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Call, Place, Version


def record(name: str, members: Sequence[str]) -> cgen.Generable:
    return enclosed("typedef struct", statements(*members), f" {name}")


def task(unit: Unit, version: Version, symbol: str) -> tuple[str, str]:
    """The struct of a call's arguments and results, and the function that calls `symbol` with them.

    It has the address of a tree that is handed over, which stays the caller's if the call is never made."""
    if (version, symbol) not in unit.tasks:
        procedure, scope = unit.model.procedures[version], Scope(unit, piece=True)
        frame, run = (unit.names.private(f"{version.routine}_{part}") for part in ("frame", "task"))
        members = parameters(scope, procedure)
        if procedure.kind == "piece":
            own = Routine(
                "", "rew_status", symbol, ["rew_call *cx", *members, *results(scope, procedure)[0]], []
            )
            unit.helpers.append(own.prototype("REW_OUTLINE"))
        members += (declare(c_type(type_), f"rew_result_{n}") for n, type_ in enumerate(procedure.results))
        arguments = [
            f"rew_detach(frame->{name})" if parameter in procedure.handed else f"frame->{name}"
            for parameter in (*procedure.parameters, *procedure.built)
            for name in scope.bound[parameter]
        ]
        arguments += (f"&frame->rew_result_{n}" for n in range(len(procedure.results)))
        call, body = (
            f"{symbol}({', '.join(['cx', *arguments])})",
            statements(f"{frame} *frame = ({frame} *)packed"),
        )
        if unit.model.summaries[version].counts:
            body.append(cgen.Assign("cx->cache", "rew_open_cache()"))
            call = f"rew_conclude_task(cx, {call})"
        body += statements(f"return {call}")
        unit.helpers += (
            record(frame, members),
            Routine("", "rew_status", run, ["rew_call *cx", "void *packed"], body).definition("static"),
        )
        unit.tasks[version, symbol] = frame, run
    return unit.tasks[version, symbol]


def fork(printer: Printer, step: plan.Fork) -> str:
    """A call of a function that makes the fork, so that the frames of the recursion itself stay small."""
    unit = printer.scope.unit
    published = list(_published(printer, step))
    key = tuple(call.version for call in step.calls), step.builds, tuple(how for how, _ in published)
    if key not in unit.forks:
        unit.forks[key] = _forking(unit, *key)
    arguments = [
        "cx",
        _size(printer, step.calls[0]),
        *(
            value
            for call in step.calls
            for values in printer.passed(call, handing="written")
            for value in values
        ),
        *(value for _, values in published for value in values),
        *(f"&{printer.value(result)}" for result in traverse.defined(step)),
    ]
    return f"{unit.forks[key]}({', '.join(arguments)})"


# The runtime's ways to publish, with what each takes.
_PUBLISHING = {
    "tree": ("rew_publish({})", ["rew_link "]),
    "row": ("rew_publish_row({})", ["const rew_word *", "size_t "]),
    "elements": ("rew_publish_elements({})", ["rew_link "]),
    "shared nodes": ("REW_TRY(rew_publish_shared(cx, &all, {}))", ["rew_link "]),
}


def _published(printer: Printer, step: plan.Fork) -> Iterator[tuple[str, tuple[str, ...]]]:
    for each in step.shared:
        if isinstance(each, Place):
            yield "tree", printer.argument(each)
        elif row := (array := printer.locator.locate(each.array)).row:
            yield "row", (*row.values, times(array.length, array.links))
    yield from (("elements", printer.argument(vector)) for vector in step.consumed)
    yield from (("shared nodes", printer.argument(tree)) for tree in step.rewritten)


def _size(printer: Printer, call: Call) -> str:
    """Roughly how many slots or elements the call's first tree or array has."""
    types = iter(printer.scope.unit.model.procedures[call.version].types)
    for argument in call.arguments:
        match argument:
            case plan.Window(array) | (plan.Handle(type=Array()) as array):
                return printer.locator.locate(array).length
            case Place(root) | plan.Child(Place(root)):
                if not isinstance(type_ := next(types), Array):
                    return printer.layout(root).span(root)
                if isinstance(argument, Place):
                    return printer.locator.locate(plan.Whole(argument, type_)).length
    return "0"


def _forking(unit: Unit, versions: Sequence[Version], builds: bool, publishing: Sequence[str]) -> str:
    scope = Scope(unit, piece=True)
    scope.reserve("size", "tasks", "trees", "all", "brief", "choice")
    declared, outputs, tasks, trees = ["rew_call *cx", "uint64_t size"], list[str](), list[str](), list[str]()
    body, publish, finish = Code(), Code(), Code()
    for n, version in enumerate(versions):
        procedure, name = unit.model.procedures[version], scope.fresh("call")
        frame, run = task(unit, version, unit.procedures[version])
        given = *procedure.parameters, *procedure.built
        declared += parameters(scope, procedure)
        values = [
            *(value for parameter in given for value in scope.bound[parameter]),
            *"0" * len(procedure.results),
        ]
        body.append(cgen.Assign(f"{frame} {name}", braced(values)))
        tasks.append(braced([run, f"&{name}"]))
        parameters(members := Scope(unit, piece=True), procedure)
        for root in (root for root in procedure.roots if root.store.pool and not root.store.pool.counted):
            trees.append(braced([n, root.kind != "borrowed", f"&{name}.{members.tree(root)}", False]))
        for index, type_ in enumerate(procedure.results):
            outputs.append(declare(c_type(type_), f"*{(result := scope.fresh('result'))}"))
            finish.append(cgen.Assign(f"*{result}", f"{name}.rew_result_{index}"))
    for form, types in map(_PUBLISHING.__getitem__, publishing):
        names = [scope.fresh("shared") for _ in types]
        declared += map(str.__add__, types, names)
        publish += statements(form.format(", ".join(names)))
    body += [
        cgen.Assign("const rew_task tasks[]", braced(tasks)),
        *([cgen.Assign("rew_task_tree trees[]", braced(trees))] if trees else []),
        cgen.Assign(
            "rew_tasks all", braced(["tasks", "trees" if trees else "NULL", len(tasks), len(trees), builds])
        ),
        cgen.Statement("static REW_THREAD_LOCAL bool brief"),
        cgen.Assign("rew_fork_choice choice", "rew_choose_fork(cx, &all, size, &brief)"),
        *([branch("choice.threads > 1", publish)] if publish else []),
        cgen.Statement("REW_TRY(rew_fork(cx, &all, choice))"),
        *finish,
        cgen.Statement("return REW_OK"),
    ]
    name = unit.names.private(f"{versions[0].routine}_fork")
    unit.helpers.append(
        Routine("", "rew_status", name, [*declared, *outputs], body).definition("REW_OUTLINE")
    )
    return name

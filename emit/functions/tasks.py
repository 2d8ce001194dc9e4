"""Forked calls: each is packed into a struct, which the runtime hands to a task."""

from __future__ import annotations

from collections.abc import Sequence

import cgen

from rew.emit.c.declarations import Routine, enclosed, statements
from rew.emit.functions.expressions import Printer
from rew.emit.functions.scope import Code, Scope
from rew.emit.functions.unit import Unit
from rew.paths.plan import traverse
from rew.paths.plan.ir import Call, Var, Version


def record(name: str, members: Sequence[str]) -> cgen.Generable:
    return enclosed("typedef struct", statements(*members), f" {name}")


def task(unit: Unit, version: Version, symbol: str) -> tuple[str, str]:
    """The struct of a call's arguments and results, and the function that calls `symbol` with them."""
    if version not in unit.tasks:
        procedure, scope = unit.model.procedures[version], Scope(unit)
        frame, run = (unit.names.private(f"{version.routine}_{part}") for part in ("frame", "task"))
        results = [Var(f"result_{n}", scalar) for n, scalar in enumerate(procedure.results)]
        given = [*procedure.parameters, *procedure.built]
        outputs = [member for result in results for member in scope.declare(result)]
        members = [member for parameter in given for member in scope.declare(parameter)] + outputs
        arguments = [f"frame->{name}" for parameter in given for name in scope.bound[parameter]]
        arguments += (f"&frame->{result.name}" for result in results)
        body: Code = [
            cgen.Assign(f"{frame} *frame", f"({frame} *)packed"),
            cgen.Statement(f"return {symbol}({', '.join(['cx', *arguments])})"),
        ]
        unit.helpers += (
            record(frame, members),
            Routine("", "rew_status", run, ["rew_call *cx", "void *packed"], body).definition("static"),
        )
        unit.tasks[version] = frame, run
    return unit.tasks[version]


def fork(printer: Printer, calls: Sequence[Call]) -> Code:
    scope = printer.scope
    code: Code = []
    tasks, results = [], []
    for call in calls:
        (frame, run), name = (
            task(scope.unit, call.version, scope.unit.procedures[call.version]),
            scope.fresh("call"),
        )
        values = [*printer.arguments(call), *("0" for _ in call.results)]
        code.append(cgen.Assign(f"{frame} {name}", f"{{{', '.join(values)}}}"))
        tasks.append(f"{{{run}, &{name}, false}}")
        results += [cgen.Assign(printer.value(r), f"{name}.result_{n}") for n, r in enumerate(call.results)]
    root, array, brief = traverse.places(calls[0])[0].root, scope.fresh("tasks"), scope.fresh("brief")
    return [
        *code,
        cgen.Assign(f"rew_task {array}[]", f"{{{', '.join(tasks)}}}"),
        cgen.Statement(f"static REW_THREAD_LOCAL bool {brief}"),
        scope.forward(f"rew_fork(cx, {array}, {len(calls)}, {printer.layout(root).span(root)}, &{brief})"),
        *results,
    ]

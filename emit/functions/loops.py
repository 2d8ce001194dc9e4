"""Recursion as jumps: new values for the parameters, and the two loops of a linear recursion."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cgen

from rew.deps.optimise.linear import LinearRecursion
from rew.emit.c.declarations import branch, enclosed, statements
from rew.emit.functions.expressions import Printer
from rew.emit.functions.scope import Code, Scope, declarations
from rew.emit.functions.statements import Exits, Writer, goto, label
from rew.paths.plan import ir as plan
from rew.paths.plan.ir import Call, Procedure


def assign(scope: Scope, target: Procedure, call: Call) -> Code:
    """Gives all the parameters their new values at once."""
    changes = []
    for parameter, argument in zip(
        (*target.parameters, *target.built), (*call.arguments, *call.built), strict=True
    ):
        for part, (name, value) in enumerate(
            zip(scope.bound[parameter], Printer(scope).argument(argument), strict=True)
        ):
            if name != value:
                changes.append((parameter, part, name, value))
    held: Code = []
    stores: Code = []
    for parameter, part, name, value in changes[1:]:
        temporary = scope.fresh(f"next_{name}")
        held.append(cgen.Assign(declarations(parameter, (temporary, temporary))[part], value))
        stores.append(cgen.Assign(name, temporary))
    return [*held, *(cgen.Assign(name, value) for _, _, name, value in changes[:1]), *stores]


def down_and_back(scope: Scope, procedure: Procedure, recursion: LinearRecursion, exits: Exits) -> Code:
    """The way back is kept in an array of frames. A path that outgrows it goes on by a real call."""
    frames, depth = scope.fresh("frames"), scope.fresh("depth")
    code: Code = [cgen.Assign(scope.declare(result)[0], "0") for result in recursion.results]
    results = [scope.bound[result][0] for result in recursion.results]
    places = [scope.bound[root][1] for root in procedure.roots]
    back = scope.inner()
    restored = [back.declare(variable)[0] for variable in recursion.saved]
    kept = [back.bound[variable][0] for variable in recursion.saved]

    def finish(inner: Scope, values: Sequence[str]) -> Code:
        """One result may be worked out from another, so all are before any is stored."""
        held = inner.inner()
        temporaries = [held.declare(result)[0] for result in recursion.results[1:]]
        stores = zip(
            results, [*values[:1], *(held.bound[result][0] for result in recursion.results[1:])], strict=True
        )
        return [
            *map(cgen.Assign, temporaries, values[1:]),
            *(cgen.Assign(*store) for store in stores),
            goto("back"),
        ]

    def again(inner: Scope, jump: plan.TailCall) -> Code:
        if jump.saved is None:
            return [*assign(inner, procedure, jump.call), goto("again")]
        values = [*places, *map(Printer(inner).value, jump.saved)]
        noted = map(cgen.Assign, (f"{frames}[{depth}].{name}" for name in (*places, *kept)), values)
        deeper = branch(f"REW_LIKELY(++{depth} < REW_FRAMES)", [goto("again")])
        return [*noted, *assign(inner, procedure, jump.call), deeper, goto("deeper")]

    # The call's results get variables of their own, so that the others can stay in registers.
    calling = scope.inner()
    fetched = [cgen.Assign(calling.declare(result)[0], "0") for result in recursion.results]
    outs = [calling.bound[result][0] for result in recursion.results]
    given = [
        name for parameter in (*procedure.parameters, *procedure.built) for name in scope.bound[parameter]
    ]
    arguments = ", ".join(["cx", *given, *(f"&{name}" for name in outs)])
    call = f"{scope.unit.procedures[procedure.version]}({arguments})"
    members = [*(f"rew_pos {place}" for place in places), *restored]
    done = (
        f"!{depth}"
        if recursion.settled == plan.FALSE
        else f"!{depth} || {Printer(scope).operand(recursion.settled)}"
    )
    writer = Writer(scope, replace(exits, finish=finish, again=again))
    return [
        *code,
        enclosed("struct", statements(*members), f" {frames}[REW_FRAMES]"),
        cgen.Assign(f"size_t {depth}", "0"),
        label("again"),
        cgen.Block(writer.inner(recursion.down)),
        label("deeper"),
        cgen.Block([*fetched, scope.attempt(call), *map(cgen.Assign, results, outs)]),
        label("back"),
        branch(done, exits.finish(scope, results)),
        cgen.Statement(f"{depth}--"),
        *(cgen.Assign(place, f"{frames}[{depth}].{place}") for place in places),
        cgen.Block(
            [
                *map(cgen.Assign, restored, (f"{frames}[{depth}].{name}" for name in kept)),
                *writer.within(back).block(recursion.up),
            ]
        ),
    ]

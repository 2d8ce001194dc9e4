"""How the C function of a procedure starts: its comment, its parameters and its checks."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import cgen

from rew.emit.c.declarations import branch, declare
from rew.emit.c.names import c_type
from rew.emit.functions.scope import Code, Scope, returning
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Procedure, Version


def describe(procedure: Procedure) -> str:
    """The routine's name, and what this version of it does with each tree."""
    version, roots = procedure.version, procedure.roots
    verbs = ["consumes" if owned else "reads" for _, owned in version.trees]
    uses = [f"{'rewrites' if n in version.results else v} {roots[n].name}" for n, v in enumerate(verbs)]
    uses += ["builds its result"] * (len(procedure.built) > len(version.spares))
    uses += ["lends its result"] * any(isinstance(result, plan.Borrowed) for result in version.results)
    return f"{version.routine}: {', '.join(uses)}" if uses else version.routine


def parameters(scope: Scope, procedure: Procedure) -> list[str]:
    return [
        part for parameter in (*procedure.parameters, *procedure.built) for part in scope.declare(parameter)
    ]


def results(scope: Scope, procedure: Procedure) -> tuple[list[str], Callable[[Scope, Sequence[str]], Code]]:
    """The declarations of the pointers to its results, and how to return through them."""
    names = [scope.fresh("result") for _ in procedure.results]

    def finish(_: Scope, values: Sequence[str]) -> Code:
        stores = (cgen.Assign(f"*{name}", value) for name, value in zip(names, values, strict=True))
        return [*stores, *returning("REW_OK")]

    return [declare(c_type(t), f"*{name}") for t, name in zip(procedure.results, names, strict=True)], finish


def poll(scope: Scope, version: Version) -> cgen.Generable:
    heed = " || rew_heed(cx)" * (version in scope.unit.heeding)
    return branch(f"REW_POLL(cx){heed}", scope.fault("REW_BAD_INPUT"))


def checks(scope: Scope, procedures: Sequence[Procedure]) -> Code:
    """A function that may call itself checks the stack. A probe does that whenever it spends fuel."""
    nesting = None
    for procedure in (
        p for p in procedures if scope.unit.model.cycles[p.version] and p.version not in scope.unit.inlined
    ):
        for item in traverse.items(procedure.body):
            if isinstance(item, plan.Spend):
                return []
            if not isinstance(item, plan.TailCall) or item.saved is not None:
                nests = any(scope.unit.model.recursive(procedure.version, c) for c in traverse.calls(item))
                nesting = nesting or (procedure.span if nests else None)
    if not nesting:
        return []
    too_deep = f"rew_raise(cx, {scope.unit.sites.address(nesting)}, REW_TOO_DEEP)"
    return [branch("rew_stack_low(cx)", scope.fault(too_deep)), poll(scope, procedures[0].version)]

"""Keeps a sweep from being much slower than the recursion that it stands for.

A sweep pays for every slot. A recursion may cost far less: it may stop at the first node that decides it or
that fails, and it may leave out whole subtrees of other types. Such a recursion is therefore tried first,
with fuel for a small part of what the sweep would cost. A map cannot be given up half way, so its probe only
walks the nodes, and the recursion itself follows if they were few.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from rew.deps.optimise.sweeps.folds import visits
from rew.lang.flatten import children
from rew.lang.types import BOOL, Constructor, Variant
from rew.paths.plan import ir as plan
from rew.paths.plan import traverse
from rew.paths.plan.ir import Block, Call, Place, Procedure, Root, Step, Var, Version


def probed(leader: Procedure, sweep: plan.Sweep) -> Block:
    arguments = tuple(Place(p) if isinstance(p, Root) else p for p in leader.parameters)
    finished, results = Var("finished", BOOL), tuple(Var("found", scalar) for scalar in leader.results)
    if results:
        call, done = Call(_probe(leader), arguments, (), results), Block((), plan.Return(results))
    else:
        call = Call(_probe(leader), (Place(sweep.root),), (), ())
        done = Block((Call(_recursive(leader.version), arguments, (), ()),), plan.Return(()))
    return Block((plan.Probe(call, sweep.root, finished),), plan.If(finished, done, Block((), sweep)))


def probes(members: Mapping[Variant, Procedure]) -> list[Procedure]:
    """The procedures that `probed` calls."""
    renamed = {m.version: _probe(m) if m.results else _recursive(m.version) for m in members.values()}

    def redirected(step: Step) -> list[Step]:
        return [
            replace(step, version=renamed[step.version]) if isinstance(step, Call) and visits(step) else step
        ]

    found = []
    for member in members.values():
        body = traverse.rewritten(member.body, redirected)
        if member.results:
            body = Block((plan.Spend(), *body.steps), body.end)
        else:
            found.append(_walk(member, members))
        found.append(replace(member, version=renamed[member.version], body=body))
    return found


def _probe(member: Procedure) -> Version:
    return Version(f"{member.version.routine} (probe)", ((member.roots[0].store, False),), ())


def _recursive(version: Version) -> Version:
    return replace(version, routine=f"{version.routine} (recursive)")


def _walk(member: Procedure, members: Mapping[Variant, Procedure]) -> Procedure:
    root = replace(member.roots[0], kind="borrowed")
    alike: dict[tuple[Call, ...], list[Constructor]] = {}
    for constructor in member.subject.constructors:
        variants = ((n, child) for n, child in enumerate(children(constructor)) if isinstance(child, Variant))
        below = ((n, members[child]) for n, child in variants if child in members)
        calls = tuple(Call(_probe(callee), (Place(root, (n,)),), (), ()) for n, callee in below)
        alike.setdefault(calls, []).append(constructor)
    branches = tuple(
        plan.Branch(
            tuple(root.store.tags[c] for c in own), tuple(c.name for c in own), Block(calls, plan.Return(()))
        )
        for calls, own in alike.items()
        if calls
    )
    walk = plan.Switch(plan.Tag(Place(root)), branches, Block((), plan.Return(())))
    return Procedure(_probe(member), (root,), member.types, (), (), Block((plan.Spend(),), walk), member.span)

"""The case of a kernel for a subtree of a few layers: copies of fixed size, without a loop."""

from __future__ import annotations

import cgen

from rew.emit.c.declarations import when
from rew.emit.layouts.bfs.parts import place
from rew.paths.moves import ParallelMove
from rew.schedule.small import SmallCase


def small_case(
    parallel: ParallelMove, small: SmallCase, descriptor: str, general: str
) -> list[cgen.Generable]:
    """The body of a kernel that calls `general` for all but small subtrees."""
    arity, layers = parallel.arity, small.layers
    below = place(arity, (0,) * layers)
    tests = [
        f"!rew_bfs_has({descriptor}, t, p, {layers - 1})",
        f"!rew_bfs_ends({descriptor}, t, p, {layers}, {below}, {arity**layers})",
    ]
    if sinking := [instance for instance in small.instances if len(instance.destination) >= layers]:
        cramped = f"!rew_bfs_has({descriptor}, t, p, {small.deepest})"
        live = " || ".join(
            f"rew_bfs_any({descriptor}, t, {place(arity, i.source)}, {i.count})" for i in sinking
        )
        tests.append(cramped if any(instance.swap for instance in sinking) else f"({cramped} && ({live}))")
    body: list[cgen.Generable] = [when(" ||\n".join(tests), f"return {general}(t, p)")]
    for path in parallel.dropped:
        if len(path) < layers:
            body.append(cgen.Statement(f"rew_bfs_drop({descriptor}, t, {place(arity, path)})"))
    if small.instances or parallel.cleared:
        body.append(cgen.Initializer(cgen.Value("rew_tree", "own"), "*t"))
    for path in parallel.cleared:
        body.append(cgen.Statement(f"rew_slot_set_tag({descriptor}, &own, {place(arity, path)}, 0)"))
    for instance in small.instances:
        ends = f"{place(arity, instance.source)}, {place(arity, instance.destination)}"
        action = "swap" if instance.swap else "move"
        body.append(cgen.Statement(f"rew_bfs_{action}_few({descriptor}, &own, {ends}, {instance.count})"))
    return [*body, cgen.Statement("return REW_OK")]

"""The explanation as text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from rew.explain.model import Clause, Function, Rearrange, Report, Scratch
from rew.explain.nodes import Equation, Node


def as_text(report: Report, spec: Path) -> str:
    parts = [
        *(_node(each, spec) for each in report.nodes),
        *(_function(each, spec) for each in report.functions),
    ]
    return "\n".join("".join(f"{line}\n" for line in part) for part in parts)


def _line(cited: Clause | Scratch | Equation, spec: Path) -> str:
    """A line of any file but the spec itself comes with the file's name."""
    file = Path(cited.file)
    return f"line {cited.line}" + f" of {file.name}" * (file.absolute() != spec.absolute())


def _section(title: str, lines: Iterable[str]) -> Iterator[str]:
    for index, line in enumerate(lines):
        yield f"  {'' if index else title + ':':<11}{line}"


def _node(node: Node, spec: Path) -> Iterator[str]:
    width = max(len(each.clock) for each in node.equations)
    steps = ((node.equations[step.equation], "next: " * step.updates) for step in node.tick)
    yield node.heading
    yield from _section("state", node.state or ["none"])
    yield from _section(
        "tick", (f"{e.clock:<{width}}  {_line(e, spec)}: {mark}{e.text}" for e, mark in steps)
    )


def _function(function: Function, spec: Path) -> Iterator[str]:
    effects = function.effects
    listed = [("reads", effects.reads), ("writes", effects.writes), ("may fail with", effects.may_fail)]
    said = [f"{verb} {', '.join(what)}" for verb, what in listed if what]
    said += ["may grow"] * effects.grows + ["has external effects"] * effects.outside
    yield function.version + ("" if function.public else " (for calls from inside)")
    yield from _section("effects", ["; ".join(said) or "none"])
    yield from _section("compiled", ["; ".join(function.compiled)])
    if not any(clause.scratch for clause in function.clauses):
        yield from _section("scratch", ["none"])
    for clause in function.clauses:
        yield ""
        yield from ("  " * (clause.depth + 1) + line for line in _clause(clause, spec))


def _clause(clause: Clause, spec: Path) -> Iterator[str]:
    yield f"{_line(clause, spec)}: {clause.text}"
    yield from _section("scratch", (f"{scratch} ({_line(scratch, spec)})" for scratch in clause.scratch))
    yield from _section("unshares", [", ".join(clause.unshares)] * bool(clause.unshares))
    yield from _section("calls", clause.calls)
    yield from _section("arrays", clause.arrays)
    for rearrange in clause.permutes:
        yield from _rearrange(rearrange)


def _rearrange(rearrange: Rearrange) -> Iterator[str]:
    how = "" if rearrange.schedule or rearrange.layout == "bfs" else "; each move is one link written"
    how += ", and a share is a count" * any(move.kind == "share" for move in rearrange.moves)
    if rearrange.moves:
        yield from _section(
            "in", [f"{rearrange.tree} ({rearrange.layout}; paths count {rearrange.steps}{how})"]
        )
    yield from _section("moves", (f"{move.kind} {move.name}: {move.text}" for move in rearrange.moves))
    yield from _section("writes", [", ".join(rearrange.writes)] * bool(rearrange.writes))
    yield from _section("releases", [", ".join(rearrange.releases)] * bool(rearrange.releases))
    if rearrange.schedule:
        statements = [statement for orbit in rearrange.schedule for statement in orbit.statements]
        yield from _section("refined", (f"{statement.name}: {statement.text}" for statement in statements))
        yield from _section(
            "conflicts", [c.text for orbit in rearrange.schedule for c in orbit.conflicts] or ["none"]
        )
        yield from _section(
            "schedule", (f"{statement.name}[j, k] at {statement.time}" for statement in statements)
        )
        yield from _section("loops", (line for orbit in rearrange.schedule for line in orbit.loops))
    yield from _section("parallel", filter(None, [rearrange.parallel]))
    yield from _section("layered", rearrange.layered)
    yield from _section("small", rearrange.small)

"""The cycles of a call graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def cycles(edges: Mapping[Vertex, Iterable[Vertex]]) -> dict[Vertex, tuple[Vertex, ...]]:
    """For each vertex, callees first, the vertices on a cycle with it: none if it is on no cycle.

    This is Tarjan's algorithm.
    """
    found: dict[Vertex, tuple[Vertex, ...]] = {}
    depth: dict[Vertex, int] = {}
    stack: list[Vertex] = []

    def visit(vertex: Vertex) -> int:
        depth[vertex] = own = len(stack)
        stack.append(vertex)
        reached = [depth[to] if to in depth else visit(to) for to in edges[vertex] if to not in found]
        lowest = min(reached, default=own + 1)
        if lowest >= own:
            component = tuple(stack[own:])
            del stack[own:]
            found.update(dict.fromkeys(component, component if lowest == own else ()))
            return own + 1
        return lowest

    for vertex in edges:
        if vertex not in found:
            visit(vertex)
    return found

"""The cycles of a call graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def cycles(edges: Mapping[Vertex, Iterable[Vertex]]) -> dict[Vertex, tuple[Vertex, ...]]:
    """For each vertex, callees first, the vertices on a cycle with it: none if it is on no cycle.

    The members of one cycle share one tuple. This is Tarjan's algorithm, with a stack of its own.
    """
    found: dict[Vertex, tuple[Vertex, ...]] = {}
    depth: dict[Vertex, int] = {}
    lowest: dict[Vertex, int] = {}
    stack: list[Vertex] = []
    path: list[tuple[Vertex, Iterator[Vertex]]] = []

    def enter(vertex: Vertex) -> None:
        depth[vertex], lowest[vertex] = len(stack), len(stack) + 1
        stack.append(vertex)
        path.append((vertex, iter(edges[vertex])))

    for start in edges:
        if start not in found:
            enter(start)
        while path:
            vertex, onward = path[-1]
            for to in onward:
                if to not in depth:
                    enter(to)
                    break
                if to not in found:
                    lowest[vertex] = min(lowest[vertex], depth[to])
            else:
                path.pop()
                if lowest[vertex] < (own := depth[vertex]):
                    caller = path[-1][0]
                    lowest[caller] = min(lowest[caller], lowest[vertex])
                else:
                    component = tuple(stack[own:])
                    del stack[own:]
                    found.update(dict.fromkeys(component, component if lowest[vertex] == own else ()))
    return found


def components(found: Mapping[Vertex, tuple[Vertex, ...]]) -> list[tuple[Vertex, ...]]:
    """Each of the `cycles` once, and each other vertex alone, callees first."""
    return [cycle or (vertex,) for vertex, cycle in found.items() if not cycle or cycle[0] == vertex]

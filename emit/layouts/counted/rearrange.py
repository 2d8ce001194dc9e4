"""A rearrangement of counted nodes. Those that it writes have been unshared; those that it releases have not.

All that can fail comes first. Then the arrivals get their counts and the new nodes are written. The old ones
are given up last, since a drop may empty the lists of free nodes.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import cgen

from rew.emit.c.declarations import branch, statements
from rew.emit.functions.scope import Code
from rew.emit.layouts.counted.links import Links
from rew.emit.layouts.counted.records import heading
from rew.emit.layouts.layout import Layout
from rew.lang.flatten import children
from rew.paths.plan.ir import Node, Place, Rearrange, Take
from rew.paths.stores import Path

MOST_INLINED_NODES = 16


@dataclass(slots=True)
class Rearranging:
    """`held` has what each place holds afterwards: the link from an old path, or the C for a new one."""

    layout: Layout
    links: Links
    step: Rearrange
    held: dict[Path, Path | str] = field(default_factory=dict)
    reads: Code = field(default_factory=list)

    def code(self) -> Code:
        step, scope = self.step, self.layout.scope
        self.held |= {path: path for path in step.stays}
        self.held |= {move.destination: move.source for move in step.moves}
        self.held |= {node.path: node.origin for node in step.nodes if node.origin is not None}
        self.held |= {
            path: scope.unit.records.constant(step.root.store, term) for path, term in step.constants
        }
        imports, undo = self.imports()
        room, arrivals, new, old = self.room(undo), self.arrivals(), self.build(), self.give_up()
        foreign = (take.source for take in step.takes if not take.source.root.store.counted)
        emptied = [line for source in foreign for line in self.layout.of(source.root).drop(source)]
        return imports + room + self.reads + arrivals + new + old + emptied

    def old(self, path: Path) -> str:
        return self.read(Place(self.step.root, path))

    def read(self, place: Place) -> str:
        """The link at a place before anything is written."""
        self.reads += self.links.find(place)
        return self.links.node(place)

    def imports(self) -> tuple[Code, Code]:
        """Copies what lies in other layouts, and says how to undo that."""
        scope, code, undo = self.layout.scope, Code(), Code()
        for arrival in self.step.arrivals:
            if not arrival.source.root.store.counted:
                name = self.held[arrival.destination] = scope.fresh("imported")
                operands = self.layout.source(arrival)
                view = self.layout.handle(self.step.root)
                call = f"rew_counted_import(cx->origin, {view}, &{name}, {operands})"
                code += cgen.Assign(f"rew_link {name}", "NULL"), scope.attempt(call, undo)
                undo = [*undo, cgen.Statement(f"rew_drop(cx->cache, {name})")]
        return code, undo

    def room(self, undo: Code) -> Code:
        fresh = (node.constructor for node in self.step.nodes if node.origin is None and node.constructor)
        if not (sizes := Counter(map(self.step.root.store.size_class, fresh)).items()):
            return []
        short = " || ".join(f"!rew_in_stock(cx->cache, {size}, {count})" for size, count in sizes)
        calls = (f"rew_restock(cx->cache, cx->origin, {size}, {count})" for size, count in sizes)
        return [branch(f"REW_UNLIKELY({short})", [self.layout.scope.attempt(call, undo) for call in calls])]

    def arrivals(self) -> Code:
        """The copies come first, so that a take sees every owner."""
        code = Code()
        for arrival in self.step.arrivals:
            if (source := arrival.source).root.store.counted:
                name = self.held[arrival.destination] = self.layout.scope.fresh("subtree")
                if isinstance(arrival, Take):
                    self.reads += self.links.find(Place(source.root, source.path[:-1])) if source.path else []
                    value = self.links.taken(source)
                else:
                    value = f"rew_share({self.read(source)})"
                code.append(cgen.Assign(f"rew_link {name}", value))
        return code

    def give_up(self) -> Code:
        step = self.step
        gone = {*step.released, *step.dropped}
        return [line for top in sorted(gone) if not top or top[:-1] not in gone for line in self.release(top)]

    def release(self, path: Path) -> Code:
        """A node that has other owners keeps its subtrees, so those that move out of it are copied
        instead."""
        step, dropping = self.step, "rew_drop(cx->cache, {})".format
        if path in step.dropped:
            return statements(dropping(self.old(path)))
        constructor = dict(step.matched)[path]
        if constructor and not step.root.store.words(constructor):
            return []
        node = self.old(path)
        size = step.root.store.size_class(constructor) if constructor else f"{node}->size"
        below = sorted(each for each in (*step.released, *step.dropped) if each and each[:-1] == path)
        own = [line for child in below for line in self.release(child)]
        own.append(cgen.Statement(f"rew_release(cx->cache, {node}, {size})"))
        leaving = (*step.stays, *(move.source for move in step.moves))
        shared = [f"rew_share({self.old(each)})" for each in leaving if each[: len(path)] == path]
        return [branch(f"rew_is_own({node})", own, statements(*shared, dropping(node)))]

    def build(self) -> Code:
        """Children come before their parents. A repeat lies to the right of the node that it repeats."""
        step, code = self.step, Code()
        before = {*step.old_nodes, *step.stays, *step.dropped, *(move.source for move in step.moves)}
        repeated = {repeat.destination: repeat.source for repeat in step.repeats}
        paths = {*before, *step.destinations, *(node.path for node in step.nodes)}

        def link(path: Path) -> str:
            if path in repeated:
                return f"rew_share({link(repeated[path])})"
            content = self.held.get(path, "NULL")
            return content if isinstance(content, str) else self.old(content)

        def is_kept(path: Path, was: Path) -> bool:
            return path not in repeated and self.held.get(path) == (was if was in before else None)

        for node in sorted(step.nodes, key=lambda node: (*node.path, step.root.store.arity)):
            if node.constructor:
                indices = list(range(len(children(node.constructor))))
            else:
                indices = sorted(path[-1] for path in paths if path and path[:-1] == node.path)
            if (origin := node.origin) is not None:
                was = dict(step.matched)[origin]
                had = range(len(children(was))) if was else indices
                indices = [n for n in indices if n not in had or not is_kept((*node.path, n), (*origin, n))]
            code += self.written(node, [(n, link((*node.path, n))) for n in indices])
        if not is_kept((), ()):
            code.append(cgen.Assign(self.links.link(Place(step.root)), link(())))
        return code

    def written(self, node: Node, links: list[tuple[int, str]]) -> Code:
        scope, store, code = self.layout.scope, self.step.root.store, Code()
        if node.origin is None:
            assert node.constructor
            many = sum(each.origin is None for each in self.step.nodes) > MOST_INLINED_NODES
            name = self.held[node.path] = scope.fresh("fresh")
            new = f"rew_new{'_apart' * many}(cx->cache, {heading(store, node.constructor)})"
            code.append(cgen.Assign(f"rew_link {name}", new))
        elif node.retagged or node.fields or links:
            name = self.old(node.origin)
            if node.retagged and node.constructor:
                code.append(cgen.Statement(f"rew_head({name}, {heading(store, node.constructor)})"))
        else:
            return []
        code += (cgen.Assign(f"REW_CHILD({name}, {index})", value) for index, value in links)
        for plane, value in node.fields:
            code.append(
                cgen.Assign(f"{scope.unit.records.member(plane)}({name})", self.layout.printed(value))
            )
        return code

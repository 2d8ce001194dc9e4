"""Where the links of a counted tree are.

A root that is written where its caller has it is the address of a link. Any other is the link itself, in a
variable: one that is only read, and a scratch tree.
"""

from __future__ import annotations

from dataclasses import dataclass

import cgen

from rew.emit.functions.scope import Code, Scope
from rew.paths.plan.ir import Place


@dataclass(frozen=True, slots=True)
class Links:
    scope: Scope

    def link(self, place: Place) -> str:
        """It can be assigned."""
        if place.path:
            return f"REW_CHILD({self.node(Place(place.root, place.path[:-1]))}, {place.path[-1]})"
        (name,) = self.scope.bound[place.root]
        return f"*{name}" if self.scope.is_addressed(place.root) else name

    def address(self, place: Place) -> str:
        link = self.link(place)
        return link[1:] if link.startswith("*") else f"&{link}"

    def node(self, place: Place) -> str:
        """What the link holds."""
        link = self.scope.slots.get(place) or self.link(place)
        return f"({link})" if link.startswith("*") else link

    def find(self, place: Place) -> Code:
        """Reads the links down to a place into variables, which keep their values when the links are
        written."""
        if place in self.scope.slots or (not place.path and place.root.kind == "borrowed"):
            return []
        above = self.find(Place(place.root, place.path[:-1])) if place.path else []
        name = self.scope.fresh("_".join(["node", *map(str, place.path)]))
        link = self.link(place)
        found = cgen.Assign(f"rew_link {name}", f"REW_ALONE({link})" if place.path else link)
        self.scope.slots.bind(place, name)
        return [*above, found]

    def taken(self, place: Place) -> str:
        """The source of a `Take`, as a link of the taker's own."""
        above = (Place(place.root, place.path[:depth]) for depth in range(len(place.path)))
        own, take = " && ".join(f"rew_is_own({self.node(at)})" for at in above), self.address(place)
        return f"{own} ? rew_detach({take}) : rew_share({self.node(place)})" if own else f"rew_detach({take})"

"""The records of counted nodes in C: their headings, a macro for each field, and the constant terms."""

from __future__ import annotations

from dataclasses import dataclass, field

import cgen

from rew.emit.c.declarations import braced, declare, statements
from rew.emit.c.literals import literal
from rew.emit.c.names import Names, c_type, scalar_member
from rew.lang.flatten import children
from rew.lang.types import BOOL, U8, Constructor
from rew.paths.plan.ir import Term
from rew.paths.stores import WORD, Plane, Store


def heading(store: Store, constructor: Constructor) -> str:
    """Its tag, how many children it has, and its size."""
    tag, count = store.tags[constructor], len(children(constructor))
    return f"{tag} /* {constructor.name} */, {count}, {store.size_class(constructor)}"


def leaf(store: Store, constructor: Constructor) -> str:
    return f"REW_LEAF({store.tags[constructor]} /* {constructor.name} */)"


@dataclass(slots=True)
class Records:
    """Each thing is added to the `definitions` when it is first named."""

    names: Names
    definitions: list[cgen.Generable] = field(default_factory=list)
    _fields: dict[Plane, str] = field(default_factory=dict)
    _types: dict[Constructor, str] = field(default_factory=dict)
    _constants: dict[tuple[Constructor, str], str] = field(default_factory=dict)
    _view: str = ""
    _stays: bool = False

    def member(self, plane: Plane) -> str:
        """A macro that gives a field of a node."""
        if plane not in self._fields:
            macro = self._fields[plane] = self.names.private(plane.name)
            word, index = plane.offset // WORD, plane.offset % WORD * 8 // plane.type.bits
            text = f"REW_WORDS(node)[{word}].{scalar_member(plane.type)}[{index}]"
            self.definitions.append(cgen.Define(f"{macro}(node)", text))
        return self._fields[plane]

    def view(self, store: Store) -> str:
        """A handle for the runtime to read the heap through."""
        if not self._view:
            self._view = self.names.private("view")
            declared = f"REW_UNUSED static const rew_tree {self._view}"
            self.definitions.append(cgen.Assign(declared, f"REW_VIEW(&{self.names.store(store)})"))
        return f"&{self._view}"

    def constant(self, store: Store, term: Term) -> str:
        """The link to a term whose nodes are static, and shared with every other constant that has them."""
        constructor = term.constructor
        if not store.words(constructor):
            return leaf(store, constructor)
        members = [f"{{{{{{REW_IMMORTAL, {heading(store, constructor)}}}}}}}"]
        members += [braced(braced([self.constant(store, c)]) for c in term.children)] * bool(term.children)
        fields = sorted(zip(store.planes[constructor], term.fields, strict=True), key=lambda f: f[0].offset)
        members += (literal(value) for _, value in fields)
        members += ["{0}"] * bool(_padding(store, constructor))
        self.stay_loaded()
        if (key := (constructor, braced(members))) not in self._constants:
            declared = f"static {self.record(store, constructor)}"
            name = self._constants[key] = self.names.private(f"{constructor.name}_constant")
            self.definitions.append(cgen.Assign(f"{declared} {name}", key[1]))
        return f"&{self._constants[key]}.heading"

    def stay_loaded(self) -> None:
        """Its constant nodes may end in any tree."""
        if not self._stays:
            self._stays = True
            self.definitions.append(cgen.Line(f"REW_STAY_LOADED({self.names.private('stay_loaded')})"))

    def record(self, store: Store, constructor: Constructor) -> str:
        if constructor not in self._types:
            name = self._types[constructor] = self.names.private(f"{constructor.name}_record")
            count, padding = len(children(constructor)), _padding(store, constructor)
            members = ["struct rew_node heading", *[f"rew_word children[{count}]"] * bool(count)]
            for plane in sorted(store.planes[constructor], key=lambda plane: plane.offset):
                members.append(
                    declare(c_type(U8 if plane.type == BOOL else plane.type), f"at_{plane.offset}")
                )
            members += [f"char unused[{padding}]"] * bool(padding)
            inside = " ".join(map(str, statements(*members)))
            self.definitions.append(cgen.Statement(f"typedef struct {{ {inside} }} {name}"))
        return self._types[constructor]


def _padding(store: Store, constructor: Constructor) -> int:
    """A node is copied by whole words."""
    fields = sum(plane.type.bits // 8 for plane in store.planes[constructor])
    return WORD * (store.words(constructor) - 1 - len(children(constructor))) - fields

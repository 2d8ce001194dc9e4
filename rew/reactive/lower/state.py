"""Where the memories of a node are kept from one tick to the next.

A tuple is kept item by item, and each is a *leaf* here. A tree with planes has a handle of its own, and all
that is plain lies in one record. The rest is counted, and shares one node, the *box*: a vector is rewritten
in place only inside a tree, and trees in two counted handles would have to be counted atomically.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rew.lang import program
from rew.lang.check.types.storage import excess
from rew.lang.diagnostics import Diagnostic
from rew.lang.errors import SpecError
from rew.lang.flatten import untupled
from rew.lang.program import Expression, Pattern, Variable
from rew.lang.records import link_count, record
from rew.lang.types import Constructor, Field, Product, Type, Variant, is_plain
from rew.paths.builder import Builder


class State:
    """`names` are those of the plain leaves, and `tree_names` those of the handles."""

    def __init__(self, name: str, variables: Sequence[Variable], make: Builder) -> None:
        self.variables, self._say = variables, make
        leaves = self._leaves()
        self.names = tuple(leaf.name for leaf in leaves if is_plain(leaf.type))
        boxed = [leaf.type for leaf in leaves if _is_boxed(leaf.type)]
        self.box = Variant(f"{name} (state)", "counted", make.span, is_tree=True) if boxed else None
        planed = (leaf.name for leaf in leaves if _has_planes(leaf.type))
        self.tree_names = (*planed, *["box"] * bool(boxed))
        if self.box:
            fields = tuple(Field(None, type_) for type_ in boxed)
            self.box.constructors = (
                Constructor(self.box.name.rpartition(".")[2], self.box, 0, fields, make.span),
            )
            if said := excess(sum(record(type_).size for type_ in boxed), sum(map(link_count, boxed))):
                raise SpecError([Diagnostic(f"the counted state of `{name}` has {said}", make.span)])

    def stored(self) -> tuple[Pattern, list[Expression], Expression]:
        """A pattern for the tuple of the variables, and in its terms the tuple of trees, if any, and the
        record."""
        make, leaves = self._say, self._leaves()
        trees: list[Expression] = [make.use(leaf) for leaf in leaves if _has_planes(leaf.type)]
        if self.box:
            boxed = tuple(make.use(leaf) for leaf in leaves if _is_boxed(leaf.type))
            trees.append(program.Construct(self.box, make.span, self.box.constructors[0], boxed))
        plain = make.pack(*(make.use(leaf) for leaf in leaves if is_plain(leaf.type)))
        each = iter(leaves)
        patterns = [self._pattern(variable.type, each) for variable in self.variables]
        return (
            make.all_of(patterns) if patterns[1:] else patterns[0],
            [make.pack(*trees)] if trees else [],
            plain,
        )

    def loaded(self, body: Expression) -> tuple[list[Variable], Expression]:
        """Parameters for the trees, if any, and for the record, and the body with the variables taken from
        those."""
        make, leaves = self._say, self._leaves()
        trees = [make.naming(leaf) for leaf in leaves if _has_planes(leaf.type)]
        if self.box:
            boxed = tuple(make.naming(leaf) for leaf in leaves if _is_boxed(leaf.type))
            trees.append(program.ConstructorPattern(self.box, make.span, self.box.constructors[0], boxed))
        names = [leaf.name for leaf in leaves if not is_plain(leaf.type)]
        name = names[0] if len(names) == 1 and names[0] else "held"
        patterns = [(name, make.all_of(trees) if trees[1:] else trees[0])] if trees else []
        patterns.append(("state", make.naming(*(leaf for leaf in leaves if is_plain(leaf.type)))))
        parameters = [Variable(name, pattern.type) for name, pattern in patterns]
        each = iter(leaves)
        whole = make.pack(*(self._value(variable.type, each) for variable in self.variables))
        body = make.match(whole, (make.naming(*self.variables), body))
        for parameter, (_, pattern) in zip(parameters, patterns, strict=True):
            body = make.match(make.use(parameter), (pattern, body))
        return parameters, body

    def _leaves(self) -> list[Variable]:
        return [
            Variable(variable.name, part) for variable in self.variables for part in untupled(variable.type)
        ]

    def _pattern(self, type_: Type, leaves: Iterator[Variable]) -> Pattern:
        if isinstance(type_, Product):
            return self._say.all_of([self._pattern(item, leaves) for item in type_.items])
        return self._say.naming(next(leaves))

    def _value(self, type_: Type, leaves: Iterator[Variable]) -> Expression:
        if isinstance(type_, Product):
            return self._say.pack(*[self._value(item, leaves) for item in type_.items])
        return self._say.use(next(leaves))


def _has_planes(type_: Type) -> bool:
    return isinstance(type_, Variant) and type_.is_tree and type_.layout != "counted"


def _is_boxed(type_: Type) -> bool:
    return not is_plain(type_) and not _has_planes(type_)

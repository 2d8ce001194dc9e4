"""How a `rew.Tree` shows the fields of its root, as its value would."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NoReturn, Self

from rew.lang.diagnostics import did_you_mean
from rew.lang.errors import BadInput, Fault
from rew.lang.types import I64, Constructor, Layout
from rew.python.errors import NoRoot, NoSuchField, WrongType
from rew.python.extension.native import Handle, extension
from rew.python.trees.makers import Maker
from rew.python.trees.stored import Stored
from rew.python.values.flat import to_scalar


@lru_cache
def _field_names(type_: Maker[Any]) -> frozenset[str]:
    return frozenset(name for c in type_._variant.constructors for name in type_._library.field_names(c))


class Fields(Stored):
    """A term whose root has fields, by attribute, by name and by position."""

    __slots__ = ("_owner", "_type")

    _type: Maker[Any]
    _owner: Self | None  # of a window, the whole tree

    @property
    def _root(self) -> Self:
        return self._owner or self

    @property
    def layout(self) -> Layout:
        return self._root._type.layout

    def _counted(self) -> Handle:
        """This subtree if it is counted, or else a copy in its type's twin."""
        if self.layout == "counted":
            return self._handle
        extension().copy(twin := extension().new(self._type._twin, 0, 0), self._handle)
        return twin

    def _fields(self, choose: Callable[[Constructor], range], longest: int = sys.maxsize) -> tuple[Any, ...]:
        """The fields that are chosen of the root, with windows for subtrees.

        With a `longest`, arrays are lists of at most that length, and strings have eight times as many bytes.
        """
        raise NotImplementedError

    def _node(
        self, longest: int = sys.maxsize, most: int = sys.maxsize
    ) -> tuple[Constructor, tuple[Any, ...]]:
        """The root's constructor, and at `most` so many of its fields."""
        found = []

        def choose(constructor: Constructor) -> range:
            found.append(constructor)
            return range(min(most, len(constructor.fields)))

        fields = self._fields(choose, longest)
        return found[0], fields

    @property
    def constructor(self) -> type[Any]:
        """The class of the root's constructor."""
        return self._type._library.classes[self._node(most=0)[0]]

    def __getitem__(self, field: int | str) -> Any:
        def choose(constructor: Constructor) -> range:
            names = [member.name for member in constructor.fields]
            if isinstance(field, str):
                if field not in names:
                    raise NoSuchField(f"{constructor.name} has no field {field!r}")
                index = names.index(field)
            elif (
                not -len(names) <= (index := int(to_scalar(I64, field, "the index of a field"))) < len(names)
            ):
                raise NoSuchField(f"{constructor.name} has no field {field}")
            return range(index % len(names), index % len(names) + 1)

        return self._fields(choose)[0]

    def __getattr__(self, name: str) -> Any:
        """The root's field of this name. A name that the type lacks is refused without a look at the tree."""
        if name in ("_handle", "_type"):  # The slot is still empty.
            raise AttributeError(name)
        if name not in (known := _field_names(self._type)):
            hint = f"; {hint}" if not name.startswith("_") and (hint := did_you_mean(name, known)) else ""
            raise AttributeError(
                f"a rew.Tree of type `{self._type.name}` has no field or attribute {name!r}{hint}"
            )

        def choose(constructor: Constructor) -> range:
            if name not in (names := self._type._library.field_names(constructor)):
                hint = f"its fields are: {', '.join(names)}" if names else "it has none"
                raise AttributeError(
                    f"the tree's root is {constructor.name}, which has no field {name!r}; {hint}"
                )
            return range(names.index(name), names.index(name) + 1)

        try:
            return self._fields(choose)[0]
        except BadInput as error:
            raise NoRoot(error.message, obj=self) from None  # Without `obj`, Python would replace `name`.

    if not TYPE_CHECKING:  # To a type checker, this would allow any assignment.

        def __setattr__(self, name, value):
            try:
                object.__setattr__(self, name, value)
            except AttributeError:
                if name in _field_names(self._type) and not hasattr(type(self), name):
                    advice = "call a rewrite" + ", or write to `planes`" * (self.layout != "counted")
                    raise AttributeError(f"cannot assign to field {name!r} of a rew.Tree; {advice}") from None
                raise

    def __dir__(self) -> Iterable[str]:
        with suppress(Fault):
            return {*super().__dir__(), *self._type._library.field_names(self._node(most=0)[0])}
        return super().__dir__()

    def __iter__(self) -> Iterator[Any]:
        return iter(self._node()[1])

    def __contains__(self, item: object) -> NoReturn:
        """Without this, `in` would look at the root's fields alone."""
        raise WrongType("`in` does not search a tree; call a function that does")

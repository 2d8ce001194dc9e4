"""A spec's types as the annotations of a stub file: what a call takes for each, and what it gives."""

from __future__ import annotations

from collections.abc import Callable

from rew.lang.types import U8, Array, Arrow, Product, Scalar, Type, Variant, present
from rew.python.calls.leaves import is_value
from rew.python.calls.unpacking import is_tabular
from rew.python.values.arrays import dtype_of

_MOST_TOKENS = 200  # Of a tuple. A deeper one is more than Python's parser can read.

# Every name that an annotation uses, and where it comes from. A name of the spec may hide any of them.
IMPORTS = {
    "builtins": "bool bytes float int list property str tuple",
    "collections.abc": "Callable Collection Iterator Sequence",
    "typing": "Any ClassVar Literal Never Protocol TypeAlias overload",
    "numpy": "bool_ floating integer",
    "numpy.typing": "NDArray",
}
# The stub file's own helpers: the scalars that a call takes, and any library's array, column or frame.
PRELUDE = """\
{_Int}: {TypeAlias} = {int} | {integer}[{Any}]
{_Float}: {TypeAlias} = {float} | {integer}[{Any}] | {floating}[{Any}]
{_Bool}: {TypeAlias} = {bool} | {bool_}

class {_Array}({Protocol}):
    def __array__(self) -> {Any}: ...
    def __len__(self) -> {int}: ...
"""
OWN_NAMES = ("np", "rew", "_Int", "_Float", "_Bool", "_Array", *" ".join(IMPORTS.values()).split())


class Annotations:
    """`names` spells each of `OWN_NAMES`, and `base` the class of a type's values."""

    def __init__(self, names: dict[str, str], base: Callable[[Variant], str], is_dsl: bool) -> None:
        self.names, self._base, self._is_dsl = names, base, is_dsl

    def of(self, name: str, *arguments: str) -> str:
        head, dot, rest = name.partition(".")
        return self.names[head] + dot + rest + (f"[{', '.join(arguments)}]" if arguments else "")

    def tree(self, variant: Variant, kind: str = "rew.Tree") -> str:
        """Only a type of the same name can have the same definition, in whatever module."""
        return self.of(kind, self.of("Literal", repr(variant.name)))

    def argument(self, type_: Type, *, is_part: bool = False) -> str:
        """A tree that `is_part` of a value or an array may be a value itself."""
        match type_:
            case Scalar():
                return self.of(f"_{_python_class(type_).title()}")
            case Variant(is_optional=True):
                return union(self.argument(present(type_), is_part=True), "None")
            case Variant(is_tree=True) if is_part or is_value(type_):
                return union(self._value(type_), self.tree(type_))
            case Variant():
                return self.tree(type_) if type_.is_tree else self._value(type_)
            case Product():
                return self.product(type_, lambda item: self.argument(item, is_part=is_part))
            case Array(text=True):
                return union(self.of("str"), self.of("bytes"))
            case Array(element):
                texts = [self.of("str"), self.of("bytes")] * (element == U8)
                return union(self.of("Sequence", self._element(element)), self.of("_Array"), *texts)
            case Arrow(parameters, result):
                listed = ", ".join(map(self.result, parameters))
                return self.of("Callable", f"[{listed}]", self.argument(result))

    def _element(self, type_: Type) -> str:
        """A record may come as the tuple of its fields, and a tuple as any row."""
        own = self.argument(type_, is_part=True)
        match type_:
            case Variant(is_tree=False, constructors=[only]) if only.fields:
                fields = (self._element(field.type) for field in only.fields)
                return union(own, self.of("tuple", *fields), *self._rows())
            case Product():
                return union(own, *self._rows())
        return own

    def _rows(self) -> list[str]:
        return [self.of("list", self.of("Any")), self.of("_Array")]

    def column(self, type_: Type) -> str:
        """An argument of a batch, which all calls share or which has an element for each."""
        match type_:
            case Arrow():
                return self.argument(type_)
            case Product():
                own = self.product(type_, self.column)
            case _:
                own = self.argument(type_)
        return union(own, self.several(type_))

    def several(self, type_: Type) -> str:
        own = self.listed(self.argument(type_))
        return own if isinstance(type_, Variant) and type_.is_tree else union(own, self.of("_Array"))

    def listed(self, each: str) -> str:
        return union(self.of("Collection", each), self.of("Iterator", each))

    def result(self, type_: Type | None, *, is_part: bool = False) -> str:
        match type_:
            case Scalar():
                return self.of(_python_class(type_))
            case Variant(is_optional=True):
                return union(self.result(present(type_), is_part=is_part or is_value(type_)), "None")
            case Variant(is_tree=True) if not is_part and not is_value(type_):
                return union(self.tree(type_), *self._none(type_))
            case Variant():
                return self._value(type_)
            case Product():
                return self.product(type_, lambda item: self.result(item, is_part=is_part))
            case Array(text=True):
                return self.of("str")
            case Array(element) if not type_.is_tree and is_tabular(element):
                return self._numpy(element)
            case Array(element):
                return self.of("list", self.result(element, is_part=True))
        return "None"

    def results(self, type_: Type | None) -> str:
        """Those of a batch."""
        match type_:
            case Scalar():
                return self._numpy(type_)
            case Variant():
                return self.of("list", self.result(type_))
            case Product():
                return self.product(type_, self.results)
            case Array():
                return self.of("rew.Ragged")
        return "None"

    def field(self, type_: Type) -> str:
        """As it is read from a value."""
        match type_:
            case Variant(is_optional=True):
                return union(self.field(present(type_)), "None")
            case Product():
                return self.product(type_, self.field)
            case Array(element, text=False):
                return self.of("Sequence", self.field(element))
        return self.result(type_, is_part=True)

    def _value(self, variant: Variant) -> str:
        return union(self._base(variant), *self._none(variant))

    def _none(self, variant: Variant) -> list[str]:
        return ["None"] if self._is_dsl and variant.absent else []

    def _numpy(self, element: Type) -> str:
        dtype = dtype_of(element).base
        return self.of("NDArray", self.of(f"np.{ {'V': 'void', 'b': 'bool_'}.get(dtype.kind, dtype.name) }"))

    def product(self, type_: Product, item: Callable[[Type], str]) -> str:
        if len(type_.tokens()) > _MOST_TOKENS:
            return self.of("tuple", self.of("Any"), "...")
        return self.of("tuple", *map(item, type_.items))


def union(*choices: str) -> str:
    return " | ".join(dict.fromkeys(choices))


def _python_class(scalar: Scalar) -> str:
    return scalar.kind if scalar.kind in ("float", "bool") else "int"

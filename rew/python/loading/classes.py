"""A spec's names and types as Python's: identifiers, annotations, and a class for each constructor."""

from __future__ import annotations

import collections.abc
import copyreg
import keyword
import sys
import unicodedata
from collections.abc import Callable, Iterable
from itertools import count
from types import GenericAlias, ModuleType
from typing import cast

from rew.lang.types import Array, Arrow, Constructor, Product, Scalar, Type, Variant
from rew.native.interface import Interface
from rew.pickles import pickled_in
from rew.python.adt import Adt
from rew.python.trees.tree import SpecClass, Types

_DEEPEST_ANNOTATION = 20  # Of tuples. Python prints an annotation by recursion.


def python_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Distinct identifiers for a spec's names: `x'` and `lambda` become `x_` and `lambda_`."""
    names = list(names)
    spellings = [_spelling(name) for name in names]
    used = set(taken)
    # A name that needs no change has the first claim to itself.
    for index in sorted(range(len(names)), key=lambda index: spellings[index] != names[index]):
        while spellings[index] in used:
            spellings[index] += "_"
        used.add(spellings[index])
    return spellings


def _spelling(name: str) -> str:
    letters = "".join(c if f"x{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", name))
    if letters.startswith(("__", "_rew_")) or not letters.isidentifier():
        return f"x{letters}"
    return f"{letters}_" if keyword.iskeyword(letters) else letters


def field_names(constructor: Constructor) -> list[str]:
    return python_names((f.name or f"_{index}" for index, f in enumerate(constructor.fields)), dir(type))


def has_class(constructor: Constructor, is_dsl: bool) -> bool:
    """In a program of the DSL, `None` and the `X` of `X | None` stand for themselves."""
    return not (is_dsl and (constructor.variant.is_optional or constructor is constructor.variant.absent))


def annotation(type_: Type, of_variant: Callable[[Variant], object], depth: int = 0) -> object:
    match type_:
        case Scalar(kind=kind):
            return float if kind == "float" else bool if kind == "bool" else int
        case Variant(is_optional=True, arguments=[present]):
            return cast(type, annotation(present, of_variant)) | None
        case Variant():
            return of_variant(type_)
        case Product() if depth == _DEEPEST_ANNOTATION:
            return tuple
        case Product(items):
            return GenericAlias(tuple, tuple(annotation(item, of_variant, depth + 1) for item in items))
        case Array(text=True):
            return str
        case Array(element):
            return GenericAlias(collections.abc.Sequence, annotation(element, of_variant))
        case Arrow(parameters, result):
            listed = [annotation(parameter, of_variant) for parameter in parameters]
            return collections.abc.Callable[listed, annotation(result, of_variant)]


def spec_classes(interface: Interface, library: Types, is_dsl: bool) -> dict[str, type[Adt]]:
    """The class of each constructor, by its qualified name."""
    home = _new_home(interface.name)

    def define(name: str, base: type[Adt], doc: str, fields: dict[str, object]) -> type[Adt]:
        namespace = {"__module__": home.__name__, "__doc__": doc, "__annotations__": fields}
        cls = SpecClass(name, (base,), {**namespace, "_rew_library": library})
        (*path, own), names = name.split("."), vars(home)
        for module in path:
            names = vars(names.setdefault(module, ModuleType(module)))
        names[own] = cls
        return cast(type[Adt], cls)

    families = {variant.family: variant for variant in interface.variants.values() if not variant.is_optional}
    # A record of the DSL is both a type and its constructor.
    records = {c.qualified: c for f, v in families.items() for c in v.constructors if c.qualified == f}
    bases = {
        family: define(
            family,
            Adt,
            f"A value of type `{family}`.",
            dict.fromkeys(field_names(records[family]) if family in records else (), object),
        )
        for family in families
    }
    classes = {}
    for family, variant in families.items():
        for constructor in (c for c in variant.constructors if has_class(c, is_dsl)):
            fields, key = constructor.fields, constructor.qualified
            names = field_names(constructor)
            types = [annotation(field.type, lambda each: bases[each.family]) for field in fields]
            listed = [f"{f.name}: {f.type}" if f.name else str(f.type) for f in fields]
            if variant.arguments:  # The class serves every instance.
                types, listed = [object] * len(fields), names
            doc = f"{constructor.name}({', '.join(listed)}), a constructor of `{family}`."
            annotations = dict(zip(names, types, strict=True))
            cls = classes[key] = (
                bases[family] if key == family else define(key, bases[family], doc, annotations)
            )
            cls.__name__ = constructor.name
            cls._rew_identity = (
                (family, *names) if variant.arguments else interface.structures[variant],
                constructor.name,
            )
    return classes


def _new_home(name: str) -> ModuleType:
    """A module for a spec's classes. cloudpickle would send copies of classes that it finds in none."""
    homes = (ModuleType(f"rew:{name.replace('.', '_')}{f':{n}' if n else ''}") for n in count())
    return next(home for home in homes if sys.modules.setdefault(home.__name__, home) is home)


@pickled_in("rew.python.classes")
def _class_named(library: Types, name: str) -> type:
    if variant := next((v for v in library.interface.variants.values() if v.family == name), None):
        return library.base(variant)
    return next(cls for constructor, cls in library.classes.items() if constructor.qualified == name)


copyreg.pickle(SpecClass, lambda cls: (_class_named, (cls._rew_library, cls.__qualname__)))  # type: ignore[arg-type, return-value]

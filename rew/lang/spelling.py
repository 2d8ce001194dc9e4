"""A message quotes types and advice as they would be written in the file that it points at."""

from __future__ import annotations

from collections.abc import Sequence

from rew.lang.source import Source, Span
from rew.lang.types import OPTIONAL, Array, Arrow, Product, Scalar, Type, Variant, present


class PythonSource(Source):
    """A file of the embedded DSL."""

    __slots__ = ()


def either(span: Span, *, rew: str, python: str) -> str:
    return python if isinstance(span.source, PythonSource) else rew


def spelled(type_: Type, span: Span) -> str:
    return _annotation(type_) if isinstance(span.source, PythonSource) else str(type_)


def spelled_function(parameters: Sequence[Type], result: Type, pure: bool, span: Span) -> str:
    if isinstance(span.source, PythonSource):
        return _callable(parameters, result, pure)
    is_bare = len(parameters) == 1 and not isinstance(parameters[0], Product)
    listed = ", ".join(map(str, parameters))
    return f"{'pure ' * pure}{listed if is_bare else f'({listed})'} -> {result}"


def _callable(parameters: Sequence[Type], result: Type, pure: bool) -> str:
    function = f"Callable[[{', '.join(map(_annotation, parameters))}], {_annotation(result)}]"
    return f"rew.Pure[{function}]" if pure else function


def _annotation(type_: Type | str) -> str:
    match type_:
        case Scalar() if type(type_) is Scalar and str(type_) not in ("int", "float", "bool"):
            return f"rew.{type_}"
        case Variant(is_optional=True):
            return f"{_annotation(present(type_))} | None"
        case Variant():
            return type_.name.replace("<", "[").replace(">", "]").replace(OPTIONAL, " | None")
        case Product():
            return "".join({"(": "tuple[", ")": "]"}.get(str(t)) or _annotation(t) for t in type_.tokens())
        case Array(element, None, text=False):
            return f"Sequence[{_annotation(element)}]"
        case Array(element, int() as capacity, fixed):
            bound = "Exactly" if fixed else "UpTo"
            return f"Annotated[tuple[{_annotation(element)}, ...], rew.{bound}({capacity})]"
        case Arrow(parameters, result, pure):
            return _callable(parameters, result, pure)
        case _:
            return str(type_)

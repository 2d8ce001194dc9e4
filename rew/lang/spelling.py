"""A message quotes types and advice as they would be written in the file that it points at."""

from __future__ import annotations

from rew.lang.source import Source, Span
from rew.lang.types import Array, Arrow, Product, Scalar, Type


class PythonSource(Source):
    """A file of the embedded DSL."""

    __slots__ = ()


def either(span: Span, *, rew: str, python: str) -> str:
    return python if isinstance(span.source, PythonSource) else rew


def spelled(type_: Type, span: Span) -> str:
    return _annotation(type_) if isinstance(span.source, PythonSource) else str(type_)


def _annotation(type_: Type | str) -> str:
    match type_:
        case Scalar() if str(type_) not in ("int", "float", "bool"):
            return f"rew.{type_}"
        case Product():
            return "".join({"(": "tuple[", ")": "]"}.get(str(t)) or _annotation(t) for t in type_.tokens())
        case Array(element, None, text=False):
            return f"Sequence[{_annotation(element)}]"
        case Array(element, int() as capacity, fixed):
            bound = "Exactly" if fixed else "UpTo"
            return f"Annotated[tuple[{_annotation(element)}, ...], rew.{bound}({capacity})]"
        case Arrow(parameters, result, pure):
            function = f"Callable[[{', '.join(map(_annotation, parameters))}], {_annotation(result)}]"
            return f"rew.Pure[{function}]" if pure else function
        case _:
            return str(type_)

"""The embedded DSL: typed Python, read from its source, as a second front end to the one checker.

Importing this loads none of the compiler. A function is translated when it is first called.
"""

from collections.abc import Callable, Sequence

from rew.dsl.definition_site import note_site, site_of
from rew.lang.types import Type, Variant
from rew.python.adt import Adt, FrontEnd

__all__ = ["Adt"]


def _compile(annotation: object) -> object:
    from rew.dsl.embedded import compiled_type

    return compiled_type(annotation)


def _annotation(type_: Type, class_of: Callable[[Variant], type]) -> object:
    from rew.dsl.translate.types.annotations import annotation_of

    return annotation_of(type_, class_of)


def _source(class_: type[Adt]) -> str:
    return "".join(site_of(class_).lines)


def _arrays(constructor: type, types: Sequence[Type]) -> tuple[type, ...]:
    from rew.dsl.translate.types.variants import array_classes

    return array_classes(constructor, types)


Adt._rew_front_end = FrontEnd(note_site, _compile, _annotation, _source, _arrays)

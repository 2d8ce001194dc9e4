"""The embedded DSL: typed Python, read from its source, as a second front end to the one checker.

Importing this loads none of the compiler. A function is translated when it is first called.
"""

from rew.dsl.definition_site import note_site, site_of
from rew.python.adt import Adt, FrontEnd

__all__ = ["Adt"]


def _compile(type_: type[Adt]) -> object:
    from rew.dsl.embedded import compiled_type

    return compiled_type(type_)


def _source(class_: type[Adt]) -> str:
    return "".join(site_of(class_).lines)


def _arrays(constructor: type[Adt]) -> tuple[type, ...]:
    from rew.dsl.translate.variants import array_classes

    return array_classes(constructor)


Adt._rew_front_end = FrontEnd(note_site, _compile, _source, _arrays)

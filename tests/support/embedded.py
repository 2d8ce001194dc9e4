"""Many functions of the DSL in one build, where each would otherwise have its own."""

from dataclasses import replace

from rew.dsl.definition import definition_of
from rew.dsl.embedded import Embedded
from rew.dsl.translate.gather import gather


def together(functions):
    """Their twins, by name. The names must differ."""
    found = gather(list(map(definition_of, functions)), "bfs")
    parts = {"program": found.checked.program, "classes": found.classes, "externs": found.externs}
    return {f.__name__: Embedded(f._plain, replace(f._translated(), **parts)) for f in functions}

"""Runs the runtime on terms with arrays, with a module's tables and nothing else of it."""

from functools import cache

import pytest

from rew.emit.c.declarations import as_text
from rew.emit.c.names import Names
from rew.emit.tables.descriptors import Descriptors
from rew.emit.tables.schema import schema_of
from rew.frontend import check_text
from rew.paths.stores import stores_of
from support.modules import LAYOUTS, ON_CHECKED_RUNTIME, PROGRAMS, cases, checked_runtime, layout_flags
from support.programs import build, output_of

CASES = cases("elements")
FIRST_ABOUT_VECTORS = CASES.index("a_vector_doubles_and_is_copied_only_if_shared")


@cache
def program(layout):
    checked = check_text((PROGRAMS / "elements.rew").read_text(), layout=layout).program
    schema, stores, names = schema_of(checked), stores_of(checked), Names(checked, "spec")
    descriptors = Descriptors(checked, schema, names)
    listed = ", ".join(f"&{names.store(stores[t])}" if t in stores else "NULL" for t in schema.types)
    tables = as_text(descriptors.definitions(list(stores.values())))
    tables += f"#define SCHEMA (&{descriptors.symbol})\nstatic const rew_store *STORES[] = {{{listed}}};\n"
    files = {name: (PROGRAMS / name).read_text() for name in ("elements.c", "terms.h", "check.h")}
    files["tables.h"] = ON_CHECKED_RUNTIME + tables
    return build(files, flags=(*checked_runtime(), *layout_flags(layout)))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", CASES[:FIRST_ABOUT_VECTORS])
def test_terms(case, layout):
    output_of(program(layout), case)


@pytest.mark.parametrize("case", CASES[FIRST_ABOUT_VECTORS:])
def test_vectors(case):
    output_of(program("counted"), case)

"""The C programs of tests/emit/programs, each built against the module of a spec beside it."""

import os
import re
import subprocess
from dataclasses import replace
from functools import cache
from importlib import resources
from itertools import product
from pathlib import Path

from support.programs import (
    SANITIZED,
    STRICT,
    build,
    files_of,
    internals,
    module_of,
    shared_runtime,
    with_internals,
    works,
)

PROGRAMS = Path(__file__).parents[1] / "emit" / "programs"
PLANAR = ("bfs", "linked")
LAYOUTS = (*PLANAR, "counted")


def checked_flags():
    return (*STRICT, "-O0", "-DREW_TINY", *(SANITIZED if works(SANITIZED) else ()))


# A program may define REW_ALLOCATION_FAILS above ON_CHECKED_RUNTIME, and the shared runtime then asks it.
_HOOKS = """__attribute__((weak)) int allocation_fails(void) { return 0; }
#define REW_ALLOCATION_FAILS() allocation_fails()
"""
ON_CHECKED_RUNTIME = """#include "rew_runtime.h"
int allocation_fails(void) { return REW_ALLOCATION_FAILS(); }
"""


@cache
def checked_runtime():
    """`checked_flags`, for a program that shares its runtime."""
    return shared_runtime(_HOOKS, checked_flags())


def layout_flags(layout):
    """A program finds its layout's macro to be 1, and the others' 0."""
    return tuple(f"-D{name.upper()}={int(name == layout)}" for name in LAYOUTS)


@cache
def spec_module(spec, layout):
    return module_of((PROGRAMS / f"{spec}.rew").read_text(), layout=layout)


def spec_files(spec, layout):
    return files_of(spec_module(spec, layout))


@cache
def program(name, spec, layout, flags=None, compiler=None):
    """Under the sanitizers and with tiny thresholds, unless there are other `flags`."""
    main = (PROGRAMS / f"{name}.c").read_text()
    files = {"main.c": main, "check.h": (PROGRAMS / "check.h").read_text()}
    if '#include "values.h"' in main:
        files["values.h"] = resources.files("rew.cli.run").joinpath("values.h").read_text()
    module = spec_module(spec, layout)
    if '#include "internals.h"' not in main:
        files |= files_of(replace(module, external_runtime=not flags))
    elif flags:
        files["internals.h"] = with_internals(module, *files.values())
    else:
        files["internals.h"] = ON_CHECKED_RUNTIME + internals(module)
    return build(files, flags=(*(flags or checked_runtime()), *layout_flags(layout)), compiler=compiler)


def cases(name):
    return re.findall(r"\bCASE\((\w+)\)", (PROGRAMS / f"{name}.c").read_text())


def runs(name):
    """The cases of a program with each layout that they are for."""
    planar = re.findall(r"\bPLANAR_CASE\((\w+)\)", (PROGRAMS / f"{name}.c").read_text())
    return [*product(cases(name), LAYOUTS), *product(planar, PLANAR)]


def probe(type_, *words, texts=(), spec="trees", layout="bfs", before=None, **variables):
    """The lines that probe.c prints for a type of a spec. `before` runs in its process first."""
    encoded = [text if isinstance(text, bytes) else text.encode(errors="surrogateescape") for text in texts]
    done = subprocess.run(
        [program("probe", spec, layout), type_, *map(str, words)],
        input=b"".join(b"%d\n%s" % (len(text), text) for text in encoded),
        capture_output=True,
        env=os.environ | {"LC_ALL": "C"} | variables,
        preexec_fn=before,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr.decode()[:4000]
    return done.stdout.decode().split("\n")[:-1]

"""The C programs of tests/emit/programs, each built against the module of a spec beside it."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

from support.programs import SANITIZED, STRICT, build, module_files, works

PROGRAMS = Path(__file__).parents[1] / "emit" / "programs"
LAYOUTS = ("bfs", "linked")


def checked_flags():
    return (*STRICT, "-O0", "-DREW_TINY", *(SANITIZED if works(SANITIZED) else ()))


@cache
def spec_files(spec, layout):
    return module_files((PROGRAMS / f"{spec}.rew").read_text(), layout=layout)


@cache
def program(name, spec, layout, flags=None):
    """Under the sanitizers and with tiny thresholds, unless there are other `flags`."""
    main = (PROGRAMS / f"{name}.c").read_text()
    files = spec_files(spec, layout) | {"main.c": main, "check.h": (PROGRAMS / "check.h").read_text()}
    sources = ["main.c"] if '#include "spec.c"' in main else ["main.c", "spec.c"]
    return build(files, sources, (*(flags or checked_flags()), f"-DLINKED={int(layout == 'linked')}"))


def cases(name):
    return re.findall(r"\bCASE\((\w+)\)", (PROGRAMS / f"{name}.c").read_text())


def probe(type_, *words, texts=(), layout="bfs", before=None, **variables):
    """The lines that probe.c prints for a type of trees.rew. `before` runs in its process first."""
    encoded = [text if isinstance(text, bytes) else text.encode() for text in texts]
    done = subprocess.run(
        [program("probe", "trees", layout), type_, *map(str, words)],
        input=b"".join(b"%d\n%s" % (len(text), text) for text in encoded),
        capture_output=True,
        env=os.environ | {"LC_ALL": "C"} | variables,
        preexec_fn=before,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr.decode()[:4000]
    return done.stdout.decode().splitlines()

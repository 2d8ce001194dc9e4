"""Any part of the runtime can be taken with what it needs, and all of it can be compiled apart."""

import re
import subprocess
from functools import cache
from importlib.resources import files

import pytest

from rew.emit.c.amalgamation import definitions, external_runtime, public_header, runtime_for
from support.programs import STRICT, require

# What a build or a host may define, and the local names in functions and macros.
NOT_DEFINED = {"REW_TINY", "REW_FREESTANDING", "REW_MAY_FUSE", "REW_EXTERNAL_RUNTIME", "rew_tried"}


def complaints(text, *flags, compiler="gcc"):
    command = [compiler, *STRICT, "-fopenmp", *flags, "-x", "c", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True).stderr


def test_every_name_has_a_definition_before_its_use():
    known = NOT_DEFINED | set(re.findall(r"\w+", public_header()))
    macros = {name for definition in definitions() for name in definition.macros}
    for definition in definitions():
        assert not definition.declared & macros, "a macro has the same name"
        known |= definition.macros | definition.declared
        known |= set(re.findall(r"struct (\w+) \*", definition.text))
        assert {name for name in definition.uses - known if not name.endswith("_")} == set(), definition.text


@pytest.mark.parametrize(
    "header", sorted({definition.header for definition in definitions() if definition.declared})
)
def test_a_definition_compiles_with_only_what_it_uses(header):
    last = [d for d in definitions() if d.header == header and d.declared][-1]
    text = runtime_for(min(last.declared))
    assert last.text in text
    assert complaints(public_header() + text, "-fsyntax-only") == ""


def test_a_name_in_a_comment_or_a_string_brings_nothing():
    assert runtime_for('/* rew_fail */ const char *s = "rew_fail";') == ""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_external_header_declares_what_the_source_defines(tmp_path, compiler):
    require(compiler=compiler)
    header, source = external_runtime()
    assert "vsnprintf" in source and "vsnprintf" not in header
    (tmp_path / "runtime.c").write_text(source)
    main = header + 'int main(void) { rew_fail(REW_OK, "x"); return rew_last_fault.message[0] != 120; }\n'
    flags = ["-fno-openmp", tmp_path / "runtime.c", "-lm", "-o", tmp_path / "main"]
    assert complaints(main, *flags, compiler=compiler) == ""
    assert subprocess.run([tmp_path / "main"]).returncode == 0


def test_each_header_includes_what_it_uses():
    """Otherwise it would depend on the order in which the others happen to be written out."""
    runtime = files("rew.emit") / "runtime"

    @cache
    def reached(header):
        included = re.findall(
            r'^#include "(.+)"', (runtime / header).read_text(encoding="utf-8"), re.MULTILINE
        )
        return {header}.union(*map(reached, included))

    homes = {}
    for definition in definitions():
        for name in definition.macros | definition.declared:
            homes.setdefault(name, set()).add(definition.header)
    public = set(re.findall(r"\w+", public_header()))
    used = {
        (d.header, n)
        for d in definitions()
        for n in d.uses - public
        if n in homes and f"struct {n} *" not in d.text
    }
    assert {(header, name) for header, name in used if not homes[name] & reached(header)} == set()

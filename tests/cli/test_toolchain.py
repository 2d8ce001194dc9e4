"""The C compiler is found, driven with the right flags, and its shortcomings are explained."""

import shlex
import subprocess

import pytest

from rew.native.toolchain import BuildError, Toolchain, find_toolchain
from support.command import ROOT, rewc
from support.programs import require

FUSABLE = """
#include <stdio.h>
int main(int count, char **words) {
  double x = 1 + count * 0x1p-30, y = 1 - count * 0x1p-30;
  printf("%g\\n", x * y - count);
}
"""


def built(toolchain, text, folder):
    (folder / "main.c").write_text(text)
    notices = toolchain.build("program", [folder / "main.c"], folder / "main")
    return subprocess.run([folder / "main"], capture_output=True, text=True).stdout, notices


def picky_compiler(folder, refused):
    script = folder / "picky cc"
    real = shlex.join(find_toolchain().compiler)
    script.write_text(
        f'#!/bin/sh\nfor word; do case "$word" in {refused}) exit 1;; esac; done\nexec {real} "$@"\n'
    )
    script.chmod(0o755)
    return str(script)


def test_floats_are_not_fused(tmp_path):
    assert built(Toolchain(find_toolchain().compiler), FUSABLE, tmp_path)[0] == "0\n"


def test_without_openmp_the_build_is_serial_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", picky_compiler(tmp_path, "-fopenmp|-m*=native"))
    printed, notices = built(find_toolchain(), FUSABLE, tmp_path)
    assert printed == "0\n"
    assert "no OpenMP" in notices[0]


def test_openmp_that_links_but_cannot_start_is_left_out():
    require(compiler="musl-gcc")
    done = rewc("run", ROOT / "examples/search_tree.rew", "range", 0, 1, CC="musl-gcc")
    assert (done.returncode, done.stdout) == (0, "Node(Empty, 0, Empty)\n")
    assert "no OpenMP" in done.stderr


@pytest.mark.slow
def test_floats_are_ieee_on_32_bits(tmp_path):
    require(["-m32"])
    spec = tmp_path / "floats.rew"
    spec.write_text("f (x : float, y : float) : float = (x + y) - x\n")
    assert rewc("run", spec, "f", "1e16", "0.5", CFLAGS="-O1 -m32").stdout == "0.0\n"


@pytest.mark.parametrize(("variable", "value"), [("CC", "no-such-cc"), ("PATH", "/no/such/folder")])
def test_without_a_compiler_the_error_says_what_to_install(variable, value, monkeypatch, tmp_path):
    monkeypatch.setenv("REW_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv(variable, value)
    with pytest.raises(BuildError, match="apt install"):
        find_toolchain()


def test_bad_flags_are_blamed(tmp_path, monkeypatch):
    monkeypatch.setenv("CFLAGS", "--no-such-flag")
    with pytest.raises(BuildError, match="check CC and CFLAGS"):
        built(find_toolchain(), FUSABLE, tmp_path)


def test_bad_c_shows_the_compilers_words(tmp_path):
    with pytest.raises(BuildError, match="undeclared_thing"):
        built(find_toolchain(), "int main(void) { return undeclared_thing; }", tmp_path)


def test_flags_are_part_of_the_identity(monkeypatch):
    plain = find_toolchain().identity()
    monkeypatch.setenv("CFLAGS", "-DCHANGED")
    assert find_toolchain().identity() != plain


def test_the_headers_of_a_linked_file_are_found_in_any_folder(tmp_path):
    folder = tmp_path / "a b #1 $é"
    folder.mkdir()
    (folder / "own.h").write_text("\n")
    (folder / "code.c").write_text('#include <stdio.h>\n#include "own.h"\n')
    assert set(find_toolchain().included(folder / "code.c")) == {folder / "code.c", folder / "own.h"}

"""A module on other processors than this one: right and in silence, or refused with the remedy."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.modules import spec_files
from support.programs import STRICT, module_files, output_of, require

SSE = ("-msse2", "-mfpmath=sse")
ARM_HEADERS = Path("/usr/aarch64-linux-gnu/include")
MAIN = """#include "spec.h"
int main(void) {
  double result;
  return spec_f(1e16, 0.5, &result) || printf("%g", result) < 0;
}
"""


def compiled(folder, files, compiler, *flags):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return subprocess.run([compiler, *STRICT, *flags], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(("body", "printed"), [("(x + y) - x", "0"), ("if x == 0.1 then x else y", "0.5")])
def test_the_x87_is_refused_with_the_flags_that_make_floats_right(tmp_path, compiler, body, printed):
    require(["-m32"], compiler)
    files = module_files(f"f (x : float, y : float) : float = {body}") | {"main.c": MAIN}
    command = [compiler, "-m32", "-march=i686", "spec.c", "main.c", "-lm"]
    refused = compiled(tmp_path, files, *command)
    assert refused.returncode and " ".join(SSE) in refused.stderr
    assert compiled(tmp_path, files, *command, *SSE).stderr == ""
    assert output_of(tmp_path / "a.out") == printed


def test_a_module_that_only_keeps_and_compares_floats_needs_no_flags(tmp_path):
    require(["-m32"], "gcc")
    files = module_files("use ordered_map with key = f64, value = f32")
    assert compiled(tmp_path, files, "gcc", "-m32", "-fsyntax-only", "spec.c").stderr == ""


@pytest.mark.parametrize("layout", ["bfs", "linked"])
def test_32_bits_draw_no_warning(tmp_path, layout):
    require(["-m32"], "gcc")
    command = ["gcc", "-m32", *SSE, "-fopenmp", "-fsyntax-only", "spec.c"]
    assert compiled(tmp_path, spec_files("calls", layout), *command).stderr == ""


@pytest.mark.skipif(not (shutil.which("clang") and ARM_HEADERS.is_dir()), reason="needs clang and ARM's libc")
def test_clang_for_arm_neither_warns_nor_fuses(tmp_path):
    files = module_files("f (x : float, y : float, z : float) : float = x * y + z")
    target = ["--target=aarch64-linux-gnu", "-isystem", ARM_HEADERS]
    done = compiled(tmp_path, files, "clang", *target, "-O2", "-S", "-o", "-", "spec.c")
    assert done.stderr == "" and "fmul" in done.stdout and "fmadd" not in done.stdout

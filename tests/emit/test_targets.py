"""A module on other processors and systems: right and in silence, or refused with the remedy."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from property.differential import judge_seed
from rew.cli.run import saved
from rew.emit.c.amalgamation import external_runtime
from rew.frontend import check_file
from rew.lang.interpret.terms import format_term, parse_term
from rew.native.toolchain import BuildError
from support.modules import PROGRAMS, spec_files, spec_module
from support.programs import STRICT, files_of, module_files, module_of, output_of, require
from support.targets import FREESTANDING, required

pytestmark = pytest.mark.slow

SPEC = PROGRAMS / "targets.rew"
DOC = r'Row([Word("a\r\n\u001aé"), Number(0.1), Number(-1e+300), Pair(Blank, Number(inf))])'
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


def sources(program, form):
    """A program with the module of targets.rew, in one of the forms that `rewc` writes."""
    module = replace(spec_module("targets", "bfs"), external_runtime=form == "external_runtime")
    files = files_of(
        module_of(SPEC.read_text("utf-8"), header_only=True) if form == "header_only" else module
    )
    if form == "external_runtime":
        files["rew_runtime.h"], files["rew_runtime.c"] = external_runtime()
    return files | {name: (PROGRAMS / name).read_text("utf-8") for name in (program, "check.h")}


@pytest.mark.parametrize(
    ("name", "form", "flag"),
    [
        ("wasm", "source", "-O1"),
        ("wasm", "external_runtime", "-O0"),
        ("windows", "header_only", "-O0"),
        ("windows-openmp", "external_runtime", "-O0"),
    ],
)
def test_all_of_a_module_works_and_exchanges_files(tmp_path, name, form, flag):
    program = required(name, to_run=False).build(sources("targets.c", form), [*STRICT, flag])
    target, folder = required(name), tmp_path / "dossier é"
    folder.mkdir()
    doc = check_file(SPEC).program.variants["doc"]
    (folder / "given.tree").write_bytes(saved.encode(parse_term(DOC, doc), doc))
    target.output_of(program, cwd=tmp_path)
    assert {path.name for path in folder.iterdir()} == {"given.tree", "木🌳.tree"}
    assert format_term(saved.decode((folder / "木🌳.tree").read_bytes(), doc), doc) == DOC


@pytest.mark.parametrize(("name", "form"), [("freestanding", "header_only"), ("cortex-m0", "source")])
def test_a_freestanding_module_works_on_buffers_and_refuses_the_heap(name, form):
    program = required(name, to_run=False).build(sources("freestanding.c", form), [*STRICT, FREESTANDING])
    required(name).output_of(program)


def test_a_freestanding_runtime_needs_only_the_compiler_string_h_and_math_h(tmp_path):
    compiler = required("cortex-m0", to_run=False).compiler
    flags = (
        FREESTANDING,
        "-ffreestanding",
        "-nostdlib",
        "-r",
        "spec.c",
        "rew_runtime.c",
        "-lgcc",
        "-o",
        "all.o",
    )
    assert compiled(tmp_path, sources("freestanding.c", "external_runtime"), *compiler, *flags).stderr == ""
    listed = subprocess.check_output(["arm-none-eabi-nm", "-u", "-j", tmp_path / "all.o"], text=True).split()
    assert "memcpy" in listed
    assert [name for name in listed if not re.fullmatch(r"mem(cpy|move|set|cmp)|strlen", name)] == []


@pytest.mark.parametrize(
    ("flags", "call", "words"),
    [((), 'spec_t_save(&t, "t")', "leaves out text and files"), (("-fopenmp",), "0", "has no threads")],
)
def test_what_a_freestanding_build_lacks_is_refused_by_the_compiler(flags, call, words):
    used = f'#include "spec.h"\nspec_t t;\nint main(void) {{ return {call}; }}\n'
    with pytest.raises(BuildError, match=f"REW_FREESTANDING {words}"):
        required("freestanding").build(
            module_files("type t = A | B(t)") | {"main.c": used}, [FREESTANDING, *flags]
        )


@pytest.mark.parametrize(
    ("family", "seed", "layout", "name"),
    [("programs", 4, "counted", "wasm"), ("calls", 2, "bfs", "freestanding")],
)
def test_random_programs_agree_with_the_evaluator(family, seed, layout, name):
    required(name)
    verdict = judge_seed(family, seed, layout, name, definitions=8)[1]
    assert not verdict.findings, "\n\n".join(map(str, verdict.findings[:3]))
    assert verdict.statuses["ok"] > 50

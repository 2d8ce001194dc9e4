"""A module's files: that every compiler takes them in silence, and what things are called in them."""

import re
import shutil
import subprocess

import pytest

from rew.compiler import compile_program
from rew.frontend import check_text
from support.command import rewc
from support.modules import PROGRAMS, spec_files
from support.programs import STRICT, build, module_files, output_of

WARNINGS = STRICT[1:]
LIST = "type list = Nil | Cons(int, list)\n"
PUSH = LIST + "push (t : list, x : int) : list = rewrite t { | _ -> Cons(x, t) }\n"
SUCCESSOR = "f (x : int) : int = x + 1"


def run_compiler(folder, files, compiler, *arguments):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    done = subprocess.run([compiler, *WARNINGS, *arguments], cwd=folder, capture_output=True, text=True)
    if "omp" in done.stderr and "-fopenmp" in arguments and "spec" not in done.stderr:
        pytest.skip(f"{compiler} has no OpenMP")
    assert (done.returncode, done.stderr[:4000]) == (0, "")


def using(prefix, header):
    return f"""#include "{header}"
    int main(void) {{
      {prefix}_list l;
      return {prefix}_list_init(&l, NULL) || {prefix}_push(&l, 1) || {prefix}_list_print(&l, stdout);
    }}
    """


@pytest.mark.parametrize(
    ("layout", "command"),
    [
        ("bfs", "gcc -std=c11 -O2 -fopenmp"),
        ("linked", "gcc -O2"),
        ("bfs", "clang -O0"),
        ("linked", "clang -std=c11 -O0 -fopenmp"),
        ("linked", "g++ -x c++ -std=c++11 -O0 -fopenmp"),
        ("bfs", "clang++ -x c++ -std=c++20 -O0"),
    ],
)
@pytest.mark.slow
def test_the_source_draws_no_warning(tmp_path, layout, command):
    run_compiler(tmp_path, spec_files("calls", layout), *command.split(), "-c", "spec.c")


@pytest.mark.parametrize(
    "spec",
    [
        "",
        "type unit = Unit\nnothing (u : unit) : unit = u",
        "type loop = Again of loop\nsame (t : loop) : loop = rewrite t { | _ -> t }",
        """
        type token = EOF | NULL of int | I(int: int, class: ptr, errno: bool, kind: u8, unix: f32) | BUFSIZ
        type unit = Unit
        type struct = Leaf | Node(t: struct, position: token, value: unit, scalars: (int, struct), x': int)
        (* A comment with */ and /* and ??/ and a last backslash \\ *)
        main (cx : struct, columns : [ptr], done : ptr -> ptr, spec_token : token, rew_call : unit,
              size_t : int) : (token, unit, (ptr, int)) = (spec_token, rew_call, (done(columns[0]), size_t))
        both (p : (struct, int), q : (bool, struct)) : (struct, struct) =
          match (p, q) { ((a, _), (_, b)) -> (b, a) }
        """,
        "before (xs : [int]) : int = xs[-2]",
        """
        type int_array = A | B
        type unit = Unit
        type str_array = C | D(names: [str], names_length: int, t: [int], elements: [unit; ..2], i: [[str]],
                               route: [[str_array; 2]; 2], class: [(unit, [u8])], index: ([int], u8))
        type grid = Grid(data: [[f32; 2]; 2], length: [(u8, int); ..2]) | Units([unit; 1])
        str_free (x : grid) : [grid; 2] = [x, x]
        f (xs : [int], xs_length : int, n : str, n_offsets : [unit], result : [[f32]])
          : ([int], str, [str], [int_array], [unit]) = (xs, n, [n], [A], n_offsets)
        """,
        "type wide = "
        + " | ".join(f"W{n}" for n in range(256))
        + "\ntype wider = "
        + " | ".join(f"X{n}" for n in range(300))
        + "\ntype t = Leaf | Node(t, wide, wider)\nf (a : wide, b : wider) : t = Node(Leaf, a, b)",
    ],
    ids=["empty", "unit", "infinite", "owned-names", "negative-index", "arrays", "many-constructors"],
)
def test_odd_specs_give_clean_c_and_cpp(tmp_path, spec):
    files = module_files(spec)
    run_compiler(tmp_path, files, "gcc", "-std=c11", "-fsyntax-only", "spec.c")
    run_compiler(tmp_path, files, "clang++", "-x", "c++", "-fsyntax-only", "spec.c")


def test_sources_share_one_translation_unit(tmp_path):
    files = module_files(PUSH, "a") | module_files(PUSH, "b", "linked")
    files |= module_files(PUSH, "c", "counted") | module_files(PUSH, "d", "counted")
    uses = "".join(
        f"{m}_list {m};\n{m}_list_init(&{m}, 0), {m}_push(&{m}, 1), {m}_list_print(&{m}, stdout);\n"
        for m in "abcd"
    )
    files["main.c"] = "".join(f'#include "{m}.c"\n' for m in "abcd") + f"int main(void) {{\n{uses}}}\n"
    run_compiler(tmp_path, files, "gcc", "-Werror", "main.c", "-lm", "-o", "main")
    assert output_of(tmp_path / "main") == "Cons(1, Nil)" * 4


def test_modules_share_one_cpp_file_and_one_program(tmp_path):
    files = module_files(PUSH, "a") | module_files(PUSH, "b", "linked", header_only=True)
    files |= module_files(PUSH, "c", header_only=True) | module_files(PUSH, "d", "linked")
    includes = "".join(f'#include "{name}.h"\n' for name in "abcdb")
    uses = "".join(
        f"{m}_list {m};\n{m}_list_init(&{m}, 0), {m}_push(&{m}, {n}), {m}_list_print(&{m}, stdout);\n"
        for n, m in enumerate("abcd")
    )
    files["main.cpp"] = f"#include <vector>\n{includes}int main() {{\n{uses}}}\n"
    run_compiler(tmp_path, files, "gcc", "-c", "a.c", "d.c")
    run_compiler(tmp_path, files, "g++", "main.cpp", "a.o", "d.o", "-o", "main")
    assert output_of(tmp_path / "main") == "".join(f"Cons({n}, Nil)" for n in range(4))


def test_a_tree_of_another_module_is_not_copied():
    files = module_files(PUSH, "a") | module_files(PUSH, "b", "linked")
    files["main.c"] = """#include "a.h"
        #include "b.h"
        int main(void) {
          a_list a;
          b_list b;
          if (a_list_init(&a, NULL) || b_list_init(&b, NULL) || b_push(&b, 1)) return 1;
          printf("%s", rew_status_text(a_list_copy_at(&a, REW_ANY(&b), REW_ROOT)));
          b_list_free(&b);
          return 0;
        }
    """
    assert output_of(build(files, flags=(*STRICT, "-O0"))) == "bad-input"


def test_header_only_trees_pass_between_translation_units():
    files = module_files(PUSH, header_only=True)
    assert list(files) == ["spec.h"]
    files["other.c"] = """#include <stdio.h>
        #include <stdlib.h>
        #include "spec.h"
        int grow(spec_list *l) { return spec_push_at(l, spec_list_Cons_1(l, REW_ROOT), 2); }
    """
    files["main.c"] = '#include "spec.h"\nint grow(spec_list *);\n' + using("spec", "spec.h").replace(
        "|| spec_list_print", "|| grow(&l) || spec_list_print"
    )
    assert output_of(build(files, flags=(*STRICT, "-O0"))) == "Cons(1, Cons(2, Nil))"


@pytest.mark.parametrize(
    ("name", "options", "prefix"),
    [
        ("2 crêpes-fines", {}, "m_2_crepes_fines"),
        ("rew", {}, "m_rew"),
        ("木", {}, "u6728"),
        ("it's", {"prefix": "mine"}, "mine"),
    ],
)
def test_any_module_name_gives_a_prefix(tmp_path, name, options, prefix):
    files = module_files(PUSH, name, **options) | {"main.c": using(prefix, f"{name}.h")}
    run_compiler(tmp_path, files, "cc", "-fsyntax-only", "main.c", f"./{name}.c")


def collisions(spec, name="spec"):
    found = compile_program(check_text(spec, "spec.rew").program, name=name).collisions
    return [(d.message, d.span.line, [note.span.line for note in d.notes]) for d in found]


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("push_many : int = 1", "the definition `push_many` and the `_many` form of `push`"),
        ("list_free : int = 1", "the definition `list_free` and the `free` function of the type `list`"),
        ("list : int = 1", "the definition `list` and the type `list`"),
    ],
)
def test_names_that_collide_show_both_definitions(definition, message):
    name, other_line = definition.split()[0], 2 if "push" in definition else 1
    assert collisions(PUSH + definition) == [
        (f"{message} would both be called `spec_{name}` in C", 3, [other_line])
    ]


def test_a_name_that_libc_owns_is_reported():
    assert collisions("alloc : int = 1", "aligned") == [
        ("the definition `alloc` would be called `aligned_alloc`, which C or its library owns", 1, [])
    ]


def test_the_bytes_are_the_same_on_every_run(tmp_path):
    for seed in "12":
        assert rewc(PROGRAMS / "calls.rew", "-o", tmp_path / seed, PYTHONHASHSEED=seed).returncode == 0
    for name in ("calls.h", "calls.c"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


def test_the_header_shows_comments_and_the_externs_to_define():
    header = module_files("extern note : (u8, ptr) -> f32\n// Ends */ early.\nanswer : int = 42")["spec.h"]
    assert "float note(uint8_t, void *);" in header
    assert "/* answer : int\n   Ends * / early. */" in header


def test_only_the_layouts_in_use_are_amalgamated():
    assert not re.search("rew_linked_|_pool", spec_files("calls", "bfs")["spec.c"])
    assert "rew_bfs_" not in spec_files("calls", "linked")["spec.c"]


def test_a_module_holds_only_the_definitions_that_it_needs():
    source = module_files(SUCCESSOR)["spec.c"]
    assert "REW_SIGNED(i64" in source and "rew_many(" in source
    assert not re.search(r"REW_SIGNED\(i8|rew_each\(|rew_allocate|rew_schema|rew_reader", source)
    assert source.count("\n") < 1300


@pytest.mark.parametrize("command", ["gcc -std=c11 -fopenmp", "g++ -x c++"])
@pytest.mark.parametrize("order", ["abc", "cba"])
def test_headers_that_hold_different_parts_of_the_runtime_meet(tmp_path, command, order):
    files = module_files(SUCCESSOR, "a", header_only=True) | module_files(PUSH, "c", header_only=True)
    files |= module_files(
        "extern cbrt : f64 -> f64\nf (x : f64) : f64 = min(cbrt(x), 2)", "b", header_only=True
    )
    includes = "".join(f'#include "{name}.h"\n' for name in order)
    files["main.c"] = f"""{includes}int main(void) {{
      int64_t n;
      double x;
      c_list l;
      if (a_f(1, &n) || b_f(27, &x) || c_list_init(&l, NULL) || c_push(&l, n + (int64_t)x)) return 1;
      return c_list_print(&l, stdout);
    }}
    """
    run_compiler(tmp_path, files, *command.split(), "main.c", "-lm", "-o", "main")
    assert output_of(tmp_path / "main") == "Cons(4, Nil)"

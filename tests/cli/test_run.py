"""`rewc run`, compiled and interpreted. All tests share one spec, so that it is compiled once."""

import os
import signal
import subprocess
import sys

import pytest

from support.command import REWC, environment, rewc

SPEC = """
type tree = Empty | Node(tree, int, tree)
type list = Nil | Cons(int, list)
extern shout : int -> int
extern pure twice : int -> int
extern pure cbrt : float -> float
extern absent : int -> int

insert (t : tree, k : int) : tree = rewrite t {
  | Empty -> Node(Empty, k, Empty)
  | Node(l, x, r) -> if k < x then Node(insert(l, k), x, r) else Node(l, x, insert(r, k))
}
top (t : tree) : int = match t { | Node(_, x, _) -> x }
pop (t : list) : (list, int) = rewrite t { | Cons(x, rest) -> (rest, x) | Nil -> fail }
behead (t : list) : (list, list) = rewrite t { | Cons(x, rest) -> (rest, Cons(x, Nil)) | Nil -> fail }
upto (n : int) : list = if n == 0 then Nil else Cons(n, upto(n - 1))
alternate (t : list) : int = match t { | Nil -> 0 | Cons(x, rest) -> x - alternate(rest) }
long (n : int) : int = alternate(upto(n))
endless (n : int) : int = n - endless(n + 1) / 3
spin (t : list) : list = normalize t { | Cons(x, rest) when x > 0 -> Cons(x - 1, rest) }
echo (x : float, pair : (int, tree), xs : [f32]) : (float, (int, tree), f32) = (x, pair, xs[1])
apply (f : pure int -> int, x : int) : int = f(x)
loud (x : int) : int = shout(x) + shout(x + 1)
root (x : float) : float = cbrt(x)
needy (x : int) : int = absent(x)
spun (n : int) : int = alternate(spin(Cons(n, Nil)))
"""
CODE = """
#include <stdint.h>
#include <stdio.h>
int64_t shout(int64_t x) { printf("<%d>", (int)x); return x; }
int64_t twice(int64_t x) { return 2 * x; }
"""
ONE = "Node(Empty, 1, Empty)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "1 a-é 'b'"
    folder.mkdir()
    (folder / "my spec.rew").write_text(SPEC)
    (folder / "code.c").write_text(CODE)
    return folder


WORDS = ["run", "my spec.rew", "--link", "code.c"]


@pytest.fixture
def compiled(folder):
    return lambda *words, **keywords: rewc(*WORDS, *words, cwd=folder, **keywords)


@pytest.fixture(
    params=[[], ["--layout=counted"], ["--interpret"]], ids=["compiled", "counted", "interpreted"]
)
def run(request, compiled):
    return lambda *words, **keywords: compiled(*request.param, *words, **keywords)


def test_negative_numbers_are_arguments_and_flags_go_anywhere(run):
    assert (
        run("echo", "-1e-3", "--step-limit", "5", f"(-5, {ONE})", "[0, -inf]").stdout
        == f"(-0.001, (-5, {ONE}), -inf)\n"
    )
    assert run("root", "-inf").stdout == "-inf\n"


def test_a_rewrite_with_a_plain_result(run):
    assert run("pop", "Cons(1, Cons(2, Nil))").stdout == "(Cons(2, Nil), 1)\n"


def test_each_streamed_term_meets_the_same_other_arguments(run):
    done = run("insert", ONE, "-", stdin="0 (* and *) 2\n\n-3")
    assert done.stdout.splitlines() == [
        "Node(Node(Empty, 0, Empty), 1, Empty)",
        "Node(Empty, 1, Node(Empty, 2, Empty))",
        "Node(Node(Empty, -3, Empty), 1, Empty)",
    ]


def test_a_stream_stops_at_its_first_fault_and_says_where(run):
    done = run("top", "-", stdin=f"{ONE}\r\n\r\nEmpty\r\n{ONE}\r\n".encode("utf-16"))
    assert (done.returncode, done.stdout) == (1, "1\n")
    assert "my spec.rew:13:24: error: no-match" in done.stderr
    assert "<stdin>:3:1: note" in done.stderr


def test_a_bad_term_shows_its_place_and_what_was_expected(run, folder):
    (folder / "bad.txt").write_text("Node(Empty,\n  (* é *) true, Empty)\n", encoding="utf-8-sig")
    done = run("top", "@bad.txt")
    heading, line, caret = done.stderr[done.stderr.index("bad.txt") :].splitlines()
    assert done.returncode == 1
    assert heading.startswith("bad.txt:2:11: error: bad-input: expected")
    assert line[caret.index("^") :].startswith("true")


def test_externs_print_in_order_with_the_results(run):
    assert run("loud", "-", stdin="1 5").stdout == "<1><2>3\n<5><6>11\n"


def test_an_extern_is_the_argument_for_a_function(run):
    assert run("apply", "twice", "21").stdout == "42\n"
    refused = run("apply", "shout", "21")
    assert refused.returncode == 1
    assert "`shout` is of type `int -> int`" in refused.stderr


def test_a_missing_extern_stops_only_the_functions_that_need_it(run):
    done = run("needy", "1")
    assert done.returncode == 1
    assert "my spec.rew:7:8: error: nothing defines the extern `absent`" in done.stderr


def test_the_step_limit_counts_rules(run):
    assert run("spin", "Cons(3, Nil)", "--step-limit=3").stdout == "Cons(0, Nil)\n"
    assert "error: step-limit" in run("spin", "Cons(3, Nil)", "--step-limit=2").stderr


def test_the_limits_hold_for_a_function_without_trees(run):
    assert run("spun", "3", "--step-limit=3").stdout == "0\n"
    assert "error: step-limit" in run("spun", "3", "--step-limit=2").stderr
    assert run("long", "100", "--memory-limit=1000000").stdout == "50\n"
    assert "error: no-memory" in run("long", "500000", "--memory-limit=1000000").stderr


def test_a_saved_tree_is_an_argument(run, tmp_path):
    assert run("insert", "Empty", "1", "--save", tmp_path / "t").stdout == ""
    assert run("top", f"@{tmp_path / 't'}").stdout == "1\n"
    (tmp_path / "t").write_bytes((tmp_path / "t").read_bytes()[:-3])
    assert "bad-input" in run("top", f"@{tmp_path / 't'}").stderr


def test_a_save_that_fails_says_why(compiled):
    done = compiled("insert", "Empty", "1", "--save", "no/such/folder/t")
    assert done.returncode == 1
    assert "No such file or directory" in done.stderr


def test_the_slot_limit(compiled):
    done = compiled("insert", ONE, "2", "--slot-limit=2")
    assert (done.returncode, done.stdout) == (1, "")
    assert "error: too-deep" in done.stderr


def test_deep_recursion_works_and_endless_recursion_is_a_fault(compiled):
    assert compiled("long", "1000000").stdout == "500000\n"
    assert "error: too-deep" in compiled("endless", "0").stderr


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["isnert"], 2, "did you mean `insert`"),
        (["insert", "Empty"], 2, "takes 2 arguments, not 1"),
        (["insert", "-", "-"], 2, "only one"),
        (["top", ONE, "--save", "x"], 2, "returns `int`"),
        (["behead", "Nil", "--save", "x"], 2, "returns `(list, list)`"),
        (["top", ONE, "--step-limit", "-1"], 2, "`-1` is not"),
        (["top", ONE, "--frobnicate"], 2, "--frobnicate"),
        (["top", "@missing"], 1, "cannot read `missing`"),
        (["top", ""], 1, "<argument 1>:1:1: error: bad-input"),
        (["top", ONE, "--link", "missing.c"], 1, "missing.c"),
    ],
)
def test_wrong_calls(compiled, words, status, said):
    done = compiled(*words)
    assert (done.returncode, done.stdout) == (status, "")
    assert said in done.stderr


def test_a_cached_run_still_warns_and_imports_nothing_of_the_compiler(compiled):
    compiled("top", ONE)
    done = compiled("top", ONE, PYTHONPROFILEIMPORTTIME=1)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "my spec.rew:13:" in done.stderr and "warning" in done.stderr
    assert "rew.native.cache" in imported
    assert not imported & {"lark", "islpy", "greenery", "cgen", "numpy", "cffi"}


def test_a_first_run_does_without_numpy(tmp_path):
    (tmp_path / "f.rew").write_text("f (x : int) : int = x + 1\n")
    done = rewc("run", "f.rew", "f", "1", cwd=tmp_path, PYTHONPROFILEIMPORTTIME=1)
    assert done.stdout == "2\n"
    assert "rew.compiler" in done.stderr and "numpy" not in done.stderr


def test_edits_to_a_module_and_to_a_linked_header_are_seen(tmp_path):
    (tmp_path / "main.rew").write_text("use part\nextern got : int -> int\nf (x : int) : int = got(x) + k\n")
    (tmp_path / "got.c").write_text('#include "got.h"\nlong long got(long long x) { return x + G; }\n')

    def result(k, g):
        (tmp_path / "part.rew").write_text(f"k : int = {k}\n")
        (tmp_path / "got.h").write_text(f"#define G {g}\n")
        return rewc("run", "main.rew", "f", "100", "--link=got.c", cwd=tmp_path).stdout

    assert [result(1, 10), result(2, 10), result(2, 20)] == ["111\n", "112\n", "122\n"]


@pytest.mark.slow
def test_the_runtime_is_compiled_once_for_all_specs_and_again_for_other_flags(tmp_path):
    def runtimes_after(n, flags):
        (tmp_path / "f.rew").write_text(f"f (x : int) : int = x + {n}\n")
        done = rewc("run", "f.rew", "f", "1", cwd=tmp_path, REW_CACHE_DIR=tmp_path / "cache", CFLAGS=flags)
        assert done.stdout == f"{1 + n}\n"
        return len(list(tmp_path.glob("cache/*/runtime.o")))

    strict = "-O0 -Wall -Wextra -Werror -lm"
    assert [runtimes_after(1, "-O0"), runtimes_after(2, "-O0"), runtimes_after(2, strict)] == [1, 1, 2]


def started(folder, *words):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*REWC, *WORDS, *words], cwd=folder, env=environment(), text=True, **pipes)


def complaints(process):
    return [line for line in process.stderr if "error" in line.lower() or "Traceback" in line]


@pytest.mark.parametrize("engine", [[], ["--interpret"]])
def test_a_reader_that_leaves_ends_the_run_quietly(folder, engine):
    with started(folder, *engine, "upto", "20000") as process:
        assert process.stdout.read(5) == "Cons("
        process.stdout.close()
        assert (complaints(process), process.wait()) == ([], 128 + signal.SIGPIPE)


def test_a_stream_answers_at_once_and_ctrl_c_ends_it_quietly(folder):
    with started(folder, "top", "-") as process:
        print(ONE, file=process.stdin, flush=True)
        assert process.stdout.readline() == "1\n"
        process.send_signal(signal.SIGINT)
        assert (complaints(process), process.wait()) == ([], 128 + signal.SIGINT)


def test_a_call_does_not_outlive_the_command(folder):
    with started(folder, "spin", "-", f"--step-limit={2**63}") as process:
        print("Nil", file=process.stdin, flush=True)
        assert process.stdout.readline() == "Nil\n"
        print(f"Cons({2**62}, Nil)", file=process.stdin, flush=True)
        process.kill()
        assert process.communicate(timeout=60)[0] == ""  # The host holds this pipe too.


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_reported(folder):
    with open("/dev/full", "w") as full:
        words = [*REWC, *WORDS, "top", ONE]
        done = subprocess.run(
            words, cwd=folder, env=environment(), stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 1
    assert os.strerror(28) in done.stderr

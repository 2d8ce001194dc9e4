"""The program behind `rewc run` keeps to the memory limit, and does not outlive the command."""

import subprocess

from support.command import REWC, environment, rewc

SPEC = """
type list = Nil | Cons(int, list)
count_down (n : int) : list = if n == 0 then Nil else Cons(n, count_down(n - 1))
extern hello : int -> int
spin (n : int) : int = spin(n + 1)
greet_and_spin (n : int) : int = spin(hello(n))
"""
HELLO = """
#include <stdint.h>
#include <stdio.h>
int64_t hello(int64_t n) { return puts("hello"), fflush(stdout), n; }
"""


def words(folder, *rest):
    (folder / "spec.rew").write_text(SPEC)
    (folder / "hello.c").write_text(HELLO)
    return ["run", folder / "spec.rew", "--link", folder / "hello.c", *rest]


def test_the_memory_limit(tmp_path):
    done = rewc(*words(tmp_path, "--memory-limit", "1_000_000", "count_down", 1_000_000))
    assert done.returncode == 1
    assert "no-memory" in done.stderr and "1000000 bytes" in done.stderr and "--memory-limit" in done.stderr


def test_a_call_ends_when_the_command_is_killed(tmp_path):
    command = [*REWC, *words(tmp_path, "greet_and_spin", "0")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()) as process:
        assert process.stdout.readline() == b"hello\n"
        process.kill()
        # The output ends only when the host, which shares it, has ended too.
        assert process.communicate(timeout=60)[0] == b""

"""Compiled networks, as C and Python call them: threads, memory, steps and Ctrl-C."""

import os
import pickle
import signal
import threading

import pytest

import rew
from support.programs import STRICT, build, module_files, output_of
from support.specs import result_of

SPEC = """
type tree = Empty | Node(tree, int, tree)
full (n : int) : tree = if n == 0 then Empty else Node(full(n - 1), n, full(n - 1))
total (t : tree) : int = match t { | Empty -> 0 | Node(l, x, r) -> total(l) + x + total(r) }
slowly (n : int, sum : int) : int = if n == 0 then sum else slowly(n - 1, bit_xor(sum * 3, n))
spin (n : int) : int = if n == 0 then 0 else spin(bit_xor(n, 2))
extern pure meet : int -> int

// The consumer is the slower, and has to take its turns in order.
network steady (n : int, limits : tree) returns (out : int) {
  stream trees : tree, sums : int;
  task sums = 0;
  for i in 0 .. n {
    task trees = full(8);
    task sums = take(sums) + total(take(trees)) + min(slowly(5000, i), 0) * 0;
  }
  task out = take(sums);
}

// The first to fail is the slowest, and others never end.
network faults (n : int) returns (out : int) {
  for i in 0 .. n {
    task out = if i > 2 then spin(1) else if slowly(3000000 / (i * 99 + 1), 1) != 0 then [0][i + 5] else 0;
  }
}

network together (n : int) returns (out : int) { for i in 0 .. n { task out = meet(i); } }
network stuck (n : int, limits : tree) returns (out : int) { for i in 0 .. n { task out = take(out); } }
network idle (n : int) returns (out : int) { for i in 0 .. n { if i < 0 { task _ = spin(i); } } }
"""
MAIN = r"""
#include "spec.h"
#include <omp.h>

static int arrived;

/* Returns only once every thread has a task. */
int64_t meet(int64_t i) {
  __atomic_add_fetch(&arrived, 1, __ATOMIC_RELAXED);
  while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < omp_get_max_threads()) {}
  return i;
}

int main(void) {
  spec_int_array out = {0};
  if (spec_together(8, &out) != REW_OK) return 1;
  printf("%d\n", (int)out.data[7]);
  rew_status status = spec_faults(9, &out);
  printf("%s %d %d\n", rew_status_text(status), (int)spec_last_fault()->index, (int)out.length);
  spec_int_array_free(&out);
  return 0;
}
"""


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_tasks_run_together_and_the_fault_is_that_of_one_thread(threads):
    program = build(module_files(SPEC) | {"main.c": MAIN}, flags=(*STRICT, "-O0"))
    assert output_of(program, OMP_NUM_THREADS=str(threads)) == "7\nout-of-bounds 5 0\n"


@pytest.fixture(scope="module")
def module():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFLAGS", "-O0")
        return rew.compile(SPEC.replace("extern pure meet : int -> int", "meet (i : int) : int = i"))


@pytest.fixture
def limits(module):
    return module.tree.parse("Empty", memory_limit=2_000_000)


def test_a_steady_pipeline_runs_in_bounded_memory(module, limits):
    """Its trees take 8 kB each, and so 24 MB in all."""
    assert list(module.steady(3000, limits)) == [3000 * 502]


def test_waiting_tasks_count_against_the_memory_limit(module, limits):
    with pytest.raises(rew.NoMemory):
        module.stuck(10**12, limits)


def test_python_gets_a_deadlock_with_its_place(module, limits):
    with pytest.raises(rew.Deadlock, match="2 tasks can never run") as raised:
        module.stuck.many([0, 2], limits)
    assert (raised.value.index, raised.value.function) == (1, "stuck")


def test_a_network_pickles(module):
    assert list(pickle.loads(pickle.dumps(module.together))(3)) == [0, 1, 2]


def test_ctrl_c_ends_a_control_program_that_creates_nothing(module):
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        module.idle(10**18)


def test_each_task_has_all_the_steps_that_are_left():
    spec = """type n = Z | S(n)
    down (x : n) : n = normalize x { | S(y) -> y }
    network f () returns (out : n) { for _ in 0 .. 3 { task out = down(S(S(Z))); } }"""
    assert result_of(spec, step_limit=2) == "[Z, Z, Z]"
    assert result_of(spec, step_limit=1) == "fails step-limit"

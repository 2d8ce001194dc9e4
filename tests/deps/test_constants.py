"""A constant is computed at most once in a process. Each turn of a loop polls, which these tests count."""

import pytest

from support.plans import plan_of
from support.programs import build, module_files, module_of, output_of, require, with_internals

SPEC = """
extern pure abs32 : i32 -> i32
@layout(linked) type list = Nil | Cons(int, list)
churn (n : int, a : int) : int = if n == 0 then a else churn(n - 1, (a * 31 + n) % 1000003)
range (n : int, l : list) : list = if n == 0 then l else range(n - 1, Cons(n, l))
last (l : list) : int = match l { | Cons(x, Nil) -> x | Cons(_, r) -> last(r) | Nil -> fail }
seed : int = churn(20000, 1)
roomy : int = last(range(100, Nil))
with_list (l : list) : int = roomy
outer : int = churn(int(abs32(3)), 1)
table () : list = range(3, Nil)
never (n : int) : int = if n == 0 then 7 else cyclic()
cyclic () : int = never(churn(5, 0) * 0)
endless () : int = 1 + endless()
"""
PRELUDE = """
#include <pthread.h>
#include <stdio.h>
static long polls;
#define REW_POLL(cx) (__atomic_fetch_add(&polls, 1, __ATOMIC_RELAXED), false)
"""


def printed_by(main, flags=(), compiler=None):
    require(flags, compiler)
    extern = "int32_t abs32(int32_t x) { return x < 0 ? -x : x; }\n"
    text = PRELUDE + with_internals(module_of(SPEC), main) + extern + main
    return output_of(build({"main.c": text}, flags=("-O1", "-pthread", *flags), compiler=compiler))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("seed", "constant"), ("cyclic", "constant"), ("outer", "function"), ("table", "function")],
)
def test_only_plain_results_that_reach_no_extern_are_kept(name, kind):
    assert plan_of(SPEC, name)[1].kind == kind


@pytest.mark.parametrize(("flags", "compiler"), [((), None), (("-fsanitize=thread",), "clang")])
@pytest.mark.slow
def test_threads_that_ask_at_once_compute_it_once(flags, compiler):
    main = """
    static void *ask(void *value) { spec_seed((int64_t *)value); return NULL; }
    int main(void) {
      pthread_t threads[4]; int64_t values[4] = {0};
      for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, ask, &values[i]);
      for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
      long before = polls;
      ask(&values[0]);
      for (int i = 0; i < 4; i++) printf("%lld ", (long long)values[i]);
      printf("%ld", polls - before);
      return 0;
    }"""
    expected = 1
    for n in range(20000, 0, -1):
        expected = (expected * 31 + n) % 1000003
    assert printed_by(main, flags, compiler) == f"{expected} " * 4 + "0"


def test_a_failure_is_not_remembered_and_a_cycle_does_not_wait_for_itself():
    main = """
    int main(void) {
      static char buffer[256] __attribute__((aligned(64)));
      spec_list cramped, roomy; int64_t value = 0;
      rew_options options = {.buffer = buffer, .buffer_bytes = sizeof buffer};
      if (spec_list_init(&cramped, &options) || spec_list_init(&roomy, NULL)) return 1;
      printf("%d ", spec_with_list(&cramped, &value) == REW_NO_MEMORY);
      printf("%d ", spec_with_list(&roomy, &value) == REW_OK && value == 100);
      printf("%d ", spec_with_list(&cramped, &value) == REW_OK && value == 100);
      printf("%d ", spec_cyclic(&value) == REW_OK && value == 7);
      printf("%d", spec_endless(&value) == REW_TOO_DEEP);
      return 0;
    }"""
    assert printed_by(main) == "1 1 1 1 1"


def test_its_steps_are_not_charged_to_the_call():
    """The constant and the call each take 700,000 of the million steps that a call may."""
    spec = """
    @layout(linked) type count = Count(int) | Pair(count, count)
    down (c : count) : count = normalize c { | Count(n) when n > 0 -> Count(n - 1) }
    value (c : count) : int = match c { | Count(n) -> n | _ -> 1 }
    zero : int = value(down(Count(700000)))
    f (n : int) : int = value(down(Count(zero + n)))
    """
    main = """#include "spec.h"
    #include <stdio.h>
    int main(void) { int64_t n = 1; printf("%d ", spec_f(700000, &n)); printf("%d", (int)n); return 0; }"""
    assert output_of(build(module_files(spec) | {"main.c": main})) == "0 0"

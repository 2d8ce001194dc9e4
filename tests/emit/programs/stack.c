/* A recursion goes as deep as its stack allows, and no deeper, however that stack came about. */
#define _GNU_SOURCE
#include "spec.h"

#include "check.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#define MB ((size_t)1 << 20)

static rew_options options;
static int64_t deep_enough = 10000;

static void endless(void) {
  spec_list origin;
  int64_t depth;
  OK(spec_list_init(&origin, &options));
  for (int round = 0; round < 2; round++) {
    OK(spec_nest(&origin, deep_enough, &depth));
    CHECK(depth == deep_enough);
    FAILS(spec_nest(&origin, -1, &depth), REW_TOO_DEEP);
  }
}

static void raise_the_limit(void) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
  limit.rlim_cur = limit.rlim_max;
  CHECK(setrlimit(RLIMIT_STACK, &limit) == 0);
}

static void after_the_limit_is_raised(void) {
  raise_the_limit();
  endless();
}

static void *endless_thread(void *unused) { return endless(), unused; }

static void on_a_thread_after_the_limit_is_raised(void) {
  pthread_t thread;
  raise_the_limit();
  CHECK(pthread_create(&thread, NULL, endless_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void in_coroutine(size_t bytes) {
  ucontext_t caller, coroutine;
  char *guard = mmap(NULL, MB + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(guard != MAP_FAILED && mprotect(guard + MB, bytes, PROT_READ | PROT_WRITE) == 0);
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = guard + MB, .ss_size = bytes};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, endless, 0);
  swapcontext(&caller, &coroutine);
}

static void in_a_coroutine_of_a_given_size(void) {
  options.stack_bytes = 64 * MB;
  deep_enough = 100000;
  in_coroutine(64 * MB);
}

static void in_a_coroutine_and_then_outside_it(void) {
  raise_the_limit();
  deep_enough = 10;
  in_coroutine(MB / 8);
  deep_enough = 10000;
  endless();
}

static void with_a_size_that_is_too_large(void) {
  options.stack_bytes = 1024 * MB;
  endless();
}

static void under_a_memory_limit(void) {
  struct rusage before, after;
  raise_the_limit();
  options.memory_limit = 32 * MB;
  getrusage(RUSAGE_SELF, &before);
  endless();
  getrusage(RUSAGE_SELF, &after);
  SAYS("memory limit");
  CHECK(after.ru_maxrss - before.ru_maxrss < 72 << 10);
}

MAIN(CASE(endless), CASE(after_the_limit_is_raised), CASE(on_a_thread_after_the_limit_is_raised),
     CASE(in_a_coroutine_of_a_given_size), CASE(in_a_coroutine_and_then_outside_it),
     CASE(with_a_size_that_is_too_large), CASE(under_a_memory_limit))

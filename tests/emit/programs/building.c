/* Large trees are built on several threads, with the usual thresholds, and nothing but the time shows it. */
#define _DEFAULT_SOURCE
#include "internals.h"

#include "check.h"

#include <omp.h>
#include <unistd.h>

enum { NODES = 50000, THREADS = 3 };

static int64_t keys[NODES];
static bool helped;

/* The caller's own thread is slow until a worker has had its turn, so that a busy machine changes nothing. */
int64_t seen(int64_t key) {
  if (omp_get_thread_num()) __atomic_store_n(&helped, true, __ATOMIC_RELAXED);
  if (omp_in_parallel() && !__atomic_load_n(&helped, __ATOMIC_RELAXED)) usleep(100);
  return key;
}

static void open_tree(spec_tree *t, rew_options options) {
  for (int i = 0; i < NODES; i++) keys[i] = i + 1;
  OK(spec_tree_init(t, &options));
}

static void same_on_any_threads(rew_status (*prepare)(spec_tree *), rew_status (*make)(spec_tree *)) {
  spec_tree trees[2];
  bool equal = false;
  for (int many = 0; many < 2; many++) {
    open_tree(&trees[many], (rew_options){0});
    omp_set_num_threads(1);
    if (prepare) OK(prepare(&trees[many]));
    omp_set_num_threads(many ? THREADS : 1);
    OK(make(&trees[many]));
    CHECK(helped == many);
  }
  OK(spec_tree_equal(&trees[0], &trees[1], &equal));
  CHECK(equal);
  spec_tree_free(&trees[0]), spec_tree_free(&trees[1]);
}

static rew_status range(spec_tree *t) { return spec_range(1, NODES, t); }
static rew_status sliced(spec_tree *t) { return spec_sliced(keys, NODES, t); }
static rew_status twins(spec_tree *t) { return spec_twins(15, t); }
static rew_status filtered(spec_tree *t) { return spec_filtered(keys, NODES, t); }

static void from_a_range(void) { same_on_any_threads(NULL, range); }
static void from_slices(void) { same_on_any_threads(NULL, sliced); }
static void from_vectors(void) { same_on_any_threads(NULL, filtered); }
static void a_map_that_grows(void) { same_on_any_threads(range, spec_sprouted); }
static void a_map_of_equal_subtrees(void) { same_on_any_threads(twins, spec_sprouted); }

static void the_first_fault_is_reported(void) {
  spec_tree t;
  open_tree(&t, (rew_options){0});
  for (int i = NODES / 2 - 1; i < NODES; i += 7) keys[i] = -i;
  FAILS(sliced(&t), REW_BAD_INPUT);
  keys[NODES / 2 - 2] = 0;
  FAILS(sliced(&t), REW_DIVIDE_BY_ZERO);
  CHECK(helped);
  OK(range(&t));
  spec_tree_free(&t);
}

static void a_later_call_that_never_ends_is_abandoned(void) {
  spec_tree t;
  open_tree(&t, (rew_options){0});
  FAILS(spec_doomed(keys, NODES, 0, &t), REW_BAD_INPUT);
  SAYS("the first");
  CHECK(helped);
  spec_tree_free(&t);
}

static void the_memory_limit_counts_all_threads(void) {
  spec_tree t;
  open_tree(&t, (rew_options){.memory_limit = 4 << 20});
  FAILS(spec_range(0, 1 << 22, &t), REW_NO_MEMORY);
  SAYS("memory limit of 4194304 bytes");
  OK(range(&t));
  spec_tree_free(&t);
}

static void a_tree_may_just_fit_its_limit(void) {
  spec_tree t;
  open_tree(&t, (rew_options){.limit = 65535});
  OK(spec_range(0, 65535, &t));
  CHECK(helped);
  FAILS(spec_range(0, 65536, &t), BFS ? REW_TOO_DEEP : REW_NO_MEMORY);
  spec_tree_free(&t);
}

static void a_buffer_is_written_on_one_thread(void) {
  static char memory[4 << 20];
  spec_tree source, t;
  open_tree(&t, (rew_options){.buffer = memory, .buffer_bytes = sizeof memory});
  OK(range(&t));
  CHECK(!helped);
  open_tree(&source, (rew_options){0});
  OK(spec_tree_copy(&source, &t));
  OK(spec_squared(&source, &t));
  CHECK(!helped);
  spec_tree_free(&source), spec_tree_free(&t);
}

MAIN(CASE(from_a_range), CASE(from_slices), CASE(from_vectors), CASE(a_map_that_grows), CASE(a_map_of_equal_subtrees),
     CASE(the_first_fault_is_reported), CASE(a_later_call_that_never_ends_is_abandoned),
     CASE(the_memory_limit_counts_all_threads), PLANAR_CASE(a_tree_may_just_fit_its_limit),
     PLANAR_CASE(a_buffer_is_written_on_one_thread))

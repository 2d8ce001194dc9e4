/* Counted nodes that several threads reach. Each thread ends before the nodes are counted. */
#define _POSIX_C_SOURCE 200809L
#include "internals.h"

#include "check.h"

#include <sys/wait.h>

enum { THREADS = 4, KEYS = 300, SUM = KEYS * (KEYS + 1) / 2 };

static spec_tree common, own[THREADS];

static void fill(spec_tree *t) {
  OK(spec_tree_init(t, NULL));
  for (int i = 0; i < KEYS; i++) OK(spec_insert(t, i * 7 % KEYS + 1));
}

static int64_t total(const spec_tree *t) {
  int64_t sum;
  OK(spec_total(t, &sum));
  return sum;
}

static void on_threads(void *(*run)(void *)) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, run, &own[i]));
  for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
}

static void *rewrite_and_free(void *tree) {
  spec_tree *t = (spec_tree *)tree;
  OK(spec_insert(t, 1000));
  CHECK(total(t) == SUM + 1000);
  OK(spec_divide(t, 1));
  CHECK(total(t) == 1);
  spec_tree_free(t);
  return NULL;
}

static void trees_that_share_nodes_are_rewritten_at_once(void) {
  for (int round = 0; round < 30; round++) {
    fill(&own[0]);
    for (int i = 1; i < THREADS; i++) OK(spec_tree_init(&own[i], NULL));
    OK(spec_tree_copy(&own[1], &own[0])), OK(spec_graft(&own[2], &own[0])), OK(spec_graft(&own[3], &own[2]));
    on_threads(rewrite_and_free);
  }
}

static void walk_far_down(void) {
  int depth = 0;
  for (rew_pos p = REW_ROOT; spec_tree_kind_at(&common, p) == spec_Node; depth++) p = spec_tree_Node_right(&common, p);
  CHECK(depth > 40);
}

static void *read_and_copy(void *tree) {
  spec_tree *t = (spec_tree *)tree;
  char bytes[8192];
  size_t length;
  bool same;
  walk_far_down();
  OK(spec_tree_init(t, NULL));
  OK(spec_tree_encode(&common, bytes, sizeof bytes, &length));
  OK((t - own) % 2 ? spec_tree_copy(t, &common) : spec_graft(t, &common));
  OK(spec_same(t, &common, &same));
  CHECK(same && bytes[8] == 1 && spec_tree_bytes(&common) == KEYS * 32);
  return rewrite_and_free(t);
}

static void one_tree_is_read_and_copied_by_many(void) {
  for (int round = 0; round < 30; round++) {
    fill(&common);
    on_threads(read_and_copy);
    CHECK(total(&common) == SUM);
    spec_tree_free(&common);
  }
}

static void *make(void *tree) { return fill((spec_tree *)tree), NULL; }

static void nodes_outlive_the_thread_that_made_them(void) {
  for (int round = 0; round < 10; round++) on_threads(make), on_threads(rewrite_and_free);
}

static void *churn(void *stop) {
  for (spec_tree t; !__atomic_load_n((int *)stop, __ATOMIC_RELAXED); spec_tree_free(&t)) fill(&t);
  return NULL;
}

static void *keep_walking(void *stop) {
  while (!__atomic_load_n((int *)stop, __ATOMIC_RELAXED)) walk_far_down();
  return NULL;
}

static void fork_beside(void *(*run)(void *), int rounds) {
  pthread_t thread;
  int stop = 0, status;
  fill(&common);
  CHECK(!pthread_create(&thread, NULL, run, &stop));
  for (int round = 0; round < rounds; round++) {
    pid_t child = fork();
    if (!child) alarm(60), walk_far_down(), rewrite_and_free(&common), fill(&common), _exit(0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
  CHECK(!pthread_join(thread, NULL));
  rewrite_and_free(&common);
}

static void child_goes_on_though_a_thread_was_using_the_heap(void) { fork_beside(churn, 20); }
static void child_goes_on_though_a_thread_was_reading_its_tree(void) { fork_beside(keep_walking, 200); }

MAIN(CASE(trees_that_share_nodes_are_rewritten_at_once), CASE(one_tree_is_read_and_copied_by_many),
     CASE(nodes_outlive_the_thread_that_made_them), CASE(child_goes_on_though_a_thread_was_using_the_heap),
     CASE(child_goes_on_though_a_thread_was_reading_its_tree))

/* Calls of a module's functions in all their forms, through the public header alone. */
#define _POSIX_C_SOURCE 200809L
#include "spec.h"

#include "check.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const three = "Node(Node(Empty, 1, Empty), 2, Node(Empty, 3, Empty))";

static void results_come_last_and_may_be_declined(void) {
  spec_list l;
  int64_t head = -1;
  bool found = false;
  MAKE(list, &l, "Cons(4, Cons(5, Nil))");
  OK(spec_pop(&l, &head, &found));
  CHECK(head == 4 && found);
  OK(spec_pop(&l, NULL, NULL));
  HOLDS(list, &l, "Nil");
  spec_list_free(&l);
}

static void names_that_c_owns_just_work(void) {
  spec_tree t;
  int64_t result;
  OK(spec_free(1, 2, 3, 4, 5, &result));
  CHECK(result == 15);
  OK(spec_size(&result));
  CHECK(result == 3);
  MAKE(tree, &t, three);
  OK(spec_tree_copy(&t, &result));
  CHECK(result == 4);
  OK(spec_tree_copy_(&t, &t));
  spec_tree_free(&t);
}

static void at_rewrites_one_subtree(void) {
  spec_tree t;
  int64_t sum;
  MAKE(tree, &t, three);
  rew_pos left = spec_tree_Node_0(&t, REW_ROOT), leaf = spec_tree_Node_0(&t, left);
  OK(spec_insert_at(&t, leaf, 9));
  OK(spec_total_at(&t, left, &sum));
  CHECK(sum == 10);
  OK(spec_pull_up_at(&t, left));
  FAILS(spec_insert_at(&t, leaf, 9), REW_BAD_INPUT);
  SAYS("no subterm at that position");
  FAILS(spec_total_at(&t, UINT64_MAX, &sum), REW_BAD_INPUT);
  FAILS(spec_pull_up_at(&t, left), REW_NO_MATCH);
  CHECK(spec_last_fault()->status == REW_NO_MATCH && !strstr(spec_last_fault()->message, "position"));
  HOLDS(tree, &t, "Node(Empty, 2, Node(Empty, 3, Empty))");
  CHECK(!t.partial);
  spec_tree_free(&t);
}

static void at_needs_a_place_of_its_own_type_and_store(void) {
  spec_rose r;
  MAKE(rose, &r, "Rose(1, Cons(4, Nil), Some(Rose(2, Nil, None), None))");
  rew_pos list = spec_rose_Rose_1(&r, REW_ROOT);
  FAILS(spec_behead(&r), REW_BAD_INPUT);
  FAILS(spec_behead_at(&r, list), REW_BAD_INPUT);
  SAYS("expected a term of type `forest`, found one of type `list`");
  if (!COUNTED) {
    FAILS(spec_pop_at((spec_list *)(void *)&r, list, NULL, NULL), REW_BAD_INPUT);
    SAYS("stored differently");
  }
  OK(spec_behead_at(&r, spec_rose_Rose_2(&r, REW_ROOT)));
  HOLDS(rose, &r, "Rose(1, Cons(4, Nil), None)");
  spec_rose_free(&r);
}

static void tree_passed_twice_is_copied_first(void) {
  spec_tree t;
  MAKE(tree, &t, "Node(Empty, 1, Empty)");
  OK(spec_graft(&t, &t));
  HOLDS(tree, &t, "Node(Node(Empty, 1, Empty), 1, Node(Empty, 1, Empty))");
  PARSE(tree, &t, "Node(Empty, 1, Empty)");
  OK(spec_doubled(&t, &t));
  HOLDS(tree, &t, "Node(Node(Empty, 1, Empty), 0, Node(Empty, 1, Empty))");
  spec_tree_free(&t);
}

static void built_result_replaces_the_term_only_on_success(void) {
  spec_tree t;
  rew_options options = {.limit = 7};
  OK(spec_tree_init(&t, &options));
  OK(spec_full(1, &t));
  FAILS(spec_full(-1, &t), REW_BAD_INPUT);
  if (!COUNTED) FAILS(spec_full(4, &t), LINKED ? REW_NO_MEMORY : REW_TOO_DEEP);
  HOLDS(tree, &t, "Node(Empty, 1, Empty)");
  CHECK(!t.partial);
  spec_tree_free(&t);
  FAILS(spec_full(1, &t), REW_BAD_INPUT);
}

static void fault_partway_leaves_a_partial_tree_unless_atomic(void) {
  const char *text = "Add(Add(Lit(0), Lit(2)), Lit(3))";
  spec_expr e;
  MAKE(expr, &e, text);
  rew_pos three_at = spec_expr_Add_1(&e, REW_ROOT);
  FAILS(spec_divide_all(&e, 6), REW_DIVIDE_BY_ZERO);
  HOLDS(expr, &e, text);
  CHECK(!e.partial && spec_expr_Lit_0(&e, three_at) == 3);
  FAILS(spec_divide(&e, 6), REW_DIVIDE_BY_ZERO);
  OK(spec_expr_format(&e, shown, sizeof shown, NULL));
  CHECK(e.partial || strcmp(shown, text) == 0);
  PARSE(expr, &e, shown);
  CHECK(!e.partial);
  spec_expr_free(&e);
}

static void step_limit_is_an_option_and_holds_for_each_call(void) {
  spec_expr e;
  rew_options options = {.step_limit = 10};
  OK(spec_expr_init(&e, &options));
  FAILS(spec_spin(&e), REW_BAD_INPUT);
  for (int round = 0; round < 2; round++) {
    PARSE(expr, &e, "Lit(9)");
    OK(spec_spin(&e));
  }
  PARSE(expr, &e, "Lit(12)");
  FAILS(spec_spin(&e), REW_STEP_LIMIT);
  spec_expr_free(&e);
}

static void plain_values_go_as_structs(void) {
  spec_value values[3] = {spec_make_Ace(), spec_make_Number(1), spec_make_Pair(spec_Spade, false)}, out[3];
  OK(spec_next(values[1], &out[0]));
  CHECK(out[0].kind == spec_Pair && out[0].Pair._0 == spec_Heart && out[0].Pair._1);
  values[0].Pair._0 = 77; /* Not the constructor that it holds. */
  OK(spec_next_many(3, values, out, NULL));
  CHECK(out[0].kind == spec_Number && out[0].Number._0 == 2 && out[1].kind == spec_Pair &&
        out[2].kind == spec_Ace);
  values[2].Pair._0 = 2;
  FAILS(spec_next(values[2], out), REW_BAD_INPUT);
  values[0].kind = 3;
  FAILS(spec_next(values[0], out), REW_BAD_INPUT);
}

static void many_stops_at_the_first_fault(void) {
  enum { N = 5000 };
  static int64_t keys[N];
  static bool found[N];
  spec_tree t;
  size_t done;
  OK(spec_tree_init(&t, NULL));
  FAILS(spec_insert_many(&t, 5, (int64_t[]){2, 1, 3, -1, 4}, &done), REW_BAD_INPUT);
  CHECK(done == 3);
  HOLDS(tree, &t, three);
  for (int i = 0; i < N; i++) keys[i] = i % 7;
  OK(spec_contains_many(&t, N, keys, found, &done));
  CHECK(done == N);
  for (int i = 0; i < N; i++) CHECK(found[i] == (keys[i] >= 1 && keys[i] <= 3));
  for (size_t at = N - 1; at > 0; at = at * 2 / 3) {
    keys[at] = -1;
    FAILS(spec_contains_many(&t, N, keys, at % 2 ? found : NULL, &done), REW_BAD_INPUT);
    CHECK(done == at);
  }
  OK(spec_contains_many(&t, 0, NULL, NULL, &done));
  CHECK(done == 0);
  spec_tree_free(&t);
}

static void many_takes_arrays_as_rows(void) {
  float rows[] = {1, 0, 2, 10, 0, 20}, scales[] = {1, 2}, out[2];
  OK(spec_dot_many(2, rows, 3, scales, out, NULL));
  CHECK(out[0] == 3 && out[1] == 60);
  FAILS(spec_dot_many(2, NULL, 0, scales, out, NULL), REW_OUT_OF_BOUNDS);
}

static int64_t count_up(int64_t x, void *context) {
  CHECK(x == (*(int64_t *)context)++);
  return -x;
}

static void many_with_outside_effects_goes_in_order(void) {
  static int64_t xs[5000], out[5000];
  int64_t counter = 0;
  for (int i = 0; i < 5000; i++) xs[i] = i;
  OK(spec_apply_many(5000, count_up, &counter, xs, out, NULL));
  CHECK(counter == 5000 && out[4999] == -4999);
}

static void each_runs_every_tree(void) {
  enum { N = 200 };
  spec_tree trees[N];
  rew_status statuses[N];
  int64_t sums[N];
  for (int i = 0; i < N; i++) MAKE(tree, &trees[i], i % 50 == 49 ? "Empty" : three);
  FAILS(spec_pull_up_each(trees, N, statuses), REW_NO_MATCH);
  OK(spec_graft_each(trees, N, &trees[7], NULL));
  OK(spec_total_each(trees, N, sums, NULL));
  for (int i = 0; i < N; i++) {
    FAILS(statuses[i], i % 50 == 49 ? REW_NO_MATCH : REW_OK);
    CHECK(sums[i] == (i % 50 == 49 ? 3 : 9));
    spec_tree_free(&trees[i]);
  }
}

static void *recurse(void *unused) {
  double result;
  OK(spec_depth(50, &result));
  FAILS(spec_depth(2000000000, &result), REW_TOO_DEEP);
  SAYS("stack");
  return unused;
}

static void deep_recursion_is_too_deep_on_any_thread(void) {
  static int64_t depths[64] = {[40] = 2000000000};
  size_t done;
  recurse(NULL);
  FAILS(spec_depth_many(64, depths, NULL, &done), REW_TOO_DEEP);
  CHECK(done == 40);
  SAYS("stack");
  for (size_t bytes = 128 << 10; bytes <= 16 << 20; bytes *= 8) {
    pthread_t thread;
    pthread_attr_t attributes;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, bytes));
    CHECK(!pthread_create(&thread, &attributes, recurse, NULL) && !pthread_join(thread, NULL));
  }
}

static void *read_with_scratch(void *trees) {
  for (int round = 0; round < 2000; round++) {
    bool grows = false;
    OK(spec_grows_to((spec_expr *)trees, (spec_expr *)trees + 1, &grows));
    CHECK(grows);
  }
  return NULL;
}

static void readers_of_one_tree_share_its_scratch_buffer(void) {
  static char buffer[1024], scratch[1 << 16];
  rew_options options = {
      .buffer = buffer, .buffer_bytes = sizeof buffer, .scratch = scratch, .scratch_bytes = sizeof scratch};
  spec_expr trees[2];
  pthread_t threads[4];
  OK(spec_expr_init(&trees[0], &options));
  PARSE(expr, &trees[0], "Add(Lit(1), Lit(5))");
  MAKE(expr, &trees[1], "Add(Add(Lit(1), Lit(2)), Add(Lit(1), Add(Lit(5), Lit(6))))");
  for (int i = 0; i < 4; i++) CHECK(!pthread_create(&threads[i], NULL, read_with_scratch, trees));
  for (int i = 0; i < 4; i++) CHECK(!pthread_join(threads[i], NULL));
  options.scratch = NULL;
  OK(spec_expr_init(&trees[0], &options));
  PARSE(expr, &trees[0], "Add(Lit(1), Lit(5))");
  FAILS(spec_grows_to(&trees[0], &trees[1], NULL), REW_NO_MEMORY);
  spec_expr_free(&trees[1]);
}

static void child_forked_after_threads_have_run_goes_on(void) {
  static int64_t ms[4000], ns[4000], out[4000];
  int status;
  OK(spec_ackermann_many(4000, ms, ns, out, NULL));
  pid_t child = fork();
  alarm(60);
  OK(spec_ackermann_many(4000, ms, ns, out, NULL));
  if (!child) _exit(0);
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

MAIN(CASE(results_come_last_and_may_be_declined), CASE(names_that_c_owns_just_work),
     CASE(at_rewrites_one_subtree), CASE(at_needs_a_place_of_its_own_type_and_store),
     CASE(tree_passed_twice_is_copied_first), CASE(built_result_replaces_the_term_only_on_success),
     CASE(fault_partway_leaves_a_partial_tree_unless_atomic),
     CASE(step_limit_is_an_option_and_holds_for_each_call), CASE(plain_values_go_as_structs),
     CASE(many_stops_at_the_first_fault), CASE(many_takes_arrays_as_rows),
     CASE(many_with_outside_effects_goes_in_order), CASE(each_runs_every_tree),
     CASE(deep_recursion_is_too_deep_on_any_thread), PLANAR_CASE(readers_of_one_tree_share_its_scratch_buffer),
     CASE(child_forked_after_threads_have_run_goes_on))

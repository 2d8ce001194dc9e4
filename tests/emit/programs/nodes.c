/* Nodes through a module's header. It is C and C++. */
#include "spec.h"
#include "check.h"

static void steps_runs_and_resets(void) {
  spec_shares s;
  int64_t xs[] = {2, 3, 4}, sum = 0, sums[3];
  bool odd = true, odds[3];
  size_t done = 9;
  OK(spec_shares_init(&s, NULL));
  OK(spec_shares_step(&s, 1, &sum, &odd));
  CHECK(sum == 12 && !odd && s.ticks == 1);
  OK(spec_shares_run(&s, 3, xs, sums, odds, &done));
  CHECK(done == 3 && sums[0] == 18 && sums[2] == 25 && odds[0] && !odds[1] && s.ticks == 4);
  OK(spec_shares_run(&s, 0, NULL, NULL, NULL, &done));
  CHECK(done == 0);
  OK(spec_shares_reset(&s));
  OK(spec_shares_run(&s, 3, xs, sums, NULL, NULL));
  CHECK(sums[0] == 6 && s.ticks == 3);
  spec_shares_free(&s);
}

static void a_fault_leaves_scalars_as_they_were(void) {
  spec_shares s;
  int64_t xs[] = {2, 0, 4}, sums[3] = {0, -1, -1};
  bool odd = false;
  size_t done;
  OK(spec_shares_init(&s, NULL));
  FAILS(spec_shares_run(&s, 3, xs, sums, NULL, &done), REW_DIVIDE_BY_ZERO);
  CHECK(done == 1 && s.ticks == 1 && !s.partial && sums[1] == -1 && sums[2] == -1);
  OK(spec_shares_step(&s, 4, sums, &odd));
  CHECK(sums[0] == 9 && odd);
}

static void a_fault_after_a_write_leaves_a_tree_partial(void) {
  spec_risky s;
  int64_t y;
  OK(spec_risky_init(&s, NULL));
  OK(spec_risky_step(&s, 1, &y));
  FAILS(spec_risky_step(&s, 0, &y), REW_DIVIDE_BY_ZERO);
  CHECK(!s.partial);
  OK(spec_risky_step(&s, 2, &y));
  FAILS(spec_risky_step(&s, 3, &y), REW_DIVIDE_BY_ZERO);
  CHECK(s.partial && s.ticks == 2);
  FAILS(spec_risky_step(&s, 1, &y), REW_BAD_INPUT);
  SAYS("must be reset");
  OK(spec_risky_reset(&s));
  OK(spec_risky_step(&s, 3, &y));
  CHECK(y == 6 && !s.partial && s.ticks == 1);
  spec_risky_free(&s);
  spec_risky_free(&s);
  FAILS(spec_risky_step(&s, 3, &y), REW_BAD_INPUT);
}

static void a_fault_after_a_write_leaves_an_array_partial(void) {
  spec_slots s;
  int64_t last[2], y;
  OK(spec_slots_init(&s, NULL));
  OK(spec_slots_step(&s, 3, last, &y));
  FAILS(spec_slots_step(&s, 0, last, &y), REW_DIVIDE_BY_ZERO);
  CHECK(s.partial);
}

static void atomic_nodes_go_on(void) {
  spec_careful tree;
  spec_careful_slots array;
  int64_t xs[] = {1, 2, 3}, ys[3], last[4];
  OK(spec_careful_init(&tree, NULL));
  FAILS(spec_careful_run(&tree, 3, xs, ys, NULL), REW_DIVIDE_BY_ZERO);
  OK(spec_careful_step(&tree, 2, ys));
  CHECK(ys[0] == 12 && tree.ticks == 3);
  spec_careful_free(&tree);

  OK(spec_careful_slots_init(&array, NULL));
  FAILS(spec_careful_slots_step(&array, 0, last, ys), REW_DIVIDE_BY_ZERO);
  OK(spec_careful_slots_run(&array, 2, xs, last, ys, NULL));
  CHECK(last[0] == 1 && last[1] == 0 && last[2] == 1 && last[3] == 2);
}

static void trees_share_a_buffer(void) {
  static char memory[4096];
  spec_both s;
  rew_options options = {0};
  int64_t distinct = 0, all = 0;
  rew_status status = REW_OK;
  options.buffer = memory, options.buffer_bytes = spec_both_bytes_for(2, 20);
  CHECK(options.buffer_bytes <= sizeof memory);
  OK(spec_both_init(&s, &options));
  while (status == REW_OK) status = spec_both_step(&s, (int64_t)s.ticks % 2, &distinct, &all);
  FAILS(status, REW_NO_MEMORY);
  CHECK(distinct == 2 && all >= 20 && (uint64_t)all == s.ticks);
  spec_both_free(&s);
  options.buffer_bytes = 1;
  CHECK(spec_both_init(&s, &options) != REW_OK && s.partial);
  spec_both_free(&s);
}

static void strings_and_arrays(void) {
  spec_joined s;
  spec_str texts[2] = {{0}, {0}};
  int64_t rows[] = {1, 2, 3, 4}, sums[2];
  size_t offsets[] = {0, 2, 5};
  OK(spec_joined_init(&s, NULL));
  OK(spec_joined_step(&s, "a", 1, rows, 3, texts, sums));
  OK(spec_joined_run(&s, 2, "bcdef", offsets, rows, 2, texts, sums, NULL));
  CHECK(texts[0].length == 3 && texts[1].length == 6 && !memcmp(texts[1].data, "abcdef", 6));
  CHECK(sums[0] == 9 && sums[1] == 16);
  spec_str_free(texts), spec_str_free(texts + 1);
  spec_joined_free(&s);
}

static void trees_in_and_out(void) {
  spec_delayed s;
  spec_tree given[2], got[2];
  MAKE(tree, given, "Node(Empty, 1, Empty)"), MAKE(tree, given + 1, "Node(Empty, 2, Empty)");
  OK(spec_tree_init(got, NULL)), OK(spec_tree_init(got + 1, NULL));
  OK(spec_delayed_init(&s, NULL));
  OK(spec_delayed_run(&s, 2, given, got, NULL));
  HOLDS(tree, got, "Empty"), HOLDS(tree, got + 1, "Node(Empty, 1, Empty)");
  PARSE(tree, given + 1, "Empty");
  OK(spec_delayed_step(&s, given, got));
  HOLDS(tree, got, "Node(Empty, 2, Empty)"), HOLDS(tree, given, "Node(Empty, 1, Empty)");
  for (int i = 0; i < 2; i++) spec_tree_free(given + i), spec_tree_free(got + i);
  spec_delayed_free(&s);
}

static void no_inputs(void) {
  spec_naturals s;
  int64_t ns[3];
  OK(spec_naturals_init(&s, NULL));
  OK(spec_naturals_run(&s, 3, ns, NULL));
  CHECK(ns[0] == 0 && ns[2] == 2);
}

MAIN(CASE(steps_runs_and_resets), CASE(a_fault_leaves_scalars_as_they_were),
     CASE(a_fault_after_a_write_leaves_a_tree_partial), CASE(a_fault_after_a_write_leaves_an_array_partial),
     CASE(atomic_nodes_go_on), PLANAR_CASE(trees_share_a_buffer), CASE(strings_and_arrays), CASE(trees_in_and_out),
     CASE(no_inputs))

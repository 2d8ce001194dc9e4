/* The memory limit, held against what the process really makes resident. */
#include "spec.h"

#include "check.h"

#define MB ((uint64_t)1 << 20)
#define LIMIT (32 * MB)

static const rew_options limited = {.limit = (uint64_t)1 << 40, .memory_limit = LIMIT};

static uint64_t peak(void) {
  char line[256];
  unsigned long long kilobytes = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %llu", &kilobytes);
  fclose(status);
  return kilobytes << 10;
}

/* The process itself takes a little, and huge pages round up. */
#define WITHIN(bytes) CHECK(peak() < (bytes) + 8 * MB)
#define REFUSED(call) (FAILS(call, REW_NO_MEMORY), SAYS("memory limit of 33554432 bytes"), WITHIN(LIMIT))

static int64_t size_of(const spec_tree *t) {
  int64_t size;
  OK(spec_size(t, &size));
  return size;
}

static void an_endless_list_leaves_the_old_result(void) {
  spec_list xs;
  OK(spec_list_init(&xs, &limited));
  OK(spec_count_down(1, &xs));
  REFUSED(spec_count_down(-1, &xs));
  HOLDS(list, &xs, "Cons(1, Nil)");
  OK(spec_count_down(1000000, &xs));
}

static void a_rewrite_is_repaired_or_undone(void) {
  spec_list xs;
  OK(spec_list_init(&xs, &limited));
  OK(spec_count_down(1, &xs));
  REFUSED(spec_extend_wholly(&xs, -1));
  HOLDS(list, &xs, "Cons(1, Nil)");
  OK(spec_list_shrink(&xs));
  REFUSED(spec_extend(&xs, -1));
  CHECK(xs.partial);
}

static void a_pool(void) {
  spec_pool p;
  OK(spec_pool_init(&p, &limited));
  REFUSED(spec_flood(40, &p));
  OK(spec_flood(19, &p));
}

static void rules_that_never_end(void) {
  spec_knot k;
  OK(spec_knot_init(&k, &limited));
  PARSE(knot, &k, "Tied(Loose)");
  REFUSED(spec_tangle(&k));
}

static void a_tree_that_fills_layers_it_already_has(void) {
  spec_tree t;
  OK(spec_tree_init(&t, &limited));
  REFUSED(spec_full(32, &t));
  OK(spec_full(21, &t));
  CHECK(size_of(&t) == (1 << 21) - 1);
}

static void a_sparse_tree_counts_only_its_pages(void) {
  spec_tree t, copy;
  OK(spec_tree_init(&t, &limited));
  OK(spec_tree_init(&copy, &limited));
  OK(spec_comb(4, 32, &t));
  OK(spec_sink(&t));
  CHECK(spec_tree_bytes(&t) > (uint64_t)1 << 40);
  OK(spec_tree_copy(&copy, &t));
  char text[1 << 14];
  OK(spec_tree_format(&t, text, sizeof text, NULL));
  PARSE(tree, &copy, text);
  CHECK(size_of(&copy) == 16 * 33);
  WITHIN(LIMIT);
}

static void few_nodes_on_many_pages(void) {
  spec_tree t;
  OK(spec_tree_init(&t, &limited));
  REFUSED(spec_comb(12, 24, &t));
}

static void a_batch_is_one_call(void) {
  static int64_t keys[1 << 16];
  size_t done;
  spec_tree t;
  OK(spec_tree_init(&t, &limited));
  OK(spec_path(30, &t));
  for (size_t i = 0; i < 1 << 16; i++) keys[i] = (int64_t)(i / 30);
  REFUSED(spec_insert_many(&t, 1 << 16, keys, &done));
  CHECK(size_of(&t) > 1000);
  OK(spec_insert(&t, 12345));
}

static void copies_and_moves_ask_before_they_write(void) {
  spec_tree t;
  rew_status status = REW_OK;
  int64_t size = 0;
  OK(spec_tree_init(&t, &limited));
  OK(spec_comb(2, 16, &t));
  while (status == REW_OK) {
    size = size_of(&t);
    if ((status = spec_sink(&t)) != REW_OK) break;
    size = size_of(&t);
    status = spec_clone(&t);
  }
  FAILS(status, REW_NO_MEMORY);
  CHECK(!t.partial && size_of(&t) == size);
  WITHIN(3 * LIMIT);
}

static void a_backup_is_put_back_at_the_limit(void) {
  spec_tree t;
  OK(spec_tree_init(&t, &limited));
  OK(spec_comb(3, 27, &t));
  int64_t size = size_of(&t);
  FAILS(spec_graft(&t, 29), REW_NO_MEMORY);
  CHECK(!t.partial && size_of(&t) == size);
  WITHIN(LIMIT + 4 * MB);
}

static void a_term_too_large_to_read_changes_nothing(void) {
  static char text[1 << 20];
  rew_options small = {.memory_limit = 2 * MB};
  spec_tree t, from;
  size_t length;
  OK(spec_tree_init(&t, &small));
  OK(spec_tree_init(&from, NULL));
  PARSE(tree, &t, "Node(Empty, 7, Empty)");
  OK(spec_comb(6, 24, &from));
  OK(spec_tree_format(&from, text, sizeof text, &length));
  FAILS(spec_tree_parse(&t, text, length), REW_NO_MEMORY);
  SAYS("memory limit");
  OK(spec_tree_encode(&from, text, sizeof text, &length));
  FAILS(spec_tree_decode(&t, text, length), REW_NO_MEMORY);
  FAILS(spec_tree_copy(&t, &from), REW_NO_MEMORY);
  HOLDS(tree, &t, "Node(Empty, 7, Empty)");
  CHECK(!t.partial);
}

static void scratch_trees_add_up_only_while_they_live(void) {
  spec_list origin;
  int64_t result;
  OK(spec_list_init(&origin, &limited));
  OK(spec_churn(&origin, 100000, 200, &result));
  REFUSED(spec_keep(&origin, 100000, 200, &result));
}

static void threads_share_the_limit(void) {
  int64_t sizes[64], depths[64], results[64];
  spec_list origin;
  OK(spec_list_init(&origin, &limited));
  for (int i = 0; i < 64; i++) sizes[i] = 100000, depths[i] = i < 8 ? 1 : 200;
  REFUSED(spec_keep_many(&origin, 64, sizes, depths, results, NULL));
}

static void each_tree_has_its_own_limit(void) {
  spec_list lists[8];
  for (int i = 0; i < 8; i++) OK(spec_list_init(&lists[i], &limited));
  OK(spec_extend_each(lists, 8, 1000000, NULL));
}

/* The test gives the process a control group of 64 MB. */
static void the_default(void) {
  int64_t length;
  FAILS(spec_scratch_length(-1, &length), REW_NO_MEMORY);
  SAYS("memory limit of 50331648 bytes");
  WITHIN(48 * MB);
}

MAIN(CASE(an_endless_list_leaves_the_old_result), CASE(a_rewrite_is_repaired_or_undone), CASE(a_pool),
     CASE(rules_that_never_end), CASE(a_tree_that_fills_layers_it_already_has),
     CASE(a_sparse_tree_counts_only_its_pages), CASE(few_nodes_on_many_pages), CASE(a_batch_is_one_call),
     CASE(copies_and_moves_ask_before_they_write), CASE(a_backup_is_put_back_at_the_limit),
     CASE(a_term_too_large_to_read_changes_nothing), CASE(scratch_trees_add_up_only_while_they_live),
     CASE(threads_share_the_limit),
     CASE(each_tree_has_its_own_limit), CASE(the_default))

/* A callback may use any other tree, and may read one that the running call only reads. */
#include "spec.h"

#include "check.h"

#define TERM "Node(Node(Empty, 1, Empty), 2, Empty)"

static spec_tree other;

static void try_reading(spec_tree *t, rew_status wanted) {
  int64_t keys[40] = {0};
  bool same;
  FAILS(spec_has(t, 1, NULL), wanted);
  FAILS(spec_has_many(t, 40, keys, NULL, NULL), wanted);
  FAILS(spec_tree_format(t, shown, sizeof shown, NULL), wanted);
  FAILS(spec_tree_equal(&other, t, &same), wanted);
  FAILS(spec_tree_copy(&other, t), wanted);
}

static void fail_to_write(spec_tree *t) {
  FAILS(spec_insert(t, 7), REW_BAD_INPUT);
  SAYS("in use");
  FAILS(spec_insert_each(t, 1, 7, NULL), REW_BAD_INPUT);
  FAILS(spec_tree_parse(t, "Empty", 5), REW_BAD_INPUT);
  FAILS(spec_tree_make_Empty(t, REW_ROOT), REW_BAD_INPUT);
  FAILS(spec_tree_shrink(t), REW_BAD_INPUT);
  spec_tree_free(t);
  OK(spec_insert(&other, 7));
}

static int64_t under_a_rewrite(int64_t key, void *t) {
  try_reading((spec_tree *)t, REW_BAD_INPUT);
  fail_to_write((spec_tree *)t);
  return 10 * key;
}

static int64_t under_a_reader(int64_t key, void *t) {
  try_reading((spec_tree *)t, REW_OK);
  fail_to_write((spec_tree *)t);
  return key - 2;
}

static void the_tree_that_is_being_rewritten_is_refused(void) {
  spec_tree t;
  MAKE(tree, &t, TERM), MAKE(tree, &other, "Empty");
  OK(spec_apply(&t, under_a_rewrite, &t));
  OK(spec_insert(&t, 30));
  HOLDS(tree, &t, "Node(Node(Empty, 10, Empty), 20, Node(Empty, 30, Empty))");
  HOLDS(tree, &other, "Node(Empty, 7, Node(Empty, 7, Empty))");
  spec_tree_free(&t), spec_tree_free(&other);
}

static void one_that_is_being_read_stays_as_it_is_and_is_free_after_a_fault(void) {
  spec_tree t;
  MAKE(tree, &t, TERM), MAKE(tree, &other, "Empty");
  FAILS(spec_sum_by(&t, under_a_reader, &t, NULL), REW_DIVIDE_BY_ZERO);
  HOLDS(tree, &t, TERM);
  OK(spec_insert(&t, 3));
  spec_tree_free(&t), spec_tree_free(&other);
}

MAIN(CASE(the_tree_that_is_being_rewritten_is_refused),
     CASE(one_that_is_being_read_stays_as_it_is_and_is_free_after_a_fault))

/* Rewrites that return further trees. */
#include "spec.h"

#include "check.h"

#define ONE "Node(Empty, 1, Empty)"
#define THREE "Node(Empty, 3, Empty)"
#define ALL "Node(" ONE ", 2, " THREE ")"

static void on_buffer(spec_tree *t, const char *term) {
  static char memory[1 << 10];
  rew_options options = {0};
  if (!COUNTED) options.buffer = memory, options.buffer_bytes = sizeof memory;
  OK(spec_tree_init(t, &options));
  PARSE(tree, t, term);
}

static void further_trees_are_results_in_their_order(void) {
  spec_tree t, u;
  spec_list l;
  int64_t key;
  MAKE(tree, &t, ALL), MAKE(tree, &u, ONE), MAKE(list, &l, "Nil");
  OK(spec_detach(&t, &key, &l, &u));
  CHECK(key == 2);
  HOLDS(tree, &t, ONE), HOLDS(list, &l, "Cons(2, Nil)"), HOLDS(tree, &u, THREE);
  spec_tree_free(&t), spec_tree_free(&u), spec_list_free(&l);
}

static void at_splits_one_subtree(void) {
  spec_tree t, u;
  MAKE(tree, &t, ALL), on_buffer(&u, ONE);
  OK(spec_split_at(&t, spec_tree_Node_2(&t, REW_ROOT), 0, &u));
  HOLDS(tree, &t, "Node(" ONE ", 2, Empty)"), HOLDS(tree, &u, THREE);
  spec_tree_free(&t), spec_tree_free(&u);
}

static void a_result_may_replace_a_tree_that_is_read_but_not_one_that_is_rewritten(void) {
  spec_tree a, b, c;
  MAKE(tree, &a, ONE), MAKE(tree, &b, ALL), MAKE(tree, &c, THREE);
  OK(spec_shift(&a, &b, &c, &c));
  FAILS(spec_shift(&a, &b, &c, &b), REW_BAD_INPUT);
  FAILS(spec_split(&a, 2, &a), REW_BAD_INPUT);
  SAYS("one tree is given for two that are written");
  HOLDS(tree, &a, ALL), HOLDS(tree, &b, THREE), HOLDS(tree, &c, ONE);
  CHECK(!a.partial && !b.partial);
  spec_tree_free(&a), spec_tree_free(&b), spec_tree_free(&c);
}

static void a_fault_before_any_write_spares_the_subject(void) {
  spec_tree t, u;
  spec_list l;
  MAKE(tree, &t, "Empty"), on_buffer(&u, ONE), MAKE(list, &l, "Cons(7, Nil)");
  FAILS(spec_detach(&t, NULL, &l, &u), REW_BAD_INPUT);
  CHECK(!t.partial && !l.partial && u.partial);
  HOLDS(list, &l, "Cons(7, Nil)");
  spec_tree_free(&t), spec_list_free(&l);
}

static void atomic_undoes_a_late_fault(void) {
  spec_tree t, u;
  MAKE(tree, &t, "Node(Empty, 2, " THREE ")"), MAKE(tree, &u, ONE);
  FAILS(spec_share(&t, 1, &u, NULL), REW_BAD_INPUT);
  SAYS("no keys");
  HOLDS(tree, &t, "Node(Empty, 2, " THREE ")"), HOLDS(tree, &u, ONE);
  CHECK(!t.partial && !u.partial);
  spec_tree_free(&t), spec_tree_free(&u);
}

/* On `linked`, some scratch buffers hold the result but not the walk that delivers it. */
static void atomic_changes_no_tree_however_short_the_scratch_of_a_result(void) {
  static char memory[1 << 15], scratch[1 << 17];
  char *deep = nested(LINKED ? 400 : 6, "Node(", "Empty", ", 0, " ONE ")");
  char *whole = nested(1, "Node(" ONE ", 2, ", deep, ")");
  rew_options options = {0};
  options.buffer = memory, options.buffer_bytes = sizeof memory, options.scratch = scratch;
  for (rew_status status = REW_NO_MEMORY; status != REW_OK; options.scratch_bytes += 512) {
    spec_tree t, before, left, right;
    bool same;
    CHECK(options.scratch_bytes <= sizeof scratch);
    MAKE(tree, &t, whole), MAKE(tree, &before, whole), MAKE(tree, &left, THREE);
    OK(spec_tree_init(&right, &options));
    status = spec_shed(&t, &left, &right);
    OK(spec_tree_equal(&t, &before, &same));
    CHECK(same == (status != REW_OK) && !t.partial && !left.partial && !right.partial);
    HOLDS(tree, &left, status == REW_OK ? ONE : THREE);
    spec_tree_free(&t), spec_tree_free(&before), spec_tree_free(&left);
  }
  free(deep), free(whole);
}

MAIN(CASE(further_trees_are_results_in_their_order), CASE(at_splits_one_subtree),
     CASE(a_result_may_replace_a_tree_that_is_read_but_not_one_that_is_rewritten),
     PLANAR_CASE(a_fault_before_any_write_spares_the_subject), CASE(atomic_undoes_a_late_fault),
     PLANAR_CASE(atomic_changes_no_tree_however_short_the_scratch_of_a_result))

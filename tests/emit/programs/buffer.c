/* Everything that a tree on the caller's buffer can do. It is linked with no_allocation.c. */
#include "spec.h"

#include "check.h"

static char buffers[2][1 << 22], scratch[1 << 23];

int main(int count, char **words) {
  static int64_t keys[50000];
  spec_tree t, u;
  spec_expr e;
  bool equal;
  double depth;
  rew_options options = {
      .buffer = buffers[0], .buffer_bytes = sizeof buffers[0], .scratch = scratch, .scratch_bytes = sizeof scratch};
  CHECK(count == 2);
  OK(spec_tree_init(&t, &options));
  options.buffer = buffers[1];
  OK(spec_tree_init(&u, &options));
  OK(spec_full(16, &t));
  OK(spec_pull_up(&t));
  OK(spec_doubled(&t, &t));
  OK(spec_contains_many(&t, 50000, keys, NULL, NULL));
  OK(spec_tree_save(&t, words[1]));
  OK(spec_tree_save(&t, words[1]));
  OK(spec_tree_load(&u, words[1]));
  OK(spec_tree_equal(&t, &u, &equal));
  CHECK(equal);
  FAILS(spec_graft(&t, &t), LINKED ? REW_NO_MEMORY : REW_TOO_DEEP);
  OK(spec_tree_copy_(&t, &u));
  OK(spec_tree_shrink(&t));
  FAILS(spec_depth(2000000000, &depth), REW_TOO_DEEP);
  spec_tree_free(&u);

  OK(spec_expr_init(&e, &options));
  PARSE(expr, &e, "Add(Lit(1), Lit(0))");
  FAILS(spec_divide_all(&e, 1), REW_DIVIDE_BY_ZERO);
  OK(spec_spread(&e));
  HOLDS(expr, &e, "Add(Add(Lit(1), Lit(2)), Add(Lit(1), Add(Lit(0), Lit(1))))");
  return 0;
}

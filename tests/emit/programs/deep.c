/* Counted terms a million deep, on a small stack. What took quadratic time would not end. */
#include "internals.h"

#include "check.h"

enum { N = 1000000 };

static void positions_go_down_a_long_list(void) {
  spec_list l, copy;
  rew_pos p = REW_ROOT, middle = p;
  OK(spec_list_init(&l, NULL)), OK(spec_list_init(&copy, NULL));
  for (int i = 0; i < N; i++, p = spec_list_Cons_tail(&l, p)) {
    OK(spec_list_make_Cons(&l, p, i));
    if (i == N / 2) middle = p;
  }
  OK(spec_list_copy(&copy, &l));
  OK(spec_list_set_Cons_head(&l, middle, -1));
  int64_t i = 0;
  for (p = REW_ROOT; spec_list_kind_at(&l, p) == spec_Cons; p = spec_list_Cons_tail(&l, p), i++) {
    CHECK(spec_list_Cons_head(&l, p) == (i == N / 2 ? -1 : i));
    OK(spec_list_set_Cons_head(&l, p, 0));
  }
  for (p = REW_ROOT; spec_list_kind_at(&copy, p) == spec_Cons; p = spec_list_Cons_tail(&copy, p), i--) {
    CHECK(spec_list_Cons_head(&copy, p) == N - i);
  }
  CHECK(i == 0);
  spec_list_free(&l), spec_list_free(&copy);
}

static void make_ones(spec_list *l) {
  OK(spec_list_init(l, NULL));
  for (int i = 0; i < N; i++) OK(spec_push(l, 1));
}

static void one_cursor_reads_ahead_while_another_writes(void) {
  spec_list l;
  rew_pos slow = REW_ROOT, fast = REW_ROOT;
  make_ones(&l);
  for (int i = 0; i < N / 2; i++) {
    OK(spec_list_set_Cons_head(&l, slow, spec_list_Cons_head(&l, fast) + i));
    CHECK(spec_list_Cons_head(&l, slow) == 1 + i);
    slow = spec_list_Cons_tail(&l, slow), fast = spec_list_Cons_tail(&l, spec_list_Cons_tail(&l, fast));
  }
  CHECK(spec_list_kind_at(&l, fast) == spec_Nil);
  spec_list_free(&l);
}

static void a_count_at_the_root_is_kept_while_the_end_grows(void) {
  spec_list l;
  MAKE(list, &l, "Cons(0, Nil)");
  rew_pos end = spec_list_Cons_tail(&l, REW_ROOT);
  for (int i = 1; i <= N; i++, end = spec_list_Cons_tail(&l, end)) {
    OK(spec_push_at(&l, end, i));
    OK(spec_list_set_Cons_head(&l, REW_ROOT, i));
  }
  CHECK(spec_list_Cons_head(&l, REW_ROOT) == N && spec_list_bytes(&l) == (N + 1) * (size_t)24);
  spec_list_free(&l);
}

static void position_that_the_tree_does_not_have_is_refused(void) {
  spec_list l;
  rew_pos p = REW_ROOT, cut = p;
  uint64_t garbage = 1;
  make_ones(&l);
  for (int i = 0; i < 1000; i++, p = spec_list_Cons_tail(&l, p)) cut = i == 500 ? p : cut;
  OK(spec_list_set_Cons_head(&l, p, 2));
  OK(spec_list_make_Nil(&l, cut));
  FAILS(spec_list_set_Cons_head(&l, p, 2), REW_BAD_INPUT);
  FAILS(spec_push_at(&l, p, 2), REW_BAD_INPUT);
  for (int i = 0; i < 10000; i++) {
    garbage = garbage * 6364136223846793005u + 1442695040888963407u;
    rew_pos wrong = garbage >> i % 32 | 0x5000;
    FAILS(spec_list_make_Nil(&l, wrong), REW_BAD_INPUT);
    FAILS(spec_list_set_Cons_head(&l, wrong, 0), REW_BAD_INPUT);
    FAILS(spec_push_at(&l, wrong, 0), REW_BAD_INPUT);
    FAILS(spec_list_copy_at(&l, REW_ANY(&l), wrong), REW_BAD_INPUT);
  }
  OK(spec_list_shrink(&l));
  FAILS(spec_push_at(&l, cut, 2), REW_BAD_INPUT);
  CHECK(spec_list_bytes(&l) == 500 * 24);
  spec_list_free(&l);
}

#define RELOAD(type, to, from)                                                                         \
  do {                                                                                                 \
    size_t room = (size_t)32 * N, length;                                                              \
    char *bytes = (char *)malloc(room);                                                                \
    bool same;                                                                                         \
    OK(spec_##type##_init(to, NULL));                                                                  \
    OK(spec_##type##_encode(from, bytes, room, &length));                                              \
    OK(spec_##type##_decode(to, bytes, length));                                                       \
    OK(spec_##type##_equal(from, to, &same));                                                          \
    CHECK(same && spec_##type##_bytes(to) == spec_##type##_bytes(from));                               \
    free(bytes);                                                                                       \
  } while (0)

static void *use_a_leaning_tree(void *unused) {
  spec_tree t, u;
  spec_shelf shelf;
  spec_crate crate;
  uint64_t depth;
  size_t length;
  OK(spec_tree_init(&t, NULL)), OK(spec_shelf_init(&shelf, NULL)), OK(spec_crate_init(&crate, NULL));
  for (int i = 0; i < N; i++) OK(spec_lean(&t, 1));
  RELOAD(tree, &u, &t);
  OK(spec_tree_copy(&u, &t));
  OK(spec_tree_format(&u, NULL, 0, &length));
  CHECK(length == 5 + N * strlen("Node(, 1, Node(Empty, 1, Empty))"));
  FILE *nowhere = fopen("/dev/null", "w");
  OK(spec_tree_print(&u, nowhere));
  FAILS(spec_shelve(&t, &shelf), REW_TOO_DEEP);
  OK(spec_pack(&t, &crate));
  OK(spec_crate_measure(&crate, NULL, &depth));
  CHECK(depth == N + 3);
  spec_tree_free(&t), spec_tree_free(&u), spec_shelf_free(&shelf), spec_crate_free(&crate), fclose(nowhere);
  return unused;
}

static void *use_a_list_of_all_suffixes(void *unused) {
  spec_back b, c;
  uint64_t size;
  OK(spec_back_init(&b, NULL));
  for (int i = 0; i < N / 4; i++) OK(spec_grow(&b, i));
  RELOAD(back, &c, &b);
  OK(spec_back_measure(&c, &size, NULL));
  CHECK(size == (uint64_t)(N / 4 + 1) * (N / 4 + 2) / 2);
  spec_back_free(&b), spec_back_free(&c);
  return unused;
}

static void on_a_small_stack(void *(*run)(void *)) {
  pthread_t thread;
  pthread_attr_t attributes;
  CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, 128 << 10));
  CHECK(!pthread_create(&thread, &attributes, run, NULL) && !pthread_join(thread, NULL));
}

static void deep_term_needs_no_stack(void) { on_a_small_stack(use_a_leaning_tree); }
static void deep_sharing_needs_no_stack(void) { on_a_small_stack(use_a_list_of_all_suffixes); }

MAIN(CASE(positions_go_down_a_long_list), CASE(one_cursor_reads_ahead_while_another_writes),
     CASE(a_count_at_the_root_is_kept_while_the_end_grows), CASE(position_that_the_tree_does_not_have_is_refused),
     CASE(deep_term_needs_no_stack), CASE(deep_sharing_needs_no_stack))

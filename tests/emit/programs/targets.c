/* The public functions of targets.rew, on any system that has a C library. Files go in the current folder. */
#ifdef _WIN32
#include <windows.h>
#endif
#include "spec.h"

#include "check.h"

#include <errno.h>

#define DOC "Row([Word(\"a\\r\\n\\u001aé\"), Number(0.1), Number(-1e+300), Pair(Blank, Number(inf))])"

static void layouts_and_text(void) {
  spec_tree t;
  spec_list xs;
  spec_doc d;
  int64_t sum;
  MAKE(tree, &t, "Node(Node(Empty, -9223372036854775808, Empty), 2, Empty)");
  OK(spec_rotate(&t));
  HOLDS(tree, &t, "Node(Empty, -9223372036854775808, Node(Empty, 2, Empty))");
  OK(spec_full(20, &t));
  OK(spec_rotate(&t));
  OK(spec_total(&t, &sum));
  CHECK(sum == (1 << 21) - 22);
  MAKE(list, &xs, "Cons(1, Nil)");
  OK(spec_add(&xs, 2));
  HOLDS(list, &xs, "Cons(2, Cons(1, Nil))");
  MAKE(doc, &d, DOC);
  HOLDS(doc, &d, DOC);
  OK(spec_origin(0, &d));
  HOLDS(doc, &d, "Pair(Number(0.5), Blank)");
  OK(spec_origin(1, &d));
  HOLDS(doc, &d, "Row([Word(\"é\"), Blank])");
  spec_tree_free(&t), spec_list_free(&xs), spec_doc_free(&d);
}

static void faults(void) {
  const int64_t xs[] = {1, 2};
  spec_tree t;
  FAILS(spec_at(xs, 2, -5000000000, NULL), REW_OUT_OF_BOUNDS);
  SAYS("index -5000000000 lies outside an array of length 2");
  FAILS(spec_at(xs, 2, (int64_t)1 << 32, NULL), REW_OUT_OF_BOUNDS);
  SAME_TEXT(spec_last_fault()->function, "at");
  OK(spec_tree_init(&t, &(rew_options){.limit = 1000}));
  FAILS(spec_full(40, &t), REW_TOO_DEEP);
  SAYS("its limit is 1000 slots");
  spec_tree_free(&t);
}

static void sizes_past_32_bits(void) {
  spec_tree t;
  spec_list xs;
  spec_int_array found = {0};
  FAILS(spec_squares(((int64_t)1 << 40) + 3, &found), REW_NO_MEMORY);
  OK(spec_tree_init(&t, &(rew_options){.limit = UINT64_MAX}));
  FAILS(spec_tree_reserve(&t, 47, 0), REW_NO_MEMORY);
  OK(spec_list_init(&xs, &(rew_options){.memory_limit = 1 << 30}));
  FAILS(spec_list_reserve(&xs, 1 << 30, 1 << 30), REW_NO_MEMORY);
  OK(spec_insert(&t, 1));
  spec_tree_free(&t), spec_list_free(&xs), spec_int_array_free(&found);
}

static void memory_limit(void) {
  enum { MANY = 1 << 18 };
  static int64_t keys[MANY];
  static double numbers[MANY];
  const rew_options options = {.memory_limit = 1 << 20};
  spec_tree t;
  spec_list xs;
  spec_doc d;
  size_t done;
  OK(spec_tree_init(&t, &options)), OK(spec_list_init(&xs, &options)), OK(spec_doc_init(&d, &options));
  FAILS(spec_full(22, &t), REW_NO_MEMORY);
  SAYS("memory limit of 1048576 bytes");
  FAILS(spec_add_many(&xs, MANY, keys, &done), REW_NO_MEMORY);
  CHECK(done > 10000 && !xs.partial);
  FAILS(spec_grow_many(&d, MANY, numbers, &done), REW_NO_MEMORY);
  CHECK(done > 10000 && !d.partial);
  spec_tree_free(&t), spec_list_free(&xs), spec_doc_free(&d);
}

static void stack(void) {
  int64_t result;
  OK(spec_nest(200, &result));
  CHECK(result == 200);
  FAILS(spec_nest(INT64_MAX, &result), REW_TOO_DEEP);
  FAILS(spec_mix(INT64_MAX, 3, 5, 7, 9, 11, 13, 15, &result), REW_TOO_DEEP);
}

static void nodes_and_networks(void) {
  const int64_t xs[] = {5, 3, 8};
  int64_t sums[3];
  spec_remember s;
  spec_int_array found = {0};
  OK(spec_remember_init(&s, NULL));
  OK(spec_remember_run(&s, 3, xs, sums, NULL));
  CHECK(sums[0] == 0 && sums[1] == 5 && sums[2] == 8);
  OK(spec_totals(16, &found));
  CHECK(found.length == 16 && found.data[15] == (1 << 16) - 17);
  spec_remember_free(&s), spec_int_array_free(&found);
}

/* Another system has written the first file, and will read the last. */
static void files(void) {
  spec_doc d;
  OK(spec_doc_init(&d, NULL));
  FAILS(spec_doc_load(&d, "missing"), REW_IO_ERROR);
  CHECK(spec_last_fault()->error_number == ENOENT);
  FAILS(spec_doc_save(&d, "missing/tree"), REW_IO_ERROR);
  FAILS(spec_doc_save(&d, "dossier é"), REW_IO_ERROR);
  OK(spec_doc_save(&d, "dossier é/木🌳.tree"));
  OK(spec_doc_load(&d, "dossier é/given.tree"));
  HOLDS(doc, &d, DOC);
  OK(spec_doc_save(&d, "dossier é/木🌳.tree"));
#ifdef _WIN32
  OK(spec_doc_save(&d, "dossier é\\木🌳.tree"));
  OK(spec_doc_save(&d, "NUL"));
  FAILS(spec_doc_save(&d, "\xff"), REW_IO_ERROR);
#endif
  spec_doc_free(&d);
}

int main(void) {
  layouts_and_text(), faults(), sizes_past_32_bits(), memory_limit(), stack(), nodes_and_networks(), files();
  return 0;
}

/* Fails each allocation of an operation in turn. The sanitizer finds what leaks, and the pool is counted. */
static long made, first_refused, refused;

static int refuse(void) {
  long number = __atomic_fetch_add(&made, 1, __ATOMIC_RELAXED);
  return number >= first_refused && number - first_refused < refused;
}

#define REW_ALLOCATION_FAILS() refuse()
#include "internals.h"

#include "check.h"

static const char *const start = "Add(Add(Lit(1), Add(Lit(2), Lit(3))), Lit(4))";
static char wanted[1 << 16], found[1 << 16];
static spec_expr other;

typedef rew_status operation(spec_expr *);

static void check_no_node_is_lost(const spec_expr *e) {
  uint64_t size, stored = 0;
  OK(spec_expr_measure(e, &size, NULL));
  for (uint64_t slot = 0; slot < e->rew.slots; slot++)
    stored += rew_slot_tag(e->rew.store, &e->rew, slot) != 0;
  CHECK(COUNTED || stored == size);
#if LINKED
  CHECK(rew_pool_live(&e->rew) == size);
#endif
}

/* Refuses `count` allocations from each one on, and says how many runs failed. */
static int fail_in_turn(operation *run, bool atomic, const rew_options *options, long count) {
  int failures = 0;
  for (long turn = -1;; turn++) {
    spec_expr e;
    OK(spec_expr_init(&e, options));
    PARSE(expr, &e, start);
#if COUNTED
    rew_shrink_heap();
#endif
    made = 0, first_refused = turn, refused = turn < 0 ? 0 : count;
    rew_status status = run(&e);
    bool reached = made > turn;
    refused = 0;
    OK(spec_expr_format(&e, turn < 0 ? wanted : found, sizeof found, NULL));
    check_no_node_is_lost(&e);
    if (turn >= 0 && status != REW_OK) {
      FAILS(status, REW_NO_MEMORY);
      CHECK(reached && (e.partial ? !atomic : strcmp(found, start) == 0));
      failures++;
    } else {
      OK(status);
      CHECK(!e.partial && (turn < 0 || strcmp(found, wanted) == 0));
    }
    spec_expr_free(&e);
    if (!reached) return failures;
  }
}

static void on_the_heap_and_on_a_buffer(operation *run, bool atomic) {
  static char buffer[1 << 16], scratch[1 << 20];
  rew_options options = {
      .buffer = buffer, .buffer_bytes = sizeof buffer, .scratch = scratch, .scratch_bytes = sizeof scratch};
  char *text = nested(9, "Add(Lit(7), ", "Lit(8)", ")");
  MAKE(expr, &other, text);
  CHECK(fail_in_turn(run, atomic, NULL, 1) + fail_in_turn(run, atomic, NULL, 1000000) > 0);
  if (!COUNTED) {
    fail_in_turn(run, atomic, &options, 1);
    CHECK(rew_arena_take((rew_arena *)(void *)(scratch + (0 - (uintptr_t)scratch) % 16), sizeof scratch - 64));
  }
  spec_expr_free(&other);
  free(text);
}

static rew_status parse(spec_expr *e) {
  OK(spec_expr_format(&other, shown, sizeof shown, NULL));
  return spec_expr_parse(e, shown, strlen(shown));
}

static rew_status load(spec_expr *e) {
  const char *path = getenv("FILE");
  OK(spec_expr_save(&other, path));
  return spec_expr_load(e, path);
}

static rew_status copy(spec_expr *e) { return spec_expr_copy(e, &other); }
static rew_status take_subterm(spec_expr *e) {
  return spec_expr_copy_at(e, REW_ANY(e), spec_expr_Add_0(e, 0));
}
static rew_status reserve(spec_expr *e) { return spec_expr_reserve(e, 9, 0); }
static rew_status compare(spec_expr *e) { return spec_grows_to(e, &other, NULL); }

static void parsing(void) { on_the_heap_and_on_a_buffer(parse, true); }
static void loading(void) { on_the_heap_and_on_a_buffer(load, true); }
static void copying(void) { on_the_heap_and_on_a_buffer(copy, true); }
static void taking_a_subterm(void) { on_the_heap_and_on_a_buffer(take_subterm, true); }
static void reserving(void) { on_the_heap_and_on_a_buffer(reserve, true); }
static void shrinking(void) { on_the_heap_and_on_a_buffer(spec_expr_shrink, true); }
static void reading_with_scratch(void) { on_the_heap_and_on_a_buffer(compare, true); }
static void rewriting(void) { on_the_heap_and_on_a_buffer(spec_spread, false); }
static void rewriting_atomically(void) { on_the_heap_and_on_a_buffer(spec_spread_all, true); }

/* These walks outgrow their first stack. */
static void walking_a_deep_term(void) {
  char *text = nested(LINKED ? 1000 : COUNTED ? 200 : 12, "Add(", "Lit(1)", ", Lit(2))");
  int failures = 0;
  MAKE(expr, &other, text);
  for (long turn = 0, reached = 1; reached; turn++) {
    spec_expr e;
    bool equal = false;
    size_t length = 0;
    OK(spec_expr_init(&e, NULL));
    made = 0, first_refused = turn, refused = 1;
    rew_status status = spec_expr_parse(&e, text, strlen(text));
    if (status == REW_OK) status = spec_expr_shrink(&e);
    if (status == REW_OK) status = spec_expr_encode(&e, found, sizeof found, &length);
    if (status == REW_OK) status = spec_expr_decode(&e, found, length);
    if (status == REW_OK) status = spec_expr_equal(&e, &other, &equal);
    if (status == REW_OK) status = spec_expr_format(&e, found, sizeof found, NULL);
    reached = made > turn;
    refused = 0;
    failures += status == REW_NO_MEMORY;
    CHECK(status == REW_OK ? equal && strcmp(found, text) == 0 : status == REW_NO_MEMORY && reached);
    CHECK(!e.rew.set || (spec_expr_equal(&e, &other, &equal) == REW_OK && equal));
    spec_expr_free(&e);
  }
  CHECK(failures >= (LINKED ? 12 : 1));
  spec_expr_free(&other);
  free(text);
}

static void steady_size_allocates_nothing(void) {
  spec_list l;
  spec_tree t;
  MAKE(tree, &t, "Node(Empty, 1, Node(Empty, 2, Node(Empty, 3, Empty)))");
  MAKE(list, &l, "Cons(1, Nil)");
  OK(spec_insert(&t, 4));
  made = 0;
  for (int64_t key = 5; key < 100000; key++) {
    OK(spec_pull_up(&t));
    OK(spec_insert(&t, key));
    OK(spec_list_make_Cons(&l, REW_ROOT, key));
  }
  CHECK(made == 0);
  spec_tree_free(&t), spec_list_free(&l);
}

MAIN(CASE(parsing), CASE(loading), PLANAR_CASE(copying), PLANAR_CASE(taking_a_subterm), PLANAR_CASE(reserving), PLANAR_CASE(shrinking),
     CASE(reading_with_scratch), CASE(rewriting), CASE(rewriting_atomically),
     CASE(walking_a_deep_term),
     PLANAR_CASE(steady_size_allocates_nothing))

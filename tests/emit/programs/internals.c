/* The parts of the runtime that only hosts and compiled functions reach: tables, repair, the pool, scratch.
 */
#include "internals.h"

#include "check.h"

static uint64_t seed = 1;

static unsigned below(uint64_t bound) {
  seed = seed * 6364136223846793005u + 1442695040888963407u;
  return (unsigned)((seed >> 33) % bound);
}

static void node_table_round_trip(void) {
  const char *text = "Node(Node(Empty, 1, Empty), 2, Empty)";
  int32_t constructors[5];
  int64_t children[10], keys[5] = {0};
  void *planes[] = {keys};
  rew_table table = {5, constructors, children, planes};
  spec_tree t;
  MAKE(tree, &t, text);
  OK(rew_tree_to_table(&t.rew, REW_ROOT, &table));
  CHECK(memcmp(constructors, (int32_t[]){1, 1, 0, 0, 0}, sizeof constructors) == 0);
  CHECK(memcmp(children, (int64_t[]){1, 4, 2, 3, -1, -1, -1, -1, -1, -1}, sizeof children) == 0);
  CHECK(memcmp(keys, (int64_t[]){2, 1, 0, 0, 0}, sizeof keys) == 0);
  OK(rew_tree_from_table(&t.rew, &table, 1));
  HOLDS(tree, &t, "Node(Empty, 1, Empty)");
  OK(rew_tree_from_table(&t.rew, &table, 0));
  HOLDS(tree, &t, text);
  table.rows = 4;
  FAILS(rew_tree_to_table(&t.rew, REW_ROOT, &table), REW_BAD_INPUT);
  spec_tree_free(&t);
}

static void refuse_table(rew_tree *t, size_t rows, int32_t *constructors, int64_t *children,
                         const char *words) {
  uint8_t nines[] = {9, 9, 9};
  void *planes[8] = {t->store->planes[0].bytes == 1 ? nines : NULL};
  rew_table table = {rows, constructors, children, planes};
  FAILS(rew_tree_from_table(t, &table, 0), REW_BAD_INPUT);
  SAYS(words);
}

static void faulty_node_tables_are_refused(void) {
  spec_tree t;
  spec_rose r;
  spec_hand h;
  MAKE(tree, &t, "Node(Empty, 5, Empty)");
  refuse_table(&t.rew, 2, (int32_t[]){1, 0}, (int64_t[]){1, 0, -1, -1}, "row 0 is reached twice");
  refuse_table(&t.rew, 2, (int32_t[]){1, 0}, (int64_t[]){1, 1, -1, -1}, "row 1 is reached twice");
  refuse_table(&t.rew, 2, (int32_t[]){1, 0}, (int64_t[]){1, 2, -1, -1}, "child 1 of `Node` is 2");
  refuse_table(&t.rew, 1, (int32_t[]){0}, (int64_t[]){0, -1}, "child 0 of `Empty` is 0, but must be -1");
  refuse_table(&t.rew, 1, (int32_t[]){2}, (int64_t[]){-1, -1}, "there is no constructor 2");
  refuse_table(&t.rew, 0, NULL, NULL, "no row 0");
  HOLDS(tree, &t, "Node(Empty, 5, Empty)");
  OK(spec_rose_init(&r, NULL));
  refuse_table(&r.rew, 1, (int32_t[]){1}, (int64_t[]){-1, -1},
               "expected a constructor of `rose`, found `Nil`");
  OK(spec_hand_init(&h, NULL));
  refuse_table(&h.rew, 2, (int32_t[]){1, 0}, (int64_t[]){1, -1}, "a field of `Card` is no value of its type");
  spec_tree_free(&t), spec_rose_free(&r), spec_hand_free(&h);
}

/* Nodes of any tag, holes too, wherever there is room for them. */
static void scribble(rew_tree *t, rew_pos p, unsigned depth) {
  uint64_t slot;
  unsigned tag = below(t->store->hole + 1);
  if (!tag || !depth || t->store->layout->put(t, p, tag, &slot) != REW_OK) return;
  for (uint32_t i = 0; i < t->store->arity; i++) scribble(t, rew_slot_child(t->store, slot, i), depth - 1);
}

/* The term reads back as itself, and every stored node is part of it. */
static void check_well_formed(rew_tree *t) {
  static char text[1 << 16];
  size_t length;
  rew_extent extent;
  uint64_t stored = 0;
  OK(rew_extent_of(t, REW_ROOT, &extent));
  for (uint64_t slot = 0; slot < t->slots; slot++) stored += rew_slot_tag(t->store, t, slot) != 0;
  CHECK(stored == extent.nodes);
#if LINKED
  CHECK(rew_pool_live(t) == stored);
#endif
  OK(rew_tree_format(t, text, sizeof text, &length));
  OK(rew_tree_parse(t, text, length));
}

static void any_wreck_is_repaired_even_without_room(void) {
  for (int round = 0; round < 4000; round++) {
    rew_options options = {.limit = round % 4 < 2 ? 0 : 1 + below(15)};
    spec_expr e;
    spec_rose r;
    OK(spec_expr_init(&e, &options));
    OK(spec_rose_init(&r, &options));
    rew_tree *t = round % 2 ? &e.rew : &r.rew;
    scribble(t, REW_ROOT, 6);
    if (LINKED && t->slots > 1) { /* A node is lost, or shared, or its own ancestor. */
      rew_links(t->store, t)[2 + below(2 * (t->slots - 1))] = below(t->slots);
    }
    rew_repair(t);
    CHECK(t->partial && t->set);
    check_well_formed(t);
    spec_expr_free(&e), spec_rose_free(&r);
  }
}

static void repair_keeps_what_is_sound(void) {
  spec_expr e;
  MAKE(expr, &e, "Add(Add(Lit(1), Lit(2)), Add(Lit(3), Lit(4)))");
  const rew_store *store = e.rew.store;
  rew_pos left = spec_expr_Add_0(&e, REW_ROOT), right = spec_expr_Add_1(&e, REW_ROOT);
  store->layout->drop(&e.rew, spec_expr_Add_1(&e, right));
  rew_slot_set_tag(store, &e.rew, rew_slot(store, &e.rew, left), store->hole);
  rew_repair(&e.rew);
  HOLDS(expr, &e, "Add(Lit(0.0), Add(Lit(3.0), Lit(0.0)))");
  spec_expr_free(&e);
}

static void scratch_blocks_never_overlap_and_all_come_back(void) {
  static char buffer[4099];
  rew_arena *arena = rew_arena_open(buffer + 3, sizeof buffer - 3);
  char *blocks[16] = {NULL};
  size_t sizes[16] = {0};
  for (int round = 0; round < 20016; round++) {
    unsigned i = round < 20000 ? below(16) : (unsigned)round - 20000;
    for (size_t k = 0; blocks[i] && k < sizes[i]; k++) CHECK(blocks[i][k] == (char)i);
    if (blocks[i]) rew_arena_give(arena, blocks[i]);
    blocks[i] = round < 20000 ? (char *)rew_arena_take(arena, sizes[i] = below(600)) : NULL;
    if (blocks[i]) memset(blocks[i], (int)i, sizes[i]);
  }
  CHECK(!rew_arena_take(arena, sizeof buffer) && rew_arena_take(arena, sizeof buffer - 64));
}

MAIN(CASE(node_table_round_trip), CASE(faulty_node_tables_are_refused),
     PLANAR_CASE(any_wreck_is_repaired_even_without_room), PLANAR_CASE(repair_keeps_what_is_sound),
     CASE(scratch_blocks_never_overlap_and_all_come_back))

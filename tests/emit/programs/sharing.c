/* Counted trees that share nodes: no write shows in another place, and no walk unfolds them. */
static long made, first_refused, refused;
#define REW_ALLOCATION_FAILS() (made++ >= first_refused && made - first_refused <= refused)
#include "internals.h"

#include "check.h"

#define ONE "Node(Empty, 1, Empty)"
#define THREE "Node(Empty, 3, Empty)"
#define ALL "Node(" ONE ", 2, " THREE ")"
#define LEFT(t, p) spec_tree_Node_left(t, p)
#define RIGHT(t, p) spec_tree_Node_right(t, p)
#define COPY(type, t, from) (OK(spec_##type##_init(t, NULL)), OK(spec_##type##_copy(t, from)))
#define FULL(t, layers) (OK(spec_tree_init(t, NULL)), OK(spec_full(layers, t)))

static char file[1 << 16], other_file[1 << 16];

static bool equal(const spec_tree *t, const spec_tree *u) {
  bool by_interface, by_operator;
  OK(spec_tree_equal(t, u, &by_interface));
  OK(spec_same(t, u, &by_operator));
  CHECK(by_interface == by_operator);
  return by_operator;
}

typedef rew_status change(spec_tree *t, rew_pos p);

static rew_status set_key(spec_tree *t, rew_pos p) { return spec_tree_set_Node_key(t, p, 9); }
static rew_status make_leaf(spec_tree *t, rew_pos p) { return spec_tree_make_Empty(t, p); }
static rew_status make_node(spec_tree *t, rew_pos p) { return spec_tree_make_Node(t, p, 9); }
static rew_status insert(spec_tree *t, rew_pos p) { return spec_insert_at(t, p, 9); }
static rew_status divide(spec_tree *t, rew_pos p) { return spec_divide_at(t, p, 9); }
static rew_status divide_all(spec_tree *t, rew_pos p) { return spec_divide_all_at(t, p, 9); }
static rew_status graft_itself(spec_tree *t, rew_pos p) { return spec_graft_at(t, p, t); }

static const struct {
  change *run;
  const char *makes; /* of ONE */
} changes[] = {
    {set_key, "Node(Empty, 9, Empty)"}, {make_leaf, "Empty"},
    {make_node, "Node(Empty, 9, Empty)"}, {insert, "Node(Empty, 1, Node(Empty, 9, Empty))"},
    {divide, "Node(Empty, 9, Empty)"}, {divide_all, "Node(Empty, 9, Empty)"},
};

enum { CHANGES = sizeof changes / sizeof *changes };

static void no_write_changes_a_copy_or_its_original(void) {
  for (int round = 0; round < 2 * CHANGES; round++) {
    spec_tree t[2], *written = &t[round % 2];
    char wanted[200];
    MAKE(tree, &t[0], ALL);
    rew_pos taken_before = LEFT(&t[0], REW_ROOT);
    COPY(tree, &t[1], &t[0]);
    OK(changes[round / 2].run(written, taken_before));
    sprintf(wanted, "Node(%s, 2, " THREE ")", changes[round / 2].makes);
    HOLDS(tree, written, wanted), HOLDS(tree, &t[1 - round % 2], ALL);
    spec_tree_free(&t[0]), spec_tree_free(&t[1]);
  }
}

static void no_write_changes_another_place_of_the_same_tree(void) {
  for (int i = 0; i < CHANGES; i++) {
    spec_tree t, part;
    char wanted[200];
    FULL(&t, 3), OK(spec_tree_init(&part, NULL));
    if (i % 2) OK(spec_tree_copy_at(&part, REW_ANY(&t), RIGHT(&t, REW_ROOT)));
    OK(changes[i].run(&t, LEFT(&t, RIGHT(&t, REW_ROOT))));
    sprintf(wanted, "Node(Node(" ONE ", 2, " ONE "), 3, Node(%s, 2, " ONE "))", changes[i].makes);
    HOLDS(tree, &t, wanted), HOLDS(tree, &part, i % 2 ? "Node(" ONE ", 2, " ONE ")" : "Empty");
    spec_tree_free(&t), spec_tree_free(&part);
  }
}

static void tree_that_is_read_and_rewritten_is_read_as_it_was(void) {
  spec_tree t, copy;
  MAKE(tree, &t, ALL), COPY(tree, &copy, &t);
  OK(graft_itself(&t, RIGHT(&t, REW_ROOT)));
  OK(set_key(&t, LEFT(&t, REW_ROOT)));
  HOLDS(tree, &t, "Node(Node(Empty, 9, Empty), 2, Node(" ALL ", 3, Empty))"), HOLDS(tree, &copy, ALL);
  spec_tree_free(&t), spec_tree_free(&copy);
}

static void fault_spares_the_copy_and_atomic_spares_both(void) {
  const char *text = "Node(" THREE ", 2, Node(Empty, 0, Empty))";
  spec_tree t, copy;
  MAKE(tree, &t, text), COPY(tree, &copy, &t);
  FAILS(divide_all(&t, REW_ROOT), REW_DIVIDE_BY_ZERO);
  HOLDS(tree, &t, text);
  FAILS(divide(&t, REW_ROOT), REW_DIVIDE_BY_ZERO);
  HOLDS(tree, &copy, text);
  CHECK(t.partial && !copy.partial);
  spec_tree_free(&t), spec_tree_free(&copy);
}

static void buffer_is_refused_and_limit_does_not_apply(void) {
  spec_tree t;
  FAILS(spec_tree_init(&t, &(rew_options){.buffer = file, .buffer_bytes = sizeof file}), REW_BAD_INPUT);
  SAYS("cannot be kept in a buffer");
  spec_tree_free(&t);
  CHECK(spec_tree_bytes_for(2, 3) == SIZE_MAX);
  OK(spec_tree_init(&t, &(rew_options){.limit = 1}));
  OK(spec_tree_reserve(&t, UINT64_MAX, 0));
  PARSE(tree, &t, ALL);
  spec_tree_free(&t);
}

static void terms_are_equal_however_they_share(void) {
  spec_tree t, u, v;
  FULL(&t, 200), FULL(&u, 0), FULL(&v, 0);
  OK(spec_braids(200, &u, &v));
  CHECK(equal(&t, &u) && equal(&u, &v) && equal(&t, &t));
  rew_pos p = REW_ROOT;
  for (int layer = 1; layer < 200; layer++) p = layer % 3 ? RIGHT(&v, p) : LEFT(&v, p);
  OK(set_key(&v, p));
  CHECK(!equal(&t, &v) && !equal(&v, &u));
  OK(spec_tree_set_Node_key(&v, p, 1));
  CHECK(equal(&v, &t));
  spec_tree_free(&t), spec_tree_free(&u), spec_tree_free(&v);
}

static void shared_nan_equals_nothing(void) {
  spec_expr e, copy;
  bool same;
  OK(spec_expr_init(&e, NULL)), OK(spec_sums(100, 0.5, &e));
  OK(spec_expr_equal(&e, &e, &same));
  CHECK(same);
  rew_pos p = REW_ROOT;
  while (spec_expr_kind_at(&e, p) == spec_Add) p = spec_expr_Add_1(&e, p);
  OK(spec_expr_set_Lit_value(&e, p, strtod("nan", NULL)));
  COPY(expr, &copy, &e);
  OK(spec_expr_equal(&e, &copy, &same));
  CHECK(!same);
  spec_expr_free(&e), spec_expr_free(&copy);
}

#define EQUAL(type, one, other, wanted)                                                                \
  do {                                                                                                 \
    spec_##type a, b;                                                                                  \
    bool same;                                                                                         \
    MAKE(type, &a, one), MAKE(type, &b, other);                                                        \
    CHECK(spec_##type##_equal(&a, &b, &same) == REW_OK && same == wanted);                             \
    spec_##type##_free(&a), spec_##type##_free(&b);                                                    \
  } while (0)

static void every_field_is_compared_as_its_type_is(void) {
  EQUAL(list, "Cons(1, Cons(1000000, Nil))", "Cons(1, Cons(2000000, Nil))", false);
  EQUAL(list, "Cons(1, Cons(2, Nil))", "Cons(1, Nil)", false);
  EQUAL(mixed, "Mixed(1, Lit(0.0), Cons(2, Nil), Plain)", "Mixed(1, Lit(-0.0), Cons(2, Nil), Plain)", true);
  EQUAL(mixed, "Mixed(1, Lit(0.0), Cons(2, Nil), Plain)", "Mixed(2, Lit(0.0), Cons(2, Nil), Plain)", false);
  EQUAL(mixed, "Mixed(1, Lit(0.0), Cons(2, Nil), Plain)", "Mixed(1, Lit(0.0), Cons(3, Nil), Plain)", false);
  EQUAL(mixed, "Mixed(1, Lit(0.0), Nil, Plain)", "Mixed(1, Add(Lit(0), Lit(0)), Nil, Plain)", false);
}

static void measures_are_those_of_the_unfolded_term_and_saturate(void) {
  spec_tree t;
  uint64_t size, depth;
  FULL(&t, 50);
  OK(spec_tree_measure(&t, &size, &depth));
  CHECK(size == ((uint64_t)1 << 51) - 1 && depth == 51 && spec_tree_bytes(&t) == 50 * 32);
  OK(spec_full(300, &t)), OK(spec_lean(&t, 0));
  OK(spec_tree_measure(&t, &size, &depth));
  CHECK(size == UINT64_MAX && depth == 302 && spec_tree_bytes(&t) == 302 * 32);
  spec_tree_free(&t);
}

static bool take_three(void *calls, const char *bytes, size_t count) {
  return (void)bytes, (void)count, ++*(int *)calls <= 3;
}

static void printing_stops_and_format_knows_the_length(void) {
  spec_tree t;
  size_t length, wanted = strlen("Empty");
  int calls = 0;
  OK(spec_tree_init(&t, NULL));
  for (int layers = 1; layers < 58; layers++) {
    wanted = 2 * wanted + (size_t)sprintf(shown, "Node(, %d, )", layers);
    OK(spec_full(layers, &t));
    OK(spec_tree_format(&t, file, layers % 2 ? 12 : sizeof file, &length));
    CHECK(length == wanted && strlen(file) == (layers % 2 ? 11 : wanted < sizeof file ? wanted : sizeof file - 1));
  }
  CHECK(spec_last_fault()->status == REW_OK);
  OK(spec_full(200, &t));
  OK(spec_tree_format(&t, NULL, 0, &length));
  CHECK(length == SIZE_MAX);
  FAILS(rew_tree_print(&t.rew, REW_ROOT, take_three, &calls), REW_IO_ERROR);
  CHECK(calls == 4);
  int32_t constructors[4];
  int64_t children[8];
  FAILS(rew_tree_to_table(&t.rew, REW_ROOT, &(rew_table){4, constructors, children, (void *[]){NULL}}), REW_BAD_INPUT);
  spec_tree_free(&t);
}

static void file_depends_on_the_tree_alone(void) {
  spec_tree t, part, loaded;
  size_t length, later;
  FULL(&part, 0), FULL(&loaded, 0);
  for (int version = 1; version <= 2; version++) {
    MAKE(tree, &t, ALL);
    if (version == 2) OK(spec_full(100, &part)), OK(spec_graft(&t, &part)), OK(spec_full(0, &part));
    OK(spec_tree_encode(&t, file, sizeof file, &length));
    OK(spec_tree_copy_at(&part, REW_ANY(&t), LEFT(&t, REW_ROOT)));
    OK(spec_tree_encode(&t, other_file, sizeof file, &later));
    CHECK(file[8] == version && later == length && !memcmp(file, other_file, length));
    OK(spec_tree_decode(&loaded, file, length));
    CHECK(equal(&loaded, &t) && spec_tree_bytes(&loaded) == spec_tree_bytes(&t));
    spec_tree_free(&t);
  }
  spec_tree_free(&part), spec_tree_free(&loaded);
}

static void other_layouts_refuse_what_they_cannot_unfold(void) {
  spec_tree t;
  spec_shelf shelf;
  spec_crate crate;
  rew_options options = {.memory_limit = 1 << 24};
  FULL(&t, 2), OK(spec_shelf_init(&shelf, &options)), OK(spec_crate_init(&crate, &options));
  OK(spec_shelve(&t, &shelf)), OK(spec_pack(&t, &crate));
  for (int layers = 25; layers <= 100; layers *= 2) {
    OK(spec_full(layers, &t));
    FAILS(spec_shelve(&t, &shelf), layers == 25 ? REW_NO_MEMORY : REW_TOO_DEEP);
    SAYS("@layout(counted)");
    FAILS(spec_pack(&t, &crate), REW_NO_MEMORY);
    SAYS(layers == 25 ? "33554431 nodes in 25 layers, which in the linked layout is past the memory limit" : "slots");
  }
  HOLDS(shelf, &shelf, "Shelf(Node(" ONE ", 2, " ONE "))"), HOLDS(crate, &crate, "Crate(Node(" ONE ", 2, " ONE "))");
  spec_tree_free(&t), spec_shelf_free(&shelf), spec_crate_free(&crate);
}

static void rope_is_split_along_one_path(void) {
  spec_rope r, whole, rest;
  int64_t at = 123456789012345, found;
  MAKE(rope, &r, "Text(0, 10)"), MAKE(rope, &rest, "Text(0, 0)");
  for (int i = 0; i < 50; i++) OK(spec_join(&r, &r, &r));
  COPY(rope, &whole, &r);
  OK(spec_split(&r, at, &rest));
  CHECK(spec_length(&r, &found) == REW_OK && found == at);
  CHECK(spec_length(&rest, &found) == REW_OK && found == ((int64_t)10 << 50) - at);
  CHECK(spec_letter(&rest, 0, &found) == REW_OK && found == 5);
  FAILS(spec_rope_set_Text_from(&r, REW_ROOT, 1), REW_BAD_INPUT);
  CHECK(spec_length(&whole, &found) == REW_OK && found == (int64_t)10 << 50 && spec_rope_bytes(&rest) < 200 * 32);
  spec_rope_free(&r), spec_rope_free(&whole), spec_rope_free(&rest);
}

/* A count is set as if so many owners were elsewhere, and is then put right. */
static void counts_neither_overflow_nor_free_early(void) {
  const int32_t counts[] = {INT32_MAX - 2, (1 << 30) - 2, REW_STICKY + 2, REW_IMMORTAL + 2};
  for (int i = 0; i < 4; i++) {
    spec_tree t, part, copies[4];
    MAKE(tree, &t, ALL), FULL(&part, 0);
    if (counts[i] < 0) OK(spec_tree_copy(&part, &t)), OK(spec_full(0, &part));
    rew_link node = t.rew.root;
    node->count = counts[i];
    for (int n = 0; n < 4; n++) OK(spec_graft(&t, &t));
    for (int n = 0; n < 4; n++) COPY(tree, &copies[n], &t);
    for (int n = 0; n < 4; n++) OK(divide(&copies[n], REW_ROOT)), spec_tree_free(&copies[n]);
    spec_tree_free(&t);
    part.rew.root = node;
    for (int n = 0; n < 4; n++) COPY(tree, &copies[n], &part);
    for (int n = 0; n < 4; n++) OK(set_key(&copies[n], LEFT(&part, REW_ROOT))), spec_tree_free(&copies[n]);
    HOLDS(tree, &part, ALL);
    CHECK(node->count < -(1 << 29));
    node->count = 1;
    spec_tree_free(&part);
  }
}

/* The crate is linked, and so shares nothing. It gets each write too. The copy is held against its text. */
static void deep_positions_see_every_write_and_no_copy_does(void) {
  enum { CURSORS = 6, DEEPEST = 140 };
  spec_tree t, copy, spare;
  spec_crate model;
  rew_pos ours[CURSORS][DEEPEST] = {{0}}, theirs[CURSORS][DEEPEST];
  char *text = nested(70, "Node(Empty, 1, ", "Empty", ")");
  uint64_t seed = 1;
  MAKE(tree, &spare, text), FULL(&t, 1), FULL(&copy, 0), OK(spec_crate_init(&model, NULL));
  OK(spec_tree_format(&copy, other_file, sizeof file, NULL));
  for (int round = 0; round < 6000; round++) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    int cursor = (int)(seed >> 60) % CURSORS, wanted = (int)(seed >> 40 & 0xffff) % DEEPEST, act = seed >> 33 & 63;
    if (round % 1000 == 0) {
      OK(spec_doubled(&spare, &t)), OK(spec_pack(&t, &model));
      memset(ours, 0, sizeof ours);
    }
    if (act % 4 == 0) wanted = wanted / 31 * 31;
    theirs[cursor][0] = spec_crate_Crate_0(&model, REW_ROOT);
    int depth = 0;
    for (; depth < wanted; depth++) {
      rew_pos p = ours[cursor][depth], q = theirs[cursor][depth];
      if (spec_crate_tree_kind_at(&model, q) == spec_Empty) OK(make_node(&t, p)), OK(spec_crate_make_Node(&model, q, 9));
      bool left = depth == (int[]){0, 20, 30, 31, 62, -1}[cursor];
      if (!ours[cursor][depth + 1]) ours[cursor][depth + 1] = left ? LEFT(&t, p) : RIGHT(&t, p);
      theirs[cursor][depth + 1] = left ? spec_crate_Node_left(&model, q) : spec_crate_Node_right(&model, q);
    }
    rew_pos p = ours[cursor][depth], q = theirs[cursor][depth];
    CHECK(spec_tree_kind_at(&t, p) == spec_crate_tree_kind_at(&model, q));
    if (spec_tree_kind_at(&t, p) == spec_Empty) continue;
    CHECK(spec_tree_Node_key(&t, p) == spec_crate_Node_key(&model, q));
    if (act < 6) {
      OK(spec_tree_format(&copy, file, sizeof file, NULL));
      SAME_TEXT(file, other_file);
      OK(act < 4 ? spec_tree_copy_at(&copy, REW_ANY(&t), act < 2 ? p : REW_ROOT) : spec_doubled(&t, &copy));
      OK(spec_tree_format(&copy, other_file, sizeof file, NULL));
    } else if (act < 8) {
      OK(make_leaf(&t, p)), OK(spec_crate_make_Empty(&model, q));
    } else if (act < 12) {
      OK(act < 10 ? spec_rekey_at(&t, p) : spec_rekey_all_at(&t, p));
      for (; spec_crate_tree_kind_at(&model, q) == spec_Node; q = spec_crate_Node_right(&model, q)) {
        OK(spec_crate_set_Node_key(&model, q, spec_crate_Node_key(&model, q) + 1));
      }
    } else if (act < 40) {
      OK(spec_tree_set_Node_key(&t, p, round)), OK(spec_crate_set_Node_key(&model, q, round));
    }
  }
  spec_tree_free(&t), spec_tree_free(&copy), spec_tree_free(&spare), spec_crate_free(&model), free(text);
}

enum { LAYERS = 70 };

/* Each operation is on the first tree, which shares nodes with the second and with itself. */
static rew_status copy_part(spec_tree *t, rew_pos p) { return spec_tree_copy_at(t, REW_ANY(t), p); }
static rew_status parse(spec_tree *t, rew_pos p) { return (void)p, spec_tree_parse(t, ALL, strlen(ALL)); }

static rew_status reload(spec_tree *t, rew_pos p) {
  size_t length;
  REW_TRY(spec_tree_encode(t, file, sizeof file, &length));
  return (void)p, spec_tree_decode(t, file, length);
}

static rew_status inspect(spec_tree *t, rew_pos p) {
  spec_tree u;
  bool same;
  size_t length;
  OK(spec_tree_init(&u, NULL));
  rew_status status = spec_full(LAYERS, &u);
  if (status == REW_OK && (status = spec_same(t, &u, &same)) == REW_OK) CHECK(same);
  spec_tree_free(&u);
  REW_TRY(status);
  REW_TRY(spec_tree_format(t, NULL, 0, &length));
  return (void)p, spec_tree_measure(t, NULL, NULL);
}

static void any_allocation_may_fail(void) {
  change *const runs[] = {divide, insert, graft_itself, divide_all, set_key, make_node, copy_part, parse, reload, inspect};
  for (size_t i = 0; i < 2 * sizeof runs / sizeof *runs; i++) {
    spec_tree t, copy, before, after;
    int failures = 0;
    FULL(&before, LAYERS), FULL(&after, LAYERS);
    for (long turn = -1, reached = 1; reached; turn++) {
      rew_pos p = REW_ROOT;
      FULL(&t, LAYERS), COPY(tree, &copy, &t);
      for (int layer = 0; layer < LAYERS - 3; layer++) p = LEFT(&t, p);
      rew_shrink_heap();
      made = 0, first_refused = turn, refused = turn < 0 ? 0 : i % 2 ? 1 : 1000000;
      rew_status status = runs[i / 2](&t, p);
      reached = made > turn, refused = 0;
      if (turn < 0) OK(status), OK(spec_tree_copy(&after, &t));
      if (status != REW_OK) FAILS(status, REW_NO_MEMORY), failures++;
      CHECK(t.partial ? status != REW_OK && i / 2 < 3 : equal(&t, status == REW_OK ? &after : &before));
      OK(reload(&t, p));
      CHECK(equal(&copy, &before));
      spec_tree_free(&t), spec_tree_free(&copy);
    }
    CHECK(failures || runs[i / 2] == copy_part);
    spec_tree_free(&before), spec_tree_free(&after);
  }
}

static void memory_limit_leaves_every_tree_well_formed(void) {
  spec_tree t, copy;
  uint64_t size;
  size_t length;
  FULL(&copy, 60), OK(spec_tree_init(&t, &(rew_options){.memory_limit = 50000}));
  OK(spec_tree_copy(&t, &copy));
  FAILS(divide_all(&t, REW_ROOT), REW_NO_MEMORY);
  SAYS("memory limit of 50000 bytes");
  CHECK(equal(&t, &copy) && !t.partial);
  char *text = nested(2000, "Node(Empty, 1, ", "Empty", ")");
  FAILS(spec_tree_parse(&t, text, strlen(text)), REW_NO_MEMORY);
  CHECK(equal(&t, &copy));
  FAILS(divide(&t, REW_ROOT), REW_NO_MEMORY);
  OK(spec_tree_measure(&copy, &size, NULL));
  CHECK(size == ((uint64_t)1 << 61) - 1);
  OK(spec_tree_copy(&copy, &t)), OK(spec_tree_encode(&copy, file, sizeof file, &length));
  OK(spec_tree_decode(&copy, file, length));
  spec_tree_free(&t), spec_tree_free(&copy), free(text);
}

MAIN(CASE(no_write_changes_a_copy_or_its_original), CASE(no_write_changes_another_place_of_the_same_tree),
     CASE(tree_that_is_read_and_rewritten_is_read_as_it_was), CASE(fault_spares_the_copy_and_atomic_spares_both),
     CASE(buffer_is_refused_and_limit_does_not_apply), CASE(terms_are_equal_however_they_share),
     CASE(shared_nan_equals_nothing), CASE(every_field_is_compared_as_its_type_is),
     CASE(measures_are_those_of_the_unfolded_term_and_saturate),
     CASE(printing_stops_and_format_knows_the_length), CASE(file_depends_on_the_tree_alone),
     CASE(other_layouts_refuse_what_they_cannot_unfold), CASE(rope_is_split_along_one_path),
     CASE(counts_neither_overflow_nor_free_early), CASE(deep_positions_see_every_write_and_no_copy_does),
     CASE(any_allocation_may_fail), CASE(memory_limit_leaves_every_tree_well_formed))

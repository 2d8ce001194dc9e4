/* Terms with arrays go through all that the runtime does with trees, on every layout. */
static int refusing;
#define REW_ALLOCATION_FAILS() refusing
#include "tables.h"

#include "terms.h"

#include <math.h>

static const char *const roots[] = {"bush", "grove", "doc", "[doc]", "[str]"};
enum { ROOTS = sizeof roots / sizeof *roots };

static bool equal(const rew_tree *a, const rew_tree *b) {
  bool same;
  OK(rew_tree_equal(a, REW_ROOT, b, REW_ROOT, &same));
  return same;
}

static uint64_t size_of(const rew_tree *t) {
  uint64_t size;
  OK(rew_tree_measure(t, REW_ROOT, &size, NULL));
  return size;
}

/* The position of a child, as a caller would have it. */
static rew_pos below(const rew_tree *t, rew_pos p, uint32_t child) {
  if (!t->store->counted) return rew_slot_child(t->store, rew_slot(t->store, t, p), child);
  bool vector = rew_slot_vector(t->store, rew_slot(t->store, t, p));
  return vector ? rew_tree_within(t, p, child) : rew_tree_below(t, p, child);
}

static rew_cells cells_at(const rew_tree *t, rew_pos p) {
  uint64_t slot = rew_slot(t->store, t, p);
  return rew_node_cells(t, slot, rew_slot_tag(t->store, t, slot));
}

static rew_elements field_at(const rew_tree *t, rew_pos p, const char *constructor, uint32_t part) {
  rew_cells cells = cells_at(t, p);
  return rew_elements_of(SCHEMA, SCHEMA->constructors[constructor_named(constructor)].parts + part, &cells, 0);
}

static void make(rew_tree *t, rew_pos p, const char *constructor, int64_t first) {
  rew_scalar scalars[8] = {{0}};
  scalars[0].i64 = first;
  OK(rew_tree_make(t, p, constructor_named(constructor), scalars));
}

static void terms_are_read_measured_copied_and_shrunk(void) {
  for (uint64_t seed = 0; seed < 60 * ROOTS; seed++) {
    rew_tree t, copy;
    uint64_t size, depth;
    const term *x = write_term(&t, roots[seed % ROOTS], seed, 0xff, -1);
    SAME_TEXT(read_term(&t, REW_ROOT), x->text);
    open_tree(&copy, roots[seed % ROOTS]);
    OK(rew_tree_copy(&copy, &t, REW_ROOT));
    OK(rew_tree_measure(&t, REW_ROOT, &size, &depth));
    CHECK(size == x->size && depth == x->depth);
    rew_tree_free(&t);
    OK(rew_tree_shrink(&copy));
    SAME_TEXT(read_term(&copy, REW_ROOT), x->text);
    rew_tree_free(&copy);
  }
}

/* Copies each `bush` at or below a position to a tree of its own and back, and counts the constructors. */
static uint64_t visit(rew_tree *t, rew_pos p) {
  uint32_t type = rew_place_type(t->store, t, p);
  if (type == REW_NONE) return 0;
  if (type == type_named("bush")) {
    rew_tree own, back;
    bool same;
    open_tree(&own, "bush");
    OK(rew_tree_copy(&own, t, p));
    OK(rew_copy_beside(t, &back, t->store, &own, REW_ROOT));
    SAME_TEXT(read_term(&own, REW_ROOT), read_term(t, p));
    SAME_TEXT(read_term(&back, REW_ROOT), read_term(t, p));
    OK(rew_tree_equal(&own, REW_ROOT, t, p, &same));
    CHECK(same);
    rew_tree_free(&own), rew_tree_free(&back);
  }
  uint64_t size = !SCHEMA->types[type].array;
  uint32_t tried = !size ? 9 : rew_slot_tag(t->store, t, rew_slot(t->store, t, p)) ? t->store->arity : 0;
  for (uint32_t i = 0; i < tried; i++) size += visit(t, below(t, p, i));
  return size;
}

static void just_the_live_children_have_positions_and_cross_stores(void) {
  for (uint64_t seed = 0; seed < 30 * ROOTS; seed++) {
    rew_tree t;
    const term *x = write_term(&t, roots[seed % ROOTS], seed, 0xff, -1);
    CHECK(visit(&t, REW_ROOT) == x->size);
    rew_tree_free(&t);
  }
}

static void terms_are_equal_whatever_their_unused_bytes_hold(void) {
  static term first;
  for (uint64_t seed = 0; seed < 20 * ROOTS; seed++) {
    rew_tree t, u;
    first = *write_term(&t, roots[seed % ROOTS], seed, 0, -1);
    for (long odd = -1; odd < first.choices; odd += 1 + odd / 8) {
      const term *other = write_term(&u, roots[seed % ROOTS], seed, 0xff, odd);
      CHECK(equal(&t, &u) == !strcmp(first.text, other->text) && equal(&t, &u) == equal(&u, &t));
      rew_tree_free(&u);
    }
    rew_tree_free(&t);
  }
}

static void floats_in_arrays_compare_as_numbers(void) {
  double values[][3] = {{1, 2, 0.0}, {1, 2, -0.0}, {1, 2, NAN}};
  rew_tree t[3];
  for (int i = 0; i < 3; i++) {
    rew_scalar scalars[1];
    scalars[0].ptr = values[i];
    open_tree(&t[i], "grove");
    OK(rew_tree_make(&t[i], REW_ROOT, constructor_named("Grove"), scalars));
  }
  CHECK(equal(&t[0], &t[1]) && !equal(&t[0], &t[2]) && !equal(&t[2], &t[2]));
  for (int i = 0; i < 3; i++) rew_tree_free(&t[i]);
}

typedef struct kids {
  uint32_t length;
  struct {
    float weight;
    uint32_t length;
  } items[2];
} kids;

static rew_status make_fork(rew_tree *t, kids *given) {
  rew_scalar scalars[5] = {{0}};
  scalars[1].ptr = given;
  return rew_tree_make(t, REW_ROOT, constructor_named("Fork"), scalars);
}

static void a_made_node_has_the_smallest_children_within_its_lengths(void) {
  rew_tree t;
  open_tree(&t, "bush");
  make(&t, REW_ROOT, "Pair", 0);
  SAME_TEXT(read_term(&t, REW_ROOT), "2 0 0 0 0 ");
  OK(make_fork(&t, NULL));
  SAME_TEXT(read_term(&t, REW_ROOT), "1 0 0 0 ");
  OK(make_fork(&t, &(kids){2, {{0, 0}, {0, 1}}}));
  FAILS(make_fork(&t, &(kids){3, {{0, 0}, {0, 0}}}), REW_BAD_INPUT);
  FAILS(make_fork(&t, &(kids){2, {{0, 0}, {0, 3}}}), REW_BAD_INPUT);
  FAILS(rew_tree_make(&t, below(&t, REW_ROOT, 3), constructor_named("Bud"), &(rew_scalar){0}), REW_BAD_INPUT);
  make(&t, below(&t, REW_ROOT, 2), "Bud", 1);
  SAME_TEXT(read_term(&t, REW_ROOT), "1 0 2 0 0 0 1 0 1 0 ");
  OK(make_fork(&t, &(kids){1, {{0, 0}, {0, 99}}}));
  rew_tree_free(&t);
  open_tree(&t, "doc");
  make(&t, REW_ROOT, "Rows", 0);
  SAME_TEXT(read_term(&t, REW_ROOT), "4 0 0 ");
  rew_tree_free(&t);
}

static void repair_follows_the_lengths(void) {
  rew_tree t;
  open_tree(&t, "bush");
  OK(make_fork(&t, &(kids){2, {{0, 1}, {0, 2}}}));
  for (uint32_t i = 0; i < 4; i += 1 + !i) make(&t, below(&t, REW_ROOT, i), i ? "Pair" : "Bud", !i);
  rew_elements all = field_at(&t, REW_ROOT, "Fork", 1);
  memcpy(rew_length_address(&all), &(kids){1, {{0, 2}, {0, 2}}}, sizeof(kids));
  rew_repair(&t);
  SAME_TEXT(read_term(&t, REW_ROOT), "1 0 1 0 2 0 1 0 0 0 ");
  CHECK(!rew_slot_tag(t.store, &t, rew_slot(t.store, &t, rew_cells_child(&all.first, 2))));
  OK(rew_set_length(&all, 1000));
  rew_repair(&t);
  SAME_TEXT(read_term(&t, REW_ROOT), "1 0 0 0 ");
  CHECK(!LINKED || rew_pool_live(&t) == 1);
  rew_tree_free(&t);
}

static void inline_arrays_go_through_node_tables(void) {
  static int32_t constructors[400];
  static int64_t children[400 * 4];
  static uint64_t columns[8][400 * 3];
  void *planes[8];
  for (int i = 0; i < 8; i++) planes[i] = columns[i];
  for (uint64_t seed = 0; seed < 40; seed++) {
    rew_tree t, u;
    const term *x = write_term(&t, "grove", seed, 0xff, -1);
    rew_table table = {(size_t)x->size, constructors, children, planes};
    open_tree(&u, "grove");
    OK(rew_tree_to_table(&t, REW_ROOT, &table));
    OK(rew_tree_from_table(&u, &table, 0));
    SAME_TEXT(read_term(&u, REW_ROOT), x->text);
    rew_tree_free(&t), rew_tree_free(&u);
  }
}

/* The rest are about vectors. */

static rew_status reserve(const rew_tree *owner, rew_link *place, size_t capacity) {
  return rew_vector_reserve(rew_open_cache(), owner, place, capacity, 1, 2);
}

static uint16_t *numbers(rew_link vector) { return (uint16_t *)(void *)rew_vector_data(vector, 1); }

/* Element i has the number i, and a vector with room for i % 100 bytes. */
static void push(rew_link *place) {
  size_t i = rew_vector_length(*place);
  OK(reserve(NULL, place, i + 1));
  OK(rew_vector_new(rew_open_cache(), NULL, i % 100, 0, 1, rew_child_link(*place, i)));
  numbers(*place)[REW_VECTOR(*place)->length++] = (uint16_t)i;
}

static void check_pushed(rew_link vector, size_t length, int32_t count) {
  CHECK(rew_vector_length(vector) == length);
  for (size_t i = 0; i < length; i++) {
    rew_link child = *rew_child_link(vector, i);
    CHECK(numbers(vector)[i] == (uint16_t)i && REW_VECTOR(child)->capacity >= i % 100 && child->count == count);
  }
}

static void a_vector_doubles_and_is_copied_only_if_shared(void) {
  rew_link vector = NULL, other;
  unsigned growths = 0;
  for (size_t i = 0; i < 5000; i++) growths += vector && REW_VECTOR(vector)->capacity == i, push(&vector);
  CHECK(growths <= 13);
  check_pushed(vector, 5000, 1);
  other = rew_share(vector);
  OK(reserve(NULL, &other, 0));
  CHECK(other != vector && vector->count == 1);
  check_pushed(other, 5000, 2);
  rew_drop(rew_open_cache(), other);
  rew_publish(vector);
  other = rew_share(vector);
  OK(rew_unshare_any(rew_open_cache(), NULL, &other));
  check_pushed(other, 5000, -2);
  rew_drop(rew_open_cache(), other);
  other = vector;
  OK(reserve(NULL, &other, 5000));
  CHECK(other == vector && vector->count == 1);
  rew_drop(rew_open_cache(), vector);
}

static void a_vector_that_cannot_grow_stays_as_it_was(void) {
  rew_tree limited;
  open_tree(&limited, "doc");
  rew_tree_limit_memory(&limited, 100000);
  for (size_t round = 0; round < 6; round++) {
    rew_link vector = NULL;
    size_t length = (size_t[]){0, 2, 50}[round / 2];
    while (rew_vector_length(vector) < length) push(&vector);
    rew_link before = vector, other = round % 2 ? rew_share(vector) : NULL;
    rew_shrink_heap();
    rew_account_open();
    FAILS(reserve(NULL, &vector, SIZE_MAX / 10 + 1), REW_NO_MEMORY);
    FAILS(reserve(&limited, &vector, 11000), REW_NO_MEMORY);
    refusing = true;
    FAILS(reserve(NULL, &vector, length < 3 ? 5 : 500), REW_NO_MEMORY);
    refusing = false;
    CHECK(vector == before);
    check_pushed(vector, length, 1);
    for (int i = 0; i < 3; i++) {
      rew_link own = rew_share(vector);
      OK(reserve(&limited, &own, 9000));
      rew_drop(rew_open_cache(), own);
    }
    rew_drop(rew_open_cache(), vector), rew_drop(rew_open_cache(), other);
  }
  rew_tree_free(&limited);
}

static void an_offered_block_serves_the_next_large_vector_that_fits(void) {
  rew_cache *cache = rew_open_cache();
  rew_link offered, larger, vector = NULL;
  OK(rew_vector_new(cache, NULL, 1000, 0, 8, &offered));
  rew_offer_vector(cache, offered);
  OK(rew_vector_new(cache, NULL, 1001, 0, 8, &larger));
  while (rew_vector_length(vector) < 50) push(&vector);
  CHECK(larger != offered && vector == offered && REW_VECTOR(vector)->capacity == 800);
  check_pushed(vector, 50, 1);
  rew_offer_vector(cache, rew_share(larger));
  CHECK(larger->count == 1 && !cache->offer);
  rew_offer_vector(cache, vector), rew_offer_vector(cache, larger), rew_offer_vector(cache, NULL);
  rew_withdraw_offer(cache);
}

static void an_element_may_have_more_children_than_a_short_counts(void) {
  rew_link vector;
  OK(rew_vector_new(rew_open_cache(), NULL, 1, 300 * 256, 0, &vector));
  REW_VECTOR(vector)->length = 1;
  CHECK(rew_child_count(vector) == 300 * 256);
  REW_VECTOR(vector)->length = 0;
  rew_drop(rew_open_cache(), vector);
}

static void a_constant_is_never_written_or_freed(void) {
  rew_link vector = NULL;
  while (rew_vector_length(vector) < 3) push(&vector);
  rew_immortalise(vector);
  rew_link own = rew_share(vector);
  rew_drop(rew_open_cache(), vector), rew_drop(rew_open_cache(), vector);
  push(&own);
  rew_drop(rew_open_cache(), own);
  check_pushed(vector, 3, REW_IMMORTAL);
  CHECK(vector->count == REW_IMMORTAL && rew_immortal_nodes == 4);
  exit(0); /* with its nodes in use */
}

static void an_empty_vector_equals_none(void) {
  rew_tree t, u;
  for (int inside = 0; inside < 2; inside++) {
    for (int i = 0; i < 2; i++) open_tree(i ? &u : &t, inside ? "doc" : "[str]");
    for (int i = 0; inside && i < 2; i++) make(i ? &u : &t, REW_ROOT, "Text", 0);
    rew_link *place = inside ? &REW_CHILD(t.root, 0) : &t.root;
    OK(rew_vector_new(rew_open_cache(), NULL, 3, !inside, inside, place));
    CHECK(equal(&t, &u) && equal(&u, &t) && rew_tree_bytes(&t) == rew_tree_bytes(&u) + (inside ? 40 : 56));
    OK(t.store->layout->lengthen(&t, inside ? below(&t, REW_ROOT, 0) : REW_ROOT, 1));
    CHECK(!equal(&t, &u) && !equal(&u, &t));
    rew_tree_free(&t), rew_tree_free(&u);
  }
}

enum { LONG = 70000 };

/* Repair fills the dead places of a new vector with `Num(0)`. */
static void open_list(rew_tree *t, size_t length) {
  open_tree(t, "doc");
  make(t, REW_ROOT, "List", 0);
  rew_elements all = field_at(t, REW_ROOT, "List", 0);
  OK(rew_set_length(&all, length));
  rew_repair(t);
}

static void a_write_far_into_a_long_vector_shows_only_there(void) {
  rew_tree t, copy, other;
  open_list(&t, LONG), open_list(&other, LONG), open_tree(&copy, "doc");
  rew_repair(&other);
  rew_pos items = below(&t, REW_ROOT, 0), last = below(&t, items, LONG - 1);
  CHECK(size_of(&other) == LONG + 1 && equal(&t, &other));
  CHECK(rew_place_type(t.store, &t, below(&t, items, LONG)) == REW_NONE);
  OK(rew_tree_copy(&copy, &t, REW_ROOT));
  make(&t, last, "Num", 7);
  SAME_TEXT(read_term(&t, last), "0 7 ");
  SAME_TEXT(read_term(&t, below(&t, items, LONG - 2)), "0 0 ");
  CHECK(equal(&copy, &other) && !equal(&t, &other));
  rew_tree_free(&t), rew_tree_free(&copy), rew_tree_free(&other);
}

static void a_vector_that_cannot_be_filled_is_emptied(void) {
  rew_tree t;
  open_list(&t, 2);
  rew_elements all = field_at(&t, REW_ROOT, "List", 0);
  OK(rew_set_length(&all, 500));
  refusing = true;
  rew_repair(&t);
  refusing = false;
  SAME_TEXT(read_term(&t, REW_ROOT), "2 0 ");
  rew_tree_free(&t);
}

/* Replaces the term by a `List` that has it so many times. */
static void wrap(rew_tree *t, size_t times) {
  rew_link inner = rew_detach(&t->root);
  make(t, REW_ROOT, "List", 0);
  rew_elements all = field_at(t, REW_ROOT, "List", 0);
  OK(rew_set_length(&all, times));
  while (times--) *rew_child_link(REW_CHILD(t->root, 0), times) = times ? rew_share(inner) : inner;
}

static void deep_and_shared_vectors_take_no_stack_and_no_unfolding(void) {
  for (size_t times = 1; times < 3; times++) {
    rew_tree t[2];
    uint64_t size, depth, layers = times == 1 ? LONG : 60;
    for (int i = 0; i < 2; i++) {
      open_list(&t[i], 0);
      for (uint64_t layer = 1; layer < layers; layer++) wrap(&t[i], times);
    }
    rew_repair(&t[0]), rew_publish(t[1].root);
    OK(rew_tree_measure(&t[0], REW_ROOT, &size, &depth));
    CHECK(depth == layers && size == (times == 1 ? layers : ((uint64_t)1 << layers) - 1) && equal(&t[0], &t[1]));
    rew_pos p = REW_ROOT;
    for (uint64_t layer = 1; layer < layers; layer++) p = rew_tree_within(&t[0], rew_tree_below(&t[0], p, 0), 0);
    make(&t[0], p, "Num", 1);
    CHECK(size_of(&t[0]) == size && !equal(&t[0], &t[1]));
    rew_tree_free(&t[0]), rew_tree_free(&t[1]);
  }
}

/* Once a vector has given way to nodes, the bits of a position into it may mean other steps. */
static void an_old_position_is_no_second_way_to_a_place(void) {
  rew_tree t;
  open_list(&t, 0);
  rew_pos p = REW_ROOT;
  for (int layer = 0; layer < 4; layer++) wrap(&t, 1);
  for (int layer = 0; layer < 4; layer++) p = rew_tree_within(&t, rew_tree_below(&t, p, 0), 0);
  CHECK(!rew_anchor_of(p) && !rew_anchor_of(rew_tree_below(&t, p, 0)));
  rew_pos anchored = rew_position_after(&t, p, 0, 20), alias = (anchored >> 32 << 32) | ((1 << 2) - 1);
  CHECK(rew_anchor_of(alias) && rew_place_type(t.store, &t, alias) == REW_NONE);
  CHECK(rew_place_type(t.store, &t, rew_tree_below(&t, p, 0)) == type_named("[doc]"));
  rew_tree_free(&t);
}

MAIN(CASE(terms_are_read_measured_copied_and_shrunk), CASE(just_the_live_children_have_positions_and_cross_stores),
     CASE(terms_are_equal_whatever_their_unused_bytes_hold), CASE(floats_in_arrays_compare_as_numbers),
     CASE(a_made_node_has_the_smallest_children_within_its_lengths), CASE(repair_follows_the_lengths),
     CASE(inline_arrays_go_through_node_tables), CASE(a_vector_doubles_and_is_copied_only_if_shared),
     CASE(a_vector_that_cannot_grow_stays_as_it_was), CASE(an_offered_block_serves_the_next_large_vector_that_fits),
     CASE(an_element_may_have_more_children_than_a_short_counts),
     CASE(a_constant_is_never_written_or_freed), CASE(an_empty_vector_equals_none),
     CASE(a_write_far_into_a_long_vector_shows_only_there), CASE(a_vector_that_cannot_be_filled_is_emptied),
     CASE(deep_and_shared_vectors_take_no_stack_and_no_unfolding), CASE(an_old_position_is_no_second_way_to_a_place))

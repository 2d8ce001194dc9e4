/* Writes random terms through tree/elements.h, and says in a text of its own what it wrote or what it reads. */
#ifndef TERMS_H
#define TERMS_H

#include "check.h"

typedef struct term {
  uint64_t random;
  long choices, odd_one; /* the choice of that number is made differently */
  int junk;              /* fills the bytes that mean nothing */
  bool writing;
  uint64_t size, depth;
  size_t length;
  char text[1 << 16];
} term;

static uint32_t type_named(const char *name) {
  uint32_t type = 0;
  while (strcmp(SCHEMA->types[type].name, name)) CHECK(++type < SCHEMA->type_count);
  return type;
}

static uint32_t constructor_named(const char *name) {
  uint32_t constructor = 0;
  while (strcmp(SCHEMA->constructors[constructor].name, name)) CHECK(++constructor < SCHEMA->constructor_count);
  return constructor;
}

static void open_tree(rew_tree *t, const char *type) {
  OK(rew_tree_init(t, STORES[type_named(type)], type_named(type), NULL));
}

/* One of `count` numbers if the term is being written, and else the one that was found. */
static uint64_t choose(term *x, uint64_t count, uint64_t found) {
  x->random = x->random * 6364136223846793005u + 1442695040888963407u;
  if (x->writing) found = ((x->random >> 33) + (x->choices++ == x->odd_one)) % count;
  CHECK(x->length + 32 < sizeof x->text);
  x->length += (size_t)sprintf(x->text + x->length, "%llu ", (unsigned long long)found);
  return found;
}

static void pass_place(term *x, rew_tree *t, rew_pos p, uint32_t type, uint64_t depth);
static void pass_parts(term *x, const rew_part *part, const rew_cells *cells, uint32_t base, uint64_t depth);

static void pass_elements(term *x, rew_elements all, uint64_t depth) {
  const rew_array_type *array = all.type->array;
  size_t most = array->capacity != REW_NONE ? array->capacity : array->links ? 4 : 80;
  size_t length = array->fixed ? most : choose(x, most + 1, all.length);
  for (size_t i = 0; i <= length; i++) {
    if (x->writing) OK(rew_set_length(&all, i + (i < length)));
    rew_cells element = rew_element(&all, i);
    if (i < length) pass_parts(x, all.type->parts, &element, 0, depth);
  }
}

static void pass_parts(term *x, const rew_part *part, const rew_cells *cells, uint32_t base, uint64_t depth) {
  for (; part; part = rew_next_part(part)) {
    const rew_type *type = &SCHEMA->types[part->type];
    uint32_t index = base + part->index;
    if (type->array) {
      pass_elements(x, rew_elements_of(SCHEMA, part, cells, base), depth);
    } else if (type->kind == REW_TREE) {
      pass_place(x, (rew_tree *)cells->tree, rew_cells_child(cells, part->child), part->type, depth + 1);
    } else {
      unsigned kind = type->kind == REW_PLAIN ? REW_U8 : type->kind;
      uint64_t count = type->kind == REW_PLAIN ? type->count : kind == REW_BOOL ? 2 : 200;
      uint64_t bits = choose(x, count, rew_scalar_bits(rew_cell(cells, index, kind), kind));
      if (x->writing) rew_set_cell(cells, index, rew_scalar_of(bits, kind));
      if (type->kind == REW_PLAIN) pass_parts(x, SCHEMA->constructors[type->first + bits].parts, cells, index, depth);
    }
  }
}

static void pass_place(term *x, rew_tree *t, rew_pos p, uint32_t type, uint64_t depth) {
  const rew_type *variant = &SCHEMA->types[type];
  if (variant->array) {
    pass_elements(x, rew_elements_at(variant, t, p), depth - 1);
    return;
  }
  uint64_t slot = rew_slot(t->store, t, p);
  uint32_t found = rew_constructor_of(t->store, type, rew_slot_tag(t->store, t, slot)) - variant->first;
  uint32_t constructor = variant->first + (uint32_t)choose(x, depth < 4 ? variant->count : 1, found);
  unsigned tag = t->store->tags[constructor];
  if (x->writing && tag) OK(t->store->layout->put(t, p, tag, &slot));
  rew_cells cells = rew_node_cells(t, slot, tag);
  for (uint32_t i = 0; x->writing && i < t->store->shapes[tag].plane_count; i++) {
    memset(rew_cell_address(&cells, i), x->junk, cells.planes[i].bytes);
  }
  x->size++;
  if (depth > x->depth) x->depth = depth;
  pass_parts(x, SCHEMA->constructors[constructor].parts, &cells, 0, depth);
}

static term *start_term(term *x, bool writing) {
  memset(x, 0, offsetof(term, text) + 1);
  x->writing = writing;
  return x;
}

/* Opens a tree with the term of that seed. What it gives lasts until the next call. */
static const term *write_term(rew_tree *t, const char *type, uint64_t seed, int junk, long odd_one) {
  static term x;
  start_term(&x, true);
  x.random = seed * 0x9e3779b97f4a7c15u, x.junk = junk, x.odd_one = odd_one;
  open_tree(t, type);
  pass_place(&x, t, REW_ROOT, t->type, 1);
  t->set = true;
  return &x;
}

/* The text lasts for two calls. */
static const char *read_term(const rew_tree *t, rew_pos p) {
  static term both[2];
  static int turn;
  term *x = start_term(&both[turn ^= 1], false);
  pass_place(x, (rew_tree *)t, p, rew_place_type(t->store, t, p), 1);
  return x->text;
}

#endif

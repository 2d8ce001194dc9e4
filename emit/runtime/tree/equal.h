/* Equality by structure, between subtrees of any two stores. Floats compare as `==` does.

   Children past an array's length are dead in both terms, so they need no care. */
#ifndef REW_EQUAL_H
#define REW_EQUAL_H

#include "call/call.h"
#include "tree/value.h"
#include "tree/walk.h"

/* The bytes that they do not fill are zero. */
REW_HOT bool rew_scalar_equal(uint32_t kind, rew_scalar x, rew_scalar y) {
  return kind == REW_F64 ? x.f64 == y.f64 : kind == REW_F32 ? x.f32 == y.f32 : x.u64 == y.u64;
}

/* Compares the lengths of two arrays, and their cells if that needs no tables. It gives how many elements are still to
   be compared one by one, or SIZE_MAX if the arrays differ. */
REW_OUTLINE size_t rew_elements_left(const rew_elements *a, const rew_elements *b) {
  const rew_array_type *array = a->type->array;
  const void *x = rew_elements_data(a), *y = rew_elements_data(b);
  size_t length = a->length, i = 0;
  if (length != b->length) return SIZE_MAX;
  if (array->bitwise) return length && memcmp(x, y, length * array->bytes) ? SIZE_MAX : 0;
  if (array->element == REW_F64) {
    while (i < length && ((const double *)x)[i] == ((const double *)y)[i]) i++;
  } else if (array->element == REW_F32) {
    while (i < length && ((const float *)x)[i] == ((const float *)y)[i]) i++;
  } else {
    return length;
  }
  return i < length ? SIZE_MAX : 0;
}

/* Compares the cells that count among these parts. */
REW_OUTLINE bool rew_parts_equal(const rew_schema *schema, const rew_part *parts, const rew_cells *a,
                                 const rew_cells *b, uint32_t base) {
  for (const rew_part *part = parts; part; part = rew_next_part(part)) {
    const rew_type *type = &schema->types[part->type];
    uint32_t index = base + part->index;
    if (rew_is_scalar(part->type)) {
      if (!rew_scalar_equal(part->type, rew_cell(a, index, part->type), rew_cell(b, index, part->type))) return false;
    } else if (type->kind == REW_PLAIN) {
      uint32_t selector = rew_selector(type, a, index);
      if (selector != rew_selector(type, b, index)) return false;
      if (!rew_parts_equal(schema, schema->constructors[type->first + selector].parts, a, b, index)) return false;
    } else if (type->array && !rew_is_vector_type(type)) {
      rew_elements ours = rew_elements_of(schema, part, a, base), theirs = rew_elements_of(schema, part, b, base);
      for (size_t left = rew_elements_left(&ours, &theirs); left; left--) {
        if (left == SIZE_MAX) return false;
        rew_cells x = rew_element(&ours, ours.length - left), y = rew_element(&theirs, ours.length - left);
        if (!rew_parts_equal(schema, type->parts, &x, &y, 0)) return false;
      }
    }
  }
  return true;
}

/* The same for two arrays of one element type, with their lengths. */
REW_OUTLINE bool rew_elements_equal(const rew_schema *schema, const rew_elements *a, const rew_elements *b) {
  for (size_t left = rew_elements_left(a, b); left; left--) {
    if (left == SIZE_MAX) return false;
    rew_cells x = rew_element(a, a->length - left), y = rew_element(b, a->length - left);
    if (!rew_parts_equal(schema, a->type->parts, &x, &y, 0)) return false;
  }
  return true;
}

/* Compares the fields of two nodes of one constructor, which has `tag` in `a` and `other` in `b`. */
REW_HOT bool rew_fields_equal(const rew_tree *a, uint64_t left, unsigned tag, const rew_tree *b, uint64_t right,
                              unsigned other) {
  const rew_shape *shape = &a->store->shapes[tag];
  for (uint32_t i = 0; i < shape->plane_count; i++) {
    const rew_plane *plane = &a->store->planes[shape->first_plane + i];
    const char *x = rew_slot_field(a, plane, left);
    const char *y = rew_slot_field(b, &b->store->planes[b->store->shapes[other].first_plane + i], right);
    unsigned kind = plane->kind, bytes = plane->bytes;
    if (REW_LIKELY(kind == REW_I64 && !memcmp(x, y, 8))) continue;
    if (kind != REW_ARRAY && rew_scalar_equal(kind, rew_scalar_at(x, bytes), rew_scalar_at(y, bytes))) continue;
    /* The fields of a plain variant's other constructors do not count, nor do all the bytes of an array. */
    const rew_schema *schema = a->store->schema;
    rew_cells ours = rew_node_cells(a, left, tag), theirs = rew_node_cells(b, right, other);
    return (shape->choices || kind == REW_ARRAY) &&
           rew_parts_equal(schema, schema->constructors[shape->constructor].parts, &ours, &theirs, 0);
  }
  return true;
}

/* One of the terms shares no nodes, and that bounds the time. */
REW_OUTLINE rew_status rew_equal_below(const rew_tree *owner, const rew_tree *a, rew_pos p, const rew_tree *b,
                                       rew_pos q, bool *equal) {
  const rew_store *ours = a->store, *theirs = b->store;
  rew_visit visit = {p, 1, q, REW_NONE};
  rew_status status = REW_OK;
  rew_stack stack;
  rew_stack_open(&stack, owner);
  bool same = true;
  /* A first child is visited at once, without the stack. */
  for (uint32_t children = 1; same && status == REW_OK && (children || rew_walk_next(&stack, &visit));) {
    uint64_t left = rew_slot(ours, a, visit.place), right = rew_slot(theirs, b, visit.note);
    unsigned tag = rew_slot_tag(ours, a, left), other = rew_slot_tag(theirs, b, right);
    const rew_shape *shape = &ours->shapes[tag];
    same = shape->constructor == theirs->shapes[other].constructor;
    children = shape->child_count;
    if (!same || !tag) continue;
    for (uint32_t i = children; status == REW_OK && i--;) {
      visit.place = rew_shape_child(ours, shape, left, i);
      visit.note = rew_shape_child(theirs, &theirs->shapes[other], right, i);
      if (i) status = rew_walk_from(&stack, visit.place, REW_NONE, visit.note);
    }
    same = rew_fields_equal(a, left, tag, b, right, other);
  }
  rew_stack_close(&stack);
  *equal = same;
  return status;
}

/* For two counted links of that type, of which one at least is no node. */
REW_HOT bool rew_leaves_equal(const rew_type *types, uint32_t type, rew_link x, rew_link y) {
  return REW_LIKELY(x == y) || (types[type].array && rew_vector_length(x) == rew_vector_length(y));
}

/* For two subterms of one type. */
REW_HOT rew_status rew_compare(const rew_tree *owner, const rew_tree *a, rew_pos p, const rew_tree *b, rew_pos q,
                               bool *equal) {
  uint64_t left = rew_slot(a->store, a, p), right = rew_slot(b->store, b, q);
  if (a->store->counted && b->store->counted) {
    rew_link x = rew_slot_link(left), y = rew_slot_link(right);
    bool nodes = rew_is_node(x) && rew_is_node(y);
    *equal = !nodes && rew_leaves_equal(a->store->schema->types, rew_type_above(left), x, y);
    return nodes && x->tag == y->tag ? a->store->layout->equal(owner, a, left, right, equal) : REW_OK;
  }
  unsigned tag = rew_slot_tag(a->store, a, left), other = rew_slot_tag(b->store, b, right);
  *equal = a->store->shapes[tag].constructor == b->store->shapes[other].constructor;
  return *equal && tag ? rew_equal_below(owner, a, p, b, q, equal) : REW_OK;
}

REW_HOT rew_status rew_equal(rew_call *cx, const rew_tree *a, rew_pos p, const rew_tree *b, rew_pos q,
                                bool *equal) {
  return rew_compare(cx->origin, a, p, b, q, equal);
}

#endif

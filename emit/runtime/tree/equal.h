/* Equality by structure, between subtrees of any two stores. Floats compare as `==` does. */
#ifndef REW_EQUAL_H
#define REW_EQUAL_H

#include "call/call.h"
#include "tree/value.h"
#include "tree/walk.h"

/* The bytes that they do not fill are zero. */
REW_HOT bool rew_scalar_equal(uint32_t kind, rew_scalar x, rew_scalar y) {
  return kind == REW_F64 ? x.f64 == y.f64 : kind == REW_F32 ? x.f32 == y.f32 : x.u64 == y.u64;
}

/* Compares the plain parts of a constructor. */
REW_OUTLINE bool rew_parts_equal(const rew_schema *schema, uint32_t constructor, const rew_cells *a,
                                 const rew_cells *b, uint32_t base) {
  for (const rew_part *part = schema->constructors[constructor].parts; part; part = rew_next_part(part)) {
    const rew_type *type = &schema->types[part->type];
    uint32_t index = base + part->index;
    if (rew_is_scalar(part->type)) {
      if (!rew_scalar_equal(part->type, rew_cell(a, index, part->type), rew_cell(b, index, part->type))) return false;
    } else if (type->kind == REW_PLAIN) {
      uint32_t selector = rew_selector(type, a, index);
      if (selector != rew_selector(type, b, index)) return false;
      if (!rew_parts_equal(schema, type->first + selector, a, b, index)) return false;
    }
  }
  return true;
}

/* Compares the fields of two nodes of one constructor, which has `tag` in `a` and `other` in `b`. */
REW_HOT bool rew_fields_equal(const rew_tree *a, uint64_t left, unsigned tag, const rew_tree *b, uint64_t right,
                              unsigned other) {
  const rew_shape *shape = &a->store->shapes[tag];
  for (uint32_t i = 0; i < shape->plane_count; i++) {
    rew_cells x = rew_node_cells(a, left, tag), y = rew_node_cells(b, right, other);
    unsigned kind = x.planes[i].kind;
    if (REW_LIKELY(kind == REW_I64 ? rew_cell(&x, i, REW_I64).u64 == rew_cell(&y, i, REW_I64).u64
                                   : rew_scalar_equal(kind, rew_cell(&x, i, kind), rew_cell(&y, i, kind)))) {
      continue;
    }
    /* The fields of a plain variant's other constructors do not count. */
    rew_cells ours = x, theirs = y;
    return shape->choices && rew_parts_equal(a->store->schema, shape->constructor, &ours, &theirs, 0);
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
      visit.place = rew_slot_child(ours, left, i), visit.note = rew_slot_child(theirs, right, i);
      if (i) status = rew_walk_from(&stack, visit.place, REW_NONE, visit.note);
    }
    same = rew_fields_equal(a, left, tag, b, right, other);
  }
  rew_stack_close(&stack);
  *equal = same;
  return status;
}

/* For two subterms of one type. */
REW_HOT rew_status rew_compare(const rew_tree *owner, const rew_tree *a, rew_pos p, const rew_tree *b, rew_pos q,
                               bool *equal) {
  uint64_t left = rew_slot(a->store, a, p), right = rew_slot(b->store, b, q);
  if (a->store->counted && b->store->counted) {
    rew_link x = rew_slot_link(left), y = rew_slot_link(right);
    *equal = x == y;
    return rew_is_node(x) && rew_is_node(y) && x->tag == y->tag ? a->store->layout->equal(owner, a, left, right, equal)
                                                                : REW_OK;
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

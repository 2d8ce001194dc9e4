/* The counted layout as a whole: its table, and what a call needs of a tree and of other layouts.

   A handle holds one link. Its places are paths where callers hold them, and addresses everywhere else. */
#ifndef REW_COUNTED_H
#define REW_COUNTED_H

#include "counted/equal.h"
#include "counted/positions.h"
#include "counted/repair.h"
#include "counted/vectors.h"
#include "tree/walk.h"

/* A handle without a term, through which the runtime reads addressed places. */
#define REW_VIEW(store) {false, true, REW_ON_HEAP, 0, 0, {NULL}, {0}, 0, 0, store, {0}, 0, 0, 0, {0}}

REW_HOT rew_link *rew_link_at(const rew_tree *t, rew_pos p) {
  return p == REW_ROOT ? (rew_link *)&t->root : rew_link_address(rew_place_of(t, p));
}

REW_OUTLINE rew_status rew_counted_open(rew_tree *t) { return (void)t, REW_OK; }

REW_OUTLINE uint64_t rew_counted_span(const rew_store *store, uint64_t layers, uint64_t nodes) {
  return (void)store, (void)layers, (void)nodes, UINT64_MAX;
}

REW_OUTLINE uint64_t rew_counted_any_nodes(const rew_store *store, uint64_t layers) {
  return rew_counted_span(store, layers, 0);
}

/* Nodes are taken one by one, and never move, so there is no room to make. */
REW_OUTLINE rew_status rew_counted_reserve(rew_tree *t, uint64_t layers, uint64_t nodes) {
  return (void)t, (void)layers, (void)nodes, REW_OK;
}

REW_OUTLINE rew_status rew_counted_reserve_at(rew_tree *t, rew_pos p, uint64_t layers, uint64_t nodes) {
  return (void)p, rew_counted_reserve(t, layers, nodes);
}

/* Puts a node with dead children at a dead link. */
REW_INLINE rew_status rew_put_node(const rew_tree *owner, const rew_shape *shape, rew_link *link) {
  rew_cache *cache = rew_cache_for(owner);
  if (!shape->size) return *link = REW_LEAF(shape->tag), REW_OK;
  if (!rew_in_stock(cache, shape->size, 1)) REW_TRY(rew_restock(cache, owner, shape->size, 1));
  *link = rew_new(cache, shape->tag, shape->child_count, shape->size);
  for (uint32_t i = 0; i < shape->child_count; i++) REW_CHILD(*link, i) = NULL;
  return REW_OK;
}

REW_OUTLINE rew_status rew_counted_put(rew_tree *t, rew_pos p, unsigned tag, uint64_t *slot) {
  const rew_shape *shape = &t->store->shapes[tag];
  rew_status status = rew_put_node(t, shape, rew_link_at(t, p));
  if (status != REW_OK && t->partial && rew_stock_from_larger(rew_open_cache(), shape->size)) {
    status = rew_put_node(t, shape, rew_link_at(t, p));
  }
  REW_TRY(status);
  *slot = rew_slot(t->store, t, p);
  return REW_OK;
}

REW_OUTLINE rew_status rew_counted_lengthen(rew_tree *t, rew_pos p, size_t length) {
  const rew_array_type *array = t->store->schema->types[rew_type_above(rew_place_of(t, p))].array;
  rew_link *link = rew_link_at(t, p);
  size_t before = rew_vector_length(*link), links = array->links, bytes = array->bytes;
  if (length <= before) return REW_OK;
  REW_TRY(rew_vector_reserve(rew_cache_for(t), t, link, length, array->links, array->bytes));
  memset(rew_vector_links(*link) + before * links, 0, (length - before) * links * sizeof(rew_word));
  memset(rew_vector_data(*link, links) + before * bytes, 0, (length - before) * bytes);
  REW_VECTOR(*link)->length = length;
  return REW_OK;
}

REW_OUTLINE void rew_counted_drop(rew_tree *t, rew_pos p) {
  rew_cache *cache = rew_open_cache();
  if (p == REW_ROOT && t->anchors) rew_forget_below(t, p);
  rew_drop(cache, rew_detach(rew_link_at(t, p)));
  rew_close_cache(cache);
}

/* Copies a subtree of another layout to a dead link, which a failure leaves dead. A note is the address that a
   node's link goes to. */
REW_OUTLINE rew_status rew_counted_import(const rew_tree *owner, const rew_tree *view, rew_link *link,
                                          const rew_tree *from, rew_pos q) {
  rew_stack stack;
  rew_visit visit;
  rew_stack_open(&stack, owner);
  rew_status status = rew_walk_from(&stack, q, REW_NONE, (uintptr_t)link / sizeof *link);
  while (status == REW_OK && rew_walk_next(&stack, &visit)) {
    uint64_t source = rew_slot(from->store, from, visit.place);
    unsigned tag = rew_slot_tag(from->store, from, source);
    rew_link *own = (rew_link *)(uintptr_t)(visit.note * sizeof *link);
    if (!tag || (status = rew_put_node(owner, &view->store->shapes[rew_translate_tag(view->store, from, tag)], own))) {
      continue;
    }
    rew_copy_fields(view, (uintptr_t)*own, from, source, tag);
    const rew_shape *shape = &from->store->shapes[tag];
    for (uint32_t i = shape->child_count; status == REW_OK && i--;) {
      rew_pos child = rew_slot_child(from->store, source, i);
      status = rew_walk_from(&stack, child, REW_NONE, (uintptr_t)&REW_CHILD(*own, i) / sizeof *link);
    }
  }
  rew_stack_close(&stack);
  if (status != REW_OK) rew_drop(rew_open_cache(), rew_detach(link));
  return status;
}

/* The nodes are shared but not published, so the two trees must stay within one call. */
REW_OUTLINE rew_status rew_counted_copy(rew_tree *t, rew_pos p, const rew_tree *from, rew_pos q) {
  if (!from->store->counted) return rew_counted_import(t, t, rew_link_at(t, p), from, q);
  *rew_link_at(t, p) = rew_share(*rew_link_at(from, q));
  if (rew_is_private(*rew_link_at(t, p))) rew_forget_below(from, q);
  return REW_OK;
}

REW_OUTLINE void rew_counted_publish(const rew_tree *t, rew_pos p) {
  rew_link top = *rew_link_at(t, p);
  if (rew_is_private(top)) rew_publish(top);
}

REW_OUTLINE rew_status rew_counted_shrink(rew_tree *t) {
  rew_close_anchors(t);
  rew_shrink_heap();
  return REW_OK;
}

REW_OUTLINE void rew_counted_close(rew_tree *t) {
  rew_close_anchors(t);
  rew_counted_drop(t, REW_ROOT);
}

REW_UNUSED static const rew_layout rew_counted_layout = {
    "counted",           rew_counted_open,       rew_counted_span,   rew_counted_any_nodes,
    rew_counted_reserve, rew_counted_reserve_at, rew_counted_put,    rew_counted_drop,
    rew_counted_copy,    rew_counted_shrink,     rew_counted_repair, rew_counted_close,
    rew_counted_find,    rew_counted_own,        rew_counted_publish, rew_counted_equal,
    rew_counted_lengthen,
};

/* These serve a header's accessors. */

REW_INLINE unsigned rew_tree_tag_at(const rew_tree *t, rew_pos position) {
  return t->store ? rew_slot_tag(t->store, t, rew_slot(t->store, t, position)) : 0;
}

REW_INLINE char *rew_tree_node_at(const rew_tree *t, rew_pos position) {
  return (char *)*rew_link_at(t, position);
}

REW_INLINE rew_pos rew_tree_below(const rew_tree *t, rew_pos position, uint32_t child) {
  return t->store ? rew_position_below(t, position, child) : REW_NO_PLACE;
}

/* The same below a vector, whose children are those of its elements in a row. */
REW_INLINE rew_pos rew_tree_within(const rew_tree *t, rew_pos position, uint64_t child) {
  return t->store ? rew_position_within(t, position, child) : REW_NO_PLACE;
}

/* Makes the node at a position the tree's own, for a field of that constructor to be set. */
REW_OUTLINE rew_status rew_tree_own_node(rew_tree *t, rew_pos position, unsigned tag, char **node) {
  uint64_t slot = 0;
  rew_account_open();
  if (rew_tree_tag_at(t, position) != tag) return rew_report(rew_refuse_constructor());
  REW_TRY(rew_reported(rew_own_node(t, position, &slot)));
  *node = (char *)rew_slot_link(slot);
  return REW_OK;
}

#endif

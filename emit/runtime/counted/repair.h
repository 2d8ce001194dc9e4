/* Repair on the counted layout.

   A call writes only nodes that are its own, and puts at a place only what has that place's type. So all that can
   be wrong is holes, dead places and children past a length, among the nodes that have one owner. */
#ifndef REW_COUNTED_REPAIR_H
#define REW_COUNTED_REPAIR_H

#include "counted/counts.h"
#include "tree/repair.h"

/* When there is no memory, a node that the repair has dropped serves for a smaller one. Its chunk finds it by its
   address all the same. */
REW_COLD bool rew_stock_from_larger(rew_cache *cache, unsigned size) {
  for (unsigned larger = size + 1; larger < REW_NODE_SIZES; larger++) {
    rew_link node = cache->free[larger];
    if (!node) continue;
    cache->free[larger] = node->next_free;
    return rew_stock(cache, node, size), true;
  }
  return false;
}

/* Drops a hole, and fills a dead place; or if `type` is REW_NONE, drops whatever is there. False if the place stays
   dead, though its type has no blank. */
REW_COLD bool rew_mend_link(rew_tree *t, rew_link *link, uint32_t type) {
  rew_cache *cache = rew_open_cache();
  cache->freed = 0; /* so that neither the drop nor the filling gives the free nodes away */
  if (type == REW_NONE || rew_tag(*link) == REW_HOLE) rew_drop(cache, rew_detach(link));
  cache->freed = 0;
  return *link || type == REW_NONE || rew_put_smallest(t, rew_addressed(link, type), type) == REW_OK;
}

/* A node that the walk has gone down from has its type and the child's index in its count. The rest of an index into
   a vector displaces the size of its elements, which the type knows too. */
REW_INLINE void rew_leave_node(rew_link node, uint32_t type, size_t child) {
  node->count = (int32_t)(type << 8 | (child & 255));
  if (rew_is_vector(node)) REW_VECTOR(node)->bytes = (uint32_t)(child >> 8);
}

REW_INLINE size_t rew_reenter_node(const rew_schema *schema, rew_link node, uint32_t *type) {
  size_t child = (uint32_t)node->count & 255;
  *type = (uint32_t)node->count >> 8;
  node->count = 1;
  if (!rew_is_vector(node)) return child;
  child |= (size_t)REW_VECTOR(node)->bytes << 8;
  REW_VECTOR(node)->bytes = schema->types[*type].array->bytes;
  return child;
}

/* On the way down a link points back up. A node or a vector whose child cannot be filled becomes a hole, and is
   mended in turn. */
REW_COLD void rew_counted_repair(rew_tree *t) {
  const rew_store *store = t->store;
  uint64_t limit = t->memory_limit;
  rew_link node = t->root, parent = NULL;
  uint32_t type = t->type;
  size_t i = 0;
  t->memory_limit = 0;
  rew_account_open();
  while (rew_is_node(node) && rew_is_own(node)) {
    if (node->tag != REW_HOLE && !i) rew_mend_cells(t, rew_slot_of(node, type));
    if (node->tag != REW_HOLE && i < rew_child_count(node)) {
      rew_link *link = rew_child_link(node, i), child = *link;
      uint32_t below = rew_child_type(store, t, rew_slot_of(node, type), i);
      if (below != REW_NONE && rew_is_node(child) && rew_is_own(child)) {
        rew_leave_node(node, type, i);
        *link = parent;
        parent = node, node = child, type = below, i = 0;
      } else if (i++, !rew_mend_link(t, link, below)) {
        node->tag = REW_HOLE;
      }
      continue;
    }
    if (!parent) break;
    rew_link child = node;
    uint32_t below = type;
    i = rew_reenter_node(store->schema, node = parent, &type);
    rew_link *link = rew_child_link(node, i++);
    parent = *link;
    *link = child;
    if (!rew_mend_link(t, link, below)) node->tag = REW_HOLE;
  }
  t->set = rew_mend_link(t, &t->root, t->type);
  t->memory_limit = limit;
}

#endif

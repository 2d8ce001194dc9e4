/* Repair on the counted layout.

   A call writes only nodes that are its own, and puts at a place only what has that place's type. So all that can
   be wrong is dead places, among the nodes that have one owner. */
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

/* Drops a hole, and fills a dead place. False if the place stays dead, though its type has no blank. */
REW_COLD bool rew_mend_link(rew_tree *t, rew_link *link, uint32_t type) {
  rew_cache *cache = rew_open_cache();
  cache->freed = 0; /* so that neither the drop nor the filling gives the free nodes away */
  if (rew_tag(*link) == REW_HOLE) rew_drop(cache, rew_detach(link));
  cache->freed = 0;
  return *link || rew_put_smallest(t, rew_addressed(link, type), type) == REW_OK;
}

/* On the way down a link points back up, and the count of its node holds the node's type and the link's index.
   A node whose child cannot be filled becomes a hole, and is mended in turn. */
REW_COLD void rew_counted_repair(rew_tree *t) {
  const rew_store *store = t->store;
  uint64_t limit = t->memory_limit;
  rew_link node = t->root, parent = NULL;
  uint32_t type = t->type, i = 0;
  t->memory_limit = 0;
  rew_account_open();
  while (rew_is_node(node) && rew_is_own(node)) {
    if (node->tag != REW_HOLE && i < node->children) {
      rew_link *link = &REW_CHILD(node, i), child = *link;
      uint32_t below = store->shapes[rew_tag_in(store, type, node->tag)].child_types[i];
      if (rew_is_node(child) && rew_is_own(child)) {
        node->count = (int32_t)(type << 8 | i);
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
    node = parent, type = (uint32_t)node->count >> 8, i = (uint32_t)node->count & 255;
    parent = REW_CHILD(node, i);
    REW_CHILD(node, i) = child;
    node->count = 1;
    if (!rew_mend_link(t, &REW_CHILD(node, i++), below)) node->tag = REW_HOLE;
  }
  t->set = rew_mend_link(t, &t->root, t->type);
  t->memory_limit = limit;
}

#endif

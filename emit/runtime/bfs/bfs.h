/* The breadth-first layout: dropping and copying subtrees, and its table for the layout-free code. */
#ifndef REW_BFS_H
#define REW_BFS_H

#include "bfs/growth.h"
#include "bfs/layers.h"
#include "bfs/repair.h"
#include "tree/extent.h"

/* Zeroes one node, whatever is below it. */
REW_HOT void rew_bfs_clear(const rew_store *store, rew_tree *t, rew_pos p) {
  if (p < t->slots) rew_slot_set_tag(store, t, p, 0);
}

/* Whether the layer `depth` below p's, which is `width` slots from `first` on, is dead. */
REW_HOT bool rew_bfs_ends(const rew_store *store, const rew_tree *t, rew_pos p, unsigned depth, uint64_t first,
                          size_t width) {
  return !rew_bfs_within(store, t->slots, p, depth) || !rew_bfs_any(store, t, first, width);
}

/* A subtree whose layers all fit a page has them zeroed whole. */
REW_OUTLINE void rew_bfs_drop_tiles(const rew_tree *t, rew_pos p) {
  const rew_store *store = t->store;
  int layers = store->arity > 1 ? rew_bfs_layers(store, t, p, REW_CHUNK) : 0;
  if (layers) {
    for (size_t count = 1; layers--; p = store->arity * p + 1, count *= store->arity) {
      memset(rew_bfs_tags(store, t, p), 0, count * store->tag_bytes);
    }
    return;
  }
  if (p != REW_ROOT || !rew_bfs_release_all(t)) rew_bfs_transfer(t, p, t, p, REW_STEP_DROP);
}

/* Zeroes a subtree. */
REW_HOT void rew_bfs_drop(const rew_store *store, rew_tree *t, rew_pos p) {
  if (!rew_slot_tag(store, t, p)) return;
  if (rew_bfs_ends(store, t, p, 1, store->arity * p + 1, store->arity)) {
    rew_slot_set_tag(store, t, p, 0);
  } else {
    rew_bfs_drop_tiles(t, p);
  }
}

/* The layers down to the last node of a subtree of another store, which starts `above` layers down. Last
   children are reached by the loop, so a list of any length needs no stack. Past the most layers that can
   exist, it looks no further than it must to refuse. */
REW_OUTLINE uint64_t rew_foreign_height(const rew_tree *from, rew_pos q, uint64_t above) {
  const rew_store *store = from->store;
  uint64_t height = above;
  for (unsigned tag; (tag = rew_slot_tag(store, from, rew_slot(store, from, q)));) {
    uint64_t slot = rew_slot(store, from, q);
    uint32_t children = store->shapes[tag].child_count;
    if (++above > height) height = above;
    if (!children) break;
    for (uint32_t c = 0; c + 1 < children && above < REW_BFS_MOST_LAYERS; c++) {
      uint64_t below = rew_foreign_height(from, rew_slot_child(store, slot, c), above);
      if (below > height) height = below;
    }
    q = rew_slot_child(store, slot, children - 1);
  }
  return height;
}

REW_OUTLINE void rew_foreign_copy(rew_tree *t, rew_pos p, const rew_tree *from, rew_pos q) {
  const rew_store *store = from->store;
  for (unsigned tag; (tag = rew_slot_tag(store, from, rew_slot(store, from, q)));) {
    uint64_t slot = rew_slot(store, from, q);
    uint32_t children = store->shapes[tag].child_count;
    rew_slot_set_tag(t->store, t, p, rew_translate_tag(t->store, from, tag));
    rew_copy_fields(t, p, from, slot, tag);
    if (!children) break;
    for (uint32_t c = 0; c + 1 < children; c++) {
      rew_foreign_copy(t, rew_slot_child(t->store, p, c), from, rew_slot_child(store, slot, c));
    }
    p = rew_slot_child(t->store, p, children - 1);
    q = rew_slot_child(store, slot, children - 1);
  }
}

/* The layers that a copy of the subtree at q takes in `t`. A counted one may be refused at once. */
REW_HOT rew_status rew_copy_height(const rew_store *store, const rew_tree *t, const rew_tree *from, rew_pos q,
                                   uint64_t *height) {
  if (rew_same_store(store, from)) return *height = rew_bfs_height(from, q), REW_OK;
  if (!from->store->counted) return *height = rew_foreign_height(from, q, 0), REW_OK;
  rew_extent extent;
  REW_TRY(rew_extent_to_copy(t, from, q, &extent));
  return *height = extent.layers, REW_OK;
}

REW_COLD rew_status rew_bfs_ask_for(rew_tree *t, rew_pos p, uint64_t depth, const rew_tree *from, rew_pos q) {
  REW_TRY(rew_bfs_extend(t->store, t, p, depth));
  return rew_bfs_has(t->store, t, p, depth) ? REW_OK : rew_bfs_charge_copy(t, from, q);
}

/* Makes room to copy the subtree at q, of any store, to `depth` layers below p. */
REW_INLINE rew_status rew_bfs_room_for(const rew_store *store, rew_tree *t, rew_pos p, uint64_t depth,
                                       const rew_tree *from, rew_pos q) {
  uint64_t height = 0;
  REW_TRY(rew_copy_height(store, t, from, q, &height));
  if (!height || REW_LIKELY(rew_bfs_has(store, t, p, depth + height - 1))) return REW_OK;
  return rew_bfs_ask_for(t, p, depth + height - 1, from, q);
}

/* Copies that subtree to a dead place, apart from it, for which there is room. */
REW_INLINE void rew_bfs_copy(const rew_store *store, rew_tree *t, rew_pos p, const rew_tree *from, rew_pos q) {
  if (!rew_same_store(store, from)) {
    rew_foreign_copy(t, p, from, q);
  } else if (rew_slot_tag(store, from, q)) {
    if (p == REW_ROOT && q == REW_ROOT) rew_bfs_expect(t, from, REW_SLACK_AT_REST);
    rew_bfs_transfer(t, p, from, q, REW_STEP_COPY);
  }
}

REW_OUTLINE rew_status rew_bfs_open(rew_tree *t) {
  t->slots = t->paid = 0;
  return REW_OK;
}

/* The layers alone decide. */
REW_OUTLINE uint64_t rew_bfs_any_nodes(const rew_store *store, uint64_t layers) {
  (void)store, (void)layers;
  return 0;
}

REW_OUTLINE rew_status rew_bfs_reserve_at(rew_tree *t, rew_pos p, uint64_t layers, uint64_t nodes) {
  (void)nodes;
  return layers ? rew_bfs_room(t->store, t, p, layers - 1) : REW_OK;
}

REW_OUTLINE rew_status rew_bfs_put(rew_tree *t, rew_pos p, unsigned tag, uint64_t *slot) {
  *slot = p;
  if (!tag) return REW_OK;
  if (p >= t->slots) REW_TRY(rew_bfs_grow(t, p, 0));
  rew_slot_set_tag(t->store, t, p, tag);
  return REW_OK;
}

REW_OUTLINE void rew_bfs_drop_any(rew_tree *t, rew_pos p) { rew_bfs_drop(t->store, t, p); }

/* A tree that has the layers already is not charged, so that its backup can always be put back. */
REW_OUTLINE rew_status rew_bfs_copy_any(rew_tree *t, rew_pos p, const rew_tree *from, rew_pos q) {
  uint64_t height = 0;
  REW_TRY(rew_copy_height(t->store, t, from, q, &height));
  if (height && !rew_bfs_within(t->store, t->slots, p, height - 1)) {
    REW_TRY(rew_bfs_ask_for(t, p, height - 1, from, q));
  }
  rew_bfs_copy(t->store, t, p, from, q);
  return REW_OK;
}

REW_OUTLINE void rew_bfs_close(rew_tree *t) {
  rew_charge_exchange(t, rew_bfs_firm(t, t->stride), 0);
  rew_planes_free(t, t->data, t->stride * t->store->slot_bytes);
  t->data = NULL;
  t->stride = 0;
  t->slots = t->paid = 0;
}

REW_UNUSED static const rew_layout rew_bfs_layout = {
    "bfs",       rew_bfs_open,     rew_bfs_span,     rew_bfs_any_nodes, rew_bfs_reserve, rew_bfs_reserve_at,
    rew_bfs_put, rew_bfs_drop_any, rew_bfs_copy_any, rew_bfs_shrink,    rew_bfs_repair,  rew_bfs_close,
    NULL,        NULL,             NULL,             NULL,              NULL,
};

#endif

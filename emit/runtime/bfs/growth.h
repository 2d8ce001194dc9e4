/* How a breadth-first tree gets deeper, and how it gives memory back.

   `slots` covers the deepest layer ever written, and the planes may have room for more. Growing changes no
   index, but it may move the planes, and then copies only live tiles so that dead pages stay untouched. */
#ifndef REW_BFS_GROWTH_H
#define REW_BFS_GROWTH_H

#include "bfs/chain.h"
#include "bfs/pages.h"

/* Mapped planes that must move get this many times the slots needed: address space is all it costs. */
#define REW_HEADROOM 4

/* More slots than any machine can map. Below it, the children of every slot have numbers. */
#define REW_MOST_SLOTS ((uint64_t)1 << 46)

REW_OUTLINE uint64_t rew_bfs_span(const rew_store *store, uint64_t layers, uint64_t nodes) {
  uint64_t slots = 0;
  (void)nodes;
  if (store->arity == 1) return layers;
  for (; layers && slots != REW_NOWHERE; layers--) slots = rew_bfs_at(slots, store->arity, 1);
  return slots;
}

/* Moves the tree to new planes of `capacity` slots, enough for its nodes. A failure changes nothing. */
REW_COLD rew_status rew_bfs_relocate(rew_tree *t, uint64_t capacity, bool dense) {
  size_t slot_bytes = t->store->slot_bytes, line = capacity < 64 ? 8 : 64;
  if (capacity > REW_MOST_SLOTS || capacity + line > SIZE_MAX / slot_bytes) return REW_NO_MEMORY;
  rew_tree moved = *t;
  moved.stride = ((size_t)capacity + line) / line * line;
  moved.data = rew_planes_allocate(t, moved.stride * slot_bytes, dense);
  if (!moved.data) return REW_NO_MEMORY;
  if (moved.slots > capacity) moved.slots = capacity;
  if (rew_planes_mapped(t, moved.stride * slot_bytes)) {
    rew_bfs_expect(&moved, t, capacity > t->slots ? REW_SLACK_GROWING : REW_SLACK_AT_REST);
    if (rew_slot_tag(t->store, t, REW_ROOT)) rew_bfs_transfer(&moved, REW_ROOT, t, REW_ROOT, REW_STEP_COPY);
  } else if (moved.slots) {
    rew_bfs_copy_run(&moved, 0, t, 0, (size_t)moved.slots);
  }
  rew_planes_free(t, t->data, t->stride * slot_bytes);
  t->data = moved.data;
  t->stride = moved.stride;
  t->slots = moved.slots;
  return REW_OK;
}

/* The capacity to ask for first, when `slots` no longer fit. */
REW_INLINE uint64_t rew_bfs_ample(const rew_tree *t, uint64_t slots) {
  uint64_t ample = slots;
  if (slots > REW_MOST_SLOTS) return slots;
  if (t->store->arity == 1) {
    ample = slots > 2 * t->slots ? slots : 2 * t->slots;
  } else if (t->store->arity <= REW_HEADROOM && rew_planes_mapped(t, (size_t)slots * t->store->slot_bytes)) {
    ample = (slots + 1) * REW_HEADROOM - 1;
  }
  return ample < t->limit ? ample : t->limit;
}

/* Makes that many layers writable. `nodes` is how many will be stored, or 0 if the tree may go on growing. */
REW_COLD rew_status rew_bfs_reserve(rew_tree *t, uint64_t layers, uint64_t nodes) {
  uint64_t slots = rew_bfs_span(t->store, layers, nodes);
  if (slots <= t->slots) return REW_OK;
  if (slots > t->limit || slots == REW_NOWHERE) return rew_too_deep(t, layers);
  if (slots >= t->stride) {
    uint64_t ample = nodes ? slots : rew_bfs_ample(t, slots);
    if ((ample == slots || rew_bfs_relocate(t, ample, false) != REW_OK) &&
        rew_bfs_relocate(t, slots, nodes >= slots - slots / 4) != REW_OK) {
      if (t->store->arity == 1) return REW_NO_MEMORY;
      return rew_refuse_layers(REW_NO_MEMORY, t, layers, "there is not that much memory");
    }
  } else if (!nodes) {
    rew_bfs_tidy(t);
  }
  /* Each element of a list is a layer, and would come here if the list did not take all its room. */
  t->slots = t->store->arity > 1 ? slots : t->stride - 1 < t->limit ? t->stride - 1 : t->limit;
  return REW_OK;
}

REW_COLD rew_status rew_bfs_grow(rew_tree *t, rew_pos p, uint64_t depth) {
  uint64_t arity = t->store->arity, layer = arity == 1 ? p : 0;
  for (; arity > 1 && p; p = (p - 1) / arity) layer++;
  return rew_bfs_reserve(t, layer + depth + 1, 0);
}

/* Makes the layer `depth` below p's writable. */
REW_HOT rew_status rew_bfs_room(const rew_store *store, rew_tree *t, rew_pos p, uint64_t depth) {
  return REW_LIKELY(rew_bfs_has(store, t, p, depth)) ? REW_OK : rew_bfs_grow(t, p, depth);
}

/* `reach`, or if that is more, the last layer that the subtree at q takes when it is put `depth` down. */
REW_INLINE uint64_t rew_bfs_reach(const rew_tree *t, rew_pos q, uint64_t depth, uint64_t reach) {
  uint64_t height = rew_bfs_height(t, q);
  return height && depth + height - 1 > reach ? depth + height - 1 : reach;
}

/* Fresh planes of the tree's own height, which also leaves behind the pages that moves have vacated. */
REW_COLD rew_status rew_bfs_shrink(rew_tree *t) {
  uint64_t slots = rew_bfs_span(t->store, rew_bfs_height(t, REW_ROOT), 0);
  if (t->home != REW_IN_BUFFER && t->data) REW_TRY(rew_bfs_relocate(t, slots, false));
  t->slots = slots;
  return REW_OK;
}

#endif

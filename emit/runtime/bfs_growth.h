/* How a breadth-first tree gets deeper, and how it gives memory back.

   `slots` covers the deepest layer ever written, and the planes may have room for more. Growing changes no
   index, but it may move the planes, and then copies only live tiles so that dead pages stay untouched. */
#ifndef REW_BFS_GROWTH_H
#define REW_BFS_GROWTH_H

#include "bfs_chain.h"
#include "bfs_sweep.h"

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

/* The slots of the top layers that have a node on most of their pages. */
REW_COLD uint64_t rew_bfs_crowded(const rew_tree *t) {
  uint64_t first = 0, arity = t->store->arity;
  if (arity == 1) return rew_list_length(t, REW_ROOT);
  for (uint64_t end = 1; end <= t->slots; first = end, end = arity * end + 1) {
    uint64_t chunks = (end - first + REW_CHUNK - 1) / REW_CHUNK, dead = 0;
    for (uint64_t at = first, stop; at < end; at = stop) {
      stop = rew_chunk_end(at, end);
      if (rew_bfs_first_live(t, at, stop) == stop && ++dead > chunks / 4) return first;
    }
  }
  return first;
}

/* Copies a whole tree to dead planes, with huge pages for its crowded layers. There they cost no memory and
   spare a descent most of its misses in the TLB; further down, a single node would make one resident. */
REW_OUTLINE void rew_bfs_copy_whole(const rew_tree *t, const rew_tree *from) {
#ifdef __linux__
  const rew_store *store = t->store;
  bool large = rew_planes_mapped(t, t->stride * store->slot_bytes) && from->slots >= REW_HUGE_PAGE / 16;
  uint64_t crowded = large ? rew_bfs_crowded(from) : 0;
  for (uint32_t i = 0; crowded && i <= store->plane_count; i++) {
    uintptr_t start = (uintptr_t)t->data + (i ? t->stride * store->planes[i - 1].offset : 0);
    uintptr_t end = start + (crowded + 1) * (i ? store->planes[i - 1].bytes : store->tag_bytes);
    start = (start + REW_HUGE_PAGE - 1) / REW_HUGE_PAGE * REW_HUGE_PAGE;
    end = end / REW_HUGE_PAGE * REW_HUGE_PAGE;
    if (start < end) madvise((void *)start, end - start, REW_ADVISE_HUGE);
  }
#endif
  rew_bfs_transfer(t, REW_ROOT, from, REW_ROOT, REW_STEP_COPY);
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
    if (rew_slot_tag(t->store, t, REW_ROOT)) rew_bfs_copy_whole(&moved, t);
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
    if (ample == slots || rew_bfs_relocate(t, ample, false) != REW_OK) {
      REW_TRY(rew_bfs_relocate(t, slots, nodes >= slots - slots / 4));
    }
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

/* How a breadth-first tree gets deeper, and how it gives memory back.

   `slots` covers the deepest layer ever written, and the planes may have room for more. Growing changes no
   index, but it may move the planes, and then copies only live tiles so that dead pages stay untouched. */
#ifndef REW_BFS_GROWTH_H
#define REW_BFS_GROWTH_H

#include "bfs/chain.h"
#include "bfs/charges.h"
#include "tasks/leases.h"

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

/* Dead planes for a tree to move to. `data` is NULL if they could not be had. */
typedef struct rew_bfs_planes {
  char *data;
  size_t stride;
} rew_bfs_planes;

REW_HOT rew_bfs_planes rew_bfs_allocate(const rew_tree *t, uint64_t capacity, bool dense) {
  size_t slot_bytes = t->store->slot_bytes, line = capacity < 64 ? 8 : 64;
  rew_bfs_planes planes = {NULL, 0};
  if (capacity > REW_MOST_SLOTS || capacity + line > SIZE_MAX / slot_bytes) return planes;
  planes.stride = ((size_t)capacity + line) / line * line;
  planes.data = rew_planes_allocate(t, planes.stride * slot_bytes, dense);
  return planes;
}

REW_OUTLINE void rew_bfs_copy_to(rew_bfs_planes planes, uint64_t slots, const rew_tree *t, unsigned slack) {
  rew_tree moved = *t;
  moved.data = planes.data;
  moved.stride = planes.stride;
  moved.slots = slots;
  if (rew_planes_mapped(t, planes.stride * t->store->slot_bytes)) {
    rew_bfs_expect(&moved, t, slack);
    if (rew_slot_tag(t->store, t, REW_ROOT)) rew_bfs_transfer(&moved, REW_ROOT, t, REW_ROOT, REW_STEP_COPY);
  } else {
    rew_bfs_copy_run(&moved, 0, t, 0, (size_t)slots);
  }
}

/* Moves the tree, whose nodes lie in the first `slots`. A failure frees the new planes, and changes nothing. */
REW_HOT rew_status rew_bfs_relocate(rew_tree *t, rew_bfs_planes planes, uint64_t slots, unsigned slack) {
  size_t slot_bytes = t->store->slot_bytes;
  bool charged = (planes.stride > t->stride ? planes.stride : t->stride) * slot_bytes >= REW_CHARGED_BYTES;
  if (charged && rew_bfs_charge_relocation(t, slots, planes.stride) != REW_OK) {
    rew_planes_free(t, planes.data, planes.stride * slot_bytes);
    return REW_NO_MEMORY;
  }
  if (slots) rew_bfs_copy_to(planes, slots, t, slack);
  if (t->data) rew_planes_free(t, t->data, t->stride * slot_bytes);
  t->data = planes.data;
  t->stride = planes.stride;
  t->slots = slots;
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
  if (slots <= t->slots) return t->paid ? REW_OK : rew_bfs_pay(t);
  if (slots > t->limit || slots == REW_NOWHERE) return rew_too_deep(t, layers);
  if (slots >= t->stride) {
    uint64_t ample = nodes ? slots : rew_bfs_ample(t, slots);
    rew_bfs_planes planes = {NULL, 0};
    if (ample != slots) planes = rew_bfs_allocate(t, ample, false);
    if (!planes.data) planes = rew_bfs_allocate(t, slots, nodes >= slots - slots / 4);
    if (!planes.data) {
      if (t->store->arity == 1 || (!REW_HOSTED && t->home == REW_ON_HEAP)) return REW_NO_MEMORY;
      return rew_refuse_layers(REW_NO_MEMORY, t, layers, "there is not that much memory");
    }
    REW_TRY(rew_bfs_relocate(t, planes, t->slots, REW_SLACK_GROWING));
  } else if (!nodes) {
    rew_bfs_tidy(t);
  }
  /* Each element of a list is a layer, and would come here if the list did not take all its room. */
  t->slots = t->store->arity > 1 ? slots : t->stride - 1 < t->limit ? t->stride - 1 : t->limit;
  return rew_bfs_pay(t);
}

REW_COLD rew_status rew_bfs_deepen(rew_tree *t, uint64_t layers) { return rew_bfs_reserve(t, layers, 0); }

REW_COLD rew_status rew_bfs_deepen_leased(rew_tree *t, uint64_t layers) {
  while (!t->paid || rew_bfs_span(t->store, layers, 0) > t->slots) {
    REW_TRY(rew_grow_leased((rew_lease *)(void *)t, rew_bfs_deepen, layers));
  }
  return REW_OK;
}

REW_HOT rew_status rew_bfs_grow(rew_tree *t, rew_pos p, uint64_t depth) {
  uint64_t arity = t->store->arity, layer = arity == 1 ? p : 0;
  for (; arity > 1 && p; p = (p - 1) / arity) layer++;
  return (rew_is_lease(t) ? rew_bfs_deepen_leased : rew_bfs_deepen)(t, layer + depth + 1);
}

/* Makes the layer `depth` below p's exist. Unless it is paid for, the caller charges for what it writes. */
REW_HOT rew_status rew_bfs_extend(const rew_store *store, rew_tree *t, rew_pos p, uint64_t depth) {
  return t->paid && rew_bfs_within(store, t->slots, p, depth) ? REW_OK : rew_bfs_grow(t, p, depth);
}

REW_COLD rew_status rew_bfs_ask(rew_tree *t, rew_pos p, uint64_t depth) {
  REW_TRY(rew_bfs_extend(t->store, t, p, depth));
  return t->paid == t->slots || rew_bfs_has(t->store, t, p, depth) ? REW_OK : rew_bfs_charge(t, p, depth);
}

/* Makes room to rearrange the subtree at p, down to the layer `depth` below. */
REW_HOT rew_status rew_bfs_room(const rew_store *store, rew_tree *t, rew_pos p, uint64_t depth) {
  return REW_LIKELY(rew_bfs_has(store, t, p, depth)) ? REW_OK : rew_bfs_ask(t, p, depth);
}

/* `reach`, or if that is more, the last layer that the subtree at q takes when it is put `depth` down. */
REW_INLINE uint64_t rew_bfs_reach(const rew_tree *t, rew_pos q, uint64_t depth, uint64_t reach) {
  uint64_t height = rew_bfs_height(t, q);
  return height && depth + height - 1 > reach ? depth + height - 1 : reach;
}

/* Fresh planes of the tree's own height, which also leaves behind the pages that moves have vacated. */
REW_COLD rew_status rew_bfs_shrink(rew_tree *t) {
  uint64_t slots = rew_bfs_span(t->store, rew_bfs_height(t, REW_ROOT), 0);
  if (t->home != REW_IN_BUFFER && t->data) {
    rew_bfs_planes planes = rew_bfs_allocate(t, slots, false);
    if (!planes.data) return REW_NO_MEMORY;
    REW_TRY(rew_bfs_relocate(t, planes, slots, REW_SLACK_AT_REST));
  }
  t->slots = slots;
  if (t->paid > slots) t->paid = slots;
  return REW_OK;
}

#endif

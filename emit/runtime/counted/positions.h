/* The positions that callers hold in a counted tree.

   A node may stand at many places, and to write at one of them is to copy the shared nodes on the way there. So a
   position is a path, from the root or from an anchor. */
#ifndef REW_POSITIONS_H
#define REW_POSITIONS_H

#include "counted/anchors.h"
#include "counted/counts.h"

REW_INLINE unsigned rew_index_bits(const rew_tree *t) {
  return t->store->arity <= 2 ? 1 : 32 - (unsigned)__builtin_clz(t->store->arity - 1);
}

/* The slot at an addressed place. With a `cache`, its node is first made the tree's own. */
REW_INLINE rew_status rew_pass_place(const rew_tree *t, rew_pos place, rew_cache *cache, uint64_t *slot) {
  if (cache && place != REW_NO_PLACE && rew_is_node(*rew_link_address(place))) {
    REW_TRY(rew_unshare_any(cache, t, rew_link_address(place)));
  }
  *slot = place == REW_NO_PLACE ? 0 : rew_slot(t->store, t, place);
  return REW_OK;
}

/* Follows the low half of a position from the root, or from the `slot` of its anchor, which has been passed. */
REW_OUTLINE rew_status rew_follow_path(const rew_tree *t, rew_pos position, uint64_t slot, rew_cache *cache,
                                       rew_pos *place) {
  uint64_t path = rew_path_of(position);
  unsigned bits = rew_index_bits(t), left = rew_path_bits(path);
  bool passed = rew_anchor_of(position);
  *place = passed || left % bits ? REW_NO_PLACE : rew_addressed(&t->root, t->type);
  if (left % bits) return REW_OK;
  for (; left; passed = false) {
    if (!passed) REW_TRY(rew_pass_place(t, *place, cache, &slot));
    *place = rew_slot_child(t->store, slot, (uint32_t)(path >> (left -= bits)) & ((1u << bits) - 1));
  }
  return REW_OK;
}

REW_INLINE bool rew_anchor_serves(const rew_anchor *anchor, bool to_write) {
  rew_link node = rew_slot_link(anchor->slot);
  return to_write ? anchor->owned && rew_is_node(node) && rew_is_own(node) : anchor->known;
}

/* Passes the anchors down to one that the tree has given, from the nearest that needs it no more. */
REW_OUTLINE rew_status rew_follow_anchors(const rew_tree *t, uint32_t last, rew_cache *cache, uint64_t *slot) {
  const rew_anchors *anchors = rew_anchors_of(t);
  uint32_t number = last;
  while (number && !rew_anchor_serves(rew_anchor_entry(anchors, number), cache != NULL)) {
    uint32_t above = rew_anchor_of(rew_anchor_entry(anchors, number)->position);
    rew_anchor_entry(anchors, above)->toward = number;
    number = above;
  }
  while (number != last) {
    rew_anchor *above = rew_anchor_entry(anchors, number), *anchor = rew_anchor_entry(anchors, number = above->toward);
    rew_pos place;
    REW_TRY(rew_follow_path(t, anchor->position, above->slot, cache, &place));
    REW_TRY(rew_pass_place(t, place, cache, &anchor->slot));
    if (!anchor->known) anchor->next = above->first, above->first = number;
    anchor->known = true;
    anchor->owned = cache != NULL;
  }
  *slot = rew_anchor_entry(anchors, last)->slot;
  return REW_OK;
}

/* The addressed place at any position, or REW_NO_PLACE. With a `cache` it unshares the nodes above it. */
REW_INLINE rew_status rew_follow_position(const rew_tree *t, rew_pos position, rew_cache *cache, rew_pos *place) {
  rew_anchors *anchors = rew_anchors_of(t);
  uint32_t anchor = rew_anchor_of(position);
  rew_status status = REW_OK;
  uint64_t slot = 0;
  if (anchors && anchor) {
    if (!cache) rew_lock_anchors(anchors); /* A writer has the tree to itself. */
    if (anchor <= anchors->numbers.used) status = rew_follow_anchors(t, anchor, cache, &slot);
    if (!cache) rew_unlock_anchors(anchors);
  }
  return status == REW_OK ? rew_follow_path(t, position, slot, cache, place) : status;
}

REW_OUTLINE rew_pos rew_counted_find(const rew_tree *t, rew_pos position) {
  rew_pos place = REW_NO_PLACE;
  rew_follow_position(t, position, NULL, &place);
  return place;
}

REW_OUTLINE rew_status rew_counted_own(rew_tree *t, rew_pos *position) {
  rew_forget_below(t, *position);
  return rew_follow_position(t, *position, rew_open_cache(), position);
}

/* The link that a call may write, at a position that has been checked. */
REW_HOT rew_status rew_own_link(rew_tree *t, rew_pos position, rew_link **link) {
  *link = &t->root;
  if (REW_LIKELY(position == REW_ROOT && !t->anchors)) return REW_OK;
  rew_pos place = position;
  REW_TRY(rew_counted_own(t, &place));
  *link = rew_link_address(place);
  return REW_OK;
}

/* Makes the node at a checked position the tree's own, and gives its slot. Its children stay as they are. */
REW_INLINE rew_status rew_own_node(rew_tree *t, rew_pos position, uint64_t *slot) {
  rew_cache *cache = rew_open_cache();
  const rew_entry *anchor = t->anchors ? rew_memo_find(&t->anchors->numbers, position) : NULL;
  if (anchor) return rew_follow_anchors(t, (uint32_t)anchor->value, cache, slot);
  REW_TRY(rew_follow_position(t, position, cache, &position));
  return rew_pass_place(t, position, cache, slot);
}

/* The position of a child. Without memory for an anchor it is one that no tree has. */
REW_OUTLINE rew_pos rew_position_below(const rew_tree *t, rew_pos position, uint32_t child) {
  unsigned bits = rew_index_bits(t);
  uint64_t path = rew_path_of(position) << bits | child;
  if (path <= UINT32_MAX) return (uint64_t)rew_anchor_of(position) << 32 | (path - 1);
  rew_account_open();
  rew_anchors *anchors = rew_anchors_of(t) ? rew_anchors_of(t) : rew_open_anchors(t);
  if (!anchors) return REW_NO_PLACE;
  rew_lock_anchors(anchors);
  uint32_t anchor = rew_anchor_at(anchors, position);
  rew_unlock_anchors(anchors);
  return anchor ? (uint64_t)anchor << 32 | ((1u << bits | child) - 1) : REW_NO_PLACE;
}

#endif

/* The positions that callers hold in a counted tree.

   A node may stand at many places, and to write at one of them is to copy the shared nodes on the way there. So a
   position is a path, from the root or from an anchor.

   A step from a node is the child's index, in as many bits as the store needs. One from a vector has three bits that
   say how wide the index is, so that a path through short vectors needs few anchors. */
#ifndef REW_POSITIONS_H
#define REW_POSITIONS_H

#include "counted/anchors.h"
#include "counted/counts.h"
#include "tree/elements.h"

REW_INLINE unsigned rew_index_bits(const rew_tree *t) {
  return t->store->arity <= 2 ? 1 : 32 - (unsigned)__builtin_clz(t->store->arity - 1);
}

enum { REW_WIDTH_BITS = 3, REW_WIDEST_INDEX = 28 };

REW_INLINE unsigned rew_index_width(unsigned code) { return code ? 4 * code : 2; }

REW_INLINE unsigned rew_width_code(uint64_t child) { return child < 4 ? 0 : rew_path_bits(child) / 4 + 1; }

/* Takes the next of a path's bits that are `left`, or gives UINT32_MAX if there are too few. */
REW_HOT uint32_t rew_take_bits(uint64_t path, unsigned *left, unsigned bits) {
  return *left < bits ? UINT32_MAX : (uint32_t)(path >> (*left -= bits)) & ((1u << bits) - 1);
}

/* The link that the next step of a path leads to from a node of that `type`, which becomes the child's; or NULL. */
REW_HOT rew_link *rew_take_step(const rew_tree *t, rew_link node, uint32_t *type, uint64_t path, unsigned *left,
                                unsigned bits) {
  const rew_store *store = t->store;
  uint32_t child;
  if (!rew_is_node(node)) return NULL;
  if (REW_LIKELY(!rew_is_vector(node))) {
    const rew_shape *shape = &store->shapes[store->tags[store->schema->types[*type].first + node->tag - 1]];
    child = rew_take_bits(path, left, bits);
    if (REW_LIKELY(child < shape->child_count && !shape->arrays)) {
      *type = shape->child_types[child];
      return &REW_CHILD(node, child);
    }
  } else {
    uint32_t code = rew_take_bits(path, left, REW_WIDTH_BITS);
    child = code == UINT32_MAX ? code : rew_take_bits(path, left, rew_index_width(code));
    if (child == UINT32_MAX || rew_width_code(child) != code) return NULL;
  }
  *type = rew_child_type(store, t, rew_slot_of(node, *type), child);
  return *type == REW_NONE ? NULL : rew_child_link(node, child);
}

/* The slot at an addressed place. With a `cache`, its node is first made the tree's own. */
REW_INLINE rew_status rew_pass_place(const rew_tree *t, rew_pos place, rew_cache *cache, uint64_t *slot) {
  if (cache && place != REW_NO_PLACE && rew_is_node(*rew_link_address(place))) {
    REW_TRY(rew_unshare_any(cache, t, rew_link_address(place)));
  }
  *slot = place == REW_NO_PLACE ? 0 : rew_slot(t->store, t, place);
  return REW_OK;
}

/* Follows the low half of a position from the root, or from its `anchor`, which has been passed. A first step that
   would have fitted in the anchor's own path leads nowhere, so that no place has two positions. */
REW_OUTLINE rew_status rew_follow_path(const rew_tree *t, rew_pos position, const rew_anchor *anchor, rew_cache *cache,
                                       rew_pos *place) {
  uint64_t path = rew_path_of(position);
  unsigned bits = rew_index_bits(t), left = rew_path_bits(path);
  uint32_t type = t->type;
  rew_link *link = (rew_link *)&t->root;
  if (rew_anchor_of(position)) {
    type = rew_type_above(anchor->slot);
    link = rew_take_step(t, rew_slot_link(anchor->slot), &type, path, &left, bits);
    if (rew_path_of(anchor->position) << (rew_path_bits(path) - left) <= UINT32_MAX) link = NULL;
  }
  while (left && link) {
    if (cache && rew_is_node(*link)) REW_TRY(rew_unshare_any(cache, t, link));
    link = rew_take_step(t, *link, &type, path, &left, bits);
  }
  *place = link ? rew_addressed(link, type) : REW_NO_PLACE;
  return REW_OK;
}

REW_INLINE bool rew_anchor_serves(const rew_anchor *anchor, bool to_write) {
  rew_link node = rew_slot_link(anchor->slot);
  return to_write ? anchor->owned && rew_is_node(node) && rew_is_own(node) : anchor->known;
}

/* Passes the anchors down to one that the tree has given, from the nearest that needs it no more. */
REW_OUTLINE rew_status rew_follow_anchors(const rew_tree *t, uint32_t last, rew_cache *cache, rew_anchor *reached) {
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
    REW_TRY(rew_follow_path(t, anchor->position, above, cache, &place));
    REW_TRY(rew_pass_place(t, place, cache, &anchor->slot));
    if (!anchor->known) anchor->next = above->first, above->first = number;
    anchor->known = true;
    anchor->owned = cache != NULL;
  }
  *reached = *rew_anchor_entry(anchors, last);
  return REW_OK;
}

/* The addressed place at any position, or REW_NO_PLACE. With a `cache` it unshares the nodes above it. */
REW_INLINE rew_status rew_follow_position(const rew_tree *t, rew_pos position, rew_cache *cache, rew_pos *place) {
  rew_anchors *anchors = rew_anchors_of(t);
  uint32_t anchor = rew_anchor_of(position);
  rew_status status = REW_OK;
  rew_anchor start = {0, 0, 0, 0, 0, false, false};
  if (anchors && anchor) {
    if (!cache) rew_lock_anchors(anchors); /* A writer has the tree to itself. */
    if (anchor <= anchors->numbers.used) status = rew_follow_anchors(t, anchor, cache, &start);
    if (!cache) rew_unlock_anchors(anchors);
  }
  return status == REW_OK ? rew_follow_path(t, position, &start, cache, place) : status;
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
  if (anchor) {
    rew_anchor reached;
    REW_TRY(rew_follow_anchors(t, (uint32_t)anchor->value, cache, &reached));
    return *slot = reached.slot, REW_OK;
  }
  REW_TRY(rew_follow_position(t, position, cache, &position));
  return rew_pass_place(t, position, cache, slot);
}

/* Adds a step of so many bits. Without memory for an anchor it gives a position that no tree has. */
REW_OUTLINE rew_pos rew_position_after(const rew_tree *t, rew_pos position, uint32_t step, unsigned bits) {
  uint64_t path = rew_path_of(position) << bits | step;
  if (path <= UINT32_MAX) return (uint64_t)rew_anchor_of(position) << 32 | (path - 1);
  rew_account_open();
  rew_anchors *anchors = rew_anchors_of(t) ? rew_anchors_of(t) : rew_open_anchors(t);
  if (!anchors) return REW_NO_PLACE;
  rew_lock_anchors(anchors);
  uint32_t anchor = rew_anchor_at(anchors, position);
  rew_unlock_anchors(anchors);
  return anchor ? (uint64_t)anchor << 32 | ((1u << bits | step) - 1) : REW_NO_PLACE;
}

/* The position of a node's child. */
REW_INLINE rew_pos rew_position_below(const rew_tree *t, rew_pos position, uint32_t child) {
  return rew_position_after(t, position, child, rew_index_bits(t));
}

/* That of a vector's child. Only the first 2^28 have one. */
REW_INLINE rew_pos rew_position_within(const rew_tree *t, rew_pos position, uint64_t child) {
  if (child >> REW_WIDEST_INDEX) return REW_NO_PLACE;
  unsigned code = rew_width_code(child), width = rew_index_width(code);
  return rew_position_after(t, position, code << width | (uint32_t)child, REW_WIDTH_BITS + width);
}

#endif

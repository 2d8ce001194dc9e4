/* The positions that callers hold in a counted tree.

   A node may stand at many places, and to write at one of them is to copy the shared nodes on the way there. So a
   position is a path. Its low half has the indices of the children, behind a leading 1, less one. When they no
   longer fit, the tree gives the path so far a number, an *anchor*, and the high half starts from there.

   The tree remembers where the anchors on the way to the last position lie. So each step of a walk down a long
   list takes the same time. */
#ifndef REW_POSITIONS_H
#define REW_POSITIONS_H

#include "base/memo.h"
#include "counted/counts.h"

/* Entry n describes anchor n + 1, and also the anchor that the remembered way passes n-th. */
typedef struct rew_anchor {
  rew_pos position;
  uint32_t depth; /* how many anchors lie above it */
  uint32_t passed;
  rew_pos place;  /* of the one that is passed */
} rew_anchor;

struct rew_anchors {
  size_t locked;
  uint32_t known; /* how many anchors of the way are remembered */
  uint32_t owned; /* and how many of those have only nodes of the tree's own above them */
  rew_memo numbers;
  rew_stack all;
};

REW_INLINE rew_anchors *rew_anchors_of(const rew_tree *t) { return __atomic_load_n(&t->anchors, __ATOMIC_ACQUIRE); }

REW_INLINE rew_anchor *rew_anchor_entry(const rew_anchors *anchors, uint32_t n) {
  return (rew_anchor *)(void *)anchors->all.items + n;
}

REW_INLINE uint32_t rew_anchor_of(rew_pos position) { return (uint32_t)(position >> 32); }

REW_INLINE unsigned rew_index_bits(const rew_tree *t) {
  return t->store->arity <= 2 ? 1 : 32 - (unsigned)__builtin_clz(t->store->arity - 1);
}

/* Follows the low half of a position from an addressed place. With a `cache` it unshares the nodes on the way. */
REW_OUTLINE rew_status rew_follow_path(const rew_tree *t, rew_pos position, rew_cache *cache, rew_pos *place) {
  uint64_t path = (uint64_t)(uint32_t)position + 1;
  unsigned bits = rew_index_bits(t), left = 63 - (unsigned)__builtin_clzll(path);
  if (left % bits) *place = REW_NO_PLACE;
  while (left && *place != REW_NO_PLACE) {
    rew_link *link = rew_link_address(*place);
    if (cache && rew_is_node(*link)) REW_TRY(rew_unshare_any(cache, t, link));
    uint32_t child = (uint32_t)(path >> (left -= bits)) & ((1u << bits) - 1);
    *place = rew_slot_child(t->store, rew_slot(t->store, t, *place), child);
  }
  return REW_OK;
}

/* The same from the root to an anchor, by way of the nearest one that is remembered. */
REW_OUTLINE rew_status rew_follow_anchors(const rew_tree *t, uint32_t anchor, rew_cache *cache, rew_pos *place) {
  rew_anchors *anchors = rew_anchors_of(t);
  if (anchor > anchors->numbers.used) return *place = REW_NO_PLACE, REW_OK;
  uint32_t end = rew_anchor_entry(anchors, anchor - 1)->depth + 1, start = end;
  uint32_t trusted = cache ? anchors->owned : anchors->known;
  while (start && !(start <= trusted && rew_anchor_entry(anchors, start - 1)->passed == anchor)) {
    rew_anchor_entry(anchors, --start)->passed = anchor;
    anchor = rew_anchor_of(rew_anchor_entry(anchors, anchor - 1)->position);
  }
  if (start) *place = rew_anchor_entry(anchors, start - 1)->place;
  if (cache || start < end) anchors->known = start;
  if (anchors->owned > anchors->known) anchors->owned = anchors->known;
  for (; start < end; start++) {
    rew_anchor *step = rew_anchor_entry(anchors, start);
    REW_TRY(rew_follow_path(t, rew_anchor_entry(anchors, step->passed - 1)->position, cache, place));
    step->place = *place;
    anchors->known++;
    anchors->owned += cache != NULL;
  }
  return REW_OK;
}

REW_INLINE rew_status rew_follow_position(const rew_tree *t, rew_pos position, rew_cache *cache, rew_pos *place) {
  rew_anchors *anchors = rew_anchors_of(t);
  rew_status status = REW_OK;
  *place = rew_anchor_of(position) && !anchors ? REW_NO_PLACE : rew_addressed(&t->root, t->type);
  if (anchors && rew_anchor_of(position)) {
    rew_lock(&anchors->locked);
    status = rew_follow_anchors(t, rew_anchor_of(position), cache, place);
    rew_unlock(&anchors->locked);
  } else if (anchors && cache) {
    anchors->known = anchors->owned = 0;
  }
  return status == REW_OK ? rew_follow_path(t, position, cache, place) : status;
}

REW_OUTLINE rew_pos rew_counted_find(const rew_tree *t, rew_pos position) {
  rew_pos place;
  rew_follow_position(t, position, NULL, &place);
  return place;
}

REW_OUTLINE rew_status rew_counted_own(rew_tree *t, rew_pos *position) {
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

/* Some of the tree's nodes are about to get another owner. */
REW_INLINE void rew_lend_nodes(const rew_tree *t) {
  rew_anchors *anchors = rew_anchors_of(t);
  if (!anchors) return;
  rew_lock(&anchors->locked);
  anchors->owned = 0;
  rew_unlock(&anchors->locked);
}

REW_OUTLINE void rew_close_anchors(rew_tree *t) {
  if (!t->anchors) return;
  rew_memo_close(&t->anchors->numbers);
  rew_stack_close(&t->anchors->all);
  rew_give_block(NULL, t->anchors);
  t->anchors = NULL;
}

/* Threads that read one tree may all be the first to need them. */
REW_COLD rew_anchors *rew_open_anchors(const rew_tree *t) {
  rew_anchors *anchors = (rew_anchors *)rew_take_block(NULL, sizeof *anchors), *others = NULL;
  if (!anchors) return NULL;
  anchors->locked = anchors->known = anchors->owned = 0;
  anchors->numbers = rew_empty_memo(NULL);
  rew_stack_open(&anchors->all, NULL);
  rew_anchors **own = &((rew_tree *)t)->anchors;
  if (__atomic_compare_exchange_n(own, &others, anchors, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return anchors;
  rew_give_block(NULL, anchors);
  return others;
}

/* The anchor at a position, or 0 if there is no memory for one. */
REW_COLD uint32_t rew_anchor_at(rew_anchors *anchors, rew_pos position) {
  uint32_t above = rew_anchor_of(position), number = (uint32_t)anchors->numbers.used + 1;
  const rew_entry *known = rew_memo_find(&anchors->numbers, position);
  if (known) return (uint32_t)known->value;
  if (above >= number || number == rew_anchor_of(REW_NO_PLACE)) return 0;
  rew_anchor fresh = {position, above ? rew_anchor_entry(anchors, above - 1)->depth + 1 : 0, 0, 0};
  rew_anchor *entry = (rew_anchor *)rew_stack_push(&anchors->all, sizeof fresh);
  if (!entry) return 0;
  *entry = fresh;
  if (rew_memo_add(&anchors->numbers, position, number) == REW_OK) return number;
  rew_stack_pop(&anchors->all, sizeof fresh);
  return 0;
}

/* The position of a child. Without memory for an anchor it is one that no tree has. */
REW_OUTLINE rew_pos rew_position_below(const rew_tree *t, rew_pos position, uint32_t child) {
  unsigned bits = rew_index_bits(t);
  uint64_t path = ((uint64_t)(uint32_t)position + 1) << bits | child;
  if (path <= UINT32_MAX) return (uint64_t)rew_anchor_of(position) << 32 | (path - 1);
  rew_account_open();
  rew_anchors *anchors = rew_anchors_of(t) ? rew_anchors_of(t) : rew_open_anchors(t);
  if (!anchors) return REW_NO_PLACE;
  rew_lock(&anchors->locked);
  uint32_t anchor = rew_anchor_at(anchors, position);
  rew_unlock(&anchors->locked);
  return anchor ? (uint64_t)anchor << 32 | ((1u << bits | child) - 1) : REW_NO_PLACE;
}

#endif

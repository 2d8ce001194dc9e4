/* Rows of subtrees in planes: neighbouring children of one node, of which the first has the place `p`. */
#ifndef REW_ARRAY_PLACES_H
#define REW_ARRAY_PLACES_H

#include "arrays/elements.h"
#include "bfs/bfs.h"
#include "linked/linked.h"

/* The next two drop the `removed` subtrees from `at` on, and leave `added` dead places there. */

REW_INLINE void rew_linked_splice(const rew_store *store, rew_tree *t, rew_pos p, size_t length, size_t at,
                                  size_t removed, size_t added) {
  uint32_t *row = rew_links(store, t) + p;
  for (size_t i = at; i < at + removed; i++) rew_linked_drop(store, t, row[i]);
  rew_shift_elements(row, sizeof *row, length, at, removed, added);
  for (size_t i = at; i < at + added; i++) row[i] = 0;
  for (size_t i = length - removed + added; i < length; i++) row[i] = 0;
}

/* Siblings have the same layers below them, so this needs no room. Each moves to a place that is dead by then. */
REW_INLINE void rew_bfs_splice(const rew_store *store, rew_tree *t, rew_pos p, size_t length, size_t at,
                               size_t removed, size_t added) {
  for (size_t i = at; i < at + removed; i++) rew_bfs_drop(store, t, p + i);
  for (size_t n = 0, rest = removed == added ? 0 : length - at - removed; n < rest; n++) {
    rew_pos from = p + at + removed + (removed > added ? n : rest - 1 - n);
    if (rew_slot_tag(store, t, from)) rew_bfs_transfer(t, from - removed + added, t, from, REW_STEP_MOVE);
  }
}

/* A row of any layout, for the two that follow. Counted links have the `types` of one element over and over. */
typedef struct rew_subtrees {
  const rew_tree *tree;
  rew_pos first;
  const rew_word *links;
  const uint32_t *types;
  size_t period;
} rew_subtrees;

REW_HOT rew_pos rew_subtree_place(const rew_subtrees *row, size_t i) {
  return row->period ? rew_addressed(&row->links[i].link, row->types[i % row->period]) : row->first + i;
}

/* Each copies a row to dead places. */

REW_INLINE rew_status rew_linked_copy_row(rew_call *cx, const rew_store *store, rew_tree *t, rew_pos p,
                                          const rew_subtrees *from, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint32_t node = 0;
    REW_TRY(rew_linked_copy(cx, store, t, from->tree, rew_subtree_place(from, i), &node));
    rew_links(store, t)[p + i] = node;
  }
  return REW_OK;
}

REW_INLINE rew_status rew_bfs_copy_row(rew_call *cx, const rew_store *store, rew_tree *t, rew_pos p,
                                       const rew_subtrees *from, size_t count) {
  (void)cx;
  for (size_t i = 0; i < count; i++) {
    REW_TRY(rew_bfs_room_for(store, t, p + i, 0, from->tree, rew_subtree_place(from, i)));
    rew_bfs_copy(store, t, p + i, from->tree, rew_subtree_place(from, i));
  }
  return REW_OK;
}

/* Moves a row to dead places of the same pool. */
REW_HOT void rew_linked_move_row(const rew_store *store, rew_tree *t, rew_pos p, rew_pos q, size_t count) {
  uint32_t *links = rew_links(store, t);
  for (size_t i = 0; i < count; i++) links[p + i] = links[q + i], links[q + i] = 0;
}

/* Gives a blank scratch tree a hole for its root, whose children, from place 1 on, are then a row. */
REW_INLINE rew_status rew_bfs_open_row(const rew_store *store, rew_tree *t) {
  REW_TRY(rew_bfs_room(store, t, REW_ROOT, 0));
  rew_slot_set_tag(store, t, REW_ROOT, store->hole);
  return REW_OK;
}

#endif

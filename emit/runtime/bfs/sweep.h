/* Walks that leave a breadth-first subtree's shape alone: sweeps for maps and folds, and heights. */
#ifndef REW_BFS_SWEEP_H
#define REW_BFS_SWEEP_H

#include "bfs/walk.h"
#include "call/call.h"

typedef struct rew_bfs_sweeping {
  const rew_tree *tree;
  rew_pos root;
  rew_run *run;
  void *frame;
} rew_bfs_sweeping;

REW_OUTLINE bool rew_sweep_tile(void *job, rew_tile *tile, int thread) {
  const rew_bfs_sweeping *sweep = (const rew_bfs_sweeping *)job;
  uint64_t first = sweep->root * tile->scale + tile->first;
  rew_live_span span = {tile->count, 0};
  if (first >= sweep->tree->slots) return false;
  for (uint64_t at = first, n; (n = rew_bfs_next_run(sweep->tree, &at, first + tile->count)); at += n) {
    if (sweep->run(sweep->tree, at, n, sweep->frame, thread)) return false;
    rew_span_add(&span, at - first, n);
  }
  return rew_tile_narrow(tile, span);
}

/* Calls `run` on disjoint runs, in any order, that cover the subtree's nodes and no slot outside it. */
REW_INLINE rew_status rew_bfs_sweep(rew_call *cx, const rew_store *store, const rew_tree *t, rew_pos p,
                                    rew_run *run, void *frame, bool parallel) {
  (void)cx;
  if (!rew_slot_tag(store, t, p)) return REW_OK;
  if (p == REW_ROOT && t->slots <= REW_CHUNK / 2) {
    run(t, 0, t->slots, frame, 0);
    return REW_OK;
  }
  rew_bfs_sweeping sweep = {t, p, run, frame};
  rew_tiling walk = {t, rew_sweep_tile, &sweep, parallel};
  rew_bfs_walk(&walk, p, 1);
  return REW_OK;
}

typedef struct rew_sounding {
  const rew_tree *tree;
  rew_pos root;
  uint64_t scale; /* of the deepest live tile so far */
  uint64_t height;
  bool bottom;    /* that tile is in the tree's last layer */
} rew_sounding;

REW_OUTLINE bool rew_sound_tile(void *job, rew_tile *tile, int thread) {
  rew_sounding *sounding = (rew_sounding *)job;
  const rew_tree *t = sounding->tree;
  uint64_t first = sounding->root * tile->scale + tile->first, end = first + tile->count;
  if (sounding->bottom) return false;
  uint64_t live = rew_bfs_first_live(t, first, end);
  if (live == end) return false;
  if (tile->scale > sounding->scale) {
    sounding->scale = tile->scale;
    sounding->height++;
    sounding->bottom = first * t->store->arity + 1 >= t->slots;
  }
  rew_live_span span = {live - first, rew_bfs_live_end(t, live, end) - first};
  (void)thread;
  return rew_tile_narrow(tile, span);
}

/* The layers of the subtree that hold a stored node. */
REW_OUTLINE uint64_t rew_bfs_height(const rew_tree *t, rew_pos p) {
  if (!rew_slot_tag(t->store, t, p)) return 0;
  if (t->store->arity == 1) return rew_list_length(t, p);
  rew_sounding sounding = {t, p, 0, 0, false};
  rew_tiling walk = {t, rew_sound_tile, &sounding, false};
  rew_bfs_walk(&walk, p, 1);
  return sounding.height;
}

#endif

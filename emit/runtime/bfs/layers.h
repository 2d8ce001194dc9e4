/* Whole layers of a subtree that fits the cache, where the calls cost more than the bytes that they move. */
#ifndef REW_BFS_LAYERS_H
#define REW_BFS_LAYERS_H

#include "bfs/chain.h"

/* A subtree with a wider layer than this is moved by tiles. */
#ifndef REW_WIDEST_LAYER
#ifdef REW_TINY
#define REW_WIDEST_LAYER 32
#else
#define REW_WIDEST_LAYER 32768
#endif
#endif

/* Up to this many slots are copied without looking at which of them are live. */
#define REW_FEW 16

/* The layers of the subtree at p; 0 if it is blank, or if more than `widest` slots would have to be read. */
REW_HOT int rew_bfs_layers(const rew_store *store, const rew_tree *t, rew_pos p, uint64_t widest) {
  int layers = 0;
  for (uint64_t count = 1; p < t->slots; layers++, p = store->arity * p + 1, count *= store->arity) {
    if (count > widest) return 0;
    bool live = count <= REW_FEW ? rew_bfs_any(store, t, p, count) : rew_bfs_first_live(t, p, p + count) < p + count;
    if (!live) break;
  }
  return layers;
}

REW_OUTLINE void rew_bfs_on_wide_layer(const rew_tree *t, unsigned action, uint64_t from, uint64_t to,
                                       uint64_t count) {
  rew_live_span span = {count, 0};
  rew_step_runs(t, t, action, from, to, count, &span);
}

REW_HOT void rew_bfs_on_few(const rew_store *store, const rew_tree *t, unsigned action, uint64_t from, uint64_t to,
                            size_t count) {
  rew_tree own = *t; /* no store to a plane can change this copy, so its fields stay in registers */
  if (action == REW_STEP_SWAP) {
    rew_bfs_swap_few(store, &own, from, to, count);
  } else {
    rew_bfs_move_few(store, &own, from, to, count);
  }
}

/* Moves or swaps layer k of two subtrees. If `unrolled`, each narrow width has its own copies of fixed size. */
REW_HOT void rew_bfs_on_layer(const rew_store *store, const rew_tree *t, unsigned action, rew_pos from, rew_pos to,
                              int k, bool unrolled) {
  uint64_t arity = store->arity, count = arity == 2 ? (uint64_t)1 << k : 1;
  for (int i = 0; arity > 2 && i < k; i++) count *= arity;
  from = from * count + (count - 1) / (arity - 1);
  to = to * count + (count - 1) / (arity - 1);
  /* The destination of a layer that holds a node exists, so this one is dead. */
  if (to >= t->slots) return;
  if (!unrolled || count > REW_FEW) {
    rew_bfs_on_wide_layer(t, action, from, to, count);
  } else if (k == 0) {
    rew_bfs_on_few(store, t, action, from, to, 1);
  } else if (k == 1 && arity <= REW_FEW) {
    rew_bfs_on_few(store, t, action, from, to, arity);
  } else if (k == 2 && arity <= 4) {
    rew_bfs_on_few(store, t, action, from, to, arity * arity);
  } else if (k == 3 && arity == 2) {
    rew_bfs_on_few(store, t, action, from, to, 8);
  } else if (arity == 2) {
    rew_bfs_on_few(store, t, action, from, to, 16);
  }
}

#endif

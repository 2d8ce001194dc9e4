/* Whole layers of a subtree that fits the cache, where the calls cost more than the bytes that they move. */
#ifndef REW_BFS_LAYERS_H
#define REW_BFS_LAYERS_H

#include "bfs/chain.h"

/* A subtree with a wider layer than this is moved by tiles, unless it is dense and within the factor. */
#ifdef REW_TINY
#define REW_WIDEST_LAYER 32
#define REW_DENSE_FACTOR 2
#else
#define REW_WIDEST_LAYER 32768
#define REW_DENSE_FACTOR 16
#endif

/* Up to this many slots are copied without looking at which of them are live. */
#define REW_FEW 16

REW_HOT uint64_t rew_layer_width(const rew_store *store, int k) {
  uint64_t count = store->arity == 2 ? (uint64_t)1 << k : 1;
  for (int i = 0; store->arity > 2 && i < k; i++) count *= store->arity;
  return count;
}

/* The first slot of the layer below p that is so wide. */
REW_HOT uint64_t rew_layer_start(const rew_store *store, rew_pos p, uint64_t width) {
  return p * width + (width - 1) / (store->arity - 1);
}

/* Whether a wide layer surely has nodes near both ends and in every chunk, so that it is all one run. */
REW_HOT bool rew_bfs_dense(const rew_store *store, const rew_tree *t, uint64_t first, uint64_t count) {
  bool dense = rew_bfs_any(store, t, first + count - 8, 8);
  for (uint64_t at = 0; dense && at + 8 <= count; at += REW_CHUNK) dense = rew_bfs_any(store, t, first + at, 8);
  return dense;
}

/* The layers of the subtree at p; 0 if it is blank, or has a layer of more than `widest` slots. Below a dense layer
   it looks REW_DENSE_FACTOR times as far, since the nodes there pay for that. */
REW_HOT int rew_bfs_layers(const rew_store *store, const rew_tree *t, rew_pos p, uint64_t widest) {
  int layers = 0;
  for (uint64_t count = 1, arity = store->arity; p < t->slots; layers++, p = arity * p + 1, count *= arity) {
    uint64_t above = count / arity;
    if (count > widest && (above <= REW_FEW || !rew_bfs_dense(store, t, (p - 1) / arity, above))) return 0;
    bool live = rew_slot_tag(store, t, p) ||
                (count <= REW_FEW ? rew_bfs_any(store, t, p, count) : rew_bfs_first_live(t, p, p + count) < p + count);
    if (!live) break;
    if (count > REW_DENSE_FACTOR * widest) return 0;
  }
  return layers;
}

typedef struct rew_layer_step {
  const rew_tree *tree;
  unsigned action;
  uint64_t from, to, count;
} rew_layer_step;

REW_OUTLINE void rew_share_layer(void *frame) {
  const rew_layer_step *step = (const rew_layer_step *)frame;
  REW_OMP(for schedule(static) nowait)
  for (uint64_t at = 0; at < step->count; at += REW_WIDEST_LAYER) {
    uint64_t count = step->count - at < REW_WIDEST_LAYER ? step->count - at : REW_WIDEST_LAYER;
    rew_live_span span = {count, 0};
    rew_step_runs(step->tree, step->tree, step->action, step->from + at, step->to + at, count, &span);
  }
}

REW_OUTLINE void rew_bfs_on_runs(const rew_tree *t, unsigned action, uint64_t from, uint64_t to, uint64_t count) {
  rew_layer_step step = {t, action, from, to, count};
  rew_live_span span = {count, 0};
  int threads = count > REW_WIDEST_LAYER ? rew_threads_for(t) : 1;
  threads > 1 ? rew_team(threads, rew_share_layer, &step) : (void)rew_step_runs(t, t, action, from, to, count, &span);
}

/* On all of a dense layer, or of a few slots if any is live. With a constant count, the copies have fixed sizes. */
REW_HOT void rew_bfs_on_slots(const rew_store *store, const rew_tree *t, unsigned action, uint64_t from, uint64_t to,
                              size_t count) {
  rew_tree own = *t; /* no store to a plane can change this copy, so its fields stay in registers */
  bool swaps = action == REW_STEP_SWAP;
  if (count <= REW_FEW && !rew_bfs_any(store, t, from, count) && !(swaps && rew_bfs_any(store, t, to, count))) return;
  if (swaps) {
    rew_bfs_swap_slots(store, &own, from, to, count);
  } else if (action == REW_STEP_MOVE) {
    rew_bfs_move_slots(store, &own, from, to, count);
  } else {
    memset(rew_bfs_tags(store, &own, from), 0, count * store->tag_bytes);
  }
}

/* Moves, swaps or drops layer k of subtrees. If `unrolled`, the copies are written out for each plane. */
REW_HOT void rew_bfs_on_layer(const rew_store *store, const rew_tree *t, unsigned action, rew_pos from, rew_pos to,
                              int k, bool unrolled) {
  uint64_t arity = store->arity, count = rew_layer_width(store, k);
  from = rew_layer_start(store, from, count);
  to = rew_layer_start(store, to, count);
  /* The destination of a layer that holds a node exists, so this one is dead. */
  if (to >= t->slots) return;
  if (!unrolled || count > REW_WIDEST_LAYER || (count > REW_FEW && !rew_bfs_dense(store, t, from, count))) {
    rew_bfs_on_runs(t, action, from, to, count);
  } else if (count > REW_FEW) {
    rew_bfs_on_slots(store, t, action, from, to, count);
  } else if (k == 0) {
    rew_bfs_on_slots(store, t, action, from, to, 1);
  } else if (k == 1 && arity <= REW_FEW) {
    rew_bfs_on_slots(store, t, action, from, to, arity);
  } else if (k == 2 && arity <= 4) {
    rew_bfs_on_slots(store, t, action, from, to, arity * arity);
  } else if (k == 3 && arity == 2) {
    rew_bfs_on_slots(store, t, action, from, to, 8);
  } else if (arity == 2) {
    rew_bfs_on_slots(store, t, action, from, to, 16);
  }
}

/* Each of some equal stretches of a plane goes to the next, and the last to the first. */
REW_INLINE void rew_turn_bytes(char *plane, size_t cell, const uint64_t *firsts, size_t members, size_t bytes) {
  char held[4096];
  for (size_t at = 0, piece; at < bytes; at += piece) {
    piece = bytes - at < sizeof held ? bytes - at : sizeof held;
    __asm__("" : "+r"(piece)); /* If GCC knows a bound, it copies by a slow string instruction. */
    memcpy(held, plane + firsts[members - 1] * cell + at, piece);
    for (size_t n = members - 1; n; n--) {
      memcpy(plane + firsts[n] * cell + at, plane + firsts[n - 1] * cell + at, piece);
    }
    memcpy(plane + firsts[0] * cell + at, held, piece);
  }
}

/* The same for layer k of some subtrees, which writes less than swaps do. It declines unless all are dense,
   and neither few slots nor enough for several threads. */
REW_INLINE bool rew_bfs_turn_layer(const rew_store *store, const rew_tree *t, uint64_t *places, size_t members, int k) {
  uint64_t count = rew_layer_width(store, k);
  if (count <= REW_FEW || count > REW_WIDEST_LAYER) return false;
  for (size_t n = 0; n < members; n++) {
    places[n] = rew_layer_start(store, places[n], count);
    if (places[n] >= t->slots || !rew_bfs_dense(store, t, places[n], count)) return false;
  }
  rew_turn_bytes(rew_bfs_tags(store, t, 0), store->tag_bytes, places, members, count * store->tag_bytes);
  for (uint32_t i = 0; i < store->plane_count; i++) {
    const rew_plane *plane = &store->planes[i];
    rew_turn_bytes(rew_slot_field(t, plane, 0), plane->bytes, places, members, count * plane->bytes);
  }
  return true;
}

#endif

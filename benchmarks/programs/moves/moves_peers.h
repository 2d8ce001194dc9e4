/* The moves of moves.rew written by hand for full trees, on the same planes and knowing every height. */
#ifndef MOVES_PEERS_H
#define MOVES_PEERS_H

#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define INLINE __attribute__((always_inline)) static inline

/* Slots are numbered from 1 here, so the children of p are 2p and 2p + 1. */
typedef struct planes {
  uint8_t *tags;
  int64_t *keys;
} planes;

/* A peer rewrites the subtree at p, which has that many layers. `other` is its scratch or its output. */
typedef void peer(planes t, planes other, uint64_t p, int layers, int threads);

/* Copies of fewer bytes than this, and subtrees of fewer layers, are not worth a second thread. */
enum { SHARED_BYTES = 64 << 10, SHARED_LAYERS = 14 };

static void copy_shared(void *to, const void *from, size_t bytes, int threads) {
#pragma omp parallel for num_threads(threads)
  for (int i = 0; i < threads; i++) {
    size_t start = bytes * (size_t)i / (size_t)threads, end = bytes * (size_t)(i + 1) / (size_t)threads;
    memcpy((char *)to + start, (const char *)from + start, end - start);
  }
}

INLINE void copy_bytes(void *to, const void *from, size_t bytes, int threads) {
  if (threads > 1 && bytes >= SHARED_BYTES) {
    copy_shared(to, from, bytes, threads);
  } else {
    memcpy(to, from, bytes);
  }
}

/* One memcpy for each plane and layer: from the bottom up if the subtree goes deeper. */
INLINE void shift(planes to, uint64_t p, planes from, uint64_t q, int layers, int threads) {
  for (int i = 0; i < layers; i++) {
    int j = p > q ? layers - 1 - i : i;
    copy_bytes(to.tags + (p << j), from.tags + (q << j), (size_t)1 << j, threads);
    copy_bytes(to.keys + (p << j), from.keys + (q << j), (size_t)8 << j, threads);
  }
}

INLINE void clear_layer(planes t, uint64_t p, int j) { memset(t.tags + (p << j), 0, (size_t)1 << j); }

static void layered_pull_up(planes t, planes other, uint64_t p, int layers, int threads) {
  (void)other;
  shift(t, p, t, 2 * p + 1, layers - 1, threads);
  clear_layer(t, p, layers - 1);
}

static void layered_pull_down(planes t, planes other, uint64_t p, int layers, int threads) {
  (void)other;
  shift(t, 2 * p + 1, t, p, layers, threads);
  for (int j = 0; j < layers - 1; j++) clear_layer(t, 2 * p, j);
  t.keys[p] = 0;
}

INLINE void rotate_layers(planes t, uint64_t p, int layers, int threads) {
  int64_t x = t.keys[2 * p], y = t.keys[p];
  shift(t, 4 * p + 3, t, 2 * p + 1, layers - 1, threads);
  shift(t, 4 * p + 2, t, 4 * p + 1, layers - 2, threads);
  shift(t, 2 * p, t, 4 * p, layers - 2, threads);
  clear_layer(t, 2 * p, layers - 2);
  t.keys[p] = x;
  t.keys[2 * p + 1] = y;
}

static void layered_rotate(planes t, planes other, uint64_t p, int layers, int threads) {
  (void)other;
  rotate_layers(t, p, layers, threads);
}

static void layered_rotate_twice(planes t, planes other, uint64_t p, int layers, int threads) {
  int64_t y = t.keys[4 * p + 1], z = t.keys[p];
  (void)other;
  shift(t, 4 * p + 3, t, 2 * p + 1, layers - 1, threads);
  shift(t, 4 * p + 2, t, 8 * p + 3, layers - 3, threads);
  shift(t, 4 * p + 1, t, 8 * p + 2, layers - 3, threads);
  clear_layer(t, 4 * p + 1, layers - 3);
  clear_layer(t, 4 * p + 2, layers - 3);
  t.keys[p] = y;
  t.keys[2 * p + 1] = z;
}

/* Each of `count` neighbouring subtrees goes to the next, and the last to the first. */
INLINE void turn(planes t, planes scratch, uint64_t first, uint64_t count, int layers, int threads) {
  shift(scratch, 1, t, first + count - 1, layers, threads);
  for (uint64_t p = first + count - 1; p > first; p--) shift(t, p, t, p - 1, layers, threads);
  shift(t, first, scratch, 1, layers, threads);
}

static void layered_swap(planes t, planes other, uint64_t p, int layers, int threads) {
  turn(t, other, 2 * p, 2, layers - 1, threads);
}

static void layered_cycle(planes t, planes other, uint64_t p, int layers, int threads) {
  turn(t, other, 4 * p, 4, layers - 2, threads);
}

/* The plain way: node by node, into a second tree. */
static void copy_nodes(planes to, uint64_t p, planes from, uint64_t q) {
  if (!from.tags[q]) return;
  to.tags[p] = from.tags[q];
  to.keys[p] = from.keys[q];
  copy_nodes(to, 2 * p, from, 2 * q);
  copy_nodes(to, 2 * p + 1, from, 2 * q + 1);
}

static void copy_subtree(planes to, uint64_t p, planes from, uint64_t q, int layers, int threads) {
  if (threads == 1 || layers < SHARED_LAYERS) {
    copy_nodes(to, p, from, q);
    return;
  }
  shift(to, p, from, q, 4, 1);
#pragma omp parallel for num_threads(threads)
  for (uint64_t i = 0; i < 16; i++) copy_nodes(to, 16 * p + i, from, 16 * q + i);
}

#endif

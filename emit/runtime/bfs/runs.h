/* Runs of slots in the breadth-first layout: finding the live ones, and copying or swapping their planes.

   Slot i has the children A*i+1 ... A*i+A, so one layer of a subtree is one run. Most of a sparse tree's
   pages were never written, and stay free only as long as nothing is stored to them. Nothing here reads
   outside the run that it is given, because another thread may be writing there. */
#ifndef REW_BFS_RUNS_H
#define REW_BFS_RUNS_H

#include "base/store.h"

/* Dead stretches of this many slots are skipped. It is a page of an eight-byte plane. */
#ifndef REW_CHUNK
#ifdef REW_TINY
#define REW_CHUNK 2
#else
#define REW_CHUNK 512
#endif
#endif

#if defined(REW_FOLDING) && !defined(__clang__) && __GNUC__ >= 8
#define REW_UNROLL _Pragma("GCC unroll 16")
#else
#define REW_UNROLL
#endif

/* A place too deep to have a number. */
#define REW_NOWHERE UINT64_MAX

/* A word over child indices: it leads from the place p to p * scale + offset. */
typedef struct rew_path {
  uint64_t scale, offset;
} rew_path;

REW_HOT rew_pos rew_bfs_at(rew_pos p, uint64_t scale, uint64_t offset) {
  return __builtin_mul_overflow(p, scale, &p) || __builtin_add_overflow(p, offset, &p) ? REW_NOWHERE : p;
}

/* Whether the layer `depth` below p's is among whole layers of `above` slots. Dividing by A takes one away. */
REW_HOT bool rew_bfs_within(const rew_store *store, uint64_t above, rew_pos p, uint64_t depth) {
  if (store->arity == 1) return p < above && depth < above - p;
  if (store->arity == 2) return depth < 64 && p < above >> depth;
  for (; depth && above; depth--) above /= store->arity;
  return p < above;
}

/* Whether that layer may be written without asking for room. */
REW_HOT bool rew_bfs_has(const rew_store *store, const rew_tree *t, rew_pos p, uint64_t depth) {
  return rew_bfs_within(store, t->paid, p, depth);
}

REW_HOT char *rew_bfs_tags(const rew_store *store, const rew_tree *t, uint64_t slot) {
  return t->data + (slot + 1) * store->tag_bytes;
}

REW_HOT uint64_t rew_load_word(const char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, 8);
  return word;
}

/* `count` is a constant multiple of 16. */
REW_HOT bool rew_zero_block(const char *bytes, size_t count) {
  typedef uint64_t words __attribute__((vector_size(16)));
  words any = {0, 0}, next;
  REW_UNROLL
  for (size_t at = 0; at < count; at += 16) memcpy(&next, bytes + at, 16), any |= next;
  return !(any[0] | any[1]);
}

/* Whether any of a few slots, all of which exist, is live. A constant count makes it a load or two. */
REW_HOT bool rew_bfs_any(const rew_store *store, const rew_tree *t, uint64_t first, size_t count) {
  const char *tags = rew_bfs_tags(store, t, first);
  size_t bytes = count * store->tag_bytes;
  uint64_t any = 0;
  for (; bytes >= 8; bytes -= 8, tags += 8) any |= rew_load_word(tags);
  uint32_t four = 0;
  uint16_t two = 0;
  if (bytes & 4) memcpy(&four, tags, 4);
  if (bytes & 2) memcpy(&two, tags + (bytes & 4), 2);
  return (any | four | two | (bytes & 1 ? (uint8_t)tags[bytes - 1] : 0u)) != 0;
}

/* The first live slot from `first` on, or `end`. */
REW_INLINE uint64_t rew_bfs_first_live(const rew_tree *t, uint64_t first, uint64_t end) {
  const char *at = rew_bfs_tags(t->store, t, first), *stop = rew_bfs_tags(t->store, t, end);
  if (stop - at >= 256 && !rew_load_word(at)) {
    while (stop - at >= 256 && rew_zero_block(at, 256)) at += 256;
  }
  while (stop - at >= 32 && rew_zero_block(at, 32)) at += 32;
  while (stop - at >= 8 && !rew_load_word(at)) at += 8;
  while (at < stop && !*at) at++;
  return ((uint64_t)(at - t->data) >> (t->store->tag_bytes - 1)) - 1;
}

/* The slot after the last live one before `end`. There must be one from `first` on. */
REW_INLINE uint64_t rew_bfs_live_end(const rew_tree *t, uint64_t first, uint64_t end) {
  const char *start = rew_bfs_tags(t->store, t, first), *at = rew_bfs_tags(t->store, t, end);
  while (at - start >= 32 && rew_zero_block(at - 32, 32)) at -= 32;
  while (at - start >= 8 && !rew_load_word(at - 8)) at -= 8;
  while (!at[-1]) at--;
  return (uint64_t)(at - 1 - t->data) >> (t->store->tag_bytes - 1);
}

REW_HOT uint64_t rew_chunk_end(uint64_t slot, uint64_t end) {
  uint64_t next = ((slot + 1) / REW_CHUNK + 1) * REW_CHUNK - 1;
  return next < end ? next : end;
}

/* Advances `*first` to the next run before `end` that starts and ends live and has no dead chunk, and
   gives its length: 0 if there is none. */
REW_OUTLINE uint64_t rew_bfs_next_run(const rew_tree *t, uint64_t *first, uint64_t end) {
  uint64_t start = *first = rew_bfs_first_live(t, *first, end);
  if (start == end) return 0;
  uint64_t stop = rew_chunk_end(start, end);
  for (uint64_t next; stop < end; stop = next) {
    next = rew_chunk_end(stop, end);
    if (rew_bfs_first_live(t, stop, next) == next) break;
  }
  return rew_bfs_live_end(t, start, stop) - start;
}

/* The nodes of a list from p on. They are contiguous, so the end is found by doubling and then halving. */
REW_INLINE uint64_t rew_list_length(const rew_tree *t, rew_pos p) {
  uint64_t length = 0, step = 1;
  for (; rew_slot_tag(t->store, t, p + length + step - 1); step *= 2) length += step;
  while (step /= 2) length += rew_slot_tag(t->store, t, p + length + step - 1) ? step : 0;
  return length;
}

/* Copies a run to a disjoint one, of the same tree or of another in the same store. */
REW_OUTLINE void rew_bfs_copy_run(const rew_tree *t, uint64_t to, const rew_tree *source, uint64_t from,
                                  size_t count) {
  const rew_store *store = t->store;
  memcpy(rew_bfs_tags(store, t, to), rew_bfs_tags(store, source, from), count * store->tag_bytes);
  if (count > 1 && 2 * count > store->plane_count) {
    for (uint32_t i = 0; i < store->plane_count; i++) {
      const rew_plane *plane = &store->planes[i];
      memcpy(rew_slot_field(t, plane, to), rew_slot_field(source, plane, from), count * plane->bytes);
    }
    return;
  }
  /* Few nodes of many constructors: each has only its own planes to copy. A hole may stand for any. */
  for (; count; count--, to++, from++) {
    unsigned tag = rew_slot_tag(store, source, from);
    uint32_t i = tag == store->hole ? 0 : store->shapes[tag].first_plane;
    uint32_t end = tag == store->hole ? store->plane_count : i + store->shapes[tag].plane_count;
    for (; i < end; i++) {
      const rew_plane *plane = &store->planes[i];
      rew_copy_cell(rew_slot_field(t, plane, to), rew_slot_field(source, plane, from), plane->bytes);
    }
  }
}

/* A memcpy that does not first read its destination into the cache, on processors that must be told. */
REW_INLINE void rew_stream_bytes(char *to, const char *from, size_t bytes) {
#if defined(__x86_64__) && defined(__SSE2__)
  typedef long long sixteen __attribute__((vector_size(16), may_alias));
  size_t at = (size_t)(0 - (uintptr_t)to) % 64;
  if (at < bytes) {
    memcpy(to, from, at);
    for (size_t end = bytes - (bytes - at) % 64; at < end; at += 16) {
      sixteen piece, *line = (sixteen *)(void *)(to + at);
      memcpy(&piece, from + at, 16);
#ifdef __clang__
      __builtin_nontemporal_store(piece, line);
#else
      __builtin_ia32_movntdq(line, piece);
#endif
    }
    __builtin_ia32_sfence();
    to += at, from += at, bytes -= at;
  }
#endif
  memcpy(to, from, bytes);
}

/* rew_bfs_copy_run for a destination that is not in the cache, in a move too large to leave it there. */
REW_OUTLINE void rew_bfs_stream_run(const rew_tree *t, uint64_t to, const rew_tree *source, uint64_t from,
                                    size_t count) {
  const rew_store *store = t->store;
  memcpy(rew_bfs_tags(store, t, to), rew_bfs_tags(store, source, from), count * store->tag_bytes);
  for (uint32_t i = 0; i < store->plane_count; i++) {
    const rew_plane *plane = &store->planes[i];
    rew_stream_bytes(rew_slot_field(t, plane, to), rew_slot_field(source, plane, from), count * plane->bytes);
  }
}

/* Moves slots to as many dead ones. With a constant store and count, this is a load and a store for each plane. */
REW_HOT void rew_bfs_move_slots(const rew_store *store, const rew_tree *t, uint64_t from, uint64_t to,
                                size_t count) {
  memcpy(rew_bfs_tags(store, t, to), rew_bfs_tags(store, t, from), count * store->tag_bytes);
  memset(rew_bfs_tags(store, t, from), 0, count * store->tag_bytes);
  REW_UNROLL
  for (uint32_t i = 0; i < store->plane_count; i++) {
    const rew_plane *plane = &store->planes[i];
    memcpy(rew_slot_field(t, plane, to), rew_slot_field(t, plane, from), count * plane->bytes);
  }
}

REW_HOT void rew_bfs_move_few(const rew_store *store, const rew_tree *t, uint64_t from, uint64_t to,
                              size_t count) {
  if (rew_bfs_any(store, t, from, count)) rew_bfs_move_slots(store, t, from, to, count);
}

REW_HOT void rew_swap_piece(char *a, char *b, size_t bytes) {
  char x[16], y[16];
  memcpy(x, a, bytes);
  memcpy(y, b, bytes);
  memcpy(a, y, bytes);
  memcpy(b, x, bytes);
}

REW_HOT void rew_swap_bytes(char *a, char *b, size_t bytes) {
  size_t at = 0;
  for (; at + 32 <= bytes; at += 32) {
    rew_swap_piece(a + at, b + at, 16);
    rew_swap_piece(a + at + 16, b + at + 16, 16);
  }
  for (; at + 8 <= bytes; at += 8) rew_swap_piece(a + at, b + at, 8);
  for (; at < bytes; at++) rew_swap_piece(a + at, b + at, 1);
}

REW_HOT void rew_swap_plane(const rew_tree *t, const rew_plane *plane, uint64_t a, uint64_t b, size_t count) {
  rew_swap_bytes(rew_slot_field(t, plane, a), rew_slot_field(t, plane, b), count * plane->bytes);
}

/* Exchanges two disjoint runs through registers. */
REW_HOT void rew_bfs_swap_slots(const rew_store *store, const rew_tree *t, uint64_t a, uint64_t b, size_t count) {
  rew_swap_bytes(rew_bfs_tags(store, t, a), rew_bfs_tags(store, t, b), count * store->tag_bytes);
  REW_UNROLL
  for (uint32_t i = 0; i < store->plane_count; i++) rew_swap_plane(t, &store->planes[i], a, b, count);
}

/* The same for a store that is not a constant, where unrolling would only add code. */
REW_OUTLINE void rew_bfs_swap_run(const rew_tree *t, uint64_t a, uint64_t b, size_t count) {
  const rew_store *store = t->store;
  rew_swap_bytes(rew_bfs_tags(store, t, a), rew_bfs_tags(store, t, b), count * store->tag_bytes);
  for (uint32_t i = 0; i < store->plane_count; i++) rew_swap_plane(t, &store->planes[i], a, b, count);
}

REW_HOT void rew_bfs_swap_few(const rew_store *store, const rew_tree *t, uint64_t a, uint64_t b, size_t count) {
  if (rew_bfs_any(store, t, a, count) || rew_bfs_any(store, t, b, count)) rew_bfs_swap_slots(store, t, a, b, count);
}

#endif

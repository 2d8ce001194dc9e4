/* Which pages of a large breadth-first tree are huge, and when pages are given back. This is for Linux, which
   alone promises that a page reads as zero once it is no longer needed; elsewhere pages are left alone.

   The top layers of a tree are crowded: most of their pages hold a node, so huge pages cost little memory
   and spare a descent its misses in the TLB. In the thin layers below, one node would make a huge page
   resident, and moves leave a trail of pages that they have vacated. */
#ifndef REW_BFS_PAGES_H
#define REW_BFS_PAGES_H

#include "base/memory.h"
#include "bfs/sweep.h"

/* The pages of a tree with fewer slots are not worth a system call. */
#ifndef REW_PAGED_SLOTS
#ifdef REW_TINY
#define REW_PAGED_SLOTS 64
#else
#define REW_PAGED_SLOTS (1 << 16)
#endif
#endif

/* No branching tree has this many layers. */
#define REW_BFS_MOST_LAYERS 64

/* Of each twelve pages of a crowded layer, how many may be dead. A tree that grows will soon fill them. */
enum { REW_SLACK_AT_REST = 3, REW_SLACK_GROWING = 8 };

#ifdef REW_LINUX
REW_INLINE bool rew_bfs_paged(const rew_tree *t) {
  return t->slots >= REW_PAGED_SLOTS && rew_planes_mapped(t, t->stride * t->store->slot_bytes);
}

/* The slots of the crowded layers. */
REW_COLD uint64_t rew_bfs_crowded(const rew_tree *t, unsigned slack) {
  uint64_t first = 0, arity = t->store->arity;
  if (arity == 1) return rew_list_length(t, REW_ROOT);
  for (uint64_t end = 1; end <= t->slots; first = end, end = arity * end + 1) {
    uint64_t allowed = (end - first) / REW_CHUNK * slack / 12;
    for (uint64_t at = first, stop; at < end; at = stop) {
      stop = rew_chunk_end(at, end);
      if (rew_bfs_first_live(t, at, stop) == stop && allowed-- == 0) return first;
    }
  }
  return first;
}

/* Gives advice on the pages, of the size given, that lie wholly within these elements of each plane. Element
   i + 1 is slot i's. */
REW_COLD void rew_bfs_advise(const rew_tree *t, uint64_t first, uint64_t end, uintptr_t page, int advice) {
  const rew_store *store = t->store;
  for (uint32_t i = 0; i <= store->plane_count; i++) {
    uintptr_t plane = (uintptr_t)t->data + (i ? t->stride * store->planes[i - 1].offset : 0);
    uintptr_t bytes = i ? store->planes[i - 1].bytes : store->tag_bytes;
    uintptr_t low = (plane + first * bytes + page - 1) / page * page, high = (plane + end * bytes) / page * page;
    if (low < high) madvise((void *)low, high - low, advice);
  }
}

/* Before `from` is copied to the dead planes of `t`. */
REW_INLINE void rew_bfs_expect(const rew_tree *t, const rew_tree *from, unsigned slack) {
  if (rew_bfs_paged(t)) rew_bfs_advise(t, 0, rew_bfs_crowded(from, slack) + 1, REW_HUGE_PAGE, REW_ADVISE_HUGE);
}

/* For each thin layer, the slot up to which it has been tidied. A serial sweep takes a layer's runs in order. */
typedef struct rew_tidying {
  uint64_t crowded;
  uint64_t done[REW_BFS_MOST_LAYERS];
} rew_tidying;

REW_INLINE void rew_bfs_release(const rew_tree *t, uint64_t first, uint64_t end) {
  rew_bfs_advise(t, first + 1, end + 1, getauxval(AT_PAGESZ), REW_ADVISE_NOT_NEEDED);
}

REW_COLD bool rew_tidy_run(const rew_tree *t, uint64_t first, uint64_t count, void *frame, int thread) {
  rew_tidying *tidying = (rew_tidying *)frame;
  uint64_t *done = tidying->done, arity = t->store->arity;
  (void)thread;
  if (first < tidying->crowded) return false;
  for (uint64_t end = arity * tidying->crowded + 1; end <= first; end = arity * end + 1) done++;
  rew_bfs_release(t, *done, first);
  *done = first + count;
  return false;
}

/* Gives back the vacated pages of the thin layers. */
REW_COLD void rew_bfs_tidy(const rew_tree *t) {
  uint64_t arity = t->store->arity;
  if (arity == 1 || !rew_bfs_paged(t)) return;
  rew_tidying tidying = {rew_bfs_crowded(t, REW_SLACK_GROWING), {0}};
  uint64_t *done = tidying.done;
  for (uint64_t first = tidying.crowded; first < t->slots; first = arity * first + 1) *done++ = first;
  rew_bfs_sweep(NULL, t->store, t, REW_ROOT, rew_tidy_run, &tidying, false);
  done = tidying.done;
  for (uint64_t first = tidying.crowded; first < t->slots; first = arity * first + 1) {
    rew_bfs_release(t, *done++, arity * first + 1);
  }
}

/* Empties a large tree by giving all its pages back, if that can be done: locked pages cannot. */
REW_INLINE bool rew_bfs_release_all(const rew_tree *t) {
  size_t bytes = t->stride * t->store->slot_bytes;
  if (!rew_bfs_paged(t) || madvise(t->data, bytes, REW_ADVISE_NOT_NEEDED) != 0) return false;
  madvise(t->data, bytes, REW_ADVISE_NOT_HUGE);
  return true;
}
#else
REW_INLINE void rew_bfs_expect(const rew_tree *t, const rew_tree *from, unsigned slack) {
  (void)t, (void)from, (void)slack;
}
REW_INLINE void rew_bfs_tidy(const rew_tree *t) { (void)t; }
REW_INLINE bool rew_bfs_release_all(const rew_tree *t) { return (void)t, false; }
#endif

#endif

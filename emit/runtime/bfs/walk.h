/* Walks the live tiles of subtrees from the top down, on one thread or on many.

   A run of dead slots has only dead slots below it. Each visit narrows its tile to what was live, and only
   that has its children visited, so work follows the nodes and not arity^depth. Apart from this the
   visits are independent, and a parallel walk has no barrier but the one at its end. */
#ifndef REW_BFS_WALK_H
#define REW_BFS_WALK_H

#include "base/team.h"
#include "bfs/runs.h"

/* The most slots of one subtree in one visit. */
#ifndef REW_TILE
#ifdef REW_TINY
#define REW_TILE 4
#else
#define REW_TILE 8192
#endif
#endif

/* The tiles for each thread that must be waiting before a walk goes parallel. */
#ifndef REW_TILES_PER_THREAD
#ifdef REW_TINY
#define REW_TILES_PER_THREAD 1
#else
#define REW_TILES_PER_THREAD 8
#endif
#endif

#define REW_MOST_WAITING 64

/* Part of one layer, at the same position in several subtrees: in the one at p, `count` slots from
   `p * scale + first` on. `live` has a bit for each subtree that may still have nodes there. */
typedef struct rew_tile {
  uint64_t scale, first, count, live;
} rew_tile;

/* Does the job's work on a tile, narrows it, and says whether anything in it was live. */
typedef bool rew_tile_visit(void *job, rew_tile *tile, int thread);

typedef struct rew_tiling {
  const rew_tree *tree;
  rew_tile_visit *visit;
  void *job;
  bool parallel;
} rew_tiling;

/* Visits a tile and replaces it by its children. A list is a single run, with none. */
REW_HOT void rew_tiles_step(const rew_tiling *walk, rew_tile *tile, int thread) {
  uint64_t arity = walk->tree->store->arity;
  bool deeper = walk->visit(walk->job, tile, thread) && arity > 1;
  tile->scale *= arity;
  tile->first = tile->first * arity + 1;
  tile->count = deeper ? tile->count * arity : 0;
}

/* Cuts the first tile off a run. */
REW_HOT rew_tile rew_take_tile(rew_tile *run) {
  rew_tile tile = *run;
  if (tile.count > REW_TILE) tile.count = REW_TILE;
  run->first += tile.count;
  run->count -= tile.count;
  return tile;
}

/* Depth first. It recurses once a layer at most. */
REW_OUTLINE void rew_tiles_serial(const rew_tiling *walk, rew_tile run, int thread) {
  while (run.count) {
    rew_tile tile = rew_take_tile(&run);
    rew_tiles_step(walk, &tile, thread);
    if (!run.count) {
      run = tile;
    } else if (tile.count) {
      rew_tiles_serial(walk, tile, thread);
    }
  }
}

#ifdef _OPENMP
REW_HOT uint64_t rew_tiles_in(const rew_tile *run) { return (run->count + REW_TILE - 1) / REW_TILE; }

/* Runs of tiles that wait to be visited, in a ring from `head` on. */
typedef struct rew_tile_queue {
  const rew_tiling *walk;
  const rew_tile *runs;
  uint64_t head, waiting;
} rew_tile_queue;

REW_OUTLINE void rew_tiles_share(void *frame) {
  const rew_tile_queue *queue = (const rew_tile_queue *)frame;
  const rew_tile *runs = queue->runs;
  REW_OMP(for schedule(dynamic) nowait)
  for (uint64_t item = 0; item < queue->waiting; item++) {
    uint64_t at = queue->head, skip = item;
    while (skip >= rew_tiles_in(&runs[at % REW_MOST_WAITING])) skip -= rew_tiles_in(&runs[at++ % REW_MOST_WAITING]);
    rew_tile rest = runs[at % REW_MOST_WAITING];
    rest.first += skip * REW_TILE;
    rest.count -= skip * REW_TILE;
    rew_tiles_serial(queue->walk, rew_take_tile(&rest), rew_thread());
  }
}

/* Breadth first until there are tiles enough to share out, which in a thin tree there never are. */
REW_OUTLINE void rew_tiles_parallel(const rew_tiling *walk, rew_tile top, int threads) {
  rew_tile runs[REW_MOST_WAITING];
  uint64_t head = 0, tail = 0, waiting = rew_tiles_in(&top), enough = (uint64_t)threads * REW_TILES_PER_THREAD;
  runs[tail++] = top;
  while (waiting && waiting < enough && tail - head < REW_MOST_WAITING) {
    rew_tile tile = rew_take_tile(&runs[head % REW_MOST_WAITING]);
    if (!runs[head % REW_MOST_WAITING].count) head++;
    rew_tiles_step(walk, &tile, 0);
    if (tile.count) runs[tail++ % REW_MOST_WAITING] = tile;
    waiting += rew_tiles_in(&tile) - 1;
  }
  rew_tile_queue queue = {walk, runs, head, waiting};
  if (waiting) rew_team(threads, rew_tiles_share, &queue);
}
#endif

/* Walks the subtrees that have a bit in `live`. Only a list needs `p`, its first place. */
REW_OUTLINE void rew_bfs_walk(const rew_tiling *walk, rew_pos p, uint64_t live) {
  rew_tile run = {1, 0, walk->tree->store->arity == 1 ? rew_list_length(walk->tree, p) : 1, live};
  while (run.count && run.count <= REW_TILE) rew_tiles_step(walk, &run, 0);
  if (!run.count) return;
#ifdef _OPENMP
  int threads = walk->parallel ? rew_threads_for(walk->tree) : 1;
  if (threads > 1) {
    rew_tiles_parallel(walk, run, threads);
    return;
  }
#endif
  rew_tiles_serial(walk, run, 0);
}

/* The offsets in a tile between which something was live. */
typedef struct rew_live_span {
  uint64_t low, high;
} rew_live_span;

REW_HOT void rew_span_add(rew_live_span *span, uint64_t offset, uint64_t count) {
  if (offset < span->low) span->low = offset;
  if (offset + count > span->high) span->high = offset + count;
}

REW_HOT bool rew_tile_narrow(rew_tile *tile, rew_live_span span) {
  if (!span.high) return false;
  tile->first += span.low;
  tile->count = span.high - span.low;
  return true;
}

#endif

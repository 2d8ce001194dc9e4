/* Runs the schedule of a parallel move on the breadth-first layout.

   A kernel's loops, which isl generated, list the instances of one layer in the order that their conflicts
   demand. That order is the same for every layer and every offset in it, so the list is made once and then
   run on each tile. A tile that one step reads is still in the cache when the next step writes it. */
#ifndef REW_BFS_CHAIN_H
#define REW_BFS_CHAIN_H

#include "bfs/walk.h"

/* A tile has one bit for each step. A longer chain is run in parts, which its order allows. */
#ifndef REW_CHAIN_STEPS
#ifdef REW_TINY
#define REW_CHAIN_STEPS 5
#else
#define REW_CHAIN_STEPS 64
#endif
#endif

/* In layers of this many bytes, a copy goes past the cache unless it overwrites what was just read. */
#ifndef REW_STREAM_BYTES
#ifdef REW_TINY
#define REW_STREAM_BYTES 256
#else
#define REW_STREAM_BYTES (4 << 20)
#endif
#endif

/* What a step does. A cycle is a series of swaps with its shallowest member, and needs no scratch. */
enum {
  REW_STEP_COPY = 1,
  REW_STEP_DROP = 2,
  REW_STEP_MOVE = REW_STEP_COPY | REW_STEP_DROP,
  REW_STEP_SWAP = 4,
  REW_STEP_SLOT = 8,   /* with any other: on the slot alone, and not on the subtree below it */
  REW_STEP_STREAM = 16 /* with a copy: past the cache */
};

/* Instance k goes from `from repeat^k tail` to `to repeat^k tail`. */
typedef struct rew_statement {
  unsigned action;
  rew_path from, to, repeat, tail;
} rew_statement;

typedef struct rew_chain_step {
  rew_pos from, to;
  unsigned action;
} rew_chain_step;

typedef struct rew_chain {
  const rew_tree *tree, *source; /* they differ only for a copy */
  rew_pos root;
  unsigned length;
  rew_chain_step steps[REW_CHAIN_STEPS];
} rew_chain;

/* isl's loops may call these. */
REW_HOT int rew_loop_min(int a, int b) { return a < b ? a : b; }
REW_HOT int rew_loop_max(int a, int b) { return a > b ? a : b; }
REW_HOT int rew_loop_floord(int a, int b) { return (a < 0 ? a - b + 1 : a) / b; }

REW_HOT void rew_transfer_run(const rew_tree *t, const rew_tree *source, unsigned action, uint64_t from,
                              uint64_t to, size_t count) {
  if (action & REW_STEP_STREAM && count >= REW_CHUNK) {
    rew_bfs_stream_run(t, to, source, from, count);
  } else if (action & REW_STEP_COPY) {
    rew_bfs_copy_run(t, to, source, from, count);
  }
  if (action & REW_STEP_DROP) memset(rew_bfs_tags(t->store, t, from), 0, count * t->store->tag_bytes);
}

/* Swaps what is live on either side, a chunk at a time. */
REW_INLINE bool rew_swap_tiles(const rew_tree *t, uint64_t a, uint64_t b, uint64_t count, rew_live_span *span) {
  bool any = false;
  for (uint64_t at = 0, end; at < count; at = end) {
    end = rew_chunk_end(a + at, a + count) - a;
    rew_live_span both = {end, 0};
    for (int side = 0; side < 2; side++) {
      uint64_t base = side ? b : a, live = rew_bfs_first_live(t, base + at, base + end);
      if (live < base + end) rew_span_add(&both, live - base, rew_bfs_live_end(t, live, base + end) - live);
    }
    if (!both.high) continue;
    rew_bfs_swap_run(t, a + both.low, b + both.low, both.high - both.low);
    rew_span_add(span, both.low, both.high - both.low);
    any = true;
  }
  return any;
}

/* One step on `count` slots. It adds what was live to `span`, and says whether anything was. */
REW_OUTLINE bool rew_step_runs(const rew_tree *t, const rew_tree *source, unsigned action, uint64_t from,
                               uint64_t to, uint64_t count, rew_live_span *span) {
  bool any = false;
  if (action == REW_STEP_SWAP) return to < t->slots && rew_swap_tiles(t, from, to, count, span);
  if (from >= source->slots) return false;
  for (uint64_t at = from, end = from + count, n; at < end && (n = rew_bfs_next_run(source, &at, end)); at += n) {
    rew_transfer_run(t, source, action, at, to + (at - from), n);
    rew_span_add(span, at - from, n);
    any = true;
  }
  return any;
}

/* The children of a tile learn which steps were live here before they ran. They could not find that out
   from these tags, which have moved by then. */
REW_OUTLINE bool rew_chain_tile(void *job, rew_tile *tile, int thread) {
  const rew_chain *chain = (const rew_chain *)job;
  rew_live_span span = {tile->count, 0};
  uint64_t live = 0, just_read = REW_NOWHERE;
  bool huge = tile->count >= REW_CHUNK && tile->scale >= REW_STREAM_BYTES / chain->tree->store->slot_bytes;
  for (uint64_t rest = tile->live; rest; rest &= rest - 1) {
    const rew_chain_step *step = &chain->steps[__builtin_ctzll(rest)];
    uint64_t from = step->from * tile->scale + tile->first, to = step->to * tile->scale + tile->first;
    unsigned action = step->action;
    if (huge && action & REW_STEP_COPY && to != just_read) action |= REW_STEP_STREAM;
    if (rew_step_runs(chain->tree, chain->source, action, from, to, tile->count, &span)) {
      live |= rest & (0 - rest);
      if (action & REW_STEP_COPY) just_read = from;
    }
  }
  (void)thread;
  tile->live = live;
  return rew_tile_narrow(tile, span);
}

REW_HOT void rew_chain_open(rew_chain *chain, const rew_tree *t, rew_pos p) {
  chain->tree = chain->source = t;
  chain->root = p;
  chain->length = 0;
}

/* Runs the steps listed so far. */
REW_OUTLINE void rew_chain_run(rew_chain *chain) {
  if (!chain->length) return;
  rew_tiling walk = {chain->source, rew_chain_tile, chain, chain->tree->home == REW_ON_HEAP};
  rew_bfs_walk(&walk, chain->steps[0].from, UINT64_MAX >> (64 - chain->length));
  chain->length = 0;
}

REW_HOT rew_pos rew_follow(rew_pos p, rew_path path) { return rew_bfs_at(p, path.scale, path.offset); }

/* Lists instance k of a statement, unless it has nothing to move. Single slots conflict only with each
   other, so they move at once. */
REW_OUTLINE void rew_chain_add(rew_chain *chain, const rew_statement *statement, int k) {
  const rew_tree *t = chain->tree;
  rew_chain_step step = {rew_follow(chain->root, statement->from), rew_follow(chain->root, statement->to),
                   statement->action & ~(unsigned)REW_STEP_SLOT};
  for (; k > 0; k--) {
    step.from = rew_follow(step.from, statement->repeat);
    step.to = rew_follow(step.to, statement->repeat);
  }
  step.from = rew_follow(step.from, statement->tail);
  step.to = rew_follow(step.to, statement->tail);
  if (step.action == REW_STEP_SWAP ? step.to >= t->slots : !rew_slot_tag(t->store, t, step.from)) return;
  if (!(statement->action & REW_STEP_SLOT)) {
    chain->steps[chain->length++] = step;
    if (chain->length == REW_CHAIN_STEPS) rew_chain_run(chain);
  } else if (step.action == REW_STEP_SWAP) {
    rew_bfs_swap_run(t, step.from, step.to, 1);
  } else {
    rew_transfer_run(t, t, step.action, step.from, step.to, 1);
  }
}

/* The bound on k: `n`, or if that is more, how often the path leads from `p` on to a live node. */
REW_OUTLINE int rew_bfs_spine(const rew_tree *t, rew_pos p, uint64_t scale, uint64_t offset, int n) {
  int length = 0;
  for (; rew_slot_tag(t->store, t, p); p = rew_bfs_at(p, scale, offset)) length++;
  return length > n ? length : n;
}

/* Copies or drops one subtree: a chain of one step. */
REW_OUTLINE void rew_bfs_transfer(const rew_tree *t, rew_pos p, const rew_tree *from, rew_pos q,
                                  unsigned action) {
  rew_chain chain;
  rew_chain_step step = {q, p, action};
  rew_chain_open(&chain, t, REW_ROOT);
  chain.source = from;
  chain.steps[chain.length++] = step;
  rew_chain_run(&chain);
}

/* A list has one slot a layer, so all the chains of its one move are a single memmove. */
REW_OUTLINE void rew_list_shift(const rew_tree *t, rew_pos from, rew_pos to) {
  const rew_store *store = t->store;
  uint64_t count = rew_list_length(t, from), distance = from > to ? from - to : to - from;
  if (!count) return;
  memmove(rew_bfs_tags(store, t, to), rew_bfs_tags(store, t, from), count * store->tag_bytes);
  for (uint32_t i = 0; i < store->plane_count; i++) {
    const rew_plane *plane = &store->planes[i];
    memmove(rew_slot_field(t, plane, to), rew_slot_field(t, plane, from), count * plane->bytes);
  }
  uint64_t vacated = distance < count ? distance : count;
  memset(rew_bfs_tags(store, t, from > to ? from + count - vacated : from), 0, vacated * store->tag_bytes);
}

#endif

/* The linked layout: the planes are a pool of nodes, and each node has `arity` 32-bit links.

   A place is an index into the links. Node 0 is the blank, and its first link is the root. The nodes
   below `slots` have been handed out; those given back have tag 0 and form a list through their first
   link. They are reused first, so a tree of steady size never grows its pool. */
#ifndef REW_LINKED_H
#define REW_LINKED_H

#include "call/call.h"
#include "linked/repair.h"
#include "tasks/leases.h"
#include "tree/extent.h"

/* Repair marks links in their top bit. */
#define REW_LINKED_MOST ((uint64_t)INT32_MAX)

#ifndef REW_LINKED_RUN
#ifdef REW_TINY
#define REW_LINKED_RUN 2
#else
#define REW_LINKED_RUN 16384 /* nodes that a thread sweeps at a time */
#endif
#endif

/* Copies the first `from->slots` of every plane, tags and links included. */
REW_OUTLINE void rew_linked_copy_planes(char *data, size_t stride, const rew_tree *from) {
  const rew_store *store = from->store;
  size_t count = (size_t)from->slots + 1, tag = store->tag_bytes;
  memcpy(data, from->data, count * tag);
  memcpy(data + stride * tag, from->data + from->stride * tag, ((count - 1) * store->arity + 1) * 4);
  for (uint32_t i = 0; i < store->plane_count; i++) {
    const rew_plane *plane = &store->planes[i];
    memcpy(data + stride * plane->offset, from->data + from->stride * plane->offset, count * plane->bytes);
  }
}

/* Moves to a pool for at least `nodes`. */
REW_OUTLINE rew_status rew_linked_resize(rew_tree *t, uint64_t nodes) {
  /* An odd number of cache lines, so that the planes of one node fall in different cache sets. */
  uint64_t stride = nodes < 1024 ? (nodes + 9) / 8 * 8 : (nodes + 65) / 64 * 64 | 64;
  if (stride > SIZE_MAX / t->store->slot_bytes) return REW_NO_MEMORY;
  char *data = rew_planes_allocate(t, (size_t)stride * t->store->slot_bytes, true);
  if (!data) return REW_NO_MEMORY;
  rew_status status = rew_charge_exchange(t, rew_planes_charge(t, t->stride), rew_planes_charge(t, (size_t)stride));
  if (status != REW_OK) {
    rew_planes_free(t, data, (size_t)stride * t->store->slot_bytes);
    return status;
  }
  uint64_t live = 0;
  if (t->data) {
    live = rew_pool_live(t);
    rew_linked_copy_planes(data, (size_t)stride, t);
    rew_planes_free(t, t->data, t->stride * t->store->slot_bytes);
  }
  t->data = data;
  t->stride = (size_t)stride;
  t->available = (uint32_t)(rew_pool_capacity(t) - live);
  return REW_OK;
}

/* The pool at least doubles, so that adding nodes one at a time takes linear time. */
REW_COLD rew_status rew_linked_reserve(rew_tree *t, uint64_t layers, uint64_t nodes) {
  uint64_t doubled = 2 * rew_pool_capacity(t);
  (void)layers;
  if (nodes <= rew_pool_capacity(t)) return REW_OK;
  if (doubled > t->limit) doubled = t->limit;
  if (nodes <= t->limit) return rew_linked_resize(t, nodes > doubled ? nodes : doubled);
  return rew_fail(REW_NO_MEMORY, "the tree needs %llu nodes, and %s %llu", (unsigned long long)nodes,
                  t->home == REW_ON_HEAP ? "its limit is" : "it has room for", (unsigned long long)t->limit);
}

REW_COLD rew_status rew_linked_extend(rew_tree *t, uint64_t nodes) {
  return rew_linked_reserve(t, 0, rew_pool_live(t) + nodes);
}

REW_COLD rew_status rew_linked_ask(rew_tree *t, uint32_t nodes) {
  if (!rew_is_lease(t)) return rew_linked_extend(t, nodes);
  rew_lease *lease = (rew_lease *)(void *)t;
  while (!rew_lease_nodes(lease, nodes)) REW_TRY(rew_grow_leased(lease, rew_linked_extend, nodes));
  return REW_OK;
}

/* After this, the next `nodes` calls of rew_linked_new succeed. */
REW_HOT rew_status rew_linked_room(const rew_store *store, rew_tree *t, uint32_t nodes) {
  (void)store;
  return REW_LIKELY(nodes <= t->available) ? REW_OK : rew_linked_ask(t, nodes);
}

/* The caller writes the tag and every link. */
REW_HOT uint32_t rew_linked_new(const rew_store *store, rew_tree *t) {
  uint32_t node = t->free_node;
  t->available--;
  if (!node) return (uint32_t)t->slots++;
  t->free_node = rew_links(store, t)[(uint64_t)store->arity * node];
  return node;
}

REW_OUTLINE uint32_t rew_linked_new_apart(const rew_store *store, rew_tree *t) { return rew_linked_new(store, t); }

/* Gives back one node, whatever its links hold. */
REW_HOT void rew_linked_release(const rew_store *store, rew_tree *t, uint32_t node) {
  rew_links(store, t)[(uint64_t)store->arity * node] = t->free_node;
  t->free_node = node;
  t->available++;
  rew_slot_set_tag(store, t, node, 0);
}

/* Needs no stack: a child is rotated above its parent until only the last link leads anywhere. */
REW_INLINE void rew_linked_drop(const rew_store *store, rew_tree *t, uint32_t node) {
  uint32_t *links = rew_links(store, t), last = store->arity - 1;
  while (node) {
    uint32_t *own = links + (uint64_t)store->arity * node, i = 0;
    while (i < last && !own[i]) i++;
    uint32_t next = own[i];
    if (i == last) {
      rew_linked_release(store, t, node);
    } else {
      own[i] = links[(uint64_t)store->arity * next + last];
      links[(uint64_t)store->arity * next + last] = node;
    }
    node = next;
  }
}

REW_HOT rew_status rew_linked_leaf(const rew_store *store, rew_tree *t, unsigned tag, uint32_t *node) {
  REW_TRY(rew_linked_room(store, t, 1));
  *node = rew_linked_new(store, t);
  for (uint32_t i = 0; i < store->arity; i++) rew_links(store, t)[(uint64_t)store->arity * *node + i] = 0;
  rew_slot_set_tag(store, t, *node, tag);
  return REW_OK;
}

/* Lays the copy out in preorder. A note is the place that a node goes to; the root's is never a child's. */
REW_OUTLINE rew_status rew_linked_copy_nodes(const rew_tree *owner, rew_tree *t, const rew_tree *from,
                                             rew_pos q, uint32_t *top) {
  const rew_store *store = t->store;
  rew_stack stack;
  rew_visit visit;
  rew_extent extent;
  *top = 0;
  if (from->store->counted) REW_TRY(rew_extent_to_copy(t, from, q, &extent));
  rew_stack_open(&stack, owner);
  rew_status status = rew_walk_from(&stack, q, REW_NONE, REW_ROOT);
  while (status == REW_OK && rew_walk_next(&stack, &visit)) {
    uint64_t source = rew_slot(from->store, from, visit.place);
    unsigned tag = rew_slot_tag(from->store, from, source);
    uint32_t node;
    if (!tag || (status = rew_linked_leaf(store, t, rew_translate_tag(store, from, tag), &node))) continue;
    *(visit.note == REW_ROOT ? top : &rew_links(store, t)[visit.note]) = node;
    rew_copy_fields(t, node, from, source, tag);
    status = rew_walk_into(&stack, from->store, source, tag, 0, rew_slot_child(store, node, 0));
  }
  rew_stack_close(&stack);
  if (status != REW_OK) {
    rew_linked_drop(store, t, *top);
    *top = 0;
  }
  return status;
}

/* An unattached copy of a subtree of any tree, `t` included. A failure leaks nothing. */
REW_HOT rew_status rew_linked_copy(rew_call *cx, const rew_store *store, rew_tree *t, const rew_tree *from,
                                   rew_pos q, uint32_t *node) {
  (void)store;
  return rew_linked_copy_nodes(cx->origin, t, from, q, node);
}

REW_COLD void rew_linked_drop_all(const rew_store *store, rew_tree *t, const uint32_t *nodes, size_t count) {
  while (count--) rew_linked_drop(store, t, nodes[count]);
}

REW_HOT bool rew_same_pool(const rew_tree *t, const rew_tree *other) { return t == other; }

/* Takes a subtree from its place: itself if that is in this pool, or else `copy`, a copy of it here. */
REW_HOT uint32_t rew_linked_take(const rew_store *store, rew_tree *t, rew_tree *from, rew_pos q,
                                 uint32_t copy) {
  uint32_t node = rew_links(store, from)[q];
  rew_links(store, from)[q] = 0;
  if (REW_LIKELY(rew_same_pool(t, from))) return node;
  rew_linked_drop(store, from, node);
  return copy;
}

/* Gives a scratch tree a place in this pool: the first link of a node that nothing leads to. */
REW_INLINE rew_status rew_linked_open_scratch_root(const rew_store *store, rew_tree *t, rew_pos *place) {
  uint32_t node;
  REW_TRY(rew_linked_leaf(store, t, 0, &node));
  t->scratch_roots++;
  *place = (rew_pos)store->arity * node;
  return REW_OK;
}

REW_INLINE void rew_linked_close_scratch_root(const rew_store *store, rew_tree *t, rew_pos place) {
  t->scratch_roots--;
  rew_linked_drop(store, t, (uint32_t)(place / store->arity));
}

/* Calls `run` on the nodes of a subtree, joining those that lie side by side. */
REW_INLINE rew_status rew_linked_sweep_subtree(rew_call *cx, const rew_store *store, const rew_tree *t,
                                               rew_pos p, rew_run *run, void *frame) {
  const uint32_t *links = rew_links(store, t);
  uint32_t node = links[p], first = node, count = 0;
  rew_status status = REW_OK;
  rew_stack stack;
  rew_stack_open(&stack, cx->origin);
  while (node && status == REW_OK) {
    if (node != first + count && node != first - 1) {
      bool settled = run(t, first, count, frame, 0);
      count = 0;
      if (settled) break;
    }
    if (!count++ || node < first) first = node;
    uint32_t next = 0;
    for (uint32_t i = store->arity; i--;) {
      uint32_t child = links[(uint64_t)store->arity * node + i];
      if (child && next) {
        uint32_t *later = (uint32_t *)rew_stack_push(&stack, sizeof *later);
        if (later) *later = next;
        if (!later) status = REW_NO_MEMORY;
      }
      if (child) next = child;
    }
    node = next || !stack.used ? next : *(uint32_t *)rew_stack_pop(&stack, sizeof node);
  }
  if (count) run(t, first, count, frame, 0);
  rew_stack_close(&stack);
  return status;
}

typedef struct rew_pool_sweeping {
  const rew_tree *tree;
  uint64_t done, count;
  rew_run *run;
  void *frame;
} rew_pool_sweeping;

REW_OUTLINE void rew_linked_share_runs(void *frame) {
  const rew_pool_sweeping *sweep = (const rew_pool_sweeping *)frame;
  REW_OMP(for schedule(dynamic) nowait)
  for (uint64_t first = sweep->done; first < sweep->count; first += REW_LINKED_RUN) {
    uint64_t left = sweep->count - first;
    sweep->run(sweep->tree, first + 1, left < REW_LINKED_RUN ? left : REW_LINKED_RUN, sweep->frame, rew_thread());
  }
}

/* As rew_linked_sweep_subtree, but a whole tree is swept as the array that its pool is. */
REW_INLINE rew_status rew_linked_sweep(rew_call *cx, const rew_store *store, const rew_tree *t, rew_pos p,
                                       rew_run *run, void *frame, bool parallel) {
  uint64_t count = t->slots - 1;
  if (p != REW_ROOT || t->scratch_roots || rew_pool_live(t) < count / 16) {
    return rew_linked_sweep_subtree(cx, store, t, p, run, frame);
  }
  int threads = parallel && count >= 4 * REW_LINKED_RUN ? rew_threads_for(t) : 1;
  /* The first runs are short, so that a search which soon succeeds is soon over. */
  uint64_t done = 0, alone = threads == 1 ? count : REW_LINKED_RUN;
  for (uint64_t n = 256; done < alone; done += n, n = done) {
    if (n > alone - done) n = alone - done;
    if (run(t, done + 1, n, frame, 0)) return REW_OK;
  }
  rew_pool_sweeping rest = {t, done, count, run, frame};
  if (done < count) rew_team(threads, rew_linked_share_runs, &rest);
  return REW_OK;
}

/* The rest is the layout's table. It is used between calls, when no node is unattached. */

REW_INLINE void rew_linked_clear(rew_tree *t) {
  memset(t->data, 0, ((size_t)t->slots + 1) * t->store->tag_bytes);
  memset(rew_links(t->store, t), 0, t->store->arity * sizeof(uint32_t));
  t->slots = 1;
  t->free_node = 0;
  t->available = (uint32_t)rew_pool_capacity(t);
}

REW_OUTLINE rew_status rew_linked_open(rew_tree *t) {
  if (t->limit > REW_LINKED_MOST) t->limit = REW_LINKED_MOST;
  if (t->home != REW_IN_BUFFER) {
    REW_TRY(rew_linked_resize(t, 0));
  } else if (t->stride == 0) {
    return rew_fail(REW_NO_MEMORY, "the buffer is too small for a tree");
  }
  t->limit = t->home == REW_IN_BUFFER ? rew_pool_capacity(t) : t->limit;
  rew_linked_clear(t);
  return REW_OK;
}

REW_OUTLINE uint64_t rew_linked_span(const rew_store *store, uint64_t layers, uint64_t nodes) {
  (void)store, (void)layers;
  return nodes < UINT64_MAX ? nodes + 1 : nodes;
}

REW_OUTLINE uint64_t rew_linked_any_nodes(const rew_store *store, uint64_t layers) {
  uint64_t nodes = 0;
  if (store->arity == 1) return layers;
  for (; layers && nodes <= UINT32_MAX; layers--) nodes = nodes * store->arity + 1;
  return layers ? UINT64_MAX : nodes;
}

REW_OUTLINE rew_status rew_linked_reserve_at(rew_tree *t, rew_pos p, uint64_t layers, uint64_t nodes) {
  rew_extent old;
  if (nodes <= t->available) return REW_OK;
  REW_TRY(rew_extent_of(t, p, &old));
  return rew_linked_reserve(t, layers, rew_pool_live(t) - old.nodes + nodes);
}

REW_OUTLINE rew_status rew_linked_put(rew_tree *t, rew_pos p, unsigned tag, uint64_t *slot) {
  uint32_t node;
  REW_TRY(rew_linked_leaf(t->store, t, tag, &node));
  *slot = rew_links(t->store, t)[p] = node;
  return REW_OK;
}

REW_OUTLINE void rew_linked_drop_place(rew_tree *t, rew_pos p) {
  if (p == REW_ROOT) {
    rew_linked_clear(t);
  } else {
    rew_linked_drop(t->store, t, rew_links(t->store, t)[p]);
    rew_links(t->store, t)[p] = 0;
  }
}

/* A whole tree is copied as its pool, so that every position keeps its meaning in the copy. */
REW_OUTLINE rew_status rew_linked_copy_place(rew_tree *t, rew_pos p, const rew_tree *from, rew_pos q) {
  if (p == REW_ROOT && q == REW_ROOT && rew_same_store(t->store, from) && from->slots - 1 <= t->limit) {
    REW_TRY(rew_linked_reserve(t, 0, from->slots - 1));
    rew_linked_copy_planes(t->data, t->stride, from);
    t->slots = from->slots;
    t->free_node = from->free_node;
    t->available = (uint32_t)(rew_pool_capacity(t) - rew_pool_live(from));
    return REW_OK;
  }
  uint32_t node;
  REW_TRY(rew_linked_copy_nodes(t, t, from, q, &node));
  rew_links(t->store, t)[p] = node;
  return REW_OK;
}

REW_OUTLINE void rew_linked_close(rew_tree *t) {
  rew_charge_exchange(t, rew_planes_charge(t, t->stride), 0);
  rew_planes_free(t, t->data, t->stride * t->store->slot_bytes);
}

/* Packs the nodes into a pool that just holds them. */
REW_OUTLINE rew_status rew_linked_shrink(rew_tree *t) {
  if (t->home != REW_ON_HEAP) return REW_OK;
  rew_tree packed;
  uint32_t root = 0;
  rew_status status = rew_open_beside(t, &packed, t->store);
  if (status == REW_OK) status = rew_linked_reserve(&packed, 0, rew_pool_live(t));
  if (status == REW_OK) status = rew_linked_copy_nodes(t, &packed, t, REW_ROOT, &root);
  if (status != REW_OK) {
    rew_linked_close(&packed);
    return status;
  }
  rew_links(t->store, &packed)[REW_ROOT] = root;
  rew_take_planes(t, &packed);
  return REW_OK;
}

REW_UNUSED static const rew_layout rew_linked_layout = {
    "linked",              rew_linked_open,       rew_linked_span,   rew_linked_any_nodes,
    rew_linked_reserve,    rew_linked_reserve_at, rew_linked_put,    rew_linked_drop_place,
    rew_linked_copy_place, rew_linked_shrink,     rew_linked_repair, rew_linked_close,
    NULL,                  NULL,                  NULL,              NULL,
    NULL,
};

#endif

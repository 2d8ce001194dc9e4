/* The counts of owners: to share a subtree, to drop it, and to make a node one's own before writing it.

   A positive count is that of a node which one handle reaches, and which one thread therefore uses. Before a
   second handle or thread can reach a subtree it is *published*: its counts are negated, and from then on change
   atomically. All below a published node is published. A node that has one owner again is taken back when it is
   next written.

   A count that reaches 2^30 or so sticks, and its node is never freed. Constants start out so. */
#ifndef REW_COUNTS_H
#define REW_COUNTS_H

#include "counted/blocks.h"

/* Owners are no longer taken off past the first, nor added past the second. The gap is for threads that race. */
#define REW_STICKY (-(1 << 30))
#define REW_IMMORTAL (-(3 << 29))
/* Where a positive count wraps to. It is not yet published. */
#define REW_WRAPPED INT32_MIN

/* Whether the caller may write a node, if it may write the link that leads there. */
REW_HOT bool rew_is_own(rew_link node) { return REW_LIKELY(rew_count(node) == 1); }

REW_HOT rew_link rew_share(rew_link link) {
  if (!rew_is_node(link)) return link;
  int32_t count = rew_count(link);
  if (REW_LIKELY(count > 0)) {
    link->count = (int32_t)((uint32_t)count + 1);
  } else if (count > REW_IMMORTAL) {
    rew_atomic_sub(&link->count, 1, __ATOMIC_RELAXED);
  }
  return link;
}

/* Takes off one owner, and says whether it was the last. */
REW_HOT bool rew_disown(rew_link link) {
  if (!rew_is_node(link)) return false;
  int32_t count = rew_count(link);
  if (count == 1) return true;
  if (REW_LIKELY(count > 1)) return link->count = count - 1, false;
  return count > REW_STICKY && rew_atomic_add(&link->count, 1, __ATOMIC_ACQ_REL) == 0;
}

/* A drop needs no stack: a dead node whose children must wait holds the next such node, as its count and tag. */
REW_HOT rew_link rew_park(rew_link node, rew_link waiting) {
  node->count = (int32_t)(uint32_t)(uintptr_t)waiting;
  node->tag = (uint64_t)(uintptr_t)waiting >> 32 & 0xffff;
  return node;
}

REW_HOT rew_link rew_unpark(rew_link *waiting) {
  rew_link node = *waiting;
  if (node) *waiting = (rew_link)(uintptr_t)((uint64_t)node->tag << 32 | (uint32_t)node->count);
  return node;
}

/* One step in the drop of a dead vector, which gives the nodes that wait afterwards. It gives up its last few
   elements. Once it has none, it is freed if it is large, and else waits as an ordinary node without children. */
REW_OUTLINE rew_link rew_dismantle_vector(rew_link node, rew_link waiting) {
  rew_vector *vector = REW_VECTOR(node);
  size_t end = rew_child_count(node);
  vector->length = end && vector->length > 64 ? vector->length - 64 : 0;
  size_t first = rew_child_count(node);
  if (!first) node->size = vector->size;
  if (first || vector->size) waiting = rew_park(node, waiting);
  while (end-- > first) {
    rew_link child = rew_vector_links(node)[end].link;
    if (rew_disown(child)) waiting = rew_park(child, waiting);
  }
  if (!first && !vector->size) rew_free_vector(node);
  return waiting;
}

/* How many links a large drop keeps in a queue. A node may add all its children. */
enum { REW_DROPS_AHEAD = 16, REW_DROP_QUEUE = 512 };

/* Frees the rest of a term that is too large for the processor's cache. Its links wait in a queue so that their
   misses overlap, and its nodes go straight back to the heap. */
REW_OUTLINE void rew_drop_rest(rew_link waiting) {
  rew_link queue[REW_DROP_QUEUE], dead[REW_RETURNED_NODES], node = NULL;
  size_t first = 0, end = 0, count = 0;
  while (node || first < end || waiting) {
    if (!node && end - first < REW_DROPS_AHEAD) node = rew_unpark(&waiting);
    rew_link next = NULL;
    if (node && REW_UNLIKELY(rew_is_vector(node))) {
      waiting = rew_dismantle_vector(node, waiting);
    } else if (node) {
      for (unsigned i = 0, children = node->children; i < children; i++) {
        REW_PREFETCH(queue[end % REW_DROP_QUEUE] = next = REW_CHILD(node, i));
        end += rew_is_node(next);
      }
      REW_FORBID(node, rew_node_words(node->size));
      dead[count++] = node;
      if (count == REW_RETURNED_NODES) rew_give_nodes(dead, count), count = 0;
    }
    if (end - first != 1 || !rew_is_node(next)) next = first < end ? queue[first % REW_DROP_QUEUE] : NULL;
    first += first < end;
    node = rew_disown(next) ? next : NULL;
    if (node && end - first >= REW_DROPS_AHEAD) waiting = rew_park(node, waiting), node = NULL;
  }
  rew_give_nodes(dead, count);
}

REW_OUTLINE void rew_drop_apart(rew_cache *cache, rew_link node) {
  rew_link waiting = NULL;
  size_t freed = 0;
  if (!rew_disown(node)) return;
  do {
    rew_link next = NULL;
    unsigned children = node->children;
    if (children) {
      if (rew_disown(REW_CHILD(node, 0))) next = REW_CHILD(node, 0);
    } else if (REW_UNLIKELY(rew_is_vector(node))) {
      waiting = rew_dismantle_vector(node, waiting);
      node = rew_unpark(&waiting);
      continue;
    }
    for (unsigned i = 1; i < children; i++) {
      rew_link child = REW_CHILD(node, i);
      if (!rew_disown(child)) continue;
      if (next) waiting = rew_park(child, waiting);
      if (!next) next = child;
    }
    rew_stock(cache, node, node->size);
    node = next ? next : rew_unpark(&waiting);
  } while (++freed < REW_MOST_KEPT && node);
  if (REW_UNLIKELY(node)) rew_drop_rest(rew_park(node, waiting));
  if (REW_UNLIKELY((cache->freed += freed) > REW_MOST_SHUFFLED)) rew_empty_cache(cache);
}

REW_HOT void rew_drop(rew_cache *cache, rew_link link) {
  if (!rew_is_node(link)) return;
  int32_t count = rew_count(link);
  if (count > 1) {
    link->count = count - 1;
  } else if (count > REW_STICKY) {
    rew_drop_apart(cache, link);
  }
}

/* Moves a subtree out of its place. */
REW_HOT rew_link rew_detach(rew_link *place) {
  rew_link link = *place;
  *place = NULL;
  return link;
}

/* Puts a copy of a node in its place. One of its size is in stock. */
REW_HOT void rew_copy_node(rew_cache *cache, rew_link *place, unsigned children, unsigned size) {
  rew_link old = *place, node = rew_new(cache, old->tag, children, size);
  for (unsigned i = 0; i < children; i++) REW_CHILD(node, i) = rew_share(REW_CHILD(old, i));
  for (size_t i = 1 + children; i < rew_node_words(size); i++) REW_WORDS(node)[i] = REW_WORDS(old)[i];
  *place = node;
  rew_drop(cache, old);
}

/* Whether the caller is a node's only owner. If so, it is no longer published. */
REW_HOT bool rew_take_back(rew_link node) {
  int32_t count = __atomic_load_n(&node->count, __ATOMIC_ACQUIRE);
  if (count == -1) node->count = 1;
  return count == -1 || count == 1;
}

/* Puts a copy of a vector in its place, with room for at least its length and `capacity`. */
REW_OUTLINE rew_status rew_copy_vector(rew_cache *cache, const rew_tree *owner, rew_link *place, size_t capacity) {
  rew_link old = *place, copy = NULL;
  REW_TRY(rew_vector_like(cache, owner, old, capacity, &copy));
  for (size_t i = 0, count = rew_child_count(copy); i < count; i++) rew_share(rew_vector_links(copy)[i].link);
  *place = copy;
  rew_drop(cache, old);
  return REW_OK;
}

/* Makes the node or the vector at a place the caller's own. The term stays the same, even if this fails. */
REW_OUTLINE rew_status rew_unshare_any(rew_cache *cache, const rew_tree *owner, rew_link *place) {
  rew_link node = *place;
  if (rew_take_back(node)) return REW_OK;
  if (REW_UNLIKELY(rew_is_vector(node))) return rew_copy_vector(cache, owner, place, 0);
  if (!rew_in_stock(cache, node->size, 1)) REW_TRY(rew_restock(cache, owner, node->size, 1));
  rew_copy_node(cache, place, node->children, node->size);
  return REW_OK;
}

/* The same for a node that is not the caller's own yet, and whose constructor is known. */
REW_HOT rew_status rew_unshare(rew_call *cx, rew_link *place, unsigned children, unsigned size) {
  if (REW_UNLIKELY(rew_count(*place) == -1 || !rew_in_stock(cx->cache, size, 1))) {
    rew_link apart = *place; /* so that a place which is a local variable can stay in a register */
    rew_status status = rew_unshare_any(cx->cache, cx->origin, &apart);
    *place = apart;
    return status;
  }
  rew_copy_node(cx->cache, place, children, size);
  return REW_OK;
}

REW_INLINE bool rew_is_private(rew_link link) {
  int32_t count = rew_is_node(link) ? __atomic_load_n(&link->count, __ATOMIC_ACQUIRE) : 0;
  return count > 0 || count == REW_WRAPPED;
}

typedef struct rew_publishing {
  rew_link node;
  size_t child; /* the next to look at */
} rew_publishing;

/* How many nodes of the heap will never be freed, for whoever checks that none is lost. */
REW_STATE size_t rew_immortal_nodes;

/* Children come first, so threads that read one tree may all publish it at once. It cannot fail: without memory
   for the way back, it comes down from the top again. */
REW_HOT void rew_publish_nodes(rew_link top, bool immortal) {
  rew_stack stack;
  rew_stack_open(&stack, NULL);
  for (rew_publishing at = {top, 0}; rew_is_private(top);) {
    bool more = at.child < at.node->children;
    if (more || (REW_UNLIKELY(rew_is_vector(at.node)) && at.child < rew_child_count(at.node))) {
      rew_publishing below = {more ? REW_CHILD(at.node, at.child) : rew_vector_links(at.node)[at.child].link, 0};
      at.child++;
      if (!rew_is_private(below.node)) continue;
      rew_publishing *above = (rew_publishing *)rew_stack_push(&stack, sizeof at);
      if (above) *above = at;
      if (!above) stack.used = 0, rew_fault_pending = false;
      at = below;
      continue;
    }
    int32_t count = __atomic_load_n(&at.node->count, __ATOMIC_ACQUIRE);
    if (count > 0 || count == REW_WRAPPED) {
      int32_t negated = count > 0 && -count > REW_STICKY && !immortal ? -count : REW_IMMORTAL;
      if (immortal) rew_atomic_add(&rew_immortal_nodes, 1, __ATOMIC_RELAXED);
      (void)rew_atomic_replace(&at.node->count, &count, negated);
    }
    at.node = top, at.child = 0;
    if (stack.used) at = *(rew_publishing *)rew_stack_pop(&stack, sizeof at);
  }
  rew_stack_close(&stack);
}

REW_OUTLINE void rew_publish(rew_link top) { rew_publish_nodes(top, false); }

REW_OUTLINE void rew_publish_row(const rew_word *links, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (rew_is_private(links[i].link)) rew_publish(links[i].link);
  }
}

/* Readies a vector for another thread to take over. One that has no other owner stays the caller's own. */
REW_INLINE void rew_publish_elements(rew_link vector) {
  if (!rew_is_private(vector)) return;
  if (rew_is_own(vector)) rew_publish_row(rew_vector_links(vector), rew_child_count(vector));
  if (!rew_is_own(vector)) rew_publish(vector);
}

/* Makes a constant of a term that has just been computed, before any other thread can reach it. The caller's
   link is never dropped. From then on, to share or to drop any of its new nodes writes nothing. */
REW_COLD void rew_immortalise(rew_link top) { rew_publish_nodes(top, true); }

/* The way back from a descent is likely to look at the child that the way down did not take. */
REW_HOT void rew_prefetch_children(rew_link link, unsigned first, unsigned last) {
  if (!rew_is_node(link) || link->children <= last) return;
  REW_PREFETCH(REW_CHILD(link, first));
  REW_PREFETCH(REW_CHILD(link, last));
}

/* There need not be so many, nor any at all. */
REW_HOT void rew_fetch_lines(const void *first, int lines) {
#pragma GCC unroll 16
  for (int line = 0; line < lines; line++) REW_PREFETCH((const void *)((uintptr_t)first + 64 * (uintptr_t)line));
}

/* Of the first few nodes, the tag and what follows the children. Their misses then overlap. */
REW_HOT void rew_prefetch_links(const rew_word *links, size_t count) {
  for (size_t k = 0; k < count && k < 16; k++) rew_fetch_lines(links[k].link, 2);
}

/* About how many nodes a subtree has, to judge by a few steps down one path. */
REW_INLINE uint64_t rew_guess_nodes(rew_link link) {
  uint64_t nodes = 1;
  for (unsigned depth = 0; depth < 24 && nodes < 65536 && rew_is_node(link) && rew_child_count(link); depth++) {
    nodes *= rew_child_count(link);
    link = *rew_child_link(link, depth % 2 ? rew_child_count(link) - 1 : 0);
  }
  return nodes;
}

#endif

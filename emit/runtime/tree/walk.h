/* A preorder walk over a term of either layout, blank leaves included, that does not use the C stack.

   The places still to be visited wait on a stack, so a list needs one entry however long it is. */
#ifndef REW_WALK_H
#define REW_WALK_H

#include "base/memory.h"
#include "tree/places.h"

typedef struct rew_visit {
  rew_pos place;
  uint64_t depth; /* 1 where the walk began */
  uint64_t note;  /* the walker's own, such as the matching place in another tree */
  uint32_t type;
} rew_visit;

REW_INLINE rew_status rew_walk_from(rew_stack *stack, rew_pos place, uint32_t type, uint64_t note) {
  rew_visit *first = (rew_visit *)rew_stack_push(stack, sizeof *first);
  if (!first) return REW_NO_MEMORY;
  first->place = place;
  first->depth = 1;
  first->note = note;
  first->type = type;
  return REW_OK;
}

REW_HOT bool rew_walk_next(rew_stack *stack, rew_visit *visit) {
  if (!stack->used) return false;
  *visit = *(rew_visit *)rew_stack_pop(stack, sizeof *visit);
  return true;
}

/* Goes on below the node in `slot`. Child i gets the note `note + i`. */
REW_INLINE rew_status rew_walk_into(rew_stack *stack, const rew_store *store, uint64_t slot, unsigned tag,
                                    uint64_t depth, uint64_t note) {
  const rew_shape *shape = &store->shapes[tag];
  for (uint32_t i = shape->child_count; i--;) {
    rew_visit *child = (rew_visit *)rew_stack_push(stack, sizeof *child);
    if (!child) return REW_NO_MEMORY;
    child->place = rew_slot_child(store, slot, i);
    child->depth = depth + 1;
    child->note = note + i;
    child->type = shape->child_types[i];
  }
  return REW_OK;
}

/* A node whose text is being read or printed. */
typedef struct rew_open_node {
  const rew_part *part; /* the next, or NULL if all are done */
  uint64_t slot, depth;
  uint64_t closes;      /* of the ancestors that end where it does */
  unsigned tag;
} rew_open_node;

/* How large a term is: as users count, and in the nodes that take room. */
typedef struct rew_extent {
  uint64_t size, depth;
  uint64_t nodes, layers;
} rew_extent;

REW_HOT void rew_extent_add(rew_extent *extent, unsigned tag, uint64_t depth) {
  extent->size++;
  if (depth > extent->depth) extent->depth = depth;
  if (!tag) return;
  extent->nodes++;
  if (depth > extent->layers) extent->layers = depth;
}

REW_OUTLINE rew_status rew_extent_of(const rew_tree *t, rew_pos p, rew_extent *extent) {
  rew_stack stack;
  rew_visit visit;
  memset(extent, 0, sizeof *extent);
  rew_stack_open(&stack, t);
  rew_status status = rew_walk_from(&stack, p, REW_NONE, 0);
  while (status == REW_OK && rew_walk_next(&stack, &visit)) {
    uint64_t slot = rew_slot(t->store, t, visit.place);
    unsigned tag = rew_slot_tag(t->store, t, slot);
    rew_extent_add(extent, tag, visit.depth);
    status = rew_walk_into(&stack, t->store, slot, tag, visit.depth, 0);
  }
  rew_stack_close(&stack);
  return status;
}

#endif

/* A preorder walk over a term of any layout, blank leaves included, that does not use the C stack.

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

REW_HOT rew_status rew_walk_to(rew_stack *stack, rew_pos place, uint32_t type, uint64_t depth, uint64_t note) {
  rew_visit *next = (rew_visit *)rew_stack_push(stack, sizeof *next);
  if (!next) return REW_NO_MEMORY;
  next->place = place;
  next->depth = depth;
  next->note = note;
  next->type = type;
  return REW_OK;
}

REW_INLINE rew_status rew_walk_from(rew_stack *stack, rew_pos place, uint32_t type, uint64_t note) {
  return rew_walk_to(stack, place, type, 1, note);
}

REW_HOT bool rew_walk_next(rew_stack *stack, rew_visit *visit) {
  if (!stack->used) return false;
  *visit = *(rew_visit *)rew_stack_pop(stack, sizeof *visit);
  return true;
}

/* Something to do after the visits that are pushed next. Its place and its note are both the walker's own. */
REW_INLINE rew_status rew_walk_bookmark(rew_stack *stack, uint64_t place, uint64_t note) {
  return rew_walk_to(stack, place, REW_NONE, 0, note);
}

REW_HOT bool rew_is_bookmark(const rew_visit *visit) { return !visit->depth; }

/* Goes on below the node in `slot`. Child i gets the note `note + i`. */
REW_HOT rew_status rew_walk_into(rew_stack *stack, const rew_store *store, uint64_t slot, unsigned tag, uint64_t depth,
                                 uint64_t note) {
  const rew_shape *shape = &store->shapes[tag];
  for (uint32_t i = shape->child_count; i--;) {
    REW_TRY(rew_walk_to(stack, rew_slot_child(store, slot, i), shape->child_types[i], depth + 1, note + i));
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

#endif

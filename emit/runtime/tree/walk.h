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

/* Goes on below the node in `slot`, to dead children too. Child i gets the note `note + i`. */
REW_HOT rew_status rew_walk_into(rew_stack *stack, const rew_store *store, uint64_t slot, unsigned tag, uint64_t depth,
                                 uint64_t note) {
  const rew_shape *shape = &store->shapes[tag];
  for (uint32_t i = shape->child_count; i--;) {
    REW_TRY(rew_walk_to(stack, rew_shape_child(store, shape, slot, i), shape->child_types[i], depth + 1, note + i));
  }
  return REW_OK;
}

/* The type of an entry that stands for a vector's children from `note` on. Its place is the vector's slot. */
#define REW_REST_OF_VECTOR (REW_NONE - 1)

REW_OUTLINE rew_status rew_walk_into_arrays(rew_stack *stack, const rew_tree *t, uint64_t slot, unsigned tag,
                                            uint64_t depth, uint64_t note) {
  if (!tag) return rew_walk_to(stack, slot, REW_REST_OF_VECTOR, depth, 0);
  for (uint32_t i = t->store->shapes[tag].child_count; i--;) {
    uint32_t type = rew_child_type(t->store, t, slot, i);
    if (type != REW_NONE) REW_TRY(rew_walk_to(stack, rew_slot_child(t->store, slot, i), type, depth + 1, note + i));
  }
  return REW_OK;
}

/* As rew_walk_into, but only to the children that are part of the term, and also below a vector. A vector's children
   are as deep as it is, and get just their indices as notes. The walk must go on by rew_walk_on. */
REW_HOT rew_status rew_walk_below(rew_stack *stack, const rew_store *store, const rew_tree *t, uint64_t slot,
                                  unsigned tag, uint64_t depth, uint64_t note) {
  if (!tag && !rew_slot_vector(store, slot)) return REW_OK;
  if (REW_LIKELY(tag && !store->shapes[tag].arrays)) return rew_walk_into(stack, store, slot, tag, depth, note);
  return rew_walk_into_arrays(stack, t, slot, tag, depth, note);
}

/* Turns the rest of a vector, which has just been popped, into its next child, and puts what is left back. The type
   stays as it is if there is none. */
REW_OUTLINE rew_visit rew_walk_along(rew_stack *stack, const rew_tree *t) {
  rew_visit *rest = (rew_visit *)(void *)(stack->items + stack->used);
  rew_link vector = rew_slot_link(rest->place);
  for (size_t count = vector ? rew_child_count(vector) : 0; rest->note < count;) {
    uint64_t child = rest->note++;
    rew_visit next = {rew_slot_child(t->store, rest->place, child), rest->depth, child,
                      rew_element_child_type(t, rest->place, child)};
    if (next.type == REW_NONE) continue;
    if (rest->note < count) stack->used += sizeof *rest;
    return next;
  }
  return *rest;
}

REW_HOT bool rew_walk_on(rew_stack *stack, const rew_tree *t, rew_visit *visit) {
  while (rew_walk_next(stack, visit)) {
    if (REW_UNLIKELY(visit->type == REW_REST_OF_VECTOR)) *visit = rew_walk_along(stack, t);
    if (REW_LIKELY(visit->type != REW_REST_OF_VECTOR)) return true;
  }
  return false;
}

#endif

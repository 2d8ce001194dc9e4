/* What stands between a caller's trees and a compiled function: checks before it, and order after it.

   A compiled function assumes that its places are live and of its types, that a tree it writes is no
   other argument, and that a tree it builds starts dead. After a fault it leaves holes behind. */
#ifndef REW_OPERANDS_H
#define REW_OPERANDS_H

#include "tree/tree.h"

/* Whether `t` has at `p` a subterm of that type, kept in that store. Two compares at the root. */
REW_HOT bool rew_holds(const rew_store *store, const rew_tree *t, rew_pos p, uint32_t type) {
  if (p == REW_ROOT) return t->set && t->type == type;
  if (store->counted) return t->set && t->store->counted && rew_place_type(t->store, t, p) == type;
  return t->set && rew_same_store(store, t) && rew_place_type(store, t, p) == type;
}

/* Ends a call that writes `t` and has no other tree. */
REW_HOT rew_status rew_conclude_alone(const rew_call *cx, rew_tree *t, rew_status status) {
  if (REW_UNLIKELY(status != REW_OK) && cx->wrote) rew_repair(t);
  return status;
}

/* The second of each pair is for @atomic. */
typedef enum rew_role { REW_READ, REW_WRITTEN, REW_BACKED_UP, REW_BUILT, REW_BUILT_ASIDE } rew_role;

/* One tree of a call that has several, builds one, or must be undone on a fault. */
typedef struct rew_operand {
  rew_tree *tree; /* with `place`, what the function is given */
  rew_pos place;
  rew_tree *given;
  rew_role role;
  bool has_copy, emptied;
  rew_tree copy; /* the one that is read, the backup, or the tree that is built */
} rew_operand;

REW_HOT void rew_operand_set(rew_operand *operand, const rew_tree *t, rew_pos p, rew_role role) {
  operand->tree = operand->given = (rew_tree *)t;
  operand->place = p;
  /* On the heap a result is always built aside, so that a fault leaves the old term. */
  operand->role = role == REW_BUILT && t->home == REW_ON_HEAP ? REW_BUILT_ASIDE : role;
  operand->has_copy = operand->emptied = false;
}

/* Such a result is copied to its buffer when all else is done, and even that may fail. */
REW_INLINE bool rew_delivers_a_copy(const rew_operand *operand) {
  return operand->role == REW_BUILT_ASIDE && operand->given->home != REW_ON_HEAP;
}

REW_INLINE bool rew_writes_in_place(const rew_operand *operand) {
  return operand->role != REW_READ && operand->role != REW_BUILT_ASIDE;
}

REW_OUTLINE rew_status rew_prepare_operand(rew_operand *operands, size_t count, size_t i) {
  rew_operand *own = &operands[i];
  rew_tree *t = own->given;
  bool overwritten = false;
  for (size_t j = 0; j < count; j++) {
    if (own->role == REW_WRITTEN && rew_delivers_a_copy(&operands[j])) own->role = REW_BACKED_UP;
    if (j == i || operands[j].given != t || operands[j].role == REW_READ) continue;
    if (own->role != REW_READ) return rew_fail(REW_BAD_INPUT, "one tree is given for two that are written");
    overwritten = rew_writes_in_place(&operands[j]);
  }
  own->has_copy = overwritten || own->role == REW_BACKED_UP || own->role == REW_BUILT_ASIDE;
  if (!own->has_copy) return REW_OK;
  if (own->role == REW_BACKED_UP) return rew_copy_beside(t, &own->copy, t->store, t, REW_ROOT);
  rew_pos p = own->place;
  own->tree = &own->copy;
  own->place = REW_ROOT;
  return overwritten ? rew_copy_beside(t, &own->copy, t->store, t, p)
                     : rew_open_beside(t, &own->copy, t->store);
}

/* rew_conclude follows, whether or not this fails. */
REW_OUTLINE rew_status rew_prepare(rew_operand *operands, size_t count) {
  for (size_t i = 0; i < count; i++) REW_TRY(rew_prepare_operand(operands, count, i));
  for (size_t i = 0; i < count; i++) {
    if (rew_writes_in_place(&operands[i])) REW_TRY(rew_own_place(operands[i].tree, &operands[i].place));
    if (operands[i].role != REW_BUILT) continue;
    operands[i].tree->store->layout->drop(operands[i].tree, REW_ROOT);
    operands[i].emptied = true;
  }
  return REW_OK;
}

REW_INLINE rew_status rew_deliver(rew_operand *own) {
  rew_tree *t = own->given;
  if (own->has_copy && t->home == REW_ON_HEAP) {
    rew_take_planes(t, &own->copy);
    own->has_copy = false;
  } else if (own->has_copy) {
    REW_TRY(rew_overwrite(t, &own->copy, REW_ROOT));
  }
  t->set = true;
  t->partial = false;
  return REW_OK;
}

/* Makes sure of every result before it replaces any. */
REW_INLINE rew_status rew_deliver_all(rew_operand *operands, size_t count) {
  for (rew_operand *own = operands; own < operands + count; own++) {
    rew_extent extent;
    if (!rew_delivers_a_copy(own)) continue;
    REW_TRY(rew_extent_of(&own->copy, REW_ROOT, &extent));
    REW_TRY(own->given->store->layout->reserve(own->given, extent.layers, extent.nodes));
  }
  for (rew_operand *own = operands; own < operands + count; own++) {
    if (own->role >= REW_BUILT) REW_TRY(rew_deliver(own));
  }
  return REW_OK;
}

REW_INLINE void rew_recover(rew_operand *own) {
  rew_tree *t = own->given;
  if (own->role == REW_BACKED_UP) {
    /* The tree has only grown since, so this cannot fail. */
    t->store->layout->drop(t, REW_ROOT);
    t->store->layout->copy(t, REW_ROOT, &own->copy, REW_ROOT);
  } else if (rew_writes_in_place(own)) {
    rew_repair(t);
  }
}

/* The trees that one call has written may share nodes, so all but the first are published. */
REW_INLINE void rew_separate(const rew_operand *operands, size_t count) {
  size_t written = 0;
  for (const rew_operand *own = operands; own < operands + count; own++) {
    if (own->role != REW_READ && own->given->store->counted && written++) rew_publish_at(own->given, REW_ROOT);
  }
}

/* The trees that are built come last among the operands. */
REW_OUTLINE rew_status rew_conclude(const rew_call *cx, rew_operand *operands, size_t count,
                                    rew_status status) {
  if (status == REW_OK && operands[count - 1].role >= REW_BUILT) status = rew_deliver_all(operands, count);
  for (rew_operand *own = operands; own < operands + count; own++) {
    if (status != REW_OK && (cx->wrote || own->emptied)) rew_recover(own);
    if (own->has_copy) rew_scratch_close(&own->copy);
  }
  rew_separate(operands, count);
  return status;
}

/* Whether a result of that type can go to `t`, which need not hold a term yet. */
REW_INLINE rew_status rew_check_result(const rew_tree *t, uint32_t type) {
  REW_TRY(rew_check_open(t));
  const rew_type *types = t->store->schema->types;
  if (t->type == type) return REW_OK;
  return rew_fail(REW_BAD_INPUT, "the result is a `%s`, but its tree is for a `%s`", types[type].name,
                  types[t->type].name);
}

#endif

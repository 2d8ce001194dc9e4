/* Checks of the trees and places that callers give, and refusals that say what is wrong with them.

   Whatever is done to a caller's tree begins with a check, so that also opens the account for its memory. */
#ifndef REW_PLACES_H
#define REW_PLACES_H

#include "base/account.h"
#include "tree/claims.h"
#include "tree/elements.h"

/* The type of the subterm at any `p` at all, or REW_NONE if the term has no such place. */
REW_INLINE uint32_t rew_place_type(const rew_store *store, const rew_tree *t, rew_pos p) {
  if (!t->set) return REW_NONE;
  if (p == REW_ROOT) return t->type;
  if (store->counted) return (p = rew_place_of(t, p)) == REW_NO_PLACE ? REW_NONE : rew_type_above(p);
  uint64_t index = p - store->first_child;
  return rew_child_type(store, t, index / store->arity, index % store->arity);
}

/* Says why a tree has no subterm of type `wanted` at `p`. REW_NONE stands for any type. */
REW_COLD rew_status rew_refuse_place(const rew_tree *t, rew_pos p, uint32_t wanted) {
  if (!t->store) return rew_fail(REW_BAD_INPUT, "the tree is not initialised, or has been freed");
  if (!t->set) return rew_fail(REW_BAD_INPUT, "the tree is unset: it has not been given a term");
  const rew_type *types = t->store->schema->types;
  uint32_t found = rew_place_type(t->store, t, p);
  if (found == REW_NONE) return rew_fail(REW_BAD_INPUT, "the tree has no subterm at that position");
  if (found != wanted) {
    return rew_fail(REW_BAD_INPUT, "expected a term of type `%s`, found one of type `%s`", types[wanted].name,
                    types[found].name);
  }
  return rew_fail(REW_BAD_INPUT, "a `%s` inside a `%s` is stored differently: copy it to a tree of its own",
                  types[wanted].name, types[t->type].name);
}

REW_COLD rew_status rew_refuse_constructor(void) {
  return rew_fail(REW_BAD_INPUT, "the tree has no node of that constructor at that position");
}

/* The type of the subterm at a place that a caller gave. */
REW_OUTLINE rew_status rew_check_place(const rew_tree *t, rew_pos p, uint32_t *type) {
  rew_account_open();
  *type = REW_NONE;
  REW_TRY(rew_check_use(t, REW_READER));
  if (t->store) *type = rew_place_type(t->store, t, p);
  return *type == REW_NONE ? rew_refuse_place(t, p, REW_NONE) : REW_OK;
}

/* For a tree that is about to be changed. */
REW_INLINE rew_status rew_check_open(const rew_tree *t) {
  rew_account_open();
  return t->store ? rew_check_use(t, REW_WRITER) : rew_refuse_place(t, REW_ROOT, REW_NONE);
}

#endif

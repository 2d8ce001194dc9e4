/* Keeps a callback away from the trees of the call that it was called from.

   Only calls with outside effects claim their trees, and only the functions of a module that has such calls
   look at the claims. */
#ifndef REW_CLAIMS_H
#define REW_CLAIMS_H

#include "base/fault.h"

/* A tree's `claims` are the sum of these. */
enum { REW_READER = 1, REW_WRITER = 1 << 24 };

REW_HOT bool rew_may_use(const rew_tree *t, uint32_t as) {
  return __atomic_load_n(&t->claims, __ATOMIC_RELAXED) < (as == REW_READER ? REW_WRITER : REW_READER);
}

REW_COLD rew_status rew_refuse_use(void) {
  return rew_fail(REW_BAD_INPUT, "this tree is in use by a call that has not returned yet");
}

REW_HOT rew_status rew_check_use(const rew_tree *t, uint32_t as) {
  return REW_LIKELY(rew_may_use(t, as)) ? REW_OK : rew_refuse_use();
}

REW_HOT void rew_claim(const rew_tree *t, uint32_t as) {
  __atomic_add_fetch(&((rew_tree *)t)->claims, as, __ATOMIC_RELAXED);
}

REW_HOT void rew_unclaim(const rew_tree *t, uint32_t as) {
  __atomic_sub_fetch(&((rew_tree *)t)->claims, as, __ATOMIC_RELAXED);
}

#endif

/* Keeps a callback away from the trees of the call that it was called from.

   Only calls with outside effects claim their trees, and only the functions of a module that has such calls
   look at the claims. */
#ifndef REW_CLAIMS_H
#define REW_CLAIMS_H

#include "base/fault.h"
#include "system/atomics.h"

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

typedef struct rew_claim {
  rew_tree *tree;
  uint32_t as;
} rew_claim;

REW_HOT rew_claim rew_take_claim(const rew_tree *t, uint32_t as) {
  rew_claim claim = {(rew_tree *)t, as};
  rew_atomic_add(&claim.tree->claims, as, __ATOMIC_RELAXED);
  return claim;
}

REW_INLINE void rew_end_claim(const rew_claim *claim) {
  rew_atomic_sub(&claim->tree->claims, claim->as, __ATOMIC_RELAXED);
}

/* It ends with its block. In C++, or with -fexceptions, that holds also if a callback throws. */
#define REW_CLAIM(t, as) \
  __attribute__((cleanup(rew_end_claim), unused)) const rew_claim rew_claim_on_##t = rew_take_claim(t, as)

#endif

/* How full the pool of a linked tree is. */
#ifndef REW_LINKED_POOL_H
#define REW_LINKED_POOL_H

#include "base/rew.h"

/* The nodes that the pool can hold besides the blank, and how many it does. */
REW_INLINE uint64_t rew_pool_capacity(const rew_tree *t) {
  return t->stride - 2 < t->limit ? t->stride - 2 : t->limit;
}

REW_INLINE uint64_t rew_pool_live(const rew_tree *t) { return rew_pool_capacity(t) - t->available; }

#endif

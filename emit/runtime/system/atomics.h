/* Changes to what threads share. Small processors have no instructions for them, and no threads to need them. */
#ifndef REW_ATOMICS_H
#define REW_ATOMICS_H

#include "system/system.h"

/* Each gives the new value, but for the last. That says whether `*seen` was there, and else sets it to what was. */
#ifdef REW_FREESTANDING
#define rew_atomic_add(at, amount, order) (*(at) += (amount))
#define rew_atomic_sub(at, amount, order) (*(at) -= (amount))
#define rew_atomic_or(at, bits, order) (*(at) |= (bits))
#define rew_atomic_and(at, bits, order) (*(at) &= (bits))
#define rew_atomic_replace(at, seen, value) (*(at) == *(seen) ? (*(at) = (value), true) : (*(seen) = *(at), false))
#else
#define rew_atomic_add __atomic_add_fetch
#define rew_atomic_sub __atomic_sub_fetch
#define rew_atomic_or __atomic_or_fetch
#define rew_atomic_and __atomic_and_fetch
#define rew_atomic_replace(at, seen, value) \
  __atomic_compare_exchange_n(at, seen, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
#endif

/* Lets another thread run. */
#if defined(REW_POSIX)
#include <sched.h>
REW_INLINE void rew_yield(void) { sched_yield(); }
#elif defined(REW_WINDOWS)
extern REW_KERNEL32(int) SwitchToThread(void);
REW_INLINE void rew_yield(void) { SwitchToThread(); }
#else
REW_INLINE void rew_yield(void) {}
#endif

REW_INLINE void rew_lock(size_t *locked) {
#ifndef REW_FREESTANDING
  while (__atomic_exchange_n(locked, 1, __ATOMIC_ACQUIRE)) rew_yield();
#endif
  (void)locked;
}

REW_INLINE void rew_unlock(size_t *locked) { __atomic_store_n(locked, 0, __ATOMIC_RELEASE); }

#endif

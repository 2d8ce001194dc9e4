/* Constants, each computed by the first thread that needs it and kept for the life of the process. */
#ifndef REW_CONSTANT_H
#define REW_CONSTANT_H

#include "tasks/tasks.h"

enum { REW_CONSTANT_UNKNOWN, REW_CONSTANT_PENDING, REW_CONSTANT_KNOWN };

REW_HOT bool rew_constant_known(const int *state) {
  return REW_LIKELY(__atomic_load_n(state, __ATOMIC_ACQUIRE) == REW_CONSTANT_KNOWN);
}

/* Leaves the constant in `value`, and in `kept` unless computing it fails. Its steps are not the caller's.

   A thread waits for another that is at work on it, unless the constant is `cyclic`: it may then be waiting
   for itself, so it computes a value of its own. If the constant is `endless`, so may the wait be. */
REW_COLD rew_status rew_constant_compute(rew_call *cx, int *state, void *kept, void *value, size_t bytes,
                                         rew_status (*compute)(rew_call *, void *), bool cyclic, bool endless) {
  int seen = REW_CONSTANT_UNKNOWN;
  while (!rew_atomic_replace(state, &seen, REW_CONSTANT_PENDING)) {
    if (seen == REW_CONSTANT_KNOWN) {
      memcpy(value, kept, bytes);
      return REW_OK;
    }
    if (cyclic) break;
    if (REW_POLL(cx) || (endless && rew_heed(cx))) return REW_BAD_INPUT;
    rew_yield();
    seen = REW_CONSTANT_UNKNOWN;
  }
  rew_call own = *cx;
  if (own.task) own.forks = 0; /* its tasks might wait for one that waits for the constant */
  rew_status status = rew_located(&own, compute(&own, value));
  if (seen == REW_CONSTANT_PENDING) return status;
  if (status == REW_OK) memcpy(kept, value, bytes);
  __atomic_store_n(state, status == REW_OK ? REW_CONSTANT_KNOWN : REW_CONSTANT_UNKNOWN, __ATOMIC_RELEASE);
  return status;
}

#endif

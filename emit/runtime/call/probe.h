/* A recursion that is tried before a sweep, for as long as it costs a small part of what that would.

   It gives up with REW_STEP_LIMIT, which nothing that can be swept has any other use for, and leaves no
   fault behind. It takes at most half of the stack, so that the functions it calls have room. */
#ifndef REW_PROBE_H
#define REW_PROBE_H

#include "call/call.h"

#ifdef REW_TINY
#define REW_PROBE_FUEL(slots) ((slots) % 5)
#else
#define REW_PROBE_FUEL(slots) ((slots) / 256 + 4)
#endif

REW_HOT void rew_probe_halve_stack(rew_call *cx) { cx->probe_floor = cx->floor / 2 + REW_STACK_POINTER() / 2; }

/* `slots` is about how many the subtree spans. */
REW_HOT void rew_probe_begin(rew_call *cx, uint64_t slots) {
  cx->fuel = REW_PROBE_FUEL(slots);
  rew_probe_halve_stack(cx);
}

/* A sweep meets the nodes out of order. Once it has failed, the recursion says which fault comes first. */
REW_INLINE void rew_probe_again(rew_call *cx) {
  cx->fuel = UINT64_MAX;
  rew_probe_halve_stack(cx);
}

REW_COLD bool rew_probe_too_deep(rew_call *cx) {
  uintptr_t here = REW_STACK_POINTER();
  rew_bounds stack = rew_stack_around(cx, here);
  if (cx->measured && (!stack.high || here < stack.low / 2 + stack.high / 2)) return true;
  if (rew_stack_exhausted(cx)) return rew_fault_pending = false, true;
  cx->probe_floor = stack.high ? cx->floor : cx->floor / 2 + here / 2;
  return false;
}

REW_IN_CALLER bool rew_probe_spent(rew_call *cx) {
  return REW_UNLIKELY(!cx->fuel--) || (REW_UNLIKELY(REW_STACK_POINTER() < cx->probe_floor) && rew_probe_too_deep(cx));
}

#endif

/* The work items that a `normalize` has left for later: each a place and a kind, in one word. */
#ifndef REW_WORKLIST_H
#define REW_WORKLIST_H

#include "base/memory.h"
#include "call/call.h"

#define REW_ITEM_KIND_BITS 16

#ifdef REW_TINY
#define REW_NESTED_BYTES 512
#else
#define REW_NESTED_BYTES REW_STACK_ALLOWANCE
#endif

/* How far down the stack work items may be calls. However many `normalize`s nest, that is little past the floor. */
REW_HOT uintptr_t rew_nesting_floor(const rew_call *cx) {
  uintptr_t here = REW_STACK_POINTER();
  return (here > cx->floor ? here : cx->floor) - REW_NESTED_BYTES;
}

REW_HOT rew_status rew_worklist_push(rew_stack *worklist, rew_pos p, unsigned kind) {
  uint64_t *item = (uint64_t *)rew_stack_push(worklist, sizeof *item);
  if (REW_UNLIKELY(!item)) return REW_NO_MEMORY;
  *item = p << REW_ITEM_KIND_BITS | kind;
  return REW_OK;
}

REW_COLD rew_status rew_out_of_steps(const rew_call *cx) {
  return rew_fail(REW_STEP_LIMIT, "the rules were applied %llu times; if they do end, raise the step limit",
                  (unsigned long long)(cx->origin ? cx->origin->step_limit : REW_DEFAULT_STEP_LIMIT));
}

REW_HOT rew_status rew_count_step(rew_call *cx) {
  if (REW_UNLIKELY(!cx->steps--)) return rew_out_of_steps(cx), REW_STEP_LIMIT;
  return REW_POLL(cx) ? REW_BAD_INPUT : REW_OK;
}

/* Gives the kind of the latest item. */
REW_HOT int rew_worklist_pop(rew_stack *worklist, rew_pos *p) {
  uint64_t item = *(uint64_t *)rew_stack_pop(worklist, sizeof item);
  *p = item >> REW_ITEM_KIND_BITS;
  return (int)(item & ((1u << REW_ITEM_KIND_BITS) - 1));
}

/* The same where a place is the address of a link. */
REW_HOT int rew_worklist_pop_link(rew_stack *worklist, rew_link **link) {
  rew_pos p = 0;
  int kind = rew_worklist_pop(worklist, &p);
  *link = rew_link_address(p);
  return kind;
}

#endif

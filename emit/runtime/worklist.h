/* The chores that a `normalize` has left for later: each a place and a kind, in one word. */
#ifndef REW_WORKLIST_H
#define REW_WORKLIST_H

#include "call.h"

#define REW_CHORE_BITS 16

REW_HOT rew_status rew_chore_push(rew_stack *chores, rew_pos p, unsigned kind) {
  uint64_t *chore = (uint64_t *)rew_stack_push(chores, sizeof *chore);
  if (REW_UNLIKELY(!chore)) return REW_NO_MEMORY;
  *chore = p << REW_CHORE_BITS | kind;
  return REW_OK;
}

REW_COLD rew_status rew_out_of_steps(const rew_call *cx) {
  return rew_fail(REW_STEP_LIMIT, "the rules were applied %llu times; if they do end, raise the step limit",
                  (unsigned long long)(cx->origin ? cx->origin->step_limit : REW_DEFAULT_STEP_LIMIT));
}

REW_HOT rew_status rew_count_step(rew_call *cx) {
  if (REW_UNLIKELY(!cx->steps--)) return rew_out_of_steps(cx);
  return REW_POLL(cx) ? REW_BAD_INPUT : REW_OK;
}

/* Gives the kind of the latest chore, or -1 if there is none. */
REW_HOT int rew_chore_pop(rew_stack *chores, rew_pos *p) {
  if (!chores->used) return -1;
  uint64_t chore = *(uint64_t *)rew_stack_pop(chores, sizeof chore);
  *p = chore >> REW_CHORE_BITS;
  return (int)(chore & ((1u << REW_CHORE_BITS) - 1));
}

#endif

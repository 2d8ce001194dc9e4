/* The context of one call from outside: its stack's floor, its limits and where its scratch comes from.

   Recursion must end in `too-deep` and not in a crash, on a thread of any size. Finding a stack's real
   bounds is slow, so a call starts with a small allowance and asks only if it goes past that. From
   there the floor is lowered a step at a time, and each step is charged to the memory limit. */
#ifndef REW_CALL_H
#define REW_CALL_H

#include "base/team.h"
#include "system/bounds.h"

/* A host defines these to end a call early: after an external function has failed, and on Ctrl-C. */
#ifndef REW_STOPPED
#define REW_STOPPED(cx) false
#endif
#ifndef REW_POLL
#define REW_POLL(cx) false
#endif

/* What those two find in `cx->host`, on any thread. It is read on the calling one. */
#ifndef REW_HOST
#define REW_HOST NULL
#endif

/* A tree that gives its limits to the calls that have none of their own. */
#ifndef REW_HOST_ORIGIN
#define REW_HOST_ORIGIN NULL
#endif

/* Whether `here` is on a stack of the host's own. If so, this sets the bounds. */
#ifndef REW_HOST_STACK
#define REW_HOST_STACK(here, bounds) false
#endif

/* A step is charged so many times over, for the small scratch trees of its frames. */
#define REW_STACK_WEIGHT 8

typedef struct rew_call {
  uintptr_t floor;        /* the stack is low below this address */
  const rew_tree *origin; /* the call's first tree, or NULL: it gives the limit and the scratch buffer */
  const rew_tree *gatherer; /* in a batch: the tree whose limit its ragged results are held to, or NULL */
  void *host;
  rew_cache *cache;       /* the thread's free nodes, in a call that may take or free counted ones */
  const rew_site *site;   /* of the fault that is on its way out, or NULL */
  uint64_t index;         /* of an out-of-bounds */
  size_t length;
  uint64_t steps;         /* that `normalize` may still take */
  uint64_t fuel;          /* calls that a probe may still make */
  uintptr_t top;          /* where the call from outside began, once `floor` no longer tells */
  uintptr_t probe_floor;  /* a probe gives up below this address */
  unsigned polls;         /* for REW_POLL to count in */
  int forks;              /* these three are explained in tasks/forks.h */
  int64_t patience;
  double forked_at;
  void *task;             /* that this is the context of, or NULL */
  bool wrote, signed_index;
  bool measured;          /* `floor` is past the allowance */
} rew_call;

/* A size in one byte: its four leading bits, from the allowance up. 0 stays 0. */
REW_INLINE uint8_t rew_pack_size(size_t bytes) {
  size_t leading = bytes / (REW_STACK_ALLOWANCE / 8), shifts = 0;
  for (; leading >= 16; leading /= 2) shifts++;
  return (uint8_t)(shifts > 30 ? 255 : leading < 8 ? bytes != 0 : 8 * shifts + leading - 7);
}

REW_INLINE uint64_t rew_unpack_size(unsigned packed) {
  return packed ? (uint64_t)((packed - 1) % 8 + 8) * (REW_STACK_ALLOWANCE / 8) << (packed - 1) / 8 : 0;
}

REW_INLINE uintptr_t rew_call_top(const rew_call *cx) {
  return cx->measured || cx->floor == UINTPTR_MAX ? cx->top : cx->floor + REW_STACK_ALLOWANCE;
}

/* The stack that `here` is on, or empty bounds. What the caller gave holds unless the system says less. */
REW_COLD rew_bounds rew_stack_around(const rew_call *cx, uintptr_t here) {
  rew_bounds found, none = {0, 0}, given = {0, rew_call_top(cx)};
  if (REW_HOST_STACK(here, &found)) return found;
  uint64_t bytes = cx->origin && cx->origin->stack ? rew_unpack_size(cx->origin->stack) : REW_STACK_BYTES;
  if (bytes < given.high) given.low = given.high - (uintptr_t)bytes;
  found = rew_thread_bounds(here);
  if (!rew_inside(found, here)) found = none;
  return rew_inside(given, here) && given.low > found.low ? given : found;
}

REW_COLD bool rew_refuse_depth(void) {
  rew_fail(REW_TOO_DEEP, "the recursion is deeper than this thread's stack allows%s",
           rew_thread() ? "; OMP_STACKSIZE sets OpenMP's" : "");
  return true;
}

/* Lowers the floor by a step, or else says why it cannot. */
REW_COLD bool rew_stack_exhausted(rew_call *cx) {
  uintptr_t here = REW_STACK_POINTER();
  bool first = !cx->measured;
  if (!first && here >= cx->floor) return false;
  rew_bounds stack = rew_stack_around(cx, here);
  cx->top = rew_call_top(cx);
  cx->measured = true;
  if (!stack.high) {
    if (!first) return rew_refuse_depth();
    cx->floor = here - REW_STACK_ASSUMED;
    return false;
  }
  uintptr_t half = (stack.high - stack.low) / 2, margin = half < REW_STACK_MARGIN ? half : REW_STACK_MARGIN;
  if (here < stack.low + margin) return rew_refuse_depth();
  uintptr_t next = here - stack.low - margin > REW_STACK_STEP ? here - REW_STACK_STEP : stack.low + margin;
  if (!rew_stack_reaches(next - margin)) return rew_refuse_depth();
  if (!first && rew_charge(cx->origin, 0, REW_STACK_WEIGHT * (int64_t)(here - next)) != REW_OK) {
    rew_last_fault.status = REW_TOO_DEEP;
    return true;
  }
  cx->floor = next;
  return false;
}

REW_IN_CALLER bool rew_stack_low(rew_call *cx) {
  return REW_UNLIKELY(REW_STACK_POINTER() < cx->floor) && rew_stack_exhausted(cx);
}

REW_HOT void rew_call_clear_fault(rew_call *cx) {
  cx->site = NULL;
  cx->index = cx->length = 0;
  cx->signed_index = false;
}

/* Readies an open context for the next call of a batch. */
REW_HOT void rew_call_begin(rew_call *cx, const rew_tree *origin) {
  if (!origin) origin = REW_HOST_ORIGIN;
  cx->origin = origin;
  cx->steps = origin ? origin->step_limit : REW_DEFAULT_STEP_LIMIT;
  cx->forks = -1;
  cx->patience = 0;
  cx->wrote = false;
}

/* Opens a context, which is of no use until a call begins in it. */
REW_HOT void rew_call_open(rew_call *cx, void *host) {
  cx->floor = REW_STACK_POINTER() - REW_STACK_ALLOWANCE;
  cx->measured = false;
  cx->host = host;
  cx->task = NULL;
  rew_call_clear_fault(cx);
  cx->polls = 0;
}

/* A context for a task, made on the thread that runs it. Tasks nest, so it gets no fresh allowance. */
REW_INLINE void rew_call_branch(const rew_call *parent, rew_call *child) {
  child->floor = UINTPTR_MAX;
  child->top = rew_call_top(parent);
  child->origin = parent->origin;
  child->host = parent->host;
  rew_call_clear_fault(child);
  child->polls = 0;
  child->steps = parent->steps;
  child->forks = parent->forks < 0 ? -1 : parent->forks;
  child->patience = 0;
  child->task = parent->task;
  child->wrote = child->measured = false;
}

/* A blank tree that has the limits of `origin`, and takes its memory from where that takes scratch. */
REW_OUTLINE rew_status rew_open_beside(const rew_tree *origin, rew_tree *s, const rew_store *store) {
  memset(s, 0, sizeof *s);
  s->store = store;
  s->limit = origin ? origin->limit : REW_DEFAULT_LIMIT;
  s->step_limit = origin ? origin->step_limit : REW_DEFAULT_STEP_LIMIT;
  if (origin && origin->home != REW_ON_HEAP) {
    s->home = REW_IN_SCRATCH;
    s->scratch = origin->scratch;
  } else if (origin) {
    s->memory_limit = origin->memory_limit;
  }
  return store->layout->open(s);
}

/* Exchanges the planes of two trees on the heap. All else that a caller knows of `t` stays with it. */
REW_INLINE void rew_exchange_planes(rew_tree *t, rew_tree *from) {
  rew_tree old = *t;
  *t = *from;
  *from = old;
  t->partial = old.partial, t->set = old.set, t->type = old.type, t->claims = old.claims;
  t->step_limit = old.step_limit, t->memory_limit = old.memory_limit, t->stack = old.stack;
}

/* Gives `t` the term of a tree that was opened beside it on the heap, and that is not used again. */
REW_INLINE void rew_take_planes(rew_tree *t, rew_tree *from) {
  rew_exchange_planes(t, from);
  from->store->layout->close(from);
}

/* The tree may be closed even if this fails. */
REW_INLINE rew_status rew_scratch_open(rew_call *cx, rew_tree *s, const rew_store *store) {
  return rew_open_beside(cx->origin, s, store);
}

REW_INLINE void rew_scratch_close(rew_tree *s) { s->store->layout->close(s); }

/* Visits `count` slots from `first` on, dead ones among them, for a sweep over a subtree. Says whether the
   result is settled, so that the other slots may be left out. */
typedef bool rew_run(const rew_tree *t, uint64_t first, uint64_t count, void *frame, int thread);

#endif

/* The context of one call from outside: its stack's floor, its limits and where its scratch comes from.

   Recursion must end in `too-deep` and not in a crash, on a thread of any size. Finding a stack's real
   bounds is slow, so a call starts with a small allowance and asks only if it goes past that. */
#ifndef REW_CALL_H
#define REW_CALL_H

#include "base/fault.h"
#include "base/threads.h"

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

#define REW_STACK_ALLOWANCE ((uintptr_t)8 << 10)
#define REW_STACK_MARGIN ((uintptr_t)256 << 10) /* for kernels, libm and externs; at most half a stack */
#define REW_STACK_ASSUMED ((uintptr_t)48 << 10) /* where the bounds cannot be found, as in a coroutine */
#define REW_STACK_MOST ((uintptr_t)1 << 30)     /* where the system sets no limit */

typedef struct rew_call {
  uintptr_t floor;        /* the stack is low below this address */
  const rew_tree *origin; /* the call's first tree, or NULL: it gives the limit and the scratch buffer */
  void *host;
  const rew_site *site;   /* of the fault that is on its way out, or NULL */
  uint64_t index;         /* of an out-of-bounds */
  size_t length;
  uint64_t steps;         /* that `normalize` may still take */
  uint64_t fuel;          /* calls that a probe may still make */
  uintptr_t probe_floor;  /* a probe gives up below this address */
  unsigned polls;         /* for REW_POLL to count in */
  int forks;
  bool wrote, signed_index;
  bool measured;          /* `floor` is the real one */
} rew_call;

/* Not the address of a local, which the address sanitizer keeps elsewhere. */
#define REW_STACK_POINTER() ((uintptr_t)__builtin_frame_address(0))

#if defined(__linux__)
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#ifndef __cplusplus
extern int pthread_getattr_np(pthread_t, pthread_attr_t *);
extern int pthread_attr_getstack(const pthread_attr_t *, void **, size_t *);
#endif
#elif defined(__APPLE__)
#include <pthread.h>
#ifndef __cplusplus
extern void *pthread_get_stackaddr_np(pthread_t);
extern size_t pthread_get_stacksize_np(pthread_t);
#endif
#endif

typedef struct rew_bounds {
  uintptr_t low, high;
} rew_bounds;

REW_COLD rew_bounds rew_stack_bounds(uintptr_t here) {
  rew_bounds bounds = {0, 0};
#if defined(__linux__)
  /* The kernel puts the program's name at the top of the main stack. libc would read /proc, and malloc. */
  struct rlimit limit;
  bounds.high = (getauxval(AT_EXECFN) | 4095) + 1;
  if (getrlimit(RLIMIT_STACK, &limit) == 0) {
    bounds.low = bounds.high - (limit.rlim_cur < REW_STACK_MOST ? limit.rlim_cur : REW_STACK_MOST);
    if (bounds.low <= here && here < bounds.high) return bounds;
  }
  pthread_attr_t attributes;
  void *start = NULL;
  size_t bytes = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
  }
  bounds.low = (uintptr_t)start;
  bounds.high = bounds.low + bytes;
#elif defined(__APPLE__)
  bounds.high = (uintptr_t)pthread_get_stackaddr_np(pthread_self());
  bounds.low = bounds.high - pthread_get_stacksize_np(pthread_self());
#endif
  (void)here;
  return bounds;
}

/* Replaces the allowance by the real floor. */
REW_COLD void rew_stack_measure(rew_call *cx) {
  static REW_THREAD_LOCAL rew_bounds known;
  uintptr_t here = REW_STACK_POINTER();
  if (!known.high) known = rew_stack_bounds(here);
  uintptr_t half = (known.high - known.low) / 2;
  bool inside = known.low <= here && here < known.high;
  cx->floor = inside ? known.low + (half < REW_STACK_MARGIN ? half : REW_STACK_MARGIN) : here - REW_STACK_ASSUMED;
  cx->measured = true;
}

REW_COLD bool rew_stack_exhausted(rew_call *cx) {
  if (!cx->measured) rew_stack_measure(cx);
  if (REW_STACK_POINTER() >= cx->floor) return false;
  rew_fail(REW_TOO_DEEP, "the recursion is deeper than this thread's stack allows");
  return true;
}

REW_HOT bool rew_stack_low(rew_call *cx) {
  return REW_UNLIKELY(REW_STACK_POINTER() < cx->floor) && rew_stack_exhausted(cx);
}

REW_HOT void rew_call_clear_fault(rew_call *cx) {
  cx->site = NULL;
  cx->index = cx->length = 0;
  cx->signed_index = false;
}

/* Readies an open context for the next call of a batch. */
REW_HOT void rew_call_begin(rew_call *cx, const rew_tree *origin) {
  cx->origin = origin;
  cx->steps = origin ? origin->step_limit : REW_DEFAULT_STEP_LIMIT;
  cx->forks = -1;
  cx->wrote = false;
}

REW_HOT void rew_call_open(rew_call *cx, const rew_tree *origin) {
  cx->floor = REW_STACK_POINTER() - REW_STACK_ALLOWANCE;
  cx->measured = false;
  cx->host = REW_HOST;
  rew_call_clear_fault(cx);
  cx->polls = 0;
  rew_account_open();
  rew_call_begin(cx, origin);
}

/* A context for a task, made on the thread that runs it. Tasks nest, so it gets no fresh allowance. */
REW_INLINE void rew_call_branch(const rew_call *parent, rew_call *child) {
  child->floor = UINTPTR_MAX;
  child->origin = parent->origin;
  child->host = parent->host;
  rew_call_clear_fault(child);
  child->polls = 0;
  child->steps = parent->steps;
  child->forks = parent->forks;
  child->wrote = child->measured = false;
}

/* A blank tree that has the limits of `origin`, and takes its memory from where that takes scratch. */
REW_OUTLINE rew_status rew_open_beside(const rew_tree *origin, rew_tree *s, const rew_store *store) {
  memset(s, 0, sizeof *s);
  s->store = store;
  s->limit = origin ? origin->limit : REW_DEFAULT_LIMIT;
  s->step_limit = origin ? origin->step_limit : REW_DEFAULT_STEP_LIMIT;
  s->memory_limit = origin ? origin->memory_limit : 0;
  if (origin && origin->home != REW_ON_HEAP) {
    s->home = REW_IN_SCRATCH;
    s->scratch = origin->scratch;
  }
  return store->layout->open(s);
}

/* Exchanges the planes of two trees on the heap. All else that a caller knows of `t` stays with it. */
REW_INLINE void rew_exchange_planes(rew_tree *t, rew_tree *from) {
  rew_tree old = *t;
  *t = *from;
  *from = old;
  t->partial = old.partial, t->set = old.set, t->type = old.type, t->claims = old.claims;
  t->step_limit = old.step_limit, t->memory_limit = old.memory_limit, t->stack_bytes = old.stack_bytes;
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

/* Stacks that are as deep as the one of `rewc run`, whatever Python gave the thread.

   Compiled code runs on them, and Python never does: it checks where its stack pointer is, and greenlet copies
   stacks. So a callback goes back to the thread's own. The call that waits for it keeps its deep stack and the
   next call takes another, since with greenlets they may end in any order.

   A stack is mapped a piece at a time, so that it takes no address space that it does not use. To leave it
   room to grow, it has a place of REW_STACK_MOST bytes, far from where the system puts anything else. */
#ifndef REW_PYTHON_STACKS_H
#define REW_PYTHON_STACKS_H

#include "rew_runtime.h"

#include <stdatomic.h>

#define STACK_PIECE ((uintptr_t)8 << 20) /* the first is kept between calls */
#define STACK_PLACES 65536
#define STACK_PLACES_TRIED 16
#define MOST_STACKS 64 /* of one thread */

/* It lies at the top of its place, and the stack begins below it. */
typedef struct deep_stack {
  _Alignas(16) rew_bounds mapped;
  uintptr_t home; /* while it is in use: where the thread's own stack was left */
  bool grown;     /* past its first piece */
  struct deep_stack *next;
} deep_stack;

/* The stacks of one thread. */
typedef struct stack_pool {
  deep_stack *spare; /* at most two: for a call, and for one from its callback */
  unsigned count;    /* with those in use */
  bool barren;       /* not even one could be had */
} stack_pool;

/* Calls `work(frame)` with the stack pointer at `start`, and leaves the old one in `left` meanwhile. */
#if defined(__x86_64__) && defined(__LP64__)
#define SWITCH_STACK                                                                                   \
  "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"                                       \
  "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                                                      \
  "mov %rsp, (%rcx)\n mov %rdx, %rsp\n call *%rsi\n"                                                   \
  "leave\n .cfi_def_cfa %rsp, 8\n ret\n"
#elif defined(__aarch64__) && defined(__LP64__)
#define SWITCH_STACK                                                                                   \
  "stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n .cfi_offset x29, -16\n .cfi_offset x30, -8\n"   \
  "mov x29, sp\n .cfi_def_cfa_register x29\n"                                                          \
  "str x29, [x3]\n mov sp, x2\n blr x1\n"                                                              \
  "mov sp, x29\n ldp x29, x30, [sp], 16\n .cfi_def_cfa sp, 0\n ret\n"
#endif

/* The address sanitizer would have to be told of each switch. */
#if defined(SWITCH_STACK) && defined(REW_MAP_FLAGS) && !defined(__SANITIZE_ADDRESS__)
#define SWITCHES_STACKS true
__attribute__((visibility("hidden"))) void switch_stack(void *frame, void (*work)(void *), uintptr_t start,
                                                        uintptr_t *left) __asm__("rew_switch_stack");
__asm__(".text\n .globl rew_switch_stack\n .p2align 4\n rew_switch_stack:\n .cfi_startproc\n" SWITCH_STACK
        ".cfi_endproc\n");

static bool map_piece(uintptr_t high) {
  void *wanted = (void *)(high - STACK_PIECE);
  void *got = mmap(wanted, STACK_PIECE, PROT_READ | PROT_WRITE, REW_MAP_FLAGS, -1, 0);
  if (got != wanted && got != MAP_FAILED) munmap(got, STACK_PIECE);
#ifdef __linux__
  if (got == wanted) madvise(got, STACK_PIECE, REW_ADVISE_NOT_HUGE);
#endif
  return got == wanted;
}
#else
#define SWITCHES_STACKS false
#define switch_stack(frame, work, start, left) work(frame)
#define map_piece(high) false
#endif

static atomic_bool place_taken[STACK_PLACES];

static deep_stack *stack_in(uintptr_t place) { return (deep_stack *)((place + 1) * REW_STACK_MOST) - 1; }

/* The deep stack that an address lies on, or NULL. */
static deep_stack *stack_around(uintptr_t address) {
  uintptr_t place = address / REW_STACK_MOST;
  if (place >= STACK_PLACES || !place_taken[place]) return NULL;
  return rew_inside(stack_in(place)->mapped, address) ? stack_in(place) : NULL;
}

/* The places are those from an eighth to a quarter of the way up to the thread's own stack, taken in turn. */
static deep_stack *map_stack(void) {
  static atomic_uint turn;
  uintptr_t here = REW_STACK_POINTER(), places = here / 8 / REW_STACK_MOST;
  rew_bounds own = rew_thread_bounds(here);
  if (!SWITCHES_STACKS || !places || own.high - own.low > REW_STACK_MOST) return NULL;
  if (places > STACK_PLACES / 2) places = STACK_PLACES / 2;
  for (int tried = 0; tried < STACK_PLACES_TRIED; tried++) {
    uintptr_t place = 2 * places - 1 - turn++ % places, high = (place + 1) * REW_STACK_MOST;
    if (!map_piece(high)) continue;
    stack_in(place)->mapped = (rew_bounds){high - STACK_PIECE, high};
    place_taken[place] = true;
    return stack_in(place);
  }
  return NULL;
}

/* False if there is none to be had. */
REW_COLD bool add_spare(stack_pool *pool) {
  if (pool->barren || pool->count == MOST_STACKS) return false;
  if ((pool->spare = map_stack())) pool->count++;
  pool->barren = !pool->count;
  return pool->spare != NULL;
}

static void drop_spare(stack_pool *pool) {
  rew_bounds mapped = pool->spare->mapped;
  pool->spare = pool->spare->next;
  pool->count--;
  place_taken[mapped.low / REW_STACK_MOST] = false;
  munmap((void *)mapped.low, mapped.high - mapped.low);
}

/* Gives back what the newest spare has too much, or all of it. */
REW_COLD void trim_spare(stack_pool *pool) {
  deep_stack *stack = pool->spare;
  if (stack->next && stack->next->next) {
    drop_spare(pool);
  } else if (stack->grown) {
    uintptr_t kept = stack->mapped.high - STACK_PIECE;
    munmap((void *)stack->mapped.low, kept - stack->mapped.low);
    stack->mapped.low = kept;
    stack->grown = false;
  }
}

/* False if `here` is not on a deep stack. Otherwise that keeps half a piece ahead, if it can. */
static bool stack_bounds(uintptr_t here, rew_bounds *bounds) {
  deep_stack *stack = stack_around(here);
  if (!stack) return false;
  rew_bounds *mapped = &stack->mapped;
  /* The last piece stays unmapped, between this stack and the next. */
  bool may_grow = mapped->high - mapped->low < REW_STACK_MOST - STACK_PIECE;
  if (may_grow && here - mapped->low < STACK_PIECE / 2 && (may_grow = map_piece(mapped->low))) {
    mapped->low -= STACK_PIECE;
    stack->grown = true;
  }
  *bounds = (rew_bounds){may_grow ? mapped->high - REW_STACK_MOST + STACK_PIECE : mapped->low, mapped->high};
  return true;
}

/* From the thread's own stack, where the work stays if there is no other. */
REW_HOT void on_deep_stack(stack_pool *pool, void (*work)(void *), void *frame) {
  if (REW_UNLIKELY(!pool->spare) && !add_spare(pool)) {
    work(frame);
    return;
  }
  deep_stack *stack = pool->spare;
  pool->spare = stack->next;
  switch_stack(frame, work, (uintptr_t)stack, &stack->home);
  stack->next = pool->spare;
  pool->spare = stack;
  if (REW_UNLIKELY(stack->next || stack->grown)) trim_spare(pool);
}

/* From either kind of stack. */
static void on_own_stack(void (*work)(void *), void *frame) {
  deep_stack *stack = stack_around(REW_STACK_POINTER());
  if (stack) {
    switch_stack(frame, work, stack->home, &(uintptr_t){0});
  } else {
    work(frame);
  }
}

#endif

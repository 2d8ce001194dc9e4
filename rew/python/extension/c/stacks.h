/* A stack for each thread that is as deep as the one of `rewc run`, whatever Python gave the thread.

   Compiled code runs on it. Python checks where its stack pointer is, so a callback goes back to the
   thread's own stack, and a call from that callback goes on below the frames that wait for it.

   The stack is mapped a piece at a time, so that it takes no address space that it does not use. To leave it
   room to grow, it lies far from where the system puts anything else. */
#ifndef REW_PYTHON_STACKS_H
#define REW_PYTHON_STACKS_H

#include "rew_runtime.h"

#include <pthread.h>
#include <stdatomic.h>

#define STACK_PIECE ((uintptr_t)8 << 20) /* the first is kept between calls */
#define STACK_PLACES_TRIED 16

typedef struct deep_stack {
  rew_bounds mapped;
  uintptr_t start; /* where the next call on it begins, or 0 if the thread has none */
  uintptr_t home;  /* while it is in use: where the thread's own stack was left; otherwise 0 */
  bool grown;      /* past its first piece */
  bool sought;
} deep_stack;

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
#define switch_stack(frame, work, start, left) ((void)(start), work(frame))
#define map_piece(high) false
#endif

static pthread_key_t stack_key;
static atomic_bool stacks_shunned; /* every call stays on its thread's own */

static void unmap_stack(void *own) {
  deep_stack *stack = own;
  munmap((void *)stack->mapped.low, stack->mapped.high - stack->mapped.low);
  *stack = (deep_stack){.sought = true};
}

/* The places are those from an eighth to a quarter of the way up to the thread's own stack, taken in turn. */
REW_COLD void seek_stack(deep_stack *stack) {
  static atomic_uint taken;
  uintptr_t here = REW_STACK_POINTER(), places = here / 8 / REW_STACK_MOST;
  rew_bounds own = rew_thread_bounds(here);
  stack->sought = true;
  if (!SWITCHES_STACKS || !places || own.high - own.low > REW_STACK_MOST) return;
  for (int tried = 0; !stack->start && tried < STACK_PLACES_TRIED; tried++) {
    uintptr_t high = (2 * places - taken++ % places) * REW_STACK_MOST;
    if (!map_piece(high)) continue;
    stack->mapped = (rew_bounds){high - STACK_PIECE, high};
    stack->start = high;
    pthread_setspecific(stack_key, stack);
  }
}

/* False if `here` is not on that stack. Otherwise it keeps half a piece ahead, if it can. */
static bool stack_bounds(deep_stack *stack, uintptr_t here, rew_bounds *bounds) {
  rew_bounds *mapped = &stack->mapped;
  if (!rew_inside(*mapped, here)) return false;
  /* The last piece stays unmapped, between this stack and the next. */
  bool may_grow = mapped->high - mapped->low < REW_STACK_MOST - STACK_PIECE;
  if (may_grow && here - mapped->low < STACK_PIECE / 2 && (may_grow = map_piece(mapped->low))) {
    mapped->low -= STACK_PIECE;
    stack->grown = true;
  }
  *bounds = (rew_bounds){may_grow ? mapped->high - REW_STACK_MOST + STACK_PIECE : mapped->low, mapped->high};
  return true;
}

/* Once no call is left on it. */
REW_COLD void trim_stack(deep_stack *stack) {
  uintptr_t kept = stack->mapped.high - STACK_PIECE;
  if (stack->start != stack->mapped.high) return;
  munmap((void *)stack->mapped.low, kept - stack->mapped.low);
  stack->mapped.low = kept;
  stack->grown = false;
}

REW_HOT void on_deep_stack(deep_stack *stack, void (*work)(void *), void *frame) {
  if (REW_UNLIKELY(!stack->start || stack->home || stacks_shunned)) {
    if (!stack->sought) seek_stack(stack);
    if (!stack->start || stack->home || stacks_shunned) {
      work(frame);
      return;
    }
  }
  switch_stack(frame, work, stack->start, &stack->home);
  stack->home = 0;
  if (REW_UNLIKELY(stack->grown)) trim_stack(stack);
}

static void on_own_stack(deep_stack *stack, void (*work)(void *), void *frame) {
  uintptr_t home = stack->home, start = stack->start;
  if (!home) {
    work(frame);
    return;
  }
  stack->home = 0;
  switch_stack(frame, work, home, &stack->start);
  stack->home = home;
  stack->start = start;
}

#endif

/* Where the calling thread's stack lies, and whether the system will really let it grow that far. */
#ifndef REW_BOUNDS_H
#define REW_BOUNDS_H

#include "system/mappings.h"

/* A call uses its allowance without asking. The margin is for kernels, libm and externs, and is at most half a stack.
   So much is assumed where the bounds cannot be found, as in a coroutine. */
#ifdef REW_FREESTANDING
#define REW_STACK_ALLOWANCE ((uintptr_t)1 << 10)
#define REW_STACK_ASSUMED ((uintptr_t)0)
#else
#define REW_STACK_ALLOWANCE ((uintptr_t)8 << 10)
#define REW_STACK_ASSUMED ((uintptr_t)48 << 10)
#endif
#define REW_STACK_MARGIN ((uintptr_t)256 << 10)

/* The `stack_bytes` of a call that is given none, or 0. A build may define it. */
#ifndef REW_STACK_BYTES
#if defined(__wasm__)
#define REW_STACK_BYTES (512 << 10)
#elif defined(REW_FREESTANDING)
#define REW_STACK_BYTES (8 << 10)
#else
#define REW_STACK_BYTES 0
#endif
#endif

/* For a function that asks where its caller is. */
#define REW_IN_CALLER __attribute__((always_inline)) REW_INLINE

/* WebAssembly has two stacks. Its engine keeps one, which a program cannot see, and the one in memory holds only the
   variables whose address is taken. So a function that asks where it is takes room in that, to keep the two in step. */
#ifdef __wasm__
#ifdef __OPTIMIZE__
#define REW_FRAME_BYTES 256
#else
#define REW_FRAME_BYTES 1024
#endif
REW_IN_CALLER uintptr_t rew_take_frame(void) {
  char frame[REW_FRAME_BYTES];
  __asm__ volatile("" : : "r"(frame));
  return (uintptr_t)__builtin_frame_address(0);
}
#define REW_STACK_POINTER() rew_take_frame()
#else
/* Not the address of a local, which the address sanitizer keeps elsewhere. */
#define REW_STACK_POINTER() ((uintptr_t)__builtin_frame_address(0))
#endif

#define REW_STACK_MOST ((uintptr_t)1 << 30)  /* where the system sets no limit */
#define REW_STACK_USUAL ((uintptr_t)8 << 20) /* Linux keeps at least this much free below the main stack */
#define REW_STACK_STEP ((uintptr_t)64 << 10) /* less than the gap that it leaves above the next mapping */

#ifdef REW_LINUX
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#ifndef __cplusplus
extern int pthread_getattr_np(pthread_t, pthread_attr_t *);
extern int pthread_attr_getstack(const pthread_attr_t *, void **, size_t *);
extern long syscall(long, ...);
#endif
#elif defined(REW_WINDOWS)
extern REW_KERNEL32(void) GetCurrentThreadStackLimits(REW_SIZE_T *, REW_SIZE_T *);
#elif defined(__wasm__)
extern unsigned char __global_base, __data_end, __heap_base;
#elif defined(REW_POSIX) && defined(__APPLE__)
#include <pthread.h>
#ifndef __cplusplus
extern void *pthread_get_stackaddr_np(pthread_t);
extern size_t pthread_get_stacksize_np(pthread_t);
#endif
#endif

typedef struct rew_bounds {
  uintptr_t low, high;
} rew_bounds;

REW_INLINE bool rew_inside(rew_bounds bounds, uintptr_t address) {
  return bounds.low <= address && address < bounds.high;
}

typedef struct rew_thread_stack {
  rew_bounds bounds;
  uintptr_t sure; /* below this address, the stack may be unable to grow */
  bool asked;     /* libc has said what it knows */
} rew_thread_stack;

REW_STATE REW_THREAD_LOCAL rew_thread_stack rew_this_stack;

#ifdef REW_LINUX
/* The kernel puts the program's name at the top of the main stack. libc would read /proc, and malloc. */
REW_INLINE uintptr_t rew_main_stack_top(void) { return (getauxval(AT_EXECFN) | 4095) + 1; }

/* The limit is only a promise. It may have been raised since the mappings below were placed, the address space
   may run out first, and under ld.so the environment, of up to a quarter of it, lies above the name. */
REW_COLD bool rew_find_main_stack(rew_thread_stack *stack, uintptr_t here) {
  uintptr_t high = rew_main_stack_top(), page = getauxval(AT_PAGESZ), start = here / page * page;
  struct rlimit limit, space;
  if (high - here >= REW_STACK_MOST || getrlimit(RLIMIT_STACK, &limit) || getrlimit(RLIMIT_AS, &space)) return false;
  uintptr_t bytes = limit.rlim_cur < REW_STACK_MOST ? (uintptr_t)limit.rlim_cur : REW_STACK_MOST;
  if (high - here >= bytes) return false;
  /* The advice changes nothing, and fails if there is a hole between here and the top. */
  if (madvise((void *)start, high - start, REW_ADVISE_NORMAL) != 0 && errno == ENOMEM) return false;
  stack->bounds.low = high - bytes;
  stack->bounds.high = high;
  stack->sure = start;
  if (bytes >= REW_STACK_USUAL && space.rlim_cur == RLIM_INFINITY) stack->sure = high - REW_STACK_USUAL / 4 * 3;
  return true;
}

REW_COLD void rew_find_stack(rew_thread_stack *stack, uintptr_t here) {
  pthread_attr_t attributes;
  void *start = NULL;
  size_t bytes = 0;
  if (rew_find_main_stack(stack, here) || stack->asked) return;
  stack->asked = true;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  pthread_attr_getstack(&attributes, &start, &bytes);
  pthread_attr_destroy(&attributes);
  rew_bounds found = {(uintptr_t)start, (uintptr_t)start + bytes};
  /* A coroutine of the main thread is told of the main stack, which is better found as above. */
  if (!rew_inside(found, here) && rew_main_stack_top() - found.high < REW_STACK_USUAL) return;
  stack->bounds = found;
  stack->sure = found.low;
}

/* Has the kernel read a path from there. That grows the stack, or fails without a signal. */
REW_INLINE bool rew_stack_touch(uintptr_t address) {
  return syscall(SYS_faccessat, -1L, address, 0L) == 0 || errno != EFAULT;
}
#else
REW_COLD void rew_find_stack(rew_thread_stack *stack, uintptr_t here) {
#if defined(REW_WINDOWS)
  REW_SIZE_T low, high;
  GetCurrentThreadStackLimits(&low, &high);
  stack->bounds.low = low, stack->bounds.high = high;
#elif defined(__wasm__)
  bool first = here < (uintptr_t)&__global_base; /* as the linker's --stack-first has it */
  stack->bounds.low = first ? 0 : (uintptr_t)&__data_end;
  stack->bounds.high = (uintptr_t)(first ? &__global_base : &__heap_base);
#elif defined(REW_POSIX) && defined(__APPLE__)
  stack->bounds.high = (uintptr_t)pthread_get_stackaddr_np(pthread_self());
  stack->bounds.low = stack->bounds.high - pthread_get_stacksize_np(pthread_self());
#endif
  stack->sure = stack->bounds.low;
  (void)here;
}

REW_INLINE bool rew_stack_touch(uintptr_t address) { return (void)address, true; }
#endif

/* The bounds of the thread's own stack, as far as they are known. `here` need not lie in them. */
REW_INLINE rew_bounds rew_thread_bounds(uintptr_t here) {
  rew_thread_stack *stack = &rew_this_stack;
  if (!rew_inside(stack->bounds, here)) rew_find_stack(stack, here);
  return stack->bounds;
}

/* False if the address lies within those bounds, and yet the stack cannot grow to it. */
REW_COLD bool rew_stack_reaches(uintptr_t address) {
  rew_thread_stack *stack = &rew_this_stack;
  while (stack->bounds.low <= address && address < stack->sure) {
    uintptr_t next = stack->sure - address > REW_STACK_STEP ? stack->sure - REW_STACK_STEP : address;
    if (!rew_stack_touch(next)) return false;
    stack->sure = next;
  }
  return true;
}

#endif

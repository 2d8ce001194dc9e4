/* The spellings that differ between C and C++, and between compilers. */
#ifndef REW_COMPILER_H
#define REW_COMPILER_H

#include "base/rew.h"

#include <string.h>

#ifdef __GNUC__
/* Where nothing will be folded away, forced inlining only multiplies the code. And an unoptimised build
   compiles even the static functions that nobody calls, unless they are inline. */
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define REW_FOLDING 1
#define REW_HOT __attribute__((always_inline, unused)) static inline
#else
#define REW_HOT REW_INLINE
#endif
#ifdef __OPTIMIZE__
#define REW_OUTLINE __attribute__((noinline, unused)) static
#define REW_COLD __attribute__((cold, noinline, unused)) static
#else
#define REW_OUTLINE REW_INLINE
#define REW_COLD REW_INLINE
#endif
#define REW_LIKELY(x) __builtin_expect(!!(x), 1)
#define REW_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define REW_PREFETCH(address) __builtin_prefetch(address)
#ifdef __MINGW_PRINTF_FORMAT
#define REW_PRINTF(at) __attribute__((format(__MINGW_PRINTF_FORMAT, at, at + 1)))
#else
#define REW_PRINTF(at) __attribute__((format(printf, at, at + 1)))
#endif
#else
#define REW_HOT static inline
#define REW_OUTLINE static
#define REW_COLD static
#define REW_LIKELY(x) (x)
#define REW_UNLIKELY(x) (x)
#define REW_PREFETCH(address) ((void)(address))
#define REW_PRINTF(at)
#endif

/* A variable of the runtime's own. */
#define REW_STATE REW_UNUSED static

/* What REW_OUTLINE, REW_COLD and REW_STATE become in a runtime that is compiled apart from its modules. */
#ifdef _WIN32
#define REW_SHARED
#else
#define REW_SHARED __attribute__((visibility("hidden")))
#endif
#define REW_SHARED_OUTLINE REW_SHARED __attribute__((noinline))
#define REW_SHARED_COLD REW_SHARED __attribute__((cold, noinline))

/* An OpenMP directive, as in REW_OMP(parallel for), that vanishes in a serial build. */
#ifdef _OPENMP
#define REW_PRAGMA(text) _Pragma(#text)
#define REW_OMP(...) REW_PRAGMA(omp __VA_ARGS__)
#else
#define REW_OMP(...)
#endif

/* Returns from the enclosing function with any status but REW_OK. */
#define REW_TRY(call)                                                                                  \
  do {                                                                                                 \
    rew_status rew_tried = (call);                                                                     \
    if (REW_UNLIKELY(rew_tried != REW_OK)) return rew_tried;                                           \
  } while (0)

#endif

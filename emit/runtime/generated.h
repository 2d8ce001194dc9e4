/* The setting for a module's own functions.

   They say what the spec says, so they may compare a value with itself, ignore a parameter or recurse
   for ever, and the C compiler is not to warn of it. Nor may it fuse a multiplication with an addition. */
#ifndef REW_GENERATED_H
#define REW_GENERATED_H

#include "call.h"
#include "scalars.h"

/* A host that supplies the externs at run time defines this, and REW_EXTERNS_BOUND. */
#ifndef REW_EXTERN
#define REW_EXTERN(name) name
#endif

#ifdef __cplusplus
#define REW_C_LINKAGE extern "C"
#else
#define REW_C_LINKAGE
#endif

#define REW_DIRECTIVE(text) _Pragma(#text)
#define REW_IGNORE(warning) REW_DIRECTIVE(GCC diagnostic ignored warning)

#if defined(__clang__)
#define REW_UNFUSED_BEGIN REW_DIRECTIVE(float_control(push)) REW_DIRECTIVE(clang fp contract(off))
#define REW_UNFUSED_END REW_DIRECTIVE(float_control(pop))
#define REW_IGNORE_OTHERS REW_IGNORE("-Wunknown-warning-option") REW_IGNORE("-Wpass-failed") REW_IGNORE("-Wself-assign")
#elif defined(__GNUC__) && (defined(__FP_FAST_FMA) || defined(__FP_FAST_FMAF)) && !defined(REW_MAY_FUSE)
#define REW_UNFUSED_BEGIN REW_DIRECTIVE(GCC push_options) REW_DIRECTIVE(GCC optimize("fp-contract=off"))
#define REW_UNFUSED_END REW_DIRECTIVE(GCC pop_options)
#else
#define REW_UNFUSED_BEGIN
#define REW_UNFUSED_END
#endif

#ifndef REW_IGNORE_OTHERS
#define REW_IGNORE_OTHERS REW_IGNORE("-Wpragmas") REW_IGNORE("-Wbool-compare") REW_IGNORE("-Wint-in-bool-context")
#endif

#ifdef __GNUC__
#define REW_QUIET_BEGIN                                                                                \
  REW_DIRECTIVE(GCC diagnostic push)                                                                   \
  REW_IGNORE_OTHERS REW_IGNORE("-Wtype-limits") REW_IGNORE("-Wtautological-compare")                   \
  REW_IGNORE("-Winfinite-recursion") REW_IGNORE("-Wunused-parameter") REW_IGNORE("-Wunused-variable")  \
  REW_IGNORE("-Wunused-but-set-parameter") REW_IGNORE("-Wunused-but-set-variable")                     \
  REW_IGNORE("-Wdiv-by-zero") REW_IGNORE("-Wunused-label")
#define REW_QUIET_END REW_DIRECTIVE(GCC diagnostic pop)
#else
#define REW_QUIET_BEGIN
#define REW_QUIET_END
#endif

/* Asks for an element that need not exist, so its address is not worked out as a pointer. */
#define rew_prefetch(array, index) REW_PREFETCH((const void *)((uintptr_t)(array) + sizeof *(array) * (index)))

/* How many descents of a batch take turns, and the slots of a tree that is likely to be in the cache. */
#ifdef REW_TINY
#define REW_LANES 3
#define REW_NEAR_SLOTS 7
#else
#define REW_LANES 64
#define REW_NEAR_SLOTS 65536
#endif

#endif

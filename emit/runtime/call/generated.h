/* The setting for a module's own functions.

   They say what the spec says, so they may compare a value with itself, ignore a parameter or recurse
   for ever, and the C compiler is not to warn of it. Nor may it fuse a multiplication with an addition. */
#ifndef REW_GENERATED_H
#define REW_GENERATED_H

#include "base/scalars.h"
#include "call/call.h"

/* An extern is declared under a private name and tied to its symbol, since a system header may have used the
   user's name for something else. */
#define REW_QUOTED(text) #text
#define REW_EXPANDED(text) REW_QUOTED(text)
#define REW_SYMBOL(name) __asm__(REW_EXPANDED(__USER_LABEL_PREFIX__) name)

#define REW_TRY_ELSE(call, status, label)                                                              \
  do {                                                                                                 \
    if (REW_UNLIKELY((status = (call)) != REW_OK)) goto label;                                         \
  } while (0)

#define REW_DIRECTIVE(text) _Pragma(#text)
#define REW_IGNORE(warning) REW_DIRECTIVE(GCC diagnostic ignored warning)

/* Stands before code that computes with floats. */
#if (defined(__i386__) || defined(__x86_64__)) && defined(__GNUC__) && !defined(__SSE2_MATH__)
#define REW_REQUIRE_IEEE REW_DIRECTIVE(GCC error "x87 arithmetic is not IEEE double; compile with -msse2 -mfpmath=sse")
#else
#define REW_REQUIRE_IEEE
#endif

#if defined(__clang__)
/* Where clang cannot save the setting, as version 14 cannot on ARM, fusing stays off to the end of the file. */
#define REW_FLOAT_CONTROL(action)                                                                      \
  REW_DIRECTIVE(GCC diagnostic push) REW_IGNORE("-Wignored-pragmas") REW_DIRECTIVE(float_control(action)) \
  REW_DIRECTIVE(GCC diagnostic pop)
#define REW_UNFUSED_BEGIN REW_FLOAT_CONTROL(push) REW_DIRECTIVE(clang fp contract(off))
#define REW_UNFUSED_END REW_FLOAT_CONTROL(pop)
#define REW_IGNORE_OTHERS REW_IGNORE("-Wunknown-warning-option") REW_IGNORE("-Wpass-failed") REW_IGNORE("-Wself-assign")
#elif defined(__GNUC__) && (defined(__FP_FAST_FMA) || defined(__FP_FAST_FMAF)) && !defined(REW_MAY_FUSE)
#define REW_UNFUSED_BEGIN REW_DIRECTIVE(GCC push_options) REW_DIRECTIVE(GCC optimize("fp-contract=off"))
#define REW_UNFUSED_END REW_DIRECTIVE(GCC pop_options)
#else
#define REW_UNFUSED_BEGIN
#define REW_UNFUSED_END
#endif

#ifndef REW_IGNORE_OTHERS
#define REW_IGNORE_OTHERS                                                                              \
  REW_IGNORE("-Wpragmas") REW_IGNORE("-Wbool-compare") REW_IGNORE("-Wint-in-bool-context")             \
  REW_IGNORE("-Wstringop-overflow")
#endif

#ifdef __GNUC__
#define REW_QUIET_BEGIN                                                                                \
  REW_DIRECTIVE(GCC diagnostic push)                                                                   \
  REW_IGNORE_OTHERS REW_IGNORE("-Wtype-limits") REW_IGNORE("-Wtautological-compare")                   \
  REW_IGNORE("-Winfinite-recursion") REW_IGNORE("-Wunused-parameter") REW_IGNORE("-Wunused-variable")  \
  REW_IGNORE("-Wunused-but-set-parameter") REW_IGNORE("-Wunused-but-set-variable")                     \
  REW_IGNORE("-Wdiv-by-zero") REW_IGNORE("-Wunused-label") REW_IGNORE("-Warray-bounds")
#define REW_QUIET_END REW_DIRECTIVE(GCC diagnostic pop)
#else
#define REW_QUIET_BEGIN
#define REW_QUIET_END
#endif

#ifdef REW_TINY
#define REW_FRAMES 2
#define REW_LANES 3
#define REW_NEAR_SLOTS 7
#define REW_ADOPTED_SLOTS 4
#else
#define REW_FRAMES 48          /* levels that a linear recursion goes down without a call */
#define REW_LANES 64           /* descents of a batch that take turns */
#define REW_NEAR_SLOTS 32767   /* so many slots are likely to be in the cache */
#define REW_ADOPTED_SLOTS 4096
#endif

/* A bit for each of those descents. */
typedef uint64_t rew_lanes;

REW_HOT rew_lanes rew_first_lanes(size_t count) { return count ? UINT64_MAX >> (64 - count) : 0; }

REW_HOT rew_lanes rew_take_lanes(rew_lanes *waiting) {
  rew_lanes taken = *waiting;
  *waiting = 0;
  return taken;
}

/* Moves all of `from` over all of `t` by exchanging their planes, if that beats a copy. A small tree is
   copied, so that the room which its owner has reserved is kept. */
REW_INLINE bool rew_adopt(rew_tree *t, rew_pos p, rew_tree *from, rew_pos q) {
  if (p != REW_ROOT || q != REW_ROOT || from->limit != t->limit) return false;
  if (from->slots < REW_ADOPTED_SLOTS && t->slots < 16 * REW_ADOPTED_SLOTS) return false;
  if (t->home != REW_ON_HEAP || from->home != REW_ON_HEAP) return false;
  if (t->scratch_roots || from->scratch_roots) return false;
  rew_exchange_planes(t, from);
  from->store->layout->drop(from, REW_ROOT);
  return true;
}

/* A scratch tree of bounded size, whose planes are a local variable. */
#define REW_LOCAL_PLANES(name, bytes) char name[bytes] __attribute__((aligned(16)))

REW_INLINE void rew_scratch_local(rew_tree *s, const rew_store *store, char *planes, size_t stride) {
  memset(s, 0, sizeof *s);
  s->store = store;
  s->home = REW_IN_BUFFER;
  s->data = (char *)memset(planes, 0, stride * store->tag_bytes);
  s->stride = stride;
  s->limit = stride - 1;
  store->layout->open(s);
}

/* How many turns before its own a lane asks for a wide array. */
#define REW_LANES_AHEAD 4

/* Asks for an element that need not exist, so its address is not worked out as a pointer. */
#define rew_prefetch(array, index) REW_PREFETCH((const void *)((uintptr_t)(array) + sizeof *(array) * (size_t)(index)))

#endif

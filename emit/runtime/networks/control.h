/* What a network's control program is written with. Its numbers never wrap: one that is too large is a fault. */
#ifndef REW_CONTROL_H
#define REW_CONTROL_H

#include "base/compiler.h"

/* Clang has a type of 128 bits for WebAssembly too, but not every build of its library can divide by it. */
#if defined(__SIZEOF_INT128__) && SIZE_MAX > UINT32_MAX
REW_EXTENSION typedef __int128 rew_whole;
#else
typedef int64_t rew_whole;
#endif

/* What it returns with, other than the index of a task. */
enum { REW_CONTROL_ENDS = -1, REW_CONTROL_GOES_ON = -2 };

/* The counters of its loops follow this. */
typedef struct rew_control {
  int task, resumed;
  unsigned rounds;
  bool overflowed;
} rew_control;

REW_HOT rew_status rew_pause_control(rew_control *control, int task, int resumed) {
  control->task = task;
  control->resumed = resumed;
  return REW_OK;
}

/* A loop that may create no task still returns now and then, so that it can be stopped. */
REW_HOT bool rew_control_is_due(rew_control *control) { return ++control->rounds % 1024 == 0; }

REW_HOT rew_whole rew_whole_unsigned(rew_control *control, uint64_t a) {
  if (sizeof(rew_whole) == sizeof a && a > INT64_MAX) control->overflowed = true;
  return (rew_whole)a;
}

REW_HOT rew_whole rew_whole_add(rew_control *control, rew_whole a, rew_whole b) {
  if (__builtin_add_overflow(a, b, &a)) control->overflowed = true;
  return a;
}

REW_HOT rew_whole rew_whole_sub(rew_control *control, rew_whole a, rew_whole b) {
  if (__builtin_sub_overflow(a, b, &a)) control->overflowed = true;
  return a;
}

REW_HOT rew_whole rew_whole_mul(rew_control *control, rew_whole a, rew_whole b) {
  if (__builtin_mul_overflow(a, b, &a)) control->overflowed = true;
  return a;
}

REW_HOT rew_whole rew_whole_neg(rew_control *control, rew_whole a) { return rew_whole_sub(control, 0, a); }

REW_HOT rew_whole rew_whole_abs(rew_control *control, rew_whole a) { return a < 0 ? rew_whole_neg(control, a) : a; }

REW_HOT rew_whole rew_whole_min(rew_whole a, rew_whole b) { return a < b ? a : b; }

REW_HOT rew_whole rew_whole_max(rew_whole a, rew_whole b) { return a < b ? b : a; }

/* Compared by this, a number draws no warning that its type decides the matter. */
REW_HOT int rew_whole_order(rew_whole a, rew_whole b) { return (a > b) - (a < b); }

/* Whether an integer type of so many bits holds it. */
REW_HOT bool rew_whole_fits(rew_whole a, int bits, bool is_signed) {
  rew_whole high = a >> (bits - 1);
  return high == 0 || high == (is_signed ? -1 : 1);
}

#endif

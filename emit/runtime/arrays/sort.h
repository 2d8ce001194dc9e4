/* The stable sort of `sort_by`, where the keys are numbers: by their leading digits first.

   Each pass spreads the keys over the range from their least to their greatest. So a common prefix costs nothing,
   and most keys are alone after two passes. */
#ifndef REW_ARRAY_SORT_H
#define REW_ARRAY_SORT_H

#include "base/compiler.h"

/* An element's key, and its position. The key's word holds a number of any type until it is made an ordinal. */
typedef struct __attribute__((may_alias)) rew_keyed {
  uint64_t key;
  int64_t position;
} rew_keyed;

enum { REW_FEW_KEYS = 24, REW_DIGIT_BITS = 8 };

/* The two may be the same. */
REW_INLINE void rew_insert_keys(rew_keyed *to, const rew_keyed *from, size_t n) {
  for (size_t i = 0; i < n; i++) {
    rew_keyed next = from[i];
    size_t at = i;
    for (; at && next.key < to[at - 1].key; at--) to[at] = to[at - 1];
    to[at] = next;
  }
}

/* A pass leaves at most a sixteenth of the range to each of the next, so it nests at most 16 deep. */
REW_OUTLINE void rew_spread_keys(rew_keyed *keys, rew_keyed *spare, size_t n) {
  uint64_t least = UINT64_MAX, greatest = 0;
  bool ascends = true;
  for (size_t i = 0; i < n; i++) {
    ascends &= keys[i].key >= greatest;
    least = keys[i].key < least ? keys[i].key : least;
    greatest = keys[i].key > greatest ? keys[i].key : greatest;
  }
  if (ascends) return;
  int bits = n >> REW_DIGIT_BITS ? REW_DIGIT_BITS : 64 - __builtin_clzll(n);
  int shift = 64 - __builtin_clzll(greatest - least) - bits;
  shift = shift > 0 ? shift : 0;
  size_t ends[1 << REW_DIGIT_BITS], digits = (size_t)((greatest - least) >> shift) + 1;
  memset(ends, 0, digits * sizeof *ends);
  for (size_t i = 0; i < n; i++) ends[(keys[i].key - least) >> shift]++;
  for (size_t digit = 0, sum = 0; digit < digits; digit++) sum += ends[digit], ends[digit] = sum - ends[digit];
  for (size_t i = 0; i < n; i++) spare[ends[(keys[i].key - least) >> shift]++] = keys[i];
  for (size_t digit = 0, first = 0; digit < digits; first = ends[digit++]) {
    if (ends[digit] - first > REW_FEW_KEYS) rew_spread_keys(spare + first, keys + first, ends[digit] - first);
  }
  rew_insert_keys(keys, spare, n);
}

/* Ordinals compare as their numbers do. Both zeros have the same, and every NaN has the last. */

REW_HOT uint64_t rew_unsigned_ordinal(uint64_t x) { return x; }

REW_HOT uint64_t rew_signed_ordinal(int64_t x) { return (uint64_t)x ^ (uint64_t)1 << 63; }

REW_HOT uint64_t rew_float_ordinal(double x) {
  uint64_t bits, sign = (uint64_t)1 << 63;
  memcpy(&bits, &x, sizeof bits);
  return x != x ? UINT64_MAX : bits & sign ? 0 - bits : bits | sign;
}

/* Sorts the first half of an array, and spoils its keys. The other half is room to work in. */
#define REW_SORT(name, type, ordinal)                                                                  \
  REW_INLINE void rew_sort_##name(void *elements, size_t length) {                                     \
    rew_keyed *keys = (rew_keyed *)elements;                                                           \
    size_t n = length / 2;                                                                             \
    for (size_t i = 0; i < n; i++) {                                                                   \
      type key;                                                                                        \
      memcpy(&key, &keys[i], sizeof key);                                                              \
      keys[i].key = ordinal(key);                                                                      \
    }                                                                                                  \
    n > REW_FEW_KEYS ? rew_spread_keys(keys, keys + n, n) : rew_insert_keys(keys, keys, n);            \
  }

REW_SORT(i64, int64_t, rew_signed_ordinal)
REW_SORT(u64, uint64_t, rew_unsigned_ordinal)
REW_SORT(f64, double, rew_float_ordinal)

#endif

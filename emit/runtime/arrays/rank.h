/* How many scalars of an ascending array are less than a key.

   No branch depends on the key, since a search would guess half of them wrongly. The last sixteen candidates are
   narrowed by four at a time, so that fewer loads wait for each other. */
#ifndef REW_ARRAY_RANK_H
#define REW_ARRAY_RANK_H

#include "base/compiler.h"

/* Of `n` candidates from `xs` on, the start of the first `kept` or else of the last. They are at least half. */
#define REW_NARROWED(xs, n, kept, key) ((xs) + (((n) - (kept)) & -(size_t)((xs)[(kept) - 1] < (key))))

/* `most` is a constant that `n` cannot pass. */
#define REW_RANK(name, type)                                                                           \
  REW_HOT int64_t rew_rank_##name(const void *elements, size_t n, size_t most, type key) {             \
    const type *first = (const type *)elements, *xs = first;                                           \
    size_t less = 0;                                                                                   \
    for (; most > 32 && n > 32; n -= n / 2) xs = REW_NARROWED(xs, n, n - n / 2, key);                  \
    if (most >= 16 && n >= 16) {                                                                       \
      xs = REW_NARROWED(xs, n, 16, key);                                                               \
      xs += 4 * ((size_t)(xs[3] < key) + (size_t)(xs[7] < key) + (size_t)(xs[11] < key));              \
    } else if (most >= 8 && n >= 8) {                                                                  \
      xs = REW_NARROWED(xs, n, 8, key);                                                                \
      xs += 4 * (size_t)(xs[3] < key);                                                                 \
    } else if (most >= 4 && n >= 4) {                                                                  \
      xs = REW_NARROWED(xs, n, 4, key);                                                                \
    } else {                                                                                           \
      for (size_t i = 0; i < n && i < most; i++) less += xs[i] < key;                                  \
      return (int64_t)less;                                                                            \
    }                                                                                                  \
    less = (size_t)(xs - first);                                                                       \
    return (int64_t)(less + (xs[0] < key) + (xs[1] < key) + (xs[2] < key) + (xs[3] < key));            \
  }

REW_RANK(i8, int8_t)
REW_RANK(i16, int16_t)
REW_RANK(i32, int32_t)
REW_RANK(i64, int64_t)
REW_RANK(u8, uint8_t)
REW_RANK(u16, uint16_t)
REW_RANK(u32, uint32_t)
REW_RANK(u64, uint64_t)
REW_RANK(f32, float)
REW_RANK(f64, double)

#endif

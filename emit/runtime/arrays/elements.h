/* The plain bytes of arrays, as compiled functions reach them. rew/lang/records.py says where each lies. */
#ifndef REW_ARRAY_ELEMENTS_H
#define REW_ARRAY_ELEMENTS_H

#include "base/compiler.h"

/* An element that is one scalar, and a scalar at an offset in a larger one. */
#define REW_AT(type, elements, index) (((type *)(void *)(elements))[index])
#define REW_IN(type, elements, bytes, index, offset) \
  (*(type *)(void *)((char *)(elements) + (bytes) * (size_t)(index) + (offset)))

/* The record of an inline array in a plane, and the length that a bounded one starts with. */
#define REW_CELL(t, offset, bytes, slot) ((t)->data + (t)->stride * (offset) + ((size_t)(slot) + 1) * (bytes))
#define REW_LENGTH(record) (*(uint32_t *)(void *)(record))

/* A number of new elements. Where a size_t cannot hold it, one that is also more than any vector has room for. */
REW_HOT size_t rew_wanted(uint64_t count) {
  return sizeof(size_t) < sizeof count && count > PTRDIFF_MAX / 2 ? PTRDIFF_MAX / 2 + 1 : (size_t)count;
}

/* An empty array may have an address that means nothing. */
REW_HOT void rew_copy_elements(void *to, const void *from, size_t bytes) {
  if (bytes) memcpy(to, from, bytes);
}

REW_HOT void rew_zero_elements(void *to, size_t bytes) { memset(to, 0, bytes); }

/* Eight bytes as a number in which the first counts most. */
REW_HOT uint64_t rew_leading_bytes(const unsigned char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(word) : word;
}

/* The order of two arrays of bytes, as -1, 0 or 1. Most differ too early for a call of memcmp to pay. */
REW_INLINE int8_t rew_compare_i8(const void *left, int64_t m, const void *right, int64_t n) {
  const unsigned char *a = (const unsigned char *)left, *b = (const unsigned char *)right;
  int64_t common = m < n ? m : n;
  uint64_t x = 0, y = 0;
  if (common < 8) {
    for (int64_t i = 0; i < common && x == y; i++) x = a[i], y = b[i];
  } else {
    for (int64_t i = 0; i < common - 8 && x == y; i += 8) x = rew_leading_bytes(a + i), y = rew_leading_bytes(b + i);
    if (x == y) x = rew_leading_bytes(a + common - 8), y = rew_leading_bytes(b + common - 8);
  }
  return (int8_t)(x != y ? (x > y) - (x < y) : (m > n) - (m < n));
}

/* Moves the elements that follow the `removed` ones, so that they follow the `added` ones instead. */
REW_HOT void rew_shift_elements(void *elements, size_t bytes, size_t length, size_t at, size_t removed, size_t added) {
  char *first = (char *)elements + at * bytes;
  if (length > at + removed) memmove(first + added * bytes, first + removed * bytes, (length - at - removed) * bytes);
}

#endif

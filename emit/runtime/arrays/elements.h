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

/* An empty array may have an address that means nothing. */
REW_HOT void rew_copy_elements(void *to, const void *from, size_t bytes) {
  if (bytes) memcpy(to, from, bytes);
}

REW_HOT void rew_zero_elements(void *to, size_t bytes) { memset(to, 0, bytes); }

/* Moves the elements that follow the `removed` ones, so that they follow the `added` ones instead. */
REW_HOT void rew_shift_elements(void *elements, size_t bytes, size_t length, size_t at, size_t removed, size_t added) {
  char *first = (char *)elements + at * bytes;
  if (length > at + removed) memmove(first + added * bytes, first + removed * bytes, (length - at - removed) * bytes);
}

#endif

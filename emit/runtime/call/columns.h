/* The arguments and results of many calls of one function.

   Every tree, scalar, array and function of a call is a column, so that one generated loop serves arrays
   of scalars, arrays of structs, and hosts that learn a function's type only at run time. */
#ifndef REW_COLUMNS_H
#define REW_COLUMNS_H

#include "base/compiler.h"

/* Element i is `i * step` bytes after `data`, so a step of zero gives every call the same. */
typedef struct rew_column {
  void *data;             /* scalars, a rew_tree, an array's elements, or a function's context */
  ptrdiff_t step;
  size_t count;           /* an array's length, or the rew_pos in a tree */
  void (*function)(void);
} rew_column;

#define REW_ELEMENT(type, column, i)                                                                         \
  ((type *)(void *)((char *)(column).data + (ptrdiff_t)(i) * (column).step))

REW_INLINE rew_column rew_column_of(const void *data, size_t step, size_t count) {
  rew_column column = {(void *)data, (ptrdiff_t)step, count, NULL};
  return column;
}

/* The member at `offset` of each struct in an array, which may be NULL. */
REW_INLINE rew_column rew_member_column(const void *structs, size_t step, size_t offset) {
  return rew_column_of(structs ? (const char *)structs + offset : NULL, step, 0);
}

REW_INLINE rew_column rew_function_column(void (*function)(void), void *context) {
  rew_column column = {context, 0, 0, function};
  return column;
}

/* The row of an array parameter for call i. An empty array need not have an address. */
REW_INLINE const void *rew_row(const rew_column *column, size_t i) {
  return column->count ? REW_ELEMENT(const char, *column, i) : (const char *)column->data;
}

/* Where the elements from `first` on lie side by side: in the column if they do there, else in `buffer`. */
REW_INLINE void *rew_dense(const rew_column *column, size_t first, void *buffer, size_t bytes) {
  return column->data && column->step == (ptrdiff_t)bytes ? REW_ELEMENT(char, *column, first)
                                                          : (char *)buffer;
}

REW_HOT const void *rew_gather(const rew_column *column, size_t first, void *buffer, size_t bytes,
                               size_t count) {
  char *dense = (char *)rew_dense(column, first, buffer, bytes);
  for (size_t i = 0; dense == buffer && i < count; i++) {
    memcpy(dense + i * bytes, REW_ELEMENT(char, *column, first + i), bytes);
  }
  return dense;
}

REW_HOT void rew_scatter(const rew_column *column, size_t first, void *buffer, size_t bytes, size_t count) {
  char *dense = (char *)rew_dense(column, first, buffer, bytes);
  for (size_t i = 0; dense == buffer && column->data && i < count; i++) {
    memcpy(REW_ELEMENT(char, *column, first + i), dense + i * bytes, bytes);
  }
}

#endif

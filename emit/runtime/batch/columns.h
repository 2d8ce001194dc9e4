/* The arguments and results of many calls of one function.

   Every tree, scalar, array and function of a call is a column, so that one generated loop serves arrays
   of scalars, arrays of structs, and hosts that learn a function's type only at run time. */
#ifndef REW_COLUMNS_H
#define REW_COLUMNS_H

#include "base/fault.h"

/* The array results of a batch, end to end. Those of call i are the elements from `offsets[i]` up to `offsets[i + 1]`,
   and a call that failed has none, nor has any after it in rew_many. Even after a fault the host owns `values`, which
   is not shared. */
typedef struct rew_ragged {
  size_t *offsets;                    /* or NULL */
  rew_link values;                    /* a vector, or NULL */
  size_t placed;                      /* `values` has the results of the calls before this one, */
  struct rew_held *earliest, *latest; /* and these wait for their turn */
  struct rew_held *spare;
  size_t locked;
} rew_ragged;

/* Element i is `i * step` bytes after `data`, so a step of zero gives every call the same. */
typedef struct rew_column {
  void *data;
  ptrdiff_t step;
  size_t count;
  union {
    void (*function)(void);
    const size_t *offsets; /* call i has the elements from `offsets[i]` up to `offsets[i + 1]`, of `step` bytes each */
    size_t width;
    rew_ragged *ragged;    /* for rew_many and rew_each, in the place of `data` */
  };
} rew_column;

#define REW_ELEMENT(type, column, i)                                                                         \
  ((type *)(void *)((char *)(column).data + (ptrdiff_t)(i) * (column).step))

REW_INLINE rew_column rew_column_of(const void *data, size_t step, size_t count) {
  rew_column column = {(void *)data, (ptrdiff_t)step, count, {NULL}};
  return column;
}

/* The member at `offset` of each struct in an array, which may be NULL. */
REW_INLINE rew_column rew_member_column(const void *structs, size_t step, size_t offset) {
  return rew_column_of(structs ? (const char *)structs + offset : NULL, step, 0);
}

REW_INLINE rew_column rew_function_column(void (*function)(void), void *context) {
  rew_column column = {context, 0, 0, {function}};
  return column;
}

REW_INLINE rew_column rew_matrix_column(const void *elements, size_t step, size_t rows, size_t width) {
  rew_column column = rew_column_of(elements, step, rows);
  column.width = width;
  return column;
}

/* An argument whose rows have any lengths. */
REW_INLINE rew_column rew_rows_column(const void *elements, size_t element_bytes, const size_t *offsets) {
  rew_column column = rew_column_of(elements, element_bytes, 0);
  column.offsets = offsets;
  return column;
}

/* A result of `n` calls that is gathered. `offsets`, unless NULL, has room for one more than that. */
REW_INLINE rew_column rew_ragged_column(rew_ragged *ragged, size_t *offsets, size_t n) {
  rew_ragged empty = {offsets, NULL, 0, NULL, NULL, NULL, 0};
  if (offsets) memset(offsets, 0, (n + 1) * sizeof *offsets);
  rew_column column = rew_column_of(NULL, 0, 0);
  *(column.ragged = ragged) = empty;
  return column;
}

/* What an array parameter has at step i. An empty array need not have an address. */
REW_INLINE const void *rew_stepped(const rew_column *column, size_t i) {
  return column->data ? REW_ELEMENT(const char, *column, i) : NULL;
}

/* The elements of an array parameter for call i, and how many they are. */
REW_INLINE const void *rew_row(const rew_column *column, size_t i) {
  return rew_stepped(column, column->offsets ? column->offsets[i] : i);
}

REW_INLINE size_t rew_row_length(const rew_column *column, size_t i) {
  return column->offsets ? column->offsets[i + 1] - column->offsets[i] : column->count;
}

REW_HOT rew_status rew_check_row(const rew_column *column, size_t i) {
  if (REW_LIKELY(!column->offsets || column->offsets[i] <= column->offsets[i + 1])) return REW_OK;
  return rew_fail(REW_BAD_INPUT, "row %zu cannot start at %zu and end at %zu", i, column->offsets[i], column->offsets[i + 1]);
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

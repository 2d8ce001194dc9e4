/* Rows of counted subtrees: the links of an array's elements, side by side in a node, a vector or a variable. */
#ifndef REW_ARRAY_LINKS_H
#define REW_ARRAY_LINKS_H

#include "arrays/elements.h"
#include "counted/counted.h"

/* Makes the vector at a place, if there is one, the caller's own. */
REW_HOT rew_status rew_own_vector(rew_call *cx, rew_link *place) {
  rew_link apart = *place; /* so that a place which is a local variable can stay in a register */
  if (REW_LIKELY(!apart || rew_is_own(apart))) return REW_OK;
  rew_status status = rew_unshare_any(cx->cache, cx->origin, &apart);
  *place = apart;
  return status;
}

/* Makes static memory an empty vector, for a constant of plain elements to be computed in. */
REW_COLD rew_link rew_static_vector(rew_vector *vector, size_t capacity, unsigned bytes) {
  vector->heading.count = 1, vector->heading.tag = REW_VECTOR_TAG;
  vector->length = 0, vector->capacity = capacity, vector->bytes = bytes;
  return &vector->heading;
}

/* Ends the computing of a constant vector. */
REW_COLD rew_status rew_keep_vector(rew_call *cx, rew_link *link, rew_status status, bool is_static) {
  if (is_static) (*link)->count = REW_IMMORTAL;
  else if (status == REW_OK) rew_immortalise(*link);
  else rew_drop(cx->cache, rew_detach(link));
  return status;
}

REW_HOT void rew_clear_links(rew_word *row, size_t count) {
  for (size_t i = 0; i < count; i++) row[i].link = NULL;
}

REW_INLINE void rew_drop_links(rew_cache *cache, rew_word *row, size_t count) {
  for (size_t i = 0; i < count; i++) rew_drop(cache, rew_detach(&row[i].link));
}

/* Drops the `removed` subtrees from `at` on, and leaves `added` dead places there. What is vacated is dead too. */
REW_INLINE void rew_splice_links(rew_cache *cache, rew_word *row, size_t length, size_t at, size_t removed,
                                 size_t added) {
  rew_drop_links(cache, row + at, removed);
  rew_shift_elements(row, sizeof *row, length, at, removed, added);
  rew_clear_links(row + at, added);
  if (removed > added) rew_clear_links(row + length - (removed - added), removed - added);
}

REW_INLINE void rew_share_links(rew_word *to, const rew_word *from, size_t count) {
  for (size_t i = 0; i < count; i++) to[i].link = rew_share(from[i].link);
}

REW_INLINE void rew_move_links(rew_word *to, rew_word *from, size_t count) {
  for (size_t i = 0; i < count; i++) to[i].link = rew_detach(&from[i].link);
}

/* Copies a row of places in planes to dead links. */
REW_OUTLINE rew_status rew_import_links(rew_call *cx, const rew_tree *view, rew_word *to, const rew_tree *from,
                                        rew_pos q, size_t count) {
  for (size_t i = 0; i < count; i++) REW_TRY(rew_counted_import(cx->origin, view, &to[i].link, from, q + i));
  return REW_OK;
}

/* Copies each row of a matrix to a vector at a dead link. */
REW_OUTLINE rew_status rew_import_matrix(rew_call *cx, rew_word *to, const void *matrix, size_t rows, size_t columns,
                                         unsigned bytes) {
  for (size_t i = 0; columns && i < rows; i++) {
    REW_TRY(rew_vector_new(cx->cache, cx->origin, columns, 0, bytes, &to[i].link));
    memcpy(rew_vector_data(to[i].link, 0), (const char *)matrix + i * columns * bytes, columns * bytes);
    REW_VECTOR(to[i].link)->length = columns;
  }
  return REW_OK;
}

#endif

/* What stands between a caller's arrays of plain elements and a compiled function.

   A compiled function assumes that its arguments fit their types and stay as they are, and that the link of a result
   starts as NULL. A caller may give it an earlier result to replace, and pass that one's elements as well. */
#ifndef REW_ARRAYS_H
#define REW_ARRAYS_H

#include "counted/vectors.h"

REW_COLD rew_status rew_refuse_count(size_t count, size_t capacity, const char *type, const char *name) {
  rew_fail(REW_OUT_OF_BOUNDS, "an array of length %zu does not fit `%s`, the type of `%s`", count, type, name);
  rew_last_fault.index = (int64_t)count;
  rew_last_fault.length = capacity;
  return REW_OUT_OF_BOUNDS;
}

REW_COLD rew_status rew_refuse_value(const char *whose) {
  return rew_fail(REW_BAD_INPUT, "a value given to `%s` holds no constructor of its type, or a `length` past its bound",
                  whose);
}

/* An empty array need not have an address, but memcpy wants one. */
REW_HOT const void *rew_addressable(const void *elements) {
  static const rew_word none = {NULL};
  return elements ? elements : &none;
}

REW_HOT size_t rew_stated_length(const void *record) {
  uint32_t length;
  return memcpy(&length, record, sizeof length), length;
}

/* The length of a bounded array that may mean nothing, as those of a variant's other constructors do. */
REW_HOT size_t rew_bounded_length(const void *record, size_t capacity) {
  return rew_stated_length(record) <= capacity ? rew_stated_length(record) : 0;
}

/* Room for the record of an inline array. */
#define REW_RECORD(name, bytes) char name[bytes] __attribute__((aligned(8)))

REW_HOT bool rew_lies_in(rew_link vector, const void *address) {
  return vector && (uintptr_t)address - (uintptr_t)vector <= rew_node_bytes(vector);
}

/* Clears the link of a result. What was there is offered to the call, or else is returned to be kept `aside`. */
REW_HOT rew_link rew_open_result(rew_call *cx, rew_link *result, bool aside) {
  rew_link old = rew_detach(result);
  if (old && !aside) rew_offer_vector(cx->cache, old);
  return aside ? old : NULL;
}

/* Moves a small result to a large block that is still on offer, so that the caller does not lose that. */
REW_OUTLINE void rew_keep_offer(rew_cache *cache, rew_link *result, unsigned bytes) {
  if (*result && !REW_VECTOR(*result)->size) return;
  size_t length = rew_vector_length(*result);
  rew_link block = rew_take_offer(cache, rew_vector_bytes(length, 0, bytes));
  if (!block) return;
  rew_head_vector(block, rew_node_bytes(block), 0, 0, bytes);
  if (length) memcpy(rew_vector_data(block, 0), rew_vector_data(*result, 0), length * bytes);
  REW_VECTOR(block)->length = length;
  rew_drop(cache, *result);
  *result = block;
}

/* Leaves the caller a vector that any thread may drop, and after a fault an empty one. */
REW_HOT void rew_close_result(rew_call *cx, rew_link *result, rew_link old, unsigned bytes, rew_status status) {
  rew_drop(cx->cache, old);
  if (REW_UNLIKELY(status != REW_OK)) rew_drop(cx->cache, rew_detach(result));
  if (cx->cache->offer) rew_keep_offer(cx->cache, result, bytes);
  if (REW_UNLIKELY(rew_is_shared(*result)) && rew_is_private(*result)) rew_publish(*result);
}

/* Drops a vector outside any call. It may be NULL. */
REW_INLINE void rew_drop_result(rew_link vector) {
  if (!vector) return;
  rew_cache *cache = rew_open_cache();
  rew_drop(cache, vector);
  rew_close_cache(cache);
}

/* A header's struct for a vector, whatever its elements are. */
typedef struct rew_result {
  const void *data;
  size_t length;
  rew_link vector;
} rew_result;

/* Puts a vector into such a struct, and returns the one that was there. Without a struct it is returned itself. */
REW_INLINE rew_link rew_exchange_result(void *array, rew_link vector) {
  rew_result old, result = {rew_addressable(vector ? rew_vector_data(vector, 0) : NULL), rew_vector_length(vector), vector};
  if (!array) return vector;
  memcpy(&old, array, sizeof old);
  memcpy(array, &result, sizeof result);
  return old.vector;
}

REW_INLINE void rew_set_result(void *array, rew_link vector) { rew_drop_result(rew_exchange_result(array, vector)); }

#endif

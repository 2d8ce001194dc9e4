/* Gathers the array results of a batch, in the order of its calls, whichever threads make them.

   A range that follows all those before it appends to the final vector, as every range does on one thread. Any other
   fills a vector of its own, which is held until the lengths before it are known. */
#ifndef REW_RAGGED_H
#define REW_RAGGED_H

#include "call/arrays.h"
#include "call/columns.h"

typedef struct rew_held {
  struct rew_held *next;
  size_t first; /* call */
  rew_link values;
} rew_held;

/* What one range needs for one array of the result. */
typedef struct rew_collector {
  const rew_column *column;
  size_t first;
  rew_link *values; /* where it appends, or NULL until it has something to hold */
  rew_link result;  /* of the latest call, if that is a vector and its column has no place for it */
} rew_collector;

REW_INLINE rew_collector rew_collector_for(const rew_column *column, size_t first) {
  rew_ragged *ragged = column->ragged;
  bool in_turn = ragged && __atomic_load_n(&ragged->placed, __ATOMIC_ACQUIRE) == first;
  rew_collector collector = {column, first, in_turn ? &ragged->values : NULL, NULL};
  return collector;
}

/* Where call i leaves a vector. */
REW_HOT rew_link *rew_collected_link(rew_collector *collector, size_t i) {
  return collector->column->data ? REW_ELEMENT(rew_link, *collector->column, i) : &collector->result;
}

REW_OUTLINE rew_link *rew_hold(rew_ragged *ragged, size_t first) {
  rew_held *held = (rew_held *)rew_take_block(NULL, sizeof *held);
  if (!held) return NULL;
  held->first = first;
  held->values = NULL;
  rew_lock(&ragged->locked);
  held->next = ragged->held;
  ragged->held = held;
  rew_unlock(&ragged->locked);
  return &held->values;
}

/* Appends the result of call i, if its column is ragged. For now the offsets are lengths. */
REW_HOT rew_status rew_collect(rew_call *cx, rew_collector *collector, size_t i, const void *elements, size_t count,
                               unsigned bytes) {
  rew_ragged *ragged = collector->column->ragged;
  if (!ragged || !count) return REW_OK;
  if (!collector->values && !(collector->values = rew_hold(ragged, collector->first))) return REW_NO_MEMORY;
  size_t before = rew_vector_length(*collector->values);
  REW_TRY(rew_vector_reserve(rew_open_cache(), cx->origin, collector->values, before + count, 0, bytes));
  memcpy(rew_vector_data(*collector->values, 0) + before * bytes, elements, count * bytes);
  REW_VECTOR(*collector->values)->length = before + count;
  ragged->offsets[i + 1] = count;
  return REW_OK;
}

REW_INLINE void rew_collector_close(rew_collector *collector, size_t end) {
  rew_ragged *ragged = collector->column->ragged;
  rew_drop_result(collector->result);
  if (collector->values) rew_close_cache(rew_open_cache()); /* It has what they have outgrown. */
  if (ragged && collector->values == &ragged->values) __atomic_store_n(&ragged->placed, end, __ATOMIC_RELEASE);
}

/* Empties the list of what is held, into `values` if there are any. */
REW_OUTLINE void rew_place_held(void *frame) {
  rew_ragged *ragged = (rew_ragged *)frame;
  for (;;) {
    rew_lock(&ragged->locked);
    rew_held *held = ragged->held;
    if (held) ragged->held = held->next;
    rew_unlock(&ragged->locked);
    if (!held) return;
    if (ragged->values && held->values) {
      size_t bytes = REW_VECTOR(held->values)->bytes;
      memcpy(rew_vector_data(ragged->values, 0) + ragged->offsets[held->first] * bytes,
             rew_vector_data(held->values, 0), rew_vector_length(held->values) * bytes);
    }
    rew_drop_result(held->values);
    rew_give_block(NULL, held);
  }
}

/* So many bytes are worth a team to copy. */
#ifdef REW_TINY
#define REW_SHARED_COPY_BYTES 0
#else
#define REW_SHARED_COPY_BYTES (256 << 10)
#endif

/* Ends the gathering of a column, unless that or an earlier one has no memory. Then every row is empty. */
REW_OUTLINE rew_status rew_join(const rew_column *column, size_t n, const rew_tree *owner, unsigned bytes,
                                rew_status status) {
  rew_ragged *ragged = column->ragged;
  if (!ragged) return status;
  for (size_t i = 0; i < n; i++) ragged->offsets[i + 1] += ragged->offsets[i];
  size_t total = ragged->offsets[n], missing = total - rew_vector_length(ragged->values);
  if (status == REW_OK && missing) status = rew_vector_reserve(rew_open_cache(), owner, &ragged->values, total, 0, bytes);
  if (status != REW_OK) {
    rew_drop_result(rew_detach(&ragged->values));
    memset(ragged->offsets, 0, (n + 1) * sizeof *ragged->offsets);
  }
  if (ragged->values) REW_VECTOR(ragged->values)->length = total;
  if (missing * bytes > REW_SHARED_COPY_BYTES) rew_team(rew_threads_for(owner), rew_place_held, ragged);
  rew_place_held(ragged);
  return status;
}

/* Lets a batch gather into the memory of an earlier result, unless any of its columns is to read that, or it has
   other owners. Then it is returned, to be dropped afterwards. */
REW_OUTLINE rew_link rew_gather_into(rew_ragged *ragged, rew_link old, const rew_column *columns, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (rew_lies_in(old, columns[i].data)) return old;
  }
  if (!old || !rew_take_back(old)) return old;
  REW_VECTOR(ragged->values = old)->length = 0;
  return NULL;
}

#endif

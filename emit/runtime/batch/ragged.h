/* Gathers the array results of a batch, in the order of its calls, whichever threads make them.

   A range that follows all those before it appends to the final vector, as every range does on one thread. Any other
   fills a vector of its own, which is held until its turn. Whoever ends a range then appends those whose turn has come,
   while they are still in the cache, and later ranges fill them again. No thread ever waits for its turn: what is
   still held at the end, as all is after a fault, is copied then. */
#ifndef REW_RAGGED_H
#define REW_RAGGED_H

#include "batch/columns.h"
#include "call/arrays.h"

/* The results of the calls from `first` up to `end`. That is SIZE_MAX after a fault, so that no later turn comes. */
typedef struct rew_held {
  struct rew_held *before, *after;
  size_t first, end;
  rew_link values;
  size_t start; /* in the final vector */
} rew_held;

/* What one range needs for one array of the result. */
typedef struct rew_collector {
  const rew_column *column;
  size_t first;
  rew_link *values; /* where it appends, or NULL until it has something to hold */
  rew_held *held;
  rew_link result;  /* of the latest call, if that is a vector and its column has no place for it */
} rew_collector;

REW_INLINE rew_collector rew_collector_for(const rew_column *column, size_t first) {
  rew_ragged *ragged = column->ragged;
  bool in_turn = ragged && __atomic_load_n(&ragged->placed, __ATOMIC_ACQUIRE) == first;
  rew_collector collector = {column, first, in_turn ? &ragged->values : NULL, NULL, NULL};
  return collector;
}

/* Where call i leaves a vector. */
REW_HOT rew_link *rew_collected_link(rew_collector *collector, size_t i) {
  return collector->column->data ? REW_ELEMENT(rew_link, *collector->column, i) : &collector->result;
}

/* Gives a range that is not in turn a vector of its own. */
REW_OUTLINE rew_status rew_hold(rew_collector *collector) {
  rew_ragged *ragged = collector->column->ragged;
  rew_lock(&ragged->locked);
  rew_held *held = ragged->spare;
  if (held) ragged->spare = held->after;
  rew_unlock(&ragged->locked);
  if (!held) {
    if (!(held = (rew_held *)rew_take_block(NULL, sizeof *held))) return REW_NO_MEMORY;
    held->values = NULL;
  }
  held->first = collector->first;
  collector->held = held;
  collector->values = &held->values;
  return REW_OK;
}

/* A call makes room for all its arrays before it appends any, so that one which fails adds nothing. */
REW_HOT rew_status rew_room_to_collect(const rew_call *cx, rew_collector *collector, size_t count, unsigned bytes) {
  if (!collector->column->ragged || !count) return REW_OK;
  if (REW_UNLIKELY(!collector->values)) REW_TRY(rew_hold(collector));
  rew_link values = *collector->values;
  size_t wanted = rew_vector_length(values) + count;
  if (REW_LIKELY(values && wanted <= REW_VECTOR(values)->capacity)) return REW_OK;
  return rew_vector_reserve_apart(rew_open_cache(), cx->gatherer, collector->values, wanted, 0, bytes);
}

REW_HOT void rew_append_elements(rew_link values, const void *elements, size_t count, unsigned bytes) {
  size_t before = (size_t)REW_VECTOR(values)->length;
  REW_VECTOR(values)->length = before + count;
  memcpy(rew_vector_data(values, 0) + before * bytes, elements, count * bytes);
}

/* Appends the result of call i, if its column is ragged. Until the batch ends, the offsets are lengths. */
REW_HOT void rew_collect(rew_collector *collector, size_t i, const void *elements, size_t count, unsigned bytes) {
  rew_ragged *ragged = collector->column->ragged;
  if (!ragged || !count) return;
  rew_append_elements(*collector->values, elements, count, bytes);
  if (ragged->offsets) ragged->offsets[i + 1] = count;
}

/* These two need the lock. Ranges end nearly in order, so a place is sought from the back. */
REW_INLINE void rew_queue_held(rew_ragged *ragged, rew_held *held) {
  rew_held *before = ragged->latest;
  while (before && before->first > held->first) before = before->before;
  rew_held **forward = before ? &before->after : &ragged->earliest;
  held->before = before, held->after = *forward;
  *forward = *(held->after ? &held->after->before : &ragged->latest) = held;
}

REW_INLINE rew_held *rew_next_held(rew_ragged *ragged) {
  rew_held *held = ragged->earliest;
  if (held) ragged->earliest = held->after;
  if (held) *(held->after ? &held->after->before : &ragged->latest) = NULL;
  return held;
}

/* Only the thread whose turn it is may call this. Without memory, the end of the batch will try again. */
REW_INLINE bool rew_append_held(const rew_call *cx, rew_ragged *ragged, rew_held *held) {
  size_t count = rew_vector_length(held->values);
  if (!count) return true;
  unsigned bytes = REW_VECTOR(held->values)->bytes;
  size_t wanted = rew_vector_length(ragged->values) + count;
  if (rew_vector_reserve(rew_open_cache(), cx->gatherer, &ragged->values, wanted, 0, bytes) != REW_OK) {
    return rew_fault_pending = false;
  }
  rew_append_elements(ragged->values, rew_vector_data(held->values, 0), count, bytes);
  REW_VECTOR(held->values)->length = 0;
  return true;
}

/* How many ranges a thread appends at a time. If one thread cannot keep up, the rest are left for all to copy. */
#define REW_MOST_APPENDED 8

/* Ends a range whose calls have succeeded up to `end`, or with SIZE_MAX one that has failed. */
REW_OUTLINE void rew_collector_close(const rew_call *cx, rew_collector *collector, size_t end) {
  rew_ragged *ragged = collector->column->ragged;
  bool failed = end == SIZE_MAX;
  rew_drop_result(collector->result);
  if (!ragged) return;
  if (!collector->values && !failed && rew_hold(collector) != REW_OK) rew_fault_pending = false;
  rew_lock(&ragged->locked);
  if (collector->held) {
    collector->held->end = end;
    rew_queue_held(ragged, collector->held);
  } else if (collector->values) {
    __atomic_store_n(&ragged->placed, end, __ATOMIC_RELEASE);
  }
  for (int turn = 0; !failed && turn < REW_MOST_APPENDED; turn++) {
    if (!ragged->earliest || ragged->earliest->first != ragged->placed) break;
    rew_held *held = rew_next_held(ragged);
    rew_unlock(&ragged->locked);
    bool appended = rew_append_held(cx, ragged, held);
    rew_lock(&ragged->locked);
    __atomic_store_n(&ragged->placed, appended ? held->end : SIZE_MAX, __ATOMIC_RELEASE);
    if (appended) held->after = ragged->spare, ragged->spare = held;
    if (!appended) rew_queue_held(ragged, held);
  }
  rew_unlock(&ragged->locked);
  rew_close_cache(rew_open_cache()); /* It has what the vectors have outgrown. */
}

REW_INLINE void rew_free_held(rew_held *held) {
  rew_drop_result(held->values);
  rew_give_block(NULL, held);
}

/* Empties the queue, into `values` if there are any. Many threads may do so at once. */
REW_OUTLINE void rew_place_held(void *frame) {
  rew_ragged *ragged = (rew_ragged *)frame;
  for (;;) {
    rew_lock(&ragged->locked);
    rew_held *held = rew_next_held(ragged);
    rew_unlock(&ragged->locked);
    if (!held) return;
    if (ragged->values && rew_vector_length(held->values)) {
      size_t bytes = REW_VECTOR(held->values)->bytes;
      memcpy(rew_vector_data(ragged->values, 0) + held->start * bytes, rew_vector_data(held->values, 0),
             rew_vector_length(held->values) * bytes);
    }
    rew_free_held(held);
  }
}

/* So many bytes are worth a team to copy. */
#ifdef REW_TINY
#define REW_SHARED_COPY_BYTES 0
#else
#define REW_SHARED_COPY_BYTES (256 << 10)
#endif

/* Ends the gathering of a column of `n` rows, of which those from `kept` on are left empty. If this or an earlier
   column has no memory, they all are. It may be called again to empty them all. */
REW_OUTLINE rew_status rew_join(const rew_call *cx, const rew_column *column, size_t n, size_t kept, unsigned bytes,
                                rew_status status) {
  rew_ragged *ragged = column->ragged;
  if (!ragged) return status;
  for (rew_held *held; (held = ragged->spare); rew_free_held(held)) ragged->spare = held->after;
  size_t placed = kept ? rew_vector_length(ragged->values) : 0, total = placed;
  for (rew_held *held = ragged->earliest; held; held = held->after) {
    if (held->first >= kept) rew_drop_result(rew_detach(&held->values));
    held->start = total;
    total += rew_vector_length(held->values);
  }
  if (status == REW_OK && total > placed) {
    status = rew_vector_reserve(rew_open_cache(), cx->gatherer, &ragged->values, total, 0, bytes);
  }
  if (status != REW_OK) rew_drop_result(rew_detach(&ragged->values)), kept = 0;
  if (ragged->values) REW_VECTOR(ragged->values)->length = total;
  size_t *offsets = ragged->offsets;
  for (size_t i = 0, sum = 0; offsets && i < n; i++) offsets[i + 1] = sum += i < kept ? offsets[i + 1] : 0;
  if ((total - placed) * bytes > REW_SHARED_COPY_BYTES) rew_team(rew_threads_for(cx->gatherer), rew_place_held, ragged);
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

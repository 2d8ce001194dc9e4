/* Runs trials of one module, and checks all that needs no evaluator.

   After the calls that trial.h describes, the first is repeated with each allocation failing, under tight limits, on
   buffers, in batches, and with counted nodes shared in several ways and between two threads. A line that begins with
   `!` tells of anything amiss. */
#include "hooks.h"

#define REW_API REW_INLINE
#include "internals.h"

#include "audit.h"
#include "census.h"
#include "trial.h"

enum { ROWS = 37 };
/* What a chunk adds to `blocks`. The pages that Windows maps are not counted. */
#ifdef REW_MAP_FLAGS
#define CHUNK_TALLY (long)REW_CHUNK_BYTES
#else
#define CHUNK_TALLY !REW_MAPS
#endif

enum { MAY_BE_PARTIAL, KEEPS_THE_TERM, KEEPS_THE_BYTES };

/* What else has the counted nodes of the arguments: nothing, other places of the same tree, a copy of the tree, a
   copy that has been freed again, or a copy of one subtree. */
typedef enum sharing { ALONE, MERGED, COPIED, ONCE_COPIED, PART_COPIED, SHARINGS } sharing;

typedef struct outcome {
  rew_status status;
  text result, effects;
} outcome;

/* How a call is starved: the allocation that fails, the limit of slots, and the sizes of the buffers. */
typedef struct hardship {
  long failing;
  uint64_t limit;
  size_t room, scratch;
  sharing sharing;
} hardship;

static rew_tree copies[MOST_WORDS];
static size_t copy_count;
static char circumstance[128];

static void complain(const char *flaw) { printf("! %s%s\n", flaw, circumstance); }

static bool same(const text *a, const text *b) { return strcmp(a->bytes, b->bytes) == 0; }

/* How many of a value's `trees` are in use. The last ones are its vectors of plain elements. */
static uint32_t handles(const host_value *value) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < value->count; i++) count += value->parts[i].handle != NULL;
  return count;
}

/* Adds the frame's trees to a list. */
static size_t trees_of(const host_frame *frame, rew_tree **trees, size_t count) {
  for (host_value *value = frame->values; value <= host_result(frame); value++) {
    for (uint32_t i = 0; i < handles(value); i++) trees[count++] = &value->trees[i];
  }
  return count;
}

/* Of the frame, of another one unless that is NULL, and of the copies. */
static void check_counts(const host_frame *frame, const host_frame *other) {
  rew_tree *trees[3 * MOST_WORDS];
  size_t count = trees_of(frame, trees, other ? trees_of(other, trees, 0) : 0);
  for (size_t i = 0; i < copy_count; i++) trees[count++] = &copies[i];
  const char *flaw = take_census(trees, count);
  if (flaw) fprintf(stderr, "%s%s\n", flaw, circumstance), abort();
}

/* Prints a value, unless one of its trees is not well formed. */
static bool shown(const host_value *value, text *to) {
  for (uint32_t i = 0; i < host_type(value)->trees; i++) {
    const char *flaw = audit(&value->trees[i]);
    if (flaw) return complain(flaw), false;
  }
  if (host_type(value)->kind == REW_ARROW) return true;
  rew_tree trees[MOST_WORDS];
  for (uint32_t i = 0; i < handles(value); i++) {
    trees[i] = value->trees[i];
    trees[i].home = REW_ON_HEAP; /* The printer must not depend on a scratch buffer that was made too small. */
  }
  return rew_print_value(append, to, HOST_SCHEMA, value->type, value->scalars, trees) == REW_OK;
}

static void show_arguments(const host_frame *frame, text *read, text *rewritten) {
  cleared(read), cleared(rewritten);
  for (host_value *value = frame->values; value < host_result(frame); value++) {
    shown(value, value == host_target(frame) ? rewritten : read);
  }
  for (size_t i = 0; i < copy_count; i++) rew_tree_print(&copies[i], REW_ROOT, append, read);
}

static void free_frame(host_frame *frame) {
  for (host_value *value = frame->values; value <= host_result(frame); value++) host_close_value(value);
  free(frame->values), free(frame->columns);
}

static void close_frame(host_frame *frame) {
  free_frame(frame);
  while (copy_count) rew_tree_free(&copies[--copy_count]);
  rew_shrink_heap();
  static size_t constants; /* A new one is kept for good. */
  long reserve = (long)rew_this_heap.reserved * CHUNK_TALLY;
  if (blocks != reserve && constants == rew_immortal_nodes) complain("memory has leaked");
  blocks = reserve, constants = rew_immortal_nodes;
}

static void share(rew_tree *t, sharing how) {
  static resident seen[CENSUS_ROOM];
  size_t count = 0;
  if (how == MERGED) merge_subterms(t, &t->root, t->type, seen, &count);
  if (how <= MERGED) return;
  bool is_vector = HOST_SCHEMA->types[t->type].array;
  rew_pos below = is_vector ? rew_position_within(t, REW_ROOT, 0) : rew_position_below(t, REW_ROOT, 0);
  rew_pos p = how == PART_COPIED && rew_place_type(t->store, t, below) != REW_NONE ? below : REW_ROOT;
  rew_tree *copy = &copies[copy_count++];
  if (rew_tree_init(copy, t->store, rew_place_type(t->store, t, p), NULL) || rew_tree_copy(copy, t, p)) abort();
  if (how == ONCE_COPIED) rew_tree_free(&copies[--copy_count]);
}

/* False if the arguments do not fit. With `room`, each tree that can be is on a buffer of that many slots. */
static bool open_frame(host_frame *frame, const trial *t, hardship h) {
  static _Alignas(16) char memory[1 << 23];
  size_t room = h.room, scratch = h.scratch;
  rew_options options = {h.limit, STEP_LIMIT, NULL, 0, NULL, 0, 0, 0};
  char *unused = memory;
  if (host_open(frame, t->function, &options) != REW_OK) abort();
  for (host_value *value = frame->values; value <= host_result(frame); value++) {
    for (uint32_t i = 0; room && i < host_type(value)->trees; i++) {
      rew_tree old = value->trees[i];
      if (old.store->counted) continue;
      rew_options own = {0, STEP_LIMIT, unused, room * old.store->slot_bytes, NULL, scratch, 0, 0};
      own.scratch = scratch ? unused + own.buffer_bytes : NULL;
      memset(unused, 0xa5, own.buffer_bytes + scratch);
      unused += own.buffer_bytes + scratch;
      if (rew_tree_init(&value->trees[i], old.store, old.type, &own) != REW_OK) abort();
      rew_tree_free(&old);
    }
  }
  for (uint32_t i = 0; i < frame->function->count; i++) {
    rew_status status = host_read(&frame->values[i], t->arguments[i], strlen(t->arguments[i]));
    if (status == REW_BAD_INPUT) complain(rew_last_fault.message);
    if (status != REW_OK) return false;
    for (uint32_t k = 0; k < host_type(&frame->values[i])->trees; k++) {
      if (frame->values[i].trees[k].store->counted) share(&frame->values[i].trees[k], h.sharing);
    }
  }
  bind_at(frame, t);
  return true;
}

static void check_after_fault(const trial *t, const rew_tree *target, bool unchanged, const text *planes) {
  if (!unchanged && !target->partial) complain("a fault changed the tree, and `partial` is not set");
  if (t->promise != MAY_BE_PARTIAL && target->partial) complain("a fault left the tree partial");
  if (t->promise == KEEPS_THE_BYTES && planes->length && planes->length == rew_tree_bytes(target)) {
    if (memcmp(planes->bytes, target->data, planes->length) != 0) complain("a fault changed the planes");
  }
}

/* One call, in which allocation number `failing` fails. False if there were fewer. */
static bool call(host_frame *frame, const trial *t, long failing, outcome *out) {
  static text read_before, read_after, before, after, planes;
  host_value *target = host_target(frame);
  show_arguments(frame, &read_before, &before);
  cleared(&planes), cleared(&out->result);
  if (target && !target->trees->store->counted && target->trees->data) {
    append(&planes, target->trees->data, rew_tree_bytes(target->trees));
  }
  effects = cleared(&out->effects);
  countdown = failing;
  out->status = rew_invoke(&frame->function->batch, frame->columns);
  bool failed = failing && countdown <= 0;
  countdown = 0;
  check_counts(frame, NULL);
  show_arguments(frame, &read_after, &after);
  if (!same(&read_before, &read_after)) complain("an argument that is only read, or a copy, has changed");
  if (out->status == REW_OK) {
    if (target && target->trees->partial) complain("`partial` is set after a call that succeeded");
    host_swap_rewritten(frame);
    shown(host_result(frame), &out->result);
    host_swap_rewritten(frame);
    return failed;
  }
  if (target) check_after_fault(t, target->trees, same(&before, &after), &planes);
  for (uint32_t i = 0; i < host_type(host_result(frame))->trees; i++) {
    const char *flaw = audit(&host_result(frame)->trees[i]);
    if (flaw) complain(flaw);
  }
  return failed;
}

static bool out_of_room(rew_status status) { return status == REW_NO_MEMORY || status == REW_TOO_DEEP; }

/* Short of memory, a call does as before, or stops early and says why. Equal subterms that are one take fewer
   steps. */
static bool call_starved(const trial *t, const outcome *usual, hardship h) {
  static outcome out;
  host_frame frame;
  bool failed = false;
  snprintf(circumstance, sizeof circumstance, " (failing %ld, limit %llu, buffer %zu, scratch %zu, sharing %d)",
           h.failing, (unsigned long long)h.limit, h.room, h.scratch, (int)h.sharing);
  if (open_frame(&frame, t, h)) {
    failed = call(&frame, t, h.failing, &out);
    if (h.sharing == MERGED && usual->status == REW_STEP_LIMIT) {
      /* Nothing says what it must give. */
    } else if (out_of_room(out.status) && (h.failing || !h.sharing)) {
      if (strncmp(out.effects.bytes, usual->effects.bytes, out.effects.length)) complain("the effects differ");
    } else if (out.status != usual->status || !same(&out.result, &usual->result) ||
               !same(&out.effects, &usual->effects)) {
      complain("the outcome differs");
    }
  }
  close_frame(&frame);
  return failed;
}

/* Writes one row of what `_many` gave over a result. False if an array has another length there. */
static bool take_row(const host_part *part, const rew_column *column, size_t row) {
  const rew_array_type *array = part->type->array;
  if (!array) return *part->cell = *REW_ELEMENT(rew_scalar, *column, row), true;
  if (part->handle && rew_vector_reserve(rew_open_cache(), NULL, &part->handle->root, 0, 0, array->bytes)) abort();
  rew_column own = host_column(part, false);
  const size_t *offsets = column->ragged->offsets + row;
  if (own.count != offsets[1] - offsets[0]) return false;
  const char *values = rew_vector_data(column->ragged->values, 0);
  if (own.count) memcpy(own.data, values + offsets[0] * array->bytes, own.count * array->bytes);
  return true;
}

/* `_many` of a read-only function, with its integers varied from row to row, agrees with single calls. */
static void check_many(host_frame *frame) {
  static rew_scalar cells[MOST_WORDS][ROWS];
  static size_t offsets[MOST_WORDS][ROWS + 1];
  static text from_many, from_one;
  const rew_batch *batch = &frame->function->batch;
  host_value *result = host_result(frame);
  if (batch->writes || batch->builds || batch->outside || batch->columns > MOST_WORDS) return;
  for (uint32_t i = 0; i < result->count; i++) {
    if (result->parts[i].in_variant && result->parts[i].type->array) return; /* That is never ragged. */
  }
  rew_column columns[MOST_WORDS];
  rew_ragged ragged[MOST_WORDS];
  const host_part *parts[MOST_WORDS] = {NULL}; /* those that are varied, and those of the result */
  uint32_t inputs = batch->columns - result->count;
  for (uint32_t c = 0; c < batch->columns; c++) {
    columns[c] = frame->columns[c];
    for (host_value *value = frame->values; value <= result; value++) {
      for (uint32_t i = 0; (c < inputs ? value->type == REW_I64 : value == result) && i < value->count; i++) {
        if (columns[c].data == host_column(&value->parts[i], true).data) parts[c] = &value->parts[i];
      }
    }
    if (!parts[c]) continue;
    for (int row = 0; row < ROWS; row++) cells[c][row].i64 = c < inputs ? (row * (int)(c + 5)) % 4 : 0;
    columns[c] = parts[c]->type->array ? rew_ragged_column(&ragged[c], offsets[c], ROWS)
                                       : rew_column_of(cells[c], sizeof(rew_scalar), 0);
  }
  size_t done = ROWS + 1, row = 0;
  rew_status together = rew_many(batch, columns, ROWS, &done), alone = REW_OK;
  for (; row < ROWS; row++) {
    for (uint32_t c = 0; c < inputs; c++) {
      if (parts[c]) take_row(parts[c], &columns[c], row);
    }
    if ((alone = rew_invoke(batch, frame->columns)) != REW_OK || row >= done) break;
    bool fits = shown(result, cleared(&from_one));
    for (uint32_t c = inputs; c < batch->columns; c++) fits &= take_row(parts[c], &columns[c], row);
    shown(result, cleared(&from_many));
    if (!fits || !same(&from_one, &from_many)) complain("`_many` gives another result");
  }
  for (uint32_t c = inputs; c < batch->columns; c++) {
    if (parts[c]->type->array) rew_drop_result(ragged[c].values);
  }
#ifndef REW_TINY
  /* The workers keep a few free nodes, which a census would miss. */
  REW_OMP(parallel)
  rew_empty_cache(rew_own_cache());
#endif
  if (out_of_room(together) || out_of_room(alone)) return;
  if (together != alone || done != row) complain("`_many` stops elsewhere");
}

typedef struct racer {
  host_frame frame;
  rew_status status;
} racer;

static void *race(void *argument) {
  racer *r = (racer *)argument;
  r->status = rew_invoke(&r->frame.function->batch, r->frame.columns);
  return NULL;
}

/* Two threads make the call at once. Their counted trees are the same if those are only read, or else copies. */
static void check_threads(const trial *t, const outcome *usual) {
  static text result;
  racer racers[2];
  hardship none = {0, SLOT_LIMIT, 0, 0, ALONE};
  snprintf(circumstance, sizeof circumstance, " (on two threads)");
  if (!open_frame(&racers[0].frame, t, none) || !open_frame(&racers[1].frame, t, none)) abort();
  host_frame *first = &racers[0].frame, *second = &racers[1].frame;
  for (uint32_t i = 0; i < first->function->count; i++) {
    for (uint32_t k = 0; k < host_type(&first->values[i])->trees; k++) {
      rew_tree *from = &first->values[i].trees[k], *to = &second->values[i].trees[k];
      if (!from->store->counted) continue;
      if (&first->values[i] == host_target(first) && rew_tree_copy(to, from, REW_ROOT)) abort();
      for (uint32_t c = 0; &first->values[i] != host_target(first) && c < first->function->batch.columns; c++) {
        if (second->columns[c].data == to) second->columns[c].data = from;
      }
    }
  }
#ifdef __wasm__
  race(&racers[1]), race(&racers[0]);
#else
  pthread_t thread;
  if (pthread_create(&thread, NULL, race, &racers[1])) abort();
  race(&racers[0]);
  pthread_join(thread, NULL);
#endif
  check_counts(first, second);
  for (racer *r = racers; r < racers + 2; r++) {
    host_swap_rewritten(&r->frame);
    if (r->status == REW_OK) shown(host_result(&r->frame), cleared(&result));
    host_swap_rewritten(&r->frame);
    if (r->status != usual->status || (r->status == REW_OK && !same(&result, &usual->result))) {
      complain("the outcome differs");
    }
  }
  free_frame(second);
  close_frame(first);
}

static void run(const trial *t) {
  static outcome first, later;
  host_frame frame;
  uint64_t slots = 1;
  circumstance[0] = 0;
  if (!open_frame(&frame, t, (hardship){0, SLOT_LIMIT, 0, 0, ALONE})) abort();
  bool counted = false, outside = frame.function->batch.outside;
  for (host_value *value = frame.values; value < host_result(&frame); value++) {
    if (host_type(value)->trees && value->trees->slots > slots) slots = value->trees->slots;
    for (uint32_t i = 0; i < handles(value); i++) counted |= value->trees[i].store->counted;
  }
  for (int round = 0; round < t->rounds; round++) {
    outcome *out = round ? &later : &first;
    call(&frame, t, 0, out);
    printf("%s\t%s", rew_status_text(out->status), out->result.bytes);
    report_rest(out->status, &out->effects, &rew_last_fault);
    if (out->status != REW_OK) break;
  }
  check_many(&frame);
  close_frame(&frame);
  if (out_of_room(first.status)) return;
  for (sharing how = ALONE; how < (counted ? SHARINGS : MERGED); how++) {
    hardship h = {0, SLOT_LIMIT, 0, 0, how};
    if (how != ALONE) call_starved(t, &first, h);
    for (h.failing = 1; how <= COPIED && h.failing < 200 && call_starved(t, &first, h);) h.failing += 1 + h.failing / 8;
  }
  if (counted && !outside) check_threads(t, &first);
  call_starved(t, &first, (hardship){0, slots, 0, 0, ALONE});
  call_starved(t, &first, (hardship){0, 2 * slots + 1, 0, 0, ALONE});
  if (slots > 600) return;
  call_starved(t, &first, (hardship){0, 0, slots + 16, 0, ALONE});
  call_starved(t, &first, (hardship){0, 0, 5 * slots + 16, 1 << 15, ALONE});
}

int main(void) {
  rew_shrink_heap(); /* The heap's own record is made once, and stays. */
  blocks = 0;
  run_trials(run);
  return 0;
}

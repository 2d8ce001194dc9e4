/* Runs trials of one module, and checks all that needs no evaluator.

   A trial is one line of tab-separated words: function, rounds, promise, path, arguments. A rewrite is
   called `rounds` times on its own result, at the place that the path's digits lead to. For each call a
   line gives the status, the result, the outside effects and where a fault arose. The first call is then repeated with each
   allocation failing, under tight limits, on buffers and in batches; a line that begins with `!` tells of
   anything amiss. A line `.` ends the trial. */
#define _GNU_SOURCE
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static long blocks;    /* that the module holds */
static long countdown; /* allocations until one fails */

static void *counted(void *block) {
  if (block && block != MAP_FAILED) __atomic_add_fetch(&blocks, 1, __ATOMIC_RELAXED);
  return block;
}

static void *uncounted(void *block) {
  if (block) __atomic_sub_fetch(&blocks, 1, __ATOMIC_RELAXED);
  return block;
}

#define malloc(...) counted(malloc(__VA_ARGS__))
#define calloc(...) counted(calloc(__VA_ARGS__))
#define mmap(...) counted(mmap(__VA_ARGS__))
#define realloc(block, bytes) counted(realloc(uncounted(block), bytes))
#define free(block) free(uncounted(block))
#define munmap(block, bytes) munmap(uncounted(block), bytes)
#define REW_ALLOCATION_FAILS() (__atomic_sub_fetch(&countdown, 1, __ATOMIC_RELAXED) == 0)

/* Left alone, one thread would finish work this small before another woke, and no race could show. */
#define dynamic static
#ifdef PAUSE_IN_TASKS
#define REW_TASK_BEGINS() usleep(20)

/* LLVM's OpenMP reuses a finished task's descriptor without telling the sanitizer. */
const char *__tsan_default_suppressions(void) { return "race_top:rew_run_together"; }
#endif

#define REW_API REW_INLINE
#include "internals.h"

#include "audit.h"
#include "values.h"

enum { TEXT_BYTES = 1 << 20, MOST_WORDS = 64, ROWS = 37 };
enum { MAY_BE_PARTIAL, KEEPS_THE_TERM, KEEPS_THE_BYTES };

typedef struct text {
  size_t length;
  char bytes[TEXT_BYTES];
} text;

typedef struct trial {
  const char *function, *path;
  int rounds, promise;
  char **arguments;
} trial;

typedef struct outcome {
  rew_status status;
  text result, effects;
} outcome;

static text *effects;
static char circumstance[128];

static void complain(const char *flaw) { printf("! %s%s\n", flaw, circumstance); }

static bool append(void *context, const char *bytes, size_t length) {
  text *to = (text *)context;
  if (to->length + length >= TEXT_BYTES) return false;
  memcpy(to->bytes + to->length, bytes, length);
  to->bytes[to->length += length] = 0;
  return true;
}

static text *cleared(text *t) {
  t->bytes[t->length = 0] = 0;
  return t;
}

static bool same(const text *a, const text *b) { return strcmp(a->bytes, b->bytes) == 0; }

/* The same three are in trials.py. What `note` returns depends on the calls before it. */
int64_t note(int64_t x) {
  char word[24];
  append(effects, word, (size_t)snprintf(word, sizeof word, "%lld,", (long long)x));
  return x % 5 + (int64_t)(effects->length % 3);
}

int64_t mix(int64_t x, int64_t y) { return x % 7 - y % 4; }

void *to_ptr(int64_t x) { return (void *)(uintptr_t)x; }

/* Prints a value, unless one of its trees is not well formed. */
static bool shown(const host_value *value, text *to) {
  for (uint32_t i = 0; i < host_type(value)->trees; i++) {
    const char *flaw = audit(&value->trees[i]);
    if (flaw) return complain(flaw), false;
  }
  if (host_type(value)->kind >= REW_ARRAY) return true;
  rew_tree trees[MOST_WORDS];
  for (uint32_t i = 0; i < host_type(value)->trees; i++) {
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
}

static void close_frame(host_frame *frame) {
  for (host_value *value = frame->values; value <= host_result(frame); value++) {
    for (uint32_t i = 0; i < host_type(value)->trees; i++) rew_tree_free(&value->trees[i]);
    free(value->scalars), free(value->trees), free(value->whole.data);
  }
  free(frame->values), free(frame->columns);
  if (blocks) complain("memory has leaked");
  blocks = 0;
}

/* False if the arguments do not fit. With `room`, each tree is on a buffer of that many slots. */
static bool open_frame(host_frame *frame, const trial *t, uint64_t limit, size_t room, size_t scratch) {
  static _Alignas(16) char memory[1 << 23];
  rew_options options = {limit, STEP_LIMIT, NULL, 0, NULL, 0, 0, 0};
  char *unused = memory;
  if (host_open(frame, t->function, &options) != REW_OK) abort();
  for (host_value *value = frame->values; value <= host_result(frame); value++) {
    for (uint32_t i = 0; room && i < host_type(value)->trees; i++) {
      rew_tree old = value->trees[i];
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
  }
  host_bind(frame);
  for (const char *step = t->path; *step; step++) {
    rew_column *subject = &frame->columns[frame->function->batch.subject];
    const rew_tree *tree = (const rew_tree *)subject->data;
    subject->count = rew_slot_child(tree->store, rew_slot(tree->store, tree, subject->count), *step - '0');
  }
  return true;
}

static void check_after_fault(const trial *t, const rew_tree *target, bool unchanged, const text *planes) {
  if (!unchanged && !target->partial) complain("a fault changed the tree, and `partial` is not set");
  if (t->promise != MAY_BE_PARTIAL && target->partial) complain("a fault left the tree partial");
  if (t->promise == KEEPS_THE_BYTES && planes->length == rew_tree_bytes(target) && planes->length) {
    if (memcmp(planes->bytes, target->data, planes->length) != 0) complain("a fault changed the planes");
  }
}

/* One call, in which allocation number `failing` fails. False if there were fewer. */
static bool call(host_frame *frame, const trial *t, long failing, outcome *out) {
  static text read_before, read_after, before, after, planes;
  host_value *target = host_target(frame);
  show_arguments(frame, &read_before, &before);
  cleared(&planes), cleared(&out->result);
  if (target && target->trees->data) append(&planes, target->trees->data, rew_tree_bytes(target->trees));
  effects = cleared(&out->effects);
  countdown = failing;
  out->status = rew_invoke(&frame->function->batch, frame->columns);
  bool failed = failing && countdown <= 0;
  countdown = 0;
  show_arguments(frame, &read_after, &after);
  if (!same(&read_before, &read_after)) complain("an argument that is only read has changed");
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

/* Short of memory, a call does as before, or stops early and says why. */
static bool call_starved(const trial *t, const outcome *usual, long failing, uint64_t limit, size_t room,
                         size_t scratch) {
  static outcome out;
  host_frame frame;
  bool failed = false;
  snprintf(circumstance, sizeof circumstance, " (failing %ld, limit %llu, buffer %zu, scratch %zu)", failing,
           (unsigned long long)limit, room, scratch);
  if (open_frame(&frame, t, limit, room, scratch)) {
    failed = call(&frame, t, failing, &out);
    if (out_of_room(out.status)) {
      if (strncmp(out.effects.bytes, usual->effects.bytes, out.effects.length)) complain("the effects differ");
    } else if (out.status != usual->status || !same(&out.result, &usual->result) ||
               !same(&out.effects, &usual->effects)) {
      complain("the outcome differs");
    }
  }
  close_frame(&frame);
  return failed;
}

/* `_many` of a read-only function, with its integers varied from row to row, agrees with single calls. */
static void check_many(host_frame *frame) {
  static rew_scalar cells[MOST_WORDS][ROWS], singly[MOST_WORDS];
  static text from_many, from_one;
  const rew_batch *batch = &frame->function->batch;
  host_value *result = host_result(frame), row_result = *result;
  if (batch->writes || batch->builds || batch->outside || batch->columns > MOST_WORDS) return;
  uint32_t inputs = batch->columns - host_type(result)->scalars;
  rew_column columns[MOST_WORDS];
  host_value *varied[MOST_WORDS] = {NULL};
  for (uint32_t c = 0; c < batch->columns; c++) {
    columns[c] = frame->columns[c];
    for (host_value *value = frame->values; value < result; value++) {
      if (value->type == REW_I64 && columns[c].data == value->scalars) varied[c] = value;
    }
    if (!varied[c] && c < inputs) continue;
    for (int row = 0; row < ROWS; row++) cells[c][row].i64 = c < inputs ? (row * (int)(c + 5)) % 4 : 0;
    columns[c].data = cells[c];
    columns[c].step = sizeof(rew_scalar);
  }
  size_t done = ROWS + 1, row = 0;
  rew_status together = rew_many(batch, columns, ROWS, &done), alone = REW_OK;
  for (row_result.scalars = singly; row < ROWS; row++) {
    for (uint32_t c = 0; c < batch->columns; c++) {
      if (varied[c]) varied[c]->scalars[0] = cells[c][row];
      if (c >= inputs) singly[c - inputs] = cells[c][row];
    }
    if ((alone = rew_invoke(batch, frame->columns)) != REW_OK || row >= done) break;
    shown(result, cleared(&from_one)), shown(&row_result, cleared(&from_many));
    if (!same(&from_one, &from_many)) complain("`_many` gives another result");
  }
  if (out_of_room(together) || out_of_room(alone)) return;
  if (together != alone || done != row) complain("`_many` stops elsewhere");
}

static void run(const trial *t) {
  static outcome first, later;
  host_frame frame;
  uint64_t slots = 1;
  circumstance[0] = 0;
  if (!open_frame(&frame, t, SLOT_LIMIT, 0, 0)) abort();
  for (host_value *value = frame.values; value < host_result(&frame); value++) {
    if (host_type(value)->trees && value->trees->slots > slots) slots = value->trees->slots;
  }
  for (int round = 0; round < t->rounds; round++) {
    outcome *out = round ? &later : &first;
    call(&frame, t, 0, out);
    const rew_fault *fault = &rew_last_fault;
    printf("%s\t%s\t%s\t", rew_status_text(out->status), out->result.bytes, out->effects.bytes);
    if (out->status != REW_OK && fault->file) printf("%s %zu:%zu", fault->function, fault->line, fault->column);
    printf(" %s\n", out->status == REW_OUT_OF_BOUNDS || out->status == REW_BAD_INPUT ? fault->message : "");
    if (out->status != REW_OK) break;
  }
  check_many(&frame);
  close_frame(&frame);
  if (out_of_room(first.status)) return;
  for (long failing = 1; failing < 200 && call_starved(t, &first, failing, SLOT_LIMIT, 0, 0);) {
    failing += 1 + failing / 8;
  }
  call_starved(t, &first, 0, slots, 0, 0);
  call_starved(t, &first, 0, 2 * slots + 1, 0, 0);
  if (slots > 600) return;
  call_starved(t, &first, 0, 0, slots + 16, 0);
  call_starved(t, &first, 0, 0, 5 * slots + 16, 1 << 15);
}

int main(void) {
  static char line[TEXT_BYTES];
  while (fgets(line, sizeof line, stdin)) {
    char *words[MOST_WORDS], *rest = strtok(line, "\n");
    for (int count = 0; rest; count++) words[count] = strsep(&rest, "\t");
    trial t = {words[0], words[3], atoi(words[1]), atoi(words[2]), words + 4};
    run(&t);
    puts(".");
    fflush(stdout);
  }
  return 0;
}

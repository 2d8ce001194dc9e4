/* Runs trials as trial.h has them, with no checks of its own, on a module that is compiled apart. That one may be
   freestanding, so reading and printing are done here, and each of its trees is then on a buffer. */
#define _GNU_SOURCE
#include "runtime.h"

rew_status module_init(rew_tree *t, const rew_store *store, uint32_t type, const rew_options *options);
rew_status module_invoke(const rew_batch *batch, const rew_column *columns);
const rew_fault *module_fault(void);

enum { BUFFER_BYTES = 1 << 22, SCRATCH_BYTES = 1 << 25 };

static size_t buffers;
static bool for_ticks;

/* A vector that only carries plain elements, or the ticks of a node, is on the heap of this file. */
static rew_status open_tree(rew_tree *t, const rew_store *store, uint32_t type, const rew_options *options) {
  static rew_store stores[64];
  static char memory[32][BUFFER_BYTES], scratch[SCRATCH_BYTES];
  if (!FREESTANDING) return module_init(t, store, type, options);
  if (buffers == sizeof memory / sizeof *memory) return REW_NO_MEMORY;
  if (store->counted && (for_ticks || !store->schema->types[type].trees)) {
    stores[buffers] = *store;
    stores[buffers].layout = &rew_counted_layout;
    return rew_tree_init(t, &stores[buffers++], type, NULL);
  }
  rew_options own = {.step_limit = STEP_LIMIT, .scratch = scratch, .scratch_bytes = sizeof scratch};
  if (!store->counted) own.buffer = memory[buffers++], own.buffer_bytes = BUFFER_BYTES;
  return module_init(t, store, type, &own);
}

#define rew_tree_init open_tree
#define rew_invoke module_invoke
#include "trial.h"

#ifdef _WIN32
/* Its text is there once it is closed. */
static struct { FILE *file; char **bytes; size_t *length; } streams[MOST_WORDS];

static FILE *open_memstream(char **bytes, size_t *length) {
  int i = 0;
  while (streams[i].file) i++;
  streams[i].bytes = bytes, streams[i].length = length;
  return streams[i].file = fopen(_tempnam(NULL, "rew"), "w+bD");
}

static int close_memstream(FILE *file) {
  int i = 0;
  while (streams[i].file != file) i++;
  size_t length = (size_t)ftell(file);
  rewind(file);
  *streams[i].length = fread(*streams[i].bytes = (char *)malloc(length + 1), 1, length, file);
  streams[i].file = NULL;
  return fclose(file);
}
#define fclose close_memstream
#endif

#include "ticks.h"

/* A call that a freestanding module refuses for want of a heap has a status of its own. */
static void report_failure(rew_status status) {
  printf("%s\t", status == REW_NO_MEMORY && strstr(module_fault()->message, "heap") ? "no-heap" : rew_status_text(status));
  report_rest(status, effects, module_fault());
}

/* The path of a node's trial is the node's name, and its promise the size of its record. */
static void run(const trial *t) {
  static text noted;
  const rew_options options = {.limit = SLOT_LIMIT, .step_limit = STEP_LIMIT};
  host_frame frame;
  host_node node = {0};
  bool is_node = strstr(t->function, " (ticks)");
  effects = cleared(&noted), buffers = 0, for_ticks = is_node;
  rew_status status = host_open(&frame, t->function, &options);
  for_ticks = false;
  if (status == REW_OK && is_node) status = host_start(&node, &frame, t->path, (size_t)t->promise, &options);
  for (uint32_t i = 0; status == REW_OK && t->arguments[i]; i++) {
    status = host_read(&frame.values[i], t->arguments[i], strlen(t->arguments[i]));
  }
  if (status == REW_OK && is_node) {
    printf("ok\t");
    if ((status = host_all_ticks(&node, frame.values)) == REW_OK) report_rest(status, effects, NULL);
    if (status != REW_OK) putchar('\n');
  }
  if (status == REW_OK && !is_node) bind_at(&frame, t);
  for (int round = 0; status == REW_OK && !is_node && round < t->rounds; round++) {
    cleared(effects);
    if ((status = module_invoke(&frame.function->batch, frame.columns)) != REW_OK) break;
    host_swap_rewritten(&frame);
    printf("ok\t");
    if (host_print(stdout, host_result(&frame)) != REW_OK) abort();
    host_swap_rewritten(&frame);
    report_rest(status, effects, NULL);
  }
  if (status != REW_OK) report_failure(status);
  for (host_value *value = frame.values; value <= host_result(&frame); value++) host_close_value(value);
}

int main(void) { return (void)host_one_tick, run_trials(run), 0; }

/* What must hold of any input, for every tree type: all layouts agree on it, a refusal changes nothing even if it
   is for want of memory, and a term that is taken reads back from its text and from its file as the same term.

   An input's first byte chooses the type, and its second which allocation fails in one more try. */
static int countdown;
#define REW_ALLOCATION_FAILS() (countdown && !--countdown)

#include "modules.h"

#include "values.h"

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), abort()))

typedef rew_status taker(rew_tree *t, const char *bytes, size_t count);

static char texts[3][1 << 20], file[1 << 20], again[1 << 20];

static size_t show(const rew_tree *t, char *text) {
  size_t length = 0;
  *text = 0;
  REQUIRE(!t->set ||
          (rew_tree_format(t, text, sizeof texts[0], &length) == REW_OK && length < sizeof texts[0]));
  return length;
}

static void require_term(const rew_tree *t, const char *text) {
  show(t, texts[2]);
  REQUIRE(strcmp(texts[2], text) == 0);
}

/* A counted term may be too large to show. Its file is not, and holds all that it shares. */
static void require_sound(rew_tree *counted) {
  size_t length, later, bytes = rew_tree_bytes(counted);
  REQUIRE(rew_tree_encode_into(counted, file, sizeof file, &length) == REW_OK);
  REQUIRE(rew_tree_decode(counted, file, length) == REW_OK && rew_tree_bytes(counted) <= bytes);
  REQUIRE(rew_tree_encode_into(counted, again, sizeof again, &later) == REW_OK);
  REQUIRE(later == length && memcmp(file, again, length) == 0);
}

static void require_no_nodes(void) {
  rew_shrink_heap();
  REQUIRE(!rew_large_vectors);
  for (unsigned size = 0; size < REW_NODE_SIZES; size++) REQUIRE(!rew_this_heap.chunks[size]);
}

static void try_on(rew_tree *layered, rew_tree *linked, rew_tree *counted, taker *take, const char *bytes,
                   size_t count) {
  show(layered, texts[0]);
  rew_status status = take(layered, bytes, count);
  if (status != REW_OK) require_term(layered, texts[0]);
  REQUIRE(status == REW_OK || status == REW_TOO_DEEP || (status == REW_BAD_INPUT && *rew_last_fault.message));
  REQUIRE(take(counted, bytes, count) == (status == REW_TOO_DEEP ? REW_OK : status));
  rew_extent extent = {0, 0, 0, 0};
  if (status != REW_BAD_INPUT) {
    require_sound(counted);
    REQUIRE(rew_extent_of(counted, REW_ROOT, &extent) == REW_OK);
  }
  rew_status wanted = extent.nodes > linked->limit ? REW_NO_MEMORY : status == REW_TOO_DEEP ? REW_OK : status;
  REQUIRE(take(linked, bytes, count) == wanted);
  if (wanted != REW_OK) return;
  size_t length = show(linked, texts[1]), stored;
  require_term(counted, texts[1]);
  REQUIRE(rew_tree_encode_into(linked, file, sizeof file, &stored) == REW_OK);
  REQUIRE(rew_tree_parse(linked, texts[1], length) == REW_OK);
  require_term(linked, texts[1]);
  if (status == REW_OK) require_term(layered, texts[1]);
  REQUIRE(rew_tree_decode(layered, file, stored) == status);
  if (status == REW_OK) require_term(layered, texts[1]);
}

static void open_smallest(rew_tree *t, const rew_module *module, uint32_t type, const rew_options *options) {
  REQUIRE(rew_tree_init(t, module->stores[type], type, options) == REW_OK);
  REQUIRE(rew_put_smallest(t, REW_ROOT, type) == REW_OK);
  t->set = true;
}

/* The tree may lack room, and allocation number `failing` fails. */
static void try_starved(rew_tree *t, taker *take, const char *bytes, size_t count, int failing) {
  show(t, texts[0]);
  countdown = failing;
  rew_status status = take(t, bytes, count);
  countdown = 0;
  REQUIRE(status == REW_OK || status == REW_BAD_INPUT || status == REW_NO_MEMORY || status == REW_TOO_DEEP);
  if (status != REW_OK) require_term(t, texts[0]);
  rew_tree_free(t);
}

static void try_on_layouts(uint32_t type, taker *take, const char *bytes, size_t count, int failing) {
  const rew_module *modules[] = {&bfs_module, &linked_module, &rew_this_module};
  rew_options options = {.limit = 4095};
  rew_tree trees[3];
  for (int i = 0; i < 3; i++) open_smallest(&trees[i], modules[i], type, &options);
  try_on(&trees[0], &trees[1], &trees[2], take, bytes, count);
  for (int i = 0; i < 3; i++) rew_tree_free(&trees[i]);
  open_smallest(trees, modules[failing % 3], type, &options);
  try_starved(trees, take, bytes, count, failing / 3);

  /* From malloc, so that the sanitizer sees a write past either. */
  options.buffer = malloc(options.buffer_bytes = 4000), options.scratch = malloc(options.scratch_bytes = 64 * (size_t)failing);
  open_smallest(trees, modules[failing % 2], type, &options);
  try_starved(trees, take, bytes, count, 0);
  free(options.buffer), free(options.scratch);
}

/* An array, or a type with vectors, has only one layout. */
static void try_on_vectors(uint32_t type, taker *take, const char *bytes, size_t count, int failing) {
  rew_tree t;
  size_t length;
  open_smallest(&t, &rew_this_module, type, NULL);
  show(&t, texts[0]);
  rew_status status = take(&t, bytes, count);
  REQUIRE(status == REW_OK || (status == REW_BAD_INPUT && *rew_last_fault.message));
  if (status != REW_OK) require_term(&t, texts[0]);
  REQUIRE(rew_tree_format(&t, texts[0], 1 << 16, &length) == REW_OK);
  require_sound(&t);
  if (length >= 1 << 16) {
    rew_tree_free(&t);
    return;
  }
  require_term(&t, texts[0]);
  REQUIRE(rew_tree_parse(&t, texts[0], length) == REW_OK);
  require_term(&t, texts[0]);
  try_starved(&t, take, bytes, count, failing);
}

static uint32_t chosen_type(const uint8_t *data) { return *data % HOST_SCHEMA->type_count; }

/* `data` has at least its two first bytes. */
static void try_on_tree(taker *take, const uint8_t *data, size_t count) {
  uint32_t type = chosen_type(data);
  if (!rew_this_module.stores[type]) return;
  (bfs_module.stores[type]->counted ? try_on_vectors : try_on_layouts)(type, take, (const char *)data + 2, count - 2, data[1]);
  require_no_nodes();
}

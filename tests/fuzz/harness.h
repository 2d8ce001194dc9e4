/* What must hold of any input, for every tree type: all layouts agree on it, a refusal changes nothing,
   and a term that is taken reads back from its text and from its file as the same term. */
#include "bfs.h"
#include "counted.h"
#include "linked.h"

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

#define TRY_ON(name, take, bytes, count)                                                               \
  do {                                                                                                 \
    bfs_##name layered;                                                                                \
    linked_##name linked;                                                                              \
    counted_##name counted;                                                                            \
    rew_options options = {.limit = 4095};                                                             \
    REQUIRE(bfs_##name##_init(&layered, &options) == REW_OK);                                          \
    REQUIRE(linked_##name##_init(&linked, &options) == REW_OK);                                        \
    REQUIRE(counted_##name##_init(&counted, NULL) == REW_OK);                                          \
    REQUIRE(rew_put_smallest(&layered.rew, REW_ROOT, layered.rew.type) == REW_OK);                     \
    layered.rew.set = true;                                                                            \
    try_on(&layered.rew, &linked.rew, &counted.rew, take, bytes, count);                               \
    counted_##name##_free(&counted);                                                                   \
    bfs_##name##_free(&layered);                                                                       \
    linked_##name##_free(&linked);                                                                     \
  } while (0)

/* A type with vectors has only one layout. */
static void try_on_vectors(taker *take, const char *bytes, size_t count) {
  static const char before[] = "Row([Word(\"before\")])";
  counted_doc doc;
  rew_tree *t = &doc.rew;
  size_t length;
  REQUIRE(counted_doc_init(&doc, NULL) == REW_OK && rew_tree_parse(t, before, sizeof before - 1) == REW_OK);
  rew_status status = take(t, bytes, count);
  REQUIRE(status == REW_OK || (status == REW_BAD_INPUT && *rew_last_fault.message));
  if (status != REW_OK) require_term(t, before);
  REQUIRE(rew_tree_format(t, texts[0], 1 << 16, &length) == REW_OK);
  require_sound(t);
  if (length < 1 << 16) {
    require_term(t, texts[0]);
    REQUIRE(rew_tree_parse(t, texts[0], length) == REW_OK);
    require_term(t, texts[0]);
  }
  counted_doc_free(&doc);
}

static void try_on_every_type(taker *take, const uint8_t *data, size_t count) {
  const char *bytes = (const char *)data;
  TRY_ON(tree, take, bytes, count);
  TRY_ON(list, take, bytes, count);
  TRY_ON(back, take, bytes, count);
  TRY_ON(expr, take, bytes, count);
  TRY_ON(rose, take, bytes, count);
  TRY_ON(hand, take, bytes, count);
  TRY_ON(quad, take, bytes, count);
  TRY_ON(page, take, bytes, count);
  try_on_vectors(take, bytes, count);
  require_no_nodes();
}

/* What must hold of any input, for every tree type: both layouts agree on it, a refusal changes nothing,
   and a term that is taken reads back from its text and from its file as the same term. */
#include "bfs.h"
#include "linked.h"

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), abort()))

typedef rew_status taker(rew_tree *t, const char *bytes, size_t count);

static char texts[3][1 << 16], file[1 << 16];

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

static void try_on(rew_tree *layered, rew_tree *linked, taker *take, const char *bytes, size_t count) {
  show(layered, texts[0]);
  rew_status status = take(layered, bytes, count);
  if (status != REW_OK) require_term(layered, texts[0]);
  REQUIRE(status == REW_OK || status == REW_TOO_DEEP || (status == REW_BAD_INPUT && *rew_last_fault.message));
  REQUIRE(take(linked, bytes, count) == (status == REW_TOO_DEEP ? REW_OK : status));
  if (status == REW_BAD_INPUT) return;
  size_t length = show(linked, texts[1]), stored;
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
    rew_options options = {.limit = 4095};                                                             \
    REQUIRE(bfs_##name##_init(&layered, &options) == REW_OK);                                          \
    REQUIRE(linked_##name##_init(&linked, NULL) == REW_OK);                                            \
    REQUIRE(rew_put_smallest(&layered.rew, REW_ROOT, layered.rew.type) == REW_OK);                     \
    layered.rew.set = true;                                                                            \
    try_on(&layered.rew, &linked.rew, take, bytes, count);                                             \
    bfs_##name##_free(&layered);                                                                       \
    linked_##name##_free(&linked);                                                                     \
  } while (0)

static void try_on_every_type(taker *take, const uint8_t *data, size_t count) {
  const char *bytes = (const char *)data;
  TRY_ON(tree, take, bytes, count);
  TRY_ON(list, take, bytes, count);
  TRY_ON(back, take, bytes, count);
  TRY_ON(expr, take, bytes, count);
  TRY_ON(rose, take, bytes, count);
  TRY_ON(hand, take, bytes, count);
}

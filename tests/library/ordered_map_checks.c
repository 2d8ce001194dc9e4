/* The ordered map from C, for what needs very many calls or a failing allocator. */
static long allocations_left = -1; /* the allocation that finds it at 0 fails */
#define REW_ALLOCATION_FAILS() (allocations_left >= 0 && allocations_left-- == 0)

#include "spec.c"

#include "check.h"

/* The height of a subtree, which must be an AVL tree. Its keys, below 64, come off `keys` in order. */
static int height_at(const spec_map *t, rew_pos at, uint64_t *keys) {
  if (spec_map_kind_at(t, at) == spec_Tip) return 0;
  int left = height_at(t, spec_map_Bin_left(t, at), keys);
  int64_t key = spec_map_Bin_key(t, at);
  CHECK(*keys && key == __builtin_ctzll(*keys) && spec_map_Bin_value(t, at) == -key);
  *keys &= *keys - 1;
  int right = height_at(t, spec_map_Bin_right(t, at), keys), height = 1 + (left > right ? left : right);
  CHECK(abs(left - right) <= 1 && spec_map_Bin_height(t, at) == height);
  return height;
}

static void holds(const spec_map *t, uint64_t keys) {
  height_at(t, REW_ROOT, &keys);
  CHECK(!keys && !t->partial);
}

/* Each order is inserted, and then removed in the same order. */
static void every_order_of_eight_keys(void) {
  spec_map t;
  OK(spec_map_init(&t, NULL));
  for (int number = 0; number < 40320; number++) {
    int order[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    uint64_t keys = 0;
    for (int i = 0, digits = number; i < 8; digits /= 8 - i, i++) {
      int *chosen = &order[i + digits % (8 - i)], key = *chosen;
      *chosen = order[i];
      order[i] = key;
      OK(spec_insert(&t, key, -key));
      holds(&t, keys |= 1u << key);
    }
    CHECK(keys == 255);
    for (int i = 0; i < 8; i++) {
      OK(spec_remove(&t, order[i]));
      holds(&t, keys ^= 1u << order[i]);
    }
  }
  spec_map_free(&t);
}

typedef rew_status change(spec_map *t, int64_t key);

static rew_status insert(spec_map *t, int64_t key) { return spec_insert(t, key, -key); }
static rew_status rebuild(spec_map *t, int64_t key) { return (void)key, spec_rebuild(t); }
static int64_t same_value(int64_t value, void *data) { return (void)data, value; }

/* Fails each allocation of a change in turn, on a map without spare room, and counts the faults. */
static int faults_of(change *apply, spec_map *t, int64_t key) {
  spec_map before;
  OK(spec_map_init(&before, NULL));
  OK(spec_map_copy(&before, t));
  OK(spec_map_values(&before, same_value, NULL)); /* so that it shares no counted node */
  for (int faults = 0;; faults++) {
    OK(spec_map_shrink(t));
    allocations_left = faults;
    rew_status status = apply(t, key);
    allocations_left = -1;
    if (status == REW_OK) return spec_map_free(&before), faults;
    bool same;
    FAILS(status, REW_NO_MEMORY);
    OK(spec_map_equal(t, &before, &same));
    CHECK(same && !t->partial);
  }
}

static int faults_in_a_random_walk(bool rebuilding) {
  spec_map t;
  OK(spec_map_init(&t, NULL));
  uint64_t keys = 0, state = 1;
  int faults = 0;
  for (int step = 0; step < 1500; step++) {
    int64_t key = (int64_t)((state = state * 6364136223846793005u + 1442695040888963407u) >> 58);
    int own = faults_of(keys >> key & 1 ? spec_remove : insert, &t, key);
    holds(&t, keys ^= (uint64_t)1 << key);
    if (rebuilding) own = step % 50 ? 0 : faults_of(rebuild, &t, 0);
    faults += own;
  }
  spec_map_free(&t);
  return faults;
}

static void a_failed_insert_or_remove_changes_nothing(void) { CHECK(faults_in_a_random_walk(false) > 0); }
static void a_failed_rebuild_changes_nothing(void) { CHECK(faults_in_a_random_walk(true) > 0); }

MAIN(CASE(every_order_of_eight_keys), CASE(a_failed_insert_or_remove_changes_nothing),
     CASE(a_failed_rebuild_changes_nothing))

/* The B+ tree from C, with strings as keys, where the sanitizers and the heap's census can see it. */
#define REW_ALLOCATION_FAILS() (--countdown == 0)
static long countdown;

#include "spec.c"

#include "check.h"

enum { KEYS = 6000 };

static size_t spelled(char *text, int n) { return (size_t)sprintf(text, "%x", n * 7919 % KEYS); }

static rew_status changed(spec_map *t, int n, bool adds) {
  char key[16];
  size_t length = spelled(key, n);
  return adds ? spec_insert(t, key, length, n) : spec_remove(t, key, length);
}

/* It has the keys from `first` to `end`, and no others. */
static void holds(const spec_map *t, int first, int end) {
  char key[16];
  int64_t found;
  OK(spec_size(t, &found));
  CHECK(found == end - first);
  for (int n = 0; n < KEYS; n++) {
    size_t length = spelled(key, n);
    OK(spec_get(t, key, length, -1, &found));
    CHECK(found == (first <= n && n < end ? n : -1));
  }
}

static void snapshots_outlive_their_map(void) {
  spec_map t, half;
  OK(spec_map_init(&t, NULL));
  OK(spec_map_init(&half, NULL));
  for (int n = 0; n < KEYS; n++) {
    if (n == KEYS / 2) OK(spec_map_copy(&half, &t));
    OK(changed(&t, n, true));
  }
  for (int n = 0; n < KEYS; n++) {
    if (n % 1000 == 0) holds(&t, n, KEYS);
    OK(changed(&t, n, false));
  }
  HOLDS(map, &t, "Tip");
  spec_map_free(&t);
  holds(&half, 0, KEYS / 2);
  spec_map_free(&half);
}

/* These failures know no reserve, so they may leave the map partial. But they lose no node, and spare its copy. */
static void any_allocation_may_fail(void) {
  spec_map t, before;
  int faults = 0;
  OK(spec_map_init(&t, NULL));
  OK(spec_map_init(&before, NULL));
  for (int n = 0; n < 2 * KEYS; n++) {
    OK(spec_map_copy(&before, &t));
    for (long nth = 1; countdown = nth, changed(&t, n % KEYS, n < KEYS) != REW_OK; nth++, faults++) {
      countdown = 0;
      OK(spec_map_copy(&t, &before));
    }
    countdown = 0;
    if (n == KEYS - 1) holds(&t, 0, KEYS);
  }
  CHECK(faults > KEYS);
  holds(&t, 0, 0);
  spec_map_free(&t);
  spec_map_free(&before);
}

MAIN(CASE(snapshots_outlive_their_map), CASE(any_allocation_may_fail))

/* Runs kernels on trees given slot by slot, and prints the slots that are live afterwards.

   It follows the stores and the table `kernels`. Each line of input is a kernel's index, a limit, the
   place, a count and that many slots and tags. A node's fields are derived from the slot that it began in. */
#include <inttypes.h>

static uint64_t next(void) {
  uint64_t number;
  if (scanf("%" SCNu64, &number) != 1) exit(0);
  return number;
}

static uint64_t field(uint64_t origin, uint32_t plane) { return plane ? (origin + plane) * 0x9e3779b97f4a7c15u : origin; }

static void show(const rew_tree *t, uint64_t first, uint64_t count) {
  for (uint64_t slot = first; slot < first + count; slot++) {
    unsigned tag = rew_slot_tag(t->store, t, slot);
    uint64_t origin = 0;
    for (uint32_t i = 0; tag && i < t->store->plane_count; i++) {
      const rew_plane *plane = &t->store->planes[i];
      if (i == 0) memcpy(&origin, rew_slot_field(t, plane, slot), 8);
      uint64_t expected = field(origin, i);
      if (memcmp(&expected, rew_slot_field(t, plane, slot), plane->bytes)) abort();
    }
    if (tag) printf(" %" PRIu64 ":%u:%" PRIu64, slot, tag, origin);
  }
}

int main(void) {
  for (;;) {
    uint64_t index = next();
    rew_tree t;
    memset(&t, 0, sizeof t);
    t.store = kernels[index].store;
    t.limit = next();
    rew_pos p = next();
    if (rew_bfs_room(t.store, &t, p, 0) != REW_OK) abort();
    for (uint64_t count = next(); count; count--) {
      uint64_t slot = next();
      if (rew_bfs_layout.put(&t, slot, (unsigned)next(), &slot) != REW_OK) abort();
      for (uint32_t i = 0; i < t.store->plane_count; i++) {
        uint64_t value = field(slot, i);
        memcpy(rew_slot_field(&t, &t.store->planes[i], slot), &value, t.store->planes[i].bytes);
      }
    }
    printf("%s", rew_status_text(kernels[index].run(&t, p)));
    /* Not a walk from the root, which would miss whatever was left behind under a dead slot. */
    for (uint64_t at = 0, n; t.slots && (n = rew_bfs_next_run(&t, &at, t.slots)); at += n) show(&t, at, n);
    printf("\n");
    rew_bfs_layout.close(&t);
  }
}

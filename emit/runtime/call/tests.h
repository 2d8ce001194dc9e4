/* The tests of a match that is too large to be code: an array of words, with a row for each test. */
#ifndef REW_TESTS_H
#define REW_TESTS_H

#include "base/store.h"

/* A state is where a row starts, or else a number past the last, times REW_TEST_PLACES. Added to that is the
   place to look at, so that the node can be fetched while the row is: a child of a node that an earlier test has
   looked at, as the arity times that node's number, plus the child's. */
#define REW_TEST_PLACES 4096

/* The words of a row. It gives its node a NUMBER. It reads the field of so many BYTES in the plane at OFFSET, or
   without them the tag. Then come the NEXT states: one for each of COUNT values from LEAST on, and one for all
   others. */
enum { REW_TEST_NUMBER, REW_TEST_BYTES, REW_TEST_OFFSET, REW_TEST_LEAST, REW_TEST_COUNT, REW_TEST_NEXT };

REW_HOT uint64_t rew_tested_field(const rew_tree *t, uint64_t slot, uint32_t bytes, uint32_t offset) {
  if (bytes == 8) {
    uint64_t word;
    memcpy(&word, t->data + t->stride * offset + 8 * (slot + 1), sizeof word);
    return word;
  }
  if (bytes == 4) return REW_PLANE(t, uint32_t, offset)[slot];
  return bytes == 2 ? REW_PLANE(t, uint16_t, offset)[slot] : REW_PLANE(t, uint8_t, offset)[slot];
}

/* Gives how far past the last row it ends. `children` has the place of the subject, and gains that of the first
   child of each node that is looked at. */
REW_HOT uint32_t rew_follow_tests(const rew_store *store, const rew_tree *tree, const uint32_t *rows,
                                  uint32_t length, rew_pos *children, uint32_t state) {
  const rew_tree t[1] = {*tree};
  while (state < length * REW_TEST_PLACES) {
    const uint32_t *row = rows + state / REW_TEST_PLACES, place = state % REW_TEST_PLACES;
    uint64_t slot = rew_slot(store, t, children[place / store->arity] + place % store->arity);
    children[row[REW_TEST_NUMBER]] = rew_slot_child(store, slot, 0);
    uint64_t value = row[REW_TEST_BYTES] ? rew_tested_field(t, slot, row[REW_TEST_BYTES], row[REW_TEST_OFFSET])
                                         : rew_slot_tag(store, t, slot);
    uint64_t index = value - row[REW_TEST_LEAST], count = row[REW_TEST_COUNT];
    state = row[REW_TEST_NEXT + (index < count ? index : count)];
  }
  return state / REW_TEST_PLACES - length;
}

#endif

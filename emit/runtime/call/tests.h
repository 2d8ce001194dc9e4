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

REW_HOT uint64_t rew_tested_field(const char *field, uint32_t bytes) {
  rew_scalar value = {0};
  rew_copy_scalar(&value, field, bytes);
  return bytes == 8 ? value.u64 : bytes == 4 ? value.u32 : bytes == 2 ? value.u16 : value.u8;
}

/* What a row reads at a place, and where the first child of the node there is. */
REW_HOT uint64_t rew_tested(const rew_store *store, const rew_tree *t, const uint32_t *row, rew_pos first,
                            uint32_t child, rew_pos *below) {
  uint32_t bytes = row[REW_TEST_BYTES], offset = row[REW_TEST_OFFSET];
  if (store->counted) {
    rew_link link = *rew_link_address(first + sizeof(rew_word) * child);
    *below = (uintptr_t)link + sizeof(rew_word);
    return bytes ? rew_tested_field((const char *)link + offset, bytes) : rew_tag(link);
  }
  uint64_t slot = rew_slot(store, t, first + child);
  *below = rew_slot_child(store, slot, 0);
  return bytes ? rew_tested_field(t->data + t->stride * offset + bytes * (slot + 1), bytes) : rew_slot_tag(store, t, slot);
}

/* Gives how far past the last row it ends. `children` has the place of the subject, and gains that of the first
   child of each node that is looked at. */
REW_HOT uint32_t rew_follow_tests(const rew_store *store, const rew_tree *tree, const uint32_t *rows,
                                  uint32_t length, rew_pos *children, uint32_t state) {
  const rew_tree t[1] = {*tree};
  while (state < length * REW_TEST_PLACES) {
    const uint32_t *row = rows + state / REW_TEST_PLACES, place = state % REW_TEST_PLACES;
    rew_pos first = children[place / store->arity];
    uint64_t value = rew_tested(store, t, row, first, place % store->arity, &children[row[REW_TEST_NUMBER]]);
    uint64_t index = value - row[REW_TEST_LEAST], count = row[REW_TEST_COUNT];
    state = row[REW_TEST_NEXT + (index < count ? index : count)];
  }
  return state / REW_TEST_PLACES - length;
}

#endif

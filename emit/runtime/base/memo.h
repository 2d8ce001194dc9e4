/* A hash table from words to words, for the walks that must not do a shared node twice. */
#ifndef REW_MEMO_H
#define REW_MEMO_H

#include "base/memory.h"

typedef struct rew_entry {
  uint64_t key, value; /* no key is 0 */
} rew_entry;

typedef struct rew_memo {
  const rew_tree *owner;
  rew_entry *entries;
  size_t used, room; /* `room` is 0 or a power of two */
} rew_memo;

/* It allocates nothing until it gets an entry. */
REW_INLINE rew_memo rew_empty_memo(const rew_tree *owner) {
  rew_memo memo = {owner, NULL, 0, 0};
  return memo;
}

REW_INLINE void rew_memo_close(rew_memo *memo) {
  if (!memo->room) return;
  rew_charge(memo->owner, -rew_amount(memo->room * sizeof(rew_entry)), 0);
  rew_give_block(memo->owner, memo->entries);
}

/* The entry of a key, or the empty one where it belongs. */
REW_HOT rew_entry *rew_memo_probe(const rew_memo *memo, uint64_t key) {
  uint64_t mixed = key * UINT64_C(0x9e3779b97f4a7c15);
  size_t at = (size_t)(mixed ^ mixed >> 32);
  while (memo->entries[at &= memo->room - 1].key && memo->entries[at].key != key) at++;
  return &memo->entries[at];
}

REW_INLINE rew_entry *rew_memo_find(const rew_memo *memo, uint64_t key) {
  rew_entry *entry = memo->room ? rew_memo_probe(memo, key) : NULL;
  return entry && entry->key ? entry : NULL;
}

REW_INLINE bool rew_memo_is_full(const rew_memo *memo) { return 2 * memo->used >= memo->room; }

/* Moves to a table with room for as many entries again. It also mends one whose entries have been cleared. */
REW_COLD rew_status rew_memo_rehash(rew_memo *memo) {
  rew_memo larger = {memo->owner, NULL, memo->used, 16};
  while (larger.room < 4 * memo->used) larger.room *= 2;
  if (!(larger.entries = (rew_entry *)rew_take_block(memo->owner, larger.room * sizeof(rew_entry)))) {
    return REW_NO_MEMORY;
  }
  memset(larger.entries, 0, larger.room * sizeof(rew_entry));
  for (size_t i = 0; i < memo->room; i++) {
    if (memo->entries[i].key) *rew_memo_probe(&larger, memo->entries[i].key) = memo->entries[i];
  }
  rew_memo_close(memo);
  *memo = larger;
  return REW_OK;
}

/* For a key that it does not have. Earlier entries may move. */
REW_INLINE rew_status rew_memo_add(rew_memo *memo, uint64_t key, uint64_t value) {
  if (rew_memo_is_full(memo)) REW_TRY(rew_memo_rehash(memo));
  rew_entry entry = {key, value};
  *rew_memo_probe(memo, key) = entry;
  memo->used++;
  return REW_OK;
}

#endif

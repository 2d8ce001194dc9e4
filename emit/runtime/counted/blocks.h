/* The memory of vectors. A small one is a node of the heap, and a large one a block from malloc.

   To make a small vector may use up a node that rew_restock has promised, so vectors are made first. */
#ifndef REW_BLOCKS_H
#define REW_BLOCKS_H

#include "counted/cache.h"

#ifdef REW_TINY
#define REW_SMALL_VECTOR_BYTES 96
#else
#define REW_SMALL_VECTOR_BYTES 8192
#endif

/* How many large ones this module has made and not freed, for whoever checks that none is lost. */
REW_STATE size_t rew_large_vectors;

/* What a vector takes with room for so many, or SIZE_MAX. */
REW_HOT size_t rew_vector_bytes(size_t capacity, unsigned links, unsigned bytes) {
  size_t all;
  if (__builtin_mul_overflow(capacity, rew_element_bytes(links, bytes), &all) || (all | capacity) > PTRDIFF_MAX / 2) {
    return SIZE_MAX;
  }
  return sizeof(rew_vector) + all;
}

/* Makes an empty vector of a block that has `room` bytes. */
REW_HOT rew_link rew_head_vector(rew_link block, size_t room, unsigned size, unsigned links, unsigned bytes) {
  rew_vector *vector = REW_VECTOR(rew_head(block, REW_VECTOR_TAG, 0, 0));
  size_t each = rew_element_bytes(links, bytes);
  vector->length = 0;
  vector->capacity = each ? (room - sizeof *vector) / each : PTRDIFF_MAX / 2;
  vector->bytes = bytes;
  vector->links = links & 0x1ffffff;
  vector->size = size & 0x7f;
  return block;
}

/* Gives a large block, or NULL, a greater size. A failure leaves it as it was. */
REW_OUTLINE rew_status rew_grow_block(const rew_tree *owner, rew_link *block, size_t room) {
  if (room == SIZE_MAX || REW_ALLOCATION_FAILS()) return REW_NO_MEMORY;
  int64_t more = rew_amount(room - (*block ? rew_node_bytes(*block) : 0));
  bool fresh = !*block;
  REW_TRY(rew_charge(owner, more, 0));
  void *grown = rew_realloc(*block, room);
  if (!grown) return rew_charge(owner, -more, 0), REW_NO_MEMORY;
  if (fresh) rew_atomic_add(&rew_large_vectors, 1, __ATOMIC_RELAXED);
  if (room >= 2 * REW_HUGE_PAGE) rew_advise_huge(grown, room);
  *block = (rew_link)grown;
  return REW_OK;
}

/* Frees a large vector, whatever its children are. */
REW_OUTLINE void rew_free_vector(rew_link vector) {
  rew_charge(NULL, -rew_amount(rew_node_bytes(vector)), 0);
  rew_atomic_sub(&rew_large_vectors, 1, __ATOMIC_RELAXED);
  rew_free(vector);
}

/* The link to the first block on offer that has so much room, or to the NULL after the last. */
REW_HOT rew_link *rew_offer_for(rew_cache *cache, size_t room) {
  rew_link *offer = &cache->offer;
  while (*offer && rew_node_bytes(*offer) < room) offer = &rew_vector_links(*offer)->link;
  return offer;
}

REW_HOT rew_link rew_take_offer(rew_cache *cache, size_t room) {
  rew_link *offer = rew_offer_for(cache, room), block = *offer;
  if (block) *offer = rew_vector_links(block)->link;
  return block;
}

REW_OUTLINE rew_status rew_vector_new_apart(rew_cache *cache, const rew_tree *owner, size_t room, unsigned links,
                                            unsigned bytes, rew_link *made) {
  rew_link block = NULL;
  unsigned size = 0;
  if (room <= REW_SMALL_VECTOR_BYTES) {
    REW_TRY(rew_restock(cache, owner, size = rew_size_for((room + 7) / 8), 1));
    block = rew_new(cache, 0, 0, size);
    room = 8 * rew_node_words(size);
  } else if ((block = rew_take_offer(cache, room))) {
    room = rew_node_bytes(block);
  } else {
    REW_TRY(rew_grow_block(owner, &block, room));
  }
  *made = rew_head_vector(block, room, size, links, bytes);
  return REW_OK;
}

/* Makes a vector with one owner, no elements and room for at least `capacity`. A failure leaves `made` alone. */
REW_INLINE rew_status rew_vector_new(rew_cache *cache, const rew_tree *owner, size_t capacity, unsigned links,
                                     unsigned bytes, rew_link *made) {
  size_t room = rew_vector_bytes(capacity, links, bytes);
  unsigned size = room <= REW_SMALL_VECTOR_BYTES ? rew_size_for((room + 7) / 8) : 0;
  if (!size || !cache->free[size]) return rew_vector_new_apart(cache, owner, room, links, bytes, made);
  *made = rew_head_vector(rew_new(cache, 0, 0, size), 8 * rew_node_words(size), size, links, bytes);
  return REW_OK;
}

/* Makes a vector with the elements of another, whose children get no more owners, and room for `capacity`. */
REW_OUTLINE rew_status rew_vector_like(rew_cache *cache, const rew_tree *owner, rew_link old, size_t capacity,
                                       rew_link *made) {
  size_t length = rew_vector_length(old);
  unsigned links = REW_VECTOR(old)->links, bytes = REW_VECTOR(old)->bytes;
  REW_TRY(rew_vector_new(cache, owner, capacity > length ? capacity : length, links, bytes, made));
  if (links) memcpy(rew_vector_links(*made), rew_vector_links(old), length * links * sizeof(rew_word));
  memcpy(rew_vector_data(*made, links), rew_vector_data(old, links), length * bytes);
  REW_VECTOR(*made)->length = length;
  return REW_OK;
}

#endif

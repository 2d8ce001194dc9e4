/* Room in vectors: to grow one at its place, and to use a dead one's block again. */
#ifndef REW_VECTORS_H
#define REW_VECTORS_H

#include "counted/counts.h"

#define REW_SPARE_VECTOR_BYTES (REW_SMALL_VECTOR_BYTES / 16)

/* Frees a vector whose children have other owners now. */
REW_HOT void rew_release_vector(rew_cache *cache, rew_link vector) {
  unsigned size = REW_VECTOR(vector)->size;
  if (size) rew_release(cache, vector, size);
  if (!size) rew_free_vector(vector);
}

/* Moves the elements of the caller's own vector to a larger block. */
REW_OUTLINE rew_status rew_grow_vector(rew_cache *cache, const rew_tree *owner, rew_link *place, size_t capacity) {
  rew_vector old = *REW_VECTOR(*place);
  size_t room = rew_vector_bytes(capacity, old.links, old.bytes);
  rew_link vector = *place;
  if (old.size || *rew_offer_for(cache, room)) {
    REW_TRY(rew_vector_like(cache, owner, vector, capacity, place));
    rew_release_vector(cache, vector);
    return REW_OK;
  }
  REW_TRY(rew_grow_block(owner, place, room));
  const char *data = rew_vector_data(*place, old.links);
  REW_VECTOR(*place)->capacity = capacity;
  if (old.links) memmove(rew_vector_data(*place, old.links), data, (size_t)old.length * old.bytes);
  return REW_OK;
}

REW_OUTLINE rew_status rew_vector_reserve_apart(rew_cache *cache, const rew_tree *owner, rew_link *place,
                                                size_t capacity, unsigned links, unsigned bytes) {
  if (!*place) return rew_vector_new(cache, owner, capacity, links, bytes, place);
  if (!rew_take_back(*place)) return rew_copy_vector(cache, owner, place, capacity);
  size_t room = (size_t)REW_VECTOR(*place)->capacity, doubled = room < 2 ? 4 : 2 * room;
  return capacity <= room ? REW_OK : rew_grow_vector(cache, owner, place, capacity > doubled ? capacity : doubled);
}

/* Makes the vector at a place the caller's own, with room for at least `capacity` and its length. It may be NULL,
   shared, published or immortal. One that is outgrown doubles. The term stays the same, even if this fails. */
REW_HOT rew_status rew_vector_reserve(rew_cache *cache, const rew_tree *owner, rew_link *place, size_t capacity,
                                      unsigned links, unsigned bytes) {
  rew_link apart = *place; /* so that a place which is a local variable can stay in a register */
  if (REW_LIKELY(apart && rew_is_own(apart) && capacity <= REW_VECTOR(apart)->capacity)) return REW_OK;
  rew_status status = rew_vector_reserve_apart(cache, owner, &apart, capacity, links, bytes);
  *place = apart;
  return status;
}

/* Moves the elements of the caller's own vector to a smaller block, if one can be had. */
REW_OUTLINE rew_link rew_shrunk_vector(rew_cache *cache, const rew_tree *owner, rew_link vector) {
  rew_link smaller = NULL;
  if (rew_vector_like(cache, owner, vector, 2 * rew_vector_length(vector), &smaller) != REW_OK) {
    return rew_fault_pending = false, vector;
  }
  rew_release_vector(cache, vector);
  return smaller;
}

/* Gives back most of the room of a vector that has lost most of its elements. A caller that offers its blocks is
   to have them back whole. */
REW_HOT void rew_trim_vector(rew_cache *cache, const rew_tree *owner, rew_link *place, unsigned element_bytes) {
  size_t spare = (size_t)(REW_VECTOR(*place)->capacity - REW_VECTOR(*place)->length);
  if (spare * element_bytes > REW_SPARE_VECTOR_BYTES && spare / 7 > REW_VECTOR(*place)->length && !cache->offered) {
    *place = rew_shrunk_vector(cache, owner, *place);
  }
}

/* Frees the blocks that are on offer, and that nothing has taken. */
REW_INLINE void rew_withdraw_offer(rew_cache *cache) {
  cache->offered = false;
  while (cache->offer) rew_free_vector(rew_take_offer(cache, 0));
}

/* Drops a link to any vector, or NULL. If that would free a large block without children, the thread's next large
   vector that fits takes the block instead, at no charge. Whoever makes an offer must withdraw it. */
REW_OUTLINE void rew_offer_vector(rew_cache *cache, rew_link vector) {
  if (!vector || REW_VECTOR(vector)->size || rew_child_count(vector) || !rew_take_back(vector)) {
    rew_drop(cache, vector);
    return;
  }
  rew_vector_links(vector)->link = cache->offer;
  cache->offer = vector;
  cache->offered = true;
}

#endif

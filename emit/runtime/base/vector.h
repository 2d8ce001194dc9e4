/* A vector: the counted node of an array without a bound. Its link is NULL or a node if it is empty.

   After the heading come the links of as many elements as it has room for, and then their plain bytes. Only those
   of the first `length` elements mean anything. */
#ifndef REW_VECTOR_H
#define REW_VECTOR_H

#include "base/node.h"

/* Its heading has this tag, no children and the size 0, which no other node has. */
#define REW_VECTOR_TAG 1

typedef struct rew_vector {
  struct rew_node heading;
  uint64_t length, capacity;
  uint32_t bytes; /* of each element */
  uint16_t links; /* of each element */
  uint16_t size;  /* as rew_node_words takes it, or 0 if the block is too large for the heap's chunks */
} rew_vector;

#define REW_VECTOR(link) ((rew_vector *)(void *)(link))

REW_HOT bool rew_is_vector(rew_link node) { return !node->size; }

REW_HOT size_t rew_vector_length(rew_link link) { return link ? (size_t)REW_VECTOR(link)->length : 0; }

/* These two give an address that is never read if the link is NULL. `links` is how many each element has. */
REW_HOT rew_word *rew_vector_links(rew_link link) { return (rew_word *)((uintptr_t)link + sizeof(rew_vector)); }

REW_HOT char *rew_vector_data(rew_link link, size_t links) {
  size_t before = links && link ? (size_t)REW_VECTOR(link)->capacity * links : 0;
  return (char *)((uintptr_t)rew_vector_links(link) + before * sizeof(rew_word));
}

#endif

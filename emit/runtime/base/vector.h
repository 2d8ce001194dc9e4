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
  uint32_t bytes;      /* of each element */
  unsigned links : 25; /* of each element */
  unsigned size : 7;   /* as rew_node_words takes it, or 0 if the block is too large for the heap's chunks */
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

/* The children of any node. A vector's are those of its elements. */
REW_HOT size_t rew_child_count(rew_link node) {
  return REW_LIKELY(!rew_is_vector(node)) ? node->children : rew_vector_length(node) * REW_VECTOR(node)->links;
}

REW_HOT rew_link *rew_child_link(rew_link node, size_t child) {
  return REW_LIKELY(!rew_is_vector(node)) ? &REW_CHILD(node, child) : &rew_vector_links(node)[child].link;
}

REW_HOT size_t rew_element_bytes(unsigned links, unsigned bytes) { return links * sizeof(rew_word) + bytes; }

/* What any node takes. */
REW_INLINE size_t rew_node_bytes(rew_link node) {
  const rew_vector *vector = REW_VECTOR(node);
  unsigned size = rew_is_vector(node) ? vector->size : node->size;
  if (size) return sizeof(rew_word) * rew_node_words(size);
  return sizeof *vector + (size_t)vector->capacity * rew_element_bytes(vector->links, vector->bytes);
}

#endif

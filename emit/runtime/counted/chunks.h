/* The memory of counted nodes: aligned chunks, each cut into nodes of one size.

   Every module has its own copy of the runtime, and so its own heap, and any of them may free another's nodes.
   So a node finds its chunk by its address, and the chunk names its heap. A chunk whose nodes have all come
   back serves any size next, or goes back to the system. */
#ifndef REW_CHUNKS_H
#define REW_CHUNKS_H

#include "base/memory.h"

#define REW_CHUNK_BYTES REW_HUGE_PAGE
#define REW_CHUNK_HEADING 64
#define REW_SPARE_CHUNKS 16

typedef struct rew_chunk {
  struct rew_heap *heap;
  struct rew_chunk *next, **at; /* among those that have a node to give; `at` is what points here, or NULL */
  rew_link free;
  uint32_t size, cut;           /* the bytes from `cut` on have never been given out */
  uint32_t given;               /* how many of its nodes are in use, or in some thread's cache */
} rew_chunk;

typedef struct rew_heap {
  size_t locked;
  rew_chunk *giving[REW_NODE_SIZES];
  size_t chunks[REW_NODE_SIZES];
  rew_chunk *spare;
  size_t spares;
  bool ended; /* its module is gone, so it keeps no spares */
} rew_heap;

REW_STATE rew_heap rew_static_heap;
REW_STATE rew_heap *rew_chosen_heap;

/* Nodes may outlive a module that is unloaded, so their heap is not among its variables if it can be helped. */
REW_OUTLINE rew_heap *rew_lasting_heap(void) {
  rew_heap *chosen = __atomic_load_n(&rew_chosen_heap, __ATOMIC_ACQUIRE), *fresh = NULL;
  if (chosen) return chosen;
#ifdef REW_MAP_FLAGS
  fresh = (rew_heap *)(void *)rew_map(sizeof *fresh, false);
#endif
  if (!fresh) fresh = &rew_static_heap;
  bool first = __atomic_compare_exchange_n(&rew_chosen_heap, &chosen, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return first ? fresh : chosen;
}

/* A host of many modules defines REW_HOST_HEAP, to have them all take their nodes from one heap. */
#ifdef REW_HOST_HEAP
#define rew_this_heap rew_static_heap
#else
#define rew_this_heap (*rew_lasting_heap())
#define REW_HOST_HEAP (&rew_this_heap)
#endif

/* The address sanitizer is told of all but the first word of a free node. */
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define REW_FORBID(node, words) ASAN_POISON_MEMORY_REGION((node) + 1, 8 * ((words) - 1))
#define REW_ALLOW(node, words) ASAN_UNPOISON_MEMORY_REGION(node, 8 * (words))
#else
#define REW_FORBID(node, words) (void)0
#define REW_ALLOW(node, words) (void)0
#endif

/* A huge page would make the first chunk of a size resident for a single node. */
REW_COLD rew_chunk *rew_map_chunk(bool huge) {
#ifdef REW_MAP_FLAGS
  char *pages = rew_map(REW_CHUNK_BYTES, huge);
  if ((uintptr_t)pages % REW_CHUNK_BYTES == 0) return (rew_chunk *)(void *)pages;
  munmap(pages, REW_CHUNK_BYTES);
  if (!(pages = rew_map(2 * REW_CHUNK_BYTES, huge))) return NULL;
  size_t after = (uintptr_t)pages % REW_CHUNK_BYTES, before = REW_CHUNK_BYTES - after;
  munmap(pages, before);
  if (after) munmap(pages + before + REW_CHUNK_BYTES, after);
  return (rew_chunk *)(void *)(pages + before);
#else
  return (void)huge, (rew_chunk *)aligned_alloc(REW_CHUNK_BYTES, REW_CHUNK_BYTES);
#endif
}

/* Keeps at most so many spare chunks. The heap is locked. */
REW_COLD void rew_trim_heap(rew_heap *heap, size_t spares) {
  for (; heap->spares > spares; heap->spares--) {
    rew_chunk *chunk = heap->spare;
    heap->spare = chunk->next;
#ifdef REW_MAP_FLAGS
    rew_unmap((char *)chunk, REW_CHUNK_BYTES);
#else
    free(chunk);
#endif
  }
}

REW_INLINE void rew_list_chunk(rew_chunk *chunk) {
  chunk->at = &chunk->heap->giving[chunk->size];
  if ((chunk->next = *chunk->at)) chunk->next->at = &chunk->next;
  *chunk->at = chunk;
}

REW_INLINE void rew_unlist_chunk(rew_chunk *chunk) {
  if ((*chunk->at = chunk->next)) chunk->next->at = chunk->at;
  chunk->at = NULL;
}

REW_COLD rew_chunk *rew_open_chunk(rew_heap *heap, unsigned size) {
  rew_chunk *chunk = heap->spare, fresh = {heap, NULL, NULL, NULL, size, REW_CHUNK_HEADING, 0};
  if (chunk) {
    heap->spare = chunk->next;
    heap->spares--;
  } else if (!(chunk = rew_map_chunk(heap->chunks[size] > 0))) {
    return NULL;
  }
  *chunk = fresh;
  heap->chunks[size]++;
  rew_list_chunk(chunk);
  return chunk;
}

REW_COLD void rew_close_chunk(rew_chunk *chunk) {
  rew_heap *heap = chunk->heap;
  REW_ALLOW(chunk, chunk->cut / 8);
  rew_unlist_chunk(chunk);
  heap->chunks[chunk->size]--;
  chunk->next = heap->spare;
  heap->spare = chunk;
  heap->spares++;
  rew_trim_heap(heap, heap->ended ? 0 : REW_SPARE_CHUNKS);
}

/* Puts up to `count` nodes before a list, new ones in the order of memory, and says how many. */
REW_OUTLINE size_t rew_take_nodes(unsigned size, size_t count, rew_link *list) {
  rew_heap *heap = REW_HOST_HEAP;
  size_t bytes = 8 * rew_node_words(size), left = count;
  rew_link rest = *list, *end = list;
  rew_lock(&heap->locked);
  while (left) {
    rew_chunk *chunk = heap->giving[size] ? heap->giving[size] : rew_open_chunk(heap, size);
    if (!chunk) break;
    size_t wanted = left, cut = chunk->cut;
    rew_link node = chunk->free;
    for (*end = node; left && node; left--, node = *end) end = &node->next_free;
    chunk->free = node;
    for (; left && cut + bytes <= REW_CHUNK_BYTES; left--, cut += bytes, end = &node->next_free) {
      *end = node = (rew_link)(void *)((char *)chunk + cut);
    }
    chunk->cut = (uint32_t)cut;
    chunk->given += (uint32_t)(wanted - left);
    if (!chunk->free && cut + bytes > REW_CHUNK_BYTES) rew_unlist_chunk(chunk);
  }
  rew_unlock(&heap->locked);
  *end = rest;
  return count - left;
}

REW_INLINE rew_chunk *rew_chunk_of(rew_link node) {
  return (rew_chunk *)((uintptr_t)node / REW_CHUNK_BYTES * REW_CHUNK_BYTES);
}

/* Gives a list of nodes back to their chunks, a run of neighbours at a time, and says how many there were. */
REW_OUTLINE size_t rew_give_nodes(rew_link first) {
  size_t total = 0;
  rew_heap *locked = NULL;
  while (first) {
    rew_chunk *chunk = rew_chunk_of(first);
    rew_link last = first, rest;
    uint32_t count = 1;
    for (; rew_chunk_of(rest = last->next_free) == chunk; count++) last = rest;
    if (chunk->heap != locked) {
      if (locked) rew_unlock(&locked->locked);
      rew_lock(&(locked = chunk->heap)->locked);
    }
    last->next_free = chunk->free;
    chunk->free = first;
    if (!chunk->at) rew_list_chunk(chunk);
    if (!(chunk->given -= count)) rew_close_chunk(chunk);
    total += count;
    first = rest;
  }
  if (locked) rew_unlock(&locked->locked);
  return total;
}

#endif

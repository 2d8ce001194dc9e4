/* The memory of counted nodes: aligned chunks, each cut into nodes of one size.

   Every module has its own copy of the runtime, and so its own heap, and any of them may free another's nodes.
   So a node finds its chunk by its address, and the chunk names its heap. A chunk whose nodes have all come
   back serves any size next, or goes back to the system.

   Free nodes are marked in a bitmap and not listed, so they are given out in the order of memory however they came
   back. Lists would shuffle them, until each step down a new term was a cache miss. */
#ifndef REW_CHUNKS_H
#define REW_CHUNKS_H

#include "base/memory.h"

#define REW_SPARE_CHUNKS 16
#define REW_RESERVED_CHUNKS 4

typedef struct rew_chunk {
  struct rew_heap *heap;
  struct rew_chunk *next, **at; /* among those that have a node to give; `at` is what points here, or NULL */
  uint32_t size, cut;           /* the bytes from `cut` on have never been given out */
  uint32_t given;               /* how many of its nodes are in use, or in some thread's cache */
  uint64_t summary[REW_CHUNK_BYTES / 8 / 64 / 64];
  uint64_t free[REW_CHUNK_BYTES / 8 / 64]; /* a bit for each word, and in the summary one for each of these */
} rew_chunk;

#define REW_CHUNK_HEADING ((sizeof(rew_chunk) + 63) / 64 * 64)

typedef struct rew_heap {
  size_t locked;
  rew_chunk *giving[REW_NODE_SIZES];
  size_t chunks[REW_NODE_SIZES];
  rew_chunk *spare;
  size_t spares;
  rew_chunk *reserve[REW_RESERVED_CHUNKS]; /* untouched, for when the system refuses: see counted/overdraft.h */
  size_t reserved;
  bool ended; /* its module is gone, so it keeps no spares */
} rew_heap;

REW_STATE rew_heap rew_static_heap;
REW_STATE rew_heap *rew_chosen_heap;

/* Nodes may outlive a module that is unloaded, so their heap is not among its variables if it can be helped. */
REW_OUTLINE rew_heap *rew_lasting_heap(void) {
  rew_heap *chosen = __atomic_load_n(&rew_chosen_heap, __ATOMIC_ACQUIRE);
  if (chosen) return chosen;
  rew_heap *fresh = (rew_heap *)(void *)rew_map(sizeof *fresh, false);
  if (!fresh) fresh = &rew_static_heap;
  return rew_atomic_replace(&rew_chosen_heap, &chosen, fresh) ? fresh : chosen;
}

/* A host of many modules defines REW_HOST_HEAP, to have them all take their nodes from one heap. */
#ifndef REW_HOST_HEAP
#define rew_this_heap (*rew_lasting_heap())
#define REW_HOST_HEAP (&rew_this_heap)
#define REW_HEAP_IS_MADE (__atomic_load_n(&rew_chosen_heap, __ATOMIC_ACQUIRE) != NULL)
#elif !defined(rew_this_heap)
#define rew_this_heap rew_static_heap
#define REW_HEAP_IS_MADE true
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
#if REW_MAPS
  return (rew_chunk *)(void *)rew_map_aligned(REW_CHUNK_BYTES, huge);
#else
  void *block = rew_aligned_alloc(REW_CHUNK_BYTES, REW_CHUNK_ROOM);
  return (void)huge, block ? (rew_chunk *)memset(block, 0, sizeof(rew_chunk)) : NULL;
#endif
}

REW_COLD void rew_unmap_chunk(rew_chunk *chunk) {
  if (REW_MAPS) {
    rew_unmap((char *)chunk, REW_CHUNK_BYTES);
  } else {
    rew_free(chunk);
  }
}

REW_INLINE rew_chunk *rew_take_spare(rew_heap *heap) {
  rew_chunk *chunk = heap->spare;
  if (chunk) heap->spare = chunk->next, heap->spares--;
  return chunk;
}

/* Keeps at most so many spare chunks. The heap is locked. */
REW_COLD void rew_trim_heap(rew_heap *heap, size_t spares) {
  while (heap->spares > spares) rew_unmap_chunk(rew_take_spare(heap));
  while (heap->ended && heap->reserved) rew_unmap_chunk(heap->reserve[--heap->reserved]);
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
  rew_chunk *chunk = rew_take_spare(heap);
  if (!chunk && !(chunk = rew_map_chunk(heap->chunks[size] > 0))) {
    if (!heap->reserved || !rew_overdraws()) return NULL;
    chunk = heap->reserve[--heap->reserved];
  }
  chunk->heap = heap;
  chunk->size = size;
  chunk->cut = REW_CHUNK_HEADING;
  heap->chunks[size]++;
  rew_list_chunk(chunk);
  return chunk;
}

REW_COLD void rew_close_chunk(rew_chunk *chunk) {
  rew_heap *heap = chunk->heap;
  REW_ALLOW(chunk, chunk->cut / 8);
  memset(chunk->summary, 0, sizeof chunk->summary);
  memset(chunk->free, 0, chunk->cut / 8 / 8 + 8 < sizeof chunk->free ? chunk->cut / 8 / 8 + 8 : sizeof chunk->free);
  rew_unlist_chunk(chunk);
  heap->chunks[chunk->size]--;
  chunk->next = heap->spare;
  heap->spare = chunk;
  heap->spares++;
  rew_trim_heap(heap, heap->ended ? 0 : REW_SPARE_CHUNKS);
}

/* Links up to `count` of a chunk's nodes after `*end`, which moves on, and says how many. */
REW_INLINE size_t rew_take_from(rew_chunk *chunk, size_t count, rew_link **end) {
  size_t bytes = 8 * rew_node_words(chunk->size), left = count, cut = chunk->cut;
  rew_link *last = *end;
  for (size_t group = 0; left && group * 64 * 64 * 8 < cut; group++) {
    for (uint64_t *summary = &chunk->summary[group]; left && *summary;) {
      size_t index = 64 * group + (size_t)__builtin_ctzll(*summary);
      uint64_t bits = chunk->free[index];
      for (; left && bits; left--, bits &= bits - 1) {
        rew_link node = (rew_link)(void *)chunk + 64 * index + __builtin_ctzll(bits);
        *last = node, last = &node->next_free;
      }
      if (!(chunk->free[index] = bits)) *summary &= *summary - 1;
    }
  }
  for (; left && cut + bytes <= REW_CHUNK_ROOM; left--, cut += bytes) {
    rew_link node = (rew_link)(void *)((char *)chunk + cut);
    *last = node, last = &node->next_free;
  }
  *end = last;
  chunk->cut = (uint32_t)cut;
  chunk->given += (uint32_t)(count - left);
  if (left) rew_unlist_chunk(chunk);
  return count - left;
}

/* Puts up to `count` nodes before a list, and says how many. */
REW_OUTLINE size_t rew_take_nodes(unsigned size, size_t count, rew_link *list) {
  rew_heap *heap = REW_HOST_HEAP;
  rew_link rest = *list, *end = list;
  size_t taken = 0;
  rew_lock(&heap->locked);
  while (taken < count && (heap->giving[size] || rew_open_chunk(heap, size))) {
    taken += rew_take_from(heap->giving[size], count - taken, &end);
  }
  rew_unlock(&heap->locked);
  *end = rest;
  return taken;
}

REW_INLINE rew_chunk *rew_chunk_of(rew_link node) {
  return (rew_chunk *)((uintptr_t)node / REW_CHUNK_BYTES * REW_CHUNK_BYTES);
}

enum { REW_RETURNED_NODES = 256 };

/* Gives back at most so many nodes, without touching them, and refunds them. */
REW_OUTLINE void rew_give_nodes(const rew_link *nodes, size_t count) {
  size_t words = 0;
  rew_heap *locked = NULL;
  for (const rew_link *first = nodes, *end = nodes + count, *node; first < end; first = node) {
    rew_chunk *chunk = rew_chunk_of(*first);
    if (chunk->heap != locked) {
      if (locked) rew_unlock(&locked->locked);
      rew_lock(&(locked = chunk->heap)->locked);
    }
    for (node = first; node < end && rew_chunk_of(*node) == chunk;) {
      size_t index = (uintptr_t)*node % REW_CHUNK_BYTES / 8 / 64;
      uintptr_t line = (uintptr_t)*node / 8 / 64;
      uint64_t bits = 0;
      for (; node < end && (uintptr_t)*node / 8 / 64 == line; node++) bits |= (uint64_t)1 << (uintptr_t)*node / 8 % 64;
      chunk->free[index] |= bits;
      chunk->summary[index / 64] |= (uint64_t)1 << index % 64;
    }
    words += (size_t)(node - first) * rew_node_words(chunk->size);
    if (!chunk->at) rew_list_chunk(chunk);
    if (!(chunk->given -= (uint32_t)(node - first))) rew_close_chunk(chunk);
  }
  if (locked) rew_unlock(&locked->locked);
  rew_charge(NULL, -rew_amount(8 * words), 0);
}

#endif

/* A node of the counted layout: a word of heading, a word for each child, and then its fields, widest first.

   How a node looks depends only on its constructor, so trees pass between modules that share their types. */
#ifndef REW_NODE_H
#define REW_NODE_H

#include "base/compiler.h"

/* A constructor that holds nothing has no node: its link is its tag. A dead place holds 0, as a blank does. */
#define REW_LEAF(tag) ((rew_link)(uintptr_t)(tag))
#define REW_HOLE 0x3fff

struct rew_node {
  REW_EXTENSION union {
    REW_EXTENSION struct {
      int32_t count;         /* of its owners; counted/counts.h says what the sign means */
      unsigned tag : 16;     /* its constructor's position in its type, from 1 */
      unsigned children : 9;
      unsigned size : 7;     /* as rew_node_words takes it */
    };
    rew_link next_free;
    uint64_t word;
  };
};

/* A node may be reused for another constructor, so its fields are reached through a union. */
typedef union rew_word {
  rew_link link;
  uint64_t u64[1]; uint32_t u32[2]; uint16_t u16[4]; uint8_t u8[8];
  int64_t i64[1]; int32_t i32[2]; int16_t i16[4]; int8_t i8[8];
  double f64[1]; float f32[2]; void *ptr[1];
} rew_word;

#define REW_WORDS(node) ((rew_word *)(void *)(node))
#define REW_CHILD(node, index) (*(rew_link *)(void *)(REW_WORDS(node) + 1 + (index)))

/* Reads a link by itself. A vector load of two would have to wait for a recent store to either. */
#define REW_ALONE(link) (*(rew_link volatile *)&(link))

REW_HOT bool rew_is_node(rew_link link) { return (uintptr_t)link > REW_HOLE; }

REW_HOT unsigned rew_tag(rew_link link) { return rew_is_node(link) ? link->tag : (unsigned)(uintptr_t)link; }

/* Sizes up to 32 words are exact. Larger ones go up in steps of 32. */
enum { REW_NODE_SIZES = 73 };

REW_HOT size_t rew_node_words(unsigned size) { return size <= 32 ? size : 32 * (size - 31); }

/* The least size that has so many words. */
REW_HOT unsigned rew_size_for(size_t words) { return (unsigned)(words <= 32 ? words : 31 + (words + 31) / 32); }

/* Another thread may be changing the count of a published node, but never so that it matters to a reader: it
   stays negative, and covers the reader's own links. An atomic load would keep compilers from merging tests. */
#if defined(__SANITIZE_THREAD__)
#define REW_SEES_RACES 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define REW_SEES_RACES 1
#endif
#endif

REW_HOT int32_t rew_count(rew_link node) {
#ifdef REW_SEES_RACES
  return __atomic_load_n(&node->count, __ATOMIC_RELAXED);
#else
  return node->count;
#endif
}

/* Whether a walk may meet this node by more than one link. */
REW_HOT bool rew_is_shared(rew_link link) {
  if (!rew_is_node(link)) return false;
  int32_t count = rew_count(link);
  return count != 1 && count != -1;
}

/* The runtime's walks give a place as the address of its link, and a slot as that link. Both have the type above
   them, since a node does not know its own. The positions that callers hold are paths: see counted/positions.h. */
#define REW_ADDRESSED ((uint64_t)1 << 63)
#define REW_NO_PLACE (~REW_ADDRESSED)

REW_HOT rew_pos rew_addressed(const rew_link *link, uint32_t type) {
  return REW_ADDRESSED | (uint64_t)type << 48 | (uintptr_t)link;
}

REW_HOT uint64_t rew_slot_of(rew_link link, uint32_t type) { return (uint64_t)type << 48 | (uintptr_t)link; }

REW_HOT uint32_t rew_type_above(uint64_t place_or_slot) { return (uint32_t)(place_or_slot >> 48 & 0x7fff); }

REW_HOT rew_link *rew_link_address(rew_pos place) { return (rew_link *)(uintptr_t)(place << 16 >> 16); }

REW_HOT rew_link rew_slot_link(uint64_t slot) { return (rew_link)(uintptr_t)(slot << 16 >> 16); }

/* No position that a caller gives is taken for an address. */
REW_HOT rew_pos rew_given(rew_pos position) { return position & REW_ADDRESSED ? REW_NO_PLACE : position; }

#endif

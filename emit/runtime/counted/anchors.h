/* The numbers that a counted tree gives to long paths, and what it remembers of where they lead.

   A position is a path. Its low half has the steps to the children, behind a leading 1, less one. When they no
   longer fit, the tree gives the path so far a number, an *anchor*, and the high half starts from there.

   An anchor is *known* while the tree remembers its node, and all above a known one are known. A write forgets
   those below it. So each step of any number of walks down a long list takes the same time. */
#ifndef REW_ANCHORS_H
#define REW_ANCHORS_H

#include "base/memo.h"

/* A write spares at most so many of the known anchors beside it, which bounds the time that it takes. */
#define REW_SPARED_ANCHORS 8

typedef struct rew_anchor {
  rew_pos position;
  uint64_t slot;
  uint32_t first, next; /* the list of the known anchors that start from it, and its successor in such a list */
  uint32_t toward;      /* the next on the way that is being followed */
  bool known;
  bool owned;           /* its node and all above were the tree's own, and still are unless it has been published */
} rew_anchor;

/* Anchor 0 is the root, and has only its list. */
struct rew_anchors {
  size_t locked;
  rew_memo numbers; /* by position */
  rew_stack all;
};

/* A child of `fork` must not find anchors locked by a reader that it lacks. So a reader first takes one of its
   module's gates, and a fork waits for them all. Nothing that holds a gate may wait for a heap. */
enum { REW_GATES = 16, REW_GATE_WORDS = 8 };
REW_STATE size_t rew_gates[REW_GATES][REW_GATE_WORDS];

#if defined(REW_POSIX) && !defined(REW_EXTERNAL_RUNTIME)
#include <pthread.h>

static void rew_shut_gates(void) {
  for (int i = 0; i < REW_GATES; i++) rew_lock(rew_gates[i]);
}

static void rew_open_gates(void) {
  for (int i = 0; i < REW_GATES; i++) rew_unlock(rew_gates[i]);
}

__attribute__((constructor)) static void rew_gates_begin(void) {
  pthread_atfork(rew_shut_gates, rew_open_gates, rew_open_gates);
}
#endif

REW_INLINE size_t *rew_gate_of(const rew_anchors *anchors) {
  return rew_gates[(uintptr_t)anchors / 16 % 251 % REW_GATES];
}

REW_INLINE void rew_lock_anchors(rew_anchors *anchors) {
  rew_lock(rew_gate_of(anchors));
  rew_lock(&anchors->locked);
}

REW_INLINE void rew_unlock_anchors(rew_anchors *anchors) {
  rew_unlock(&anchors->locked);
  rew_unlock(rew_gate_of(anchors));
}

REW_INLINE rew_anchors *rew_anchors_of(const rew_tree *t) { return __atomic_load_n(&t->anchors, __ATOMIC_ACQUIRE); }

REW_INLINE rew_anchor *rew_anchor_entry(const rew_anchors *anchors, uint64_t number) {
  return (rew_anchor *)(void *)anchors->all.items + number;
}

REW_INLINE uint32_t rew_anchor_of(rew_pos position) { return (uint32_t)(position >> 32); }

REW_INLINE uint64_t rew_path_of(rew_pos position) { return (uint64_t)(uint32_t)position + 1; }

REW_INLINE unsigned rew_path_bits(uint64_t path) { return 63 - (unsigned)__builtin_clzll(path); }

REW_INLINE bool rew_path_begins(uint64_t path, uint64_t start) {
  return path >= start && path >> (rew_path_bits(path) - rew_path_bits(start)) == start;
}

/* Forgets a list of anchors, and all below them. */
REW_INLINE void rew_forget_anchors(const rew_anchors *anchors, uint32_t list) {
  while (list) {
    rew_anchor *forgotten = rew_anchor_entry(anchors, list);
    forgotten->known = forgotten->owned = false;
    list = forgotten->next;
    for (uint32_t below; (below = forgotten->first); list = below) {
      forgotten->first = rew_anchor_entry(anchors, below)->next;
      rew_anchor_entry(anchors, below)->next = list;
    }
  }
}

/* The subterm at a position that the tree has is about to be changed, or shared without being published. */
REW_OUTLINE void rew_forget_below(const rew_tree *t, rew_pos position) {
  rew_anchors *anchors = rew_anchors_of(t);
  uint32_t doomed = 0, spared = 0;
  if (!anchors) return;
  if (position & REW_ADDRESSED) position = REW_ROOT;
  rew_lock_anchors(anchors);
  for (uint32_t *at = &rew_anchor_entry(anchors, rew_anchor_of(position))->first, number; (number = *at);) {
    rew_anchor *anchor = rew_anchor_entry(anchors, number);
    if (!rew_path_begins(rew_path_of(anchor->position), rew_path_of(position)) && spared++ < REW_SPARED_ANCHORS) {
      at = &anchor->next;
    } else {
      *at = anchor->next;
      anchor->next = doomed;
      doomed = number;
    }
  }
  rew_forget_anchors(anchors, doomed);
  rew_unlock_anchors(anchors);
}

REW_OUTLINE void rew_close_anchors(rew_tree *t) {
  if (!t->anchors) return;
  rew_memo_close(&t->anchors->numbers);
  rew_stack_close(&t->anchors->all);
  rew_give_block(NULL, t->anchors);
  t->anchors = NULL;
}

/* Threads that read one tree may all be the first to need them. */
REW_COLD rew_anchors *rew_open_anchors(const rew_tree *t) {
  rew_anchors *anchors = (rew_anchors *)rew_take_block(NULL, sizeof *anchors), *others = NULL;
  if (!anchors) return NULL;
  anchors->locked = 0;
  anchors->numbers = rew_empty_memo(NULL);
  rew_stack_open(&anchors->all, NULL);
  anchors->all.used = sizeof(rew_anchor);
  memset(anchors->all.items, 0, sizeof(rew_anchor));
  rew_anchors **own = &((rew_tree *)t)->anchors;
  if (rew_atomic_replace(own, &others, anchors)) return anchors;
  rew_give_block(NULL, anchors);
  return others;
}

/* The anchor at a position, or 0 if there is no memory for one. */
REW_COLD uint32_t rew_anchor_at(rew_anchors *anchors, rew_pos position) {
  uint32_t number = (uint32_t)anchors->numbers.used + 1;
  const rew_entry *given = rew_memo_find(&anchors->numbers, position);
  if (given) return (uint32_t)given->value;
  if (rew_anchor_of(position) >= number || number == rew_anchor_of(REW_NO_PLACE)) return 0;
  rew_anchor fresh = {position, 0, 0, 0, 0, false, false};
  rew_anchor *entry = (rew_anchor *)rew_stack_push(&anchors->all, sizeof fresh);
  if (!entry) return 0;
  *entry = fresh;
  if (rew_memo_add(&anchors->numbers, position, number) == REW_OK) return number;
  rew_stack_pop(&anchors->all, sizeof fresh);
  return 0;
}

#endif

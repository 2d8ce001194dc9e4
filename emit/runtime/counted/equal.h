/* Equality between two counted terms, in time about proportional to their distinct nodes.

   As in Hopcroft and Karp's test for automata, two nodes are put in one class when their comparison begins, and a
   pair that is in one class already is skipped. As in Adams and Dybvig's `equal?`, most pairs are compared without
   asking: each union pays for a few, and there are fewer unions than nodes.

   A node on the left is another member than the same node on the right. So each is looked at before it is skipped,
   and no NaN is missed. */
#ifndef REW_COUNTED_EQUAL_H
#define REW_COUNTED_EQUAL_H

#include "base/memo.h"
#include "tree/equal.h"

#ifdef REW_TINY
#define REW_FIRST_PAIRS 0
#define REW_PAIRS_PER_UNION 1
#else
#define REW_FIRST_PAIRS 2048
#define REW_PAIRS_PER_UNION 32
#endif

typedef struct rew_pair {
  rew_link left, right;
  uint32_t type;
  uint32_t rounds; /* of two vectors: how many times they have given children already */
} rew_pair;

enum { REW_CHILDREN_A_ROUND = 64 };

/* The table leads from a member towards the one that stands for its class, which has no entry. */
REW_INLINE uint64_t rew_class_of(const rew_memo *classes, uint64_t member) {
  for (rew_entry *entry, *below = NULL; (entry = rew_memo_find(classes, member)); below = entry) {
    member = entry->value;
    if (below) below->value = member;
  }
  return member;
}

REW_OUTLINE rew_status rew_unite(rew_memo *classes, rew_link left, rew_link right, bool *known) {
  uint64_t one = rew_class_of(classes, (uintptr_t)left), other = rew_class_of(classes, (uintptr_t)right + 1);
  return (*known = one == other) ? REW_OK : rew_memo_add(classes, one, other);
}

REW_HOT rew_status rew_compare_later(rew_stack *later, rew_pair pair) {
  rew_pair *waiting = (rew_pair *)rew_stack_push(later, sizeof pair);
  return waiting ? (*waiting = pair, REW_OK) : REW_NO_MEMORY;
}

/* One round for two vectors. The first compares their cells. Each leaves a few children for later, and then the rest.
   Only short ones without children are compared without asking. */
REW_OUTLINE rew_status rew_compare_vectors(const rew_tree *t, rew_pair at, rew_stack *later, rew_memo *classes,
                                           bool *same) {
  const rew_schema *schema = t->store->schema;
  rew_elements ours = rew_slot_elements(t, rew_slot_of(at.left, at.type));
  rew_elements theirs = rew_slot_elements(t, rew_slot_of(at.right, at.type));
  const rew_array_type *array = ours.type->array;
  *same = at.left == at.right && !ours.type->floats;
  bool costly = array->links || ours.length > REW_CHILDREN_A_ROUND;
  if (!*same && !at.rounds && costly && (rew_is_shared(at.left) || rew_is_shared(at.right))) {
    REW_TRY(rew_unite(classes, at.left, at.right, same));
  }
  if (*same) return REW_OK;
  if (!(*same = at.rounds || rew_elements_equal(schema, &ours, &theirs))) return REW_OK;
  size_t first = (size_t)at.rounds++ * REW_CHILDREN_A_ROUND, end = rew_child_count(at.left);
  if (end - first > REW_CHILDREN_A_ROUND) {
    end = first + REW_CHILDREN_A_ROUND;
    REW_TRY(rew_compare_later(later, at));
  }
  while (*same && end-- > first) {
    uint32_t type = array->link_types[array->links > 1 ? end % array->links : 0];
    rew_pair below = {rew_vector_links(at.left)[end].link, rew_vector_links(at.right)[end].link, type, 0};
    if (rew_is_node(below.left) && rew_is_node(below.right)) {
      REW_TRY(rew_compare_later(later, below));
    } else {
      *same = rew_leaves_equal(schema->types, type, below.left, below.right);
    }
  }
  return REW_OK;
}

/* Leaves `equal` alone unless it finds them so. Each pair is of two nodes, and `t` gives only their store.
   Nodes of a type that is compared `by_words` need no tables. */
REW_HOT rew_status rew_compare_pairs(const rew_tree *t, rew_pair at, bool by_words, rew_stack *later, rew_memo *classes,
                                     bool *equal) {
  const rew_type *types = t->store->schema->types;
  /* Most children are of their parent's type, so the way to the next node does not wait for the tables. */
  uint32_t type = REW_NONE;
  const uint16_t *tags = NULL;
  for (int64_t unasked = REW_FIRST_PAIRS;;) {
    rew_link left = at.left, right = at.right;
    if (left->tag != right->tag) return REW_OK;
    if (!by_words && REW_UNLIKELY(at.type != type)) {
      if (rew_is_vector(left)) {
        bool same;
        REW_TRY(rew_compare_vectors(t, at, later, classes, &same));
        if (!same || !later->used) return *equal = same, REW_OK;
        at = *(rew_pair *)rew_stack_pop(later, sizeof at);
        continue;
      }
      tags = t->store->tags + types[type = at.type].first;
    }
    bool known = left == right && (by_words || !types[type].floats);
    if (REW_UNLIKELY(--unasked < 0) && !known && (rew_is_shared(left) || rew_is_shared(right))) {
      bool united;
      REW_TRY(rew_unite(classes, left, right, &united));
      if (!(known = united)) unasked = REW_PAIRS_PER_UNION;
    }
    at.left = NULL;
    unsigned tag = by_words ? 0 : tags[left->tag - 1], children = left->children;
    if (!by_words && !known && !rew_fields_equal(t, (uintptr_t)left, tag, t, (uintptr_t)right, tag)) return REW_OK;
    for (unsigned i = 0, words = known ? 0 : by_words ? left->size - 1u : children; i < words; i++) {
      if (by_words && REW_WORDS(left)[1 + i].u64[0] == REW_WORDS(right)[1 + i].u64[0]) continue;
      if (i >= children) return REW_OK;
      const uint32_t *child_types = t->store->shapes[tag].child_types;
      rew_pair below = {REW_CHILD(left, i), REW_CHILD(right, i), by_words ? 0 : child_types[i], 0};
      if (!rew_is_node(below.left) || !rew_is_node(below.right)) {
        if (by_words || !rew_leaves_equal(types, below.type, below.left, below.right)) return REW_OK;
      } else if (!at.left) {
        at = below;
      } else {
        REW_TRY(rew_compare_later(later, below));
      }
    }
    if (REW_LIKELY(at.left)) continue;
    if (!later->used) return *equal = true, REW_OK;
    at = *(rew_pair *)rew_stack_pop(later, sizeof at);
  }
}

REW_OUTLINE rew_status rew_counted_equal(const rew_tree *owner, const rew_tree *t, uint64_t left, uint64_t right,
                                         bool *equal) {
  rew_pair roots = {rew_slot_link(left), rew_slot_link(right), rew_type_above(left), 0};
  rew_memo classes = rew_empty_memo(owner);
  rew_stack later;
  rew_stack_open(&later, owner);
  *equal = false;
  rew_status status = sizeof(rew_link) == 8 && t->store->schema->types[roots.type].words
                          ? rew_compare_pairs(t, roots, true, &later, &classes, equal)
                          : rew_compare_pairs(t, roots, false, &later, &classes, equal);
  rew_stack_close(&later);
  rew_memo_close(&classes);
  return status;
}

#endif

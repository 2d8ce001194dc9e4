/* How large a term is. A subterm that stands at many places counts at each, but is measured only once. An array
   is no node: its trees count as children of the node that has it. */
#ifndef REW_EXTENT_H
#define REW_EXTENT_H

#include "base/memo.h"
#include "tree/walk.h"

/* As users count, and in the nodes that take room. The counts saturate. */
typedef struct rew_extent {
  uint64_t size, depth;
  uint64_t nodes, layers;
} rew_extent;

REW_HOT uint64_t rew_saturated_sum(uint64_t a, uint64_t b) { return a + b < a ? UINT64_MAX : a + b; }

/* Adds a subterm whose root is at `depth`. */
REW_HOT void rew_extent_join(rew_extent *extent, const rew_extent *part, uint64_t depth) {
  extent->size = rew_saturated_sum(extent->size, part->size);
  extent->nodes = rew_saturated_sum(extent->nodes, part->nodes);
  if (depth - 1 + part->depth > extent->depth) extent->depth = depth - 1 + part->depth;
  if (depth - 1 + part->layers > extent->layers) extent->layers = depth - 1 + part->layers;
}

REW_HOT void rew_extent_add(rew_extent *extent, unsigned tag, uint64_t depth) {
  extent->size += extent->size < UINT64_MAX;
  if (depth > extent->depth) extent->depth = depth;
  if (!tag) return;
  extent->nodes += extent->nodes < UINT64_MAX;
  if (depth > extent->layers) extent->layers = depth;
}

/* A subterm that a walk may meet again. They are kept on a stack, and numbered in the order of the walk. */
typedef struct rew_subterm {
  rew_extent extent; /* while it is open, that of what came before it */
  uint64_t note;     /* the walker's own */
  uint32_t type;
  bool open;         /* the walk is still inside it */
} rew_subterm;

REW_INLINE uint64_t rew_subterm_count(const rew_stack *subterms) { return subterms->used / sizeof(rew_subterm); }

REW_INLINE rew_subterm *rew_subterm_at(const rew_stack *subterms, uint64_t number) {
  return (rew_subterm *)(void *)subterms->items + number;
}

/* Starts `extent` and the depths afresh at this visit. The walk gets a bookmark where the subterm ends. */
REW_INLINE rew_status rew_enter_subterm(rew_stack *subterms, rew_stack *walk, rew_visit *visit, rew_extent *extent,
                                        uint64_t note) {
  REW_TRY(rew_walk_bookmark(walk, rew_subterm_count(subterms), visit->depth));
  rew_subterm entered = {*extent, note, visit->type, true};
  rew_subterm *kept = (rew_subterm *)rew_stack_push(subterms, sizeof entered);
  if (!kept) return REW_NO_MEMORY;
  *kept = entered;
  memset(extent, 0, sizeof *extent);
  visit->depth = 1;
  return REW_OK;
}

REW_INLINE void rew_leave_subterm(const rew_stack *subterms, const rew_visit *bookmark, rew_extent *extent) {
  rew_subterm *left = rew_subterm_at(subterms, bookmark->place);
  rew_extent own = *extent;
  *extent = left->extent;
  rew_extent_join(extent, &own, bookmark->note);
  left->extent = own;
  left->open = false;
}

/* What a walk over the distinct nodes of a counted term finds. */
typedef struct rew_survey {
  rew_extent extent;
  uint64_t bytes;     /* of the nodes, each taken once */
  bool repeats;       /* some node is reached twice */
  rew_memo numbers;   /* of the subterms, by slot: one vector may be both a `str` and a `[u8]` */
  rew_stack subterms; /* those whose roots are shared. The note is 1 if this term has one twice, and else 0. */
} rew_survey;

/* What a constructor or a vector adds to the `size`, where that is to be other than 1 and 0. */
typedef uint64_t rew_weigh(const rew_tree *t, uint64_t slot, unsigned tag);

REW_INLINE void rew_survey_open(rew_survey *survey, const rew_tree *owner) {
  memset(&survey->extent, 0, sizeof survey->extent);
  survey->bytes = 0;
  survey->repeats = false;
  survey->numbers = rew_empty_memo(owner);
  rew_stack_open(&survey->subterms, owner);
}

REW_INLINE void rew_survey_close(rew_survey *survey) {
  rew_memo_close(&survey->numbers);
  rew_stack_close(&survey->subterms);
}

/* The subterm that the survey has for a counted node, or NULL. */
REW_INLINE rew_subterm *rew_surveyed(const rew_survey *survey, uint64_t slot) {
  const rew_entry *entry = rew_is_shared(rew_slot_link(slot)) ? rew_memo_find(&survey->numbers, slot) : NULL;
  return entry ? rew_subterm_at(&survey->subterms, entry->value) : NULL;
}

REW_INLINE rew_status rew_survey_walk(rew_survey *survey, rew_stack *walk, const rew_tree *t, rew_weigh *weigh) {
  const rew_store *store = t->store;
  rew_visit visit;
  for (bool root = true; rew_walk_on(walk, t, &visit); root = false) {
    if (rew_is_bookmark(&visit)) {
      rew_leave_subterm(&survey->subterms, &visit, &survey->extent);
      continue;
    }
    uint64_t slot = rew_slot(store, t, visit.place);
    rew_link link = rew_slot_link(slot);
    if (rew_is_shared(link) && !root) {
      rew_subterm *known = rew_surveyed(survey, slot);
      if (known) {
        known->note = survey->repeats = true;
        rew_extent_join(&survey->extent, &known->extent, visit.depth);
        continue;
      }
      REW_TRY(rew_memo_add(&survey->numbers, slot, rew_subterm_count(&survey->subterms)));
      REW_TRY(rew_enter_subterm(&survey->subterms, walk, &visit, &survey->extent, 0));
    }
    if (rew_is_node(link)) survey->bytes += rew_node_bytes(link);
    unsigned tag = rew_slot_tag(store, t, slot);
    bool counts = tag || !rew_slot_vector(store, slot);
    rew_extent node = {weigh ? weigh(t, slot, tag) : counts, counts, tag != 0, tag != 0};
    rew_extent_join(&survey->extent, &node, visit.depth);
    REW_TRY(rew_walk_below(walk, store, t, slot, tag, visit.depth, 0));
  }
  return REW_OK;
}

/* Fills a survey that has just been opened. `weigh` may be NULL. */
REW_OUTLINE rew_status rew_take_survey(rew_survey *survey, const rew_tree *t, rew_pos p, rew_weigh *weigh) {
  rew_stack walk;
  rew_stack_open(&walk, t);
  rew_status status = rew_walk_from(&walk, p, REW_NONE, 0);
  if (status == REW_OK) status = rew_survey_walk(survey, &walk, t, weigh);
  rew_stack_close(&walk);
  return status;
}

REW_OUTLINE rew_status rew_weighed_extent(const rew_tree *t, rew_pos p, rew_weigh *weigh, rew_extent *extent) {
  rew_survey survey;
  rew_survey_open(&survey, t);
  rew_status status = rew_take_survey(&survey, t, p, weigh);
  *extent = survey.extent;
  rew_survey_close(&survey);
  return status;
}

REW_OUTLINE rew_status rew_extent_of(const rew_tree *t, rew_pos p, rew_extent *extent) {
  const rew_store store = *t->store;
  if (store.counted) return rew_weighed_extent(t, p, NULL, extent);
  rew_extent found = {0, 0, 0, 0};
  rew_stack stack;
  rew_visit visit;
  rew_stack_open(&stack, t);
  rew_status status = rew_walk_from(&stack, p, REW_NONE, 0);
  while (status == REW_OK && rew_walk_next(&stack, &visit)) {
    uint64_t slot = rew_slot(&store, t, visit.place);
    unsigned tag = rew_slot_tag(&store, t, slot);
    rew_extent_add(&found, tag, visit.depth);
    status = rew_walk_below(&stack, &store, t, slot, tag, visit.depth, 0);
  }
  rew_stack_close(&stack);
  *extent = found;
  return status;
}

/* Refuses a term that shares its nodes if `t`, which cannot, has no hope of holding it. */
REW_OUTLINE rew_status rew_check_unfolding(const rew_tree *t, const rew_extent *extent) {
  const rew_store *store = t->store;
  uint64_t slots = store->links ? extent->nodes : store->layout->span(store, extent->layers, extent->nodes);
  bool allowed = slots <= t->limit;
  if (allowed && (t->home != REW_ON_HEAP || extent->nodes <= t->slots ||
                  !rew_exceeds(t, rew_amount((extent->nodes - t->slots) * store->slot_bytes), 1))) {
    return REW_OK;
  }
  return rew_fail(allowed || store->links ? REW_NO_MEMORY : REW_TOO_DEEP,
                  "the term unfolds to %s%llu nodes in %llu layers, which in the %s layout is past the %s of %llu %s; "
                  "@layout(counted) keeps a shared subterm once",
                  extent->nodes == UINT64_MAX ? "at least " : "", (unsigned long long)extent->nodes,
                  (unsigned long long)extent->layers, store->layout->name, allowed ? "memory limit" : "limit",
                  allowed ? (unsigned long long)rew_memory_limit(t, REW_BOUNDLESS) : (unsigned long long)t->limit,
                  allowed ? "bytes" : "slots");
}

/* The extent of a subterm that is about to be copied into `t`, which has planes. */
REW_OUTLINE rew_status rew_extent_to_copy(const rew_tree *t, const rew_tree *from, rew_pos q, rew_extent *extent) {
  REW_TRY(rew_extent_of(from, q, extent));
  return from->store->counted ? rew_check_unfolding(t, extent) : REW_OK;
}

#endif

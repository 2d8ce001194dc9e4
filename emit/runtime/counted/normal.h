/* The normal forms of the shared subterms that one `normalize` has visited, so that it visits none twice. */
#ifndef REW_NORMAL_H
#define REW_NORMAL_H

#include "base/memo.h"
#include "call/worklist.h"
#include "counted/counts.h"

/* It owns both the keys and the values. A subterm that is still being visited has no value yet. */
typedef struct rew_normal_forms {
  rew_memo memo;
  uint64_t replaced; /* how many subterms it has changed */
} rew_normal_forms;

/* Nodes were mostly made in the order of some walk, so those of each size that come next lie a little further on. */
REW_HOT void rew_look_ahead(rew_link link) {
  if (!rew_is_node(link) || !link->children) return;
  REW_PREFETCH((const void *)((uintptr_t)link + 1024));
  REW_PREFETCH((const void *)((uintptr_t)REW_CHILD(link, 0) + 1024));
  REW_PREFETCH(REW_CHILD(link, link->children - 1));
}

/* So that a blank is not taken for no value. */
#define REW_VISITING UINT64_MAX

REW_INLINE rew_normal_forms rew_no_normal_forms(const rew_call *cx) {
  rew_normal_forms forms = {rew_empty_memo(cx->origin), 0};
  return forms;
}

REW_INLINE void rew_forget_form(rew_call *cx, rew_memo *memo, rew_entry *entry) {
  rew_drop(cx->cache, rew_slot_link(entry->key));
  if (entry->value != REW_VISITING) rew_drop(cx->cache, rew_slot_link(entry->value));
  entry->key = 0;
  memo->used--;
}

REW_INLINE void rew_close_normal_forms(rew_call *cx, rew_normal_forms *forms) {
  for (size_t i = 0; i < forms->memo.room; i++) {
    if (forms->memo.entries[i].key) rew_forget_form(cx, &forms->memo, &forms->memo.entries[i]);
  }
  rew_memo_close(&forms->memo);
}

/* Before the table grows, it forgets the subterms that nothing else has any more. */
REW_COLD rew_status rew_prune_normal_forms(rew_call *cx, rew_memo *memo) {
  for (rew_entry *entry = memo->entries; entry && entry < memo->entries + memo->room; entry++) {
    if (!entry->key || entry->value == REW_VISITING) continue;
    int32_t count = rew_count(rew_slot_link(entry->key)), own = 1 + (entry->key == entry->value);
    if (count == own || count == -own) rew_forget_form(cx, memo, entry);
  }
  return rew_memo_rehash(memo);
}

/* It differs from what it was once a rule has been applied, or a subterm replaced. */
REW_INLINE uint64_t rew_changes(const rew_call *cx, const rew_normal_forms *forms) {
  return forms->replaced - cx->steps;
}

REW_INLINE void rew_replace(rew_call *cx, rew_link *place, uint64_t by) {
  rew_link old = *place;
  *place = rew_share(rew_slot_link(by));
  rew_drop(cx->cache, old);
}

/* Replaces a shared subterm by its normal form, if that is `known`. If not, it leaves a work item of `kind`, which
   comes after the visit. */
REW_OUTLINE rew_status rew_recall(rew_call *cx, rew_normal_forms *forms, rew_stack *worklist, rew_link *place,
                                  unsigned kind, bool *known) {
  rew_entry visit = {(uintptr_t)*place, rew_changes(cx, forms)}, *entry = rew_memo_find(&forms->memo, visit.key);
  if ((*known = entry && entry->value != REW_VISITING) && entry->value != entry->key) {
    rew_replace(cx, place, entry->value);
    forms->replaced++;
  }
  if (entry) return REW_OK;
  if (rew_memo_is_full(&forms->memo)) REW_TRY(rew_prune_normal_forms(cx, &forms->memo));
  REW_TRY(rew_memo_add(&forms->memo, visit.key, REW_VISITING));
  rew_share(*place);
  if (!(entry = (rew_entry *)rew_stack_push(worklist, sizeof visit))) return REW_NO_MEMORY;
  *entry = visit;
  return rew_worklist_push(worklist, (uintptr_t)place, kind);
}

/* That work item. The visit has copied the nodes that it passed, and if it has changed none they are given up. */
REW_OUTLINE void rew_remember(rew_call *cx, rew_normal_forms *forms, rew_stack *worklist, rew_link *place) {
  rew_entry visit = *(rew_entry *)rew_stack_pop(worklist, sizeof visit);
  if (visit.value == rew_changes(cx, forms)) rew_replace(cx, place, visit.key);
  rew_memo_probe(&forms->memo, visit.key)->value = (uintptr_t)rew_share(*place);
}

#endif

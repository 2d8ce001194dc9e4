/* Repair on the breadth-first layout. */
#ifndef REW_BFS_REPAIR_H
#define REW_BFS_REPAIR_H

#include "tree/repair.h"

/* A slot's parent and siblings follow from its index, so the walk needs no stack. */
REW_COLD void rew_bfs_repair(rew_tree *t) {
  const rew_store *store = t->store;
  rew_pos p = REW_ROOT;
  for (;;) {
    unsigned tag = rew_slot_tag(store, t, p);
    if (rew_tag_fits(store, tag, rew_place_type(store, t, p))) {
      rew_mend_cells(t, p);
      p = rew_slot_child(store, p, 0);
      continue;
    }
    if (tag) store->layout->drop(t, p);
    uint32_t type;
    while ((type = rew_place_type(store, t, p)) != REW_NONE && rew_put_smallest(t, p, type) != REW_OK) {
      t->set = p != REW_ROOT;
      p = t->set ? (p - 1) / store->arity : REW_ROOT;
      store->layout->drop(t, p);
    }
    while (p != REW_ROOT && p % store->arity == 0) p = (p - 1) / store->arity;
    if (p++ == REW_ROOT) return;
  }
}

#endif

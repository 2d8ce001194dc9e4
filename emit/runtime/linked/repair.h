/* Repair on the linked layout, which must also find the nodes that a pool has lost. */
#ifndef REW_LINKED_REPAIR_H
#define REW_LINKED_REPAIR_H

#include "linked/pool.h"
#include "tree/repair.h"

#define REW_MARK ((uint32_t)1 << 31)

/* Cuts every link to a node that does not belong there, and marks the links of all that do. On the way
   down a link points back up (Schorr and Waite), and it is the last marked one of its node. */
REW_COLD void rew_mark_pool(rew_tree *t) {
  const rew_store *store = t->store;
  uint32_t *links = rew_links(store, t), parent = 0, node = links[REW_ROOT], i = 0;
  uint64_t arity = store->arity;
  if (!rew_tag_fits(store, rew_slot_tag(store, t, node), t->type)) node = links[REW_ROOT] = 0;
  while (node) {
    uint32_t *own = links + arity * node;
    if (i == arity) {
      uint32_t child = node;
      if (!(node = parent)) return;
      own = links + arity * node;
      for (i = 1; i < arity && own[i] & REW_MARK;) i++;
      parent = own[i - 1] & ~REW_MARK;
      own[i - 1] = child | REW_MARK;
      continue;
    }
    if (!i) rew_mend_cells(t, node);
    uint32_t child = own[i], type = rew_child_type(store, t, node, i);
    own[i] = REW_MARK;
    if (rew_tag_fits(store, rew_slot_tag(store, t, child), type) && !(links[arity * child] & REW_MARK)) {
      own[i] |= parent;
      parent = node;
      node = child;
      i = 0;
    } else {
      i++;
    }
  }
}

/* Clears the marks, and makes the free list anew from every node without one. */
REW_COLD void rew_sweep_pool(rew_tree *t) {
  const rew_store *store = t->store;
  uint32_t *links = rew_links(store, t);
  t->available = (uint32_t)rew_pool_capacity(t);
  t->free_node = 0;
  for (uint32_t node = (uint32_t)t->slots; --node;) {
    uint32_t *own = links + (uint64_t)store->arity * node;
    if (own[0] & REW_MARK) {
      for (uint32_t i = 0; i < store->arity; i++) own[i] &= ~REW_MARK;
      t->available--;
    } else {
      rew_slot_set_tag(store, t, node, 0);
      own[0] = t->free_node;
      t->free_node = node;
    }
  }
}

/* A node whose child cannot be filled becomes a hole, and the next round reclaims it. */
REW_COLD void rew_linked_repair(rew_tree *t) {
  const rew_store *store = t->store;
  for (bool again = true; again;) {
    again = false;
    rew_mark_pool(t);
    rew_sweep_pool(t);
    for (uint64_t node = 1; node < t->slots && !again; node++) {
      const rew_shape *shape = &store->shapes[rew_slot_tag(store, t, node)];
      for (uint32_t i = 0; i < shape->child_count && !again; i++) {
        rew_pos p = rew_slot_child(store, node, i);
        again = !rew_links(store, t)[p] && rew_put_smallest(t, p, rew_child_type(store, t, node, i)) != REW_OK;
      }
      if (again) rew_slot_set_tag(store, t, node, store->hole);
    }
  }
  if (!rew_links(store, t)[REW_ROOT]) t->set = rew_put_smallest(t, REW_ROOT, t->type) == REW_OK;
}

#endif

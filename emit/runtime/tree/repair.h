/* Makes a tree well formed again after a fault partway through a call.

   The tree may hold holes, dead places of a type that has no blank, and children that are of the wrong
   type or that their parent should not have; a pool may have lost nodes. Whatever is wrong is dropped,
   and each place left empty gets its type's smallest term. Where that does not fit, the parent goes
   instead. The fault may have been `no-memory`, so none of this needs any. */
#ifndef REW_REPAIR_H
#define REW_REPAIR_H

#include "base/fault.h"
#include "tree/value.h"

/* Fills a dead place, or leaves it dead and fails. It goes no deeper than there are types. */
REW_COLD rew_status rew_put_smallest(rew_tree *t, rew_pos p, uint32_t type) {
  const rew_store *store = t->store;
  const rew_type *variant = &store->schema->types[type];
  if (variant->blank != REW_NONE) return REW_OK;
  if (variant->smallest == REW_NONE)
    return rew_fail(REW_BAD_INPUT, "`%s` has no finite value", variant->name);
  unsigned tag = store->tags[variant->smallest];
  const rew_shape *shape = &store->shapes[tag];
  uint64_t slot;
  REW_TRY(store->layout->put(t, p, tag, &slot));
  for (uint32_t i = 0; i < shape->plane_count; i++) {
    const rew_plane *plane = &store->planes[shape->first_plane + i];
    memset(rew_slot_field(t, plane, slot), 0, plane->bytes);
  }
  rew_status status = REW_OK;
  for (uint32_t i = 0; status == REW_OK && i < shape->child_count; i++) {
    status = rew_put_smallest(t, rew_slot_child(store, slot, i), shape->child_types[i]);
  }
  if (status != REW_OK) store->layout->drop(t, p);
  return status;
}

/* Whether a stored node may stand at a place of `type`, which is REW_NONE where none may. */
REW_INLINE bool rew_tag_fits(const rew_store *store, unsigned tag, uint32_t type) {
  uint32_t constructor = store->shapes[tag].constructor;
  return constructor != REW_NONE && store->schema->constructors[constructor].type == type;
}

/* A slot's parent and siblings follow from its index, so the walk needs no stack. */
REW_COLD void rew_repair_layers(rew_tree *t) {
  const rew_store *store = t->store;
  rew_pos p = REW_ROOT;
  for (;;) {
    unsigned tag = rew_slot_tag(store, t, p);
    if (rew_tag_fits(store, tag, rew_place_type(store, t, p))) {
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
    const rew_shape *shape = &store->shapes[rew_slot_tag(store, t, node)];
    uint32_t child = own[i], type = i < shape->child_count ? shape->child_types[i] : REW_NONE;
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
  t->spare = (uint32_t)rew_pool_capacity(t);
  t->free_node = 0;
  for (uint32_t node = (uint32_t)t->slots; --node;) {
    uint32_t *own = links + (uint64_t)store->arity * node;
    if (own[0] & REW_MARK) {
      for (uint32_t i = 0; i < store->arity; i++) own[i] &= ~REW_MARK;
      t->spare--;
    } else {
      rew_slot_set_tag(store, t, node, 0);
      own[0] = t->free_node;
      t->free_node = node;
    }
  }
}

/* A node whose child cannot be filled becomes a hole, and the next round reclaims it. */
REW_COLD void rew_repair_pool(rew_tree *t) {
  const rew_store *store = t->store;
  for (bool again = true; again;) {
    again = false;
    rew_mark_pool(t);
    rew_sweep_pool(t);
    for (uint64_t node = 1; node < t->slots && !again; node++) {
      const rew_shape *shape = &store->shapes[rew_slot_tag(store, t, node)];
      for (uint32_t i = 0; i < shape->child_count && !again; i++) {
        rew_pos p = rew_slot_child(store, node, i);
        again = !rew_links(store, t)[p] && rew_put_smallest(t, p, shape->child_types[i]) != REW_OK;
      }
      if (again) rew_slot_set_tag(store, t, node, store->hole);
    }
  }
  if (!rew_links(store, t)[REW_ROOT]) t->set = rew_put_smallest(t, REW_ROOT, t->type) == REW_OK;
}

/* The details of the fault are kept, whatever fails in here. */
REW_COLD void rew_repair(rew_tree *t) {
  rew_fault fault = rew_last_fault;
  bool pending = rew_fault_pending;
  t->partial = t->set = true;
  if (t->store->linked) {
    rew_repair_pool(t);
  } else {
    rew_repair_layers(t);
  }
  rew_last_fault = fault;
  rew_fault_pending = pending;
}

#endif

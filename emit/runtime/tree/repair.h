/* Makes a tree well formed again after a fault partway through a call.

   The tree may hold holes, dead places of a type that has no blank, and children that are of the wrong
   type or that their parent should not have; a pool may have lost nodes. Whatever is wrong is dropped,
   and each place left empty gets its type's smallest term. Where that does not fit, the parent goes
   instead. An array keeps the length that it has, and that decides which children its node should have.
   The fault may have been `no-memory`, so none of this needs any. */
#ifndef REW_REPAIR_H
#define REW_REPAIR_H

#include "tree/places.h"

/* Fills a dead place, unless its `type` is REW_NONE, or leaves it dead and fails. It goes no deeper than there are types. */
REW_COLD rew_status rew_put_smallest(rew_tree *t, rew_pos p, uint32_t type) {
  const rew_store *store = t->store;
  if (type == REW_NONE || rew_has_blank(&store->schema->types[type])) return REW_OK;
  const rew_type *variant = &store->schema->types[type];
  if (variant->smallest == REW_NONE)
    return rew_fail(REW_BAD_INPUT, "`%s` has no finite value", variant->name);
  unsigned tag = store->tags[variant->smallest];
  const rew_shape *shape = &store->shapes[tag];
  uint64_t slot;
  REW_TRY(store->layout->put(t, p, tag, &slot));
  rew_cells cells = rew_node_cells(t, slot, tag);
  rew_clear_cells(&cells, 0, shape->plane_count);
  rew_status status = REW_OK;
  for (uint32_t i = 0; status == REW_OK && i < shape->child_count; i++) {
    status = rew_put_smallest(t, rew_slot_child(store, slot, i), rew_child_type(store, t, slot, i));
  }
  if (status != REW_OK) store->layout->drop(t, p);
  return status;
}

/* Whether a stored node may stand at a place of `type`, which is REW_NONE where none may. */
REW_INLINE bool rew_tag_fits(const rew_store *store, unsigned tag, uint32_t type) {
  uint32_t constructor = store->shapes[tag].constructor;
  return constructor != REW_NONE && store->schema->constructors[constructor].type == type;
}

/* Cells that were never written may give an array any length. If so they are cleared. */
REW_COLD void rew_mend_cells(const rew_tree *t, uint64_t slot) {
  const rew_schema *schema = t->store->schema;
  unsigned tag = rew_slot_tag(t->store, t, slot);
  const rew_shape *shape = &t->store->shapes[tag];
  if (shape->arrays) {
    rew_cells cells = rew_node_cells(t, slot, tag);
    const rew_part *parts = schema->constructors[shape->constructor].parts;
    if (!rew_parts_valid(schema, parts, &cells, 0)) rew_clear_cells(&cells, 0, shape->plane_count);
  } else if (rew_slot_vector(t->store, slot)) {
    rew_elements all = rew_slot_elements(t, slot);
    if (!rew_elements_valid(schema, &all)) memset(rew_elements_data(&all), 0, all.length * all.type->array->bytes);
  }
}

/* The details of the fault are kept, whatever fails in here. */
REW_COLD void rew_repair(rew_tree *t) {
  rew_fault fault = rew_last_fault;
  bool pending = rew_fault_pending;
  t->partial = t->set = true;
  t->store->layout->repair(t);
  rew_last_fault = fault;
  rew_fault_pending = pending;
}

#endif

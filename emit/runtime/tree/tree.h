/* The life of a tree between calls: init, free, room, copies, and building it one node at a time.

   A function whose name begins with `rew_tree_` is one that callers reach, so it checks what it is given
   and reports its fault. */
#ifndef REW_TREE_H
#define REW_TREE_H

#include "tree/equal.h"
#include "tree/extent.h"
#include "tree/repair.h"

#define REW_BUFFER_ALIGNMENT 16

REW_OUTLINE void rew_tree_free(rew_tree *t) {
  if (rew_reported(rew_check_use(t, REW_WRITER)) != REW_OK) return;
  if (t->store) t->store->layout->close(t);
  memset(t, 0, sizeof *t);
}

/* The caller's buffer is cut into planes once and for all. */
REW_INLINE void rew_adopt_buffer(rew_tree *t, const rew_options *options) {
  size_t skip = (size_t)(0 - (uintptr_t)options->buffer) % REW_BUFFER_ALIGNMENT;
  t->home = REW_IN_BUFFER;
  t->scratch = rew_arena_open(options->scratch, options->scratch_bytes);
  if (options->buffer_bytes > skip) t->stride = (options->buffer_bytes - skip) / t->store->slot_bytes / 8 * 8;
  if (t->stride) t->data = (char *)memset((char *)options->buffer + skip, 0, t->stride * t->store->tag_bytes);
  uint64_t fits = t->stride ? t->stride - 1 : 0;
  if (!options->limit || t->limit > fits) t->limit = fits;
}

/* 0 stands for the default. Layers that were paid for under the old limit may be too many for the new one. */
REW_INLINE void rew_tree_limit_memory(rew_tree *t, uint64_t bytes) {
  t->memory_limit = (uint64_t)rew_amount(bytes);
  if (!t->store->links) t->paid = 0;
}

/* `options` may be NULL. */
REW_INLINE void rew_set_limits(rew_tree *t, const rew_options *options) {
  /* So that no child of a slot has an index that overflows. */
  const uint64_t most = (uint64_t)1 << 48;
  t->limit = !options || !options->limit ? REW_DEFAULT_LIMIT : options->limit < most ? options->limit : most;
  t->step_limit = options && options->step_limit ? options->step_limit : REW_DEFAULT_STEP_LIMIT;
  if (!options) return;
  t->stack = rew_pack_size(options->stack_bytes);
  t->memory_limit = (uint64_t)rew_amount(options->memory_limit);
}

/* The tree may be freed even if this fails. */
REW_OUTLINE rew_status rew_tree_init(rew_tree *t, const rew_store *store, uint32_t type,
                                     const rew_options *options) {
  memset(t, 0, sizeof *t);
  if (store->counted && options && options->buffer) {
    return rew_report(rew_fail(REW_BAD_INPUT, "a counted tree cannot be kept in a buffer; @layout(linked) can"));
  }
  if (!REW_HOSTED && !(options && options->buffer)) return rew_report(rew_refuse_heap());
  t->store = store;
  t->type = type;
  t->set = rew_has_blank(&store->schema->types[type]);
  rew_set_limits(t, options);
  if (options && options->buffer) rew_adopt_buffer(t, options);
  rew_account_open();
  rew_status status = store->layout->open(t);
  if (status != REW_OK) rew_tree_free(t);
  return rew_reported(status);
}

/* A caller who gives no count of nodes means any term of that many layers. */
REW_INLINE uint64_t rew_nodes_meant(const rew_store *store, uint64_t layers, uint64_t nodes) {
  return nodes ? nodes : store->layout->any_nodes(store, layers);
}

/* The size of a buffer that holds any term of that extent wherever it starts, or SIZE_MAX. */
REW_OUTLINE size_t rew_bytes_for(const rew_store *store, uint64_t layers, uint64_t nodes) {
  uint64_t slots = store->layout->span(store, layers, rew_nodes_meant(store, layers, nodes));
  if (slots > SIZE_MAX / store->slot_bytes - 8 - REW_BUFFER_ALIGNMENT) return SIZE_MAX;
  return ((size_t)slots + 8) / 8 * 8 * store->slot_bytes + REW_BUFFER_ALIGNMENT - 1;
}

/* What the slots in use span, though pages that no node has touched take no memory. For a counted tree, what its
   distinct nodes take, or SIZE_MAX if there is no memory to tell them apart. */
REW_OUTLINE size_t rew_tree_bytes(const rew_tree *t) {
  if (!t->store || !t->store->counted) return t->store ? (size_t)t->slots * t->store->slot_bytes : 0;
  rew_survey survey;
  rew_account_open();
  rew_survey_open(&survey, t);
  rew_status status = rew_reported(rew_take_survey(&survey, t, REW_ROOT, NULL));
  rew_survey_close(&survey);
  return status == REW_OK ? (size_t)survey.bytes : SIZE_MAX;
}

REW_OUTLINE rew_status rew_tree_reserve(rew_tree *t, uint64_t layers, uint64_t nodes) {
  REW_TRY(rew_reported(rew_check_open(t)));
  return rew_reported(t->store->layout->reserve(t, layers, rew_nodes_meant(t->store, layers, nodes)));
}

REW_OUTLINE rew_status rew_tree_shrink(rew_tree *t) {
  rew_status status = rew_check_open(t);
  return rew_reported(status != REW_OK ? status : t->store->layout->shrink(t));
}

/* Counts every constructor of a tree type, leaves too, and saturates. Either result may be NULL. */
REW_OUTLINE rew_status rew_tree_measure(const rew_tree *t, rew_pos p, uint64_t *size, uint64_t *depth) {
  rew_extent extent;
  uint32_t type;
  rew_status status = rew_check_place(t, p, &type);
  if (status != REW_OK || (status = rew_extent_of(t, p, &extent)) != REW_OK) return rew_report(status);
  if (size) *size = extent.size;
  if (depth) *depth = extent.depth;
  return REW_OK;
}

/* Terms of different types are unequal. */
REW_OUTLINE rew_status rew_tree_equal(const rew_tree *a, rew_pos p, const rew_tree *b, rew_pos q,
                                      bool *equal) {
  uint32_t type, other;
  rew_status status = rew_check_place(a, p, &type);
  if (status != REW_OK || (status = rew_check_place(b, q, &other)) != REW_OK) return rew_report(status);
  *equal = false;
  return type == other ? rew_reported(rew_compare(a, a, p, b, q, equal)) : REW_OK;
}

/* Precedes whatever lets another handle, or another thread, share nodes of the subterm at `p`. */
REW_INLINE void rew_publish_at(const rew_tree *t, rew_pos p) {
  if (t->store->counted) t->store->layout->publish(t, p);
}

/* Precedes a write at a position, which it may replace. It follows any copy, since that shares nodes. */
REW_INLINE rew_status rew_own_place(rew_tree *t, rew_pos *p) {
  return t->store->counted ? t->store->layout->own(t, p) : REW_OK;
}

/* Opens `copy` beside `origin` with the subterm at `q`. It must be closed even if this fails. */
REW_OUTLINE rew_status rew_copy_beside(const rew_tree *origin, rew_tree *copy, const rew_store *store,
                                       const rew_tree *from, rew_pos q) {
  REW_TRY(rew_open_beside(origin, copy, store));
  copy->type = rew_place_type(from->store, from, q);
  copy->set = from->set;
  return store->layout->copy(copy, REW_ROOT, from, q);
}

/* Replaces the term of `t` in its own planes. Whatever may fail is tried first. */
REW_OUTLINE rew_status rew_overwrite(rew_tree *t, const rew_tree *from, rew_pos q) {
  const rew_layout *layout = t->store->layout;
  rew_extent extent;
  REW_TRY(rew_extent_to_copy(t, from, q, &extent));
  REW_TRY(layout->reserve(t, extent.layers, extent.nodes));
  layout->drop(t, REW_ROOT);
  rew_status status = layout->copy(t, REW_ROOT, from, q);
  if (status != REW_OK) rew_repair(t);
  return status;
}

REW_OUTLINE rew_status rew_assign(rew_tree *t, const rew_tree *from, rew_pos q) {
  uint32_t type;
  REW_TRY(rew_check_open(t));
  REW_TRY(rew_check_place(from, q, &type));
  if (from->store->schema->fingerprint != t->store->schema->fingerprint) {
    return rew_fail(REW_BAD_INPUT, "the trees are of different modules");
  }
  if (type != t->type) return rew_refuse_place(from, q, t->type);
  if (t == from && q == REW_ROOT) return REW_OK;
  if (t->store->counted && t != from) rew_publish_at(from, q);
  bool partial = from->partial;
  if (t->home != REW_ON_HEAP && t != from) {
    REW_TRY(rew_overwrite(t, from, q));
  } else {
    rew_tree copy;
    rew_status status = rew_copy_beside(t, &copy, t->store, from, q);
    if (status == REW_OK && t->home == REW_ON_HEAP) {
      rew_take_planes(t, &copy);
    } else {
      if (status == REW_OK) status = rew_overwrite(t, &copy, REW_ROOT);
      rew_scratch_close(&copy);
      REW_TRY(status);
    }
  }
  t->set = true;
  t->partial = partial;
  return REW_OK;
}

/* Makes `t` hold the subterm at `q` of any tree of the module, itself included. */
REW_INLINE rew_status rew_tree_copy(rew_tree *t, const rew_tree *from, rew_pos q) {
  return rew_reported(rew_assign(t, from, q));
}

/* What a node with the smallest children takes in layer `depth`. False if there are none. Without `scalars`, its
   arrays are as short as they can be. */
REW_COLD bool rew_add_smallest(const rew_store *store, unsigned tag, const rew_scalar *scalars, uint64_t depth,
                               rew_extent *extent) {
  const rew_schema *schema = store->schema;
  const rew_shape *shape = &store->shapes[tag];
  rew_extent_add(extent, tag, depth);
  for (uint32_t i = 0; i < shape->child_count; i++) {
    const rew_type *type = &schema->types[shape->child_types[i]];
    const rew_part *parts = schema->constructors[shape->constructor].parts;
    if (rew_has_blank(type) || !rew_child_is_live(schema, parts, rew_array_cells(scalars), i)) continue;
    if (type->smallest == REW_NONE) return false;
    if (!rew_add_smallest(store, store->tags[type->smallest], NULL, depth + 1, extent)) return false;
  }
  return true;
}

/* Makes room to replace the subtree at `p` by a node with `tag` and the smallest children. */
REW_INLINE rew_status rew_room_to_make(rew_tree *t, rew_pos p, unsigned tag, const rew_scalar *scalars) {
  const rew_store *store = t->store;
  rew_extent extent = {0, 0, 0, 0};
  if (!rew_add_smallest(store, tag, scalars, 1, &extent)) {
    return rew_fail(REW_BAD_INPUT, "a field of that constructor has no finite value");
  }
  return store->layout->reserve_at(t, p, extent.layers, extent.nodes);
}

/* Puts a node with the smallest children at a dead place. */
REW_INLINE rew_status rew_put_made(rew_tree *t, rew_pos p, unsigned tag, const rew_scalar *scalars) {
  const rew_shape *shape = &t->store->shapes[tag];
  uint64_t slot;
  if (!tag) return REW_OK;
  REW_TRY(t->store->layout->put(t, p, tag, &slot));
  rew_cells cells = rew_node_cells(t, slot, tag);
  rew_fill_cells(&cells, shape->plane_count, scalars);
  for (uint32_t i = 0; i < shape->child_count; i++) {
    REW_TRY(rew_put_smallest(t, rew_slot_child(t->store, slot, i), rew_child_type(t->store, t, slot, i)));
  }
  return REW_OK;
}

/* No room can be made ahead for counted nodes. So the new subterm is made aside, and then takes the old one's link. */
REW_INLINE rew_status rew_make_aside(rew_tree *t, rew_pos p, uint32_t type, unsigned tag, const rew_scalar *scalars) {
  rew_link aside = NULL;
  REW_TRY(rew_own_place(t, &p));
  rew_status status = rew_put_made(t, rew_addressed(&aside, type), tag, scalars);
  if (status == REW_OK) {
    rew_link made = aside;
    aside = *rew_link_address(p);
    *rew_link_address(p) = made;
  }
  t->store->layout->drop(t, rew_addressed(&aside, type));
  return status;
}

REW_INLINE rew_status rew_make(rew_tree *t, rew_pos p, uint32_t constructor, const rew_scalar *scalars) {
  REW_TRY(rew_check_open(t));
  const rew_store *store = t->store;
  const rew_constructor *made = &store->schema->constructors[constructor];
  if ((p == REW_ROOT ? t->type : rew_place_type(store, t, p)) != made->type) {
    return rew_refuse_place(t, p, made->type);
  }
  rew_cells given = rew_array_cells(scalars);
  if (!rew_parts_valid(store->schema, made->parts, &given, 0)) return rew_refuse_selector(made->name);
  unsigned tag = store->tags[constructor];
  REW_TRY(rew_room_to_make(t, p, tag, scalars));
  if (!store->counted) store->layout->drop(t, p);
  REW_TRY(store->counted ? rew_make_aside(t, p, made->type, tag, scalars) : rew_put_made(t, p, tag, scalars));
  t->set = true;
  t->partial = t->partial && p != REW_ROOT;
  return REW_OK;
}

/* Replaces the subterm at `p` by one node, whose children are the smallest terms of their types. There is
   a scalar for each cell, as rew_fill_cells takes them, and none may point into the tree. */
REW_OUTLINE rew_status rew_tree_make(rew_tree *t, rew_pos p, uint32_t constructor,
                                     const rew_scalar *scalars) {
  return rew_reported(rew_make(t, p, constructor, scalars));
}

#endif

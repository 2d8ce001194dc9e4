/* Arrays, wherever they are: inline in a node of any layout or in an element, in a vector, or in the caller's memory.

   An element is like a node. Its type's `parts` number its cells, which tree/value.h reads and writes, and its
   children, whose places rew_cells_child gives:

     rew_elements all = rew_elements_of(schema, part, &cells, 0);
     for (size_t i = 0; i < all.length; i++) {
       rew_cells element = rew_element(&all, i);
       for (const rew_part *item = all.type->parts; item; item = rew_next_part(item)) ...
     }

   To write an array, call rew_set_length before writing the new elements: once, or for each of them. The arrays of
   cells that are not kept are empty, and take any writes. */
#ifndef REW_ELEMENTS_H
#define REW_ELEMENTS_H

#include "tree/value.h"

/* It stays good when planes move, and so do its elements' cells. Those of a vector last until its length is set. */
typedef struct rew_elements {
  const rew_type *type;
  size_t length;  /* of an inline array that has not been written or checked, anything */
  rew_pos place;  /* of a vector */
  rew_cells first;
} rew_elements;

/* Plain elements in the caller's memory, of an array type of any kind. Their number cannot be set. */
REW_INLINE rew_elements rew_elements_in(const rew_type *type, const void *data, size_t length) {
  rew_elements all = {type, length, REW_NO_PLACE, {NULL, NULL, type->array->cells, 0, 0, (char *)data, NULL, 0}};
  return all;
}

/* The vector in a slot. Its length cannot be set. */
REW_INLINE rew_elements rew_slot_elements(const rew_tree *t, uint64_t slot) {
  const rew_type *type = &t->store->schema->types[rew_type_above(slot)];
  rew_link link = rew_slot_link(slot);
  rew_elements all = rew_elements_in(type, rew_vector_data(link, type->array->links), rew_vector_length(link));
  all.first.tree = t;
  all.first.slot = slot;
  return all;
}

/* The vector at a place, which may be dead. `t` may be NULL, for one that is not kept. */
REW_INLINE rew_elements rew_elements_at(const rew_type *type, const rew_tree *t, rew_pos p) {
  rew_elements all = t ? rew_slot_elements(t, rew_counted_slot(t, p)) : rew_elements_in(type, NULL, 0);
  all.place = p;
  return all;
}

/* The bytes of all the elements in a row, or NULL if they are not kept. They are good until the tree grows. */
REW_INLINE char *rew_elements_data(const rew_elements *all) {
  const rew_cells *first = &all->first;
  return first->within ? rew_slot_field(first->tree, first->within, first->slot) + first->offset : first->record;
}

/* Where a bounded array keeps its length, or NULL. */
REW_INLINE char *rew_length_address(const rew_elements *all) {
  char *data = all->type->array->start ? rew_elements_data(all) : NULL;
  return data ? data - all->type->array->start : NULL;
}

REW_INLINE rew_elements rew_with_stored_length(rew_elements all) {
  const char *address = rew_length_address(&all);
  uint32_t length = all.type->array->fixed && rew_cells_kept(&all.first) ? all.type->array->capacity : 0;
  if (address) memcpy(&length, address, sizeof length);
  all.length = length;
  return all;
}

/* The inline array whose cell is at an address in the caller's memory, or at NULL. */
REW_INLINE rew_elements rew_elements_of_record(const rew_type *type, const void *cell) {
  return rew_with_stored_length(rew_elements_in(type, cell ? (const char *)cell + type->array->start : NULL, 0));
}

/* The array of any kind that is a part of these cells. `base` is the first cell of the plain variant that the part
   belongs to, or else 0. */
REW_OUTLINE rew_elements rew_elements_of(const rew_schema *schema, const rew_part *part, const rew_cells *cells,
                                         uint32_t base) {
  const rew_type *type = &schema->types[part->type];
  uint32_t index = base + part->index;
  if (rew_is_vector_type(type)) return rew_elements_at(type, cells->tree, rew_cells_child(cells, part->child));
  if (cells->scalars) return rew_elements_of_record(type, cells->scalars[index].ptr);
  if (!rew_cells_kept(cells)) return rew_elements_in(type, NULL, 0);
  rew_elements all = {type, 0, REW_NO_PLACE, *cells};
  const rew_plane *cell = &cells->planes[index];
  all.first.planes = type->array->cells;
  all.first.child += part->child;
  if (cells->record) {
    all.first.record += cell->offset + type->array->start;
  } else {
    all.first.offset += (cells->within ? cell->offset : 0) + type->array->start;
    if (!cells->within) all.first.within = cell;
  }
  return rew_with_stored_length(all);
}

/* An inline array has cells and places for as many as it has room for. */
REW_HOT rew_cells rew_element(const rew_elements *all, size_t i) {
  const rew_array_type *array = all->type->array;
  rew_cells element = all->first;
  element.child += i * array->links;
  if (element.record) element.record += i * array->bytes;
  if (element.within) element.offset += i * array->bytes;
  return element;
}

/* Whether one of the children that these parts have lies within the length of each array that it is in. */
REW_OUTLINE bool rew_child_is_live(const rew_schema *schema, const rew_part *part, rew_cells cells, uint32_t child) {
  for (;;) {
    while (child >= part->child + schema->types[part->type].links) part++;
    const rew_type *type = &schema->types[part->type];
    if (!type->array || rew_is_vector_type(type)) return true;
    rew_elements all = rew_elements_of(schema, part, &cells, 0);
    uint32_t index = (child - part->child) / type->array->links;
    if (!type->array->fixed && index >= all.length) return false;
    child = (child - part->child) % type->array->links;
    cells = rew_element(&all, index);
    part = type->parts;
  }
}

REW_OUTLINE uint32_t rew_element_child_type(const rew_tree *t, uint64_t slot, uint64_t child) {
  rew_elements all = rew_slot_elements(t, slot);
  const rew_array_type *array = all.type->array;
  if (child >= all.length * array->links) return REW_NONE;
  uint32_t own = (uint32_t)(child % array->links);
  rew_cells element = rew_element(&all, (size_t)(child / array->links));
  bool live = !array->checked || rew_child_is_live(t->store->schema, all.type->parts, element, own);
  return live ? array->link_types[own] : REW_NONE;
}

/* The type of a child of the node or the vector in `slot`, or REW_NONE if the term has no such child. */
REW_INLINE uint32_t rew_child_type(const rew_store *store, const rew_tree *t, uint64_t slot, uint64_t child) {
  if (rew_slot_vector(store, slot)) return rew_element_child_type(t, slot, child);
  unsigned tag = rew_slot_tag(store, t, slot);
  const rew_shape *shape = &store->shapes[tag];
  if (child >= shape->child_count) return REW_NONE;
  const rew_schema *schema = store->schema;
  bool live = !shape->arrays || rew_child_is_live(schema, schema->constructors[shape->constructor].parts,
                                                  rew_node_cells(t, slot, tag), (uint32_t)child);
  return live ? shape->child_types[child] : REW_NONE;
}

/* Whether an array of that type can have so many elements. */
REW_INLINE bool rew_length_fits(const rew_array_type *array, uint64_t length) {
  return array->fixed ? length == array->capacity : array->capacity == REW_NONE || length <= array->capacity;
}

/* For an inline array this writes only the length, which must be within its room. A vector can only get longer, as
   the layout's `lengthen` says; it doubles its room as needed, and only that can fail. */
REW_OUTLINE rew_status rew_set_length(rew_elements *all, size_t length) {
  rew_tree *t = (rew_tree *)all->first.tree;
  if (t && rew_is_vector_type(all->type)) {
    REW_TRY(t->store->layout->lengthen(t, all->place, length));
    *all = rew_elements_at(all->type, t, all->place);
    return REW_OK;
  }
  uint32_t stored = (uint32_t)(all->length = length);
  char *address = rew_length_address(all);
  if (address) memcpy(address, &stored, sizeof stored);
  return REW_OK;
}

/* Whether every selector, bool and length that counts among these parts is in range. It passes over trees and vectors,
   and other types do not recurse. */
REW_OUTLINE bool rew_parts_valid(const rew_schema *schema, const rew_part *parts, const rew_cells *cells,
                                 uint32_t base) {
  for (const rew_part *part = parts; part; part = rew_next_part(part)) {
    const rew_type *type = &schema->types[part->type];
    uint32_t index = base + part->index;
    if (type->kind == REW_BOOL && rew_cell(cells, index, REW_BOOL).u8 > 1) return false;
    if (type->array && !rew_is_vector_type(type)) {
      rew_elements all = rew_elements_of(schema, part, cells, base);
      if (all.length > type->array->capacity) return false;
      for (size_t i = 0; type->array->checked && i < all.length; i++) {
        rew_cells element = rew_element(&all, i);
        if (!rew_parts_valid(schema, type->parts, &element, 0)) return false;
      }
    }
    if (type->kind != REW_PLAIN) continue;
    uint32_t selector = rew_selector(type, cells, index);
    if (selector >= type->count) return false;
    if (!rew_parts_valid(schema, schema->constructors[type->first + selector].parts, cells, index)) return false;
  }
  return true;
}

/* The same for an array from outside, with its length. */
REW_OUTLINE bool rew_elements_valid(const rew_schema *schema, const rew_elements *all) {
  if (!rew_length_fits(all->type->array, all->length)) return false;
  for (size_t i = 0; all->type->array->checked && i < all->length; i++) {
    rew_cells element = rew_element(all, i);
    if (!rew_parts_valid(schema, all->type->parts, &element, 0)) return false;
  }
  return true;
}

#endif

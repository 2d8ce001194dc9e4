/* Plain values, wherever their scalars are: side by side in an array, or spread over a node's planes. */
#ifndef REW_VALUE_H
#define REW_VALUE_H

#include "base/fault.h"

/* With neither scalars nor a tree, what is written goes nowhere. */
typedef struct rew_cells {
  rew_scalar *scalars;
  const rew_tree *tree;
  const rew_plane *planes;
  uint64_t slot;
} rew_cells;

REW_INLINE rew_cells rew_array_cells(const rew_scalar *scalars) {
  rew_cells cells = {(rew_scalar *)scalars, NULL, NULL, 0};
  return cells;
}

/* The fields of the node with `tag` in `slot`. */
REW_HOT rew_cells rew_node_cells(const rew_tree *t, uint64_t slot, unsigned tag) {
  rew_cells cells = {NULL, t, t->store->planes + t->store->shapes[tag].first_plane, slot};
  return cells;
}

/* The bytes that a scalar does not fill are zero. */
REW_INLINE rew_scalar rew_cell(const rew_cells *cells, uint32_t index, unsigned kind) {
  rew_scalar value = {0};
  const void *from = cells->scalars
                         ? (const void *)&cells->scalars[index]
                         : (const void *)rew_slot_field(cells->tree, &cells->planes[index], cells->slot);
  rew_copy_scalar(&value, from, rew_kind_bytes(kind));
  return value;
}

REW_INLINE void rew_set_cell(const rew_cells *cells, uint32_t index, rew_scalar value) {
  if (cells->scalars) {
    cells->scalars[index] = value;
  } else if (cells->tree) {
    const rew_plane *plane = &cells->planes[index];
    rew_copy_scalar(rew_slot_field(cells->tree, plane, cells->slot), &value, plane->bytes);
  }
}

/* A scalar as an unsigned number of its own width, and back, in either byte order. */
REW_INLINE uint64_t rew_scalar_bits(rew_scalar value, unsigned kind) {
  unsigned bytes = rew_kind_bytes(kind);
  return bytes == 8 ? value.u64 : bytes == 4 ? value.u32 : bytes == 2 ? value.u16 : value.u8;
}

REW_INLINE rew_scalar rew_scalar_of(uint64_t bits, unsigned kind) {
  rew_scalar value = {0};
  switch (rew_kind_bytes(kind)) {
  case 8: value.u64 = bits; break;
  case 4: value.u32 = (uint32_t)bits; break;
  case 2: value.u16 = (uint16_t)bits; break;
  default: value.u8 = (uint8_t)bits;
  }
  return value;
}

REW_INLINE bool rew_is_scalar(uint32_t type) { return type < REW_TUPLE; }

REW_INLINE bool rew_is_tree(const rew_schema *schema, uint32_t type) {
  return schema->types[type].kind == REW_TREE;
}

REW_INLINE const rew_part *rew_next_part(const rew_part *part) { return part->last ? NULL : part + 1; }

REW_INLINE unsigned rew_selector_kind(const rew_type *variant) {
  return variant->count <= 256 ? REW_U8 : REW_U16;
}

/* Which of its constructors the plain variant at `index` holds, counted from zero. */
REW_INLINE uint32_t rew_selector(const rew_type *variant, const rew_cells *cells, uint32_t index) {
  unsigned kind = rew_selector_kind(variant);
  return variant->count == 1 ? 0 : (uint32_t)rew_scalar_bits(rew_cell(cells, index, kind), kind);
}

/* Starts a plain variant. The fields of its other constructors are left zero. */
REW_INLINE void rew_select(const rew_type *variant, const rew_cells *cells, uint32_t index,
                           uint32_t selector) {
  rew_scalar zero = {0};
  for (uint32_t i = 0; i < variant->scalars; i++) rew_set_cell(cells, index + i, zero);
  if (variant->count > 1) rew_set_cell(cells, index, rew_scalar_of(selector, rew_selector_kind(variant)));
}

/* Whether every selector and bool that counts among these parts is in range. Plain types do not recurse. */
REW_OUTLINE bool rew_parts_valid(const rew_schema *schema, const rew_part *parts, const rew_cells *cells,
                                 uint32_t base) {
  for (const rew_part *part = parts; part; part = rew_next_part(part)) {
    const rew_type *type = &schema->types[part->type];
    uint32_t index = base + part->index;
    if (type->kind == REW_BOOL && rew_cell(cells, index, REW_BOOL).u8 > 1) return false;
    if (type->kind != REW_PLAIN) continue;
    uint32_t selector = rew_selector(type, cells, index);
    if (selector >= type->count) return false;
    if (!rew_parts_valid(schema, schema->constructors[type->first + selector].parts, cells, index))
      return false;
  }
  return true;
}

REW_COLD rew_status rew_refuse_selector(const char *whose) {
  return rew_fail(REW_BAD_INPUT, "a value given to `%s` holds no constructor of its type", whose);
}

#endif

/* Values, wherever their cells are: in a row of scalars, spread over a node's planes, or in an array's element. */
#ifndef REW_VALUE_H
#define REW_VALUE_H

#include "base/fault.h"

/* The cells and the children of a node or of an element, which its parts number. They stay good when planes move.
   If they are not `rew_cells_kept`, what is written goes nowhere. */
typedef struct rew_cells {
  rew_scalar *scalars;     /* one for each cell; for an inline array, `ptr` is the address of its cell */
  const rew_tree *tree;
  const rew_plane *planes;
  uint64_t slot;           /* of the node or the vector that has the children */
  uint64_t child;          /* how many of those come before these */
  char *record;            /* an element's bytes, if they lie in a vector or in the caller's memory */
  const rew_plane *within; /* or else the node's plane that they lie in, */
  size_t offset;           /* so far into its cell */
} rew_cells;

REW_INLINE rew_cells rew_array_cells(const rew_scalar *scalars) {
  rew_cells cells = {(rew_scalar *)scalars, NULL, NULL, 0, 0, NULL, NULL, 0};
  return cells;
}

/* The fields of the node with `tag` in `slot`. */
REW_HOT rew_cells rew_node_cells(const rew_tree *t, uint64_t slot, unsigned tag) {
  uintptr_t planes = (uintptr_t)t->store->planes; /* NULL if the store has none */
  planes += t->store->shapes[tag].first_plane * sizeof(rew_plane);
  rew_cells cells = {NULL, t, (const rew_plane *)planes, slot, 0, NULL, NULL, 0};
  return cells;
}

REW_HOT bool rew_cells_kept(const rew_cells *cells) { return cells->tree || cells->scalars || cells->record; }

/* The address of a cell that is kept, and not in a row of scalars. It is good until the tree grows. */
REW_HOT char *rew_cell_address(const rew_cells *cells, uint32_t index) {
  const rew_plane *plane = &cells->planes[index];
  if (cells->record) return cells->record + plane->offset;
  if (REW_LIKELY(!cells->within)) return rew_slot_field(cells->tree, plane, cells->slot);
  return rew_slot_field(cells->tree, cells->within, cells->slot) + cells->offset + plane->offset;
}

/* The place of a child, which is a tree or a vector. Without a tree it means nothing. */
REW_HOT rew_pos rew_cells_child(const rew_cells *cells, uint32_t child) {
  return cells->tree ? rew_slot_child(cells->tree->store, cells->slot, cells->child + child) : REW_NO_PLACE;
}

/* The bytes that a scalar does not fill are zero. */
REW_HOT rew_scalar rew_scalar_at(const char *address, unsigned bytes) {
  rew_scalar value = {0};
  rew_copy_scalar(&value, address, bytes);
  return value;
}

REW_INLINE rew_scalar rew_cell(const rew_cells *cells, uint32_t index, unsigned kind) {
  const char *from = cells->scalars ? (const char *)&cells->scalars[index] : rew_cell_address(cells, index);
  return rew_scalar_at(from, rew_kind_bytes(kind));
}

REW_INLINE void rew_set_cell(const rew_cells *cells, uint32_t index, rew_scalar value) {
  if (cells->scalars) {
    cells->scalars[index] = value;
  } else if (rew_cells_kept(cells)) {
    rew_copy_scalar(rew_cell_address(cells, index), &value, cells->planes[index].bytes);
  }
}

/* Zero bytes are the smallest value of any cell. A row of scalars is left alone, and keeps its arrays' addresses. */
REW_INLINE void rew_clear_cells(const rew_cells *cells, uint32_t first, uint32_t count) {
  rew_scalar zero = {0};
  for (uint32_t i = first; (cells->tree || cells->record) && i < first + count; i++) {
    if (cells->planes[i].kind == REW_ARRAY) {
      memset(rew_cell_address(cells, i), 0, cells->planes[i].bytes);
    } else {
      rew_set_cell(cells, i, zero);
    }
  }
}

/* Writes the cells of a node from a row of scalars. An inline array whose address is NULL gets its smallest value. */
REW_INLINE void rew_fill_cells(const rew_cells *cells, uint32_t count, const rew_scalar *scalars) {
  for (uint32_t i = 0; cells->tree && i < count; i++) {
    if (cells->planes[i].kind != REW_ARRAY) {
      rew_set_cell(cells, i, scalars[i]);
    } else if (scalars[i].ptr) {
      memcpy(rew_cell_address(cells, i), scalars[i].ptr, cells->planes[i].bytes);
    } else {
      rew_clear_cells(cells, i, 1);
    }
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
  rew_clear_cells(cells, index, variant->cells);
  if (variant->count > 1) rew_set_cell(cells, index, rew_scalar_of(selector, rew_selector_kind(variant)));
}

REW_COLD rew_status rew_refuse_selector(const char *whose) {
  return rew_fail(REW_BAD_INPUT, "a value given to `%s` holds no constructor of its type", whose);
}

#endif

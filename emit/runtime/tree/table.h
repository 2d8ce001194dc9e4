/* Trees to and from the usual node table, in which each row has a constructor, its child rows and fields.

   An inline array is a column of its cells, and among the children it has -1 past its length. */
#ifndef REW_TABLE_H
#define REW_TABLE_H

#include "tree/builder.h"

typedef struct rew_table {
  size_t rows;
  int32_t *constructors; /* indices into the store's members */
  int64_t *children;     /* `arity` to a row; -1 where there is no child */
  void **planes;         /* a column for each of the store's planes; a NULL one is all zeros, or not wanted */
} rew_table;

REW_INLINE int32_t rew_member_of(const rew_store *store, uint32_t constructor) {
  uint32_t low = 0, high = store->member_count;
  while (high - low > 1) {
    uint32_t middle = (low + high) / 2;
    *(store->members[middle] <= constructor ? &low : &high) = middle;
  }
  return (int32_t)low;
}

REW_INLINE rew_status rew_check_tabular(const rew_schema *schema, uint32_t type) {
  if (!schema->types[type].array) return REW_OK;
  return rew_fail(REW_BAD_INPUT, "a row of a node table cannot hold a `%s`", schema->types[type].name);
}

/* Fills as many rows as the subterm has constructors, in preorder. Fields that a row lacks are left alone. */
REW_OUTLINE rew_status rew_tree_to_table(const rew_tree *t, rew_pos p, const rew_table *table) {
  uint32_t type;
  rew_stack stack;
  rew_visit visit;
  rew_stack_open(&stack, t);
  rew_status status = rew_check_place(t, p, &type);
  if (status == REW_OK) status = rew_walk_from(&stack, p, type, 0);
  for (size_t row = 0; status == REW_OK && rew_walk_on(&stack, t, &visit); row++) {
    const rew_store *store = t->store;
    if ((status = rew_check_tabular(store->schema, visit.type)) != REW_OK) break;
    if (row == table->rows) {
      status = rew_fail(REW_BAD_INPUT, "the tree has more nodes than the table has rows");
      break;
    }
    uint64_t slot = rew_slot(store, t, visit.place);
    unsigned tag = rew_slot_tag(store, t, slot);
    const rew_shape *shape = &store->shapes[tag];
    table->constructors[row] = rew_member_of(store, rew_constructor_of(store, visit.type, tag));
    if (row) table->children[visit.note] = (int64_t)row;
    for (uint32_t i = 0; i < store->arity; i++) table->children[row * store->arity + i] = -1;
    for (uint32_t i = shape->first_plane; i < shape->first_plane + shape->plane_count; i++) {
      const rew_plane *plane = &store->planes[i];
      char *column = (char *)table->planes[i];
      if (column) rew_copy_cell(column + row * plane->bytes, rew_slot_field(t, plane, slot), plane->bytes);
    }
    status = rew_walk_below(&stack, store, t, slot, tag, 0, row * store->arity);
  }
  rew_stack_close(&stack);
  return rew_reported(status);
}

typedef struct rew_rows {
  const rew_table *table;
  size_t root;
  uint8_t *seen;       /* for each row */
  rew_scalar *scalars; /* of one row */
} rew_rows;

/* Whether a node with `tag` and the fields of the present row has that child. */
REW_INLINE bool rew_row_has_child(const rew_store *store, const rew_rows *rows, unsigned tag, uint32_t child) {
  const rew_shape *shape = &store->shapes[tag];
  if (child >= shape->child_count || !shape->arrays) return child < shape->child_count;
  const rew_part *parts = store->schema->constructors[shape->constructor].parts;
  return rew_child_is_live(store->schema, parts, rew_array_cells(rows->scalars), child);
}

/* Gathers a row's fields, after checking that it may stand at a place of `type`. */
REW_INLINE rew_status rew_take_row(const rew_store *store, rew_rows *rows, size_t row, uint32_t type,
                                   unsigned *tag) {
  const rew_schema *schema = store->schema;
  const rew_table *table = rows->table;
  int32_t member = table->constructors[row];
  REW_TRY(rew_check_tabular(schema, type));
  if (member < 0 || (uint32_t)member >= store->member_count) {
    return rew_fail(REW_BAD_INPUT, "row %zu: there is no constructor %ld", row, (long)member);
  }
  const rew_constructor *constructor = &schema->constructors[store->members[member]];
  if (constructor->type != type) {
    return rew_fail(REW_BAD_INPUT, "row %zu: expected a constructor of `%s`, found `%s`", row,
                    schema->types[type].name, constructor->name);
  }
  if (rows->seen[row]) {
    return rew_fail(REW_BAD_INPUT, "row %zu is reached twice: the table has a cycle or a shared node", row);
  }
  rows->seen[row] = 1;
  const rew_shape *shape = &store->shapes[*tag = store->tags[store->members[member]]];
  for (uint32_t i = 0; i < shape->plane_count; i++) {
    char *column = (char *)table->planes[shape->first_plane + i];
    const rew_plane *plane = &store->planes[shape->first_plane + i];
    rows->scalars[i].u64 = 0;
    if (column && plane->kind == REW_ARRAY) {
      rows->scalars[i].ptr = column + row * plane->bytes;
    } else if (column) {
      rew_copy_scalar(&rows->scalars[i], column + row * plane->bytes, plane->bytes);
    }
  }
  rew_cells cells = rew_array_cells(rows->scalars);
  if (!rew_parts_valid(schema, constructor->parts, &cells, 0)) {
    return rew_fail(REW_BAD_INPUT, "row %zu: a field of `%s` is no value of its type", row, constructor->name);
  }
  for (uint32_t i = 0; i < store->arity; i++) {
    int64_t child = table->children[row * store->arity + i];
    bool wanted = rew_row_has_child(store, rows, *tag, i);
    if (wanted ? child < 0 || (uint64_t)child >= table->rows : child >= 0) {
      return rew_fail(REW_BAD_INPUT, "row %zu: child %u of `%s` is %lld, but must be %s", row, (unsigned)i,
                      constructor->name, (long long)child, wanted ? "a row of the table" : "-1");
    }
  }
  return REW_OK;
}

/* A note is an index into the table's children. */
REW_OUTLINE rew_status rew_table_pass(rew_builder *builder, void *source) {
  const rew_store *store = builder->tree->store;
  rew_rows *rows = (rew_rows *)source;
  rew_visit visit;
  memset(rows->seen, 0, rows->table->rows);
  REW_TRY(rew_walk_from(&builder->stack, REW_ROOT, builder->tree->type, 0));
  while (rew_walk_next(&builder->stack, &visit)) {
    size_t row = visit.depth == 1 ? rows->root : (size_t)rows->table->children[visit.note];
    unsigned tag = 0;
    rew_cells cells;
    if (row >= rows->table->rows) return rew_fail(REW_BAD_INPUT, "the table has no row %zu", row);
    REW_TRY(rew_take_row(store, rows, row, visit.type, &tag));
    REW_TRY(rew_build_node(builder, visit.place, visit.depth, tag, &cells));
    const rew_shape *shape = &store->shapes[tag];
    rew_fill_cells(&cells, shape->plane_count, rows->scalars);
    for (uint32_t i = shape->child_count; i--;) {
      if (!rew_row_has_child(store, rows, tag, i)) continue;
      REW_TRY(rew_walk_to(&builder->stack, rew_cells_child(&cells, i), shape->child_types[i], visit.depth + 1,
                          row * store->arity + i));
    }
  }
  return REW_OK;
}

/* Rows that `root` does not reach are ignored. */
REW_OUTLINE rew_status rew_tree_from_table(rew_tree *t, const rew_table *table, size_t root) {
  REW_TRY(rew_reported(rew_check_open(t)));
  size_t planes = t->store->plane_count;
  rew_scalar *block = (rew_scalar *)rew_allocate(t, planes * sizeof *block + table->rows);
  if (!block) return rew_report(REW_NO_MEMORY);
  rew_rows rows = {table, root, (uint8_t *)(block + planes), block};
  rew_status status = rew_build(t, rew_table_pass, &rows);
  rew_deallocate(t, block);
  return rew_reported(status);
}

#endif

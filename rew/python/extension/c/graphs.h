/* A counted term as a *graph*: a node table in which a row may be the child of many. Row 0 is the root.

   Python's values come and go this way, so that objects and nodes are shared alike. */
#ifndef REW_PYTHON_GRAPHS_H
#define REW_PYTHON_GRAPHS_H

#include "rew_runtime.h"

/* A node whose children are being visited. */
typedef struct open_row {
  uint64_t node; /* its slot in the tree that is read, or its row in the table that is */
  uint64_t next; /* child */
} open_row;

static rew_status push_words(rew_stack *stack, const void *words, size_t bytes) {
  void *top = rew_stack_push(stack, bytes);
  return top ? (memcpy(top, words, bytes), REW_OK) : REW_NO_MEMORY;
}

static open_row *top_row(const rew_stack *open) { return (open_row *)(void *)(open->items + open->used) - 1; }

static const rew_shape *shape_at(const rew_tree *t, uint64_t slot) {
  return &t->store->shapes[rew_slot_tag(t->store, t, slot)];
}

/* A listed node is its slot, and then the number of each child in the list. */
static size_t listed_bytes(const rew_tree *t) { return sizeof(uint64_t) * (1 + t->store->arity); }

/* `done` has the numbers of the finished children of the open nodes. */
static rew_status list_open_nodes(const rew_tree *t, rew_stack *open, rew_stack *done, rew_memo *numbers,
                                  rew_stack *list) {
  for (uint64_t count = 0; open->used;) {
    open_row *top = top_row(open);
    uint64_t slot = top->node;
    if (top->next < shape_at(t, slot)->child_count) {
      open_row child = {rew_slot(t->store, t, rew_slot_child(t->store, slot, (uint32_t)top->next++)), 0};
      const rew_entry *known = rew_is_shared(rew_slot_link(child.node)) ? rew_memo_find(numbers, child.node) : NULL;
      REW_TRY(known ? push_words(done, &known->value, sizeof count) : push_words(open, &child, sizeof child));
      continue;
    }
    size_t children = sizeof count * top->next;
    uint64_t *listed = rew_stack_push(list, listed_bytes(t));
    if (!listed) return REW_NO_MEMORY;
    listed[0] = slot;
    memcpy(listed + 1, rew_stack_pop(done, children), children);
    rew_stack_pop(open, sizeof *top);
    if (rew_is_shared(rew_slot_link(slot))) REW_TRY(rew_memo_add(numbers, slot, count));
    REW_TRY(push_words(done, &count, sizeof count));
    count++;
  }
  return REW_OK;
}

/* Lists the distinct nodes of a subterm, each after its children. */
static rew_status list_nodes(const rew_tree *t, rew_pos place, rew_stack *list) {
  uint32_t type;
  REW_TRY(rew_check_place(t, place, &type));
  rew_stack open, done;
  rew_memo numbers = rew_empty_memo(NULL);
  rew_stack_open(&open, NULL);
  rew_stack_open(&done, NULL);
  rew_status status = push_words(&open, &(open_row){rew_slot(t->store, t, place), 0}, sizeof(open_row));
  if (status == REW_OK) status = list_open_nodes(t, &open, &done, &numbers, list);
  rew_memo_close(&numbers);
  rew_stack_close(&done);
  rew_stack_close(&open);
  return status;
}

/* Empties such a list into a table, in which each row therefore comes before its children. */
static void fill_graph(const rew_tree *t, rew_stack *list, const rew_table *table) {
  const rew_store *store = t->store;
  for (size_t row = 0; row < table->rows; row++) {
    const uint64_t *listed = rew_stack_pop(list, listed_bytes(t)), slot = listed[0];
    const rew_shape *shape = shape_at(t, slot);
    uint32_t constructor = rew_constructor_of(store, rew_type_above(slot), rew_slot_tag(store, t, slot));
    table->constructors[row] = rew_member_of(store, constructor);
    int64_t *children = table->children + row * store->arity;
    for (uint32_t i = 0; i < store->arity; i++) {
      children[i] = i < shape->child_count ? (int64_t)(table->rows - 1 - listed[1 + i]) : -1;
    }
    for (uint32_t i = shape->first_plane; i < shape->first_plane + shape->plane_count; i++) {
      const rew_plane *plane = &store->planes[i];
      rew_copy_scalar((char *)table->planes[i] + row * plane->bytes, rew_slot_field(t, plane, slot), plane->bytes);
    }
  }
}

/* What is known of a row while a tree is built. */
typedef struct built_row {
  rew_link link;
  bool begun, open;
} built_row;

/* Puts the node of a row at a dead link, or shares it if there is one already. */
static rew_status put_row(rew_tree *t, const rew_table *table, const rew_link *subtrees, built_row *rows, size_t row,
                          rew_link *link, rew_stack *open) {
  const rew_store *store = t->store;
  int32_t member = table->constructors[row];
  if (rows[row].open) return rew_fail(REW_BAD_INPUT, "the value contains itself");
  if (member < 0 || rows[row].begun) return *link = rew_share(member < 0 ? subtrees[~member] : rows[row].link), REW_OK;
  const rew_shape *shape = &store->shapes[store->tags[store->members[member]]];
  REW_TRY(rew_put_node(t, shape, link));
  for (uint32_t i = shape->first_plane; i < shape->first_plane + shape->plane_count; i++) {
    const rew_plane *plane = &store->planes[i];
    rew_copy_scalar((char *)*link + plane->offset, (char *)table->planes[i] + row * plane->bytes, plane->bytes);
  }
  rows[row] = (built_row){*link, true, shape->child_count > 0};
  return shape->child_count ? push_words(open, &(open_row){row, 0}, sizeof(open_row)) : REW_OK;
}

/* Gives a new tree the term of a well-typed graph. A row whose constructor is ~n stands for subtree n, which has
   been published. */
static rew_status build_graph(rew_tree *t, const rew_table *table, const rew_link *subtrees) {
  built_row *rows = calloc(table->rows, sizeof *rows);
  if (!rows) return REW_NO_MEMORY;
  rew_stack open;
  rew_account_open();
  rew_stack_open(&open, t);
  rew_status status = put_row(t, table, subtrees, rows, 0, &t->root, &open);
  while (status == REW_OK && open.used) {
    open_row *top = top_row(&open);
    rew_link node = rows[top->node].link;
    if (top->next < node->children) {
      uint64_t child = top->next++;
      size_t row = (size_t)table->children[top->node * t->store->arity + child];
      status = put_row(t, table, subtrees, rows, row, &REW_CHILD(node, child), &open);
    } else {
      rows[top->node].open = false;
      rew_stack_pop(&open, sizeof *top);
    }
  }
  rew_stack_close(&open);
  free(rows);
  if (status == REW_OK) t->set = true;
  if (status != REW_OK) rew_counted_drop(t, REW_ROOT);
  return status;
}

#endif

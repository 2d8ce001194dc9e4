/* Reads terms of any type from text, as REW, Python, OCaml and NumPy print them.

     term  = "(" term ")" | scalar | "(" term "," term ... ")" | "<rew.Tree" type ":" term ">"
           | Name | Name term | Name "(" field "," ... ")" | [Name] "{" field ";" ... "}"
     field = [name "="] term

   The type says which of these to expect. One loop reads them all, and remembers on a stack the groups that
   have items left. Below a group's last item only closing parentheses are left, and those are counted: a
   list of any length needs no stack. The evaluator's reader gives the same results and messages. */
#ifndef REW_READER_H
#define REW_READER_H

#include "text/groups.h"
#include "tree/builder.h"

/* Where a term goes: into a builder's tree, or into scalars and trees. With neither, it is only checked. */
typedef struct rew_reading {
  rew_reader *reader;
  const rew_schema *schema;
  rew_stack *stack;
  rew_builder *builder;
  rew_scalar *scalars;
  rew_tree *trees;
  rew_status (*read_tree)(rew_reader *r, rew_tree *t, bool whole); /* for each of the `trees` */
} rew_reading;

/* Makes `group` a new one of `count` items, inside the item that it is at. */
REW_HOT rew_status rew_enter(rew_stack *stack, rew_group *group, uint32_t count) {
  if (group->left == 1 && !group->closer) {
    group->closes += group->spare;
    group->flags = 0;
  } else {
    rew_group *outer = (rew_group *)rew_stack_push(stack, sizeof *outer);
    if (!outer) return REW_NO_MEMORY;
    *outer = *group;
    group->closes = 0;
    group->closer = 0;
    group->flags = REW_LENT;
  }
  group->spare = 0;
  group->left = count;
  group->constructor = REW_NONE;
  return REW_OK;
}

/* One of the parentheses before a tuple is its own, and it borrows the others for its first item. */
REW_INLINE rew_status rew_enter_tuple(const rew_reading *reading, rew_group *group, const rew_type *tuple) {
  uint32_t opens = group->spare;
  if (!opens) return rew_expected(reading->reader, "`(`", NULL);
  group->spare = 0;
  REW_TRY(rew_enter(reading->stack, group, tuple->count));
  group->closes++;
  group->spare = opens - 1;
  group->flags |= REW_AT_FIRST;
  group->field = tuple->first;
  return REW_OK;
}

/* Reads the bracket before a constructor's fields. One field needs none, or may share it with a tuple. */
REW_HOT rew_status rew_open_fields(const rew_reading *reading, rew_group *group, uint32_t constructor) {
  rew_reader *r = reading->reader;
  const rew_schema *schema = reading->schema;
  unsigned bracket = rew_peek(r);
  group->field = schema->constructors[constructor].first;
  group->flags = 0;
  if (REW_LIKELY(bracket == '(')) {
    group->closes++;
    group->flags = REW_AT_FIRST;
  } else if (bracket == '{' && (group->left > 1 || schema->fields[group->field].name)) {
    group->closer = '}';
  } else {
    return group->left == 1 ? REW_OK : rew_expected(r, "`(`", NULL);
  }
  r->at++;
  group->constructor = constructor;
  if (rew_may_be_named(r, schema, group)) REW_TRY(rew_read_name(r, schema, group, reading->stack));
  if (group->left == 1 && group->flags == REW_AT_FIRST) {
    group->closes--;
    group->spare = 1;
  }
  return REW_OK;
}

REW_HOT rew_cells rew_group_cells(const rew_reading *reading, const rew_group *group) {
  if (!group->tag) return rew_array_cells(reading->scalars);
  const rew_builder *builder = reading->builder;
  return builder->writing ? rew_node_cells(builder->tree, group->node, group->tag) : rew_array_cells(NULL);
}

/* Reads a constructor's name and stores it. If it has fields, `group` is then theirs. */
REW_HOT rew_status rew_read_head(const rew_reading *reading, rew_group *group, const rew_type *variant,
                                 rew_cells *cells, bool *entered) {
  uint32_t number;
  rew_builder *builder = reading->builder;
  REW_TRY(rew_read_constructor(reading->reader, reading->schema, variant, &number));
  const rew_constructor *constructor = &reading->schema->constructors[number];
  bool is_node = variant->kind == REW_TREE && builder;
  rew_cells own = *cells;
  unsigned tag = 0;
  if (is_node) {
    const rew_store *store = builder->tree->store;
    rew_pos place = builder->writing && group->tag ? rew_slot_child(store, group->node, group->child) : REW_ROOT;
    tag = store->tags[number];
    REW_TRY(rew_build_node(builder, place, group->node + 1, tag, &own));
  } else if (variant->kind == REW_PLAIN && (cells->scalars || cells->tree)) {
    rew_select(variant, cells, group->scalar, number - variant->first);
  }
  if (!(*entered = constructor->count > 0)) return REW_OK;
  REW_TRY(rew_enter(reading->stack, group, constructor->count));
  if (is_node) {
    *cells = own;
    group->node = builder->writing ? own.slot : group->node + 1;
    group->tag = (uint16_t)tag;
    group->scalar = group->child = 0;
  } else if (variant->kind == REW_PLAIN) {
    group->scalar = (uint16_t)(group->scalar + constructor->parts->index);
  }
  return rew_open_fields(reading, group, number);
}

/* Reads what follows an item, up to the next one. If there is none, no items are left in `group`. */
REW_HOT rew_status rew_read_after(const rew_reading *reading, rew_group *group, rew_cells *cells) {
  rew_reader *r = reading->reader;
  const rew_schema *schema = reading->schema;
  rew_stack *stack = reading->stack;
  for (;;) {
    if (group->spare == 1 && rew_byte_at(r, r->at) == ')') {
      group->spare = 0;
      r->at++;
    } else if (group->spare) {
      REW_TRY(rew_close_spare(r, group, stack));
    }
    if (--group->left) break;
    if (group->closer) REW_TRY(rew_read_closer(r, group->closer));
    if (group->closes) REW_TRY(rew_read_closes(r, group->closes));
    if (!stack->used) return REW_OK;
    *group = *(rew_group *)rew_stack_pop(stack, sizeof *group);
    *cells = rew_group_cells(reading, group);
  }
  group->flags &= REW_BY_NAME;
  rew_next_field(group, schema);
  if (!rew_take(r, ',') && !(group->closer && rew_take(r, ';'))) {
    return rew_expected_item(r, schema, group, stack);
  }
  return rew_may_be_named(r, schema, group) ? rew_read_name(r, schema, group, stack) : REW_OK;
}

REW_OUTLINE rew_status rew_read_term(const rew_reading *reading, uint32_t type) {
  rew_reader *r = reading->reader;
  const rew_schema *schema = reading->schema;
  rew_group group = {0, 0, 0, REW_NONE, 0, 1, 0, 0, 0, 0, 0};
  rew_cells cells = rew_group_cells(reading, &group);
  for (;;) {
    const rew_type *about = &schema->types[type];
    bool entered = false;
    unsigned first = rew_peek(r);
    if (first == '(') {
      group.spare += rew_take_opens(r);
      first = rew_peek(r);
    }
    if (rew_is_scalar(type)) {
      rew_scalar value = {0};
      REW_TRY(rew_read_scalar(r, type, cells.scalars || cells.tree, &value));
      rew_set_cell(&cells, group.scalar, value);
    } else if (about->kind == REW_TUPLE) {
      REW_TRY(rew_enter_tuple(reading, &group, about));
      entered = true;
    } else if (reading->trees && about->kind == REW_TREE) {
      REW_TRY(reading->read_tree(r, &reading->trees[group.child], false));
    } else if (first == '<' && rew_past(r, r->at, "<rew.Tree ")) {
      REW_TRY(rew_open_angle(r));
      REW_TRY(rew_enter(reading->stack, &group, 1));
      group.closer = '>';
      continue;
    } else {
      REW_TRY(rew_read_head(reading, &group, about, &cells, &entered));
    }
    if (!entered) REW_TRY(rew_read_after(reading, &group, &cells));
    if (!group.left) return REW_OK;
    type = schema->fields[group.field].type;
  }
}

typedef struct rew_text {
  rew_reader *reader;
  size_t start;
  bool whole; /* nothing may follow the term */
} rew_text;

REW_OUTLINE rew_status rew_text_pass(rew_builder *builder, void *source) {
  const rew_text *text = (const rew_text *)source;
  const rew_tree *t = builder->tree;
  rew_reading reading = {text->reader, t->store->schema, &builder->stack, builder, NULL, NULL, NULL};
  text->reader->at = text->start;
  REW_TRY(rew_read_term(&reading, t->type));
  return text->whole ? rew_expect_end(text->reader) : REW_OK;
}

REW_OUTLINE rew_status rew_read_tree(rew_reader *r, rew_tree *t, bool whole) {
  rew_peek(r);
  rew_text text = {r, r->at, whole};
  return rew_build(t, rew_text_pass, &text);
}

/* Replaces the tree by the one term that the text holds. */
REW_INLINE rew_status rew_tree_parse(rew_tree *t, const char *text, size_t length) {
  rew_reader reader;
  rew_reader_open(&reader, text, length);
  return rew_reported(rew_read_tree(&reader, t, true));
}

/* Reads the next term, of any type but an array or a function, into its scalars and initialised trees.
   If both are NULL, it is only checked. */
REW_OUTLINE rew_status rew_read_value(rew_reader *r, const rew_schema *schema, uint32_t type,
                                      rew_scalar *scalars, rew_tree *trees) {
  rew_stack stack;
  rew_stack_open(&stack, NULL);
  rew_reading reading = {r, schema, &stack, NULL, scalars, trees, rew_read_tree};
  rew_status status = rew_read_term(&reading, type);
  rew_stack_close(&stack);
  return rew_reported(status);
}

#endif

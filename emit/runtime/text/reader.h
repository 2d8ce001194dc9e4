/* Reads terms of any type from text, as REW, Python, OCaml and NumPy print them.

     term  = "(" term ")" | scalar | "(" term "," term ... ")" | "<rew.Tree" type ":" term ">"
           | Name | Name term | Name "(" field "," ... ")" | [Name] "{" field ";" ... "}"
           | "[" term "," ... "]" | string
     field = [name "="] term

   The type says which of these to expect. One loop reads them all, and remembers on a stack the arrays that are open
   and the groups that have items left. Below a group's last item only closing parentheses are left, and those are
   counted: a list of any length needs no stack. The evaluator's reader gives the same results and messages. */
#ifndef REW_READER_H
#define REW_READER_H

#include "text/arrays.h"
#include "text/flat.h"
#include "text/groups.h"
#include "tree/builder.h"

/* The term for one tree. */
typedef struct rew_text {
  rew_reader *reader;
  size_t start;
  uint32_t type;    /* the tree's, or an inline array's if the tree holds that as a vector */
  uint32_t opens;   /* parentheses that have been read, and are the term's */
  bool whole;       /* nothing may follow the term */
  bool rectangular; /* it is a matrix */
} rew_text;

/* Where a term goes: into a builder's tree, or into a flat value. With neither, it is only checked. */
typedef struct rew_reading {
  rew_reader *reader;
  const rew_schema *schema;
  rew_stack *stack;
  rew_builder *builder;
  rew_flat flat;
  rew_status (*read_tree)(rew_tree *t, rew_text *text); /* for each of its handles */
  size_t floor;                                         /* where the innermost array ends on the stack, or 0 */
  size_t width;                                         /* of a matrix whose first row has been read */
  bool rectangular;
} rew_reading;

/* An array on the stack. Each element is read as a term alone, above it. */
typedef struct rew_array_group {
  rew_listing listing;
  rew_group outer; /* which is at the array */
  size_t floor;    /* of the array around it */
} rew_array_group;

REW_HOT rew_array_group *rew_innermost_array(const rew_reading *reading) {
  return (rew_array_group *)(void *)(reading->stack->items + reading->floor) - 1;
}

REW_HOT rew_group rew_lone_group(uint64_t node, uint32_t opens, uint32_t field) {
  rew_group group = {node, 0, opens, REW_NONE, field, 1, 0, 0, 0, 0, 0};
  return group;
}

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
  if (!group->tag && !reading->floor) return rew_array_cells(reading->flat.scalars);
  if (!group->tag) {
    const rew_listing *listing = &rew_innermost_array(reading)->listing;
    return rew_element(&listing->elements, listing->count - 1);
  }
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
    rew_pos place = cells->tree ? rew_cells_child(cells, group->child) : REW_ROOT;
    tag = builder->tree->store->tags[number];
    REW_TRY(rew_build_node(builder, place, group->node + 1, tag, &own));
  } else if (variant->kind == REW_PLAIN && rew_cells_kept(cells)) {
    rew_select(variant, cells, group->cell, number - variant->first);
  }
  if (!(*entered = constructor->count > 0)) return REW_OK;
  REW_TRY(rew_enter(reading->stack, group, constructor->count));
  if (is_node) {
    *cells = own;
    group->node = builder->writing ? own.slot : group->node + 1;
    group->tag = (uint16_t)tag;
    group->cell = group->child = 0;
  } else if (variant->kind == REW_PLAIN) {
    group->cell = (uint16_t)(group->cell + constructor->parts->index);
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
    if (stack->used == reading->floor) return REW_OK;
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

/* Makes `group` that of the innermost array's next element, which has been lent so many `opens`. If there is none,
   it leaves the array, and `group` is the one around it again. */
REW_HOT rew_status rew_next_element(rew_reading *reading, rew_group *group, uint32_t opens, bool *entered) {
  rew_reader *r = reading->reader;
  rew_array_group *array = rew_innermost_array(reading);
  rew_listing *listing = &array->listing;
  if ((*entered = rew_peek(r) != (unsigned char)listing->closer)) {
    *group = rew_lone_group(array->outer.node, opens, listing->elements.type->first);
    return rew_add_element(r, listing);
  }
  if (reading->rectangular) reading->width = listing->count;
  *group = array->outer;
  reading->floor = array->floor;
  rew_stack_pop(reading->stack, sizeof *array);
  return rew_close_listing(r, listing);
}

/* Where the elements of the array that `group` is at are to go. */
REW_INLINE rew_elements rew_group_elements(const rew_reading *reading, const rew_group *group, uint32_t type) {
  const rew_builder *builder = reading->builder;
  if (builder && !group->tag && !reading->floor) {
    return rew_elements_at(&reading->schema->types[builder->tree->type], builder->writing ? builder->tree : NULL, REW_ROOT);
  }
  const rew_part part = {type, group->cell, group->child, 0, 0, true};
  rew_cells cells = rew_group_cells(reading, group);
  return rew_elements_of(reading->schema, &part, &cells, 0);
}

/* Reads a string or an empty array whole, and any other array up to its first element. */
REW_OUTLINE rew_status rew_enter_array(rew_reading *reading, rew_group *group, uint32_t type, bool *entered) {
  rew_reader *r = reading->reader;
  const rew_array_type *array = reading->schema->types[type].array;
  rew_listing listing;
  rew_open_listing(&listing, array, reading->width);
  listing.elements = rew_group_elements(reading, group, type);
  if (rew_sees_string(r, array)) {
    REW_TRY(rew_read_quoted(r, &listing));
    if (reading->rectangular) reading->width = listing.count;
    return REW_OK;
  }
  uint32_t opens = rew_array_opens(r, reading->schema, array, group->spare);
  if (!opens) REW_TRY(rew_read_opener(r, array, &listing));
  REW_TRY(rew_set_length(&listing.elements, 0));
  group->spare -= opens;
  rew_array_group open = {listing, *group, reading->floor};
  void *top = rew_stack_push(reading->stack, sizeof open);
  if (!top) return REW_NO_MEMORY;
  *(rew_array_group *)top = open;
  reading->floor = reading->stack->used;
  return rew_next_element(reading, group, opens ? opens - 1 : 0, entered);
}

/* Reads a part of a flat value that has a handle of its own. */
REW_INLINE rew_status rew_read_apart(rew_reading *reading, rew_group *group, uint32_t type) {
  rew_reader *r = reading->reader;
  const rew_type *about = &reading->schema->types[type];
  uint32_t opens = about->array ? rew_array_opens(r, reading->schema, about->array, group->spare) : 0;
  rew_text text = {r, r->at, type, opens, false, reading->rectangular};
  group->spare -= opens;
  return reading->read_tree(rew_next_handle(&reading->flat, about), &text);
}

REW_OUTLINE rew_status rew_read_term(rew_reading *reading, uint32_t type, uint32_t opens) {
  rew_reader *r = reading->reader;
  const rew_schema *schema = reading->schema;
  rew_group group = rew_lone_group(0, opens, 0);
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
      REW_TRY(rew_read_scalar(r, type, rew_cells_kept(&cells), &value));
      rew_set_cell(&cells, group.cell, value);
    } else if (about->kind == REW_TUPLE) {
      REW_TRY(rew_enter_tuple(reading, &group, about));
      entered = true;
    } else if (reading->flat.trees && rew_has_handle(about)) {
      REW_TRY(rew_read_apart(reading, &group, type));
    } else if (about->array) {
      REW_TRY(rew_enter_array(reading, &group, type, &entered));
      cells = rew_group_cells(reading, &group);
    } else if (first == '<' && rew_past(r, r->at, "<rew.Tree ")) {
      REW_TRY(rew_open_angle(r));
      REW_TRY(rew_enter(reading->stack, &group, 1));
      group.closer = '>';
      continue;
    } else {
      REW_TRY(rew_read_head(reading, &group, about, &cells, &entered));
    }
    while (!entered) {
      REW_TRY(rew_read_after(reading, &group, &cells));
      if (group.left) break;
      if (!reading->floor) return REW_OK;
      REW_TRY(rew_read_separator(r, schema, &rew_innermost_array(reading)->listing));
      REW_TRY(rew_next_element(reading, &group, 0, &entered));
      cells = rew_group_cells(reading, &group);
    }
    type = schema->fields[group.field].type;
  }
}

REW_OUTLINE rew_status rew_text_pass(rew_builder *builder, void *source) {
  const rew_text *text = (const rew_text *)source;
  rew_reading reading = {text->reader, builder->tree->store->schema, &builder->stack, builder, {NULL, NULL, NULL},
                         NULL, 0, REW_ANY_LENGTH, text->rectangular};
  text->reader->at = text->start;
  REW_TRY(rew_read_term(&reading, text->type, text->opens));
  return text->whole ? rew_expect_end(text->reader) : REW_OK;
}

REW_OUTLINE rew_status rew_read_tree(rew_tree *t, rew_text *text) { return rew_build(t, rew_text_pass, text); }

/* Replaces the tree by the one term that the text holds. */
REW_INLINE rew_status rew_tree_parse(rew_tree *t, const char *text, size_t length) {
  rew_reader reader;
  rew_reader_open(&reader, text, length);
  rew_text whole = {&reader, 0, t->type, 0, true, false};
  return rew_reported(rew_read_tree(t, &whole));
}

/* Reads the next term, as an argument of any type but a function, into the scalars and the initialised handles of a
   flat value. If both are NULL, it is only checked. A matrix must be rectangular, unless it may be `ragged`. */
REW_OUTLINE rew_status rew_read_value(rew_reader *r, const rew_schema *schema, uint32_t type,
                                      rew_scalar *scalars, rew_tree *trees, bool ragged) {
  const rew_type *about = &schema->types[type];
  rew_stack stack;
  rew_stack_open(&stack, NULL);
  rew_reading reading = {r, schema, &stack, NULL, rew_flat_of(about, scalars, trees),
                         rew_read_tree, 0, REW_ANY_LENGTH, !ragged && rew_is_matrix(schema, about)};
  rew_status status = rew_read_term(&reading, type, 0);
  rew_stack_close(&stack);
  return rew_reported(status);
}

#endif

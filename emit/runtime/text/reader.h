/* Reads terms of any type from text.

   Plain types nest only as deep as their definitions, so they are read by recursion. A tree is read by a
   loop, which remembers on a stack the nodes that have parts left. Below a node's last part only closing
   parentheses are left, and those are counted: a list of any length needs no stack. */
#ifndef REW_READER_H
#define REW_READER_H

#include "text/numerals.h"
#include "tree/builder.h"

REW_INLINE rew_status rew_read_opens(rew_reader *r, unsigned count) {
  while (count--) {
    if (!rew_take(r, '(')) return rew_expected(r, "`(`", NULL);
  }
  return REW_OK;
}

/* Each may follow a trailing comma. */
REW_OUTLINE rew_status rew_read_closes(rew_reader *r, uint64_t count) {
  while (count--) {
    if (!rew_take(r, ')') && !(rew_take(r, ',') && rew_take(r, ')'))) return rew_expected(r, "`)`", NULL);
  }
  return REW_OK;
}

/* What follows a part: its parentheses, and the comma before the next. */
REW_INLINE rew_status rew_read_after(rew_reader *r, const rew_schema *schema, const rew_part *part) {
  if (part->closes) REW_TRY(rew_read_closes(r, part->closes));
  if (part->last || rew_take(r, ',')) return REW_OK;
  if (part[1].opens) return rew_expected(r, "`,` and a tuple", NULL);
  return rew_expected(r, "`,` and a term of type", schema->types[part[1].type].name);
}

REW_COLD rew_status rew_expected_constructor(rew_reader *r, const rew_schema *schema,
                                             const rew_type *variant) {
  char what[200];
  size_t used = (size_t)snprintf(what, sizeof what, "a constructor of `%.60s`", variant->name);
  for (uint32_t i = 0; variant->count <= 4 && i < variant->count; i++) {
    bool last = i + 1 == variant->count;
    used += (size_t)snprintf(what + used, sizeof what - used, "%s%.24s%s", !i ? " (" : last ? " or " : ", ",
                             schema->constructors[variant->first + i].name, last ? ")" : "");
  }
  return rew_expected(r, what, NULL);
}

/* A constructor's name, with the `()` that may follow one without fields. */
REW_OUTLINE rew_status rew_read_constructor(rew_reader *r, const rew_schema *schema, const rew_type *variant,
                                            uint32_t *constructor) {
  rew_peek(r);
  size_t length = rew_token_length(r);
  for (*constructor = variant->first; *constructor < variant->first + variant->count; ++*constructor) {
    const rew_constructor *candidate = &schema->constructors[*constructor];
    if (!rew_token_is(r, length, candidate->name)) continue;
    r->at += length;
    rew_reader ahead = *r;
    if (candidate->parts || !rew_take(&ahead, '(')) return REW_OK;
    *r = ahead;
    return rew_take(r, ')') ? REW_OK : rew_expected(r, "`)`, as there are no fields in", candidate->name);
  }
  return rew_expected_constructor(r, schema, variant);
}

REW_OUTLINE rew_status rew_read_plain(rew_reader *r, const rew_schema *schema, uint32_t type,
                                      const rew_cells *cells, uint32_t index) {
  if (rew_is_scalar(type)) {
    rew_scalar value = {0};
    REW_TRY(rew_scan_scalar(r, type, &value));
    rew_set_cell(cells, index, value);
    return REW_OK;
  }
  const rew_type *variant = &schema->types[type];
  uint32_t constructor;
  REW_TRY(rew_read_constructor(r, schema, variant, &constructor));
  rew_select(variant, cells, index, constructor - variant->first);
  for (const rew_part *part = schema->constructors[constructor].parts; part; part = rew_next_part(part)) {
    REW_TRY(rew_read_opens(r, part->opens));
    REW_TRY(rew_read_plain(r, schema, part->type, cells, index + part->index));
    REW_TRY(rew_read_after(r, schema, part));
  }
  return REW_OK;
}

typedef struct rew_text {
  rew_reader *reader;
  size_t start;
  bool whole; /* nothing may follow the term */
} rew_text;

REW_OUTLINE rew_status rew_text_pass(rew_builder *builder, void *source) {
  const rew_text *text = (const rew_text *)source;
  const rew_store *store = builder->tree->store;
  const rew_schema *schema = store->schema;
  const rew_part root = {builder->tree->type, 0, 0, 0, true};
  rew_open_node node = {&root, 0, 0, 0, 0};
  rew_cells cells = rew_array_cells(NULL);
  rew_reader *r = text->reader;
  r->at = text->start;
  for (;;) {
    const rew_part *part = node.part;
    if (!part) {
      REW_TRY(rew_read_closes(r, node.closes));
      if (!builder->stack.used) return text->whole ? rew_expect_end(r) : REW_OK;
      node = *(rew_open_node *)rew_stack_pop(&builder->stack, sizeof node);
      if (builder->writing) cells = rew_node_cells(builder->tree, node.slot, node.tag);
      REW_TRY(rew_read_after(r, schema, node.part++));
      continue;
    }
    REW_TRY(rew_read_opens(r, part->opens));
    if (!rew_is_tree(schema, part->type)) {
      REW_TRY(rew_read_plain(r, schema, part->type, &cells, part->index));
      REW_TRY(rew_read_after(r, schema, part));
      node.part = rew_next_part(part);
      continue;
    }
    if (!part->last) {
      rew_open_node *parent = (rew_open_node *)rew_stack_push(&builder->stack, sizeof node);
      if (!parent) return REW_NO_MEMORY;
      *parent = node;
    }
    uint32_t constructor;
    rew_pos place = node.depth ? rew_slot_child(store, node.slot, part->index) : REW_ROOT;
    REW_TRY(rew_read_constructor(r, schema, &schema->types[part->type], &constructor));
    node.tag = store->tags[constructor];
    REW_TRY(rew_build_node(builder, place, ++node.depth, node.tag, &cells));
    node.slot = cells.slot;
    node.closes = part->last ? node.closes + part->closes : 0;
    node.part = schema->constructors[constructor].parts;
  }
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

/* Reads the next term, of any type but an array or a function, into its scalars and initialised trees. */
REW_OUTLINE rew_status rew_read_value(rew_reader *r, const rew_schema *schema, uint32_t type,
                                      rew_scalar *scalars, rew_tree *trees) {
  const rew_part alone = {type, 0, 0, 0, true};
  rew_cells cells = rew_array_cells(scalars);
  rew_status status = REW_OK;
  const rew_part *part = schema->types[type].kind == REW_TUPLE ? schema->types[type].parts : &alone;
  for (; part && status == REW_OK; part = rew_next_part(part)) {
    if ((status = rew_read_opens(r, part->opens)) != REW_OK) break;
    status = rew_is_tree(schema, part->type) ? rew_read_tree(r, &trees[part->index], false)
                                             : rew_read_plain(r, schema, part->type, &cells, part->index);
    if (status == REW_OK) status = rew_read_after(r, schema, part);
  }
  return rew_reported(status);
}

/* Reads `[...]`. With `items` NULL it only counts. */
REW_OUTLINE rew_status rew_read_elements(rew_reader *r, unsigned element, char *items, size_t *count) {
  if (!rew_take(r, '[')) return rew_expected(r, "`[`", NULL);
  for (*count = 0; !rew_take(r, ']'); ++*count) {
    rew_scalar value = {0};
    REW_TRY(rew_scan_scalar(r, element, &value));
    if (items) rew_copy_scalar(items + *count * rew_kind_bytes(element), &value, rew_kind_bytes(element));
    if (!rew_take(r, ',') && rew_peek(r) != ']') return rew_expected(r, "`,` or `]`", NULL);
  }
  return REW_OK;
}

/* The caller frees the items. */
REW_OUTLINE rew_status rew_read_array(rew_reader *r, rew_kind element, void **items, size_t *count) {
  rew_reader again = *r;
  *items = NULL;
  REW_TRY(rew_reported(rew_read_elements(r, element, NULL, count)));
  if (!(*items = rew_allocate(NULL, *count * rew_kind_bytes(element)))) return rew_report(REW_NO_MEMORY);
  return rew_read_elements(&again, element, (char *)*items, count);
}

#endif

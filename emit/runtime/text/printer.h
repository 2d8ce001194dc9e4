/* Prints terms of any type on one line. As in the reader, only plain types use the C stack. */
#ifndef REW_PRINTER_H
#define REW_PRINTER_H

#include "base/output.h"
#include "text/decimal.h"
#include "tree/extent.h"
#include "tree/value.h"

REW_OUTLINE void rew_put_repeated(rew_output *out, char symbol, uint64_t count) {
  while (count--) rew_put_byte(out, (unsigned char)symbol);
}

REW_INLINE void rew_print_after(rew_output *out, const rew_part *part) {
  if (part->closes) rew_put_repeated(out, ')', part->closes);
  if (!part->last) rew_put_text(out, ", ");
}

REW_INLINE size_t rew_format_scalar(char *text, unsigned kind, rew_scalar value) {
  uint64_t bits = rew_scalar_bits(value, kind), sign = (uint64_t)1 << (8 * rew_kind_bytes(kind) - 1);
  if (kind == REW_F32 || kind == REW_F64) {
    return rew_format_float(text, kind == REW_F32 ? (double)value.f32 : value.f64, kind == REW_F32);
  }
  if (kind == REW_BOOL) return strlen(strcpy(text, bits ? "true" : "false"));
  if (kind == REW_PTR) return (size_t)snprintf(text, 32, "0x%llx", (unsigned long long)bits);
  if (kind > REW_I64 || !(bits & sign)) return rew_format_unsigned(text, bits);
  *text = '-';
  return 1 + rew_format_unsigned(text + 1, sign - (bits ^ sign));
}

REW_OUTLINE void rew_print_plain(rew_output *out, const rew_schema *schema, uint32_t type,
                                 const rew_cells *cells, uint32_t index) {
  if (rew_is_scalar(type)) {
    size_t length = rew_format_scalar(rew_output_room(out, 32), type, rew_cell(cells, index, type));
    out->used += length;
    return;
  }
  const rew_type *variant = &schema->types[type];
  const rew_constructor *constructor =
      &schema->constructors[variant->first + rew_selector(variant, cells, index)];
  rew_put_text(out, constructor->name);
  for (const rew_part *part = constructor->parts; part; part = rew_next_part(part)) {
    rew_put_repeated(out, '(', part->opens);
    rew_print_plain(out, schema, part->type, cells, index + part->index);
    rew_print_after(out, part);
  }
}

REW_OUTLINE rew_status rew_print_subtree(rew_output *out, const rew_tree *t, rew_pos p) {
  rew_part root = {0, 0, 0, 0, 0, true};
  REW_TRY(rew_check_place(t, p, &root.type));
  const rew_store *store = t->store;
  const rew_schema *schema = store->schema;
  rew_open_node node = {&root, 0, 0, 0, 0};
  rew_stack stack;
  rew_stack_open(&stack, t);
  while (out->status == REW_OK) {
    const rew_part *part = node.part;
    if (!part) {
      if (node.closes) rew_put_repeated(out, ')', node.closes);
      if (!stack.used) break;
      node = *(rew_open_node *)rew_stack_pop(&stack, sizeof node);
      rew_print_after(out, node.part++);
      continue;
    }
    if (part->opens) rew_put_repeated(out, '(', part->opens);
    if (!rew_is_tree(schema, part->type)) {
      rew_cells cells = rew_node_cells(t, node.slot, node.tag);
      rew_print_plain(out, schema, part->type, &cells, part->index);
      rew_print_after(out, part);
      node.part = rew_next_part(part);
      continue;
    }
    if (!part->last) {
      rew_open_node *parent = (rew_open_node *)rew_stack_push(&stack, sizeof node);
      if (parent) *parent = node;
      if (!parent) out->status = REW_NO_MEMORY;
    }
    node.slot = rew_slot(store, t, node.depth++ ? rew_slot_child(store, node.slot, part->child) : p);
    node.tag = rew_slot_tag(store, t, node.slot);
    node.closes = part->last ? node.closes + part->closes : 0;
    const rew_constructor *constructor =
        &schema->constructors[rew_constructor_of(store, part->type, node.tag)];
    node.part = constructor->parts;
    rew_put_text(out, constructor->name);
  }
  rew_stack_close(&stack);
  return out->status;
}

REW_OUTLINE rew_status rew_tree_print(const rew_tree *t, rew_pos p, rew_write *writer, void *context) {
  rew_output out;
  rew_output_open(&out, writer, context);
  rew_status status = rew_print_subtree(&out, t, p);
  return rew_reported(status != REW_OK ? status : rew_flush(&out));
}

/* The length of a counted node's text, without that of its subtrees. */
REW_OUTLINE uint64_t rew_text_length(const rew_tree *t, uint64_t slot, unsigned tag) {
  const rew_schema *schema = t->store->schema;
  const rew_constructor *constructor = &schema->constructors[rew_constructor_of(t->store, rew_type_above(slot), tag)];
  rew_cells cells = rew_node_cells(t, slot, tag);
  rew_memory counter = {NULL, 0, 0};
  rew_output out;
  rew_output_open(&out, rew_write_memory, &counter);
  rew_put_text(&out, constructor->name);
  for (const rew_part *part = constructor->parts; part; part = rew_next_part(part)) {
    rew_put_repeated(&out, '(', part->opens);
    if (!rew_is_tree(schema, part->type)) rew_print_plain(&out, schema, part->type, &cells, part->index);
    rew_print_after(&out, part);
  }
  return counter.length + out.used;
}

REW_INLINE bool rew_write_until_full(void *context, const char *bytes, size_t count) {
  const rew_memory *memory = (const rew_memory *)context;
  return memory->length <= memory->room && rew_write_memory(context, bytes, count);
}

/* A counted term may have no end in sight. So once the memory is full, its distinct nodes give the length. */
REW_OUTLINE rew_status rew_format_counted(const rew_tree *t, rew_memory *memory) {
  rew_fault before = rew_last_fault;
  rew_status status = rew_tree_print(t, REW_ROOT, rew_write_until_full, memory);
  if (status != REW_IO_ERROR) return status;
  rew_last_fault = before;
  rew_extent text;
  REW_TRY(rew_reported(rew_weighed_extent(t, REW_ROOT, rew_text_length, &text)));
  memory->length = text.size < SIZE_MAX ? (size_t)text.size : SIZE_MAX;
  return REW_OK;
}

/* Prints to memory as snprintf does: the text is cut to fit and ends in a zero, and `length` is uncut. */
REW_INLINE rew_status rew_tree_format(const rew_tree *t, char *text, size_t room, size_t *length) {
  rew_memory memory = {text, room, 0};
  rew_status status = t->store && t->store->counted ? rew_format_counted(t, &memory)
                                                    : rew_tree_print(t, REW_ROOT, rew_write_memory, &memory);
  if (room) text[memory.length < room ? memory.length : room - 1] = 0;
  if (length) *length = memory.length;
  return status;
}

/* Prints a value of any type but an array or a function, from its scalars and its trees. */
REW_OUTLINE rew_status rew_print_value(rew_write *writer, void *context, const rew_schema *schema,
                                       uint32_t type, const rew_scalar *scalars, const rew_tree *trees) {
  const rew_part alone = {type, 0, 0, 0, 0, true};
  rew_cells cells = rew_array_cells(scalars);
  rew_output out;
  rew_output_open(&out, writer, context);
  const rew_part *part = schema->types[type].kind == REW_TUPLE ? schema->types[type].parts : &alone;
  for (; part && out.status == REW_OK; part = rew_next_part(part)) {
    rew_put_repeated(&out, '(', part->opens);
    if (rew_is_tree(schema, part->type)) {
      out.status = rew_print_subtree(&out, &trees[part->child], REW_ROOT);
    } else {
      rew_print_plain(&out, schema, part->type, &cells, part->index);
    }
    rew_print_after(&out, part);
  }
  return rew_reported(rew_flush(&out));
}

#endif

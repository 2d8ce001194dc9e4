/* Prints terms of any type on one line. As in the reader, only plain types use the C stack. */
#ifndef REW_PRINTER_H
#define REW_PRINTER_H

#include "base/output.h"
#include "text/decimal.h"
#include "text/flat.h"
#include "text/strings.h"
#include "tree/elements.h"
#include "tree/extent.h"

REW_OUTLINE void rew_put_repeated(rew_output *out, char symbol, uint64_t count) {
  while (count--) rew_put_byte(out, (unsigned char)symbol);
}

REW_INLINE void rew_print_before(rew_output *out, const rew_part *part) {
  if (part->opens) rew_put_repeated(out, '(', part->opens);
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

/* Prints a part that has no children: a scalar, a plain variant, or an inline array of such. `base` is the first cell
   of the plain variant that it belongs to. */
REW_OUTLINE void rew_print_plain(rew_output *out, const rew_schema *schema, const rew_part *part,
                                 const rew_cells *cells, uint32_t base) {
  const rew_type *type = &schema->types[part->type];
  uint32_t index = base + part->index;
  if (rew_is_scalar(part->type)) {
    size_t length = rew_format_scalar(rew_output_room(out, 32), part->type, rew_cell(cells, index, part->type));
    out->used += length;
  } else if (!type->array) {
    const rew_constructor *constructor = &schema->constructors[type->first + rew_selector(type, cells, index)];
    rew_put_text(out, constructor->name);
    for (const rew_part *field = constructor->parts; field; field = rew_next_part(field)) {
      rew_print_before(out, field);
      rew_print_plain(out, schema, field, cells, index);
      rew_print_after(out, field);
    }
  } else {
    rew_elements all = rew_elements_of(schema, part, cells, base);
    if (type->array->text) {
      rew_print_string(out, rew_elements_data(&all), all.length);
      return;
    }
    rew_put_byte(out, '[');
    for (size_t i = 0; i < all.length && out->status == REW_OK; i++) {
      rew_cells element = rew_element(&all, i);
      if (i) rew_put_text(out, ", ");
      for (const rew_part *item = type->parts; item; item = rew_next_part(item)) {
        rew_print_before(out, item);
        rew_print_plain(out, schema, item, &element, 0);
        rew_print_after(out, item);
      }
    }
    rew_put_byte(out, ']');
  }
}

/* A node or an element whose text is being printed. */
typedef struct rew_open_node {
  const rew_part *part; /* the next, or NULL if all are done */
  uint64_t slot;
  uint64_t closes;      /* of the ancestors that end where it does */
  unsigned tag;         /* or 0 for an element */
} rew_open_node;

/* The same for an array that is not plain. Its elements are printed above it on the stack. */
typedef struct rew_open_array {
  rew_elements elements;
  size_t printed;
  rew_open_node outer; /* which is at the array */
  size_t floor;        /* where the array around it ends on the stack, or 0 */
} rew_open_array;

typedef struct rew_printing {
  rew_output *out;
  const rew_tree *tree;
  rew_stack *stack;
  size_t floor; /* where the innermost array ends on the stack, or 0 */
} rew_printing;

REW_HOT rew_open_array *rew_printed_array(const rew_printing *printing) {
  return (rew_open_array *)(void *)(printing->stack->items + printing->floor) - 1;
}

REW_HOT rew_cells rew_printed_cells(const rew_printing *printing, const rew_open_node *node) {
  if (node->tag) return rew_node_cells(printing->tree, node->slot, node->tag);
  if (!printing->floor) return rew_array_cells(NULL);
  const rew_open_array *array = rew_printed_array(printing);
  return rew_element(&array->elements, array->printed - 1);
}

REW_HOT void rew_pass_part(rew_output *out, rew_open_node *node) {
  rew_print_after(out, node->part);
  node->part = rew_next_part(node->part);
}

/* Makes `node`, which is at a tree, that tree's root. */
REW_HOT rew_status rew_print_head(const rew_printing *printing, rew_open_node *node, rew_pos place) {
  const rew_store *store = printing->tree->store;
  const rew_part *part = node->part;
  if (!part->last) {
    rew_open_node *parent = (rew_open_node *)rew_stack_push(printing->stack, sizeof *node);
    if (!parent) return REW_NO_MEMORY;
    *parent = *node;
  }
  node->slot = rew_slot(store, printing->tree, place);
  node->tag = rew_slot_tag(store, printing->tree, node->slot);
  node->closes = part->last ? node->closes + part->closes : 0;
  const rew_constructor *constructor = &store->schema->constructors[rew_constructor_of(store, part->type, node->tag)];
  node->part = constructor->parts;
  rew_put_text(printing->out, constructor->name);
  return REW_OK;
}

/* Makes `node` the innermost array's next element. If there is none, it goes on after the array. */
REW_INLINE void rew_print_next_element(rew_printing *printing, rew_open_node *node) {
  rew_open_array *array = rew_printed_array(printing);
  if (array->printed < array->elements.length) {
    rew_open_node element = {array->elements.type->parts, 0, 0, 0};
    if (array->printed++) rew_put_text(printing->out, ", ");
    *node = element;
    return;
  }
  *node = array->outer;
  printing->floor = array->floor;
  rew_stack_pop(printing->stack, sizeof *array);
  rew_put_byte(printing->out, ']');
  rew_pass_part(printing->out, node);
}

/* Prints a string whole, and of any other array that `node` is at, the start. */
REW_INLINE rew_status rew_print_opener(rew_printing *printing, rew_open_node *node, rew_elements all) {
  if (all.type->array->text) {
    rew_print_string(printing->out, rew_elements_data(&all), all.length);
    return rew_pass_part(printing->out, node), REW_OK;
  }
  rew_open_array array = {all, 0, *node, printing->floor};
  void *top = rew_stack_push(printing->stack, sizeof array);
  if (!top) return REW_NO_MEMORY;
  *(rew_open_array *)top = array;
  printing->floor = printing->stack->used;
  rew_put_byte(printing->out, '[');
  return rew_print_next_element(printing, node), REW_OK;
}

/* Prints the term at a place. If it is `shallow`, that is one node or vector, without those that it links to. */
REW_OUTLINE rew_status rew_print_place(rew_output *out, const rew_tree *t, rew_pos p, uint32_t type, bool shallow) {
  const rew_schema *schema = t->store->schema;
  const rew_part root = {type, 0, 0, 0, 0, true};
  rew_open_node node = {&root, 0, 0, 0};
  rew_stack stack;
  rew_printing printing = {out, t, &stack, 0};
  rew_status status = REW_OK;
  rew_stack_open(&stack, t);
  while (status == REW_OK && (status = out->status) == REW_OK) {
    const rew_part *part = node.part;
    if (!part) {
      if (node.closes) rew_put_repeated(out, ')', node.closes);
      if (!stack.used) break;
      if (stack.used == printing.floor) {
        rew_print_next_element(&printing, &node);
      } else {
        node = *(rew_open_node *)rew_stack_pop(&stack, sizeof node);
        rew_pass_part(out, &node);
      }
      continue;
    }
    const rew_type *about = &schema->types[part->type];
    rew_cells cells = rew_printed_cells(&printing, &node);
    rew_print_before(out, part);
    if (!about->links) {
      rew_print_plain(out, schema, part, &cells, 0);
      rew_pass_part(out, &node);
    } else if (about->cells) {
      status = rew_print_opener(&printing, &node, rew_elements_of(schema, part, &cells, 0));
    } else if (shallow && part != &root) {
      rew_pass_part(out, &node);
    } else {
      rew_pos place = part == &root ? p : rew_cells_child(&cells, part->child);
      status = about->array ? rew_print_opener(&printing, &node, rew_elements_at(about, t, place))
                            : rew_print_head(&printing, &node, place);
    }
  }
  rew_stack_close(&stack);
  return status != REW_OK ? status : out->status;
}

REW_OUTLINE rew_status rew_print_subtree(rew_output *out, const rew_tree *t, rew_pos p) {
  uint32_t type;
  REW_TRY(rew_check_place(t, p, &type));
  return rew_print_place(out, t, p, type, false);
}

REW_OUTLINE rew_status rew_tree_print(const rew_tree *t, rew_pos p, rew_write *writer, void *context) {
  rew_output out;
  rew_output_open(&out, writer, context);
  rew_status status = rew_print_subtree(&out, t, p);
  return rew_reported(status != REW_OK ? status : rew_flush(&out));
}

/* The length of the text of a counted node or a vector, without that of its children. */
REW_OUTLINE uint64_t rew_text_length(const rew_tree *t, uint64_t slot, unsigned tag) {
  rew_link link = rew_slot_link(slot);
  uint32_t type = rew_type_above(slot);
  rew_memory counter = {NULL, 0, 0};
  rew_output out;
  rew_output_open(&out, rew_write_memory, &counter);
  rew_print_place(&out, t, rew_addressed(&link, type), type, true);
  return (void)tag, counter.length + out.used;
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

/* Prints a flat value, from its scalars and its handles. */
REW_OUTLINE rew_status rew_print_value(rew_write *writer, void *context, const rew_schema *schema,
                                       uint32_t type, const rew_scalar *scalars, const rew_tree *trees) {
  const rew_part alone = {type, 0, 0, 0, 0, true};
  rew_cells cells = rew_array_cells(scalars);
  rew_flat flat = rew_flat_of(&schema->types[type], scalars, trees);
  rew_output out;
  rew_output_open(&out, writer, context);
  const rew_part *part = schema->types[type].kind == REW_TUPLE ? schema->types[type].parts : &alone;
  for (; part && out.status == REW_OK; part = rew_next_part(part)) {
    const rew_type *about = &schema->types[part->type];
    rew_print_before(&out, part);
    if (rew_has_handle(about)) {
      out.status = rew_print_subtree(&out, rew_next_handle(&flat, about), REW_ROOT);
    } else {
      rew_print_plain(&out, schema, part, &cells, 0);
    }
    rew_print_after(&out, part);
  }
  return rew_reported(rew_flush(&out));
}

#endif

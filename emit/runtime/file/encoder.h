/* Writes a tree in the file format: in version 2 if it reaches some node twice, and otherwise in version 1. */
#ifndef REW_ENCODER_H
#define REW_ENCODER_H

#include "file/checksum.h"
#include "file/format.h"
#include "tree/extent.h"

REW_INLINE void rew_put_selector(rew_output *out, const rew_type *variant, uint32_t selector) {
  rew_put_number(out, selector, rew_kind_bytes(rew_selector_kind(variant)));
}

REW_INLINE void rew_put_leb128(rew_output *out, uint64_t number) {
  for (; number > 127; number >>= 7) rew_put_byte(out, (number & 127) | 128);
  rew_put_byte(out, (unsigned)number);
}

typedef struct rew_encoding {
  rew_output out;
  const rew_schema *schema;
  rew_stack *stack; /* the note of a vector's visit is how many of its elements are left, or 0 before its head */
} rew_encoding;

/* Writes an array's length, and its elements if that can be done at once. Gives how many are left to write. */
REW_INLINE size_t rew_encode_start(rew_output *out, const rew_elements *all) {
  const rew_array_type *array = all->type->array;
  if (!array->fixed) rew_put_leb128(out, all->length);
  if (!rew_stored_verbatim(array)) return all->length;
  return rew_put_bytes(out, rew_elements_data(all), all->length * array->bytes), 0;
}

/* Writes what is plain among these parts, and pushes their trees and vectors. */
REW_OUTLINE rew_status rew_encode_parts(rew_encoding *encoding, const rew_part *parts, const rew_cells *cells,
                                        uint32_t base) {
  const rew_schema *schema = encoding->schema;
  rew_output *out = &encoding->out;
  for (const rew_part *part = parts; part; part = rew_next_part(part)) {
    const rew_type *type = &schema->types[part->type];
    uint32_t index = base + part->index;
    if (rew_is_scalar(part->type)) {
      rew_put_number(out, rew_scalar_bits(rew_cell(cells, index, type->kind), type->kind),
                     rew_kind_bytes(type->kind));
    } else if (type->kind == REW_TREE || rew_is_vector_type(type)) {
      REW_TRY(rew_walk_from(encoding->stack, rew_cells_child(cells, part->child), part->type, 0));
    } else if (type->array) {
      rew_elements all = rew_elements_of(schema, part, cells, base);
      for (size_t i = 0, left = rew_encode_start(out, &all); i < left; i++) {
        rew_cells element = rew_element(&all, i);
        REW_TRY(rew_encode_parts(encoding, type->parts, &element, 0));
      }
    } else {
      uint32_t selector = rew_selector(type, cells, index);
      rew_put_selector(out, type, selector);
      REW_TRY(rew_encode_parts(encoding, schema->constructors[type->first + selector].parts, cells, index));
    }
  }
  return REW_OK;
}

/* Writes a node or a vector's element, whose subtrees then come next. */
REW_HOT rew_status rew_encode_fields(rew_encoding *encoding, const rew_part *parts, const rew_cells *cells) {
  size_t used = encoding->stack->used;
  REW_TRY(rew_encode_parts(encoding, parts, cells, 0));
  return rew_walk_in_order(encoding->stack, used), REW_OK;
}

/* Writes a vector after its head, up to the first element whose subtrees must come next. */
REW_OUTLINE rew_status rew_encode_vector(rew_encoding *encoding, rew_elements all, const rew_visit *visit) {
  bool plain = !all.type->array->links;
  for (size_t left = visit->note ? (size_t)visit->note : rew_encode_start(&encoding->out, &all); left; left--) {
    if (!plain && left > 1) REW_TRY(rew_walk_from(encoding->stack, visit->place, visit->type, left - 1));
    rew_cells element = rew_element(&all, all.length - left);
    REW_TRY(rew_encode_fields(encoding, all.type->parts, &element));
    if (!plain) break;
  }
  return REW_OK;
}

/* Writes the head of a counted node, and says whether the node itself is to follow. A subterm that repeats gets its
   number, plus 2, as its note. The second pass finds it there, and knows the first visit by its being the next. */
REW_INLINE bool rew_encode_head(rew_output *out, uint64_t choices, uint32_t selector, rew_subterm *subterm,
                                uint64_t *next) {
  if (!subterm || !subterm->note) return rew_put_leb128(out, selector), true;
  if (subterm->note == 1) subterm->note = *next + 2;
  uint64_t number = subterm->note - 2;
  bool first = number == *next;
  rew_put_leb128(out, first ? choices + selector : 2 * choices + number);
  *next += first;
  return first;
}

/* All but the checksum. */
REW_OUTLINE rew_status rew_encode_body(const rew_tree *t, const rew_survey *survey, uint64_t length, rew_stack *stack,
                                       rew_write *writer, void *context) {
  const rew_store *store = t->store;
  rew_encoding encoding;
  rew_output *out = &encoding.out;
  rew_visit visit;
  encoding.schema = store->schema;
  encoding.stack = stack;
  rew_output_open(out, writer, context);
  rew_put_text(out, REW_MAGIC);
  rew_put_number(out, survey->repeats ? REW_SHARING_VERSION : REW_PLAIN_VERSION, 4);
  rew_put_number(out, t->partial ? REW_FLAG_PARTIAL : 0, 4);
  rew_put_number(out, length, 8);
  rew_describe(out, store->schema, t->type);
  REW_TRY(rew_walk_from(stack, REW_ROOT, t->type, 0));
  for (uint64_t next = 0; out->status == REW_OK && rew_walk_next(stack, &visit);) {
    const rew_type *type = &store->schema->types[visit.type];
    uint64_t slot = rew_slot(store, t, visit.place);
    if (type->array) {
      bool headed = survey->repeats && !visit.note;
      if (headed && !rew_encode_head(out, 1, 0, rew_surveyed(survey, slot), &next)) continue;
      REW_TRY(rew_encode_vector(&encoding, rew_slot_elements(t, slot), &visit));
      continue;
    }
    unsigned tag = rew_slot_tag(store, t, slot);
    uint32_t constructor = rew_constructor_of(store, visit.type, tag), selector = constructor - type->first;
    if (!survey->repeats) {
      rew_put_selector(out, type, selector);
    } else if (!rew_encode_head(out, type->count, selector, rew_surveyed(survey, slot), &next)) {
      continue;
    }
    if (!tag) continue;
    rew_cells cells = rew_node_cells(t, slot, tag);
    REW_TRY(rew_encode_fields(&encoding, store->schema->constructors[constructor].parts, &cells));
  }
  return rew_flush(out);
}

typedef struct rew_summed {
  rew_write *write;
  void *context;
  rew_checksum sum;
} rew_summed;

REW_INLINE bool rew_write_summed(void *context, const char *bytes, size_t count) {
  rew_summed *summed = (rew_summed *)context;
  rew_checksum_add(&summed->sum, bytes, count);
  return summed->write(summed->context, bytes, count);
}

/* The header holds the length, so a first pass only counts. */
REW_OUTLINE rew_status rew_encode(const rew_tree *t, rew_write *writer, void *context) {
  uint32_t type;
  REW_TRY(rew_check_place(t, REW_ROOT, &type));
  rew_memory counted = {NULL, 0, 0};
  rew_summed summed;
  rew_survey survey;
  rew_stack stack;
  summed.write = writer;
  summed.context = context;
  rew_checksum_open(&summed.sum);
  rew_stack_open(&stack, t);
  rew_survey_open(&survey, t);
  rew_status status = t->store->counted ? rew_take_survey(&survey, t, REW_ROOT, NULL) : REW_OK;
  if (status == REW_OK) status = rew_encode_body(t, &survey, 0, &stack, rew_write_memory, &counted);
  uint64_t length = counted.length + REW_CHECKSUM_BYTES;
  if (status == REW_OK) status = rew_encode_body(t, &survey, length, &stack, rew_write_summed, &summed);
  rew_survey_close(&survey);
  rew_stack_close(&stack);
  REW_TRY(status);
  char trailer[REW_CHECKSUM_BYTES];
  for (unsigned i = 0; i < sizeof trailer; i++) trailer[i] = (char)(summed.sum.value >> 8 * i);
  rew_clear_errno();
  return writer(context, trailer, sizeof trailer) ? REW_OK : rew_io_error("write the tree", NULL);
}

REW_INLINE rew_status rew_tree_encode(const rew_tree *t, rew_write *writer, void *context) {
  return rew_reported(rew_encode(t, writer, context));
}

/* If the room is too little the fault is no-memory, and `length` says how much would do. */
REW_INLINE rew_status rew_tree_encode_into(const rew_tree *t, void *bytes, size_t room, size_t *length) {
  rew_memory memory = {(char *)bytes, room, 0};
  rew_status status = rew_encode(t, rew_write_memory, &memory);
  if (length) *length = memory.length;
  if (status == REW_OK && memory.length > room) {
    status =
        rew_fail(REW_NO_MEMORY, "the tree takes %zu bytes, and there is room for %zu", memory.length, room);
  }
  return rew_reported(status);
}

#endif

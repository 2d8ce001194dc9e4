/* Writes a tree in the file format: in version 2 if it reaches some node twice, and otherwise in version 1. */
#ifndef REW_ENCODER_H
#define REW_ENCODER_H

#include "file/checksum.h"
#include "file/format.h"
#include "tree/extent.h"

REW_INLINE void rew_put_selector(rew_output *out, const rew_type *variant, uint32_t selector) {
  rew_put_number(out, selector, rew_kind_bytes(rew_selector_kind(variant)));
}

REW_INLINE void rew_put_head(rew_output *out, uint64_t head) {
  for (; head > 127; head >>= 7) rew_put_byte(out, (head & 127) | 128);
  rew_put_byte(out, (unsigned)head);
}

REW_OUTLINE void rew_encode_parts(rew_output *out, const rew_schema *schema, uint32_t constructor,
                                  const rew_cells *cells, uint32_t base) {
  for (const rew_part *part = schema->constructors[constructor].parts; part; part = rew_next_part(part)) {
    const rew_type *type = &schema->types[part->type];
    uint32_t index = base + part->index;
    if (rew_is_scalar(part->type)) {
      rew_put_number(out, rew_scalar_bits(rew_cell(cells, index, type->kind), type->kind),
                     rew_kind_bytes(type->kind));
    } else if (type->kind == REW_PLAIN) {
      uint32_t selector = rew_selector(type, cells, index);
      rew_put_selector(out, type, selector);
      rew_encode_parts(out, schema, type->first + selector, cells, index);
    }
  }
}

/* Writes the head of a counted node, and says whether the node itself is to follow. A subterm that repeats gets its
   number, plus 2, as its note. The second pass finds it there, and knows the first visit by its being the next. */
REW_INLINE bool rew_encode_head(rew_output *out, const rew_type *variant, uint32_t selector, rew_subterm *subterm,
                                uint64_t *next) {
  if (!subterm || !subterm->note) return rew_put_head(out, selector), true;
  if (subterm->note == 1) subterm->note = *next + 2;
  uint64_t number = subterm->note - 2;
  bool first = number == *next;
  rew_put_head(out, first ? variant->count + selector : 2 * variant->count + number);
  *next += first;
  return first;
}

/* All but the checksum. */
REW_OUTLINE rew_status rew_encode_body(const rew_tree *t, const rew_survey *survey, uint64_t length, rew_stack *stack,
                                       rew_write *writer, void *context) {
  const rew_store *store = t->store;
  rew_output out;
  rew_visit visit;
  rew_output_open(&out, writer, context);
  rew_put_text(&out, REW_MAGIC);
  rew_put_number(&out, survey->repeats ? REW_SHARING_VERSION : REW_PLAIN_VERSION, 4);
  rew_put_number(&out, t->partial ? REW_FLAG_PARTIAL : 0, 4);
  rew_put_number(&out, length, 8);
  rew_describe(&out, store->schema, t->type);
  REW_TRY(rew_walk_from(stack, REW_ROOT, t->type, 0));
  for (uint64_t next = 0; out.status == REW_OK && rew_walk_next(stack, &visit);) {
    const rew_type *variant = &store->schema->types[visit.type];
    uint64_t slot = rew_slot(store, t, visit.place);
    unsigned tag = rew_slot_tag(store, t, slot);
    uint32_t constructor = rew_constructor_of(store, visit.type, tag), selector = constructor - variant->first;
    if (!survey->repeats) {
      rew_put_selector(&out, variant, selector);
    } else if (!rew_encode_head(&out, variant, selector, rew_surveyed(survey, rew_slot_link(slot)), &next)) {
      continue;
    }
    if (!tag) continue;
    rew_cells cells = rew_node_cells(t, slot, tag);
    rew_encode_parts(&out, store->schema, constructor, &cells, 0);
    REW_TRY(rew_walk_into(stack, store, slot, tag, 0, 0));
  }
  return rew_flush(&out);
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
  errno = 0;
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

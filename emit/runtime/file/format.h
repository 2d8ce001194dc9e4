/* The stored form of a tree, as docs/file-format.md defines it: a header, the type as text, the nodes in
   preorder, and a checksum. It holds the term alone, so it depends on neither layout nor byte order. */
#ifndef REW_FORMAT_H
#define REW_FORMAT_H

#include "base/output.h"
#include "file/checksum.h"
#include "tree/builder.h"

#define REW_MAGIC "\211REW\r\n\032\n"

enum {
  REW_FORMAT_VERSION = 1,
  REW_FLAG_PARTIAL = 1,
  REW_AT_VERSION = 8,
  REW_AT_FLAGS = 12,
  REW_AT_LENGTH = 16,
  REW_HEADER_BYTES = 24,
  REW_CHECKSUM_BYTES = 4
};

REW_INLINE void rew_put_number(rew_output *out, uint64_t number, unsigned bytes) {
  char *at = rew_output_room(out, 8);
#pragma GCC unroll 8
  for (unsigned i = 0; i < 8; i++) at[i] = (char)(number >> 8 * i);
  out->used += bytes;
}

REW_INLINE uint64_t rew_number_at(const unsigned char *at, unsigned bytes) {
  uint64_t number = 0;
  while (bytes--) number = number << 8 | at[bytes];
  return number;
}

/* One line for each variant that the type reaches, and a zero. Fields go by position, not by name. */
REW_COLD void rew_describe(rew_output *out, const rew_schema *schema, uint32_t root) {
  for (const uint32_t *type = schema->types[root].reached; *type != REW_NONE; type++) {
    const rew_type *variant = &schema->types[*type];
    rew_put_text(out, "type ");
    rew_put_text(out, variant->name);
    for (uint32_t i = 0; i < variant->count; i++) {
      const rew_constructor *constructor = &schema->constructors[variant->first + i];
      rew_put_text(out, i ? " | " : " = ");
      rew_put_text(out, constructor->name);
      for (const rew_part *part = constructor->parts; part; part = rew_next_part(part)) {
        for (unsigned n = part->opens; n--;) rew_put_text(out, "(");
        rew_put_text(out, schema->types[part->type].name);
        for (unsigned n = part->closes; n--;) rew_put_text(out, ")");
        rew_put_text(out, part->last ? "" : ", ");
      }
    }
    rew_put_text(out, "\n");
  }
  rew_put_number(out, 0, 1);
}

/* Which constructor it is, and then its plain parts. */
REW_OUTLINE void rew_encode_constructor(rew_output *out, const rew_schema *schema, const rew_type *variant,
                                        uint32_t selector, const rew_cells *cells, uint32_t base) {
  rew_put_number(out, selector, rew_kind_bytes(rew_selector_kind(variant)));
  for (const rew_part *part = schema->constructors[variant->first + selector].parts; part;
       part = rew_next_part(part)) {
    const rew_type *type = &schema->types[part->type];
    uint32_t index = base + part->index;
    if (rew_is_scalar(part->type)) {
      rew_put_number(out, rew_scalar_bits(rew_cell(cells, index, type->kind), type->kind),
                     rew_kind_bytes(type->kind));
    } else if (type->kind == REW_PLAIN) {
      rew_encode_constructor(out, schema, type, rew_selector(type, cells, index), cells, index);
    }
  }
}

/* All but the checksum. */
REW_OUTLINE rew_status rew_encode_body(const rew_tree *t, uint64_t length, rew_stack *stack,
                                       rew_write *writer, void *context) {
  const rew_store *store = t->store;
  rew_output out;
  rew_visit visit;
  rew_output_open(&out, writer, context);
  rew_put_text(&out, REW_MAGIC);
  rew_put_number(&out, REW_FORMAT_VERSION, 4);
  rew_put_number(&out, t->partial ? REW_FLAG_PARTIAL : 0, 4);
  rew_put_number(&out, length, 8);
  rew_describe(&out, store->schema, t->type);
  REW_TRY(rew_walk_from(stack, REW_ROOT, t->type, 0));
  while (out.status == REW_OK && rew_walk_next(stack, &visit)) {
    const rew_type *variant = &store->schema->types[visit.type];
    uint64_t slot = rew_slot(store, t, visit.place);
    unsigned tag = rew_slot_tag(store, t, slot);
    rew_cells cells = rew_node_cells(t, slot, tag);
    uint32_t selector = rew_constructor_of(store, visit.type, tag) - variant->first;
    rew_encode_constructor(&out, store->schema, variant, selector, &cells, 0);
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
  rew_stack stack;
  summed.write = writer;
  summed.context = context;
  rew_checksum_open(&summed.sum);
  rew_stack_open(&stack, t);
  rew_status status = rew_encode_body(t, 0, &stack, rew_write_memory, &counted);
  uint64_t length = counted.length + REW_CHECKSUM_BYTES;
  if (status == REW_OK) status = rew_encode_body(t, length, &stack, rew_write_summed, &summed);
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

typedef struct rew_input {
  const unsigned char *at, *end;
} rew_input;

REW_INLINE bool rew_get_number(rew_input *in, unsigned bytes, uint64_t *number) {
  if ((size_t)(in->end - in->at) < bytes) return false;
  *number = rew_number_at(in->at, bytes);
  in->at += bytes;
  return true;
}

REW_INLINE bool rew_get_selector(rew_input *in, const rew_type *variant, uint64_t *selector) {
  return rew_get_number(in, rew_kind_bytes(rew_selector_kind(variant)), selector) &&
         *selector < variant->count;
}

REW_OUTLINE bool rew_decode_parts(rew_input *in, const rew_schema *schema, uint32_t constructor,
                                  const rew_cells *cells, uint32_t base) {
  for (const rew_part *part = schema->constructors[constructor].parts; part; part = rew_next_part(part)) {
    const rew_type *type = &schema->types[part->type];
    uint32_t index = base + part->index;
    uint64_t number;
    if (rew_is_scalar(part->type)) {
      if (!rew_get_number(in, rew_kind_bytes(type->kind), &number)) return false;
      if (type->kind == REW_BOOL && number > 1) return false;
      rew_set_cell(cells, index, rew_scalar_of(number, type->kind));
    } else if (type->kind == REW_PLAIN) {
      if (!rew_get_selector(in, type, &number)) return false;
      rew_select(type, cells, index, (uint32_t)number);
      if (!rew_decode_parts(in, schema, type->first + (uint32_t)number, cells, index)) return false;
    }
  }
  return true;
}

REW_COLD rew_status rew_damaged(const char *how) {
  return rew_fail(REW_BAD_INPUT, "the file is damaged: %s", how);
}

REW_OUTLINE rew_status rew_decode_pass(rew_builder *builder, void *source) {
  const rew_store *store = builder->tree->store;
  rew_input in = *(const rew_input *)source;
  rew_visit visit;
  REW_TRY(rew_walk_from(&builder->stack, REW_ROOT, builder->tree->type, 0));
  while (rew_walk_next(&builder->stack, &visit)) {
    const rew_type *variant = &store->schema->types[visit.type];
    uint64_t selector;
    rew_cells cells;
    if (!rew_get_selector(&in, variant, &selector)) return rew_damaged("a node has no valid constructor");
    uint32_t constructor = variant->first + (uint32_t)selector;
    REW_TRY(rew_build_node(builder, visit.place, visit.depth, store->tags[constructor], &cells));
    if (!rew_decode_parts(&in, store->schema, constructor, &cells, 0))
      return rew_damaged("a field has no valid value");
    REW_TRY(rew_walk_into(&builder->stack, store, cells.slot, store->tags[constructor], visit.depth, 0));
  }
  return in.at == in.end ? REW_OK : rew_damaged("bytes follow the last node");
}

/* Takes what is written off the input for as long as the two agree. */
REW_INLINE bool rew_write_matched(void *context, const char *bytes, size_t count) {
  rew_input *in = (rew_input *)context;
  for (; count && in->at < in->end && *in->at == (unsigned char)*bytes; count--, bytes++) in->at++;
  return count == 0;
}

/* Refuses a file of another type, and quotes the first line of its description that differs. */
REW_COLD rew_status rew_match_description(rew_input *in, const rew_tree *t) {
  const unsigned char *start = in->at;
  rew_output out;
  rew_output_open(&out, rew_write_matched, in);
  rew_describe(&out, t->store->schema, t->type);
  if (rew_flush(&out) == REW_OK) return REW_OK;
  while (in->at > start && in->at[-1] != '\n') in->at--;
  int length = 0;
  while (length < 160 && length < in->end - in->at && in->at[length] >= ' ' && in->at[length] < 0x7f)
    length++;
  return rew_fail(REW_BAD_INPUT, "the file holds a different type than this `%.60s`: it has `%.*s%s`",
                  t->store->schema->types[t->type].name, length, (const char *)in->at,
                  length == 160 ? "..." : "");
}

/* Checks as much of a header as there is, and gives the length that it claims. */
REW_COLD rew_status rew_check_header(const unsigned char *bytes, size_t count, uint64_t *length) {
  if (!count) return rew_fail(REW_BAD_INPUT, "the file is empty");
  if (memcmp(bytes, REW_MAGIC, count < REW_AT_VERSION ? count : (size_t)REW_AT_VERSION) != 0) {
    return rew_fail(REW_BAD_INPUT, "this is not a REW tree file");
  }
  if (count < REW_HEADER_BYTES)
    return rew_fail(REW_BAD_INPUT, "the file is truncated: it ends in its header");
  unsigned long version = (unsigned long)rew_number_at(bytes + REW_AT_VERSION, 4);
  if (version > REW_FORMAT_VERSION) {
    return rew_fail(REW_BAD_INPUT,
                    "the file is newer than this REW: it has format version %lu, and %d is the "
                    "last known",
                    version, REW_FORMAT_VERSION);
  }
  *length = rew_number_at(bytes + REW_AT_LENGTH, 8);
  bool valid = version && *length > REW_HEADER_BYTES + REW_CHECKSUM_BYTES &&
               rew_number_at(bytes + REW_AT_FLAGS, 4) <= REW_FLAG_PARTIAL;
  return valid ? REW_OK : rew_damaged("its header is not valid");
}

REW_COLD rew_status rew_check_length(uint64_t found, uint64_t length) {
  if (found >= length) return found == length ? REW_OK : rew_damaged("it is longer than its header says");
  return rew_fail(REW_BAD_INPUT, "the file is truncated: it has %llu of its %llu bytes",
                  (unsigned long long)found, (unsigned long long)length);
}

REW_OUTLINE rew_status rew_decode(rew_tree *t, const unsigned char *bytes, size_t count) {
  uint64_t length = 0;
  REW_TRY(rew_check_open(t));
  REW_TRY(rew_check_header(bytes, count, &length));
  REW_TRY(rew_check_length(count, length));
  rew_input in = {bytes + REW_HEADER_BYTES, bytes + count - REW_CHECKSUM_BYTES};
  rew_checksum sum;
  rew_checksum_open(&sum);
  rew_checksum_add(&sum, bytes, count - REW_CHECKSUM_BYTES);
  if (sum.value != rew_number_at(in.end, REW_CHECKSUM_BYTES))
    return rew_damaged("its checksum does not match");
  REW_TRY(rew_match_description(&in, t));
  REW_TRY(rew_build(t, rew_decode_pass, &in));
  t->partial = bytes[REW_AT_FLAGS] & REW_FLAG_PARTIAL;
  return REW_OK;
}

REW_INLINE rew_status rew_tree_decode(rew_tree *t, const void *bytes, size_t count) {
  return rew_reported(rew_decode(t, (const unsigned char *)bytes, count));
}

#endif

/* The stored form of a tree, as docs/file-format.md defines it: a header, the type as text, the nodes in
   preorder, and a checksum. It holds the term alone, so it depends on neither layout nor byte order.

   In version 2 a node begins with a *head*. For a type of n constructors, a head below n is a constructor. One below
   2n is that too, and gives the subterm the next number. Any other stands for the subterm numbered head - 2n.
   A vector has a head too, as if its type had one constructor, and its elements are written as nodes are. */
#ifndef REW_FORMAT_H
#define REW_FORMAT_H

#include "base/output.h"
#include "tree/walk.h"

#define REW_MAGIC "\211REW\r\n\032\n"

enum {
  REW_PLAIN_VERSION = 1,
  REW_SHARING_VERSION = 2,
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

/* Whether the elements of an array are in a file as they are in memory. */
REW_HOT bool rew_stored_verbatim(const rew_array_type *array) {
  const uint16_t one = 1;
  return rew_is_scalar(array->element) && (array->bytes == 1 || *(const unsigned char *)&one);
}

/* Turns round the visits that were pushed since the stack had `used` bytes, so that the first comes next. */
REW_HOT void rew_walk_in_order(rew_stack *stack, size_t used) {
  rew_visit *first = (rew_visit *)(void *)(stack->items + used), *end = (rew_visit *)(void *)(stack->items + stack->used);
  while (end - first > 1) {
    rew_visit held = *first;
    *first++ = *--end;
    *end = held;
  }
}

/* Arrays nest only so deep. Their names in the tables are for messages, and may be cut short. */
REW_COLD void rew_describe_parts(rew_output *out, const rew_schema *schema, const rew_part *parts) {
  for (const rew_part *part = parts; part; part = rew_next_part(part)) {
    const rew_type *type = &schema->types[part->type];
    for (unsigned n = part->opens; n--;) rew_put_text(out, "(");
    if (type->array && !type->array->text) {
      char count[16] = "";
      if (!rew_is_vector_type(type)) {
        rew_snprintf(count, sizeof count, "; %s%u", type->array->fixed ? "" : "..", (unsigned)type->array->capacity);
      }
      rew_put_text(out, "[");
      rew_describe_parts(out, schema, type->parts);
      rew_put_text(out, count);
      rew_put_text(out, "]");
    } else {
      rew_put_text(out, type->name);
    }
    for (unsigned n = part->closes; n--;) rew_put_text(out, ")");
    rew_put_text(out, part->last ? "" : ", ");
  }
}

/* A line for the type if it is an array, one for each variant that it reaches, and a zero. Fields go by position,
   not by name. */
REW_COLD void rew_describe(rew_output *out, const rew_schema *schema, uint32_t root) {
  if (schema->types[root].array) {
    const rew_part whole = {root, 0, 0, 0, 0, true};
    rew_describe_parts(out, schema, &whole);
    rew_put_text(out, "\n");
  }
  for (const uint32_t *type = schema->types[root].reached; *type != REW_NONE; type++) {
    const rew_type *variant = &schema->types[*type];
    rew_put_text(out, "type ");
    rew_put_text(out, variant->name);
    for (uint32_t i = 0; i < variant->count; i++) {
      const rew_constructor *constructor = &schema->constructors[variant->first + i];
      rew_put_text(out, i ? " | " : " = ");
      rew_put_text(out, constructor->name);
      rew_describe_parts(out, schema, constructor->parts);
    }
    rew_put_text(out, "\n");
  }
  rew_put_number(out, 0, 1);
}

#endif

/* The stored form of a tree, as docs/file-format.md defines it: a header, the type as text, the nodes in
   preorder, and a checksum. It holds the term alone, so it depends on neither layout nor byte order.

   In version 2 a node begins with a *head*. For a type of n constructors, a head below n is a constructor. One below
   2n is that too, and gives the subterm the next number. Any other stands for the subterm numbered head - 2n. */
#ifndef REW_FORMAT_H
#define REW_FORMAT_H

#include "base/output.h"
#include "tree/value.h"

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

#endif

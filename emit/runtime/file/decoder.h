/* Reads the file format, and trusts none of it.

   A number may stand only for a subterm that has ended, and that is of the place's type. So there is no cycle. A
   counted tree shares that subterm. Any other reads it again, once it is known that all of it may fit. */
#ifndef REW_DECODER_H
#define REW_DECODER_H

#include "file/checksum.h"
#include "file/format.h"
#include "tree/builder.h"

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

/* Seven bits to a byte, the lowest first. No head or length needs more than 63. */
REW_INLINE bool rew_get_leb128(rew_input *in, uint64_t *number) {
  *number = 0;
  for (unsigned shift = 0; shift < 63 && in->at < in->end; shift += 7) {
    *number |= (uint64_t)(*in->at & 127) << shift;
    if (*in->at++ < 128) return true;
  }
  return false;
}

REW_COLD rew_status rew_damaged(const char *how) {
  return rew_fail(REW_BAD_INPUT, "the file is damaged: %s", how);
}

REW_COLD rew_status rew_damaged_field(void) { return rew_damaged("a field has no valid value"); }

/* Reads an array's length, and its elements if that can be done at once. `left` is how many are left to read. */
REW_OUTLINE rew_status rew_decode_start(rew_input *in, rew_elements *all, size_t *left) {
  const rew_array_type *array = all->type->array;
  uint64_t length = array->capacity;
  bool verbatim = rew_stored_verbatim(array) && !array->checked;
  size_t least = verbatim ? array->bytes : 1; /* of the file, for each element */
  if (!array->fixed && !rew_get_leb128(in, &length)) return rew_damaged("an array has no valid length");
  if (!rew_length_fits(array, length)) return rew_damaged("an array is longer than its type allows");
  if (length > (size_t)(in->end - in->at) / least) return rew_damaged("an array is longer than the rest of the file");
  REW_TRY(rew_set_length(all, *left = (size_t)length));
  if (!verbatim || !length) return REW_OK;
  if (rew_cells_kept(&all->first)) memcpy(rew_elements_data(all), in->at, all->length * least);
  in->at += all->length * least;
  *left = 0;
  return REW_OK;
}

/* Reads what is plain among these parts, and pushes their trees and vectors, which are at `depth`. */
REW_OUTLINE rew_status rew_decode_parts(rew_builder *builder, rew_input *in, const rew_part *parts,
                                        const rew_cells *cells, uint32_t base, uint64_t depth) {
  const rew_schema *schema = builder->tree->store->schema;
  for (const rew_part *part = parts; part; part = rew_next_part(part)) {
    const rew_type *type = &schema->types[part->type];
    uint32_t index = base + part->index;
    uint64_t number;
    if (rew_is_scalar(part->type)) {
      if (!rew_get_number(in, rew_kind_bytes(type->kind), &number)) return rew_damaged_field();
      if (type->kind == REW_BOOL && number > 1) return rew_damaged_field();
      rew_set_cell(cells, index, rew_scalar_of(number, type->kind));
    } else if (type->kind == REW_TREE || rew_is_vector_type(type)) {
      REW_TRY(rew_walk_to(&builder->stack, rew_cells_child(cells, part->child), part->type, depth, 0));
    } else if (type->array) {
      rew_elements all = rew_elements_of(schema, part, cells, base);
      size_t left = 0;
      REW_TRY(rew_decode_start(in, &all, &left));
      for (size_t i = 0; i < left; i++) {
        rew_cells element = rew_element(&all, i);
        REW_TRY(rew_decode_parts(builder, in, type->parts, &element, 0, depth));
      }
    } else {
      if (!rew_get_selector(in, type, &number)) return rew_damaged_field();
      rew_select(type, cells, index, (uint32_t)number);
      REW_TRY(rew_decode_parts(builder, in, schema->constructors[type->first + number].parts, cells, index, depth));
    }
  }
  return REW_OK;
}

/* Reads a node or a vector's element, whose subtrees then come next. */
REW_HOT rew_status rew_decode_fields(rew_builder *builder, rew_input *in, const rew_part *parts,
                                     const rew_cells *cells, uint64_t depth) {
  size_t used = builder->stack.used;
  REW_TRY(rew_decode_parts(builder, in, parts, cells, 0, depth));
  return rew_walk_in_order(&builder->stack, used), REW_OK;
}

/* Reads a vector after its head, up to the first element whose subtrees come next. The visit's note is how many
   elements are left, or 0 at the start. The vector gets all its room then, so places in it last. */
REW_OUTLINE rew_status rew_decode_vector(rew_builder *builder, rew_input *in, const rew_visit *visit) {
  const rew_type *type = &builder->tree->store->schema->types[visit->type];
  rew_elements all = rew_elements_at(type, builder->writing ? builder->tree : NULL, visit->place);
  size_t left = (size_t)visit->note;
  bool plain = !type->array->links;
  if (!left) REW_TRY(rew_decode_start(in, &all, &left));
  for (; left; left--) {
    if (!plain && left > 1) REW_TRY(rew_walk_to(&builder->stack, visit->place, visit->type, visit->depth, left - 1));
    rew_cells element = rew_element(&all, builder->writing ? all.length - left : 0);
    REW_TRY(rew_decode_fields(builder, in, type->parts, &element, visit->depth));
    if (!plain) break;
  }
  return REW_OK;
}

typedef struct rew_decoding {
  rew_input nodes;
  bool sharing;       /* the file is of version 2 */
  bool unfolding;     /* the subterms are known, and each is read again wherever its number stands */
  rew_stack subterms; /* a note is the subterm's place if the tree is counted, and else its offset among the nodes */
} rew_decoding;

/* Puts a numbered subterm at the place of a visit. */
REW_HOT rew_status rew_decode_repeat(rew_builder *builder, const rew_decoding *decoding, rew_input *in,
                                     const rew_visit *visit, uint64_t number) {
  rew_tree *t = builder->tree;
  if (number >= rew_subterm_count(&decoding->subterms)) return rew_damaged("a number stands for no earlier subterm");
  const rew_subterm *subterm = rew_subterm_at(&decoding->subterms, number);
  if (subterm->open) return rew_damaged("a subterm contains itself");
  if (subterm->type != visit->type) return rew_damaged("a number stands for a subterm of another type");
  if (decoding->unfolding) {
    REW_TRY(rew_walk_bookmark(&builder->stack, 0, (uint64_t)(in->at - decoding->nodes.at)));
    in->at = decoding->nodes.at + subterm->note;
    return rew_walk_to(&builder->stack, visit->place, visit->type, visit->depth, 0);
  }
  rew_extent_join(&builder->extent, &subterm->extent, visit->depth);
  return builder->writing ? t->store->layout->copy(t, visit->place, t, subterm->note) : REW_OK;
}

REW_OUTLINE rew_status rew_decode_nodes(rew_builder *builder, rew_decoding *decoding) {
  const rew_store *store = builder->tree->store;
  rew_input in = decoding->nodes;
  rew_visit visit;
  if (!decoding->unfolding) decoding->subterms.used = 0;
  REW_TRY(rew_walk_from(&builder->stack, REW_ROOT, builder->tree->type, 0));
  while (rew_walk_next(&builder->stack, &visit)) {
    if (rew_is_bookmark(&visit)) {
      if (decoding->unfolding) in.at = decoding->nodes.at + visit.note;
      if (!decoding->unfolding) rew_leave_subterm(&decoding->subterms, &visit, &builder->extent);
      continue;
    }
    if (visit.note) {
      REW_TRY(rew_decode_vector(builder, &in, &visit));
      continue;
    }
    const rew_type *type = &store->schema->types[visit.type];
    uint64_t offset = (uint64_t)(in.at - decoding->nodes.at), head = 0, choices = type->array ? 1 : type->count;
    if (!(decoding->sharing ? rew_get_leb128(&in, &head) : type->array || rew_get_selector(&in, type, &head))) {
      return rew_damaged(type->array ? "an array has no valid length" : "a node has no valid constructor");
    }
    if (head >= 2 * choices) {
      REW_TRY(rew_decode_repeat(builder, decoding, &in, &visit, head - 2 * choices));
      continue;
    }
    bool numbered = head >= choices;
    if (numbered && !decoding->unfolding) {
      uint64_t note = store->counted ? visit.place : offset;
      REW_TRY(rew_enter_subterm(&decoding->subterms, &builder->stack, &visit, &builder->extent, note));
    }
    if (type->array) {
      REW_TRY(rew_decode_vector(builder, &in, &visit));
      continue;
    }
    uint32_t constructor = type->first + (uint32_t)(numbered ? head - choices : head);
    if (!store->tags[constructor]) {
      rew_extent_add(&builder->extent, 0, visit.depth);
      continue;
    }
    rew_cells cells;
    REW_TRY(rew_build_node(builder, visit.place, visit.depth, store->tags[constructor], &cells));
    REW_TRY(rew_decode_fields(builder, &in, store->schema->constructors[constructor].parts, &cells, visit.depth + 1));
  }
  return in.at == in.end ? REW_OK : rew_damaged("bytes follow the last node");
}

REW_OUTLINE rew_status rew_decode_pass(rew_builder *builder, void *source) {
  rew_decoding *decoding = (rew_decoding *)source;
  REW_TRY(rew_decode_nodes(builder, decoding));
  if (builder->tree->store->counted || !decoding->sharing || decoding->unfolding) return REW_OK;
  REW_TRY(rew_check_unfolding(builder->tree, &builder->extent));
  /* The builder's stack must grow now to what the second pass will need. */
  decoding->unfolding = true;
  memset(&builder->extent, 0, sizeof builder->extent);
  return rew_decode_nodes(builder, decoding);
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
  if (version > REW_SHARING_VERSION) {
    return rew_fail(REW_BAD_INPUT,
                    "the file is newer than this REW: it has format version %lu, and %d is the "
                    "last known",
                    version, REW_SHARING_VERSION);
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
  rew_decoding decoding;
  decoding.nodes = in;
  decoding.sharing = bytes[REW_AT_VERSION] == REW_SHARING_VERSION;
  decoding.unfolding = false;
  rew_stack_open(&decoding.subterms, t);
  rew_status status = rew_build(t, rew_decode_pass, &decoding);
  rew_stack_close(&decoding.subterms);
  REW_TRY(status);
  t->partial = bytes[REW_AT_FLAGS] & REW_FLAG_PARTIAL;
  return REW_OK;
}

REW_INLINE rew_status rew_tree_decode(rew_tree *t, const void *bytes, size_t count) {
  return rew_reported(rew_decode(t, (const unsigned char *)bytes, count));
}

#endif

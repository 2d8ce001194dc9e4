/* The brackets, separators and lengths of arrays as text: `[1, 2]`, Python's `(1, 2)`, OCaml's `[|1; 2|]`,
   NumPy's `[1 2]` and `array([1, 2])`, and for bytes a string. */
#ifndef REW_TEXT_ARRAYS_H
#define REW_TEXT_ARRAYS_H

#include "text/strings.h"
#include "text/wrappers.h"
#include "tree/elements.h"

#define REW_ANY_LENGTH SIZE_MAX

/* An array that is being read. */
typedef struct rew_listing {
  rew_elements elements;
  size_t count, most;
  bool exact;     /* it must have the `most` */
  bool is_row;    /* because the first row of its matrix has */
  bool called;    /* it stands in `array(…)` */
  char closer;    /* the first character of its closing bracket */
  char separator; /* or zero, before the first */
} rew_listing;

/* As an argument, such an array must be rectangular. */
REW_INLINE bool rew_is_matrix(const rew_schema *schema, const rew_type *type) {
  const rew_type *row = rew_is_vector_type(type) ? &schema->types[type->array->element] : NULL;
  return row && rew_is_vector_type(row) && !row->array->text && row->array->element < REW_BOOL;
}

/* `width` is that of the matrix whose row it is, or REW_ANY_LENGTH. It starts as Python's tuple. */
REW_INLINE void rew_open_listing(rew_listing *listing, const rew_array_type *array, size_t width) {
  listing->count = 0;
  listing->most = array->capacity == REW_NONE ? width : array->capacity;
  listing->is_row = width != REW_ANY_LENGTH;
  listing->exact = array->fixed || listing->is_row;
  listing->called = false;
  listing->closer = ')';
  listing->separator = 0;
}

REW_INLINE bool rew_listing_fits(const rew_listing *listing) {
  return listing->exact ? listing->count == listing->most : listing->count <= listing->most;
}

/* Elements are refused at the first that is too many, so they have not been counted if they are the `most`. */
REW_COLD rew_status rew_refuse_listing(const rew_reader *r, const rew_listing *listing, const char *unit) {
  char found[24] = "more";
  if (listing->count != listing->most) snprintf(found, sizeof found, "%zu", listing->count);
  return rew_locate(r, rew_fail(REW_BAD_INPUT, "expected %s %zu %s%s%s, found %s",
                                listing->exact ? "exactly" : "at most", listing->most, unit,
                                listing->most == 1 ? "" : "s", listing->is_row ? ", as in the first row" : "", found));
}

REW_INLINE bool rew_sees_string(const rew_reader *r, const rew_array_type *array) {
  rew_reader ahead = *r;
  if (array->element != REW_U8) return false;
  return rew_starts_string(r) || (rew_open_call(&ahead, REW_STRING_CALLS) && rew_peek(&ahead) && rew_starts_string(&ahead));
}

/* Reads a whole array from a string. */
REW_OUTLINE rew_status rew_read_quoted(rew_reader *r, rew_listing *listing) {
  bool called = !rew_starts_string(r) && rew_open_call(r, REW_STRING_CALLS);
  rew_peek(r);
  rew_reader start = *r;
  rew_memory counter = {NULL, 0, 0};
  REW_TRY(rew_read_string(r, &counter));
  listing->count = counter.length;
  if (!rew_listing_fits(listing)) return *r = start, rew_refuse_listing(r, listing, "byte");
  REW_TRY(rew_set_length(&listing->elements, listing->count));
  rew_memory bytes = {rew_elements_data(&listing->elements), listing->count, 0};
  if (bytes.bytes) REW_TRY(rew_read_string(&start, &bytes));
  return called ? rew_close_call(r) : REW_OK;
}

/* How many of the `spare` parentheses before an array belong to it. If it is Python's tuple, one is its own, and
   others are its first element's. That may not start with an array, which could have one or not. A `str` is no tuple. */
REW_OUTLINE uint32_t rew_array_opens(const rew_reader *r, const rew_schema *schema, const rew_array_type *array,
                                     uint32_t spare) {
  rew_reader ahead = *r;
  unsigned next = rew_byte_at(r, r->at);
  if (!spare || next == '[' || array->text) return 0;
  if (rew_sees_string(r, array) || rew_open_call(&ahead, REW_ARRAY_CALLS)) return 0;
  const rew_type *first = &schema->types[array->element];
  uint32_t opens = 1;
  for (; first->kind == REW_TUPLE; opens++) first = &schema->types[schema->fields[first->first].type];
  if (first->array && !first->array->text) return 0;
  return next == ')' ? 1 : opens < spare ? opens : spare;
}

/* Reads up to the first element of an array that is neither a string nor a tuple. */
REW_INLINE rew_status rew_read_opener(rew_reader *r, const rew_array_type *array, rew_listing *listing) {
  listing->called = rew_open_call(r, REW_ARRAY_CALLS);
  if (!rew_take(r, '[')) {
    return rew_expected(r, array->text ? "a string" : array->element == REW_U8 ? "`[` or a string" : "`[`", NULL);
  }
  listing->closer = rew_take(r, '|') ? '|' : ']';
  return REW_OK;
}

REW_COLD rew_status rew_refuse_thousands(rew_reader *r) {
  return rew_locate(r, rew_fail(REW_BAD_INPUT,
                                "`%.3s` may be an element, or the thousands of the one before; "
                                "write one number as 1000, and two as 1, 0",
                                r->text + r->at));
}

/* Makes room for the element that starts here. */
REW_HOT rew_status rew_add_element(rew_reader *r, rew_listing *listing) {
  if (listing->count == listing->most) return rew_refuse_listing(r, listing, "element");
  bool is_scalar = rew_is_scalar(listing->elements.type->array->element);
  if (is_scalar && rew_byte_at(r, r->at) == '0' && rew_continues_number(r)) return rew_refuse_thousands(r);
  return rew_set_length(&listing->elements, ++listing->count);
}

REW_COLD rew_status rew_expected_separator(rew_reader *r, const rew_listing *listing) {
  const char closer[] = {listing->closer, listing->closer == '|' ? ']' : '\0', 0}, known = listing->separator;
  return rew_expected(r, known == ' ' ? "a space or" : known == ';' ? "`;` or" : "`,` or", closer);
}

/* Reads what parts the element that ends here from the next. One array has one separator, so `[1,5 2,5]` is not
   four numbers. A space counts unless it makes a sum, or may stand before a constructor's field. */
REW_HOT rew_status rew_read_separator(rew_reader *r, const rew_schema *schema, rew_listing *listing) {
  bool spaced = rew_is_space(rew_byte_at(r, r->at));
  unsigned c = rew_peek(r), found = c;
  if (c != ',' && c != ';') {
    if (c == (unsigned char)listing->closer) return REW_OK;
    unsigned next = rew_byte_at(r, r->at + 1), kind = schema->types[listing->elements.type->array->element].kind;
    bool loose_sign = (c == '-' || c == '+') && !rew_is_word(next) && next != '.';
    found = spaced && !loose_sign && kind != REW_PLAIN && kind != REW_TREE ? ' ' : 0;
  }
  if (!found || (listing->separator && listing->separator != (char)found)) return rew_expected_separator(r, listing);
  listing->separator = (char)found;
  r->at += found != ' ';
  return REW_OK;
}

/* Starts at the closing bracket. */
REW_INLINE rew_status rew_close_listing(rew_reader *r, const rew_listing *listing) {
  if (!rew_listing_fits(listing)) return rew_refuse_listing(r, listing, "element");
  r->at++;
  if (listing->closer == '|') REW_TRY(rew_expect(r, ']'));
  return listing->called ? rew_close_call(r) : REW_OK;
}

#endif

/* Arrays as text: `[1, 2]`, Python's `(1, 2)`, OCaml's `[|1; 2|]`, NumPy's `[1 2]` and `array([1, 2])`. */
#ifndef REW_ARRAYS_H
#define REW_ARRAYS_H

#include "base/memory.h"
#include "text/wrappers.h"

/* What parts the element that ends here from the next, or zero. A space counts unless it makes a sum. */
REW_INLINE char rew_take_separator(rew_reader *r, char known) {
  bool spaced = rew_is_space(rew_byte_at(r, r->at));
  unsigned c = rew_peek(r);
  if (c == ',' || c == ';') return !known || known == (char)c ? r->text[r->at++] : 0;
  unsigned next = rew_byte_at(r, r->at + 1);
  bool loose_sign = (c == '-' || c == '+') && !rew_is_word(next) && next != '.';
  return spaced && !loose_sign && (!known || known == ' ') ? ' ' : 0;
}

REW_COLD rew_status rew_expected_separator(rew_reader *r, char known, const char *closer) {
  return rew_expected(r, known == ' ' ? "a space or" : known == ';' ? "`;` or" : "`,` or", closer);
}

REW_COLD rew_status rew_refuse_thousands(rew_reader *r) {
  return rew_locate(r, rew_fail(REW_BAD_INPUT,
                                "`%.3s` may be an element, or the thousands of the one before; "
                                "write one number as 1000, and two as 1, 0",
                                r->text + r->at));
}

/* One array has one separator, so `[1,5 2,5]` is not four numbers. */
REW_INLINE rew_status rew_read_elements(rew_reader *r, unsigned kind, const char *closer, char *items,
                                        size_t *count) {
  for (char separator = 0; rew_peek(r) != (unsigned char)*closer; ++*count) {
    if (rew_byte_at(r, r->at) == '0' && rew_continues_number(r)) return rew_refuse_thousands(r);
    rew_scalar value = {0};
    uint32_t opens = rew_take_opens(r);
    REW_TRY(rew_read_scalar(r, kind, items != NULL, &value));
    if (opens) REW_TRY(rew_read_closes(r, opens));
    if (items) rew_copy_scalar(items + *count * rew_kind_bytes(kind), &value, rew_kind_bytes(kind));
    char found = rew_take_separator(r, separator);
    if (!found && rew_peek(r) != (unsigned char)*closer) return rew_expected_separator(r, separator, closer);
    separator = found;
  }
  r->at++;
  return closer[1] ? rew_expect(r, closer[1]) : REW_OK;
}

/* With `items` NULL it only counts. */
REW_OUTLINE rew_status rew_array_pass(rew_reader *r, unsigned kind, char *items, size_t *count) {
  const char *closer = "]";
  uint32_t opens = rew_take_opens(r);
  bool called = rew_open_call(r, REW_ARRAY_CALLS);
  *count = 0;
  if (rew_take(r, '[')) {
    if (rew_take(r, '|')) closer = "|]";
  } else if (opens && !called) {
    closer = ")";
    opens--;
  } else {
    return rew_expected(r, "`[`", NULL);
  }
  REW_TRY(rew_read_elements(r, kind, closer, items, count));
  if (called) REW_TRY(rew_close_call(r));
  return rew_read_closes(r, opens);
}

/* The caller frees the items. */
REW_OUTLINE rew_status rew_read_array(rew_reader *r, rew_kind element, void **items, size_t *count) {
  rew_reader again = *r;
  *items = NULL;
  REW_TRY(rew_reported(rew_array_pass(r, element, NULL, count)));
  if (!(*items = rew_allocate(NULL, *count * rew_kind_bytes(element)))) return rew_report(REW_NO_MEMORY);
  return rew_array_pass(&again, element, (char *)*items, count);
}

#endif

/* What Python's `repr` puts around a value: `np.float32(0.1)`, `array([1], dtype=int8)`, `<Op.MUL: 4>`. */
#ifndef REW_WRAPPERS_H
#define REW_WRAPPERS_H

#include "text/numerals.h"

/* Only these calls are known to leave a value as it is. */
#define REW_ARRAY_CALLS "array memmap masked_array "
#define REW_STRING_CALLS "str_ bytes_ "
#define REW_SCALAR_CALLS                                                                                     \
  "array int8 int16 int32 int64 longlong uint8 uint16 uint32 uint64 ulonglong float16 float32 float64 "    \
  "timedelta64 "

/* Takes `name =`. */
REW_INLINE bool rew_take_keyword(rew_reader *r) {
  if (!rew_starts_name(rew_peek(r))) return false;
  rew_reader ahead = {r->text, r->length, rew_past_word(r, r->at)};
  if (!rew_take(&ahead, '=')) return false;
  *r = ahead;
  return true;
}

/* Moves past the bracket that ends a piece of Python, whose own brackets and strings are skipped whole. */
REW_COLD rew_status rew_skip_python(rew_reader *r, char closer) {
  size_t depth = 0;
  for (char quote = 0; r->at < r->length; r->at++) {
    char c = r->text[r->at];
    if (quote) {
      if (c == quote) quote = 0;
      if (c == '\\' && r->at + 1 < r->length) r->at++;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (c && strchr("([{<", c)) {
      depth++;
    } else if (c && strchr(")]}>", c) && !depth--) {
      break;
    }
  }
  return rew_expect(r, closer);
}

/* Takes the start of a call of one of the `names`, up to its first argument. */
REW_OUTLINE bool rew_open_call(rew_reader *r, const char *names) {
  rew_reader ahead = *r;
  rew_skip_numpy(&ahead);
  if (!rew_take_among(&ahead, names) || rew_byte_at(&ahead, ahead.at) != '(') return false;
  r->at = ahead.at + 1;
  rew_take_keyword(r);
  return true;
}

/* The other arguments are a unit, or keywords such as `dtype`. Of those, only a mask can hold `True`. */
REW_OUTLINE rew_status rew_close_call(rew_reader *r) {
  if (!rew_take(r, ',') || (rew_peek(r) != '\'' && !rew_take_keyword(r))) return rew_expect(r, ')');
  size_t at = r->at;
  REW_TRY(rew_skip_python(r, ')'));
  for (; at < r->at; at++) {
    if (!rew_past(r, at, "True")) continue;
    r->at = at;
    return rew_locate(r, rew_fail(REW_BAD_INPUT, "an entry is masked, so fill those in first"));
  }
  return REW_OK;
}

/* Takes `<`, what says whose `repr` this is, and the colon. */
REW_COLD rew_status rew_open_angle(rew_reader *r) {
  for (r->at++; rew_byte_at(r, r->at) >= ' ' && !strchr(":<>()", r->text[r->at]);) r->at++;
  return rew_expect(r, ':');
}

/* A scalar, bare or wrapped. */
REW_INLINE rew_status rew_read_scalar(rew_reader *r, unsigned kind, bool wanted, rew_scalar *value) {
  unsigned first = rew_peek(r);
  if (rew_take_small(r, kind, value)) return REW_OK;
  bool bare = first <= '9' || (kind == REW_BOOL && first != '<' && first != 'a'); /* as in `array(True)` */
  if (REW_LIKELY(bare) || (first != '<' && !rew_open_call(r, REW_SCALAR_CALLS))) {
    return rew_scan_scalar(r, kind, wanted, value);
  }
  if (first == '<') REW_TRY(rew_open_angle(r));
  REW_TRY(rew_scan_scalar(r, kind, wanted, value));
  return first == '<' ? rew_expect(r, '>') : rew_close_call(r);
}

#endif

/* Scalars as text: what a token spells, and whether that fits its type. */
#ifndef REW_NUMERALS_H
#define REW_NUMERALS_H

#include "text/decimal.h"
#include "text/scanner.h"
#include "tree/value.h"

typedef enum rew_numeral { REW_NO_NUMBER, REW_INTEGER, REW_HUGE_INTEGER, REW_FRACTION } rew_numeral;

/* 16 or more for what is no hexadecimal digit. */
REW_HOT unsigned rew_digit_value(unsigned c) {
  if (rew_is_digit(c)) return c - '0';
  return (c | 32) >= 'a' ? (c | 32) - 'a' + 10 : 16;
}

/* Whether an underscore stands here between two digits. There is a token before `at`. */
REW_INLINE bool rew_joins_digits(const char *at, const char *end, unsigned base) {
  return *at == '_' && at + 1 < end && rew_digit_value((unsigned char)at[-1]) < base &&
         rew_digit_value((unsigned char)at[1]) < base;
}

REW_INLINE const char *rew_past_digits(const char *at, const char *end) {
  while (at < end && (rew_is_digit((unsigned char)*at) || rew_joins_digits(at, end, 10))) at++;
  return at;
}

/* Whether what follows a number's first digits is a fraction, an exponent, or both. */
REW_INLINE bool rew_is_fraction(const char *at, const char *end) {
  if (*at == '.') at = rew_past_digits(at + 1, end);
  if (at == end) return true;
  if ((*at++ | 32) != 'e') return false;
  if (at < end && (*at == '+' || *at == '-')) at++;
  return at < end && rew_past_digits(at, end) == end;
}

/* What a token spells, and its value if it is an integer of at most 64 bits. */
REW_INLINE rew_numeral rew_classify(const char *token, size_t length, uint64_t *value) {
  unsigned base = length > 2 && token[0] == '0' && (token[1] | 32) == 'x' ? 16 : 10;
  const char *at = base == 16 ? token + 2 : token, *end = token + length;
  bool huge = false;
  *value = 0;
  if (!length || !(rew_is_digit((unsigned char)*token) || *token == '.')) return REW_NO_NUMBER;
  for (; at < end; at++) {
    unsigned digit = rew_digit_value((unsigned char)*at);
    if (digit >= base && rew_joins_digits(at, end, base)) continue;
    if (digit >= base) break;
    huge |= *value >> 59 && *value > (UINT64_MAX - digit) / base;
    *value = *value * base + digit;
  }
  if (at == end) return huge ? REW_HUGE_INTEGER : REW_INTEGER;
  /* OCaml marks its integers of a fixed width. */
  if (base == 10 && at + 1 == end && strchr("lLn", *at)) return huge ? REW_HUGE_INTEGER : REW_INTEGER;
  return base == 10 && rew_is_fraction(at, end) ? REW_FRACTION : REW_NO_NUMBER;
}

REW_INLINE const char *rew_kind_name(unsigned kind) {
  static const char names[][6] = {"i8",  "i16", "i32", "int",   "u8",   "u16",
                                  "u32", "u64", "f32", "float", "bool", "ptr"};
  return names[kind];
}

/* The float that a number spells. False if it is too large. */
REW_INLINE bool rew_float_of(const char *token, size_t length, bool single, double *value) {
  char text[REW_SIGNIFICANT_DIGITS];
  if (length > 2 && (token[1] | 32) == 'x') {
    size_t count = 0;
    if (length >= sizeof text) return false;
    for (size_t i = 0; i < length; i++) {
      if (token[i] != '_') text[count++] = token[i];
    }
    text[count] = 0;
    *value = single ? (double)strtof(text, NULL) : strtod(text, NULL);
  } else {
    *value = rew_parse_decimal(token, token + length - (token[length - 1] > '9'), single);
  }
  return *value <= DBL_MAX;
}

REW_INLINE bool rew_integer_fits(uint64_t magnitude, bool negative, unsigned kind) {
  bool is_signed = kind <= REW_I64;
  uint64_t most = UINT64_MAX >> (64 - 8 * rew_kind_bytes(kind) + is_signed);
  return magnitude <= (!negative ? most : is_signed ? most + 1 : 0);
}

/* Refuses the next token, and points at `start`, where its sign is. */
REW_COLD rew_status rew_refuse_number(rew_reader *r, size_t start, unsigned kind) {
  size_t length = rew_token_length(r);
  bool cut = length > REW_LONGEST_QUOTE;
  rew_fail(REW_BAD_INPUT, "`%s%.*s%s` does not fit in `%s`", r->text[start] == '-' ? "-" : "",
           cut ? REW_LONGEST_QUOTE : (int)length, r->text + r->at, cut ? "..." : "", rew_kind_name(kind));
  r->at = start;
  return rew_locate(r, REW_BAD_INPUT);
}

REW_OUTLINE void rew_skip_numpy(rew_reader *r) {
  size_t end = rew_past(r, r->at, "np.");
  if (end || (end = rew_past(r, r->at, "numpy."))) r->at = end;
}

REW_INLINE rew_status rew_scan_bool(rew_reader *r, rew_scalar *value) {
  value->u8 = rew_take_word(r, "true");
  if (value->u8 || rew_take_word(r, "false")) return REW_OK;
  rew_skip_numpy(r);
  value->u8 = rew_take_among(r, "true true_ ");
  if (value->u8 || rew_take_among(r, "false false_ ")) return REW_OK;
  return rew_expected(r, "`true` or `false`", NULL);
}

/* Takes the name of a float that is not finite. */
REW_INLINE bool rew_take_special(rew_reader *r, double *number) {
  rew_skip_numpy(r);
  bool is_nan = rew_take_among(r, "nan "), negative = !is_nan && rew_take_among(r, "neg_infinity ");
  *number = rew_scalar_of(is_nan ? REW_NAN_BITS : REW_INFINITY_BITS, REW_F64).f64;
  if (negative) *number = -*number;
  return is_nan || negative || rew_take_among(r, "inf infinity ");
}

/* Whether a number is too short to be too large for a float of either width. */
REW_INLINE bool rew_surely_fits(const char *token, size_t length) {
  return length < 32 && !memchr(token, 'e', length) && !memchr(token, 'E', length);
}

/* Takes the commonest scalar in one scan: a few digits alone that fit an integer type. */
REW_HOT bool rew_take_small(rew_reader *r, unsigned kind, rew_scalar *value) {
  size_t end = r->at;
  uint64_t magnitude = 0;
  unsigned c;
  if (kind > REW_U64) return false;
  for (; rew_is_digit(c = rew_byte_at(r, end)); end++) magnitude = 10 * magnitude + (c - '0');
  if (end == r->at || end - r->at > 19 || rew_is_word(c) || c == '.') return false;
  if (!rew_integer_fits(magnitude, false, kind)) return false;
  *value = rew_scalar_of(magnitude, kind);
  r->at = end;
  return true;
}

/* A scalar with nothing around it. Unless it is `wanted`, it is only checked. */
REW_OUTLINE rew_status rew_scan_scalar(rew_reader *r, unsigned kind, bool wanted, rew_scalar *value) {
  unsigned first = rew_peek(r);
  if (kind == REW_BOOL) return rew_scan_bool(r, value);
  size_t start = r->at;
  bool negative = first == '-' && rew_byte_at(r, start + 1) != '-';
  if (negative || first == '+') {
    r->at++;
    rew_peek(r);
  }
  size_t length = rew_token_length(r);
  const char *token = r->text + r->at;
  uint64_t magnitude;
  rew_numeral numeral = rew_classify(token, length, &magnitude);
  if (kind == REW_F32 || kind == REW_F64) {
    double number = 0;
    if (numeral == REW_NO_NUMBER) {
      if (!rew_take_special(r, &number)) return rew_expected(r, "a number of type", rew_kind_name(kind));
      length = 0;
    } else if (wanted || !rew_surely_fits(token, length)) {
      if (!rew_float_of(token, length, kind == REW_F32, &number)) return rew_refuse_number(r, start, kind);
    }
    value->f64 = negative ? -number : number;
    if (kind == REW_F32) value->f32 = (float)value->f64;
  } else if (numeral == REW_INTEGER && rew_integer_fits(magnitude, negative, kind)) {
    *value = rew_scalar_of(negative ? 0 - magnitude : magnitude, kind);
  } else if (numeral == REW_INTEGER || numeral == REW_HUGE_INTEGER) {
    return rew_refuse_number(r, start, kind);
  } else {
    const char *what = numeral == REW_FRACTION ? "an integer of type" : "a number of type";
    return rew_expected(r, what, rew_kind_name(kind));
  }
  r->at += length;
  return REW_OK;
}

REW_INLINE size_t rew_digits_before(const rew_reader *r, size_t end) {
  size_t count = 0;
  while (rew_is_digit(rew_byte_at(r, end - count - 1))) count++;
  return count;
}

/* Whether the token here can only be the thousands of the number before it, as in `1,000` and `250 000`.
   `255,000` may as well be two numbers that are padded with zeros. */
REW_OUTLINE bool rew_continues_number(const rew_reader *r) {
  size_t end = r->at - 1, count;
  unsigned mark = rew_byte_at(r, end);
  if (rew_byte_at(r, r->at) != '0' || rew_digits_before(r, r->at + 3) != 3) return false;
  if (rew_is_digit(rew_byte_at(r, r->at + 3)) || (mark != ',' && mark != ' ')) return false;
  for (; (count = rew_digits_before(r, end)) && count <= 3; end -= 4) {
    unsigned before = rew_byte_at(r, end - count - 1);
    if (r->text[end - count] == '0' || before == '.' || rew_is_word(before)) return false;
    if (count < 3 || mark == ' ') return true;
    if (before != mark) return false;
  }
  return false;
}

#endif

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

REW_INLINE const char *rew_past_digits(const char *at, const char *end) {
  while (at < end && rew_is_digit((unsigned char)*at)) at++;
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
  for (unsigned digit; at < end && (digit = rew_digit_value((unsigned char)*at)) < base; at++) {
    huge |= *value >> 59 && *value > (UINT64_MAX - digit) / base;
    *value = *value * base + digit;
  }
  if (at == end) return huge ? REW_HUGE_INTEGER : REW_INTEGER;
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
    if (length >= sizeof text) return false;
    memcpy(text, token, length);
    text[length] = 0;
    *value = single ? (double)strtof(text, NULL) : strtod(text, NULL);
  } else {
    *value = rew_parse_decimal(token, token + length, single);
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
  rew_fail(REW_BAD_INPUT, "`%s%.*s%s` does not fit in `%s`", start < r->at ? "-" : "",
           cut ? REW_LONGEST_QUOTE : (int)length, r->text + r->at, cut ? "..." : "", rew_kind_name(kind));
  r->at = start;
  return rew_locate(r, REW_BAD_INPUT);
}

REW_INLINE rew_status rew_scan_bool(rew_reader *r, rew_scalar *value) {
  size_t length = rew_token_length(r);
  value->u8 = rew_token_is(r, length, "true");
  if (!value->u8 && !rew_token_is(r, length, "false")) return rew_expected(r, "`true` or `false`", NULL);
  r->at += length;
  return REW_OK;
}

REW_OUTLINE rew_status rew_scan_scalar(rew_reader *r, unsigned kind, rew_scalar *value) {
  rew_peek(r);
  if (kind == REW_BOOL) return rew_scan_bool(r, value);
  size_t start = r->at;
  bool negative = rew_take(r, '-');
  if (negative) rew_peek(r);
  size_t length = rew_token_length(r);
  const char *token = r->text + r->at;
  uint64_t magnitude;
  rew_numeral numeral = rew_classify(token, length, &magnitude);
  if (kind == REW_F32 || kind == REW_F64) {
    double number = 0;
    if (numeral != REW_NO_NUMBER) {
      if (!rew_float_of(token, length, kind == REW_F32, &number)) return rew_refuse_number(r, start, kind);
    } else if (rew_token_is(r, length, "inf") || rew_token_is(r, length, "nan")) {
      number = rew_scalar_of(*token == 'i' ? REW_INFINITY_BITS : REW_NAN_BITS, REW_F64).f64;
    } else {
      return rew_expected(r, "a number of type", rew_kind_name(kind));
    }
    value->f64 = negative ? -number : number;
    if (kind == REW_F32) value->f32 = (float)value->f64;
  } else if (numeral == REW_INTEGER && rew_integer_fits(magnitude, negative, kind)) {
    *value = rew_scalar_of(negative ? 0 - magnitude : magnitude, kind);
  } else if (numeral == REW_INTEGER || numeral == REW_HUGE_INTEGER) {
    return rew_refuse_number(r, start, kind);
  } else {
    const char *wanted = numeral == REW_FRACTION ? "an integer of type" : "a number of type";
    return rew_expected(r, wanted, rew_kind_name(kind));
  }
  r->at += length;
  return REW_OK;
}

#endif

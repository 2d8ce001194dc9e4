/* Floats to and from decimal text, exactly and in any locale.

   libc converts exactly, but its decimal point follows the locale. So it is only ever handed digits and
   an exponent, as in 12345e-4, and only the digits and the exponent of its output are used. */
#ifndef REW_DECIMAL_H
#define REW_DECIMAL_H

#include "system/hosted.h"

#include <float.h>

/* No rounding of a double depends on a later digit than this, except on whether any is not zero. */
#define REW_SIGNIFICANT_DIGITS 770

#define REW_INFINITY_BITS ((uint64_t)0x7ff0 << 48)
#define REW_NAN_BITS ((uint64_t)0x7ff8 << 48)

/* The float nearest to `count` digits times ten to the `exponent`. The buffer has 24 bytes to spare. */
REW_OUTLINE double rew_from_digits(char *digits, size_t count, long long exponent, bool single) {
  snprintf(digits + count, 24, "e%lld", exponent);
  return single ? (double)strtof(digits, NULL) : strtod(digits, NULL);
}

/* The value of a well-formed decimal number without a sign. */
REW_OUTLINE double rew_parse_decimal(const char *at, const char *end, bool single) {
  char digits[REW_SIGNIFICANT_DIGITS + 32];
  size_t count = 0;
  long long exponent = 0, written = 0;
  bool fraction = false, inexact = false;
  for (; at < end && *at != 'e' && *at != 'E'; at++) {
    if (*at == '.') {
      fraction = true;
    } else if (*at == '_') {
      continue;
    } else if (count < REW_SIGNIFICANT_DIGITS) {
      if (count || *at != '0') digits[count++] = *at;
      exponent -= fraction;
    } else {
      inexact |= *at != '0';
      exponent += !fraction;
    }
  }
  bool negative = end - at > 1 && at[1] == '-';
  for (; at < end; at++) {
    if (*at >= '0' && *at <= '9' && written < 1000000000000LL) written = 10 * written + (*at - '0');
  }
  if (inexact) digits[count++] = '1';
  return count ? rew_from_digits(digits, count, exponent - inexact + (negative ? -written : written), single)
               : 0;
}

/* Writes the digits of a number, and says how many there are. */
REW_INLINE size_t rew_format_unsigned(char *text, uint64_t number) {
  size_t count = 1;
  for (uint64_t rest = number; rest >= 10; rest /= 10) count++;
  for (size_t i = count; i--; number /= 10) text[i] = (char)('0' + number % 10);
  return count;
}

/* The fewest digits that read back as a positive finite float, with their power of ten. */
REW_OUTLINE uint64_t rew_shortest_digits(double value, bool single, int *exponent) {
  char text[64];
  *exponent = 0;
  if (value < (single ? 1e7 : 1e15) && value == (double)(uint64_t)value) return (uint64_t)value;
  /* A normal float that needs fewer digits than these shows that by trailing zeros. */
  int precision = value < (single ? (double)FLT_MIN : DBL_MIN) ? 1 : single ? FLT_DIG : DBL_DIG;
  for (;; precision++) {
    uint64_t nearest = 0;
    const char *at = text;
    snprintf(text, sizeof text, "%.*e", precision - 1, value);
    for (; *at != 'e'; at++) {
      if (*at >= '0' && *at <= '9') nearest = 10 * nearest + (uint64_t)(*at - '0');
    }
    *exponent = (int)strtol(at + 1, NULL, 10) - (precision - 1);
    double read = rew_from_digits(text, rew_format_unsigned(text, nearest), *exponent, single);
    if (read == value || precision == 17) return nearest;
    /* Floats are twice as far apart above a power of two as below it, so the next decimal up may do. */
    if (read < value &&
        rew_from_digits(text, rew_format_unsigned(text, nearest + 1), *exponent, single) == value) {
      return nearest + 1;
    }
  }
}

/* Spells a float as Python's repr does, in at most 32 bytes, and says how many it took. */
REW_OUTLINE size_t rew_format_float(char *text, double value, bool single) {
  uint64_t bits;
  char *at = text, digits[24];
  memcpy(&bits, &value, sizeof bits);
  bool is_nan = bits << 1 > REW_INFINITY_BITS << 1;
  if (bits >> 63 && !is_nan) *at++ = '-';
  if (bits << 1 >= REW_INFINITY_BITS << 1) {
    memcpy(at, is_nan ? "nan" : "inf", 3);
    return (size_t)(at + 3 - text);
  }
  int exponent;
  int count =
      (int)rew_format_unsigned(digits, rew_shortest_digits(bits >> 63 ? -value : value, single, &exponent));
  int point = count + exponent;
  while (count > 1 && digits[count - 1] == '0') count--;
  if (point > 16 || point < -3) {
    for (int i = 0; i < count; i++) {
      if (i == 1) *at++ = '.';
      *at++ = digits[i];
    }
    *at++ = 'e';
    *at++ = point > 0 ? '+' : '-';
    if (abs(point - 1) < 10) *at++ = '0';
    return (size_t)(at - text) + rew_format_unsigned(at, (uint64_t)abs(point - 1));
  }
  for (int i = point > 0 ? 0 : point - 1; i < count || i <= point; i++) {
    if (i == point) *at++ = '.';
    *at++ = i >= 0 && i < count ? digits[i] : '0';
  }
  return (size_t)(at - text);
}

#endif

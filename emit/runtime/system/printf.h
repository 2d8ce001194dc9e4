/* Formats the messages of faults. The snprintf of a small system's C library is large, and links its heap. */
#ifndef REW_PRINTF_H
#define REW_PRINTF_H

#include "system/system.h"

#include <stdarg.h>

#ifdef REW_FREESTANDING
/* Takes a number of the type that `size` and `kind` give, and writes it so that it ends at `end`. */
REW_INLINE const char *rew_spell_argument(char *end, const char *size, char kind, va_list *arguments) {
  uint64_t number;
  if (*size == 'z') {
    number = va_arg(*arguments, size_t);
  } else if (*size != 'l') {
    number = kind == 'd' ? (uint64_t)va_arg(*arguments, int) : va_arg(*arguments, unsigned);
  } else if (size[1] != 'l') {
    number = kind == 'd' ? (uint64_t)va_arg(*arguments, long) : va_arg(*arguments, unsigned long);
  } else {
    number = va_arg(*arguments, unsigned long long);
  }
  bool negative = kind == 'd' && number > INT64_MAX;
  if (negative) number = 0 - number;
  *end = 0;
  do *--end = (char)('0' + number % 10);
  while (number /= 10);
  if (negative) *--end = '-';
  return end;
}

/* It knows %d and %u with their sizes, %s with a precision, and %%. */
REW_COLD void rew_format_message(char *text, size_t room, const char *format, va_list *arguments) {
  for (; *format; format++) {
    const char *piece = format;
    char digits[22];
    int most = 1;
    if (*format == '%' && *++format != '%') {
      most = *format == '.' ? (format++, 0) : -1;
      if (*format == '*') format++, most = va_arg(*arguments, int);
      while (*format >= '0' && *format <= '9') most = 10 * most + *format++ - '0';
      const char *size = format;
      while (*format == 'l' || *format == 'z') format++;
      piece = *format == 's' ? va_arg(*arguments, const char *) : rew_spell_argument(digits + 21, size, *format, arguments);
    }
    for (; most && *piece && room > 1; most--, room--) *text++ = *piece++;
  }
  *text = 0;
}
#else
REW_COLD void rew_format_message(char *text, size_t room, const char *format, va_list *arguments) {
  vsnprintf(text, room, format, *arguments);
}
#endif

REW_PRINTF(3) REW_COLD void rew_snprintf(char *text, size_t room, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  rew_format_message(text, room, format, &arguments);
  va_end(arguments);
}

#endif

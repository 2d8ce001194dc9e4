/* Strings as text: JSON's, and those that Python prints. A byte that is not UTF-8 is written `\udcff`. */
#ifndef REW_STRINGS_H
#define REW_STRINGS_H

#include "base/output.h"
#include "text/numerals.h"

/* The letters that may follow a backslash, and what each then stands for. The last two are never printed. */
#define REW_ESCAPE_LETTERS "\"\\bfnrt'/"
#define REW_ESCAPED_BYTES "\"\\\b\f\n\r\t'/"

REW_INLINE bool rew_starts_string(const rew_reader *r) {
  unsigned quote = rew_byte_at(r, r->at + (rew_byte_at(r, r->at) == 'b'));
  return quote == '"' || quote == '\'';
}

/* Where the escape in hexadecimal that stands at `at` ends, or zero if there is none. */
REW_INLINE size_t rew_past_code(const rew_reader *r, size_t at, uint32_t *code) {
  unsigned letter = rew_byte_at(r, at + 1), digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (rew_byte_at(r, at) != '\\' || !digits) return 0;
  for (*code = 0, at += 2; digits--; at++) {
    unsigned digit = rew_digit_value(rew_byte_at(r, at));
    if (digit >= 16) return 0;
    *code = *code << 4 | digit;
  }
  return at;
}

REW_INLINE void rew_write_character(rew_memory *to, uint32_t code) {
  char bytes[4];
  size_t width = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (size_t i = width; --i; code >>= 6) bytes[i] = (char)(0x80 | (code & 0x3f));
  bytes[0] = (char)(width == 1 ? code : 0xff00u >> width | code);
  rew_write_memory(to, bytes, width);
}

/* Starts at the backslash. As in Python, `\xe9` is a character unless the string is `of_bytes`. */
REW_OUTLINE rew_status rew_read_escape(rew_reader *r, bool of_bytes, rew_memory *to) {
  const char *letters = REW_ESCAPE_LETTERS;
  unsigned letter = rew_byte_at(r, r->at + 1);
  const char *known = letter ? strchr(letters, (int)letter) : NULL;
  uint32_t code = known ? (unsigned char)REW_ESCAPED_BYTES[known - letters] : 0, low = 0;
  size_t end = known ? r->at + 2 : rew_past_code(r, r->at, &code), after;
  if (!end) {
    return rew_locate(r, rew_fail(REW_BAD_INPUT, "expected an escape such as `\\n` or `\\u00e9`; "
                                                 "a backslash itself is written `\\\\`"));
  }
  bool high = letter == 'u' && code >> 10 == 0xd800 >> 10;
  if (high && (after = rew_past_code(r, end, &low)) == end + 6 && low >> 10 == 0xdc00 >> 10) {
    code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    end = after;
  }
  if ((of_bytes && letter == 'x') || code >> 7 == 0xdc80 >> 7) {
    char byte = (char)code;
    rew_write_memory(to, &byte, 1);
  } else if (rew_is_character(code)) {
    rew_write_character(to, code);
  } else {
    return rew_locate(r, rew_fail(REW_BAD_INPUT, "`%.*s` is not a character", (int)(end - r->at), r->text + r->at));
  }
  r->at = end;
  return REW_OK;
}

/* Reads the string that starts here. Any character but a line's end may stand for itself. */
REW_OUTLINE rew_status rew_read_string(rew_reader *r, rew_memory *to) {
  bool of_bytes = r->text[r->at] == 'b';
  char quote = r->text[r->at + of_bytes];
  for (r->at += 1 + (size_t)of_bytes;;) {
    size_t end = r->at;
    for (char c; end < r->length && (c = r->text[end]) != quote && c != '\\' && c != '\n' && c != '\r';) {
      size_t width = 1;
      if (c & 0x80) rew_character_at(r, end, &width);
      if (!width) break;
      end += width;
    }
    rew_write_memory(to, r->text + r->at, end - r->at);
    unsigned next = rew_byte_at(r, r->at = end);
    if (next == (unsigned char)quote) return r->at++, REW_OK;
    if (next >= 0x80) {
      return rew_locate(r, rew_fail(REW_BAD_INPUT, "the byte 0x%02X is not UTF-8; save the text as UTF-8, "
                                                   "or write the byte itself as `\\udc%02x`", next, next));
    }
    if (next != '\\') {
      return rew_locate(r, rew_fail(REW_BAD_INPUT, "expected the closing quote, found the end of the %s",
                                    next ? "line" : "input"));
    }
    REW_TRY(rew_read_escape(r, of_bytes, to));
  }
}

REW_OUTLINE void rew_print_escape(rew_output *out, unsigned byte) {
  const char *escaped = REW_ESCAPED_BYTES, *known = byte ? strchr(escaped, (int)byte) : NULL;
  char *at = rew_output_room(out, 8);
  int length = known ? snprintf(at, 8, "\\%c", REW_ESCAPE_LETTERS[known - escaped])
                     : snprintf(at, 8, byte < 0x80 ? "\\u%04x" : "\\udc%02x", byte);
  out->used += (size_t)length;
}

REW_OUTLINE void rew_print_string(rew_output *out, const char *bytes, size_t length) {
  rew_reader r;
  rew_reader_open(&r, bytes, length);
  rew_put_byte(out, '"');
  for (size_t end = 0, width; end <= length; end += width) {
    unsigned c = rew_byte_at(&r, end);
    width = c >= ' ' && c != '"' && c != '\\';
    if (c >= 0x80) rew_character_at(&r, end, &width);
    if (width) continue;
    rew_put_bytes(out, r.text + r.at, end - r.at);
    if (end < length) rew_print_escape(out, c);
    r.at = ++end;
  }
  rew_put_byte(out, '"');
}

#endif

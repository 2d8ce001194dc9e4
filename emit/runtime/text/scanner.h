/* The tokens of a term as text, and errors that say where and what was expected.

   The text need not end in a zero, and nothing here depends on the locale. */
#ifndef REW_SCANNER_H
#define REW_SCANNER_H

#include "base/fault.h"
#include "system/hosted.h"

typedef struct rew_reader {
  const char *text;
  size_t length;
  size_t at;
} rew_reader;

REW_INLINE void rew_reader_open(rew_reader *r, const char *text, size_t length) {
  r->text = text ? text : "";
  r->length = text ? length : 0;
  r->at = 0;
}

/* Zero past the end. */
REW_HOT unsigned rew_byte_at(const rew_reader *r, size_t at) {
  return at < r->length ? (unsigned char)r->text[at] : 0;
}

REW_HOT bool rew_is_digit(unsigned c) { return c - '0' < 10; }

REW_HOT bool rew_starts_name(unsigned c) { return (c | 32) - 'a' < 26 || c == '_'; }

REW_HOT bool rew_is_word(unsigned c) { return rew_starts_name(c) || rew_is_digit(c) || c == '\''; }

REW_HOT bool rew_is_space(unsigned c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* Where `spelling` ends, if it stands at `at`, and else zero. */
REW_HOT size_t rew_past(const rew_reader *r, size_t at, const char *spelling) {
  while (*spelling) {
    if (rew_byte_at(r, at++) != (unsigned char)*spelling++) return 0;
  }
  return at;
}

REW_HOT size_t rew_past_word(const rew_reader *r, size_t at) {
  while (rew_is_word(rew_byte_at(r, at))) at++;
  return at;
}

REW_INLINE bool rew_is_character(uint32_t code) { return code <= 0x10ffff && code >> 11 != 0xd800 >> 11; }

/* The character that starts at a byte outside ASCII. Its width is zero if that is not UTF-8. */
REW_OUTLINE uint32_t rew_character_at(const rew_reader *r, size_t at, size_t *width) {
  unsigned lead = rew_byte_at(r, at);
  *width = lead > 0xf4 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc2 ? 2 : 0;
  uint32_t code = lead & 0x7fu >> *width;
  for (size_t i = 1; i < *width; i++) {
    if (rew_byte_at(r, at + i) >> 6 != 2) *width = 0;
    code = code << 6 | (rew_byte_at(r, at + i) & 0x3f);
  }
  if (!rew_is_character(code) || (*width > 2 && code < (*width == 3 ? 0x800u : 0x10000u))) *width = 0;
  return code;
}

/* A byte that is not UTF-8 counts as a character. */
REW_INLINE size_t rew_past_character(const rew_reader *r, size_t at) {
  size_t width = 0;
  if (rew_byte_at(r, at) >= 0x80) rew_character_at(r, at, &width);
  return at + width + !width;
}

/* Where the comment or the Unicode space at `at` ends. If there is none, or it never ends, that is `at`. */
REW_OUTLINE size_t rew_skip_rare(const rew_reader *r, size_t at) {
  size_t end = at, depth = 0;
  unsigned c = rew_byte_at(r, at);
  if (c == 0xa0) return at + 1; /* Latin-1's no-break space */
  if (c >= 0x80) {
    uint32_t u = rew_character_at(r, at, &end);
    bool blank = u == 0x85 || u == 0xa0 || u == 0x1680 || (u >= 0x2000 && u <= 0x200b) || u == 0x2028 ||
                 u == 0x2029 || u == 0x202f || u == 0x205f || u == 0x3000 || u == 0xfeff;
    return blank ? at + end : at;
  }
  if (c == '/') {
    while (end < r->length && r->text[end] != '\n' && r->text[end] != '\r') end++;
    return end;
  }
  do {
    bool opens = rew_byte_at(r, end) == '(' && rew_byte_at(r, end + 1) == '*';
    bool closes = rew_byte_at(r, end) == '*' && rew_byte_at(r, end + 1) == ')';
    depth = depth + opens - closes;
    end += opens || closes ? 2 : 1;
  } while (depth && end < r->length);
  return depth ? at : end;
}

REW_OUTLINE unsigned rew_skip_blanks(rew_reader *r) {
  for (;;) {
    unsigned c = rew_byte_at(r, r->at), next = rew_byte_at(r, r->at + 1);
    if (rew_is_space(c)) {
      r->at++;
    } else if (c >= 0x80 || (c == '(' && next == '*') || (c == '/' && next == '/')) {
      size_t start = r->at;
      r->at = rew_skip_rare(r, start);
      if (r->at == start) return c == '(' ? 0 : c;
    } else {
      return c;
    }
  }
}

/* Moves to the next token, and gives its first byte. A comment that is never closed gives zero. */
REW_INLINE unsigned rew_peek(rew_reader *r) {
  unsigned c = rew_byte_at(r, r->at);
  if (c == ' ') c = rew_byte_at(r, ++r->at);
  if (c > '(' && c < 0x80 && c != '/') return c;
  return c == '(' && rew_byte_at(r, r->at + 1) != '*' ? c : rew_skip_blanks(r);
}

REW_INLINE bool rew_take(rew_reader *r, char symbol) {
  if (rew_peek(r) != (unsigned char)symbol) return false;
  r->at++;
  return true;
}

/* The length of the name or the number that starts here, well formed or not. */
REW_OUTLINE size_t rew_token_length(const rew_reader *r) {
  size_t end = r->at;
  unsigned c = rew_byte_at(r, end), next = rew_byte_at(r, end + 1);
  bool decimal = (rew_is_digit(c) || (c == '.' && rew_is_digit(next))) && !(c == '0' && (next | 32) == 'x');
  for (;; c = rew_byte_at(r, ++end)) {
    bool sign = decimal && (c == '+' || c == '-') && (r->text[end - 1] | 32) == 'e';
    if (!rew_is_word(c) && !sign && !(decimal && c == '.')) return end - r->at;
  }
}

/* Takes the token that starts here, if it is that word. */
REW_HOT bool rew_take_word(rew_reader *r, const char *word) {
  size_t end = rew_past(r, r->at, word);
  if (!end || rew_is_word(rew_byte_at(r, end))) return false;
  r->at = end;
  return true;
}

/* Takes the name that starts here, if in small letters it is among `names`. A space follows each of them. */
REW_OUTLINE bool rew_take_among(rew_reader *r, const char *names) {
  for (; *names; names = strchr(names, ' ') + 1) {
    size_t length = 0;
    for (unsigned c; c = rew_byte_at(r, r->at + length), rew_is_word(c); length++) {
      if ((c - 'A' < 26 ? c | 32 : c) != (unsigned char)names[length]) break;
    }
    if (names[length] != ' ' || rew_is_word(rew_byte_at(r, r->at + length))) continue;
    r->at += length;
    return true;
  }
  return false;
}

/* Gives the fault that has just been recorded the reader's position. */
REW_COLD rew_status rew_locate(const rew_reader *r, rew_status status) {
  size_t line = 1, column = 1;
  for (size_t at = rew_past(r, 0, "\xef\xbb\xbf"); at < r->at; at = rew_past_character(r, at)) {
    unsigned c = rew_byte_at(r, at);
    bool ends_line = c == '\n' || (c == '\r' && rew_byte_at(r, at + 1) != '\n');
    line += ends_line;
    column = ends_line ? 1 : column + 1;
  }
  rew_last_fault.line = line;
  rew_last_fault.column = column;
  rew_last_fault.offset = r->at;
  return status;
}

#define REW_LONGEST_QUOTE 40

/* What is likely to have put a token that is refused where it is. */
REW_COLD const char *rew_likely_cause(const rew_reader *r) {
  for (size_t at = r->at, end = at + rew_token_length(r); at <= end; at++) {
    if (rew_past(r, at, "...")) {
      return "; the text was cut short at `...`, so print all of it, as with str(tree) or array.tolist()";
    }
  }
  if (rew_past(r, r->at, "--")) return "; NumPy prints `--` for a masked entry, so fill those in first";
  if (rew_past(r, r->at, "np.")) return "; of NumPy's values, only numbers, strings and arrays of them are read";
  bool spaced = rew_byte_at(r, r->at - 1) == ' ' && rew_is_digit(rew_byte_at(r, r->at - 2));
  if (spaced && rew_byte_at(r, r->at) == '0' && rew_is_digit(rew_byte_at(r, r->at + 1))) {
    return "; write one number as 1000, and two as 1 0";
  }
  size_t comma = r->at - (rew_byte_at(r, r->at) != ',');
  bool splits = rew_byte_at(r, comma) == ',' && rew_is_digit(rew_byte_at(r, comma - 1)) &&
                rew_is_digit(rew_byte_at(r, comma + 1));
  return splits ? "; a number holds no comma, so write it as 1000 or 1.5" : "";
}

/* Refuses the next token, where `what` and then `name`, if there is one, were expected. */
REW_COLD rew_status rew_expected(rew_reader *r, const char *what, const char *name) {
  char found[REW_LONGEST_QUOTE + 16];
  const char *said = found;
  rew_peek(r);
  unsigned c = rew_byte_at(r, r->at), next = rew_byte_at(r, r->at + 1);
  size_t length = rew_token_length(r), width = 1;
  if (r->at == r->length) {
    said = "the end of the input";
  } else if (c == '(' && next == '*') {
    said = "a comment that is never closed with `*)`";
  } else if ((r->at == 0 && c >= 0xfe && (c ^ next) == 1) ||
             (r->at < 2 && (!c || (!next && r->length > 3)))) {
    said = "what looks like UTF-16; save the text as UTF-8";
  } else if (c > ' ' && c < 0x7f) {
    snprintf(found, sizeof found, "`%.*s%s`",
             length > REW_LONGEST_QUOTE ? REW_LONGEST_QUOTE : (int)length + !length, r->text + r->at,
             length > REW_LONGEST_QUOTE ? "..." : "");
  } else {
    unsigned long code = c < 0x80 ? c : rew_character_at(r, r->at, &width);
    snprintf(found, sizeof found, "the character U+%04lX", code);
    if (code == 0xfffd) said = "bytes that are not UTF-8";
    if (!width) snprintf(found, sizeof found, "the byte 0x%02x, which is not UTF-8", c);
  }
  return rew_locate(r, rew_fail(REW_BAD_INPUT, "expected %s%s%.120s%s, found %s%s", what, name ? " `" : "",
                                name ? name : "", name ? "`" : "", said, rew_likely_cause(r)));
}

REW_INLINE rew_status rew_expect(rew_reader *r, char symbol) {
  const char quoted[] = {'`', symbol, '`', 0};
  return rew_take(r, symbol) ? REW_OK : rew_expected(r, quoted, NULL);
}

/* How many `(` there were. */
REW_HOT uint32_t rew_take_opens(rew_reader *r) {
  uint32_t count = 0;
  while (count < INT32_MAX && rew_take(r, '(')) count++;
  return count;
}

/* Each may follow a trailing comma. */
REW_OUTLINE rew_status rew_read_closes(rew_reader *r, uint64_t count) {
  while (count--) {
    if (!rew_take(r, ')') && !(rew_take(r, ',') && rew_take(r, ')'))) return rew_expected(r, "`)`", NULL);
  }
  return REW_OK;
}

/* Skips blanks and comments, and says whether that was all. */
REW_INLINE bool rew_reader_done(rew_reader *r) { return rew_peek(r) == 0 && r->at == r->length; }

REW_INLINE rew_status rew_expect_end(rew_reader *r) {
  return rew_reader_done(r) ? REW_OK : rew_expected(r, "the end of the input", NULL);
}

REW_INLINE rew_status rew_reader_finish(rew_reader *r) { return rew_reported(rew_expect_end(r)); }

#endif

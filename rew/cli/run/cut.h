/* Where the terms of a stream begin and end. */
#ifndef REW_HOST_CUT_H
#define REW_HOST_CUT_H

static bool host_is_bracket(unsigned c) { return c == '(' || c == ')' || c == '[' || c == ']'; }

/* Writes how many characters lie before the byte `to`. `*at` and `*characters` are where it last was. */
static void host_mark(FILE *replies, const char *text, size_t to, size_t *at, size_t *characters) {
  for (; *at < to; ++*at) *characters += (unsigned char)text[*at] >> 6 != 2;
  fprintf(replies, " %zu", *characters);
}

/* Replies with the start and the end of each term, as `Engine.cut` in session.py says. */
static void host_cut(FILE *replies, const char *text, size_t length) {
  rew_reader r;
  size_t end = 0, depth = 0, marked = 0, characters = 0;
  unsigned last = ')'; /* the first byte of the token that stops at `end` */
  rew_reader_open(&r, text, length);
  fputs("cut", replies);
  while (!rew_reader_done(&r)) {
    unsigned first = rew_byte_at(&r, r.at);
    bool endless_comment = first == '(' && !rew_peek(&r);
    bool fields = first == '(' && !endless_comment && last - 'A' < 26;
    bool touches = r.at == end && !host_is_bracket(first) && !host_is_bracket(last);
    if (!depth && last != '-' && !fields && !touches) {
      if (end) host_mark(replies, text, end, &marked, &characters);
      host_mark(replies, text, r.at, &marked, &characters);
    }
    depth += first == '(' || first == '[';
    depth -= depth && (first == ')' || first == ']');
    size_t token = endless_comment ? length - r.at : rew_token_length(&r);
    end = r.at += token ? token : 1;
    last = first;
  }
  if (end && !depth && last != '-') host_mark(replies, text, end, &marked, &characters);
  fputc('\n', replies);
  fflush(replies);
}

#endif

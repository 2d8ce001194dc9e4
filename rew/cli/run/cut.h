/* Where the terms of a stream begin and end. It must follow values.h. */
#ifndef REW_HOST_CUT_H
#define REW_HOST_CUT_H

/* Writes how many characters lie before the byte `to`. `*at` and `*characters` are where it last was. */
static void host_mark(FILE *replies, const char *text, size_t to, size_t *at, size_t *characters) {
  for (; *at < to; ++*at) *characters += (unsigned char)text[*at] >> 6 != 2;
  fprintf(replies, " %zu", *characters);
}

static rew_status host_skip_term(rew_reader *r, const host_value *value) {
  const rew_type *type = host_type(value);
  size_t count;
  if (type->kind == REW_ARRAY) return rew_reported(rew_array_pass(r, host_item(type, 0), NULL, &count));
  return rew_read_value(r, HOST_SCHEMA, value->type, NULL, NULL);
}

/* Whether what follows the term that ends here is no other term, but more of the same word or number. */
static bool host_runs_on(rew_reader r) {
  size_t end = r.at;
  if (rew_reader_done(&r)) return false;
  return r.at == end ? !strchr(")]}>", r.text[end - 1]) : rew_continues_number(&r);
}

/* Replies with the start and the end of each term, as `Engine.cut` in session.py says. */
static void host_cut(FILE *replies, const host_value *value, const char *text, size_t length) {
  rew_reader r;
  size_t marked = 0, characters = 0;
  rew_reader_open(&r, text, length);
  fputs("cut", replies);
  while (!rew_reader_done(&r)) {
    host_mark(replies, text, r.at, &marked, &characters);
    bool refused = host_skip_term(&r, value) != REW_OK;
    if (refused && (r.at == length || rew_past(&r, r.at, "(*"))) break;
    if (refused || host_runs_on(r)) r.at = length;
    host_mark(replies, text, r.at, &marked, &characters);
  }
  fputc('\n', replies);
  fflush(replies);
}

#endif

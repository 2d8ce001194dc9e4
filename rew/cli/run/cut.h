/* Where the terms of a stream begin and end. It must follow values.h. */
#ifndef REW_HOST_CUT_H
#define REW_HOST_CUT_H

/* Writes how many characters lie before the reader. `*at` and `*characters` are where it last was. */
static void host_mark(FILE *replies, const rew_reader *r, size_t *at, size_t *characters) {
  for (; *at < r->at; ++*characters) *at = rew_past_character(r, *at);
  fprintf(replies, " %zu", *characters);
}

/* Whether what follows the term that ends here is no other term, but more of the same word or number. */
static bool host_runs_on(rew_reader r) {
  size_t end = r.at;
  if (rew_reader_done(&r)) return false;
  return r.at == end ? !strchr(")]}>\"'", r.text[end - 1]) : rew_continues_number(&r);
}

/* Replies with the start and the end of each term, as `Engine.cut` in session.py says. */
static void host_cut(FILE *replies, const host_value *value, const char *text, size_t length) {
  rew_reader r;
  size_t marked = 0, characters = 0;
  rew_reader_open(&r, text, length);
  fputs("cut", replies);
  while (!rew_reader_done(&r)) {
    host_mark(replies, &r, &marked, &characters);
    bool refused = rew_read_value(&r, HOST_SCHEMA, value->type, NULL, NULL, false) != REW_OK;
    if (refused && (r.at == length || rew_past(&r, r.at, "(*"))) break;
    if (refused || host_runs_on(r)) r.at = length;
    host_mark(replies, &r, &marked, &characters);
  }
  fputc('\n', replies);
  fflush(replies);
}

#endif

/* What the C test programs share. Each is a list of cases, and runs the one that its argument names. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                               \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

#define SAME_TEXT(found, wanted) same_text(found, wanted, __FILE__, __LINE__)
#define FAILS(call, status) SAME_TEXT(rew_status_text(call), rew_status_text(status))
#define OK(call) FAILS(call, REW_OK)

/* The last fault's message holds these words. */
#define SAYS(words)                                                                                    \
  SAME_TEXT(strstr(spec_last_fault()->message, words) ? words : spec_last_fault()->message, words)

#define PARSE(type, t, text) OK(spec_##type##_parse(t, text, strlen(text)))
#define MAKE(type, t, text) (OK(spec_##type##_init(t, NULL)), PARSE(type, t, text))
#define HOLDS(type, t, text) (OK(spec_##type##_format(t, shown, sizeof shown, NULL)), SAME_TEXT(shown, text))

REW_UNUSED static char shown[4096];

static inline void same_text(const char *found, const char *wanted, const char *file, int line) {
  if (strcmp(found, wanted) == 0) return;
  fprintf(stderr, "%s:%d: found %s\n  wanted %s\n", file, line, found, wanted);
  exit(1);
}

/* `count` times `before`, then `middle`, then `count` times `after`. The caller frees it. */
static inline char *nested(size_t count, const char *before, const char *middle, const char *after) {
  char *text = (char *)malloc(count * (strlen(before) + strlen(after)) + strlen(middle) + 1), *at = text;
  for (size_t i = 0; i <= 2 * count; i++) {
    const char *piece = i < count ? before : i == count ? middle : after;
    at = strcpy(at, piece) + strlen(piece);
  }
  return text;
}

typedef struct test_case {
  const char *name;
  void (*run)(void);
} test_case;

#define CASE(name) {#name, name}

/* One that needs planes or a buffer, and so is not for the counted layout. */
#define PLANAR_CASE CASE

/* A program that has the internals of a counted module must end with no node in use. */
#ifdef REW_CHUNK_BYTES
static inline bool nodes_are_left(void) {
  size_t chunks = 0;
  rew_shrink_heap();
  for (unsigned size = 0; size < REW_NODE_SIZES; size++) chunks += rew_this_heap.chunks[size];
  return chunks || rew_large_vectors;
}
#else
static inline bool nodes_are_left(void) { return false; }
#endif

#define MAIN(...)                                                                                      \
  int main(int count, char **words) {                                                                  \
    static const test_case cases[] = {__VA_ARGS__};                                                    \
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++) {                          \
      if (strcmp(words[1], cases[i].name) == 0) return cases[i].run(), CHECK(!nodes_are_left()), 0;    \
    }                                                                                                  \
    return 2;                                                                                          \
  }

#endif

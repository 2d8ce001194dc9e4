/* How a program is given trials, and reports on them. It must follow the runtime.

   A trial is one line of tab-separated words: function, rounds, promise, path, arguments. A rewrite is called
   `rounds` times on its own result, at the place that the path's digits lead to. For each call a line gives the
   status, the result, the outside effects and where a fault arose. A line `.` ends the trial. */
#ifndef TRIAL_H
#define TRIAL_H

#include "values.h"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

enum { TEXT_BYTES = 1 << 20, MOST_WORDS = 64 };

typedef struct text {
  size_t length;
  char bytes[TEXT_BYTES];
} text;

typedef struct trial {
  const char *function, *path;
  int rounds, promise;
  char **arguments;
} trial;

static text *effects;

static bool append(void *context, const char *bytes, size_t length) {
  text *to = (text *)context;
  if (to->length + length >= TEXT_BYTES) return false;
  memcpy(to->bytes + to->length, bytes, length);
  to->bytes[to->length += length] = 0;
  return true;
}

static text *cleared(text *t) {
  t->bytes[t->length = 0] = 0;
  return t;
}

/* The same three are in trials.py. What `note` returns depends on the calls before it. */
int64_t note(int64_t x) {
  char word[24];
  append(effects, word, (size_t)snprintf(word, sizeof word, "%lld,", (long long)x));
  return x % 5 + (int64_t)(effects->length % 3);
}

int64_t mix(int64_t x, int64_t y) { return x % 7 - y % 4; }

void *to_ptr(int64_t x) { return (void *)(uintptr_t)x; }

/* Binds a frame whose arguments have been read, at the place of the trial. */
static void bind_at(host_frame *frame, const trial *t) {
  host_bind(frame);
  for (const char *step = t->path; *step; step++) {
    rew_column *subject = &frame->columns[frame->function->batch.subject];
    const rew_tree *tree = (const rew_tree *)subject->data;
    rew_pos p = subject->count, child = *step - '0';
    subject->count = tree->store->counted ? rew_position_below(tree, p, child)
                                          : rew_slot_child(tree->store, rew_slot(tree->store, tree, p), child);
  }
}

/* The end of a call's line, after its result. */
static void report_rest(rew_status status, const text *noted, const rew_fault *fault) {
  printf("\t%s\t", noted->bytes);
  if (status != REW_OK && fault->file) {
    printf("%s %u:%u", fault->function, (unsigned)fault->line, (unsigned)fault->column);
  }
  printf(" %s\n", status == REW_OUT_OF_BOUNDS || status == REW_BAD_INPUT ? fault->message : "");
}

static void run_trials(void (*run)(const trial *)) {
  static char line[TEXT_BYTES];
#ifdef _WIN32
  _setmode(0, _O_BINARY), _setmode(1, _O_BINARY);
#endif
  while (fgets(line, sizeof line, stdin)) {
    char *words[MOST_WORDS] = {strtok(line, "\n")};
    for (char **word = words; (word[1] = strchr(*word, '\t')); word++) *word[1]++ = 0;
    trial t = {words[0], words[3], atoi(words[1]), atoi(words[2]), words + 4};
    run(&t);
    puts(".");
    fflush(stdout);
  }
}

#endif

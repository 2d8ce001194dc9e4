/* A key-value store in a file, on the bundled ordered map. Keys are integers and values are floats. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "store.h"

static const char usage[] =
    "usage: store FILE put KEY VALUE [KEY VALUE]...\n"
    "       store FILE get KEY\n"
    "       store FILE delete KEY\n"
    "       store FILE list [LOW HIGH]\n";

static void check(rew_status status) {
  if (status == REW_OK) return;
  fprintf(stderr, "store: %s: %s\n", rew_status_text(status), store_last_fault()->message);
  exit(1);
}

static void check_number(bool good, const char *word, const char *what) {
  if (good) return;
  fprintf(stderr, "store: `%s` is not %s\n", word, what);
  exit(2);
}

static int64_t key_of(const char *word) {
  char *end;
  errno = 0;
  int64_t key = strtoll(word, &end, 10);
  check_number(end != word && !*end && !errno, word, "a 64-bit integer");
  return key;
}

static double value_of(const char *word) {
  char *end;
  double value = strtod(word, &end);
  check_number(end != word && !*end, word, "a number");
  return value;
}

static bool print_entry(int64_t key, double value, void *file) {
  return fprintf(file, "%" PRId64 " %.15g\n", key, value) > 0;
}

/* Gives the exit status. A save replaces the file whole or not at all. */
static int run(store_map *map, const char *path, const char *command, int count, char **words) {
  bool good = true;
  if (!strcmp(command, "put") && count > 0 && count % 2 == 0) {
    for (int i = 0; i < count; i += 2) check(store_insert(map, key_of(words[i]), value_of(words[i + 1])));
    check(store_map_save(map, path));
  } else if (!strcmp(command, "get") && count == 1) {
    int64_t key = key_of(words[0]);
    store_entry found;
    check(store_at_or_above(map, key, &found));
    good = found.kind == store_Entry && found.Entry._0 == key && printf("%.15g\n", found.Entry._1) > 0;
  } else if (!strcmp(command, "delete") && count == 1) {
    check(store_remove(map, key_of(words[0])));
    check(store_map_save(map, path));
  } else if (!strcmp(command, "list") && (count == 0 || count == 2)) {
    int64_t low = count ? key_of(words[0]) : INT64_MIN, high = count ? key_of(words[1]) : INT64_MAX;
    check(store_visit_range(map, low, high, print_entry, stdout, &good));
  } else {
    return fputs(usage, stderr), 2;
  }
  return !good;
}

int main(int count, char **words) {
  if (count < 3) return fputs(usage, stderr), 2;
  store_map map;
  check(store_map_init(&map, NULL));
  rew_status loaded = store_map_load(&map, words[1]);
  bool is_new = loaded == REW_IO_ERROR && store_last_fault()->error_number == ENOENT;
  if (!is_new) check(loaded);
  int status = run(&map, words[1], words[2], count - 3, words + 3);
  store_map_free(&map);
  return status;
}

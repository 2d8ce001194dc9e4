/* Reads, prints, saves and loads values of any of a module's types, in the locale of the environment.

     probe TYPE echo         for each text on standard input, after a line with its length
     probe TYPE save PATH    the same, but saves each
     probe TYPE load PATH...
     probe TYPE resave PATH PATH

   Each but the last gives one line: the value, or the fault. */
#include "internals.h"

#include "values.h"

#include <locale.h>

void (*const rew_externs[])(void) = {NULL};

static void show(rew_status status, const host_value *value) {
  const rew_fault *fault = spec_last_fault();
  if (status == REW_OK)
    status = rew_print_value(rew_write_file, stdout, HOST_SCHEMA, value->type, value->scalars, value->trees);
  if (status != REW_OK)
    printf("%s %zu:%zu: %s", rew_status_text(status), fault->line, fault->column, fault->message);
  printf("%s\n", value->trees->partial ? " partial" : "");
}

/* An array is loaded as `rewc run` loads an argument. */
static rew_status load(host_value *value, const char *path) {
  static char bytes[1 << 16];
  FILE *file = host_type(value)->array ? fopen(path, "rb") : NULL;
  if (!file) return rew_tree_load(value->trees, path);
  size_t count = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  return host_load(value, bytes, count);
}

int main(int count, char **words) {
  host_value value;
  uint32_t type = 0;
  if (!setlocale(LC_ALL, "") || (getenv("POINT") && strcmp(localeconv()->decimal_point, getenv("POINT"))))
    return 2;
  while (strcmp(HOST_SCHEMA->types[type].name, words[1])) type++;
  if (host_open_value(&value, type, NULL)) return 1;
  rew_tree *t = value.trees;
  if (strcmp(words[2], "load") == 0) {
    for (int i = 3; i < count; i++) show(load(&value, words[i]), &value);
  }
  if (strcmp(words[2], "resave") == 0 && (rew_tree_load(t, words[3]) || rew_tree_save(t, words[4]))) return 1;
  for (size_t length; scanf("%zu", &length) == 1 && getchar() == '\n';) {
    char *text = (char *)malloc(length);
    rew_status status = host_read(&value, text, fread(text, 1, length, stdin));
    if (status == REW_OK && count > 3) status = rew_tree_save(t, words[3]);
    show(status, &value);
    free(text);
  }
  host_close_value(&value);
  return 0;
}

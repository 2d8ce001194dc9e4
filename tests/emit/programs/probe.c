/* Reads, prints, saves and loads values of any of a module's types, in the locale of the environment.

     probe TYPE echo         for each text on standard input, after a line with its length
     probe TYPE save PATH    the same, but saves each
     probe TYPE load PATH...
     probe TYPE resave PATH PATH

   Each but the last gives one line: the value, or the fault. */
#include "internals.h"

#include <locale.h>

static void show(rew_status status, uint32_t type, const rew_scalar *scalars, const rew_tree *t) {
  const rew_fault *fault = spec_last_fault();
  if (status == REW_OK)
    status = rew_print_value(rew_write_file, stdout, rew_this_module.schema, type, scalars, t);
  if (status != REW_OK)
    printf("%s %zu:%zu: %s", rew_status_text(status), fault->line, fault->column, fault->message);
  printf("%s\n", t->partial ? " partial" : "");
}

static void echo_array(rew_reader *reader, uint32_t type) {
  const rew_schema *schema = rew_this_module.schema;
  rew_kind kind = (rew_kind)schema->fields[schema->types[type].first].type;
  rew_tree none = {0};
  void *items;
  size_t count;
  rew_status status = rew_read_array(reader, kind, &items, &count);
  if (status == REW_OK) status = rew_reader_finish(reader);
  if (status != REW_OK) show(status, type, NULL, &none);
  if (status == REW_OK) putchar('[');
  for (size_t i = 0; status == REW_OK && i < count; i++) {
    char text[32];
    rew_scalar value = {0};
    memcpy(&value, (char *)items + i * rew_kind_bytes(kind), rew_kind_bytes(kind));
    printf("%s%.*s", i ? ", " : "", (int)rew_format_scalar(text, kind, value), text);
  }
  if (status == REW_OK) puts("]");
  free(items);
}

static rew_tree *open_trees(uint32_t type, rew_tree *next) {
  const rew_schema *schema = rew_this_module.schema;
  const rew_type *about = &schema->types[type];
  if (about->kind == REW_TREE) rew_tree_init(next++, rew_this_module.stores[type], type, NULL);
  for (uint32_t i = 0; about->kind == REW_TUPLE && i < about->count; i++)
    next = open_trees(schema->fields[about->first + i].type, next);
  return next;
}

int main(int count, char **words) {
  const rew_schema *schema = rew_this_module.schema;
  rew_tree t[4] = {{0}};
  rew_scalar scalars[64];
  uint32_t type = 0;
  if (!setlocale(LC_ALL, "") || (getenv("POINT") && strcmp(localeconv()->decimal_point, getenv("POINT"))))
    return 2;
  while (strcmp(schema->types[type].name, words[1])) type++;
  rew_tree *last = open_trees(type, t);
  if (strcmp(words[2], "load") == 0) {
    for (int i = 3; i < count; i++) show(rew_tree_load(t, words[i]), type, scalars, t);
  }
  if (strcmp(words[2], "resave") == 0 && (rew_tree_load(t, words[3]) || rew_tree_save(t, words[4]))) return 1;
  for (size_t length; scanf("%zu", &length) == 1 && getchar() == '\n';) {
    char *text = (char *)malloc(length);
    rew_reader reader;
    rew_reader_open(&reader, text, fread(text, 1, length, stdin));
    if (schema->types[type].kind == REW_ARRAY) {
      echo_array(&reader, type);
      free(text);
      continue;
    }
    rew_status status = rew_read_value(&reader, schema, type, scalars, t);
    if (status == REW_OK) status = rew_reader_finish(&reader);
    if (status == REW_OK && count > 3) status = rew_tree_save(t, words[3]);
    show(status, type, scalars, t);
    free(text);
  }
  while (last > t) rew_tree_free(--last);
  return 0;
}

/* Reads, prints, saves and loads values of any of a module's types, in the locale of the environment.

     probe TYPE echo         for each text on standard input, after a line with its length
     probe TYPE save PATH    the same, but saves each
     probe TYPE load PATH...

   Each gives one line: the value, or the fault. */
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

int main(int count, char **words) {
  const rew_schema *schema = rew_this_module.schema;
  rew_tree t = {0};
  rew_scalar scalars[64];
  uint32_t type = 0;
  if (!setlocale(LC_ALL, "") || (getenv("POINT") && strcmp(localeconv()->decimal_point, getenv("POINT"))))
    return 2;
  while (strcmp(schema->types[type].name, words[1])) type++;
  if (rew_this_module.stores[type]) rew_tree_init(&t, rew_this_module.stores[type], type, NULL);
  if (strcmp(words[2], "load") == 0) {
    for (int i = 3; i < count; i++) show(rew_tree_load(&t, words[i]), type, scalars, &t);
  }
  for (size_t length; scanf("%zu", &length) == 1 && getchar() == '\n';) {
    char *text = (char *)malloc(length);
    rew_reader reader;
    rew_reader_open(&reader, text, fread(text, 1, length, stdin));
    rew_status status = rew_read_value(&reader, schema, type, scalars, &t);
    if (status == REW_OK) status = rew_reader_finish(&reader);
    if (status == REW_OK && count > 3) status = rew_tree_save(&t, words[3]);
    show(status, type, scalars, &t);
    free(text);
  }
  rew_tree_free(&t);
  return 0;
}

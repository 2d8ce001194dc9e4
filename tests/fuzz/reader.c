/* Any bytes as the text of a tree, or of an argument of any other type. */
#include "harness.h"

static size_t show_value(const host_value *value, char *text) {
  rew_memory memory = {text, sizeof texts[0], 0};
  REQUIRE(rew_print_value(rew_write_memory, &memory, HOST_SCHEMA, value->type, value->scalars, value->trees) == REW_OK);
  return memory.length;
}

static void try_on_argument(uint32_t type, const char *bytes, size_t count, int failing) {
  host_value value;
  REQUIRE(host_open_value(&value, type, NULL) == REW_OK);
  countdown = failing;
  rew_status status = host_read(&value, bytes, count);
  REQUIRE(status == REW_OK || (status == REW_BAD_INPUT ? *rew_last_fault.message : failing && !countdown));
  countdown = 0;
  if (status == REW_OK) {
    size_t length = show_value(&value, texts[0]);
    REQUIRE(host_read(&value, texts[0], length) == REW_OK);
    REQUIRE(show_value(&value, texts[1]) == length && memcmp(texts[0], texts[1], length) == 0);
  }
  host_close_value(&value);
  require_no_nodes();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t count) {
  if (count < 2) return 0;
  try_on_tree(rew_tree_parse, data, count);
  for (uint32_t f = 0; f < FUNCTIONS; f++) {
    const rew_function *function = &rew_this_module.functions[f];
    for (uint32_t i = function->first; i < function->first + function->count; i++) {
      uint32_t type = HOST_SCHEMA->fields[i].type;
      if (type == chosen_type(data)) try_on_argument(type, (const char *)data + 2, count - 2, data[1]);
    }
  }
  return 0;
}

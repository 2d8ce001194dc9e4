/* Any bytes as the text of a term. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t count) {
  try_on_every_type(rew_tree_parse, data, count);
  return 0;
}

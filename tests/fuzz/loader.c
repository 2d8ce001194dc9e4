/* Any bytes as a file, and as parts of one whose length and checksum are right, as no fuzzer would guess.
   A byte before the two of harness.h says which. */
#include "harness.h"

static rew_status as_file(rew_tree *t, const char *bytes, size_t count) {
  return rew_tree_decode(t, bytes, count);
}

static char version;

static rew_status sealed(rew_tree *t, const char *bytes, size_t count, bool described) {
  static rew_checksum sum;
  rew_memory memory = {file, sizeof file, 0};
  rew_output out;
  rew_output_open(&out, rew_write_memory, &memory);
  if (described) rew_describe(&out, t->store->schema, t->type);
  rew_flush(&out);
  rew_write_memory(&memory, bytes, count);

  /* On the heap and no longer than it must be, so that the sanitizer sees a read past its end. */
  size_t length = REW_HEADER_BYTES + memory.length + REW_CHECKSUM_BYTES;
  char *whole = (char *)memcpy(calloc(length, 1), REW_MAGIC, REW_AT_VERSION);
  whole[REW_AT_VERSION] = version;
  for (int i = 0; i < 4; i++) whole[REW_AT_LENGTH + i] = (char)(length >> 8 * i);
  memcpy(whole + REW_HEADER_BYTES, file, memory.length);
  if (!sum.tables[0][1]) rew_checksum_open(&sum);
  sum.value = 0;
  rew_checksum_add(&sum, whole, length - REW_CHECKSUM_BYTES);
  for (int i = 0; i < 4; i++) whole[length - REW_CHECKSUM_BYTES + i] = (char)(sum.value >> 8 * i);
  rew_status status = rew_tree_decode(t, whole, length);
  free(whole);
  return status;
}

static rew_status as_body(rew_tree *t, const char *bytes, size_t count) {
  return sealed(t, bytes, count, false);
}
static rew_status as_nodes(rew_tree *t, const char *bytes, size_t count) {
  return sealed(t, bytes, count, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t count) {
  if (count < 3) return 0;
  version = *data == 2 ? REW_PLAIN_VERSION : REW_SHARING_VERSION;
  try_on_tree(*data == 0 ? as_file : *data == 1 ? as_body : as_nodes, data + 1, count - 1);
  return 0;
}

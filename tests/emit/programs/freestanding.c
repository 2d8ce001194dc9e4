/* The public functions of targets.rew with REW_FREESTANDING. The status is the line of the first check that fails. */
#include "spec.h"

#include <string.h>

#define CHECK(condition) \
  if (!(condition)) return __LINE__

#define SAYS(text) CHECK(memcmp(spec_last_fault()->message, text, sizeof text) == 0)
#define NO_HEAP(call)                                                                                  \
  CHECK((call) == REW_NO_MEMORY);                                                                      \
  SAYS("this needs the heap, and REW_FREESTANDING has none")

static char memory[2][2048], scratch[2048], file[256];

int main(void) {
  rew_options options = {.buffer = memory[0], .buffer_bytes = sizeof *memory, .scratch = scratch, .scratch_bytes = sizeof scratch};
  const int64_t keys[] = {5, 3, 8, 1};
  int64_t sums[4], sum;
  size_t length;
  bool equal;

  spec_remember s;
  CHECK(spec_remember_init(&s, &options) == REW_OK && spec_remember_run(&s, 4, keys, sums, NULL) == REW_OK);
  CHECK(sums[3] == 16 && s.ticks == 4);

  spec_tree t[2];
  CHECK(spec_tree_init(&t[0], &options) == REW_OK && spec_insert_many(&t[0], 4, keys, NULL) == REW_OK);
  options.buffer = memory[1];
  CHECK(spec_tree_init(&t[1], &options) == REW_OK && spec_tree_encode(&t[0], file, sizeof file, &length) == REW_OK);
  CHECK(spec_tree_decode(&t[1], file, length) == REW_OK && spec_rotate_each(t, 2, NULL) == REW_OK);
  CHECK(spec_tree_equal(&t[0], &t[1], &equal) == REW_OK && equal && spec_tree_Node_1(&t[1], REW_ROOT) == 3);
  CHECK(spec_tree_decode(&t[1], file, 30) == REW_BAD_INPUT);
  SAYS("the file is truncated: it has 30 of its 112 bytes");
  CHECK(spec_full(9, &t[0]) == REW_TOO_DEEP);

  spec_list xs;
  rew_status status = spec_list_init(&xs, &options);
  for (sum = 0; status == REW_OK; sum++) status = spec_add(&xs, sum);
  CHECK(status == REW_NO_MEMORY && sum > 100 && spec_list_Cons_0(&xs, REW_ROOT) == sum - 2);

  CHECK(spec_at(keys, 4, -5000000000, &sum) == REW_OUT_OF_BOUNDS);
  SAYS("index -5000000000 lies outside an array of length 4");
  CHECK(spec_nest(10, &sum) == REW_OK && sum == 10 && spec_nest(1000, &sum) == REW_TOO_DEEP);

  spec_doc d;
  spec_int_array found = {0};
  CHECK(spec_tree_init(&t[0], &options) == REW_OK && spec_insert(&t[0], 1) == REW_OK);
  NO_HEAP(spec_keys(&t[0], &found));
  NO_HEAP(spec_tree_init(&t[0], NULL));
  NO_HEAP(spec_doc_init(&d, NULL));
  NO_HEAP(spec_squares(3, &found));
  NO_HEAP(spec_totals(3, &found));
  return 0;
}

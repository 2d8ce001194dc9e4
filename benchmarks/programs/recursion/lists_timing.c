/* Times passes over a list, `lists LENGTH [reshape]`, and checks each against the same on numbers. */
#include "lists.h"
#include "timing.h"

#define TIMED(name, call)                            \
  do {                                               \
    double start = bench_thread_time();              \
    BENCH_CHECK(!(call));                            \
    bench_report(name, bench_thread_time() - start); \
  } while (0)

static uint64_t digest_of(const lists_list *xs) {
  uint64_t digest;
  BENCH_CHECK(!lists_digest(xs, 0, &digest));
  return digest;
}

static void filter_and_reverse(lists_list *xs, uint64_t length) {
  uint64_t forward = 0, backward = 0;
  for (uint64_t i = 1; i < length; i += 2) forward = 31 * forward + 3 * i + 1;
  for (uint64_t i = length; i--;) backward = i % 2 ? 31 * backward + 3 * i + 1 : backward;
  TIMED("filter", lists_evens(xs));
  BENCH_CHECK(digest_of(xs) == forward);
  TIMED("reverse", lists_reverse(xs));
  BENCH_CHECK(digest_of(xs) == backward);
}

int main(int argc, char **argv) {
  BENCH_CHECK(argc >= 2);
  uint64_t length = strtoull(argv[1], NULL, 10), sum;
  long characters = (long)strlen("Nil");
  for (uint64_t i = 0; i < length; i++) characters += snprintf(NULL, 0, "Cons(%llu, )", 3ull * i + 1);
  FILE *file = tmpfile();
  lists_list xs;
  BENCH_CHECK(file && !lists_list_init(&xs, NULL));
  TIMED("build", lists_range(0, length, &xs));
  TIMED("map", lists_affine(&xs, 3, 1));
  TIMED("sum", lists_total(&xs, &sum));
  TIMED("print", lists_list_print(&xs, file));
  BENCH_CHECK(sum == 3 * (length * (length - 1) / 2) + length && ftell(file) == characters);
  if (argc > 2) filter_and_reverse(&xs, length);
  bench_answer("list", digest_of(&xs));
  lists_list_free(&xs);
  return 0;
}

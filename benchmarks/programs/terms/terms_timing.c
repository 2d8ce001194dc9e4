/* Times `simplify` on a random term, `terms SIZE`, and again on its normal form, where no rule matches. */
#include "terms.h"
#include "timing.h"

static void answer(const char *name, const terms_expr *term) {
  int64_t digest;
  BENCH_CHECK(!terms_digest(term, &digest));
  bench_answer(name, (uint64_t)digest);
}

/* Reports the seconds for each node. */
static void simplify(const char *name, terms_expr *term) {
  uint64_t size;
  BENCH_CHECK(!terms_expr_measure(term, &size, NULL));
  double start = bench_thread_time();
  BENCH_CHECK(!terms_simplify(term));
  bench_report(name, (bench_thread_time() - start) / (double)size);
}

int main(int argc, char **argv) {
  terms_expr term;
  BENCH_CHECK(argc == 2 && !terms_expr_init(&term, NULL) && !terms_random_term(0, atoll(argv[1]), &term));
  answer("before", &term);
  simplify("simplify", &term);
  simplify("again", &term);
  answer("after", &term);
  terms_expr_free(&term);
  return 0;
}

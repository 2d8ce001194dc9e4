/* Times a textbook program, `rew SIZE`. It has freed all its terms when it returns. */
#include "program.h"
#include "timing.h"

int main(int argc, char **argv) {
  BENCH_CHECK(argc == 2);
  int64_t size = atoll(argv[1]), checksum;
  double start = bench_thread_time();
  BENCH_CHECK(!program_run(size, &checksum));
  bench_report("run", bench_thread_time() - start);
  bench_answer("run", (uint64_t)checksum);
  return 0;
}

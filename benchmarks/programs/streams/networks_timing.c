/* Times one network of networks.rew: `networks_timing NAME COUNT [DEPTH]`. */
#include "networks.h"
#include "timing.h"

/* The most bytes that the process has had in memory. Linux only. */
static double peak_resident(void) { return bench_bytes_in("/proc/self/status", "VmHWM: %lf"); }

int main(int argc, char **argv) {
  BENCH_CHECK(argc > 2);
  const char *name = argv[1];
  int64_t count = atoll(argv[2]), depth = argc > 3 ? atoll(argv[3]) : 0, answer = 0;
  networks_int_array out = {0};
  double start = bench_now();
  if (!strcmp(name, "loop")) {
    BENCH_CHECK(networks_slopes_in_turn((uint64_t)count, depth, &answer) == REW_OK);
  } else {
    rew_status status = !strcmp(name, "slopes")  ? networks_slopes((uint64_t)count, depth, &out)
                        : !strcmp(name, "empty") ? networks_empty(count, &out)
                        : !strcmp(name, "chain") ? networks_chain(count, &out)
                                                 : networks_brief(count, &out);
    BENCH_CHECK(status == REW_OK && out.length == 1);
    answer = out.data[0];
  }
  bench_report("time", bench_now() - start);
  bench_report("bytes", peak_resident());
  bench_answer("sum", (uint64_t)answer);
  return 0;
}

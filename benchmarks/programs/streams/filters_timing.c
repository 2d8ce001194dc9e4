/* Times a tick of each filter against its peer, by single steps and in a loop, and compares their outputs. */
#include "filters.h"
#include "filters_peers.h"
#include "timing.h"

enum { TICKS = 2048, PASSES = 500, ROUNDS = 51 };

static double xs[TICKS], ys[4][TICKS];

#define PASS for (int pass = 0; pass < PASSES; pass++)
#define EACH PASS for (size_t i = 0; i < TICKS; i++)

#define FILTER(name)                                                                                   \
  static void name##_rew_step(void *s) { EACH BENCH_CHECK(!filters_##name##_step(s, xs[i], &ys[0][i])); } \
  static void name##_c_step(void *s) { EACH name##_step(s, xs[i], &ys[1][i]); }                        \
  static void name##_rew_run(void *s) { PASS BENCH_CHECK(!filters_##name##_run(s, TICKS, xs, ys[2], NULL)); } \
  static void name##_c_run(void *s) { PASS name##_run(s, TICKS, xs, ys[3]); }                          \
                                                                                                       \
  static void time_##name(void) {                                                                      \
    static filters_##name ours[2];                                                                     \
    static name theirs[2];                                                                             \
    BENCH_CHECK(!filters_##name##_init(ours, NULL) && !filters_##name##_init(ours + 1, NULL));         \
    bench_contender contenders[] = {                                                                   \
        {#name " step REW", NULL, name##_rew_step, ours},   {#name " step C", NULL, name##_c_step, theirs},   \
        {#name " run REW", NULL, name##_rew_run, ours + 1}, {#name " run C", NULL, name##_c_run, theirs + 1}, \
    };                                                                                                 \
    bench_compare(contenders, 4, ROUNDS, (double)TICKS * PASSES);                                      \
    for (int i = 1; i < 4; i++) BENCH_CHECK(!memcmp(ys[0], ys[i], sizeof xs));                         \
  }

FILTER(smooth)
FILTER(meter)

int main(void) {
  uint64_t seed = 0;
  for (size_t i = 0; i < TICKS; i++) xs[i] = (double)(bench_random(&seed) >> 11) / (1ull << 52) - 1;
  time_smooth();
  time_meter();
}

/* A naive product, which raising.py times as it is written and after raising. */
#include "timing.h"

enum { SIDE = 512, ROUNDS = 5 };

__attribute__((noinline)) void product(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i * n + j] = 0;
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}

int main(void) {
  static double a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];
  uint64_t state = 1, digest = 0;
  double best = 1e9;
  for (int i = 0; i < SIDE * SIDE; i++) a[i] = bench_random(&state) % 9, b[i] = bench_random(&state) % 9;
  for (int round = 0; round < ROUNDS; round++) {
    double start = bench_now();
    product(SIDE, a, b, c);
    double seconds = bench_now() - start;
    if (seconds < best) best = seconds;
  }
  for (int i = 0; i < SIDE * SIDE; i++) digest = digest * 31 + (uint64_t)c[i];
  bench_answer("product", digest);
  bench_report("seconds", best);
}

/* Timing for the C and C++ benchmarks. Each figure is one line of output, which harness.py reads.

   Contenders take turns, so that whatever else the machine does falls on all of them alike. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BENCH_MOST_ROUNDS 101

/* Stops the benchmark, whatever NDEBUG says: a figure for a wrong result is worthless. */
#define BENCH_CHECK(condition)                                                                         \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s failed\n", __FILE__, __LINE__, #condition), exit(1)))

/* Makes the compiler compute a value, and forget what it knows about memory. */
#define BENCH_KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

static inline double bench_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The processor time of this thread, page faults included: a clock for serial work that other processes
   disturb less. It is a system call, and so too slow for short stretches. */
static inline double bench_thread_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void bench_report(const char *name, double value) {
  printf("%s\t%.9g\n", name, value);
  fflush(stdout);
}

/* A checksum on which contenders must agree, cut to the digits that a report keeps. */
static inline void bench_answer(const char *name, uint64_t answer) {
  printf("answer ");
  bench_report(name, (double)(answer % 999999937));
}

/* splitmix64. */
static inline uint64_t bench_random(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15u;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
  z = (z ^ z >> 27) * 0x94d049bb133111ebu;
  return z ^ z >> 31;
}

/* A figure from one of Linux's files that count in kilobytes. */
static inline double bench_bytes_in(const char *path, const char *format) {
  char line[256];
  double kilobytes = -1;
  FILE *file = fopen(path, "r");
  BENCH_CHECK(file);
  while (kilobytes < 0 && fgets(line, sizeof line, file)) sscanf(line, format, &kilobytes);
  fclose(file);
  return 1024 * kilobytes;
}

/* The bytes of the process that are in memory now. Linux only. */
static inline double bench_resident(void) { return bench_bytes_in("/proc/self/smaps_rollup", "Rss: %lf"); }

typedef struct bench_contender {
  const char *name;
  void (*prepare)(void *context); /* before each run, untimed; may be NULL */
  void (*run)(void *context);
  void *context;
} bench_contender;

static inline int bench_order(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double bench_median(double *values, int count) {
  qsort(values, (size_t)count, sizeof *values, bench_order);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Reports, in seconds for each of a run's `operations`, each contender's first run as "NAME cold" and the
   median of `rounds` more as "NAME". */
static inline void bench_compare(const bench_contender *contenders, int count, int rounds, double operations) {
  double(*times)[1 + BENCH_MOST_ROUNDS] = (double(*)[1 + BENCH_MOST_ROUNDS])calloc((size_t)count, sizeof *times);
  BENCH_CHECK(times && rounds <= BENCH_MOST_ROUNDS);
  for (int round = 0; round <= rounds; round++) {
    for (int i = 0; i < count; i++) {
      if (contenders[i].prepare) contenders[i].prepare(contenders[i].context);
      double start = bench_now();
      contenders[i].run(contenders[i].context);
      times[i][round] = (bench_now() - start) / operations;
    }
  }
  for (int i = 0; i < count; i++) {
    char cold[256];
    snprintf(cold, sizeof cold, "%s cold", contenders[i].name);
    bench_report(cold, times[i][0]);
    bench_report(contenders[i].name, bench_median(times[i] + 1, rounds));
  }
  free(times);
}

#endif

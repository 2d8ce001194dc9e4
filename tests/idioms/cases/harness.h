/* Arrays of small whole numbers, so that the order of a sum cannot show, and a digest of them all. */
#include <math.h>
#include <stdio.h>

#define ROOM 400
static double a[ROOM], b[ROOM], c[ROOM], x[ROOM], y[ROOM];
static float fa[ROOM], fb[ROOM], fc[ROOM];

static void reset(void) {
  int i;
  for (i = 0; i < ROOM; i++) {
    fa[i] = (float)(a[i] = i % 5 - 2), fb[i] = (float)(b[i] = i % 3 - 1), fc[i] = (float)(c[i] = i % 4);
    x[i] = i % 7 - 3, y[i] = i % 2 + 1;
  }
}

static unsigned long mixed(unsigned long digest, double v) {
  return digest * 1000003 + (isnan(v) ? 11 : isinf(v) ? 13 + (v > 0) : (unsigned long)(long)fmod(v * 8, 1e9));
}

static void show(const char *call, double result) {
  unsigned long digest = mixed(0, result);
  int i;
  for (i = 0; i < ROOM; i++) {
    digest = mixed(mixed(mixed(mixed(mixed(digest, a[i]), b[i]), c[i]), x[i]), y[i]);
    digest = mixed(mixed(mixed(digest, fa[i]), fb[i]), fc[i]);
  }
  printf("%s %lx\n", call, digest);
}

/* The tests count the calls of the library between the lines that these print. */
#define CALLS(...) (reset(), show("calls " #__VA_ARGS__, (double)(__VA_ARGS__)))
#define LOOPS(...) (reset(), show("loops " #__VA_ARGS__, (double)(__VA_ARGS__)))

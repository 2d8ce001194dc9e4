/* A loop works on a copy of the state, which can then stay in registers. */
#include "filters_peers.h"

#include <math.h>

static inline double smooth_next(smooth *s, double x) {
  double y = 0.25 * x + 0.5 * s->x1 + 0.25 * s->x2;
  s->x2 = s->x1, s->x1 = x;
  return y;
}

static inline double biquad_next(biquad *s, double x, double b0, double b1, double a1, double a2) {
  double y = b0 * x + s->s1;
  s->s1 = b1 * x - a1 * y + s->s2, s->s2 = b0 * x - a2 * y;
  return y;
}

static inline double meter_next(meter *s, double x) {
  x = biquad_next(&s->first, x, 0.0619, 0.1238, -1.0486, 0.2961);
  x = fabs(biquad_next(&s->second, x, 0.0780, 0.1559, -1.3209, 0.6327));
  if (s->n == 0) s->peak = 0;
  if (s->n % 4 == 0) s->peak = x > s->peak ? x : s->peak;
  s->n = (s->n + 1) % 64;
  return s->peak;
}

#define FILTER(name)                                                    \
  void name##_step(name *s, double x, double *y) { *y = name##_next(s, x); } \
  void name##_run(name *s, size_t n, const double *xs, double *ys) {    \
    name own = *s;                                                      \
    for (size_t i = 0; i < n; i++) ys[i] = name##_next(&own, xs[i]);    \
    *s = own;                                                           \
  }

FILTER(smooth)
FILTER(meter)

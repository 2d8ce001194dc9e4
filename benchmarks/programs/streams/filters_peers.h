/* The filters of filters.rew, as one would write them in C. */
#include <stddef.h>

typedef struct smooth { double x1, x2; } smooth;
typedef struct biquad { double s1, s2; } biquad;
typedef struct meter { biquad first, second; double peak; unsigned n; } meter;

void smooth_step(smooth *s, double x, double *y);
void smooth_run(smooth *s, size_t n, const double *xs, double *ys);
void meter_step(meter *s, double x, double *y);
void meter_run(meter *s, size_t n, const double *xs, double *ys);

#include <stddef.h>
#include <stdint.h>

#include "harness.h"

typedef double real;
struct vector { int size; double *data; };
int counter;
double total, factor = 2;
size_t length = 9;

int scal(int n, real alpha, real *v) {
  for (int i = 0; i < n; i++) v[i] = alpha * v[i]; // raised: dscal
  return 0;
}

int scal_by_steps(int n, float alpha, float *v, int step) {
  int i, end = n * step;
  for (i = 0; i < end; i = i + step) v[i] *= alpha; // raised: sscal
  return i;
}

int copy_by_pointers(size_t n, const double *from, double *to) {
  while (n--) *to++ = *from++; // raised: dcopy
  return (int)n;
}

int copy_to_end(const double *from, const double *end, double *to) {
  const double *first = from;
  for (; from != end; ++from, ++to) *to = *from; // raised: dcopy
  return (int)(from - first);
}

int copy_counting_down(int n, const float *from, float *to) {
  while (n-- > 0) *to++ = *from++; // raised: scopy
  return n;
}

int axpy_with_increments(int n, double alpha, double u[], int incu, double v[], int incv) {
  register int i, iu = 0, iv = 0;
  if (incu < 0) iu = (1 - n) * incu;
  for (i = 0; i < n; i++) { // raised: daxpy
    v[iv] = v[iv] + alpha * u[iu];
    iu = iu + incu;
    iv += incv;
  }
  return iu + 100 * iv;
}

int axpy_backwards(int n, double alpha, const double *u, double *v) {
  int i;
  for (i = n - 1; i >= 0; i--) v[i] -= u[i] * alpha; // raised: daxpy
  return i;
}

int axpy_unsigned_backwards(size_t n, const double *u, double *v) {
  for (size_t i = n; i > 0; i--) v[i - 1] += u[i - 1]; // raised: daxpy
  return 0;
}

int axpy_from_one(long n, const double *alpha, const double *u, double *v) {
  for (long i = 1; i <= n; i++) *(v + i - 1) += *alpha * u[i]; // raised: daxpy
  return 0;
}

int axpy_of_fields(struct vector *v, struct vector u) {
  for (int i = 0; i < v->size; i++) v->data[i] += factor * u.data[i]; // raised: daxpy
  return 0;
}

int axpy_with_global_counter(double *v) {
  for (counter = 0; counter < (int)length; counter++) v[counter] += 3 * x[counter]; // raised: daxpy
  return counter;
}

int two_at_once(int n, double alpha) {
  for (int i = 0; i < n; i++) { // raised: daxpy, daxpy
    y[i] += alpha * x[i];
    c[i] -= alpha * y[i];
  }
  return 0;
}

int short_counter(int n, double *v) {
  int rounds;
  for (uint8_t i = 250; i != n; i++) v[i] *= 2; // raised: dscal
  rounds = n;
  return rounds;
}

int signed_against_unsigned(int first, unsigned n, double *v) {
  for (int i = first; i < n; i++) v[i] *= 2; // raised: dscal
  return 0;
}

double dot_with_temporaries(int n, const double *u, const double *v) {
  double sum = 1, product = -1;
  int i = 0;
  while (i < n) { // raised: ddot
    product = u[i] * v[2 * i];
    sum = product + sum;
    i++;
  }
  return sum + 1000 * product + i;
}

double dot_into_memory(int n, const double *u, double *sum) {
  for (int i = 0; i < n; i++) *sum -= u[i] * u[i]; // raised: ddot
  return *sum;
}

double dot_into_global(int n, const double *u, const double *v) {
  for (int i = 0; i < n; i++) total += u[i] * v[i]; // raised: ddot
  return total;
}

float dot_into_register(int n) {
  register float sum = 0;
  for (int i = 0; i < n; ++i) sum += fa[i] * fb[i]; // raised: sdot
  return sum;
}

double factor_is_an_element(int n, int k, double *v) {
  for (int i = 0; i < n; i++) v[i] *= v[k]; // raised: dscal
  return 0;
}

double factor_is_before_the_elements(int n, double *v) {
  for (int i = 1; i < n; i++) v[i] += v[0] * x[i]; // raised: daxpy
  return 0;
}

double factor_is_the_first_element(int n, double *v) {
  for (int i = 0; i < n; i++) v[i] *= v[0]; // stays: reads what another
  return 0;
}

#define FOUR(s) s s s s
int too_long(int n) {
  for (int i = 0; i < n; i++) { FOUR(FOUR(FOUR(FOUR(y[i] += x[i]; y[i] -= x[i];)))) } // stays: assignments
  return 0;
}

int near_misses(int n, double *v, const double *u, volatile double *w, const int *at) {
  int count = 0;
  double last = 0, sum = 0;
  for (int i = 0; i < n; i++) v[i + 1] += 2 * v[i];           // stays: reads what another
  for (int i = 0; i < n; i++) v[i] += 2 * v[i];               // stays: no rule
  for (int i = 0; i < n; i++) v[i] += v[n - 1 - i];           // stays: also reads
  for (int i = 0; i < n; i++) v[i] += 2 * w[i];               // stays: volatile
  for (int i = 0; i < n; i++) v[at[i]] += 2 * u[i];           // stays: not linear
  for (int i = 0; i < n; i++) v[i] += i * u[i];               // stays: no rule
  for (int i = 0; i < n; i++) v[i] /= 2;                      // stays: no rule
  for (int i = 0; i < n; i++) v[i] += 0 * u[i];               // stays: is false
  for (int i = 0; i < n; i++) fc[i] += 0.5 * fa[i];           // stays: mixes precisions
  for (int i = 0; i < n; i++) sum += fa[i] * fb[i];           // stays: mixes precisions
  for (int i = 0; i < n; i++) v[i] += u[i], count++;          // stays: also changes `count`
  for (int i = 0; i < n; i++) v[i] += u[i], putchar('.');     // stays: calls `putchar`
  for (int i = 0; i < n; i++) last = v[i] += u[i];            // stays: outside what the rule allows
  for (int i = 0; i < n; i++) if (u[i] > 0) v[i] += u[i];     // stays: no rule
  for (int i = 0; i < n; i++) sum += sum * u[i];              // stays: no rule
  for (int i = 1; i < n; i *= 2) v[i] += u[i];                // stays: equal steps
  for (int i = 0; i < n; i++) v[i] += u[i], n -= u[i] > 2;    // stays: is read from
  for (int i = 0; i < v[0]; i++) v[i] *= -1;                  // stays: does not compare
  for (int i = 0; i < n; i++) { if (i == 3) continue; v[i] += u[i]; } // stays: continue
  putchar('\n');
  return count + (int)last + (int)sum;
}

int main(void) {
  struct vector u = {7, x}, v = {7, y}, shifted = {7, x + 1};
  int at[] = {3, 1, 1, 0, 2, 5};
  CALLS(scal(9, -2, x));
  LOOPS(scal(0, 2, x) + scal(-4, 2, x));
  LOOPS((x[3] = NAN, x[4] = INFINITY, scal(9, 0, x)));
  CALLS(scal_by_steps(5, 3, fa, 3));
  LOOPS(scal_by_steps(5, 3, fa, 0) + scal_by_steps(5, 3, fa, -1));
  CALLS(copy_by_pointers(5, x, y));
  LOOPS(copy_by_pointers(0, x, y));
  CALLS(copy_to_end(x, x + 9, y));
  CALLS(copy_to_end(x, x + 9, x + 9));
  LOOPS(copy_to_end(x, x + 9, x + 8) + copy_to_end(x, x, y));
  CALLS(copy_counting_down(9, fa, fb));
  LOOPS(copy_counting_down(-3, fa, fb));
  CALLS(axpy_with_increments(9, 2, x, 2, y, 3));
  LOOPS(axpy_with_increments(9, 2, x, -2, y, 1) + axpy_with_increments(9, 2, x, 1, y, 0));
  LOOPS((x[2] = NAN, axpy_with_increments(9, 0, x, 1, y, 1)));
  LOOPS(axpy_with_increments(9, INFINITY, x, 1, y, 1));
  CALLS(axpy_backwards(9, 2, x, y));
  LOOPS(axpy_backwards(9, 2, x + 1, x) + axpy_backwards(-9, 2, x, y));
  CALLS(axpy_unsigned_backwards(9, x, y));
  LOOPS(axpy_unsigned_backwards(0, x, y));
  CALLS(axpy_from_one(9, y + 9, x, y));
  LOOPS(axpy_from_one(9, y + 3, x, y) + axpy_from_one(0, NULL, NULL, NULL) + axpy_from_one(-4294967290, a, x, y));
  CALLS(axpy_of_fields(&v, u));
  LOOPS(axpy_of_fields(&shifted, u));
  LOOPS((v.size = 1, v.data = &factor, axpy_of_fields(&v, u), factor));
  CALLS(axpy_with_global_counter(y));
  CALLS(two_at_once(9, 2));
  CALLS(short_counter(254, x));
  LOOPS(short_counter(3, x));
  CALLS(signed_against_unsigned(2, 9, x));
  LOOPS(signed_against_unsigned(-2, 9, x + 5));
  CALLS(dot_with_temporaries(9, x, y));
  LOOPS(dot_with_temporaries(0, x, y));
  CALLS(dot_into_memory(4, x, y));
  LOOPS(dot_into_memory(4, x, x + 2));
  CALLS(dot_into_global(9, x, y));
  LOOPS(dot_into_global(1, &total, y));
  CALLS(dot_into_register(9));
  CALLS(factor_is_an_element(5, 6, x));
  LOOPS(factor_is_an_element(5, 1, x));
  CALLS(factor_is_before_the_elements(5, y));
  LOOPS(factor_is_the_first_element(5, x));
  LOOPS(near_misses(6, y, x, c, at));
  return 0;
}

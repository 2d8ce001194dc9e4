/* Macros, pragmas, labels and names that could trip up the inserted text. */
#define _GNU_SOURCE
#ifdef NEVER
#include <nothing.h>
#endif
#define N 9
#define alpha 2
#include <stdatomic.h>

#include "harness.h"
#include <string.h>

#define FOR(i, n) for (int i = 0; i < (n); i++)
#define SAME(e) e
#define AXPY(u, v) FOR(k, N) v[k] += u[k]
#define SAFE_AXPY(u, v) do { AXPY(u, v); } while (0)
#define AXPY_THEN_RESET(u, v) AXPY(u, v); u[0] = 0
#define UNROLLED _Pragma("GCC unroll 2")

typedef struct { double re, im; } complex;
static int conj_count, I = 3;
static double cimag(complex z) { return z.im; }

int macros(int n) {
  FOR(i, n) y[i] += alpha * SAME(x[i]); // raised: daxpy
  AXPY(x, y);                           // raised: daxpy
  SAFE_AXPY(y, x);                      // stays: shares a macro
  AXPY_THEN_RESET(x, y);                // stays: shares a macro
  if (n) AXPY(a, y); else y[0] = 1;     // raised: daxpy
  if (!n) y[0] = 1; else FOR(i, I) /* ; } */ y[i] *= 3 /* " */ ; // raised: dscal
  return __LINE__ + conj_count + (int)cimag((complex){1, 2}) + !strchrnul("a", 'b');
}

int pragmas(int n) {
  int i, j;
#pragma omp parallel for private(j) // raised: dgemv
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
#pragma GCC unroll 4 // raised: dscal
  for (i = 0; i < n; i++) x[i] *= 2;
#pragma omp parallel
  {
#pragma omp for
    for (int k = 0; k < n; k++) c[k] += x[k]; // stays: #pragma omp for
  }
#pragma omp parallel for collapse(2)
  for (int k = 0; k < n; k++)                       // stays: no rule
    for (int l = 0; l < n; l++) b[k * n + l] *= 2;  // stays: stands under
#pragma omp parallel for collapse(2)
  for (int k = 0; k < 2; k++)
    for (int l = 0; l < 2; l++) {
      for (int m = 0; m < n; m++) b[(k * 2 + l) * 9 + m] *= 2; // raised: dscal
    }
#ifdef _OPENMP
#pragma omp parallel for private(j)
#else
#pragma GCC ivdep
#endif
  for (i = 0; i < n; i++) // raised: dger
#if _OPENMP >= 201307
#pragma omp simd
#endif
    for (j = 0; j < n; j++) a[i * n + j] += x[i] * y[j];
#ifdef _OPENMP
  x[0] = 1;
#pragma omp parallel for
#endif
  for (i = 0; i < n; i++) a[i] += x[i]; // stays: #endif
  UNROLLED
  for (i = 0; i < n; i++) a[i] += y[i]; // stays: UNROLLED
  for (i = 0; i < n; i++) {             // stays: #ifndef
#ifndef QUIET
    a[i] += c[i];
#endif
  }
  return __LINE__;
}

double threads(int n) {
  double sum = 1, own = 2, row[4] = {0};
#pragma omp parallel for reduction(+ : sum) // raised: ddot
  for (int i = 0; i < n; i++) sum += a[i] * x[i];
#pragma omp parallel for firstprivate(own)
  for (int i = 0; i < n; i++) own += a[i] * x[i]; // stays: OpenMP may leave `own`
#pragma omp parallel for private(row)
  for (int i = 0; i < n; i++) row[i] = x[i]; // stays: OpenMP may leave `row`
  return sum + 100 * own + 1000 * row[1];
}

int self_referring(int n, double *w, double *u) {
#define w (w + 1)
#define u(i) u[(i) + 1]
  for (int i = 0; i < n; i++) w[i] += x[i]; // stays: also a macro
  for (int i = 0; i < n; i++) u(i) += x[i]; // raised: daxpy
  return 0;
}

int labels(int n) {
  int i = 1, passes = 0;
again:
  for (i = 0; i < n; i++) y[i] += x[i]; // raised: daxpy
  if (++passes < 2) goto again;
  switch (n) {
  case 4: for (i = 0; i < n; i++) c[i] = y[i]; // raised: dcopy
  default: break;
  }
rows:
  for (i = 0; i < n; i++) // raised: dger
  columns:
    for (int j = 0; j < n; j++) a[i * n + j] += x[i] * y[j];
  goto inside;
  for (i = 0; i < 2 * n; i++) { // stays: label
  inside:
    y[i] += x[i];
  }
  return i;
}

static _Atomic int calls;
static int counted(int n) { return atomic_fetch_add(&calls, 1) + n; }

/* With GCC's header, libclang cannot read the helper. */
int atomics(int n) {
  for (int i = 0; i < n; i++) y[i] += counted(2) * x[i]; // stays: it
  for (int i = 0; i < n; i++) y[i] += x[i];              // raised: daxpy
  return calls;
}

int shadows(int n, int cblas_dscal) {
  for (int i = 0; i < n; i++) x[i] *= cblas_dscal; // stays: means something else
  return 0;
}

int main(void) {
  CALLS(macros(5));
  CALLS(pragmas(4));
  CALLS(threads(4));
  CALLS(self_referring(4, y, c));
  CALLS(labels(4));
  CALLS(atomics(4));
  LOOPS(shadows(4, 2));
  return 0;
}

/* In the style of LINPACK and of f2c: old definitions, loops unrolled by hand, sizes by address, jumps. */
#include "harness.h"

#define REAL double
#define ZERO 0.0e0

int daxpy(n, da, dx, incx, dy, incy) REAL dx[], dy[], da; int incx, incy, n; {
  int i, ix, iy, m;
  if (n <= 0 || da == ZERO) return 0;
  if (incx != 1 || incy != 1) {
    ix = iy = 0;
    if (incx < 0) ix = (-n + 1) * incx;
    if (incy < 0) iy = (-n + 1) * incy;
    for (i = 0; i < n; i++) { // raised: daxpy
      dy[iy] = dy[iy] + da * dx[ix];
      ix = ix + incx;
      iy = iy + incy;
    }
    return 0;
  }
  m = n % 4;
  for (i = 0; i < m; i++) dy[i] = dy[i] + da * dx[i]; // raised: daxpy
  for (i = m; i < n; i = i + 4) {                     // raised: daxpy
    dy[i] = dy[i] + da * dx[i];
    dy[i + 1] = dy[i + 1] + da * dx[i + 1];
    dy[i + 2] = dy[i + 2] + da * dx[i + 2];
    dy[i + 3] = dy[i + 3] + da * dx[i + 3];
  }
  return i;
}

REAL ddot(int n, REAL *dx, REAL *dy) {
  REAL dtemp = ZERO;
  int i;
  for (i = 0; i < n; i = i + 3) // raised: ddot
    dtemp = dtemp + dx[i] * dy[i] + dx[i + 1] * dy[i + 1] + dx[i + 2] * dy[i + 2];
  return dtemp;
}

int dscal(int n, REAL da, REAL *dx) {
  int i;
  for (i = 0; i < n; i += 2) { // raised: dscal
    dx[i] = da * dx[i];
    dx[i + 1] = da * dx[i + 1];
  }
  return i;
}

int not_unrolled(int n, REAL da, REAL *dx, REAL *dy) {
  int i;
  for (i = 0; i < n; i += 3) dx[i] *= da, dx[i + 1] *= da;
  for (i = 0; i < n; i += 2) dx[i] *= da, dx[i + 1] *= 2;
  for (i = 0; i < n; i += 2) dy[i] += dx[i + 1], dy[i + 1] += dx[i];     // raised: daxpy, daxpy
  for (i = 0; i < n; i += 2) dy[i + 1] += dy[i], dy[i + 2] += dy[i + 1];
  for (i = 0; i < n; i++) dy[i] += dx[i], dy[i + 1] += dx[i + 1];    // raised: daxpy, daxpy
  return i;
}

int dmxpy(int n1, REAL *v, int n2, int ldm, REAL *u, REAL *m) {
  int i, j;
  for (j = 1; j < n2; j = j + 2) // raised: dgemv
    for (i = 0; i < n1; i++) v[i] = (v[i] + u[j - 1] * m[ldm * (j - 1) + i]) + u[j] * m[ldm * j + i];
  return j;
}

int dgemm_(int *m, int *n, int *k, REAL *alpha, REAL *A, int *lda, REAL *B, int *ldb, REAL *C, int *ldc) {
  int a_dim1 = *lda, b_dim1 = *ldb, c_dim1 = *ldc, i__1, i__2, i__3;
  static int i__, j, l;
  static REAL temp;
  A -= 1 + a_dim1, B -= 1 + b_dim1, C -= 1 + c_dim1;
  if (*m == 0) goto L99;
  i__1 = *n;
  for (j = 1; j <= i__1; ++j) { // raised: dgemm
    i__2 = *k;
    for (l = 1; l <= i__2; ++l) {
      temp = *alpha * B[l + j * b_dim1];
      i__3 = *m;
      for (i__ = 1; i__ <= i__3; ++i__) C[i__ + j * c_dim1] += temp * A[i__ + l * a_dim1];
    }
  }
L99:
  return (int)temp + i__ + 10 * j + 100 * l;
}

int dgefa(REAL *A, int lda, int n) {
  int i, j, k;
  for (k = 0; k < n - 1; k++)
    for (j = k + 1; j < n; j++) {
      REAL t = A[lda * j + k];
      for (i = k + 1; i < n; i++) A[lda * j + i] += t * A[lda * k + i]; // raised: daxpy
    }
  return 0;
}

int main(void) {
  int m = 3, n = 4, k = 5, ld = 6;
  REAL alpha = 2;
  CALLS(daxpy(16, 2.0, x, 1, y, 1));
  CALLS(daxpy(11, 2.0, x, 1, y, 1));
  LOOPS(daxpy(8, 2.0, x, 1, x + 7, 1));
  CALLS(daxpy(11, 2.0, x, 2, y, 3));
  LOOPS(daxpy(11, 2.0, x, -1, y, 1));
  CALLS(ddot(12, x, y));
  CALLS(ddot(13, x, y));
  CALLS(dscal(7, 3, x));
  CALLS(not_unrolled(9, 3, x, y));
  CALLS(dmxpy(5, y, 7, 6, x, a));
  CALLS(dgemm_(&m, &n, &k, &alpha, a + 9, &ld, b + 9, &ld, c + 9, &ld));
  CALLS(dgefa(a, 5, 4));
  return 0;
}

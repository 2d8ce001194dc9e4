/* In the style of PolyBench: sizes and arrays by macros, and counters that all the nests of a kernel share. */
#include "harness.h"

#define SIZE 6
#define DATA_TYPE double
#define SCALAR_VAL(v) v
#define SELECT(fixed, given) given
#define BOUND SELECT(SIZE, n)
#define VECTOR(name) name[SELECT(SIZE, n) + 0]
#define MATRIX(name) name[SIZE + 0][SIZE + 0]

static int two_products(int n, DATA_TYPE alpha, DATA_TYPE beta, DATA_TYPE MATRIX(tmp), DATA_TYPE MATRIX(A),
                        DATA_TYPE MATRIX(B), DATA_TYPE MATRIX(D)) {
  int i, j, k;
#pragma scop
  for (i = 0; i < BOUND; i++) // raised: dgemm
    for (j = 0; j < BOUND; j++) {
      tmp[i][j] = SCALAR_VAL(0.0);
      for (k = 0; k < BOUND; ++k) tmp[i][j] += alpha * A[i][k] * B[k][j];
    }
  for (i = 0; i < BOUND; i++) // raised: dgemm
    for (j = 0; j < BOUND; j++) {
      D[i][j] *= beta;
      for (k = 0; k < BOUND; ++k) D[i][j] += tmp[i][k] * A[k][j];
    }
#pragma endscop
  return 0;
}

static int bicg(int n, DATA_TYPE MATRIX(A), DATA_TYPE VECTOR(s), DATA_TYPE VECTOR(q), DATA_TYPE VECTOR(p)) {
  int i, j;
  for (i = 0; i < BOUND; i++) s[i] = 0; // stays: no rule
  for (i = 0; i < BOUND; i++) {         // raised: dgemv, dgemv
    q[i] = SCALAR_VAL(0.0);
    for (j = 0; j < BOUND; j++) {
      s[j] = s[j] + p[i] * A[i][j];
      q[i] = q[i] + A[i][j] * p[j];
    }
  }
  return 0;
}

static int gemver(int n, DATA_TYPE alpha, DATA_TYPE MATRIX(A), DATA_TYPE VECTOR(u), DATA_TYPE VECTOR(v),
                  DATA_TYPE VECTOR(w)) {
  int i, j;
  for (i = 0; i < BOUND; i++) // raised: dger, dger
    for (j = 0; j < BOUND; j++) A[i][j] = A[i][j] + u[i] * v[j] + w[i] * u[j];
  for (i = 0; i < BOUND; i++) // raised: dgemv
    for (j = 0; j < BOUND; j++) u[i] = u[i] + alpha * A[j][i] * v[j];
  for (i = 0; i < BOUND; i++) u[i] = u[i] + w[i]; // raised: daxpy
  return 0;
}

static int gesummv(int n, DATA_TYPE alpha, DATA_TYPE beta, DATA_TYPE MATRIX(A), DATA_TYPE MATRIX(B),
                   DATA_TYPE VECTOR(tmp), DATA_TYPE VECTOR(u), DATA_TYPE VECTOR(v)) {
  int i, j;
  for (i = 0; i < BOUND; i++) { // raised: dgemv, dgemv
    tmp[i] = SCALAR_VAL(0.0);
    v[i] = SCALAR_VAL(0.0);
    for (j = 0; j < BOUND; j++) {
      tmp[i] = A[i][j] * u[j] + tmp[i];
      v[i] = B[i][j] * u[j] + v[i];
    }
    v[i] = alpha * tmp[i] + beta * v[i];
  }
  return 0;
}

static int syr2k(int n, DATA_TYPE alpha, DATA_TYPE MATRIX(C), DATA_TYPE MATRIX(A), DATA_TYPE MATRIX(B)) {
  int i, j, k;
  for (i = 0; i < BOUND; i++)   // stays: differ
    for (k = 0; k < BOUND; k++) // raised: dgemv, dgemv
      for (j = 0; j <= i; j++) C[i][j] += A[j][k] * alpha * B[i][k] + B[j][k] * alpha * A[i][k];
  return 0;
}

static int trmm(int n, DATA_TYPE alpha, DATA_TYPE MATRIX(A), DATA_TYPE MATRIX(B)) {
  int i, j, k;
  for (i = 0; i < BOUND; i++)
    for (j = 0; j < BOUND; j++) { // raised: dgemv
      for (k = i + 1; k < BOUND; k++) B[i][j] += A[k][i] * B[k][j];
      B[i][j] = alpha * B[i][j];
    }
  return 0;
}

static int doitgen(int n, DATA_TYPE A[SIZE][SIZE][SIZE], DATA_TYPE MATRIX(C), DATA_TYPE VECTOR(sum)) {
  int r, q, p, s;
  for (r = 0; r < BOUND; r++)
    for (q = 0; q < BOUND; q++) {
      for (p = 0; p < BOUND; p++) { // raised: dgemv
        sum[p] = SCALAR_VAL(0.0);
        for (s = 0; s < BOUND; s++) sum[p] += A[r][q][s] * C[s][p];
      }
      for (p = 0; p < BOUND; p++) A[r][q][p] = sum[p]; // raised: dcopy
    }
  return 0;
}

static int covariance(int n, DATA_TYPE count, DATA_TYPE MATRIX(data), DATA_TYPE MATRIX(cov)) {
  int i, j, k;
  for (i = 0; i < BOUND; i++) // raised: dsyrk
    for (j = i; j < BOUND; j++) {
      cov[i][j] = SCALAR_VAL(0.0);
      for (k = 0; k < BOUND; k++) cov[i][j] += data[k][i] * data[k][j];
      cov[i][j] /= count - SCALAR_VAL(1.0);
      cov[j][i] = cov[i][j];
    }
  return 0;
}

static int gram(int n, int ld, double *A, double *C) {
  int i, j, k;
  for (i = 0; i < BOUND; i++) // raised: dsyrk, dsyrk
    for (j = 0; j <= i; j++) {
      double sum = 0;
      for (k = 0; k < BOUND; k++) sum += A[i * n + k] * A[j * n + k];
      C[i * ld + j] = sum;
      C[j * ld + i] = sum;
    }
  return 0;
}

static int square_mirrored(int n, DATA_TYPE MATRIX(A), DATA_TYPE MATRIX(C)) {
  int i, j, k;
  for (i = 0; i < BOUND; i++) // stays: reads what another
    for (j = 0; j < BOUND; j++) { // raised: dgemv
      for (k = 0; k < BOUND; k++) C[i][j] += A[i][k] * A[k][j];
      C[j][i] = C[i][j];
    }
  return 0;
}

static int lu(int n, DATA_TYPE MATRIX(A)) {
  int i, j, k;
  for (i = 0; i < BOUND; i++) {
    for (j = 0; j < i; j++)
      for (k = 0; k < j; k++) A[i][j] -= A[i][k] * A[k][j]; // raised: ddot
    for (j = i; j < BOUND; j++) // raised: dgemv
      for (k = 0; k < i; k++) A[i][j] -= A[i][k] * A[k][j];
  }
  return 0;
}

static int trisolv(int n, DATA_TYPE MATRIX(L), DATA_TYPE VECTOR(u), DATA_TYPE VECTOR(v)) {
  int i, j;
  for (i = 0; i < BOUND; i++) {
    u[i] = v[i];
    for (j = 0; j < i; j++) u[i] -= L[i][j] * u[j]; // raised: ddot
    u[i] = u[i] / 2;
  }
  return 0;
}

int main(void) {
  void *A = a, *B = b, *C = c, *D = c + 100;
  CALLS(two_products(SIZE, 2, 3, C, A, B, D));
  CALLS(two_products(4, 2, 0, C, A, B, D));
  CALLS(bicg(SIZE, A, x, y, b));
  CALLS(gemver(SIZE, 2, A, x, y, b));
  CALLS(gesummv(SIZE, 2, 3, A, B, c, x, y));
  CALLS(syr2k(SIZE, 2, C, A, B));
  CALLS(trmm(SIZE, 2, A, B));
  CALLS(doitgen(4, A, C, x));
  CALLS(covariance(SIZE, 5, A, C));
  CALLS(gram(4, 5, a, c));
  LOOPS(gram(4, 2, a, c));
  LOOPS(square_mirrored(4, A, C));
  CALLS(lu(4, A));
  CALLS(trisolv(SIZE, A, x, y));
  return 0;
}

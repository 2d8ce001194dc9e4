#define M 5
#define N (M + 1)
#define K 4
#define BOUND(fixed, given) given
#define AT(m, i, j, ld) m[(i) * (ld) + (j)]
#include "harness.h"

enum { ROWS = 3 };
typedef struct { int rows, columns; float *cells; } matrix;
static double grid[ROWS][N], cube[2][ROWS][N];

int scaled_then_added(int m, int n, int k, double alpha, double beta, double C[M][N], double A[M][K], double B[K][N]) {
  int i, j, p;
#pragma scop
  for (i = 0; i < BOUND(M, m); i++) { // raised: dgemm
    for (j = 0; j < BOUND(N, n); j++) C[i][j] *= beta;
    for (p = 0; p < BOUND(K, k); p++)
      for (j = 0; j < BOUND(N, n); j++) C[i][j] += alpha * A[i][p] * B[p][j];
  }
#pragma endscop
  return i;
}

double summed_then_scaled(int m, int n, int k, double alpha, double beta, const double *A, int lda, const double *B,
                          int ldb, double *C, int ldc) {
  double sum = 7;
  for (int i = 0; i < m; i++) // raised: dgemm
    for (int j = 0; j < n; j++) {
      sum = 0;
      for (int p = 0; p < k; p++) sum += AT(A, i, p, lda) * AT(B, j, p, ldb);
      AT(C, i, j, ldc) = alpha * sum + beta * AT(C, i, j, ldc);
    }
  return sum;
}

int of_variable_length(int m, int n, int k, double A[k][m], double B[k][n], double C[m][n]) {
  n--; /* The rows keep their length. */
  for (int j = 0; j < n; j++) // raised: dgemm
    for (int i = 0; i < m; i++) {
      C[i][j] = 0;
      for (int p = 0; p < k; p++) C[i][j] += A[p][i] * B[p][j];
    }
  return 0;
}

int column_major(size_t n, const double *A, const double *B, double *C) {
  for (size_t j = 0; j < n; ++j) // raised: dgemm
    for (size_t i = 0; i < n; ++i) {
      double cij = C[i + j * n];
      for (size_t p = 0; p < n; ++p) cij -= A[p + i * n] * B[j + p * n];
      C[i + j * n] = cij;
    }
  return 0;
}

int of_structs(const matrix *A, const matrix *B, matrix *C) {
  for (int i = 0; i < A->rows; i++) { // raised: sgemm
    float *row = C->cells + i * C->columns;
    for (int p = 0; p < A->columns; p++) {
      const float held = A->cells[i * A->columns + p], *from = &B->cells[p * B->columns];
      for (int j = 0; j < B->columns; j++) row[j] += held * from[j];
    }
  }
  return 0;
}

int rows_by_pointers(int n, double **A, double **B, double **C) {
  for (int i = 0; i < n; i++)   // stays: through pointers
    for (int p = 0; p < n; p++) // stays: through pointers
      for (int j = 0; j < n; j++) C[i][j] += A[i][p] * B[p][j]; // raised: daxpy
  return 0;
}

int batched(int count, int n) {
  for (int t = 0; t < count; t++) // stays: no rule
    for (int i = 0; i < n; i++)   // raised: dgemm
      for (int j = 0; j < n; j++)
        for (int p = 0; p < n; p++) c[(t * n + i) * n + j] += a[(t * n + i) * n + p] * b[p * n + j];
  return 0;
}

int there_and_back(int m, int n, const double *A, const double *v, double *between, double *w) {
  int i, j;
  for (i = 0; i < m; i++) { // raised: dgemv, dgemv
    between[i] = 0.0;
    for (j = 0; j < n; j++) between[i] = between[i] + A[i * n + j] * v[j];
    for (j = 0; j < n; j++) w[j] = w[j] + A[i * n + j] * between[i];
  }
  return i;
}

int with_a_bias(int m, int n, const float *weights, const float *in, float *out) {
  for (int i = 0; i < m; i++) { // raised: sgemv
    float sum = fb[100 + i];
    for (int j = 0; j < n; j++) sum += *weights++ * in[j];
    out[i] = sum;
  }
  return (int)*weights;
}

double of_globals(int r) {
  for (int i = 0; i < ROWS; i++) // raised: dger, dger
    for (int j = 0; j < N; j++) grid[i][j] = grid[i][j] + x[i] * y[j] + a[i] * b[j];
  for (int i = 0; i < ROWS; i++) // raised: dger
    for (int j = 0; j < N; j++) cube[r][i][j] -= 2 * x[j] * y[i];
  for (int j = 0; j < N; j++) // raised: dgemv
    for (int i = 0; i < ROWS; i++) c[j] += cube[r][i][j] * x[i];
  return grid[2][3];
}

int lower(int n, int k, double alpha, double beta, double C[n][n], double A[n][k]) {
  int i, j, p;
  for (i = 0; i < n; i++) { // raised: dsyrk
    for (j = 0; j <= i; j++) C[i][j] *= beta;
    for (p = 0; p < k; p++)
      for (j = 0; j <= i; j++) C[i][j] += alpha * A[i][p] * A[j][p];
  }
  return i + 10 * j + 100 * p;
}

int upper(int n, int k) {
  int i, j;
  for (i = 0; i < n; i++) // raised: ssyrk
    for (j = i; j < n; j++) {
      float sum = 0;
      for (int p = 0; p < k; p++) sum += fa[p * n + i] * fa[p * n + j];
      fc[i * n + j] = sum;
    }
  return j;
}

int lower_by_columns(int n, int k) {
  for (int j = 0; j < n; j++) // raised: dsyrk
    for (int p = 0; p < k; p++)
      for (int i = j; i < n; i++) c[i * n + j] += a[i * k + p] * a[j * k + p];
  return 0;
}

int strictly_lower(int n) {
  for (int i = 0; i < n; i++)   // stays: no rule
    for (int j = 0; j < i; j++) // raised: dgemv
      for (int p = 0; p < n; p++) c[i * n + j] += a[i * n + p] * a[j * n + p];
  return 0;
}

int elimination(int n, double A[n][n]) {
  for (int p = 0; p < n; p++)       // stays: no rule
    for (int i = p + 1; i < n; i++) // stays: reads what another
      for (int j = p + 1; j < n; j++) A[i][j] -= A[i][p] * A[p][j]; // raised: daxpy
  return 0;
}

int in_place(int n) {
  for (int i = 0; i < n; i++) // stays: reads what another
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * y[j]; // raised: ddot
  return 0;
}

int convolution(int n, int m) {
  for (int i = 0; i < n; i++) // stays: does not hold
    for (int j = 0; j < m; j++) y[i] += x[i + j] * a[j]; // raised: ddot
  return 0;
}

int rectified(int n) {
  for (int i = 0; i < n; i++) { // raised: dgemv
    double sum = 0;
    for (int j = 0; j < n; j++) sum += a[i * n + j] * x[j];
    y[i] = sum > 0 ? sum : 0;
  }
  for (int i = 0; i < n; i++) { // stays: no rule
    double sum = 0;
    for (int j = 0; j < n; j++) sum += a[i * n + j] * x[j]; // raised: ddot
    y[i] = sum > y[i] ? sum : 0;
  }
  return 0;
}

int overwritten_if_zero(int n, double beta) {
  for (int i = 0; i < n; i++) // raised: dgemm
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int p = 0; p < n; p++) sum += a[i * n + p] * b[p * n + j];
      if (beta == 0) c[i * n + j] = 2 * sum;
      else c[i * n + j] = 2 * sum + beta * c[i * n + j];
    }
  return 0;
}

static int width = 4, calls;
static inline size_t at(int i, int j, int columns) { return (size_t)i * columns + j; }
static float cell(const matrix *m, int i, int j) { return m->cells[at(i, j, m->columns)]; }
static int by_width(int i) { return i * width; }
static int counted(int i) { return calls++, i; }
static int moved(int i) { return ++i; }
static int endless(int i) { return i ? endless(i - 1) : 0; }

int through_helpers(const matrix *A, const matrix *B, int width) {
  for (int i = 0; i < A->rows; i++) // raised: sgemm
    for (int j = 0; j < B->columns; j++)
      for (int p = 0; p < B->rows; p++) fc[at(i, j, B->columns)] += cell(A, i, p) * cell(B, p, j);
  for (int i = 0; i < width; i++) y[by_width(i)] *= 2; // stays: needs the variable `width`
  for (int i = 0; i < width; i++) y[counted(i)] *= 2;  // stays: comma
  for (int i = 0; i < width; i++) y[moved(i)] *= 2;    // stays: changes something
  for (int i = 0; i < width; i++) y[endless(i)] *= 2;  // stays: calls `endless`
  return calls;
}

int tiled(int n) {
  for (int first = 0; first < n; first += 2)
    for (int i = first; i < first + 2 && i < n; i++) // raised: dgemm
      for (int j = 0; j < n; j++)
        for (int p = 0; p < n; p++) c[i * n + j] += a[i * n + p] * b[p * n + j];
  return 0;
}

int tested_last(int m, int n) {
  int i = 0, j;
  do { // raised: dgemv
    j = 0;
    do y[i] += a[i * n + j] * x[j];
    while (++j < n);
  } while (++i != m);
  return i + 10 * j;
}

int tested_last_in_a_triangle(int n) {
  for (int i = 0; i < n; i++) { // stays: may run once
    int j = 0;
    do y[i] += a[i * n + j] * x[j]; // raised: ddot
    while (++j < i);
  }
  return 0;
}

int never_reset(int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) { // stays: no rule
    for (int j = 0; j < n; j++) sum += a[i * n + j] * x[j]; // raised: ddot
    y[i] = sum;
  }
  return 0;
}

int size_of_nothing(int last, const matrix *shape) {
  for (int i = 0; i <= last; i++) // raised: dgemv
    for (int j = 0; j < shape->columns; j++) y[i] += a[i * last + j] * x[j];
  return 0;
}

int with_an_optional_bias(int n, const double *bias) {
  for (int i = 0; i < n; i++) { // raised: dgemv
    double sum = bias != NULL ? bias[i] : 0;
    (void)0; /* `assert`, when it is off */
    for (int j = 0; j < n; j++) sum += a[i * n + j] * x[j];
    y[i] = sum;
    if (0 == bias) y[i] = -y[i];
  }
  return 0;
}

int main(void) {
  matrix A = {3, 4, fa}, B = {4, 5, fb}, C = {3, 5, fc};
  double *as[] = {a, a + 7, a + 3}, *bs[] = {b, b, b + 9}, *cs[] = {c + 9, c, c + 1};
  CALLS(scaled_then_added(M, N, K, 2, -3, (void *)c, (void *)a, (void *)b));
  CALLS((c[1] = NAN, scaled_then_added(3, 2, 2, 2, 0, (void *)c, (void *)a, (void *)b)));
  LOOPS((a[1] = NAN, scaled_then_added(3, 2, 2, 0, 1, (void *)c, (void *)a, (void *)b)));
  LOOPS(scaled_then_added(3, 2, 2, INFINITY, 1, (void *)c, (void *)a, (void *)b));
  LOOPS(scaled_then_added(3, 2, 0, 2, 3, (void *)c, (void *)a, (void *)b));
  LOOPS(scaled_then_added(3, 2, 2, 2, 3, (void *)c, (void *)(c + 4), (void *)b));
  CALLS(summed_then_scaled(3, 4, 5, 2, 3, a, 6, b, 5, c, 7));
  LOOPS(summed_then_scaled(3, 4, 5, 2, 3, a, 4, b, 5, c, 7));
  LOOPS(summed_then_scaled(3, 4, 5, 2, 3, a, 5, b, 0, c, 7));
  LOOPS(summed_then_scaled(3, 4, 5, 2, 3, a, 5, b, 5, c, 3));
  LOOPS(summed_then_scaled(3, 4, 5, 2, 3, a + 50, -5, b, 5, c, 4));
  LOOPS(summed_then_scaled(3, -1, 5, 2, 3, a, 5, b, 5, c, 4));
  CALLS((c[1] = NAN, of_variable_length(3, 5, 4, (void *)a, (void *)b, (void *)c)));
  CALLS(column_major(5, a, a, c));
  LOOPS(column_major(3, a, c, c));
  CALLS(of_structs(&A, &B, &C));
  LOOPS(of_structs(&A, &B, &B));
  CALLS(rows_by_pointers(3, as, bs, cs));
  CALLS(batched(3, 4));
  CALLS(there_and_back(4, 6, a, x, c, y));
  LOOPS(there_and_back(3, 3, a, x, c, x));
  CALLS(with_a_bias(4, 6, fa, fb, fc));
  CALLS(of_globals(1));
  CALLS(lower(5, 3, 2, 3, (void *)c, (void *)a));
  CALLS(upper(5, 3));
  CALLS(lower_by_columns(5, 3));
  CALLS(strictly_lower(5));
  CALLS(elimination(4, (void *)x));
  LOOPS(in_place(4));
  CALLS(convolution(6, 3));
  CALLS(rectified(5));
  CALLS((c[1] = NAN, overwritten_if_zero(4, 0)));
  CALLS((c[1] = NAN, overwritten_if_zero(4, 3)));
  CALLS(through_helpers(&A, &B, 3));
  CALLS(tiled(5));
  CALLS(tested_last(3, 4));
  LOOPS(tested_last(3, 0));
  CALLS(tested_last_in_a_triangle(4));
  CALLS(never_reset(5));
  CALLS(size_of_nothing(4, &A));
  LOOPS(size_of_nothing(-1, NULL));
  CALLS(with_an_optional_bias(4, b));
  CALLS(with_an_optional_bias(4, NULL));
  return 0;
}

/* For the rules of own.pat. */
#define SIDE 4
#include "harness.h"

static int numbers[20] = {3, 1, 4, 1, 5, 9, 2, 6};

int rectify(int n) {
  for (int k = 2; k <= n; ++k) x[k] = 0 > x[k] ? 0 : x[k]; // raised: relu
  for (int k = 0; k < n; ++k) if (a[k] <= 0) a[k] = 0;     // stays: no rule
  return 0;
}

long add_and_clear(int n) {
  long sum = 100;
  for (int *p = numbers; p < numbers + n; p++) sum += *p;  // raised: total
  for (int k = 0; k < n; k++) numbers[k + 1] = 0;          // raised: clear
  for (int k = 0; k < 2; k++) numbers[k + 9] = 1;          // stays: differ
  return sum + numbers[2];
}

double length(int n, const double *v) {
  double squares = 0.0;
  int i;
  for (i = 0; i < n; i++) squares += v[i] * v[i]; // raised: norm
  return sqrt(squares);
}

double length_and_squares(int n, const double *v) {
  double squares = 0, root;
  for (int i = 0; i < n; i++) squares += v[i] * v[i]; // stays: no rule
  root = sqrt(squares);
  return root + squares;
}

double peak(int n) {
  double best = x[0];
  for (int i = 1; i < n; i++) best = best < x[i] ? x[i] : best; // raised: greatest
  return 2 * best;
}

double exchange(int n, double *u, double *v) {
  double held;
  for (int i = 0; i < n; i++) held = u[i], u[i] = v[i], v[i] = held; // raised: swap
  held = 0;
  for (int i = 0; i < n; i++) held = a[i], a[i] = b[i], b[i] = held; // stays: needed afterwards
  return held;
}

int swap_by_own_temporary(int n, double *u, double *v) {
  for (int i = 0; i < n; i++) { // raised: swap
    double held = u[i];
    u[i] = v[i], v[i] = held;
  }
  return 0;
}

int running(int n) {
  for (int i = 0; i < n; i++) y[i + 3] = y[i + 2] + y[i + 3]; // raised: scan
  for (int i = 2; i < n; i++) x[i] += x[i - 2];               // stays: differ
  for (int i = 1; i < n; i++) a[i] += b[i - 1];               // stays: no rule
  for (int i = n - 1; i > 0; i--) c[i] += c[i - 1];           // stays: no rule
  return 0;
}

int square(int n) {
  for (int i = 0; i < n; i++) // raised: product
    for (int j = 0; j < n; j++) c[i * n + j] = 0;
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) c[i * n + j] += b[k * n + j] * a[i * n + k];
  return 0;
}

int fixed(double A[SIDE][SIDE], double B[SIDE][SIDE], double C[SIDE][SIDE]) {
  for (int i = 0; i < SIDE; i++) // raised: product
    for (int j = 0; j < SIDE; j++) {
      double s = 0;
      for (int k = 0; k < SIDE; k++) s += A[i][k] * B[k][j];
      C[i][j] = s;
    }
  return 0;
}

int stored(int n, int at) {
  float acc = 0;
  for (int i = 0; i < n; i++) acc += fa[i] * fb[i]; // raised: inner
  fb[at] = acc;
  return 0;
}

int main(void) {
  CALLS(rectify(9));
  CALLS(add_and_clear(5));
  LOOPS(add_and_clear(-5));
  CALLS((x[0] = 3, x[1] = 4, length(2, x)));
  LOOPS(length(0, x) + length_and_squares(1, x));
  CALLS(peak(9));
  LOOPS(peak(1) + peak(-1));
  CALLS(exchange(5, x, y));
  LOOPS(exchange(5, x, x + 1));
  CALLS(swap_by_own_temporary(5, x, y));
  CALLS(running(7));
  CALLS(square(4));
  LOOPS(square(2));
  CALLS(fixed((void *)a, (void *)b, (void *)c));
  CALLS(stored(6, 8));
  LOOPS(stored(6, 2));
  return 0;
}

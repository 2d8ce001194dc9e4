/* Rules of every kind. Each replacement announces itself, as the tests' stand-in for BLAS does. */
c {
  void relu(int n, double *v) { for (int i = 0; i < n; i++) if (v[i] < 0) v[i] = 0; }
} = {
  #include <stdio.h>
  void relu(int n, double *v) {
    puts("called");
    while (n--) { *v = *v < 0 ? 0 : *v; v++; }
  }
}

c {
  #include <stddef.h>
  void clear(size_t n, int *v) { for (size_t i = 0; i < n; i++) v[i] = 0; }
} = {
  #include <stdio.h>
  #include <string.h>
  void clear(size_t n, int *v) { puts("called"), memset(v, 0, n * sizeof(int)); }
}

c {
  long total(int n, const int *v) { long s = 0; for (int i = 0; i < n; i++) s += v[i]; return s; }
} = {
  #include <stdio.h>
  static long from(int n, const int *v) { return n ? *v + from(n - 1, v + 1) : 0; }
  long total(int n, const int *v) { puts("called"); return from(n, v); }
}

c {
  #include <math.h>
  double norm(int n, const double *v) {
    double s = 0;
    for (int i = 0; i < n; i++) s += v[i] * v[i];
    return sqrt(s);
  }
} = {
  #include <cblas.h>
  double norm(int n, const double *v) { return cblas_dnrm2(n, v, 1); }
}

c {
  double greatest(int n, const double *v) {
    double m = v[0];
    for (int i = 1; i < n; i++) if (v[i] > m) m = v[i];
    return m;
  }
} = {
  #include <stdio.h>
  double greatest(int n, const double *v) {
    double m = v[--n];
    puts("called");
    while (n--) if (v[n] > m) m = v[n];
    return m;
  }
}

c {
  void swap(int n, double *u, double *v) {
    for (int i = 0; i < n; i++) { double t = u[i]; u[i] = v[i]; v[i] = t; }
  }
} = {
  #include <cblas.h>
  void swap(int n, double *u, double *v) { cblas_dswap(n, u, 1, v, 1); }
}

c {
  void scan(int n, double *v) { for (int i = 1; i < n; i++) v[i] += v[i - 1]; }
} = {
  #include <stdio.h>
  void scan(int n, double *v) { double s = 0; puts("called"); for (; n--; v++) *v = s += *v; }
}

c {
  void product(int n, double A[n][n], double B[n][n], double C[n][n]) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        C[i][j] = 0;
        for (int k = 0; k < n; k++) C[i][j] += A[i][k] * B[k][j];
      }
  }
} when { n > 2 } = {
  #include <cblas.h>
  void product(int n, double A[n][n], double B[n][n], double C[n][n]) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, A[0], n, B[0], n, 0, C[0], n);
  }
}

c {
  void inner(int n, const float *u, const float *v, float *out) {
    float s = 0;
    for (int i = 0; i < n; i++) s += u[i] * v[i];
    *out = s;
  }
} = {
  #include <cblas.h>
  void inner(int n, const float *u, const float *v, float *out) { *out = cblas_sdot(n, u, 1, v, 1); }
}

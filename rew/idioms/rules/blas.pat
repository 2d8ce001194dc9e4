// The bundled rules: loops to calls of CBLAS.
//
// Matrices are row-major here. A column-major loop is the same loop with its counters exchanged, so it matches too.
// A factor of zero would let BLAS skip a NaN, and an infinite one cannot be taken out of a sum. BLAS refuses a
// leading dimension that is shorter than a row, and goes backwards from the far end with a negative increment.

// Double precision

c {
  void dscal(int n, double alpha, double *x, int incx) {
    for (int i = 0; i < n; i++) x[i * incx] *= alpha;
  }
} when { incx > 0 && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dscal(int n, double alpha, double *x, int incx) {
    cblas_dscal(n, alpha, x, incx);
  }
}

c {
  void dcopy(int n, const double *x, int incx, double *y, int incy) {
    for (int i = 0; i < n; i++) y[i * incy] = x[i * incx];
  }
} when { incx > 0 && incy > 0 } = {
  #include <cblas.h>
  void dcopy(int n, const double *x, int incx, double *y, int incy) {
    cblas_dcopy(n, x, incx, y, incy);
  }
}

c {
  void daxpy(int n, double alpha, const double *x, int incx, double *y, int incy) {
    for (int i = 0; i < n; i++) y[i * incy] += alpha * x[i * incx];
  }
} when { incx > 0 && incy > 0 && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void daxpy(int n, double alpha, const double *x, int incx, double *y, int incy) {
    cblas_daxpy(n, alpha, x, incx, y, incy);
  }
}

c {
  void ddot(int n, const double *x, int incx, const double *y, int incy, double *sum) {
    for (int i = 0; i < n; i++) *sum += x[i * incx] * y[i * incy];
  }
} when { incx > 0 && incy > 0 } = {
  #include <cblas.h>
  void ddot(int n, const double *x, int incx, const double *y, int incy, double *sum) {
    *sum += cblas_ddot(n, x, incx, y, incy);
  }
}

c {
  void ddot(int n, double alpha, const double *x, int incx, const double *y, int incy, double *sum) {
    for (int i = 0; i < n; i++) *sum += alpha * x[i * incx] * y[i * incy];
  }
} when { incx > 0 && incy > 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void ddot(int n, double alpha, const double *x, int incx, const double *y, int incy, double *sum) {
    *sum += alpha * cblas_ddot(n, x, incx, y, incy);
  }
}

c {
  void dgemv(int m, int n, double alpha, const double *a, int lda, const double *x, int incx, double *y, int incy) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) y[i * incy] += alpha * a[i * lda + j] * x[j * incx];
  }
} when { lda >= n && incx > 0 && incy > 0 && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dgemv(int m, int n, double alpha, const double *a, int lda, const double *x, int incx, double *y, int incy) {
    cblas_dgemv(CblasRowMajor, CblasNoTrans, m, n, alpha, a, lda, x, incx, 1, y, incy);
  }
}

c {
  void dgemv(int m, int n, double alpha, const double *a, int lda, const double *x, int incx, double *y, int incy) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) y[j * incy] += alpha * a[i * lda + j] * x[i * incx];
  }
} when { lda >= n && incx > 0 && incy > 0 && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dgemv(int m, int n, double alpha, const double *a, int lda, const double *x, int incx, double *y, int incy) {
    cblas_dgemv(CblasRowMajor, CblasTrans, m, n, alpha, a, lda, x, incx, 1, y, incy);
  }
}

c {
  void dger(int m, int n, double alpha, const double *x, int incx, const double *y, int incy, double *a, int lda) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) a[i * lda + j] += alpha * x[i * incx] * y[j * incy];
  }
} when { lda >= n && incx > 0 && incy > 0 && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dger(int m, int n, double alpha, const double *x, int incx, const double *y, int incy, double *a, int lda) {
    cblas_dger(CblasRowMajor, m, n, alpha, x, incx, y, incy, a, lda);
  }
}

c {
  void dgemm(int m, int n, int k, double alpha, const double *a, int lda,
             const double *b, int ldb, double *c, int ldc) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[i * lda + p] * b[p * ldb + j];
  }
} when { lda >= k && ldb >= n && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dgemm(int m, int n, int k, double alpha, const double *a, int lda,
             const double *b, int ldb, double *c, int ldc) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, alpha, a, lda, b, ldb, 1, c, ldc);
  }
}

c {
  void dgemm(int m, int n, int k, double alpha, const double *a, int lda,
             const double *b, int ldb, double *c, int ldc) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[i * lda + p] * b[j * ldb + p];
  }
} when { lda >= k && ldb >= k && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dgemm(int m, int n, int k, double alpha, const double *a, int lda,
             const double *b, int ldb, double *c, int ldc) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, alpha, a, lda, b, ldb, 1, c, ldc);
  }
}

c {
  void dgemm(int m, int n, int k, double alpha, const double *a, int lda,
             const double *b, int ldb, double *c, int ldc) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[p * lda + i] * b[p * ldb + j];
  }
} when { lda >= m && ldb >= n && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dgemm(int m, int n, int k, double alpha, const double *a, int lda,
             const double *b, int ldb, double *c, int ldc) {
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, m, n, k, alpha, a, lda, b, ldb, 1, c, ldc);
  }
}

c {
  void dgemm(int m, int n, int k, double alpha, const double *a, int lda,
             const double *b, int ldb, double *c, int ldc) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[p * lda + i] * b[j * ldb + p];
  }
} when { lda >= m && ldb >= k && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dgemm(int m, int n, int k, double alpha, const double *a, int lda,
             const double *b, int ldb, double *c, int ldc) {
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasTrans, m, n, k, alpha, a, lda, b, ldb, 1, c, ldc);
  }
}

c {
  void dsyrk(int n, int k, double alpha, const double *a, int lda, double *c, int ldc) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j <= i; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[i * lda + p] * a[j * lda + p];
  }
} when { lda >= k && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dsyrk(int n, int k, double alpha, const double *a, int lda, double *c, int ldc) {
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, k, alpha, a, lda, 1, c, ldc);
  }
}

c {
  void dsyrk(int n, int k, double alpha, const double *a, int lda, double *c, int ldc) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j <= i; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[p * lda + i] * a[p * lda + j];
  }
} when { lda >= n && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dsyrk(int n, int k, double alpha, const double *a, int lda, double *c, int ldc) {
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, n, k, alpha, a, lda, 1, c, ldc);
  }
}

c {
  void dsyrk(int n, int k, double alpha, const double *a, int lda, double *c, int ldc) {
    for (int i = 0; i < n; i++)
      for (int j = i; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[i * lda + p] * a[j * lda + p];
  }
} when { lda >= k && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dsyrk(int n, int k, double alpha, const double *a, int lda, double *c, int ldc) {
    cblas_dsyrk(CblasRowMajor, CblasUpper, CblasNoTrans, n, k, alpha, a, lda, 1, c, ldc);
  }
}

c {
  void dsyrk(int n, int k, double alpha, const double *a, int lda, double *c, int ldc) {
    for (int i = 0; i < n; i++)
      for (int j = i; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[p * lda + i] * a[p * lda + j];
  }
} when { lda >= n && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void dsyrk(int n, int k, double alpha, const double *a, int lda, double *c, int ldc) {
    cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, n, k, alpha, a, lda, 1, c, ldc);
  }
}

// Single precision

c {
  void sscal(int n, float alpha, float *x, int incx) {
    for (int i = 0; i < n; i++) x[i * incx] *= alpha;
  }
} when { incx > 0 && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void sscal(int n, float alpha, float *x, int incx) {
    cblas_sscal(n, alpha, x, incx);
  }
}

c {
  void scopy(int n, const float *x, int incx, float *y, int incy) {
    for (int i = 0; i < n; i++) y[i * incy] = x[i * incx];
  }
} when { incx > 0 && incy > 0 } = {
  #include <cblas.h>
  void scopy(int n, const float *x, int incx, float *y, int incy) {
    cblas_scopy(n, x, incx, y, incy);
  }
}

c {
  void saxpy(int n, float alpha, const float *x, int incx, float *y, int incy) {
    for (int i = 0; i < n; i++) y[i * incy] += alpha * x[i * incx];
  }
} when { incx > 0 && incy > 0 && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void saxpy(int n, float alpha, const float *x, int incx, float *y, int incy) {
    cblas_saxpy(n, alpha, x, incx, y, incy);
  }
}

c {
  void sdot(int n, const float *x, int incx, const float *y, int incy, float *sum) {
    for (int i = 0; i < n; i++) *sum += x[i * incx] * y[i * incy];
  }
} when { incx > 0 && incy > 0 } = {
  #include <cblas.h>
  void sdot(int n, const float *x, int incx, const float *y, int incy, float *sum) {
    *sum += cblas_sdot(n, x, incx, y, incy);
  }
}

c {
  void sdot(int n, float alpha, const float *x, int incx, const float *y, int incy, float *sum) {
    for (int i = 0; i < n; i++) *sum += alpha * x[i * incx] * y[i * incy];
  }
} when { incx > 0 && incy > 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void sdot(int n, float alpha, const float *x, int incx, const float *y, int incy, float *sum) {
    *sum += alpha * cblas_sdot(n, x, incx, y, incy);
  }
}

c {
  void sgemv(int m, int n, float alpha, const float *a, int lda, const float *x, int incx, float *y, int incy) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) y[i * incy] += alpha * a[i * lda + j] * x[j * incx];
  }
} when { lda >= n && incx > 0 && incy > 0 && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void sgemv(int m, int n, float alpha, const float *a, int lda, const float *x, int incx, float *y, int incy) {
    cblas_sgemv(CblasRowMajor, CblasNoTrans, m, n, alpha, a, lda, x, incx, 1, y, incy);
  }
}

c {
  void sgemv(int m, int n, float alpha, const float *a, int lda, const float *x, int incx, float *y, int incy) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) y[j * incy] += alpha * a[i * lda + j] * x[i * incx];
  }
} when { lda >= n && incx > 0 && incy > 0 && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void sgemv(int m, int n, float alpha, const float *a, int lda, const float *x, int incx, float *y, int incy) {
    cblas_sgemv(CblasRowMajor, CblasTrans, m, n, alpha, a, lda, x, incx, 1, y, incy);
  }
}

c {
  void sger(int m, int n, float alpha, const float *x, int incx, const float *y, int incy, float *a, int lda) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) a[i * lda + j] += alpha * x[i * incx] * y[j * incy];
  }
} when { lda >= n && incx > 0 && incy > 0 && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void sger(int m, int n, float alpha, const float *x, int incx, const float *y, int incy, float *a, int lda) {
    cblas_sger(CblasRowMajor, m, n, alpha, x, incx, y, incy, a, lda);
  }
}

c {
  void sgemm(int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb, float *c, int ldc) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[i * lda + p] * b[p * ldb + j];
  }
} when { lda >= k && ldb >= n && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void sgemm(int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb, float *c, int ldc) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, alpha, a, lda, b, ldb, 1, c, ldc);
  }
}

c {
  void sgemm(int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb, float *c, int ldc) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[i * lda + p] * b[j * ldb + p];
  }
} when { lda >= k && ldb >= k && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void sgemm(int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb, float *c, int ldc) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, alpha, a, lda, b, ldb, 1, c, ldc);
  }
}

c {
  void sgemm(int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb, float *c, int ldc) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[p * lda + i] * b[p * ldb + j];
  }
} when { lda >= m && ldb >= n && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void sgemm(int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb, float *c, int ldc) {
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, m, n, k, alpha, a, lda, b, ldb, 1, c, ldc);
  }
}

c {
  void sgemm(int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb, float *c, int ldc) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[p * lda + i] * b[j * ldb + p];
  }
} when { lda >= m && ldb >= k && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void sgemm(int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb, float *c, int ldc) {
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasTrans, m, n, k, alpha, a, lda, b, ldb, 1, c, ldc);
  }
}

c {
  void ssyrk(int n, int k, float alpha, const float *a, int lda, float *c, int ldc) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j <= i; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[i * lda + p] * a[j * lda + p];
  }
} when { lda >= k && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void ssyrk(int n, int k, float alpha, const float *a, int lda, float *c, int ldc) {
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, k, alpha, a, lda, 1, c, ldc);
  }
}

c {
  void ssyrk(int n, int k, float alpha, const float *a, int lda, float *c, int ldc) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j <= i; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[p * lda + i] * a[p * lda + j];
  }
} when { lda >= n && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void ssyrk(int n, int k, float alpha, const float *a, int lda, float *c, int ldc) {
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, n, k, alpha, a, lda, 1, c, ldc);
  }
}

c {
  void ssyrk(int n, int k, float alpha, const float *a, int lda, float *c, int ldc) {
    for (int i = 0; i < n; i++)
      for (int j = i; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[i * lda + p] * a[j * lda + p];
  }
} when { lda >= k && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void ssyrk(int n, int k, float alpha, const float *a, int lda, float *c, int ldc) {
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasNoTrans, n, k, alpha, a, lda, 1, c, ldc);
  }
}

c {
  void ssyrk(int n, int k, float alpha, const float *a, int lda, float *c, int ldc) {
    for (int i = 0; i < n; i++)
      for (int j = i; j < n; j++)
        for (int p = 0; p < k; p++) c[i * ldc + j] += alpha * a[p * lda + i] * a[p * lda + j];
  }
} when { lda >= n && ldc >= n && alpha != 0 && alpha * 0 == 0 } = {
  #include <cblas.h>
  void ssyrk(int n, int k, float alpha, const float *a, int lda, float *c, int ldc) {
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasTrans, n, k, alpha, a, lda, 1, c, ldc);
  }
}

/* CBLAS, but each call prints a line. */
#include_next <cblas.h>

int puts(const char *);

#define cblas_dscal(...) (puts("called"), cblas_dscal(__VA_ARGS__))
#define cblas_sscal(...) (puts("called"), cblas_sscal(__VA_ARGS__))
#define cblas_dcopy(...) (puts("called"), cblas_dcopy(__VA_ARGS__))
#define cblas_scopy(...) (puts("called"), cblas_scopy(__VA_ARGS__))
#define cblas_daxpy(...) (puts("called"), cblas_daxpy(__VA_ARGS__))
#define cblas_saxpy(...) (puts("called"), cblas_saxpy(__VA_ARGS__))
#define cblas_ddot(...) (puts("called"), cblas_ddot(__VA_ARGS__))
#define cblas_sdot(...) (puts("called"), cblas_sdot(__VA_ARGS__))
#define cblas_dgemv(...) (puts("called"), cblas_dgemv(__VA_ARGS__))
#define cblas_sgemv(...) (puts("called"), cblas_sgemv(__VA_ARGS__))
#define cblas_dger(...) (puts("called"), cblas_dger(__VA_ARGS__))
#define cblas_sger(...) (puts("called"), cblas_sger(__VA_ARGS__))
#define cblas_dgemm(...) (puts("called"), cblas_dgemm(__VA_ARGS__))
#define cblas_sgemm(...) (puts("called"), cblas_sgemm(__VA_ARGS__))
#define cblas_dsyrk(...) (puts("called"), cblas_dsyrk(__VA_ARGS__))
#define cblas_ssyrk(...) (puts("called"), cblas_ssyrk(__VA_ARGS__))
#define cblas_dnrm2(...) (puts("called"), cblas_dnrm2(__VA_ARGS__))
#define cblas_dswap(...) (puts("called"), cblas_dswap(__VA_ARGS__))

/* A compiled spec as a library for the extension. `spec.c` has its adapters, functions and reflection. */
#include "hooks.h"

#include "rew_runtime.h"

#include "spec.c"

static int dispatch(request *r) {
  if (!r->batched) return rew_invoke(r->batch, r->columns);
  if (r->trees) return rew_each(r->batch, r->columns, r->trees, r->count, (rew_status *)r->statuses);
  return rew_many(r->batch, r->columns, r->count, &r->done);
}

static int run(request *r) {
#ifdef _OPENMP
  if (r->serial) {
    int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    int status = dispatch(r);
    omp_set_num_threads(threads);
    return status;
  }
#endif
  return dispatch(r);
}

static const rew_fault *fault(void) { return &rew_last_fault; }

const module_services *rew_python_module(const extension_services *services);
const module_services *rew_python_module(const extension_services *services) {
  static const module_services own = {&rew_this_module, run, fault, rew_bound, rew_outside_calls};
  rew_extension = services;
  return &own;
}

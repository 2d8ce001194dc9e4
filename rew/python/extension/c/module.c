/* A compiled spec as a library for the extension. `spec.c` has its adapters, functions and reflection. */
#include "hooks.h"

#include "rew_runtime.h"

/* The callback may call this module again, which opens an account of its own. */
REW_INLINE rew_scalar call_hosted(void *callable, const char *kinds, int count, const rew_scalar *arguments) {
  rew_payer *payer = &rew_this_payer, waiting = *payer;
  rew_scalar result = rew_extension->call_python(callable, kinds, count, arguments);
  *payer = waiting;
  return result;
}
#define REW_CALL_HOSTED call_hosted

#include "spec.c"

static int dispatch(request *r) {
  if (!r->batched) return rew_invoke_for(r->batch, r->columns, r->session);
  if (r->trees) return rew_each(r->batch, r->columns, r->trees, r->count, (rew_status *)r->statuses);
  return rew_many(r->batch, r->columns, r->count, &r->done);
}

static void run(void *given) {
  request *r = given;
#ifdef _OPENMP
  if (r->serial) {
    int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    r->status = dispatch(r);
    omp_set_num_threads(threads);
    return;
  }
#endif
  r->status = dispatch(r);
}

static const rew_fault *fault(void) { return &rew_last_fault; }

const module_services *rew_python_module(const extension_services *services);
const module_services *rew_python_module(const extension_services *services) {
  static const module_services own = {&rew_this_module, run, fault, rew_bound, rew_outside_calls};
  rew_extension = services;
  return &own;
}

/* A compiled spec as a library for the core. `spec.c` is the compiler's output, and `adapters.c` has
   the functions through which it calls outside code. */
#include "bridge.h"

static const core_services *rew_core;

#define REW_REFLECT
#define REW_API REW_UNUSED static inline
#define REW_HOST (rew_core->session())
#define REW_STOPPED(cx) rew_core->stopped((cx)->host)
#define REW_POLL(cx) (REW_UNLIKELY((cx)->polls-- == 0) && rew_core->poll((cx)->host, &(cx)->polls))
#define REW_PLANES_KEPT(data, bytes) rew_core->keep(data, bytes)
#define REW_EXTERN(name) bound_extern_##name

#include "base/store.h"

#include "adapters.c"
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

const module_services *rew_python_module(const core_services *services);
const module_services *rew_python_module(const core_services *services) {
  static const module_services own = {&rew_this_module, run, fault, externs, adapters};
  rew_core = services;
  return &own;
}

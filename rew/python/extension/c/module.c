/* A compiled spec as a library for the extension. `spec.c` has its adapters, functions and reflection. */
#include "base/hooks.h"

#include "rew_runtime.h"

#define REW_CALL_HOSTED rew_extension->call_python
#define REW_CALL_THUNK rew_extension->call_thunk

#include "spec.c"

static int dispatch(request *r) {
  if (!r->batched) return rew_invoke_for(r->batch, r->columns, r->session);
  if (!r->trees) return rew_many(r->batch, r->columns, r->count, &r->done);
  rew_fault *faults = (rew_fault *)r->statuses - r->count; /* as calls/outcomes.py lays them out */
  return rew_each_detailed(r->batch, r->columns, r->trees, r->count, (rew_status *)r->statuses, faults);
}

#ifndef _OPENMP
#define omp_get_max_threads() 1
#define omp_set_num_threads(threads) ((void)(threads))
#define omp_in_parallel() false
#endif

static void go_serial(request *r) {
  r->threads = omp_get_max_threads();
  omp_set_num_threads(1);
}

static void run(void *given) {
  request *r = given;
  if (!r->serial) {
    r->status = dispatch(r);
    return;
  }
  go_serial(r);
  r->status = dispatch(r);
  omp_set_num_threads(r->threads);
}

/* Other calls find the thread as if this one were over, and may leave it in any state. */
static void pause_run(request *r, void (*work)(void *), void *frame) {
  rew_payer *payer = &rew_this_payer, paused = *payer;
  payer->team = NULL;
  if (r->serial) omp_set_num_threads(r->threads);
  rew_extension->on_own_stack(work, frame);
  if (r->serial) go_serial(r);
  *payer = paused;
}

static const rew_fault *fault(void) { return &rew_last_fault; }

const module_services *rew_python_module(const extension_services *services);
const module_services *rew_python_module(const extension_services *services) {
  static const module_services own = {&rew_this_module, run, pause_run, fault, rew_bound, rew_outside_calls};
  rew_extension = services;
  return &own;
}

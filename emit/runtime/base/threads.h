/* How many threads a parallel region may use. Every region in the runtime asks here first. */
#ifndef REW_THREADS_H
#define REW_THREADS_H

#include "system/workers.h"

#ifndef REW_MAX_THREADS
#define REW_MAX_THREADS 64
#endif

/* At most REW_MAX_THREADS. It is 1 inside a parallel region, without OpenMP, and in a forked child. */
REW_INLINE int rew_threads(void) {
#ifdef _OPENMP
  int threads = omp_in_parallel() ? 1 : omp_get_max_threads();
  if (threads == 1 || !rew_workers_allowed()) return 1;
  return threads < REW_MAX_THREADS ? threads : REW_MAX_THREADS;
#else
  return 1;
#endif
}

/* The same for work on `t`, which may be NULL. OpenMP allocates, so a tree that must not stays serial. */
REW_INLINE int rew_threads_for(const rew_tree *t) { return t && t->home != REW_ON_HEAP ? 1 : rew_threads(); }

/* The caller's number in its team. */
REW_INLINE int rew_thread(void) {
#ifdef _OPENMP
  return omp_get_thread_num();
#else
  return 0;
#endif
}

#endif

/* How many threads a parallel region may use. Every region in the runtime asks here first.

   libgomp's workers do not survive a fork, and a child that waits for them hangs. So a child stays
   serial, and the workers are dismissed before the fork, for the sake of modules that it loads later. */
#ifndef REW_THREADS_H
#define REW_THREADS_H

#include "base/memory.h"

#ifndef REW_MAX_THREADS
#define REW_MAX_THREADS 64
#endif

#ifdef _OPENMP
#include <omp.h>
#ifdef REW_POSIX
#include <pthread.h>
#endif
#endif

#ifdef _OPENMP
REW_STATE bool rew_forked;

#if defined(REW_POSIX) && !defined(REW_EXTERNAL_RUNTIME)
static void rew_before_fork(void) {
#if !defined(__clang__) && __GNUC__ >= 9
  if (omp_get_level() == 0) omp_pause_resource_all(omp_pause_soft);
#endif
}

static void rew_after_fork(void) { rew_forked = true; }

__attribute__((constructor)) static void rew_watch_forks(void) {
  pthread_atfork(rew_before_fork, NULL, rew_after_fork);
}
#endif
#endif

/* At most REW_MAX_THREADS. It is 1 inside a parallel region, without OpenMP, and in a forked child. */
REW_INLINE int rew_threads(void) {
#ifdef _OPENMP
  if (rew_forked || omp_in_parallel()) return 1;
  int threads = omp_get_max_threads();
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

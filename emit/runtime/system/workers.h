/* Keeps OpenMP's workers, which outlive a parallel region, from harming the program around the module.

   They do not survive a fork, and libgomp in the child would wait for them for ever. To dismiss them first
   would lose the program's threadprivate data, so the parent is left alone and the child stays serial.
   They do survive `dlclose`, so their library has to stay when the module goes. */
#ifndef REW_WORKERS_H
#define REW_WORKERS_H

#include "system/loaded.h"

#ifdef _OPENMP
#include <omp.h>
#ifdef REW_POSIX
#include <pthread.h>
#include <unistd.h>
#endif
#endif

/* Sleeps for a moment, so that a worker that waits does not hold a core. */
#if defined(_OPENMP) && defined(REW_WINDOWS)
extern REW_KERNEL32(void) Sleep(unsigned long);
REW_INLINE void rew_nap(void) { Sleep(1); }
#elif defined(_OPENMP) && defined(CLOCK_REALTIME)
REW_INLINE void rew_nap(void) {
  struct timespec moment = {0, 100000};
  nanosleep(&moment, NULL);
}
#else
REW_INLINE void rew_nap(void) {}
#endif

#if defined(_OPENMP) && defined(REW_POSIX)
REW_STATE bool rew_forked;
REW_STATE REW_THREAD_LOCAL bool rew_leads_workers;

#ifndef REW_EXTERNAL_RUNTIME
static pid_t rew_loading_process;

__attribute__((constructor)) static void rew_note_process(void) { rew_loading_process = getpid(); }

/* Linux also knows of a fork before the module was loaded: the ninth field has the flag PF_FORKNOEXEC. */
static bool rew_process_is_forked(void) {
  unsigned flags = 0;
#ifdef REW_LINUX
  char line[256];
  const char *after_name = strrchr(rew_text_of("/proc/self/stat", line, sizeof line), ')');
  if (after_name) sscanf(after_name, ") %*c %*d %*d %*d %*d %*d %u", &flags);
#endif
  return flags & 0x40 || getpid() != rew_loading_process;
}

/* The program's own regions must not wait for workers that it lost through us. LLVM's runtime starts anew. */
static void rew_after_fork(void) {
  rew_forked = true;
#ifndef __clang__
  if (rew_leads_workers) omp_set_num_threads(1);
#endif
}

static void rew_prepare_process(void) {
  if ((rew_forked = rew_process_is_forked())) return;
  rew_keep_loaded((uintptr_t)omp_in_parallel);
  pthread_atfork(NULL, NULL, rew_after_fork);
}
#endif

REW_COLD void rew_prepare_thread(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, rew_prepare_process);
  rew_leads_workers = !rew_forked;
}

/* Whether this thread may start workers. OpenMP must have been called, so that its fork handler runs first. */
REW_INLINE bool rew_workers_allowed(void) {
  if (REW_UNLIKELY(!rew_leads_workers)) rew_prepare_thread();
  return !rew_forked;
}
#else
REW_INLINE bool rew_workers_allowed(void) { return true; }
#endif

#endif

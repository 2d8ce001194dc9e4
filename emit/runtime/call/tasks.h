/* Independent recursive calls as OpenMP tasks.

   `cx->forks` is the number of levels of the recursion that may still fork: negative before the first
   fork of a call, and 0 where the rest is serial. A large tree does not always mean much work: a range
   query forks at every level and is done in a microsecond. So each site also remembers, for each thread,
   whether its last run was too brief to be worth a team. Results never depend on any of this. */
#ifndef REW_TASKS_H
#define REW_TASKS_H

#include "call/site.h"

#ifdef REW_TINY
#define REW_FORK_SLOTS 2
#define REW_FORK_SECONDS 0.0
#else
#define REW_FORK_SLOTS 4096 /* a subtree that spans fewer is never forked */
#define REW_FORK_SECONDS 100e-6
#endif

/* Beyond one task a thread, so that uneven subtrees even out. */
#define REW_FORK_LEVELS 5

#ifdef _OPENMP
#define REW_IDLE_THREADS(cx) REW_UNLIKELY((cx)->forks != 0)
#else
#define REW_IDLE_THREADS(cx) false
#endif

/* Evaluated as each task begins. Tests pause here, so that tiny tasks too meet on different threads. */
#ifndef REW_TASK_BEGINS
#define REW_TASK_BEGINS() (void)0
#endif

typedef struct rew_task {
  rew_status (*run)(rew_call *cx, void *frame);
  void *frame;
  bool wrote;
} rew_task;

REW_INLINE rew_status rew_run_in_turn(rew_call *cx, rew_task *tasks, int count) {
  int forks = cx->forks;
  rew_status status = REW_OK;
  cx->forks = 0;
  for (int i = 0; i < count && status == REW_OK; i++) status = tasks[i].run(cx, tasks[i].frame);
  cx->forks = forks;
  return status;
}

#ifdef _OPENMP
REW_INLINE void rew_run_task(const rew_call *parent, rew_task *tasks, int i, int forks, rew_first_fault *failed) {
  REW_TASK_BEGINS();
  rew_call cx;
  rew_call_branch(parent, &cx);
  cx.forks = forks;
  rew_status status = rew_located(&cx, tasks[i].run(&cx, tasks[i].frame));
  if (status != REW_OK) rew_keep_fault(failed, (size_t)i, status);
  tasks[i].wrote = cx.wrote;
}

/* The fault is that of the first task that has one, as if they had run in turn. */
REW_OUTLINE rew_status rew_run_together(rew_call *cx, rew_task *tasks, int count, int forks) {
  rew_first_fault failed;
  failed.at = SIZE_MAX;
  for (int i = 0; i < count; i++) {
    REW_OMP(task firstprivate(cx, tasks, i, forks) shared(failed))
    rew_run_task(cx, tasks, i, forks, &failed);
  }
  REW_OMP(taskwait)
  for (int i = 0; i < count; i++) cx->wrote |= tasks[i].wrote;
  return failed.at == SIZE_MAX ? REW_OK : rew_resume_fault(&failed);
}

/* The first fork of a call. */
typedef struct rew_forking {
  rew_call *cx;
  rew_task *tasks;
  int count, forks;
  rew_status status;
} rew_forking;

/* The caller's own thread makes the tasks, since the details of a fault must reach it. The others take theirs
   at the barrier. */
REW_OUTLINE void rew_share_tasks(void *frame) {
  rew_forking *first = (rew_forking *)frame;
  if (rew_thread() == 0) first->status = rew_run_together(first->cx, first->tasks, first->count, first->forks);
  REW_OMP(barrier)
}
#endif

/* `slots` is about how many the subtree spans, and `brief` is the site's memory. */
REW_OUTLINE rew_status rew_fork(rew_call *cx, rew_task *tasks, int count, uint64_t slots, bool *brief) {
#ifdef _OPENMP
  int levels = 0, threads;
  while (count >> ++levels > 1) {}
  if (slots >= REW_FORK_SLOTS && cx->forks > 0) {
    return rew_run_together(cx, tasks, count, cx->forks > levels ? cx->forks - levels : 0);
  }
  if (slots >= REW_FORK_SLOTS && (threads = rew_threads_for(cx->origin)) > 1) {
    rew_forking first = {cx, tasks, count, REW_FORK_LEVELS, REW_OK};
    for (int n = threads; n > 1; n /= 2) first.forks++;
    double start = omp_get_wtime();
    if (*brief) {
      first.status = rew_run_in_turn(cx, tasks, count);
    } else {
      rew_team(threads, rew_share_tasks, &first);
    }
    *brief = omp_get_wtime() - start < REW_FORK_SECONDS;
    return first.status;
  }
#endif
  (void)slots, (void)brief;
  return rew_run_in_turn(cx, tasks, count);
}

#endif

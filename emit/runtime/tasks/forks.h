/* Whether the calls of a fork run together or in turn. Results never depend on it.

   In a team, `cx->forks` is the number of levels of the recursion that may still fork. Outside one it is negative,
   and it is 0 wherever the rest is serial.

   A team is started for a fork whose argument is large. That does not always mean much work: a range query forks
   at every level and is done in a microsecond. So each site also remembers, for each thread, whether its last run
   was too brief to be worth a team.

   What a call will build cannot be told from its arguments. So such calls start in turn, and pass the next
   `cx->patience` forks without asking. If that runs out, each outermost fork that is left asks again as the
   recursion unwinds, and starts a team if the one before it took long. Those that still run in turn take one off
   `cx->forks` and have twice the patience, so that a loop does not become a deep recursion. */
#ifndef REW_FORKS_H
#define REW_FORKS_H

#include "tasks/tasks.h"

#ifdef REW_TINY
#define REW_FORK_SLOTS 2
#define REW_FORK_SECONDS 0.0
#define REW_FORK_PATIENCE 0
#else
#define REW_FORK_SLOTS 4096 /* an argument with fewer slots or elements is not large */
#define REW_FORK_SECONDS 100e-6
#define REW_FORK_PATIENCE 512
#endif

/* Beyond one task a thread, so that uneven subtrees even out. */
#define REW_FORK_LEVELS 5

#ifdef _OPENMP
#define REW_IDLE_THREADS(cx) ((cx)->forks != 0 && REW_UNLIKELY(--(cx)->patience < 0))
#else
#define REW_IDLE_THREADS(cx) false
#endif

/* `threads` is 1 if the calls run in turn, and else the size of the team, should one have to be started.
   `brief` is the site's memory, if this run is to be timed for it. */
typedef struct rew_fork_choice {
  int threads;
  double start;
  bool *brief;
} rew_fork_choice;

/* A tree on the caller's buffer is written on one thread, even if the call has its limits from another. */
REW_INLINE int rew_threads_for_tasks(const rew_call *cx, const rew_tasks *tasks) {
  for (int i = 0; i < tasks->tree_count; i++) {
    if (tasks->trees[i].written && rew_handle_at(&tasks->trees[i])->home != REW_ON_HEAP) return 1;
  }
  return rew_threads_for(cx->origin);
}

/* `size` is about how many slots or elements the argument has. */
REW_HOT rew_fork_choice rew_choose_fork(rew_call *cx, const rew_tasks *tasks, uint64_t size, bool *brief) {
  rew_fork_choice choice = {1, 0, NULL};
#ifdef _OPENMP
  bool large = size >= REW_FORK_SLOTS, unwinding = tasks->builds && cx->forks < -1;
  if (cx->forks > 0) {
    /* Only calls that may grow a tree are ready for leased planes to move. */
    if (tasks->builds || (large && !((rew_running *)cx->task)->lessee.count)) choice.threads = 2;
  } else if (large || unwinding) {
    int threads = rew_threads_for_tasks(cx, tasks);
    if (threads == 1) return cx->forks = 0, choice;
    choice.start = omp_get_wtime();
    choice.brief = large ? brief : NULL;
    bool slow = unwinding && cx->forked_at && choice.start - cx->forked_at >= REW_FORK_SECONDS;
    if (slow || (large && !*brief)) choice.threads = threads;
  }
#endif
  (void)cx, (void)tasks, (void)size, (void)brief;
  return choice;
}

#ifdef _OPENMP
REW_OUTLINE rew_status rew_fork_together(rew_call *cx, const rew_tasks *tasks, int threads) {
  int levels = 0;
  while (tasks->count >> ++levels > 1) {}
  if (cx->task) {
    int forks = cx->forks > levels ? cx->forks - levels : 0;
    return rew_run_together(((rew_running *)cx->task)->scheduler, cx, tasks, forks);
  }
  levels = REW_FORK_LEVELS;
  for (int n = threads; n > 1; n /= 2) levels++;
  return rew_run_on_team(cx, tasks, threads, levels);
}
#endif

REW_HOT rew_status rew_fork(rew_call *cx, const rew_tasks *tasks, rew_fork_choice choice) {
#ifdef _OPENMP
  int forks = cx->forks;
  rew_status status;
  if (choice.threads > 1) {
    status = rew_fork_together(cx, tasks, choice.threads);
  } else if (tasks->builds && forks < 0) {
    cx->forks--;
    cx->patience = (int64_t)REW_FORK_PATIENCE << (forks > -48 ? -forks : 48);
    cx->forked_at = 0;
    status = rew_run_in_turn(cx, tasks);
    if (cx->forks) cx->forks = forks;
  } else {
    cx->forks = 0;
    status = rew_run_in_turn(cx, tasks);
    cx->forks = forks;
  }
  if (choice.brief) *choice.brief = omp_get_wtime() - choice.start < REW_FORK_SECONDS;
  if (choice.start || forks == -1) cx->forked_at = choice.start;
  cx->patience = 0;
  return status;
#else
  return (void)choice, rew_run_in_turn(cx, tasks);
#endif
}

#endif

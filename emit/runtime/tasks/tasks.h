/* Independent calls as tasks, which the threads of a team share out.

   The thread that forks runs the tasks in their order, and idle threads take those that it has not reached. So
   the work that comes first in the order of evaluation never waits for later work, which might not end. A thread
   that waits for the tasks of its fork takes only tasks below them, for the same reason. Once a task has failed,
   the later ones are abandoned. */
#ifndef REW_TASKS_H
#define REW_TASKS_H

#include "call/site.h"
#include "tasks/leases.h"

/* Evaluated as each task begins. Tests pause here, so that tiny tasks too meet on different threads. */
#ifndef REW_TASK_BEGINS
#define REW_TASK_BEGINS() (void)0
#endif

typedef struct rew_task {
  rew_status (*run)(rew_call *cx, void *frame);
  void *frame;
} rew_task;

/* Where the frame of a task has the handle of a tree of planes. */
typedef struct rew_task_tree {
  int task;
  bool written;
  void *handle;
  bool leased; /* for the runtime to fill in */
} rew_task_tree;

/* One fork, as compiled code describes it. It `builds` if its calls may take or free nodes, or grow a tree. */
typedef struct rew_tasks {
  const rew_task *each;
  rew_task_tree *trees;
  int count, tree_count;
  bool builds;
} rew_tasks;

/* A fork whose tasks are being shared out. */
typedef struct rew_forked_tasks {
  const rew_tasks *tasks;
  const rew_call *cx;
  struct rew_forked_tasks *above; /* the fork whose task number `index` made this one, or NULL */
  struct rew_forked_tasks *next;  /* among those that have tasks to take */
  int index, forks, taken, unfinished;
  bool wrote;
  rew_first_fault failed;
} rew_forked_tasks;

typedef struct rew_scheduler {
  rew_lessor lessor;
  char apart[64];         /* every task keeps reading the alarm */
  size_t locked;
  rew_forked_tasks *open; /* the oldest first */
  bool done;
} rew_scheduler;

/* What `cx->task` points to. */
typedef struct rew_running {
  rew_scheduler *scheduler;
  rew_forked_tasks *fork;
  int index;
  rew_lessee lessee;
} rew_running;

REW_INLINE bool rew_abandoned(const rew_running *task) {
  int index = task->index;
  for (const rew_forked_tasks *fork = task->fork; fork; index = fork->index, fork = fork->above) {
    if (rew_failed_before(&fork->failed, (size_t)index)) return true;
  }
  return false;
}

REW_COLD bool rew_heed_alarm(rew_running *task) {
  if (rew_alarm(task->lessee.lessor) & REW_GROWING) rew_pause(&task->lessee), rew_resume(&task->lessee);
  return rew_abandoned(task);
}

/* Stands in each recursion that a task may never leave. It lets other tasks grow trees, and says whether to give up.
   The status that goes with that is never seen, since an earlier task has one. */
REW_HOT bool rew_heed(const rew_call *cx) {
  rew_running *task = (rew_running *)cx->task;
  return REW_UNLIKELY(task) && REW_UNLIKELY(rew_alarm(task->lessee.lessor)) && rew_heed_alarm(task);
}

REW_INLINE rew_status rew_run_in_turn(rew_call *cx, const rew_tasks *tasks) {
  for (int i = 0; i < tasks->count; i++) REW_TRY(tasks->each[i].run(cx, tasks->each[i].frame));
  return REW_OK;
}

REW_INLINE rew_tree *rew_handle_at(const rew_task_tree *at) {
  rew_tree *t;
  memcpy(&t, at->handle, sizeof t);
  return t;
}

#ifdef _OPENMP
/* Whether tasks need leases on a tree: it is one already, or several have it and it may grow. */
REW_INLINE bool rew_needs_leases(const rew_tasks *tasks, const rew_task_tree *at) {
  bool shared = false, written = false;
  for (const rew_task_tree *other = tasks->trees; other != tasks->trees + tasks->tree_count; other++) {
    if (rew_handle_at(other) != rew_handle_at(at)) continue;
    shared |= other->task != at->task;
    written |= other->written;
  }
  return (shared && written && tasks->builds) || rew_is_lease(rew_handle_at(at));
}

REW_OUTLINE void rew_run_task(rew_scheduler *scheduler, rew_forked_tasks *fork, int index) {
  REW_TASK_BEGINS();
  const rew_tasks *tasks = fork->tasks;
  rew_running task;
  task.scheduler = scheduler, task.fork = fork, task.index = index;
  task.lessee.lessor = &scheduler->lessor, task.lessee.count = 0;
  for (int i = 0; i < tasks->tree_count; i++) {
    const rew_task_tree *at = &tasks->trees[i];
    if (at->task != index || !at->leased) continue;
    rew_tree *lease = rew_lease_of(&task.lessee, rew_handle_at(at));
    memcpy(at->handle, &lease, sizeof lease);
  }
  rew_call cx;
  rew_call_branch(fork->cx, &cx);
  cx.forks = fork->forks;
  cx.task = &task;
  rew_resume(&task.lessee);
  rew_status status = rew_abandoned(&task) ? REW_BAD_INPUT : tasks->each[index].run(&cx, tasks->each[index].frame);
  rew_pause(&task.lessee);
  if (status != REW_OK) {
    rew_keep_fault(&fork->failed, (size_t)index, rew_located(&cx, status));
    rew_atomic_or(&scheduler->lessor.alarm, REW_FAILED, __ATOMIC_RELAXED);
  }
  if (cx.wrote) __atomic_store_n(&fork->wrote, true, __ATOMIC_RELAXED);
  rew_atomic_sub(&fork->unfinished, 1, __ATOMIC_RELEASE);
}

REW_INLINE bool rew_lies_below(const rew_forked_tasks *fork, const rew_forked_tasks *top) {
  while (fork && fork != top) fork = fork->above;
  return fork == top;
}

/* Runs the next task of the oldest fork at or below `top`, which may be NULL. False if there is none. */
REW_OUTLINE bool rew_run_next(rew_scheduler *scheduler, const rew_forked_tasks *top) {
  if (!__atomic_load_n(&scheduler->open, __ATOMIC_RELAXED)) return false;
  rew_lock(&scheduler->locked);
  rew_forked_tasks **at = &scheduler->open, *fork;
  while ((fork = *at) && !rew_lies_below(fork, top)) at = &fork->next;
  int index = fork ? fork->taken++ : 0;
  if (fork && fork->taken == fork->tasks->count) __atomic_store_n(at, fork->next, __ATOMIC_RELAXED);
  rew_unlock(&scheduler->locked);
  if (fork) rew_run_task(scheduler, fork, index);
  return fork != NULL;
}

/* Each task may fork `forks` levels more. The fault is that of the first that has one, as if they had run in turn. */
REW_OUTLINE rew_status rew_run_together(rew_scheduler *scheduler, rew_call *cx, const rew_tasks *tasks, int forks) {
  rew_running *parent = (rew_running *)cx->task;
  rew_call model = *cx;
  rew_forked_tasks fork, **at = &scheduler->open;
  fork.tasks = tasks, fork.cx = &model, fork.forks = forks;
  fork.above = parent ? parent->fork : NULL, fork.index = parent ? parent->index : 0;
  fork.next = NULL, fork.taken = 1, fork.unfinished = tasks->count;
  fork.wrote = false, fork.failed.at = SIZE_MAX;
  for (int i = 0; i < tasks->tree_count; i++) tasks->trees[i].leased = rew_needs_leases(tasks, &tasks->trees[i]);
  if (parent) rew_pause(&parent->lessee);
  rew_lock(&scheduler->locked);
  while (*at) at = &(*at)->next;
  __atomic_store_n(at, &fork, __ATOMIC_RELAXED);
  rew_unlock(&scheduler->locked);
  rew_run_task(scheduler, &fork, 0);
  for (unsigned turns = 0; __atomic_load_n(&fork.unfinished, __ATOMIC_ACQUIRE);) {
    if (rew_run_next(scheduler, &fork)) {
      turns = 0;
      continue;
    }
    (void)REW_POLL(cx); /* Only on the caller's thread does a host learn of Ctrl-C. The tasks will then ask it. */
    rew_wait(&turns);
  }
  if (parent) rew_resume(&parent->lessee);
  cx->wrote |= fork.wrote;
  return fork.failed.at == SIZE_MAX ? REW_OK : rew_resume_fault(&fork.failed);
}

/* The fork for which a team is started. */
typedef struct rew_first_fork {
  rew_scheduler scheduler;
  rew_call *cx;
  const rew_tasks *tasks;
  int forks;
  rew_status status;
} rew_first_fork;

/* It is made on the caller's own thread, since the details of a fault must reach that. */
REW_OUTLINE void rew_share_tasks(void *frame) {
  rew_first_fork *first = (rew_first_fork *)frame;
  rew_scheduler *scheduler = &first->scheduler;
  if (rew_thread() == 0) {
    first->status = rew_run_together(scheduler, first->cx, first->tasks, first->forks);
    __atomic_store_n(&scheduler->done, true, __ATOMIC_RELAXED);
  }
  for (unsigned turns = 0; !__atomic_load_n(&scheduler->done, __ATOMIC_RELAXED);) {
    if (rew_run_next(scheduler, NULL)) {
      turns = 0;
    } else {
      rew_wait(&turns);
    }
  }
}

/* A task may replace the whole tree that the call has its limits from, so the tasks get a copy of those. */
REW_OUTLINE rew_status rew_run_on_team(rew_call *cx, const rew_tasks *tasks, int threads, int forks) {
  const rew_tree *origin = cx->origin;
  rew_first_fork first;
  rew_tree limits;
  memset(&first, 0, sizeof first);
  memset(&limits, 0, sizeof limits);
  first.cx = cx, first.tasks = tasks, first.forks = forks;
  if (origin) {
    limits.limit = origin->limit, limits.step_limit = origin->step_limit;
    limits.memory_limit = origin->memory_limit, limits.stack = origin->stack;
    cx->origin = &limits;
  }
  rew_team(threads, rew_share_tasks, &first);
  cx->origin = origin;
  return first.status;
}
#endif

#endif

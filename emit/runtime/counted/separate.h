/* Readies a counted tree for tasks that rewrite its subtrees.

   Counts that are not published change without atomics, and a node with two owners might be reached by two tasks.
   So a walk, itself made of tasks, publishes each such node. It does not write those that have one owner. */
#ifndef REW_SEPARATE_H
#define REW_SEPARATE_H

#include "counted/counts.h"
#include "tasks/forks.h"

/* How deep the walk recurses. It publishes what lies below, which needs no stack. */
#ifdef REW_TINY
#define REW_SEPARATED_DEPTH 4
#else
#define REW_SEPARATED_DEPTH 64
#endif

/* Some links side by side. */
typedef struct rew_siblings {
  const rew_link *first;
  size_t count;
} rew_siblings;

/* The children of a node that has one owner. Any other is published, and the walk ends there. */
REW_HOT rew_siblings rew_separate_node(rew_link link) {
  rew_siblings below = {NULL, 0};
  if (!rew_is_node(link)) return below;
  if (rew_is_own(link)) {
    below.first = rew_child_link(link, 0), below.count = rew_child_count(link);
  } else if (rew_is_private(link)) {
    rew_publish(link);
  }
  return below;
}

REW_OUTLINE void rew_separate_serially(rew_siblings row, unsigned depth) {
  for (; row.count; row = rew_separate_node(*row.first)) {
    for (; row.count > 1; row.count--, row.first++) {
      if (!rew_is_node(*row.first)) continue;
      if (depth == REW_SEPARATED_DEPTH) rew_publish(*row.first);
      rew_separate_serially(rew_separate_node(*row.first), depth + 1);
    }
  }
}

#ifdef _OPENMP
REW_OUTLINE rew_status rew_separate_siblings(rew_call *cx, void *frame) {
  rew_siblings row = *(rew_siblings *)frame;
  while (row.count == 1) row = rew_separate_node(*row.first);
  if (!row.count || !cx->forks) return rew_separate_serially(row, 0), REW_OK;
  rew_siblings halves[2] = {{row.first, row.count / 2}, {row.first + row.count / 2, row.count - row.count / 2}};
  const rew_task each[2] = {{rew_separate_siblings, &halves[0]}, {rew_separate_siblings, &halves[1]}};
  rew_tasks both = {each, NULL, 2, 0, false};
  return rew_fork_together(cx, &both, rew_threads());
}
#endif

/* Comes before `tasks` run together. Within a task of the same recursion, the walk has been made already. */
REW_OUTLINE rew_status rew_publish_shared(rew_call *cx, const rew_tasks *tasks, rew_link link) {
#ifdef _OPENMP
  const rew_running *task = (const rew_running *)cx->task;
  rew_siblings top = {&link, 1};
  if (!task || task->fork->tasks->each->run != tasks->each->run) return rew_separate_siblings(cx, &top);
#endif
  return (void)cx, (void)tasks, (void)link, REW_OK;
}

#endif

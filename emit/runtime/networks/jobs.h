/* The tasks that a control program has created, and the order in which they may run.

   On one thread, the task that was created first of those that can run does, and the control program creates another
   only if none can. That order depends on positions alone, so it can be worked out ahead of the values. Each *job*
   therefore waits twice for the elements that it reads: until their writers are *planned*, when it is planned itself
   and gets the next number in that order; and until they are *delivered*, when it is ready.

   So a deadlock is found without any thread's waiting, and no more tasks are created than one thread would create,
   but for those that are planned ahead. */
#ifndef REW_JOBS_H
#define REW_JOBS_H

#include "networks/buffers.h"

enum { REW_PLANNED = 1, REW_DELIVERED = 2 };

/* The first position of each access follows it, and then its counters. */
typedef struct rew_task_job {
  REW_WIDE uint64_t number; /* in the order of creation, until it is planned */
  const rew_task_kind *kind;
  struct rew_task_job *next, *child; /* in a heap; or else `next` among those that wait at a token, or are free */
  struct rew_task_job *later;        /* the one that was planned after it */
  uint32_t access, element;     /* all that it reads before this has reached the stage that it waits for */
  bool holds_trees, finished;
} rew_task_job;

/* Jobs are taken from the system in batches, each of which is one of these and then so many jobs. */
typedef struct rew_job_batch {
  REW_WIDE struct rew_job_batch *earlier;
  size_t bytes;
} rew_job_batch;

typedef struct rew_jobs {
  const rew_network *network;
  rew_buffer *buffers;
  rew_task_job *heaps[2];        /* those that can be planned, and those that are ready */
  rew_task_job *oldest, *newest; /* of those that are planned, from the first that is not finished */
  rew_task_job *spare;
  rew_job_batch *batches;
  uint64_t created, planned;
  size_t holding; /* how many are planned and not started, and will be given trees */
} rew_jobs;

REW_HOT uint64_t *rew_job_words(rew_task_job *job) { return (uint64_t *)(void *)(job + 1); }

/* A pairing heap, with the least number on top. */
REW_HOT rew_task_job *rew_meld_jobs(rew_task_job *one, rew_task_job *other) {
  if (!one || !other) return one ? one : other;
  rew_task_job *top = one->number < other->number ? one : other, *below = top == one ? other : one;
  below->next = top->child;
  top->child = below;
  return top;
}

REW_HOT rew_task_job *rew_pop_job(rew_task_job **heap) {
  rew_task_job *top = *heap, *pairs = NULL, *rest = NULL;
  for (rew_task_job *one = top->child, *other, *after; one; one = after) {
    other = one->next;
    after = other ? other->next : NULL;
    one = rew_meld_jobs(one, other);
    one->next = pairs;
    pairs = one;
  }
  for (rew_task_job *after; pairs; pairs = after) {
    after = pairs->next;
    rest = rew_meld_jobs(rest, pairs);
  }
  *heap = rest;
  return top;
}

/* Leaves a job at the first element that it reads which has not reached the stage, or else in that stage's heap. */
REW_HOT void rew_await_stage(rew_jobs *jobs, rew_task_job *job, uint32_t stage) {
  for (; job->access < job->kind->reads; job->access++, job->element = 0) {
    const rew_access *access = &job->kind->accesses[job->access];
    for (; job->element < access->count; job->element++) {
      rew_token *token = rew_token_at(&jobs->buffers[access->stream], rew_job_words(job)[job->access] + job->element);
      if (token->stage >= stage) continue;
      job->next = token->waiting;
      token->waiting = job;
      return;
    }
  }
  job->access = 0;
  job->child = NULL;
  jobs->heaps[stage - 1] = rew_meld_jobs(jobs->heaps[stage - 1], job);
}

/* All that a job writes reaches the stage. */
REW_HOT void rew_reach_stage(rew_jobs *jobs, rew_task_job *job, uint32_t stage) {
  for (uint32_t n = job->kind->reads; n < job->kind->reads + job->kind->writes; n++) {
    const rew_access *access = &job->kind->accesses[n];
    const rew_buffer *buffer = &jobs->buffers[access->stream];
    for (uint32_t i = 0; i < access->count && buffer->stream->read; i++) {
      rew_token *token = rew_token_at(buffer, rew_job_words(job)[n] + i);
      rew_task_job *waiting = token->waiting;
      token->stage = stage, token->waiting = NULL;
      for (rew_task_job *after; waiting; waiting = after) {
        after = waiting->next;
        rew_await_stage(jobs, waiting, stage);
      }
    }
  }
}

REW_OUTLINE rew_status rew_stock_jobs(rew_call *cx, rew_jobs *jobs) {
  size_t each = sizeof(rew_task_job) + (jobs->network->accesses + jobs->network->counters) * sizeof(uint64_t);
  size_t count = jobs->created < 256 ? (size_t)jobs->created + 4 : 256, bytes = sizeof(rew_job_batch) + count * each;
  rew_job_batch *batch = (rew_job_batch *)rew_take_cleared(cx->origin, bytes);
  if (!batch) return REW_NO_MEMORY;
  batch->earlier = jobs->batches, batch->bytes = bytes;
  jobs->batches = batch;
  while (count--) {
    rew_task_job *job = (rew_task_job *)(void *)((char *)(batch + 1) + count * each);
    job->next = jobs->spare;
    jobs->spare = job;
  }
  return REW_OK;
}

/* Runs the control program up to its next task, and reserves that task's positions. */
REW_HOT rew_status rew_create_job(rew_call *cx, rew_jobs *jobs, rew_control *control, const void *arguments) {
  if (REW_UNLIKELY(!jobs->spare)) REW_TRY(rew_stock_jobs(cx, jobs));
  rew_task_job *job = jobs->spare;
  uint64_t *words = rew_job_words(job);
  REW_TRY(jobs->network->control(cx, control, arguments, words + jobs->network->accesses));
  if (control->task < 0) return REW_OK;
  const rew_task_kind *kind = job->kind = &jobs->network->tasks[control->task];
  jobs->spare = job->next;
  job->number = jobs->created++;
  job->later = NULL;
  job->holds_trees = job->finished = false;
  for (uint32_t n = 0; n < kind->reads + kind->writes; n++) {
    const rew_access *access = &kind->accesses[n];
    rew_buffer *buffer = &jobs->buffers[access->stream];
    job->holds_trees |= n < kind->reads && buffer->stream->links;
    rew_status status = n < kind->reads ? rew_reserve_read(cx, buffer, access, &words[n])
                                        : rew_reserve_write(cx, buffer, access, &words[n]);
    REW_TRY(rew_at(cx, kind->site, status));
  }
  rew_await_stage(jobs, job, REW_PLANNED);
  return REW_OK;
}

REW_HOT void rew_plan_job(rew_jobs *jobs) {
  rew_task_job *job = rew_pop_job(&jobs->heaps[0]);
  job->number = jobs->planned++;
  *(jobs->oldest ? &jobs->newest->later : &jobs->oldest) = job;
  jobs->newest = job;
  jobs->holding += job->holds_trees;
  rew_reach_stage(jobs, job, REW_PLANNED);
  rew_await_stage(jobs, job, REW_DELIVERED);
}

/* Takes the first job that is ready, and puts what it reads into a frame. */
REW_HOT rew_task_job *rew_start_job(rew_jobs *jobs, rew_word *links, char *data) {
  rew_task_job *job = rew_pop_job(&jobs->heaps[1]);
  jobs->holding -= job->holds_trees;
  for (uint32_t n = 0; n < job->kind->reads; n++) {
    const rew_access *access = &job->kind->accesses[n];
    rew_read_elements(&jobs->buffers[access->stream], access, rew_job_words(job)[n], links, data);
  }
  return job;
}

REW_HOT void rew_finish_job(rew_jobs *jobs, rew_task_job *job, rew_word *links, const char *data) {
  for (uint32_t n = job->kind->reads; n < job->kind->reads + job->kind->writes; n++) {
    const rew_access *access = &job->kind->accesses[n];
    rew_write_elements(&jobs->buffers[access->stream], access, rew_job_words(job)[n], links, data);
  }
  rew_reach_stage(jobs, job, REW_DELIVERED);
  job->finished = true;
  while ((job = jobs->oldest) && job->finished) {
    jobs->oldest = job->later;
    job->next = jobs->spare;
    jobs->spare = job;
  }
}

/* For when the control program has ended, and some jobs cannot be planned. */
REW_COLD rew_status rew_report_deadlock(rew_call *cx, const rew_jobs *jobs) {
  rew_task_job *first = NULL;
  for (const rew_buffer *buffer = jobs->buffers; buffer < jobs->buffers + jobs->network->stream_count; buffer++) {
    for (size_t i = 0; i < buffer->room; i++) {
      const rew_token *token = rew_token_at(buffer, i);
      for (rew_task_job *job = token->stage ? NULL : token->waiting; job; job = job->next) {
        if (!first || job->number < first->number) first = job;
      }
    }
  }
  if (!first) return REW_DEADLOCK;
  unsigned long long count = jobs->created - jobs->planned;
  rew_fail(REW_DEADLOCK, "%llu task%s can never run; %s waits for element %llu of `%s`", count, count > 1 ? "s" : "",
           count > 1 ? "the first" : "it", (unsigned long long)(rew_job_words(first)[first->access] + first->element),
           jobs->network->streams[first->kind->accesses[first->access].stream].name);
  return rew_raise(cx, first->kind->site, REW_DEADLOCK);
}

REW_OUTLINE void rew_close_jobs(rew_call *cx, rew_jobs *jobs) {
  for (uint32_t n = 0; n < jobs->network->stream_count; n++) rew_close_buffer(cx, &jobs->buffers[n]);
  for (rew_job_batch *batch; (batch = jobs->batches);) {
    jobs->batches = batch->earlier;
    rew_refund_block(cx->origin, batch, batch->bytes);
  }
}

#endif

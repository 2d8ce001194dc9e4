/* Runs a network's jobs on the threads of a team.

   Each thread takes the ready job with the least number, and plans more if there is none. So the job that one thread
   would run next never waits for later ones, which might not end. The fault is that of the least number. Once a job
   has failed, the later ones are abandoned. One lock guards all but the tasks' own work. */
#ifndef REW_DATAFLOW_H
#define REW_DATAFLOW_H

#include "networks/jobs.h"

/* How far the plan may be ahead of the first unfinished job, and how many jobs in it may wait with trees, for each
   thread. These bound what the streams hold beyond what they would on one thread. */
#ifdef REW_TINY
#define REW_JOBS_AHEAD 4
#define REW_JOBS_HOLDING 2
#else
#define REW_JOBS_AHEAD 2048
#define REW_JOBS_HOLDING 16
#endif

/* A task that takes less costs more to share than to run. A worker that has lost `REW_TASK_CREDIT` on such tasks
   leaves them to the caller's thread for a while. */
#ifdef REW_TINY
#define REW_TASK_SECONDS 0.0
#else
#define REW_TASK_SECONDS 0.5e-6
#endif
#define REW_TASK_CREDIT 8e-6

/* One thread's part. Its tasks find in `running` whether to give up, as those of a fork do. */
typedef struct rew_worker {
  REW_WIDE rew_task_job *job;
  rew_word *links;
  char *data;
  rew_forked_tasks fork;
  rew_running running;
} rew_worker;

typedef struct rew_dataflow {
  const rew_call *cx;
  const void *arguments;
  char *workers;
  size_t worker_bytes;
  int threads;
  rew_scheduler scheduler; /* for its alarm, which every task keeps reading */
  char apart[64];
  size_t locked;
  unsigned changes;   /* a thread that has nothing to do waits for this to move */
  uint64_t failed_at; /* the number of the first job that has failed, or more than any */
  rew_control *control;
  rew_jobs jobs;
  rew_first_fault failed;
} rew_dataflow;

REW_INLINE int rew_threads_for_network(const rew_call *cx, const rew_network *network) {
  return (network->light && REW_TASK_SECONDS > 0) || !cx->forks ? 1 : rew_threads_for(cx->origin);
}

REW_HOT rew_worker *rew_worker_at(const rew_dataflow *flow, int thread) {
  return (rew_worker *)(void *)(flow->workers + (size_t)thread * flow->worker_bytes);
}

/* The lock is held. */
REW_COLD void rew_fail_network(rew_dataflow *flow, rew_call *cx, uint64_t number, rew_status status) {
  rew_report(rew_located(cx, status));
  if (number >= flow->failed_at) return;
  flow->failed_at = number;
  flow->failed.fault = rew_last_fault;
  for (int thread = 0; thread < flow->threads; thread++) {
    rew_worker *worker = rew_worker_at(flow, thread);
    if (worker->job && worker->job->number >= number) __atomic_store_n(&worker->fork.failed.at, 0, __ATOMIC_RELAXED);
  }
  rew_atomic_or(&flow->scheduler.lessor.alarm, REW_FAILED, __ATOMIC_RELAXED);
}

REW_HOT bool rew_may_plan(const rew_dataflow *flow) {
  const rew_jobs *jobs = &flow->jobs;
  if (flow->failed_at != UINT64_MAX) return false;
  if (!jobs->heaps[0] && flow->control->task == REW_CONTROL_ENDS) return false;
  size_t threads = (size_t)flow->threads;
  return !jobs->oldest ||
         (jobs->planned - jobs->oldest->number < REW_JOBS_AHEAD * threads && jobs->holding < REW_JOBS_HOLDING * threads);
}

REW_HOT bool rew_has_ready_job(const rew_dataflow *flow) {
  return flow->jobs.heaps[1] && flow->jobs.heaps[1]->number < flow->failed_at;
}

/* Plans until a job is ready, but not for so long that others miss the lock. */
REW_HOT void rew_plan_jobs(rew_dataflow *flow, rew_call *cx) {
  rew_jobs *jobs = &flow->jobs;
  for (int steps = 0; steps < 64 && !jobs->heaps[1] && rew_may_plan(flow); steps++) {
    rew_status status = jobs->heaps[0] ? REW_OK : rew_create_job(cx, jobs, flow->control, flow->arguments);
    if (REW_UNLIKELY(status != REW_OK)) {
      rew_fail_network(flow, cx, jobs->planned, rew_at(cx, jobs->network->site, status));
    } else if (jobs->heaps[0]) {
      rew_plan_job(jobs);
    }
  }
}

/* Drops what is left in a frame of these accesses. */
REW_HOT void rew_clear_accesses(rew_call *cx, const rew_network *network, rew_worker *worker, const rew_access *access,
                                uint32_t count) {
  for (; count--; access++) {
    rew_drop_links(cx->cache, worker->links + access->link, (size_t)network->streams[access->stream].links * access->count);
  }
}

/* Each task may take all the steps that the call has left, and writes nothing of the caller's. */
REW_HOT rew_status rew_run_job(const rew_dataflow *flow, const rew_network *network, rew_call *cx, rew_worker *worker) {
  REW_TASK_BEGINS();
  const rew_task_kind *kind = worker->job->kind;
  uint64_t steps = cx->steps;
  bool wrote = cx->wrote;
  const uint64_t *counters = rew_job_words(worker->job) + network->accesses;
  rew_status status = kind->run(cx, flow->arguments, counters, worker->links, worker->data);
  cx->steps = steps, cx->wrote = wrote;
  if (network->links) {
    rew_clear_accesses(cx, network, worker, kind->accesses, kind->reads);
    for (const rew_access *write = kind->accesses + kind->reads, *end = write + kind->writes; write < end; write++) {
      bool wanted = network->streams[write->stream].read || write->stream < network->output_count;
      if (status != REW_OK || !wanted) rew_clear_accesses(cx, network, worker, write, 1);
    }
    if (flow->threads > 1) rew_separate_elements(network, kind, worker->links), rew_close_cache(cx->cache);
  }
  return status;
}

/* Weighs a task that has taken so long, and says whether the worker should rest. */
REW_INLINE bool rew_loses_by_sharing(double *credit, double seconds) {
  *credit += seconds - REW_TASK_SECONDS;
  if (*credit > 16 * REW_TASK_CREDIT) *credit = 16 * REW_TASK_CREDIT;
  if (*credit > -REW_TASK_CREDIT) return false;
  return *credit = 0, true;
}

REW_INLINE double rew_task_clock(int thread) {
#ifdef _OPENMP
  if (thread) return omp_get_wtime();
#endif
  return (void)thread, 0;
}

/* Runs jobs until none is left that matters. */
REW_OUTLINE void rew_work_on_network(rew_dataflow *flow, rew_call *cx, int thread) {
  rew_worker *worker = rew_worker_at(flow, thread);
  rew_jobs *jobs = &flow->jobs;
  const rew_network *network = jobs->network;
  bool shared = flow->threads > 1, rests = false;
  rew_status status = REW_OK;
  for (double credit = 0;;) {
    bool stopped = REW_POLL(cx) || (!shared && rew_heed(cx));
    if (shared) rew_lock(&flow->locked);
    rew_task_job *done = worker->job;
    if (done && REW_LIKELY(status == REW_OK)) rew_finish_job(jobs, done, worker->links, worker->data);
    if (REW_UNLIKELY(status != REW_OK)) rew_fail_network(flow, cx, done->number, status);
    if (REW_UNLIKELY(stopped)) rew_fail_network(flow, cx, 0, REW_BAD_INPUT);
    uint64_t planned = jobs->planned;
    if (!rests) rew_plan_jobs(flow, cx);
    worker->job = !rests && rew_has_ready_job(flow) ? rew_start_job(jobs, worker->links, worker->data) : NULL;
    __atomic_store_n(&worker->fork.failed.at, SIZE_MAX, __ATOMIC_RELAXED);
    bool idle = !worker->job && (rests || !rew_may_plan(flow));
    bool over = idle && !rew_may_plan(flow) && (!jobs->oldest || jobs->oldest->number >= flow->failed_at);
    unsigned seen = flow->changes + (done || over || planned != jobs->planned);
    __atomic_store_n(&flow->changes, seen, __ATOMIC_RELAXED);
    if (shared) rew_unlock(&flow->locked);

    if (over) return;
    status = REW_OK;
    if (worker->job) {
      double start = rew_task_clock(thread);
      status = rew_run_job(flow, network, cx, worker);
      rests = thread && rew_loses_by_sharing(&credit, rew_task_clock(thread) - start);
    } else if (rests) {
      unsigned turns = REW_WAKEFUL_TURNS;
      rew_wait(&turns);
      rests = false;
    } else if (idle) {
      for (unsigned turns = 0; turns < 2 * REW_WAKEFUL_TURNS && __atomic_load_n(&flow->changes, __ATOMIC_RELAXED) == seen;) rew_wait(&turns);
    }
  }
}

REW_OUTLINE void rew_share_network(void *frame) {
  rew_dataflow *flow = (rew_dataflow *)frame;
  rew_call cx;
  rew_call_branch(flow->cx, &cx);
  cx.forks = 0;
  cx.task = &rew_worker_at(flow, rew_thread())->running;
  cx.cache = rew_open_cache();
  rew_work_on_network(flow, &cx, rew_thread());
  rew_conclude_task(&cx, REW_OK);
}

/* Gives each of the `results` all that was written to its output, or else leaves them alone. */
REW_OUTLINE rew_status rew_run_network(rew_call *cx, const rew_network *network, rew_control *control,
                                       const void *arguments, rew_link *const *results, int threads) {
  size_t each = (sizeof(rew_worker) + network->links * sizeof(rew_word) + network->bytes + 127) / 64 * 64;
  size_t bytes = (size_t)threads * each + sizeof(rew_dataflow) + network->stream_count * sizeof(rew_buffer);
  char *memory = (char *)rew_take_cleared(cx->origin, bytes);
  if (!memory) return rew_raise(cx, network->site, REW_NO_MEMORY);
  rew_dataflow *flow = (rew_dataflow *)(void *)(memory + (size_t)threads * each);
  rew_jobs *jobs = &flow->jobs;
  flow->cx = cx, flow->arguments = arguments, flow->control = (rew_control *)memset(control, 0, sizeof *control);
  flow->workers = memory, flow->worker_bytes = each, flow->threads = threads;
  flow->failed_at = UINT64_MAX;
  jobs->network = network, jobs->buffers = (rew_buffer *)(void *)(flow + 1);
  for (uint32_t n = 0; n < network->stream_count; n++) {
    rew_open_buffer(&jobs->buffers[n], &network->streams[n], n < network->output_count);
  }
  for (int thread = 0; thread < threads; thread++) {
    rew_worker *worker = rew_worker_at(flow, thread);
    worker->links = (rew_word *)(void *)(worker + 1), worker->data = (char *)(worker->links + network->links);
    worker->running.scheduler = &flow->scheduler, worker->running.lessee.lessor = &flow->scheduler.lessor;
    worker->running.fork = &worker->fork, worker->running.index = 1;
  }

  if (threads > 1) {
    rew_team(threads, rew_share_network, flow);
  } else {
    rew_work_on_network(flow, cx, 0);
  }

  rew_status status = REW_OK;
  if (flow->failed_at != UINT64_MAX) {
    status = rew_resume_fault(&flow->failed);
  } else if (jobs->planned < jobs->created) {
    status = rew_report_deadlock(cx, jobs);
  }
  for (uint32_t n = 0; n < network->output_count && status == REW_OK; n++) {
    *results[n] = rew_detach(&jobs->buffers[n].result);
  }
  rew_close_jobs(cx, jobs);
  rew_refund_block(cx->origin, memory, bytes);
  return status;
}

#endif

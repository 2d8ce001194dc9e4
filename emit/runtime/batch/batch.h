/* Runs one function over many arguments (`_many`) or over many trees (`_each`), on as many threads as its
   effects allow. The fault that is reported is that of the first call to fail, however they were spread. */
#ifndef REW_BATCH_H
#define REW_BATCH_H

#include "batch/columns.h"
#include "call/operands.h"

/* Makes the calls `first` up to `end`, with `subject` in place of its column. It stops at a fault, and
   sets `done` to that call. batch/reflect.h says what the columns are. */
typedef rew_status rew_range(rew_call *cx, const rew_column *columns, rew_tree *subject, size_t first,
                             size_t end, size_t *done);

typedef struct rew_batch {
  rew_range *range;
  uint32_t columns;
  uint32_t subject;       /* the column of the tree rewritten, else of the first tree, or REW_NONE */
  bool writes, builds;    /* it rewrites a tree; it builds one, or an array with subtrees */
  bool outside;           /* it has outside effects */
  uint32_t others;        /* how many trees it is given besides the subject, */
  const uint32_t *other;  /* and their columns */
  bool writes_other;
  rew_status (*join)(const rew_call *cx, const rew_column *columns, size_t n, size_t kept); /* see rew_join; or NULL */
} rew_batch;

/* A host that makes only single calls defines this as false, and the loops for batches are not compiled. */
#ifndef REW_INTERLEAVES
#define REW_INTERLEAVES true
#endif

/* A batch starts on one thread, and is spread once it has run this long and as much again is left. */
#ifndef REW_BATCH_SECONDS
#ifdef REW_TINY
#define REW_BATCH_SECONDS 0.0
#else
#define REW_BATCH_SECONDS 20e-6
#endif
#endif

#define REW_BATCH_LONGEST_PIECE 4096

/* So many pieces for each thread are enough to end together, however slow the first calls were with cold caches. */
#define REW_BATCH_PIECES 128

/* A batch as pieces of work that may run in any order. */
typedef struct rew_job {
  const rew_batch *batch;
  const rew_column *columns;
  bool each;
  rew_tree *const *trees;  /* or NULL, if the subject's column has them */
  rew_status *statuses;    /* or NULL */
  rew_fault *faults;       /* or NULL; only those of the calls that fail are written */
  rew_first_fault failed;  /* by the number of its call */
} rew_job;

REW_INLINE rew_tree *rew_subject(const rew_job *job, size_t i) {
  if (job->batch->subject == REW_NONE) return NULL;
  return job->trees ? job->trees[i] : REW_ELEMENT(rew_tree, job->columns[job->batch->subject], i);
}

/* The calls of an `_each` share the default limit, but a tree with a limit of its own has its own account. */
REW_OUTLINE rew_status rew_job_call_apart(rew_call *cx, rew_job *job, size_t i) {
  size_t done;
  rew_payer *payer = &rew_this_payer, shared = *payer;
  payer->team = NULL;
  rew_account_open();
  rew_status status = job->batch->range(cx, job->columns, rew_subject(job, i), i, i + 1, &done);
  shared.solvent = payer->solvent;
  *payer = shared;
  return status;
}

REW_OUTLINE void rew_job_piece(rew_call *cx, rew_job *job, size_t first, size_t end) {
  size_t done = first;
  if (!job->each) {
    if (rew_failed_before(&job->failed, first)) return;
    rew_status status = REW_POLL(cx)
                            ? REW_BAD_INPUT
                            : job->batch->range(cx, job->columns, rew_subject(job, 0), first, end, &done);
    if (status != REW_OK) rew_keep_fault(&job->failed, done, status);
    return;
  }
  for (size_t i = first; i < end; i++) {
    rew_tree *t = rew_subject(job, i);
    rew_status status = REW_BAD_INPUT;
    if (!REW_POLL(cx)) {
      bool apart = t->memory_limit && t->home == REW_ON_HEAP;
      status = apart ? rew_job_call_apart(cx, job, i) : job->batch->range(cx, job->columns, t, i, i + 1, &done);
    }
    if (job->statuses) job->statuses[i] = status;
    if (REW_LIKELY(status == REW_OK)) continue;
    rew_keep_fault(&job->failed, i, status);
    if (job->faults) job->faults[i] = rew_last_fault;
  }
}

REW_INLINE double rew_seconds(void) {
#ifdef _OPENMP
  return omp_get_wtime();
#else
  return 0;
#endif
}

/* The calls from `first` up to `end` that are left for a team. */
typedef struct rew_job_rest {
  const rew_call *cx;
  rew_job *job;
  size_t first, end, piece;
} rew_job_rest;

REW_OUTLINE void rew_job_share(void *frame) {
  const rew_job_rest *rest = (const rew_job_rest *)frame;
  size_t end = rest->end, piece = rest->piece;
  rew_call own;
  rew_call_branch(rest->cx, &own);
  own.gatherer = rest->cx->gatherer;
  REW_OMP(for schedule(dynamic) nowait)
  for (size_t at = rest->first; at < end; at += piece) {
    rew_job_piece(&own, rest->job, at, end - at < piece ? end : at + piece);
  }
}

/* Fails every call of a batch that cannot start, or cannot keep its results. */
REW_COLD rew_status rew_refuse_job(rew_job *job, size_t n, rew_status status) {
  rew_report(status);
  job->failed.at = 0;
  for (size_t i = 0; i < n; i++) {
    if (job->statuses) job->statuses[i] = status;
    if (job->faults) job->faults[i] = rew_last_fault;
  }
  return status;
}

/* How long a call takes is not known, so pieces double in length until one is worth a thread's while. */
REW_OUTLINE rew_status rew_job_run(rew_job *job, size_t n, bool parallel) {
  rew_call cx;
  rew_call_open(&cx, REW_HOST);
  rew_call_begin(&cx, NULL);
  rew_account_open();
  cx.gatherer = job->each || job->batch->subject == REW_NONE ? cx.origin : rew_subject(job, 0);
  job->failed.at = n;
  int threads = parallel && n > 1 ? rew_threads_for(rew_subject(job, 0)) : 1;
  double start = threads > 1 ? rew_seconds() : 0;
  size_t first = 0, piece = threads > 1 ? 1 : REW_BATCH_LONGEST_PIECE;
  while (first < n && (job->each || job->failed.at == n)) {
    if (threads > 1 && first && n - first >= first && rew_seconds() - start >= REW_BATCH_SECONDS) break;
    size_t end = n - first < piece ? n : first + piece;
    rew_job_piece(&cx, job, first, end);
    first = end;
    piece = first < REW_BATCH_LONGEST_PIECE ? first : REW_BATCH_LONGEST_PIECE;
  }
  if (first < n && (job->each || job->failed.at == n)) {
    size_t share = (n - first) / (size_t)threads / REW_BATCH_PIECES;
    if (piece < share) piece = share < REW_BATCH_LONGEST_PIECE ? share : REW_BATCH_LONGEST_PIECE;
    rew_job_rest rest = {&cx, job, first, n, piece};
    rew_team(threads, rew_job_share, &rest);
  }
  size_t kept = job->each ? n : job->failed.at;
  rew_status joined = job->batch->join && n ? job->batch->join(&cx, job->columns, n, kept) : REW_OK;
  if (joined != REW_OK) {
    job->batch->join(&cx, job->columns, n, 0);
    return rew_refuse_job(job, n, joined);
  }
  return job->failed.at == n ? REW_OK : rew_report(rew_resume_fault(&job->failed));
}

REW_INLINE void rew_job_open(rew_job *job, const rew_batch *batch, const rew_column *columns) {
  job->batch = batch;
  job->columns = columns;
  job->each = false;
  job->trees = NULL;
  job->statuses = NULL;
  job->faults = NULL;
}

REW_INLINE rew_status rew_invoke_for(const rew_batch *batch, const rew_column *columns, void *host) {
  rew_call cx;
  size_t done;
  rew_call_open(&cx, host);
  rew_call_begin(&cx, NULL);
  rew_account_open();
  rew_tree *subject = batch->subject == REW_NONE ? NULL : (rew_tree *)columns[batch->subject].data;
  return rew_reported(batch->range(&cx, columns, subject, 0, 1, &done));
}

REW_INLINE rew_status rew_invoke(const rew_batch *batch, const rew_column *columns) {
  return rew_invoke_for(batch, columns, REW_HOST);
}

/* Stops at the first fault. `done`, unless NULL, gets the number of calls before it. */
REW_OUTLINE rew_status rew_many(const rew_batch *batch, const rew_column *columns, size_t n, size_t *done) {
  rew_job job;
  rew_job_open(&job, batch, columns);
  rew_status status = rew_job_run(&job, n, !batch->writes && !batch->builds && !batch->outside);
  if (done) *done = job.failed.at;
  return status;
}

REW_INLINE int rew_compare_addresses(const void *left, const void *right) {
  uintptr_t a = (uintptr_t) * (rew_tree *const *)left, b = (uintptr_t) * (rew_tree *const *)right;
  return (a > b) - (a < b);
}

REW_COLD rew_status rew_check_distinct(rew_tree *const *trees, size_t n) {
  rew_tree **sorted = (rew_tree **)rew_allocate(NULL, n * sizeof *sorted);
  if (!sorted) return REW_NO_MEMORY;
  rew_qsort(memcpy(sorted, trees, n * sizeof *sorted), n, sizeof *sorted, rew_compare_addresses);
  size_t i = 1;
  while (i < n && sorted[i] != sorted[i - 1]) i++;
  rew_deallocate(NULL, sorted);
  return i < n ? rew_fail(REW_BAD_INPUT, "the same tree is given twice") : REW_OK;
}

/* One of the rewritten trees that is also another argument, or NULL. */
REW_INLINE rew_tree *rew_find_subject(const rew_job *job, size_t n, const rew_column *column) {
  for (size_t i = 0; i < n; i++) {
    if (rew_subject(job, i) == column->data) return rew_subject(job, i);
  }
  return NULL;
}

/* Runs the job once every other argument from the `k`th on that it would rewrite has been copied. */
REW_OUTLINE rew_status rew_each_apart(rew_job *job, size_t n, uint32_t k) {
  const rew_batch *batch = job->batch;
  rew_tree *t = NULL, copy;
  while (batch->writes && k < batch->others &&
         !(t = rew_find_subject(job, n, &job->columns[batch->other[k]])))
    k++;
  if (!t || !t->store) return rew_job_run(job, n, !batch->outside);
  rew_column *columns = (rew_column *)rew_allocate(t, batch->columns * sizeof *columns);
  rew_status status = rew_copy_beside(t, &copy, t->store, t, REW_ROOT);
  rew_publish_at(t, REW_ROOT);
  if (status == REW_OK && columns) {
    job->columns = (rew_column *)memcpy(columns, job->columns, batch->columns * sizeof *columns);
    columns[batch->other[k]].data = &copy;
    status = rew_each_apart(job, n, k + 1);
  } else {
    status = rew_refuse_job(job, n, REW_NO_MEMORY);
  }
  rew_scratch_close(&copy);
  rew_deallocate(t, columns);
  return status;
}

/* Runs on every tree, and returns the first fault. If `trees` is NULL, the subject's column has them. */
REW_OUTLINE rew_status rew_each_detailed(const rew_batch *batch, const rew_column *columns, rew_tree *const *trees,
                                         size_t n, rew_status *statuses, rew_fault *faults) {
  rew_status status = REW_OK;
  if (batch->subject == REW_NONE || batch->builds || batch->writes_other) {
    status =
        rew_fail(REW_BAD_INPUT, "only a function that reads or rewrites one tree can run on each of many");
  } else if (trees && batch->writes && n > 1) {
    status = rew_check_distinct(trees, n);
  }
  rew_job job;
  rew_job_open(&job, batch, columns);
  job.each = true;
  job.trees = trees;
  job.statuses = statuses;
  job.faults = faults;
  return status == REW_OK ? rew_each_apart(&job, n, 0) : rew_refuse_job(&job, n, status);
}

REW_INLINE rew_status rew_each(const rew_batch *batch, const rew_column *columns, rew_tree *const *trees,
                               size_t n, rew_status *statuses) {
  return rew_each_detailed(batch, columns, trees, n, statuses, NULL);
}

#endif

/* A stretch of native work: the GIL is released, and the trees that it uses are claimed.

   A tree has one writer or many readers. A session takes all its claims or none, so two threads cannot
   deadlock over them. Python may run again inside a session, in a callback or a signal handler. If it
   raises, the exception stays set, the session is `stopped`, and the native code unwinds.

   That Python code may switch greenlets. Then sessions end in any order, and the thread's own stack holds
   another greenlet's frames meanwhile. So a session that lets Python run while it holds trees is on the heap. */
#ifndef REW_PYTHON_SESSION_H
#define REW_PYTHON_SESSION_H

#include "handles.h"
#include "scalars.h"
#include "stacks.h"

#include <pthread.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SIGNAL_INTERVAL (50 * MILLISECOND)
#define PATIENCE MILLISECOND                  /* before a waiting thread counts as starving */
#define NESTED_PATIENCE (10000 * MILLISECOND) /* a callback that waits holds trees, and might deadlock */
#define FIRST_POLLS 7                         /* a short call never looks at the clock */
#define MOST_POLLS 1023

typedef struct claim {
  const handle *handle;
  bool writes;
  rew_pos place;
  rew_tree shown; /* the tree as a module sees it, in a call */
} claim;

/* A counted node depends only on its constructor. So such a window is shown as a tree of its own, whose root is
   the link at its place, and the module need not know the types above it. */
static bool stands_alone(const claim *c, const rew_store *store) { return c->handle->parent && store->counted; }

/* Shows a claimed subtree to the module of `type`, in a store that keeps it in the same way. Gives its place. */
static rew_pos show(claim *c, const tree_type *type, const rew_store *store) {
  c->shown = c->handle->cell->tree;
  if (!stands_alone(c, store)) return present(&c->shown, c->handle, type, store), c->place;
  c->shown.root = *rew_link_address(c->place);
  c->shown.store = store;
  c->shown.type = type->index;
  return REW_ROOT;
}

/* A module publishes what one call leaves in several trees, but it does not see the rest of a window's tree, which
   may reach the same nodes. */
static void publish_windows(const claim *first, const claim *end) {
  size_t written = 0;
  for (const claim *c = first; c < end; c++) written += c->writes;
  for (const claim *c = first; written > 1 && c < end; c++) {
    if (c->writes && stands_alone(c, c->shown.store)) rew_publish_at(&c->shown, REW_ROOT);
  }
}

/* Takes back what a module has written to a tree that it was shown. */
static void take_back(const claim *c) {
  cell *home = c->handle->cell;
  if (!stands_alone(c, c->shown.store)) {
    home->tree = c->shown;
    present(&home->tree, c->handle, home->type, &home->type->store);
    return;
  }
  *rew_link_address(c->place) = c->shown.root;
  home->tree.partial = c->shown.partial;
  if (!c->shown.set) rew_repair(&home->tree);
}

/* What each thread has. */
typedef struct local {
  struct session *current; /* the one whose native code runs, if any does */
  struct session *hosts;   /* those that hold trees and have let Python run */
  stack_pool stacks;
  struct frame *frame; /* a spare one */
} local;

typedef struct session {
  claim *claims;
  size_t count;
  unsigned generation;
  PyThreadState *thread;
  local *local;
  struct session *before;       /* what was `current`, for a C function that has made this call */
  struct session *next, **link; /* among the hosts, if `link` is set */
  request *request;             /* of a call, once it runs */
  bool waits;                   /* for its claims */
  atomic_bool stopped;
  unsigned stride;          /* polls between two looks at the clock */
  int64_t looked, checked;  /* when the clock, and the signals, were last looked at */
} session;

static _Thread_local local this_thread;
static pthread_key_t thread_key; /* set once the thread has something to give back */
static unsigned generation; /* the forks between the first process and this one */
static PyObject *raise_fault, *wrong_type;

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static void doze(int64_t nanoseconds) { nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL); }

static void *current_session(void) { return this_thread.current; }

static void thread_ends(void *given) {
  local *own = given;
  while (own->stacks.spare) drop_spare(&own->stacks);
  free(own->frame);
  own->frame = NULL;
}

/* The frame of a parallel region lies on its leader's stack. If that is a deep one, so are those of the others. */
static void on_team_stack(void (*work)(void *), void *frame) {
  if (stack_around((uintptr_t)frame) && !stack_around(REW_STACK_POINTER())) {
    pthread_setspecific(thread_key, &this_thread);
    on_deep_stack(&this_thread.stacks, work, frame);
  } else {
    work(frame);
  }
}

static bool session_stopped(void *s) { return s && ((session *)s)->stopped; }

static void join_hosts(session *s) {
  if (s->link) return;
  s->link = &s->local->hosts;
  if ((s->next = *s->link)) s->next->link = &s->next;
  *s->link = s;
}

static void leave_hosts(session *s) {
  if ((*s->link = s->next)) s->next->link = s->link;
}

/* The one way from a session into Python. */
static void run_python(session *s, void (*work)(void *), void *frame) {
  if (!s->waits) join_hosts(s);
  if (s->request) {
    s->request->module->pause(s->request, work, frame);
  } else {
    work(frame);
  }
  s->local->current = s;
}

static void check_signals(void *given) {
  session *s = given;
  PyEval_RestoreThread(s->thread);
  s->stopped = PyErr_CheckSignals() != 0;
  PyEval_SaveThread();
}

/* Only the calling thread can run signal handlers; its workers just learn the outcome. */
static bool poll_session(void *host, unsigned *polls) {
  session *s = host;
  if (!s || s->local != &this_thread || s->stopped) {
    *polls = session_stopped(s) ? 0 : 16;
    return session_stopped(s);
  }
  if (!s->looked && !s->stride) {
    *polls = s->stride = FIRST_POLLS;
    return false;
  }
  int64_t time = now();
  s->stride = time - s->looked > MILLISECOND ? 0 : (2 * s->stride + 1) & MOST_POLLS;
  s->looked = time;
  if (!s->checked) s->checked = time;
  if (time - s->checked > SIGNAL_INTERVAL) {
    run_python(s, check_signals, s);
    s->checked = now();
  }
  *polls = s->stopped ? 0 : s->stride;
  return s->stopped;
}

typedef struct callback {
  session *session;
  PyObject *callable;
  const char *kinds;
  int count;
  const rew_scalar *arguments;
  rew_scalar result;
} callback;

static void call_back(void *given) {
  callback *c = given;
  session *s = c->session;
  PyEval_RestoreThread(s->thread);
  PyObject *tuple = from_scalars(c->arguments, c->kinds, (size_t)c->count);
  PyObject *returned = tuple ? PyObject_Call(c->callable, tuple, NULL) : NULL;
  if (!returned) {
    s->stopped = true;
  } else if (!to_scalar(returned, (rew_kind)c->kinds[c->count], &c->result)) {
    PyErr_Clear();
    PyErr_Format(wrong_type, "%R returned %R, which is not a value of type %s", c->callable, returned,
                 kind_names[(int)c->kinds[c->count]]);
    c->result = (rew_scalar){0};
    s->stopped = true;
  }
  Py_DecRef(returned);
  Py_DecRef(tuple);
  PyEval_SaveThread();
}

static rew_scalar call_python(void *callable, const char *kinds, int count, const rew_scalar *arguments) {
  session *s = this_thread.current;
  callback c = {s, callable, kinds, count, arguments, {0}};
  if (!s->stopped) run_python(s, call_back, &c);
  return c.result;
}

typedef struct thunk_call {
  thunk_caller *caller;
  void (*thunk)(void);
  const rew_scalar *arguments;
  rew_scalar result;
} thunk_call;

static void enter_thunk(void *given) {
  thunk_call *c = given;
  c->result = c->caller(c->thunk, c->arguments);
}

/* A thunk takes the GIL by itself, and never raises. */
static rew_scalar call_thunk(thunk_caller *caller, void (*thunk)(void), const rew_scalar *arguments) {
  session *s = this_thread.current;
  thunk_call c = {caller, thunk, arguments, {0}};
  if (!s->stopped) run_python(s, enter_thunk, &c);
  return c.result;
}

static bool try_claim(const claim *c) {
  atomic_int *state = &c->handle->cell->state;
  int seen = *state;
  while (c->writes ? seen == FREE : seen >= FREE) {
    if (atomic_compare_exchange_weak(state, &seen, c->writes ? WRITTEN : seen + 1)) return true;
  }
  return false;
}

static void release(const session *s, size_t count) {
  for (const claim *c = s->claims; c < s->claims + count; c++) {
    cell *held = c->handle->cell;
    if (c->writes) {
      held->version++;
      atomic_store_explicit(&held->state, FREE, memory_order_release);
    } else if (held->generation == s->generation) {
      held->state--;
    }
  }
}

/* The claim that could not be had, or NULL if all were. */
static const claim *try_claims(const session *s) {
  for (size_t i = 0; i < s->count; i++) {
    if (try_claim(&s->claims[i])) continue;
    release(s, i);
    return &s->claims[i];
  }
  return NULL;
}

static bool conflict(const claim *a, const claim *b) {
  return a->handle->cell == b->handle->cell && (a->writes || b->writes);
}

static bool obstructs(const session *s, const claim *wanted) {
  for (const claim *c = s->claims; c < s->claims + s->count; c++) {
    if (c != wanted && conflict(c, wanted)) return true;
  }
  return false;
}

/* Whether it is this very thread that stands in the way of a claim. */
static bool held_here(const session *s, const claim *wanted) {
  for (const session *host = s->local->hosts; host; host = host->next) {
    if (obstructs(host, wanted)) return true;
  }
  return obstructs(s, wanted);
}

static rew_status wait_for_claims(session *s) {
  int64_t start = now();
  cell *starved = NULL;
  rew_status status = REW_OK;
  unsigned polls;
  s->waits = true;
  for (const claim *c; status == REW_OK && (c = try_claims(s));) {
    int64_t waited = now() - start;
    if (c->handle->cell->state == TORN) {
      status = rew_fail(REW_BAD_INPUT, "another thread was changing this tree when the process forked");
    } else if (held_here(s, c) || (s->local->hosts && waited > NESTED_PATIENCE)) {
      status = rew_fail(REW_BAD_INPUT, "this tree is in use by a call that has not returned yet");
    } else if (poll_session(s, &polls)) {
      status = REW_BAD_INPUT;
    } else if (waited < PATIENCE) {
      sched_yield();
    } else {
      if (!starved) (starved = c->handle->cell)->starving++;
      doze(PATIENCE / 4);
    }
  }
  if (starved) starved->starving--;
  s->waits = false;
  return status;
}

/* The threads that held a tree at a fork do not exist in the child. */
static void outlive_fork(cell *c) {
  c->state = c->state < FREE ? TORN : FREE;
  c->starving = 0;
  c->generation = generation;
}

/* Ends a session, and raises what it failed with. `index` is the element of a batch, or -1. */
static bool leave_at(session *s, rew_status status, const rew_fault *fault, Py_ssize_t index) {
  release(s, s->count);
  if (s->link) leave_hosts(s);
  s->local->current = s->before;
  PyEval_RestoreThread(s->thread);
  if (s->stopped) return false;
  if (status == REW_OK) return true;
  Py_DecRef(PyObject_CallFunction(raise_fault, "syiyznnn", rew_status_text(status), fault->message,
                                  fault->error_number, fault->file, fault->function, (Py_ssize_t)fault->line,
                                  (Py_ssize_t)fault->column, index));
  return false;
}

/* The same, after work done by the extension's own copy of the runtime. */
static bool leave(session *s, rew_status status) {
  if (status != REW_OK && rew_last_fault.status != status) rew_fail(status, "%s", "");
  rew_fault fault;
  if (status != REW_OK) {
    fault = rew_last_fault;
    rew_last_fault.status = REW_OK;
  }
  return leave_at(s, status, status == REW_OK ? NULL : &fault, -1);
}

/* Starts a session and finds each claim's place. If this fails, the session is over and has raised. */
static bool enter(session *s, local *own, claim *claims, size_t count) {
  *s = (session){.claims = claims, .count = count, .generation = generation, .local = own, .before = own->current};
  bool give_way = false;
  for (size_t i = 0; i < count; i++) {
    cell *wanted = claims[i].handle->cell;
    if (wanted->generation != generation) outlive_fork(wanted);
    give_way |= wanted->starving > 0;
  }
  own->current = s;
  s->thread = PyEval_SaveThread();
  if (give_way) doze(PATIENCE);
  rew_status status = try_claims(s) ? wait_for_claims(s) : REW_OK;
  if (status != REW_OK) s->count = 0;
  for (size_t i = 0; i < s->count && status == REW_OK; i++) {
    status = locate(claims[i].handle, claims[i].writes, &claims[i].place);
  }
  return status == REW_OK || leave(s, status);
}

#endif

/* What the extension and a compiled module know of each other. They are separate libraries: the extension is
   built once, and a module holds only its own functions. */
#ifndef REW_PYTHON_BRIDGE_H
#define REW_PYTHON_BRIDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rew_module;
struct rew_batch;
struct rew_column;
struct rew_tree;
struct rew_fault;
struct rew_outside;
struct rew_bounds;
struct rew_heap;
union rew_scalar;

/* Calls a thunk, a C function that ctypes or cffi made of a Python one. Each signature has its own. */
typedef union rew_scalar thunk_caller(void (*thunk)(void), const union rew_scalar *arguments);

typedef struct extension_services {
  /* The session of the calling thread. */
  void *(*session)(void);
  /* Whether the session must end. Sets how many polls may pass before the next. */
  bool (*poll)(void *session, unsigned *polls);
  bool (*stopped)(void *session);
  /* Takes over planes that the runtime is about to free, if NumPy still looks at them. */
  bool (*keep)(char *data, size_t bytes);
  /* `kinds` has a rew_kind for each of the `count` arguments, and then for the result. */
  union rew_scalar (*call_python)(void *callable, const char *kinds, int count, const union rew_scalar *);
  union rew_scalar (*call_thunk)(thunk_caller *, void (*thunk)(void), const union rew_scalar *);
  /* Each calls `work`: on the stack that this thread has in a parallel region, or on the thread's own. */
  void (*on_team_stack)(void (*work)(void *), void *frame);
  void (*on_own_stack)(void (*work)(void *), void *frame);
  /* Whether `here` is on a deep stack. If so, this sets the bounds. */
  bool (*stack)(uintptr_t here, struct rew_bounds *);
  /* Of counted nodes. All modules use this one, so that what one has freed serves the next. */
  struct rew_heap *heap;
} extension_services;

/* A call, a `many` or an `each`. */
typedef struct request {
  const struct module_services *module;
  const struct rew_batch *batch;
  struct rew_column *columns;
  void *session;
  bool batched;
  bool serial;
  int threads; /* what OpenMP was set to, while a serial one runs */
  size_t count;
  struct rew_tree **trees; /* of an `each` */
  void *statuses;          /* of an `each`: a rew_status for each tree */
  size_t done;             /* of a `many`: where it stopped */
  int status;
} request;

typedef struct module_services {
  const struct rew_module *module;
  void (*run)(void *request);
  /* In the midst of `run`, calls `work`, which may run Python and so make other calls. */
  void (*pause)(request *, void (*work)(void *), void *frame);
  const struct rew_fault *(*fault)(void);
  struct rew_outside *externs; /* and then an empty one */
  /* For each signature of a function parameter, a C function that calls the rew_outside in its context. */
  void (*const *adapters)(void);
} module_services;

#endif

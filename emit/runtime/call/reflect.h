/* What a host needs to drive a module that it knows only at run time. It starts from `rew_this_module`. */
#ifndef REW_REFLECT_H
#define REW_REFLECT_H

#include "call/batch.h"

typedef struct rew_function {
  const char *name;
  uint32_t first, count; /* its parameters, among the schema's fields */
  uint32_t result;       /* the type as written, the rewritten trees included */
  uint32_t target;       /* the parameter that is rewritten, or REW_NONE */
  rew_batch batch;       /* for rew_invoke, rew_many and rew_each */
} rew_function;

typedef struct rew_module {
  const rew_schema *schema;
  const rew_store *const *stores; /* by type: NULL for all but trees */
  const rew_function *functions;
} rew_module;

/* Outside code that a host binds at run time: `native` if there is one, and else `hosted`, which is called
   through the host's REW_CALL_HOSTED(hosted, kinds, count, arguments). The last kind is the result's. With both
   set, it is a C function that runs the host's code, and is called through REW_CALL_THUNK. */
typedef struct rew_outside {
  void (*native)(void);
  void *hosted;
} rew_outside;

#endif

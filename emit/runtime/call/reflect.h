/* What a host needs to drive a module that it knows only at run time.

   A host defines REW_REFLECT, includes the module's source, and starts from `rew_this_module`. If it also
   defines REW_API as `static inline`, the public functions that it does not call are never compiled. */
#ifndef REW_REFLECT_H
#define REW_REFLECT_H

#include "call/batch.h"
#include "file/file.h"
#include "text/printer.h"
#include "text/reader.h"
#include "tree/table.h"

typedef struct rew_function {
  const char *name;
  uint32_t first, count; /* its parameters, among the schema's fields */
  uint32_t result;       /* the type as written, the rewritten trees included */
  uint32_t target;       /* the parameter that is rewritten, or REW_NONE */
  rew_batch batch;       /* for rew_invoke, rew_many and rew_each */
} rew_function;

typedef struct rew_module {
  const char *name;
  const rew_schema *schema;
  const rew_store *const *stores; /* by type: NULL for all but trees */
  uint32_t function_count;
  const rew_function *functions;
} rew_module;

#endif

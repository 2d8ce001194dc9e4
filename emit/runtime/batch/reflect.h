/* What a host needs to drive a module that it knows only at run time. It starts from `rew_this_module`.

   A call's columns are first the parts of its parameters, as rew/lang/flatten.py orders them. Then come the trees and
   arrays of the result in their order, less the trees that are rewritten, and last the result's scalars. An element
   or a record is laid out and aligned as rew/lang/records.py says.

     Part                              `data`                         `count`        Else
     a scalar                          its address
     a tree                            a rew_tree                     a rew_pos
     an array with subtrees            the same, whose root is a vector whatever the array's bound
     a function                        its context                                   `function`
     an argument that is
       an array of plain elements      the first, or NULL if none     how many       `offsets`, or NULL
       a matrix                        its rows, without gaps         how many rows  `width`
     an array inside a plain variant   its record
     a result that is
       an inline array                 its record                                    `ragged`, or NULL
       a vector of plain elements      a rew_link                                    `ragged`, or NULL

   An array inside a plain variant has a record even if its constructor is not the chosen one, and is never ragged.
   A plain result is left out if it has neither `data` nor `ragged`.

   The link of a vector starts as NULL, or as an earlier result, whose memory the call may use again. Afterwards
   the host owns what is there, which may be NULL, and in the end drops it. It may write the elements only if the
   vector is not `rew_is_shared`. */
#ifndef REW_REFLECT_H
#define REW_REFLECT_H

#include "batch/batch.h"

typedef struct rew_function {
  const char *name;
  uint32_t first, count; /* its parameters, among the schema's fields */
  uint32_t result;       /* the type as written, the rewritten trees included */
  uint32_t target;       /* the parameter that is rewritten, or REW_NONE */
  rew_batch batch;       /* for rew_invoke, rew_many and rew_each */
} rew_function;

typedef struct rew_module {
  const rew_schema *schema;
  const rew_store *const *stores; /* by type: NULL for all but trees, and vectors with subtrees that have handles */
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

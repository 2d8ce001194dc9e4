/* What the runtime takes from the C library besides <string.h> and <math.h>. A freestanding build has stand-ins:
   its heap is always full, and nothing sets `errno`. */
#ifndef REW_LIBC_H
#define REW_LIBC_H

#include "base/fault.h"

REW_COLD rew_status rew_refuse_heap(void) {
  return rew_fail(REW_NO_MEMORY, "this needs the heap, and REW_FREESTANDING has none");
}

#ifdef REW_FREESTANDING
#define REW_HOSTED false
#define rew_malloc(bytes) ((void)(bytes), rew_refuse_heap(), (void *)NULL)
#define rew_calloc(bytes) rew_malloc(bytes)
#define rew_realloc(block, bytes) rew_malloc(bytes)
#define rew_aligned_alloc(alignment, bytes) rew_malloc(bytes)
#define rew_free(block) ((void)(block))
#define rew_qsort(items, count, bytes, compare) ((void)(items))
#define rew_clear_errno() ((void)0)
#define rew_errno() 0
#define rew_strerror(number) ""
#else
#include <errno.h>
#include <stdlib.h>
#define REW_HOSTED true
#define rew_malloc(bytes) malloc(bytes)
#define rew_calloc(bytes) calloc(bytes, 1)
#define rew_realloc(block, bytes) realloc(block, bytes)
#define rew_aligned_alloc(alignment, bytes) aligned_alloc(alignment, bytes)
#define rew_free(block) free(block)
#define rew_qsort(items, count, bytes, compare) qsort(items, count, bytes, compare)
#define rew_clear_errno() (errno = 0)
#define rew_errno() errno
#define rew_strerror(number) strerror(number)
#endif

#endif

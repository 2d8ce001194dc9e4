/* Whatever includes this, at any remove, is left out of a freestanding build. */
#ifndef REW_HOSTED_H
#define REW_HOSTED_H

#include "system/libc.h"

REW_INLINE bool rew_write_file(void *file, const char *bytes, size_t count) {
  return fwrite(bytes, 1, count, (FILE *)file) == count;
}

#endif

/* Keeps a shared object in memory past `dlclose`, for the sake of what still points into it. */
#ifndef REW_LOADED_H
#define REW_LOADED_H

#include "base/memory.h"

#if defined(REW_POSIX) && defined(__ELF__) && defined(__PIC__) && !defined(__PIE__)
#include <dlfcn.h>

/* Only _GNU_SOURCE declares dladdr. Both are weak, since a program that lacks libdl unloads nothing. */
struct rew_origin {
  const char *file, *rest[3];
};
static int rew_dladdr(const void *, struct rew_origin *) __attribute__((weakref("dladdr")));
static void *rew_dlopen(const char *, int) __attribute__((weakref("dlopen")));

REW_INLINE void rew_keep_loaded(uintptr_t address) {
  struct rew_origin origin;
  if (rew_dladdr && rew_dladdr((const void *)address, &origin)) {
    rew_dlopen(origin.file, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}
#else
REW_INLINE void rew_keep_loaded(uintptr_t address) { (void)address; }
#endif

/* For a module whose constant nodes may end in any tree. */
#define REW_STAY_LOADED(name) \
  __attribute__((constructor)) static void name(void) { rew_keep_loaded((uintptr_t)name); }

#endif

/* Keeps a shared object in memory past `dlclose` or `FreeLibrary`, for the sake of what still points into it. */
#ifndef REW_LOADED_H
#define REW_LOADED_H

#include "base/node.h"
#include "system/machine.h"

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
#elif defined(REW_WINDOWS)
struct HINSTANCE__;
extern REW_KERNEL32(int) GetModuleHandleExW(unsigned long, const wchar_t *, struct HINSTANCE__ **);

REW_INLINE void rew_keep_loaded(uintptr_t address) {
  enum { PINNED = 1, BY_ADDRESS = 4 };
  struct HINSTANCE__ *module;
  GetModuleHandleExW(PINNED | BY_ADDRESS, (const wchar_t *)address, &module);
}
#elif defined(REW_WASI)
/* Nothing is unloaded, but constants would lie at addresses so low that links to them are tags. The linker puts
   all read-only data first, so to align one moves the rest up. */
REW_INLINE void rew_keep_loaded(uintptr_t address) {
  static const char raised __attribute__((aligned(REW_HOLE + 1))) = 1;
  __asm__ volatile("" : : "r"(&raised), "r"(address));
}
#else
REW_INLINE void rew_keep_loaded(uintptr_t address) { (void)address; }
#endif

/* For a module whose constant nodes may end in any tree. */
#ifdef REW_FREESTANDING
#define REW_STAY_LOADED(name)
#else
#define REW_STAY_LOADED(name) \
  __attribute__((constructor)) static void name(void) { rew_keep_loaded((uintptr_t)name); }
#endif

#endif

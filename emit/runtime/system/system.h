/* Which system the code is for. All that differs between systems is in this folder, or asks by these names.

   No header of Windows is included, since <windows.h> would turn a spec's names into macros. The few functions that
   are needed are declared as it declares them, so a program may still include it. */
#ifndef REW_SYSTEM_H
#define REW_SYSTEM_H

#include "base/compiler.h"

#if defined(REW_FREESTANDING)
#ifdef _OPENMP
#error "REW_FREESTANDING has no threads; compile without -fopenmp"
#endif
#elif defined(_WIN32)
#define REW_WINDOWS 1
#elif defined(__wasm__)
#define REW_WASI 1
#elif defined(__unix__) || defined(__APPLE__)
#define REW_POSIX 1
#ifdef __linux__
#define REW_LINUX 1
#endif
#endif

#ifdef __cplusplus
#define REW_C_LINKAGE "C"
#else
#define REW_C_LINKAGE
#endif

/* As in `extern REW_KERNEL32(int) SwitchToThread(void);`. */
#define REW_KERNEL32(result) REW_C_LINKAGE __attribute__((dllimport)) result __attribute__((stdcall))

/* The type that Windows calls SIZE_T. */
#ifdef _WIN64
#define REW_SIZE_T unsigned long long
#else
#define REW_SIZE_T unsigned long
#endif

#if defined(REW_FREESTANDING)
#define REW_THREAD_LOCAL
#elif defined(__cplusplus)
#define REW_THREAD_LOCAL thread_local
#else
#define REW_THREAD_LOCAL _Thread_local
#endif

#endif

/* What stands above the runtime, in the harness and in the copy that harnesses share: it counts allocations, and fails them. */
#define _GNU_SOURCE
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifndef __wasm__
#include <pthread.h>
#endif
#ifdef __unix__
#include <sys/mman.h>
#endif

#ifdef __wasm__
#define SHARED /* It has no common symbols, and its harness is one file. */
#else
#define SHARED __attribute__((common))
#endif
long blocks SHARED;    /* that the module holds, where each mapped byte is one */
long countdown SHARED; /* allocations until one fails */

static inline void *tallied(void *block, long amount) {
  if (block && block != (void *)-1) __atomic_add_fetch(&blocks, amount, __ATOMIC_RELAXED);
  return block;
}

#define malloc(...) tallied(malloc(__VA_ARGS__), 1)
#define aligned_alloc(...) tallied(aligned_alloc(__VA_ARGS__), 1)
#define calloc(...) tallied(calloc(__VA_ARGS__), 1)
#define mmap(at, bytes, ...) tallied(mmap(at, bytes, __VA_ARGS__), (long)(bytes))
#define realloc(block, bytes) tallied(realloc(tallied(block, -1), bytes), 1)
#define free(block) free(tallied(block, -1))
#define munmap(block, bytes) munmap(tallied(block, -(long)(bytes)), bytes)
#define REW_ALLOCATION_FAILS() (__atomic_sub_fetch(&countdown, 1, __ATOMIC_RELAXED) == 0)

/* Left alone, one thread would finish work this small before another woke, and no race could show. */
#define dynamic static
#ifdef PAUSE_IN_TASKS
#define REW_TASK_BEGINS() usleep(20)
#endif

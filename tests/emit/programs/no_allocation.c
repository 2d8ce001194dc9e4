/* Linked into a program, this ends it at any allocation after start-up, also one that libc makes. */
#include <stddef.h>

void abort(void);

static _Alignas(16) char early[1 << 18];
static size_t used;
static int started;

__attribute__((constructor)) static void start(void) { started = 1; }

void *malloc(size_t bytes) {
  if (started || bytes > sizeof early - used) abort();
  used += (bytes + 15) / 16 * 16;
  return early + used - (bytes + 15) / 16 * 16;
}

void *calloc(size_t count, size_t bytes) { return malloc(count * bytes); }

void *realloc(void *old, size_t bytes) {
  char *block = malloc(bytes);
  for (size_t i = 0; old && i < bytes; i++) block[i] = ((char *)old)[i];
  return block;
}

void free(void *block) { (void)block; }

void *mmap(void) { abort(); }

/* Starts a program on QEMU's mps3-an547, whose large memory begins at 0x60000000. */
#include <stdint.h>
#include <stdlib.h>

enum { HEAP_END = 0x78000000, STACK_TOP = 0x80000 };

extern void _start(void);
extern char end;

/* What the processor reads when it is reset, or faults. */
__attribute__((section(".vectors"), used)) static const struct {
  uintptr_t stack;
  void (*handlers[3])(void);
} vectors = {STACK_TOP, {_start, abort, abort}};

void *_sbrk(int bytes) {
  static char *top = &end;
  if (bytes > HEAP_END - (intptr_t)top) return (void *)-1;
  return (top += bytes) - bytes;
}

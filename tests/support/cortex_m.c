/* What a Cortex-M reads when it is reset or faults: its first stack, and where to go. */
#include <stdint.h>
#include <stdlib.h>

extern void _start(void);

__attribute__((section(".vectors"), used)) static const struct {
  uintptr_t stack;
  void (*handlers[3])(void);
} vectors = {0x70000000, {_start, abort, abort}};

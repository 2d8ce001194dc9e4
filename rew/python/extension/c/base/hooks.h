/* How the runtime reaches the extension. Every library has its own copy of the runtime, and of this pointer. */
#ifndef REW_PYTHON_HOOKS_H
#define REW_PYTHON_HOOKS_H

#include "bridge.h"

extern __attribute__((visibility("hidden"))) const extension_services *rew_extension;

#define REW_HOST (rew_extension->session())
#define REW_STOPPED(cx) rew_extension->stopped((cx)->host)
#define REW_POLL(cx) (REW_UNLIKELY((cx)->polls-- == 0) && rew_extension->poll((cx)->host, &(cx)->polls))
#define REW_PLANES_KEPT(data, bytes) rew_extension->keep(data, bytes)
#define REW_ON_HOST_STACK rew_extension->on_team_stack
#define REW_HOST_STACK rew_extension->stack
#define REW_HOST_HEAP (rew_extension->heap)

/* One library frees planes that another has allocated, so they must agree on which are mapped, whatever
   CFLAGS either was built with. */
#undef REW_MAP_BYTES
#define REW_MAP_BYTES (64 * 1024)

#endif

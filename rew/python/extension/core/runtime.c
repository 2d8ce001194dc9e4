/* The runtime, as the core and every module are linked with it. */
#include "hooks.h"

#include "rew_runtime.c"

const core_services *rew_core;

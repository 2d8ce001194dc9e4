/* The runtime, as the extension and every module are linked with it. */
#include "base/hooks.h"

#include "rew_runtime.c"

const extension_services *rew_extension;

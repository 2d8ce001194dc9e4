/* The details of the calling thread's last failure, kept beside its status as errno is. */
#ifndef REW_FAULT_H
#define REW_FAULT_H

#include "base/store.h"
#include "system/printf.h"

/* A place in the spec where a fault can arise. */
typedef struct rew_site {
  const char *file, *function;
  uint32_t line, column;
  const char *message; /* or NULL, where the runtime has said what went wrong */
} rew_site;

REW_STATE REW_THREAD_LOCAL rew_fault rew_last_fault;

/* Whether the details are those of a failure that is still on its way out to the caller. */
REW_STATE REW_THREAD_LOCAL bool rew_fault_pending;

REW_PRINTF(2) REW_COLD rew_status rew_fail(rew_status status, const char *format, ...) {
  va_list arguments;
  memset(&rew_last_fault, 0, sizeof rew_last_fault);
  va_start(arguments, format);
  rew_format_message(rew_last_fault.message, sizeof rew_last_fault.message, format, &arguments);
  va_end(arguments);
  rew_fault_pending = true;
  return rew_last_fault.status = status;
}

/* Every failure leaves through here, so that none is shown with the details of an earlier one. */
REW_COLD rew_status rew_report(rew_status status) {
  if (!rew_fault_pending || rew_last_fault.status != status) rew_fail(status, "%s", "");
  rew_fault_pending = false;
  return status;
}

REW_HOT rew_status rew_reported(rew_status status) {
  return REW_LIKELY(status == REW_OK) ? REW_OK : rew_report(status);
}

/* Details belong to a thread. Of numbered pieces of work that run on any, this carries those of the first
   that fails to the one that waits for them. `at` starts above every number. */
typedef struct rew_first_fault {
  size_t at;
  rew_fault fault;
} rew_first_fault;

REW_HOT bool rew_failed_before(const rew_first_fault *first, size_t at) {
  return __atomic_load_n(&first->at, __ATOMIC_RELAXED) < at;
}

REW_COLD void rew_keep_fault(rew_first_fault *first, size_t at, rew_status status) {
  rew_report(status);
  REW_OMP(critical(rew_first_fault))
  if (!rew_failed_before(first, at)) {
    first->fault = rew_last_fault;
    __atomic_store_n(&first->at, at, __ATOMIC_RELAXED);
  }
}

REW_COLD rew_status rew_resume_fault(const rew_first_fault *first) {
  rew_last_fault = first->fault;
  rew_fault_pending = true;
  return first->fault.status;
}

/* Says what a breadth-first tree of that many layers would take, and why it cannot have it. */
REW_COLD rew_status rew_refuse_layers(rew_status status, const rew_tree *t, uint64_t layers, const char *why) {
  const rew_store *store = t->store;
  uint64_t slots = store->layout->span(store, layers, 0);
  char size[96];
  if (slots > UINT64_MAX / store->slot_bytes) {
    rew_snprintf(size, sizeof size, "over %u^%llu slots of %u bytes", (unsigned)store->arity,
                 (unsigned long long)layers - 1, (unsigned)store->slot_bytes);
  } else {
    rew_snprintf(size, sizeof size, "%llu slots (%llu bytes)", (unsigned long long)slots,
                 (unsigned long long)slots * store->slot_bytes);
  }
  return rew_fail(status,
                  "a tree %llu layers deep needs %s in the bfs layout, and %s; "
                  "@layout(linked) suits trees of any shape, and @layout(counted) those that reuse subtrees",
                  (unsigned long long)layers, size, why);
}

REW_COLD rew_status rew_too_deep(const rew_tree *t, uint64_t layers) {
  char why[64];
  rew_snprintf(why, sizeof why, "%s %llu slots", t->home == REW_ON_HEAP ? "its limit is" : "it has room for",
               (unsigned long long)t->limit);
  return rew_refuse_layers(REW_TOO_DEEP, t, layers, why);
}

#endif

/* Where in the spec a fault arose.

   Compiled code only leaves a note in the call's context as it returns, so it makes no call that it would
   not make otherwise. The details are written out when the fault leaves the context. */
#ifndef REW_SITE_H
#define REW_SITE_H

#include "call/call.h"

REW_HOT rew_status rew_raise(rew_call *cx, const rew_site *site, rew_status status) {
  cx->site = site;
  return status;
}

/* Passes on a status of the runtime's. If it is a fault that has no site yet, it gets this one. */
REW_HOT rew_status rew_at(rew_call *cx, const rew_site *site, rew_status status) {
  if (REW_UNLIKELY(status != REW_OK) && !cx->site) cx->site = site;
  return status;
}

REW_HOT rew_status rew_raise_index(rew_call *cx, const rew_site *site, uint64_t index, bool is_signed, size_t length) {
  cx->index = index;
  cx->signed_index = is_signed;
  cx->length = length;
  return rew_raise(cx, site, REW_OUT_OF_BOUNDS);
}

/* It is not given the context, which a small call can then keep in registers. The message of an out-of-bounds is a
   format for the index, as text, and then the length. */
REW_COLD void rew_note_site(rew_status status, const rew_site *site, uint64_t index, bool is_signed, size_t length) {
  if (!site) return;
  if (status == REW_OUT_OF_BOUNDS) {
    bool negative = is_signed && (int64_t)index < 0;
    char number[24];
    rew_snprintf(number, sizeof number, "%s%llu", negative ? "-" : "", (unsigned long long)(negative ? 0 - index : index));
    rew_fail(status, site->message && *site->message ? site->message : "index %s lies outside an array of length %zu", number, length);
    rew_last_fault.index = (int64_t)index;
    rew_last_fault.length = length;
  } else if (site->message || !rew_fault_pending || rew_last_fault.status != status) {
    rew_fail(status, "%s", site->message ? site->message : "");
  }
  rew_last_fault.file = site->file;
  rew_last_fault.function = site->function;
  rew_last_fault.line = site->line;
  rew_last_fault.column = site->column;
}

REW_HOT rew_status rew_located(rew_call *cx, rew_status status) {
  if (REW_UNLIKELY(status != REW_OK)) {
    rew_note_site(status, cx->site, cx->index, cx->signed_index, cx->length);
    cx->site = NULL;
  }
  return status;
}

#endif

/* The memory that one call has made resident, held against its limit.

   Whatever is about to take memory charges it first. A *firm* charge is for a block that will be used, and is
   refunded when that is freed. A *loose* one is an upper bound, for pages that may be resident already or may
   never be touched: those of a sparse tree, and the stack. It is never refunded. Instead, before loose charges
   cause a refusal, they are cut down to what the process has really gained. */
#ifndef REW_ACCOUNT_H
#define REW_ACCOUNT_H

#include "base/fault.h"
#include "system/atomics.h"
#include "system/machine.h"

/* The default limit is not looked up for a call that needs less than this. */
#define REW_SURELY_AVAILABLE ((int64_t)32 << 20)

/* How far a thread may be behind with its firm charges: in a team, and under the default limit. */
#define REW_UNSETTLED_BYTES (64 << 10)

/* How far a rewrite that has begun to write may pass its limit. */
#ifdef REW_TINY
#define REW_OVERDRAFT 256
#else
#define REW_OVERDRAFT (256 << 10)
#endif

typedef struct rew_account {
  int64_t firm, loose;
  int64_t baseline; /* the resident bytes of the process that are not this call's */
  bool has_baseline;
  size_t locked;    /* by a thread of a team */
} rew_account;

/* What one thread charges to. */
typedef struct rew_payer {
  bool begun;        /* `own` is that of the present call */
  rew_account own;
  rew_account *team; /* in a parallel region: the caller's account, which stands in for `own` */
  int64_t unsettled; /* what no account has been told yet */
  int64_t held;      /* from before the account was opened, such as the file that is being decoded */
  const bool *wrote; /* whether the running rewrite has changed its tree, or NULL: see counted/overdraft.h */
  bool solvent;      /* it has not overdrawn since it was last found to have memory */
} rew_payer;

REW_STATE REW_THREAD_LOCAL rew_payer rew_this_payer;
REW_STATE size_t rew_default_memory_limit;

/* Every call from outside that may take memory starts here. The first charge does the rest. */
REW_HOT void rew_account_open(void) { rew_this_payer.begun = false; }

REW_INLINE rew_account *rew_account_of(rew_payer *payer) {
  if (payer->team) return payer->team;
  if (!payer->begun) {
    rew_account fresh = {payer->held, 0, 0, false, 0};
    payer->own = fresh;
    payer->unsettled = 0;
    payer->begun = true;
  }
  return &payer->own;
}

REW_COLD size_t rew_find_memory_limit(void) {
  int64_t bytes = rew_available_memory() / 4 * 3;
  size_t limit = (uint64_t)bytes < SIZE_MAX ? (size_t)bytes : SIZE_MAX;
  __atomic_store_n(&rew_default_memory_limit, limit, __ATOMIC_RELAXED);
  return limit;
}

/* The limit of a call on `t`, which is on the heap or NULL; or something less, if `wanted` fits even that. */
REW_INLINE int64_t rew_memory_limit(const rew_tree *t, int64_t wanted) {
  if (t && t->memory_limit) return (int64_t)t->memory_limit;
  if (wanted <= REW_SURELY_AVAILABLE) return REW_SURELY_AVAILABLE;
  size_t known = __atomic_load_n(&rew_default_memory_limit, __ATOMIC_RELAXED);
  return (int64_t)(known ? known : rew_find_memory_limit());
}

/* Whether that many bytes are more than one of so many parts of the limit. */
REW_INLINE bool rew_exceeds(const rew_tree *t, int64_t bytes, int64_t parts) {
  return bytes > REW_BOUNDLESS / parts || bytes * parts > rew_memory_limit(t, bytes * parts);
}

REW_INLINE bool rew_overdraws(void) {
  rew_payer *payer = &rew_this_payer;
  if (!payer->wrote || !*payer->wrote) return false;
  payer->solvent = false;
  return true;
}

/* Refuses `bytes` more, unless the loose charges prove to have been too high. */
REW_COLD rew_status rew_audit(rew_account *account, const rew_tree *t, int64_t bytes) {
  if (account->has_baseline) {
    int64_t gained = rew_resident_memory() - account->baseline - account->firm;
    if (gained < account->loose) account->loose = gained > 0 ? gained : 0;
  }
  int64_t all = account->firm + account->loose + bytes;
  if (!rew_exceeds(t, all, 1) || (!rew_exceeds(t, all - REW_OVERDRAFT, 1) && rew_overdraws())) return REW_OK;
  return rew_fail(REW_NO_MEMORY,
                  "the call needs more than its memory limit of %lld bytes; "
                  "if it does end, raise `memory_limit` or `--memory-limit`",
                  (long long)rew_memory_limit(t, REW_BOUNDLESS));
}

REW_INLINE rew_status rew_account_add(rew_account *account, const rew_tree *t, int64_t firm, int64_t loose) {
  if (loose && !account->has_baseline && rew_exceeds(t, account->loose + loose, 16)) {
    account->baseline = rew_resident_memory() - account->firm - account->loose;
    account->has_baseline = true;
  }
  if (firm + loose > 0 && rew_exceeds(t, account->firm + account->loose + firm + loose, 1)) {
    REW_TRY(rew_audit(account, t, firm + loose));
  }
  account->firm += firm;
  account->loose += loose;
  return REW_OK;
}

/* Charges the thread's account, with all that it still owes. */
REW_OUTLINE rew_status rew_settle(rew_payer *payer, const rew_tree *t, int64_t firm, int64_t loose) {
  rew_account *account = rew_account_of(payer);
  if (payer->team) rew_lock(&account->locked);
  account->firm += payer->unsettled;
  payer->unsettled = 0;
  rew_status status = rew_account_add(account, t, firm, loose);
  if (payer->team) rew_unlock(&account->locked);
  return status;
}

/* Charges the present call, under the limit of `t`, which may be NULL. A refund is a negative `firm`, and cannot
   fail. A tree on the caller's buffer has all its memory already. */
REW_HOT rew_status rew_charge(const rew_tree *t, int64_t firm, int64_t loose) {
  if (!REW_HOSTED || (t && t->home != REW_ON_HEAP)) return REW_OK;
  rew_payer *payer = &rew_this_payer;
  bool slight = !loose && (uint64_t)(payer->unsettled + firm + REW_UNSETTLED_BYTES) < 2 * REW_UNSETTLED_BYTES;
  if (!slight || (t && t->memory_limit && !payer->team)) return rew_settle(payer, t, firm, loose);
  payer->unsettled += firm;
  return REW_OK;
}

/* A size as the account counts it. */
REW_INLINE int64_t rew_amount(uint64_t bytes) { return bytes < REW_BOUNDLESS ? (int64_t)bytes : REW_BOUNDLESS; }

#endif

/* Starts every parallel region, so that its threads charge the caller's account and run on the host's stacks. */
#ifndef REW_TEAM_H
#define REW_TEAM_H

#include "base/account.h"
#include "base/threads.h"

/* A host that has stacks of its own defines this to call `work(frame)` on the one for this thread. */
#ifndef REW_ON_HOST_STACK
#define REW_ON_HOST_STACK(work, frame) work(frame)
#endif

/* Calls `work` on each of that many threads. It may share out a loop among them. They share a copy of the
   caller's account, so that its thread is as free as the others to use its own for a call within the region. */
REW_OUTLINE void rew_team(int threads, void (*work)(void *), void *frame) {
  rew_payer *leader = &rew_this_payer;
  rew_account copy, *account = leader->team;
  if (!account) copy = *rew_account_of(leader), account = &copy;
  (void)threads;
  REW_OMP(parallel num_threads(threads)) {
    rew_payer *payer = &rew_this_payer;
    rew_account *outer = payer->team;
    payer->team = account;
    REW_ON_HOST_STACK(work, frame);
    payer->team = outer;
  }
  if (account == &copy) *rew_account_of(leader) = copy;
}

#endif

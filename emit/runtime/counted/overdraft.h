/* A small rewrite of a counted tree ends whole, or fails before it writes.

   Such a rewrite may need nodes after its first write, as when a page of a B-tree splits. To refuse them would leave
   the tree partial. So it may then pass its memory limit a little, and take a chunk of the heap's reserve if the
   system has none. The thread's next rewrite does not begin until that has been made good. */
#ifndef REW_OVERDRAFT_H
#define REW_OVERDRAFT_H

#include "counted/cache.h"

REW_COLD bool rew_make_good(const rew_tree *owner) {
  rew_heap *heap = REW_HOST_HEAP;
  if (rew_settle(&rew_this_payer, owner, 1, 0) != REW_OK) return false;
  rew_settle(&rew_this_payer, owner, -1, 0);
  rew_lock(&heap->locked);
  for (rew_chunk *chunk; heap->reserved < REW_RESERVED_CHUNKS; heap->reserve[heap->reserved++] = chunk) {
    if (!(chunk = rew_map_chunk(false)) && !(chunk = rew_take_spare(heap))) break;
  }
  rew_this_payer.solvent = heap->reserved == REW_RESERVED_CHUNKS;
  rew_unlock(&heap->locked);
  return rew_this_payer.solvent;
}

REW_HOT bool rew_begin_rewrite(rew_call *cx) {
  if (REW_UNLIKELY(!rew_this_payer.solvent) && !rew_make_good(cx->origin)) return false;
  rew_this_payer.wrote = &cx->wrote;
  return true;
}

REW_HOT rew_status rew_end_rewrite(rew_status status) {
  rew_this_payer.wrote = NULL;
  return status;
}

#endif

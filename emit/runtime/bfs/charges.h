/* What writing to a breadth-first tree makes resident.

   A list, and planes that are not mapped, are charged whole. Mapped planes may span far more than the machine
   has. Their top layers are `paid` for as the tree reaches them, for as long as they are a small part of the
   limit, and are written freely. Each write below them asks first, and is charged for the pages it may touch. */
#ifndef REW_BFS_CHARGES_H
#define REW_BFS_CHARGES_H

#include "bfs/pages.h"

/* A subtree that spans no more is charged for all of it, without a look at what is live. */
#define REW_SMALL_SPAN (128 << 10)

#define REW_PAGE 4096

/* Whether planes of that stride are charged by the page. */
REW_HOT bool rew_bfs_sparse(const rew_tree *t, size_t stride) {
  return t->store->arity > 1 && rew_planes_mapped(t, stride * t->store->slot_bytes);
}

/* The firm charge for planes of that stride. */
REW_HOT int64_t rew_bfs_firm(const rew_tree *t, size_t stride) {
  return rew_bfs_sparse(t, stride) ? 0 : rew_planes_charge(t, stride);
}

/* A run of slots takes its bytes, and may begin a page of every plane. */
REW_INLINE int64_t rew_run_charge(const rew_store *store, uint64_t count) {
  return rew_amount(count * store->slot_bytes + (uint64_t)(store->plane_count + 1) * REW_PAGE);
}

REW_OUTLINE bool rew_add_run_charge(const rew_tree *t, uint64_t first, uint64_t count, void *sum, int thread) {
  (void)first, (void)thread;
  *(int64_t *)sum += rew_run_charge(t->store, count);
  return false;
}

/* What the subtree at p takes, and so about what a copy of it would. */
REW_OUTLINE int64_t rew_bfs_footprint(const rew_tree *t, rew_pos p) {
  int64_t sum = 0;
  rew_bfs_sweep(NULL, t->store, t, p, rew_add_run_charge, &sum, false);
  return sum;
}

/* The same for a subtree of another store, copied to the place p of `store`, which has the layers for it.
   Preorder goes through each layer from left to right, so `ends` has the end of each one's last chunk. */
REW_OUTLINE int64_t rew_foreign_footprint(const rew_store *store, rew_pos p, const rew_tree *from, rew_pos q,
                                          uint64_t *ends) {
  uint64_t slot = rew_slot(from->store, from, q);
  unsigned tag = rew_slot_tag(from->store, from, slot);
  int64_t sum = 0;
  if (tag && p >= *ends) {
    sum = rew_run_charge(store, *ends && p - *ends < REW_CHUNK ? REW_CHUNK : 1);
    *ends = rew_chunk_end(p, REW_NOWHERE);
  }
  for (uint32_t c = 0; c < from->store->shapes[tag].child_count; c++) {
    rew_pos child = rew_slot_child(from->store, slot, c);
    sum += rew_foreign_footprint(store, rew_slot_child(store, p, c), from, child, ends + 1);
  }
  return sum;
}

REW_COLD rew_status rew_bfs_pay_sparse(rew_tree *t) {
  uint64_t paid = t->slots, slot_bytes = t->store->slot_bytes;
  while (paid > t->paid && paid > 1 && rew_exceeds(t, rew_amount(paid * slot_bytes), REW_PAID_PARTS)) {
    paid /= t->store->arity;
  }
  if (paid > t->paid) REW_TRY(rew_charge(t, 0, rew_amount((paid - t->paid) * slot_bytes)));
  t->paid = paid;
  return REW_OK;
}

/* Pays for as many of the tree's layers as are to be written freely. */
REW_HOT rew_status rew_bfs_pay(rew_tree *t) {
  if (rew_bfs_sparse(t, t->stride)) return rew_bfs_pay_sparse(t);
  t->paid = t->slots;
  return REW_OK;
}

/* Charges for moving the tree, as far as `slots`, to planes of that stride. */
REW_HOT rew_status rew_bfs_charge_relocation(const rew_tree *t, uint64_t slots, size_t stride) {
  if (rew_bfs_sparse(t, stride)) {
    int64_t span = rew_amount(slots * t->store->slot_bytes);
    REW_TRY(rew_charge(t, 0, slots <= t->paid ? span : rew_bfs_footprint(t, REW_ROOT)));
  }
  return rew_charge_exchange(t, rew_bfs_firm(t, t->stride), rew_bfs_firm(t, stride));
}

/* Charges for a rearrangement of the subtree at p, whose last layer will be `depth` below. */
REW_OUTLINE rew_status rew_bfs_charge(const rew_tree *t, rew_pos p, uint64_t depth) {
  const rew_store *store = t->store;
  int64_t charge = rew_run_charge(store, 1) * (int64_t)(depth + 1);
  uint64_t span = store->slot_bytes;
  for (; depth && span <= REW_SMALL_SPAN; depth--) span *= store->arity;
  return rew_charge(t, 0, charge + (span <= REW_SMALL_SPAN ? 2 * (int64_t)span : rew_bfs_footprint(t, p)));
}

/* Charges for a copy of the subtree at q, of any store. */
REW_OUTLINE rew_status rew_bfs_charge_copy(const rew_tree *t, const rew_tree *from, rew_pos q) {
  if (rew_same_store(t->store, from)) return rew_charge(t, 0, rew_bfs_footprint(from, q));
  uint64_t ends[REW_BFS_MOST_LAYERS] = {0};
  return rew_charge(t, 0, rew_foreign_footprint(t->store, REW_ROOT, from, q, ends));
}

#endif

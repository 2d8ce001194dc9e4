/* How tasks that run at once grow one tree of planes.

   Each writes it through a handle of its own, a *lease*, so compiled code takes no lock. On `linked` a lease has
   its own free nodes, which it takes from the tree in batches. Planes move when they grow, so a task that needs
   more first waits until all others that have leases are paused. Those pause wherever planes could move anyway,
   and in recursions that may not end. A paused task has given its free nodes back, so a tree grows no sooner than
   it would on one thread. */
#ifndef REW_LEASES_H
#define REW_LEASES_H

#include "base/account.h"
#include "linked/pool.h"
#include "system/workers.h"

/* A task that is given more trees than this runs in turn. */
#define REW_MOST_LEASES 8

/* The `claims` of a lease. */
#define REW_LEASED UINT32_MAX

/* The reasons for tasks to look up from their work. */
enum { REW_GROWING = 1, REW_FAILED = 2 };

/* What the tasks of one team share. The lock also guards the trees that they lease. */
typedef struct rew_lessor {
  size_t locked;
  int working; /* the tasks that have leases and are not paused */
  int alarm;
} rew_lessor;

typedef struct rew_lease {
  rew_tree handle;
  const rew_tree *given; /* to the task: the tree, or the lease of the task that forked it */
  rew_tree *tree;
  void *lessee;
  uint64_t end;          /* linked: the nodes from `handle.slots` up to here are this lease's, and have never been used */
  uint32_t batch;        /* linked: how many it took last */
} rew_lease;

typedef struct rew_lessee {
  rew_lessor *lessor;
  int count;
  rew_lease leases[REW_MOST_LEASES];
} rew_lessee;

REW_HOT bool rew_is_lease(const rew_tree *t) { return __atomic_load_n(&t->claims, __ATOMIC_RELAXED) == REW_LEASED; }

REW_HOT int rew_alarm(const rew_lessor *lessor) { return __atomic_load_n(&lessor->alarm, __ATOMIC_RELAXED); }

#define REW_WAKEFUL_TURNS 4096

/* One turn of a wait. A thread that has waited long sleeps. */
REW_OUTLINE void rew_wait(unsigned *turns) {
  if (++*turns > REW_WAKEFUL_TURNS) rew_nap();
  rew_yield();
}

/* Gives the tree all the free nodes of a linked lease. */
REW_OUTLINE void rew_return_nodes(rew_lease *lease) {
  rew_tree *own = &lease->handle, *t = lease->tree;
  if (!own->available) return;
  uint32_t *links = rew_links(own->store, own), *last = &own->free_node;
  uint64_t arity = own->store->arity;
  while (*last) last = &links[arity * *last];
  size_t *locked = &((rew_lessee *)lease->lessee)->lessor->locked;
  rew_lock(locked);
  if (lease->end == t->slots) t->slots = lease->end = own->slots;
  for (; own->slots < lease->end; own->slots++) *last = (uint32_t)own->slots, last = &links[arity * own->slots];
  *last = t->free_node;
  t->free_node = own->free_node;
  t->available += own->available;
  rew_unlock(locked);
  own->free_node = own->available = 0;
}

/* Until the task resumes, its trees may move. */
REW_OUTLINE void rew_pause(rew_lessee *lessee) {
  if (!lessee->count) return;
  for (rew_lease *lease = lessee->leases; lease < lessee->leases + lessee->count; lease++) {
    if (lease->handle.store->links) rew_return_nodes(lease);
  }
  rew_atomic_sub(&lessee->lessor->working, 1, __ATOMIC_RELEASE);
}

/* Makes a lease know where the planes are now. The lock is held. */
REW_INLINE void rew_renew(rew_lease *lease) {
  rew_tree *own = &lease->handle;
  if (!own->store) *own = *lease->given, own->claims = REW_LEASED;
  own->data = lease->tree->data;
  own->stride = lease->tree->stride;
  own->slots = lease->end = lease->tree->slots;
  own->paid = own->store->links ? 0 : lease->tree->paid;
}

REW_OUTLINE void rew_resume(rew_lessee *lessee) {
  rew_lessor *lessor = lessee->lessor;
  if (!lessee->count) return;
  rew_lock(&lessor->locked);
  for (unsigned turns = 0; rew_alarm(lessor) & REW_GROWING; rew_lock(&lessor->locked)) {
    rew_unlock(&lessor->locked);
    while (rew_alarm(lessor) & REW_GROWING) rew_wait(&turns);
  }
  rew_atomic_add(&lessor->working, 1, __ATOMIC_RELAXED);
  for (int i = 0; i < lessee->count; i++) rew_renew(&lessee->leases[i]);
  rew_unlock(&lessor->locked);
}

/* The task's one lease on a tree. It is valid once the task has resumed. */
REW_INLINE rew_tree *rew_lease_of(rew_lessee *lessee, rew_tree *given) {
  rew_lease *lease = lessee->leases;
  while (lease < lessee->leases + lessee->count && lease->given != given) lease++;
  if (lease == lessee->leases + lessee->count) {
    lessee->count++;
    lease->handle.store = NULL;
    lease->given = given;
    lease->tree = rew_is_lease(given) ? ((rew_lease *)(void *)given)->tree : given;
    lease->lessee = lessee;
    lease->batch = 0;
  }
  return &lease->handle;
}

/* Has `grow` make room in the tree of a lease, while no task works on it. If another task is growing a tree, this
   only waits for that. So the caller must look again at what room there is. */
REW_COLD rew_status rew_grow_leased(rew_lease *lease, rew_status (*grow)(rew_tree *, uint64_t), uint64_t wanted) {
  rew_lessee *lessee = (rew_lessee *)lease->lessee;
  rew_lessor *lessor = lessee->lessor;
  rew_status status = REW_OK;
  rew_lock(&lessor->locked);
  bool first = !(rew_alarm(lessor) & REW_GROWING);
  rew_atomic_or(&lessor->alarm, REW_GROWING, __ATOMIC_RELAXED);
  rew_unlock(&lessor->locked);
  rew_pause(lessee);
  if (first) {
    for (unsigned turns = 0; __atomic_load_n(&lessor->working, __ATOMIC_ACQUIRE);) rew_wait(&turns);
    status = grow(lease->tree, wanted);
    rew_lock(&lessor->locked);
    rew_atomic_and(&lessor->alarm, ~REW_GROWING, __ATOMIC_RELAXED);
    rew_unlock(&lessor->locked);
  }
  rew_resume(lessee);
  return status;
}

#ifdef REW_TINY
#define REW_LEAST_BATCH 2
#define REW_MOST_BATCH 4
#else
#define REW_LEAST_BATCH 256
#define REW_MOST_BATCH 8192
#endif

/* Gives a linked lease at least so many free nodes, unless the tree has too few or another is growing. */
REW_OUTLINE bool rew_lease_nodes(rew_lease *lease, uint32_t nodes) {
  rew_tree *own = &lease->handle, *t = lease->tree;
  rew_lessor *lessor = ((rew_lessee *)lease->lessee)->lessor;
  rew_return_nodes(lease);
  rew_lock(&lessor->locked);
  if (t->available >= nodes && !(rew_alarm(lessor) & REW_GROWING)) {
    lease->batch = !lease->batch ? REW_LEAST_BATCH : lease->batch < REW_MOST_BATCH ? 2 * lease->batch : lease->batch;
    uint32_t left = t->available / 2 < lease->batch ? t->available / 2 : lease->batch, *last = &own->free_node;
    if (left < nodes) left = nodes;
    t->available -= own->available = left;
    for (*last = t->free_node; left && *last; left--) last = &rew_links(t->store, t)[(uint64_t)t->store->arity * *last];
    t->free_node = *last;
    *last = 0;
    own->slots = t->slots;
    lease->end = t->slots += left;
  }
  rew_unlock(&lessor->locked);
  return own->available >= nodes;
}

#endif

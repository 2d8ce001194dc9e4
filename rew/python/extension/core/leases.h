/* Planes that NumPy looks at.

   A tree that grows or dies frees its planes, whatever views there are. So each view holds a lease, the
   runtime asks here before it frees anything, and leased planes go with their last lease instead. The
   runtime asks from any thread and without the GIL. */
#ifndef REW_PYTHON_LEASES_H
#define REW_PYTHON_LEASES_H

#include "abi.h"
#include "memory.h"

#include <pthread.h>
#include <stdatomic.h>

#define LEASE_BUCKETS 4093

typedef struct lease {
  char *data;
  size_t holders;
  size_t abandoned; /* the size of the planes, once their tree has let go of them */
  struct lease *next;
} lease;

static lease *leases[LEASE_BUCKETS];
static atomic_size_t lease_count;
static pthread_mutex_t lease_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_leases(void) { pthread_mutex_lock(&lease_lock); }

static void unlock_leases(void) { pthread_mutex_unlock(&lease_lock); }

/* The link to the lease on `data`, or the NULL link where it would go. */
static lease **find_lease(const char *data) {
  lease **link = &leases[(uintptr_t)data % LEASE_BUCKETS];
  while (*link && (*link)->data != data) link = &(*link)->next;
  return link;
}

static bool keep_planes(char *data, size_t bytes) {
  if (!lease_count) return false;
  lock_leases();
  lease *found = *find_lease(data);
  if (found) found->abandoned = bytes;
  unlock_leases();
  return found != NULL;
}

/* NULL if there is no memory. */
static lease *take_lease(char *data) {
  lock_leases();
  lease **link = find_lease(data);
  if (!*link && (*link = calloc(1, sizeof **link))) {
    (*link)->data = data;
    lease_count++;
  }
  lease *taken = *link;
  if (taken) taken->holders++;
  unlock_leases();
  return taken;
}

static void end_lease(lease *held) {
  lock_leases();
  bool last = --held->holders == 0;
  if (last) {
    *find_lease(held->data) = held->next;
    lease_count--;
  }
  unlock_leases();
  if (!last) return;
  const rew_tree owner = {.home = REW_ON_HEAP};
  if (held->abandoned) rew_planes_free(&owner, held->data, held->abandoned);
  free(held);
}

static void lease_dies(PyObject *capsule) { end_lease(PyCapsule_GetPointer(capsule, "lease")); }

static PyObject *lease_object(lease *held) {
  PyObject *capsule = PyCapsule_New(held, "lease", lease_dies);
  if (!capsule) end_lease(held);
  return capsule;
}

#endif

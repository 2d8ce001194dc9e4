/* Planes that NumPy looks at.

   A tree that grows or dies frees its planes, whatever views there are. So each view holds a pin, the
   runtime asks here before it frees anything, and pinned planes go with their last pin instead. The
   runtime asks from any thread and without the GIL. */
#ifndef REW_PYTHON_PINS_H
#define REW_PYTHON_PINS_H

#include "abi.h"
#include "rew_runtime.h"

#include <pthread.h>
#include <stdatomic.h>

#define PIN_BUCKETS 4093

typedef struct pin {
  char *data;
  size_t holders;
  size_t abandoned; /* the size of the planes, once their tree has let go of them */
  struct pin *next;
} pin;

static pin *pins[PIN_BUCKETS];
static atomic_size_t pin_count;
static pthread_mutex_t pin_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_pins(void) { pthread_mutex_lock(&pin_lock); }

static void unlock_pins(void) { pthread_mutex_unlock(&pin_lock); }

/* The link to the pin on `data`, or the NULL link where it would go. */
static pin **find_pin(const char *data) {
  pin **link = &pins[(uintptr_t)data % PIN_BUCKETS];
  while (*link && (*link)->data != data) link = &(*link)->next;
  return link;
}

static bool keep_planes(char *data, size_t bytes) {
  if (!pin_count) return false;
  lock_pins();
  pin *found = *find_pin(data);
  if (found) found->abandoned = bytes;
  unlock_pins();
  return found != NULL;
}

/* NULL if there is no memory. */
static pin *take_pin(char *data) {
  lock_pins();
  pin **link = find_pin(data);
  if (!*link && (*link = calloc(1, sizeof **link))) {
    (*link)->data = data;
    pin_count++;
  }
  pin *taken = *link;
  if (taken) taken->holders++;
  unlock_pins();
  return taken;
}

static void end_pin(pin *held) {
  lock_pins();
  bool last = --held->holders == 0;
  if (last) {
    *find_pin(held->data) = held->next;
    pin_count--;
  }
  unlock_pins();
  if (!last) return;
  const rew_tree owner = {.home = REW_ON_HEAP};
  if (held->abandoned) rew_planes_free(&owner, held->data, held->abandoned);
  free(held);
}

static void pin_dies(PyObject *capsule) { end_pin(PyCapsule_GetPointer(capsule, "pin")); }

static PyObject *pin_object(pin *held) {
  PyObject *capsule = PyCapsule_New(held, "pin", pin_dies);
  if (!capsule) end_pin(held);
  return capsule;
}

#endif

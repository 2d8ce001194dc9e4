/* What stands behind a rew.Tree: a cell that owns a tree, and a handle on one place in it.

   Separately compiled modules may keep a type in the same way. Such types have equal fingerprints, and
   a tree passes between them by having its descriptors swapped for the length of a call. */
#ifndef REW_PYTHON_HANDLES_H
#define REW_PYTHON_HANDLES_H

#include "abi.h"
#include "hooks.h"
#include "rew_runtime.h"

#include <stdatomic.h>

/* A tree type of one module. Like the module, it is never freed. */
typedef struct tree_type {
  rew_store store;         /* with the extension's own layout code, whose faults it can read */
  const rew_store *native; /* the module's */
  uint32_t index;
  uint64_t fingerprint, store_fingerprint;
} tree_type;

enum { FREE = 0, WRITTEN = -1, TORN = -2 };

typedef struct cell {
  rew_tree tree;
  const tree_type *type;
  atomic_int state;    /* one of the above, or the number of readers */
  atomic_int starving; /* threads that have waited long, to whom newcomers give way */
  unsigned generation; /* of the process in which `state` was last looked at */
} cell;

/* The place is a path, not a rew_pos, since it must be found again after each rewrite. */
typedef struct handle {
  cell *cell;
  PyObject *owner; /* the root's handle, or NULL if this is it */
  const tree_type *type;
  size_t depth;
  uint32_t path[];
} handle;

static uint32_t type_named(const rew_schema *schema, const char *name) {
  for (uint32_t i = 0; i < schema->type_count; i++) {
    if (schema->types[i].kind == REW_TREE && strcmp(schema->types[i].name, name) == 0) return i;
  }
  return REW_NONE;
}

static const rew_layout *layout_named(const char *name) {
  static const rew_layout *const layouts[] = {&rew_bfs_layout, &rew_linked_layout, &rew_counted_layout};
  const rew_layout *const *layout = layouts;
  while (strcmp((*layout)->name, name) != 0) layout++;
  return *layout;
}

static const char *type_name(const tree_type *type) { return type->store.schema->types[type->index].name; }

/* Shows the tree of `h` to the module of `type`, which has the same store. */
static void present(rew_tree *t, const handle *h, const tree_type *type, const rew_store *store) {
  const tree_type *root = h->cell->type;
  t->store = store;
  t->type = root->fingerprint == type->fingerprint ? type->index : type_named(store->schema, type_name(root));
}

static bool fits(const handle *h, const tree_type *type) {
  return h->type->fingerprint == type->fingerprint &&
         h->cell->type->store_fingerprint == type->store_fingerprint;
}

/* False if the tree has since lost that place, or holds another type there. */
static bool locate(const handle *h, rew_pos *place) {
  const rew_tree *t = &h->cell->tree;
  const rew_store *store = t->store;
  uint32_t type = t->type;
  *place = REW_ROOT;
  for (size_t i = 0; i < h->depth; i++) {
    uint64_t slot = rew_slot(store, t, *place);
    const rew_shape *shape = &store->shapes[rew_slot_tag(store, t, slot)];
    if (h->path[i] >= shape->child_count) return false;
    type = shape->child_types[h->path[i]];
    *place = rew_slot_child(store, slot, h->path[i]);
  }
  return h->depth == 0 || type == h->type->index;
}

static handle *as_handle(PyObject *capsule) { return PyCapsule_GetPointer(capsule, "handle"); }

/* These are converters for PyArg_ParseTuple. An address may have its top bit set, which "n" would refuse. */
static int address_argument(PyObject *number, void *out) {
  void *address = PyLong_AsVoidPtr(number);
  memcpy(out, &address, sizeof address);
  return address || !PyErr_Occurred();
}

static int handle_argument(PyObject *capsule, void *out) {
  return (*(handle **)out = as_handle(capsule)) != NULL;
}

static int type_argument(PyObject *capsule, void *out) {
  return (*(tree_type **)out = PyCapsule_GetPointer(capsule, "type")) != NULL;
}

static void free_handle(handle *h) {
  if (h->owner) {
    Py_DecRef(h->owner);
  } else {
    /* What a thread was writing at a fork may be in any state, so it is left alone. */
    if (h->cell->state >= FREE) rew_tree_free(&h->cell->tree);
    free(h->cell);
  }
  free(h);
}

static void handle_dies(PyObject *capsule) { free_handle(as_handle(capsule)); }

static PyObject *handle_object(handle *h) {
  PyObject *capsule = PyCapsule_New(h, "handle", handle_dies);
  if (!capsule) free_handle(h);
  return capsule;
}

/* tree_type(module, name, fingerprint, store_fingerprint) */
static PyObject *py_tree_type(PyObject *self, PyObject *args) {
  const module_services *services;
  const char *name;
  unsigned long long fingerprint, store_fingerprint;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&sKK", address_argument, &services, &name, &fingerprint, &store_fingerprint)) {
    return NULL;
  }
  const rew_module *module = services->module;
  uint32_t index = type_named(module->schema, name);
  tree_type *type = malloc(sizeof *type);
  if (!type) return PyErr_NoMemory();
  *type = (tree_type){*module->stores[index], module->stores[index], index, fingerprint, store_fingerprint};
  type->store.layout = layout_named(type->store.layout->name);
  return PyCapsule_New(type, "type", NULL);
}

/* child(handle, index, type): a handle on a child, whose type is of the tree's own module. */
static PyObject *py_child(PyObject *self, PyObject *args) {
  PyObject *parent_object;
  handle *parent;
  unsigned index;
  tree_type *type;
  (void)self;
  if (!PyArg_ParseTuple(args, "OIO&", &parent_object, &index, type_argument, &type)) return NULL;
  if (!(parent = as_handle(parent_object))) return NULL;
  handle *h = malloc(sizeof *h + (parent->depth + 1) * sizeof *h->path);
  if (!h) return PyErr_NoMemory();
  *h = (handle){parent->cell, parent->owner ? parent->owner : parent_object, type, parent->depth + 1};
  memcpy(h->path, parent->path, parent->depth * sizeof *h->path);
  h->path[parent->depth] = index;
  Py_IncRef(h->owner);
  return handle_object(h);
}

#endif

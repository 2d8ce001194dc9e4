/* What stands behind a rew.Tree: a cell that owns a tree, and a handle on one place in it.

   Separately compiled modules may keep a type in the same way. Such types have equal fingerprints, and
   a tree passes between them by having its descriptors swapped for the length of a call. All counted
   types are kept in the same way. */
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
  uint64_t version;    /* how many writers it has had */
} cell;

/* The place is a path, since it must be found again after each rewrite. */
typedef struct handle {
  cell *cell;
  const tree_type *type; /* or NULL, at a vector on the way to a window */
  struct handle *parent; /* or NULL, at the root */
  size_t child;          /* which of the parent's it is */
  size_t holders;        /* its Python object, and the handles on its children */
  rew_pos place;         /* where it was, */
  uint64_t version;      /* in this version of the tree */
} handle;

static uint32_t type_named(const rew_schema *schema, const char *name) {
  for (uint32_t i = 0; i < schema->type_count; i++) {
    const rew_type *type = &schema->types[i];
    if ((type->kind == REW_TREE || type->array) && strcmp(type->name, name) == 0) return i;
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

REW_COLD rew_status refuse_window(void) {
  return rew_fail(REW_BAD_INPUT, "this subtree is gone: its tree has been rewritten");
}

/* Goes down by the children on a stack. If it `unshares` the nodes on the way, the link that it ends at is
   the tree's own to write. */
static rew_status descend(rew_tree *t, rew_stack *children, bool unshares, rew_pos *place, uint32_t *type) {
  const rew_store *store = t->store;
  while (children->used) {
    size_t child = *(size_t *)rew_stack_pop(children, sizeof child);
    *type = rew_child_type(store, t, rew_slot(store, t, *place), child);
    if (*type == REW_NONE) return refuse_window();
    if (unshares) REW_TRY(rew_unshare_any(rew_open_cache(), t, rew_link_at(t, *place)));
    *place = rew_slot_child(store, rew_slot(store, t, *place), child);
  }
  return REW_OK;
}

REW_OUTLINE rew_status follow_path(const handle *h, bool unshares, rew_pos *place) {
  rew_stack children;
  rew_status status = REW_OK;
  uint32_t type = REW_NONE;
  rew_account_open();
  rew_stack_open(&children, NULL);
  for (const handle *step = h; status == REW_OK && step->parent; step = step->parent) {
    size_t *child = rew_stack_push(&children, sizeof *child);
    if (child) *child = step->child;
    if (!child) status = REW_NO_MEMORY;
  }
  *place = REW_ROOT;
  if (status == REW_OK) status = descend(&h->cell->tree, &children, unshares, place, &type);
  rew_stack_close(&children);
  return status == REW_OK && type != h->type->index ? refuse_window() : status;
}

/* Fails if the tree has since lost that place, or holds another type there. In a counted tree the place is an
   address, which means nothing to another module. */
static rew_status locate(const handle *h, bool writes, rew_pos *place) {
  *place = h->place;
  if (!h->parent) return REW_OK;
  bool unshares = writes && h->cell->tree.store->counted;
  return h->version == h->cell->version && !unshares ? REW_OK : follow_path(h, unshares, place);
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
  while (h && --h->holders == 0) {
    handle *parent = h->parent;
    if (!parent) {
      /* What a thread was writing at a fork may be in any state, so it is left alone. */
      if (h->cell->state >= FREE) rew_tree_free(&h->cell->tree);
      free(h->cell);
    }
    free(h);
    h = parent;
  }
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

#endif

/* What rew.Tree does to a tree of any type. Each operation is one session, so other threads see it whole. */
#ifndef REW_PYTHON_TREES_H
#define REW_PYTHON_TREES_H

#include "../base/pins.h"
#include "../base/session.h"

/* One session on one tree. */
typedef struct visit {
  session session;
  claim claim;
} visit;

/* NULL if the session could not start, and has raised. */
static rew_tree *begin(visit *v, const handle *h, bool writes) {
  if (!h) return NULL;
  v->claim.handle = h;
  v->claim.writes = writes;
  return enter(&v->session, &this_thread, &v->claim, 1) ? &h->cell->tree : NULL;
}

static PyObject *finish(visit *v, rew_status status) { return leave(&v->session, status) ? none() : NULL; }

/* new(type, limit, step_limit, memory_limit): 0 stands for a default. */
static PyObject *py_new(PyObject *self, PyObject *args) {
  tree_type *type;
  unsigned long long limit, step_limit, memory_limit = 0;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&KK|K", type_argument, &type, &limit, &step_limit, &memory_limit)) return NULL;
  cell *c = calloc(1, sizeof *c);
  handle *h = malloc(sizeof *h);
  rew_options options = {.limit = limit, .step_limit = step_limit, .memory_limit = memory_limit};
  if (!c || !h || rew_tree_init(&c->tree, &type->store, type->index, &options) != REW_OK) {
    free(c);
    free(h);
    return PyErr_NoMemory();
  }
  c->type = type;
  c->generation = generation;
  *h = (handle){.cell = c, .type = type, .holders = 1};
  return handle_object(h);
}

/* copy(to, from): `to` is a new tree of the type of `from`. It is of the same module, unless both are counted. */
static PyObject *py_copy(PyObject *self, PyObject *args) {
  handle *to, *from;
  visit v;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O&", handle_argument, &to, handle_argument, &from)) return NULL;
  const rew_tree *t = begin(&v, from, false);
  if (!t) return NULL;
  rew_pos place = v.claim.place;
  if (t->store->counted && to->type->store.counted) {
    place = show(&v.claim, to->type, &to->type->store);
    t = &v.claim.shown;
  }
  rew_status status = t->set ? rew_tree_copy(&to->cell->tree, t, place) : REW_OK;
  to->cell->tree.partial = t->partial;
  return finish(&v, status);
}

/* equal(a, b), of trees that are kept in the same way. */
static PyObject *py_equal(PyObject *self, PyObject *args) {
  handle *a, *b;
  session s;
  bool equal;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O&", handle_argument, &a, handle_argument, &b)) return NULL;
  claim claims[] = {{.handle = a}, {.handle = b}};
  if (!enter(&s, &this_thread, claims, 2)) return NULL;
  const rew_tree *left = &a->cell->tree, *right = &claims[1].shown;
  rew_pos place = show(&claims[1], a->type, left->store);
  equal = left->set == right->set;
  rew_status status = REW_OK;
  if (left->set && right->set) status = rew_tree_equal(left, claims[0].place, right, place, &equal);
  return leave(&s, status) ? PyBool_FromLong(equal) : NULL;
}

/* measure(tree): its size and depth. */
static PyObject *py_measure(PyObject *self, PyObject *object) {
  visit v;
  uint64_t size = 0, depth = 0;
  const rew_tree *t = begin(&v, as_handle(object), false);
  (void)self;
  if (!t) return NULL;
  if (!leave(&v.session, t->set ? rew_tree_measure(t, v.claim.place, &size, &depth) : REW_OK)) return NULL;
  return Py_BuildValue("KK", (unsigned long long)size, (unsigned long long)depth);
}

/* state(tree): set, partial, limit and step limit. */
static PyObject *py_state(PyObject *self, PyObject *object) {
  visit v;
  const rew_tree *t = begin(&v, as_handle(object), false);
  (void)self;
  if (!t) return NULL;
  rew_tree seen = *t;
  if (!leave(&v.session, REW_OK)) return NULL;
  return Py_BuildValue("NNKK", PyBool_FromLong(seen.set), PyBool_FromLong(seen.partial),
                       (unsigned long long)seen.limit, (unsigned long long)seen.step_limit);
}

/* nbytes(tree): of the whole tree. For a counted one this takes a walk. */
static PyObject *py_nbytes(PyObject *self, PyObject *object) {
  visit v;
  const rew_tree *t = begin(&v, as_handle(object), false);
  (void)self;
  if (!t) return NULL;
  size_t bytes = rew_tree_bytes(t);
  return leave(&v.session, bytes == SIZE_MAX ? REW_NO_MEMORY : REW_OK) ? PyLong_FromUnsignedLongLong(bytes) : NULL;
}

/* adjust(tree, partial, step_limit): -1 and 0 leave them as they are. */
static PyObject *py_adjust(PyObject *self, PyObject *args) {
  handle *h;
  int partial;
  unsigned long long step_limit;
  visit v;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&iK", handle_argument, &h, &partial, &step_limit)) return NULL;
  rew_tree *t = begin(&v, h, true);
  if (!t) return NULL;
  if (partial >= 0) t->partial = partial;
  if (step_limit) t->step_limit = step_limit;
  return finish(&v, REW_OK);
}

/* memory_limit(tree): the one that it was given, or 0; and the one that holds. */
static PyObject *py_memory_limit(PyObject *self, PyObject *object) {
  visit v;
  const rew_tree *t = begin(&v, as_handle(object), false);
  (void)self;
  if (!t) return NULL;
  long long given = (long long)t->memory_limit, holds = rew_memory_limit(t, REW_BOUNDLESS);
  return leave(&v.session, REW_OK) ? Py_BuildValue("LL", given, holds) : NULL;
}

/* limit_memory(tree, memory_limit): 0 stands for the default. */
static PyObject *py_limit_memory(PyObject *self, PyObject *args) {
  handle *h;
  unsigned long long bytes;
  visit v;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&K", handle_argument, &h, &bytes)) return NULL;
  rew_tree *t = begin(&v, h, true);
  if (!t) return NULL;
  rew_tree_limit_memory(t, bytes);
  return finish(&v, REW_OK);
}

/* reserve(tree, layers, nodes) */
static PyObject *py_reserve(PyObject *self, PyObject *args) {
  handle *h;
  unsigned long long layers, nodes;
  visit v;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&KK", handle_argument, &h, &layers, &nodes)) return NULL;
  rew_tree *t = begin(&v, h, true);
  return t ? finish(&v, rew_tree_reserve(t, layers, nodes)) : NULL;
}

static PyObject *py_shrink(PyObject *self, PyObject *object) {
  visit v;
  rew_tree *t = begin(&v, as_handle(object), true);
  (void)self;
  return t ? finish(&v, rew_tree_shrink(t)) : NULL;
}

/* lend(tree): a pin on the planes, their address and stride, and the number of slots. It is not counted. */
static PyObject *py_lend(PyObject *self, PyObject *object) {
  visit v;
  const rew_tree *t = begin(&v, as_handle(object), false);
  (void)self;
  if (!t) return NULL;
  rew_tree seen = *t;
  pin *taken = t->data ? take_pin(t->data) : NULL;
  if (!leave(&v.session, t->data && !taken ? REW_NO_MEMORY : REW_OK)) {
    if (taken) end_pin(taken);
    return NULL;
  }
  return Py_BuildValue("NKnn", taken ? pin_object(taken) : none(), (unsigned long long)(uintptr_t)seen.data,
                       (Py_ssize_t)seen.stride, (Py_ssize_t)seen.slots);
}

#endif

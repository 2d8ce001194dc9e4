/* The common call, in which no Python code runs: each argument is one leaf, and already of the right type.
   All else, mistakes included, is passed on to a Python function that converts, or explains. */
#ifndef REW_PYTHON_DIRECT_H
#define REW_PYTHON_DIRECT_H

#include "calls.h"

/* The items of the tuple that a direct function is bound to. */
enum { PLAN, NAMES, GENERAL, SHAPE };

static bool aliased(const frame *f) {
  for (const claim *a = f->claims + 1; a < f->claims + f->claimed; a++) {
    for (const claim *b = f->claims; b < a; b++) {
      if (conflict(a, b)) return true;
    }
  }
  return false;
}

static PyObject *pass_on(PyObject *general, PyObject *const *args, Py_ssize_t count, PyObject *names) {
  PyObject *positional = PyTuple_New(count), *keywords = PyDict_New(), *result = NULL;
  bool ready = positional && keywords;
  for (Py_ssize_t i = 0; ready && i < count; i++) {
    Py_IncRef(args[i]);
    PyTuple_SetItem(positional, i, args[i]);
  }
  for (Py_ssize_t i = 0; ready && names && i < PyTuple_Size(names); i++) {
    ready = PyDict_SetItem(keywords, PyTuple_GetItem(names, i), args[count + i]) == 0;
  }
  if (ready) result = PyObject_Call(general, positional, keywords);
  Py_DecRef(positional);
  Py_DecRef(keywords);
  return result;
}

/* The argument that is given for a name, or NULL. Keywords that are written out in a call are interned. */
static PyObject *by_keyword(PyObject *name, PyObject *keywords, PyObject *const *values) {
  for (Py_ssize_t i = 0; i < PyTuple_Size(keywords); i++) {
    if (PyTuple_GetItem(keywords, i) == name) return values[i];
  }
  return NULL;
}

static PyObject *result_of(const frame *f, PyObject *shape) {
  const binding *p = f->binding;
  if (shape == &_Py_NoneStruct && p->array_count + p->result_count < 2) {
    if (p->array_count) return made_array(f, p->leaf_count - 1);
    return p->result_count ? from_scalar(f->results[0], (rew_kind)p->results[0]) : none();
  }
  PyObject *parts = results_of(f, p->result_count);
  if (!parts || shape == &_Py_NoneStruct) return parts;
  PyObject *shaped = PyObject_Call(shape, parts, NULL);
  Py_DecRef(parts);
  return shaped;
}

static PyObject *direct(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
  const binding *p = PyCapsule_GetPointer(PyTuple_GetItem(self, PLAN), NULL);
  frame *f = open_frame(p, 0);
  if (!f) return NULL;
  Py_ssize_t all = count + (keywords ? PyTuple_Size(keywords) : 0);
  bool gathered = (size_t)all == p->leaf_count - p->array_count;
  f->prepared = false;
  for (Py_ssize_t i = 0; gathered && i < all; i++) {
    PyObject *name = i < count ? NULL : PyTuple_GetItem(PyTuple_GetItem(self, NAMES), i);
    PyObject *given = name ? by_keyword(name, keywords, args + count) : args[i];
    gathered = given && !(p->leaves[i].role == ARRAY && may_be_masked(given)) && gather(f, given);
  }
  while (gathered && f->gathered < p->leaf_count) gathered = gather(f, NULL);
  if (!gathered || aliased(f)) {
    PyErr_Clear();
    close_frame(f);
    return pass_on(PyTuple_GetItem(self, GENERAL), args, count, keywords);
  }
  PyObject *result = run_once(f) ? result_of(f, PyTuple_GetItem(self, SHAPE)) : NULL;
  close_frame(f);
  return result;
}

/* direct(binding, names, general, shape): a callable. It returns None, the one part of the result, or a tuple
   of them as `call` does; or if there is a `shape`, what that makes of the parts. */
static PyObject *py_direct(PyObject *self, PyObject *args) {
  enum { FLAGS = METH_FASTCALL | METH_KEYWORDS };
  static PyMethodDef call = {"call", (PyCFunction)(void (*)(void))direct, FLAGS, NULL};
  (void)self;
  return PyCMethod_New(&call, args, NULL, NULL);
}

#endif

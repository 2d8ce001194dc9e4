/* Trees to and from text and the file format. */
#ifndef REW_PYTHON_EXCHANGE_H
#define REW_PYTHON_EXCHANGE_H

#include "trees.h"

typedef struct output {
  char *bytes;
  size_t used, room;
  size_t enough; /* writing stops past this */
  visit *unfolding; /* of a counted tree, whose text may be far larger than the tree */
} output;

/* The text is held twice on its way to Python. */
static bool too_long(const output *out) {
  return out->unfolding && rew_exceeds(&out->unfolding->claim.handle->cell->tree, rew_amount(out->used), 2);
}

static bool append(void *context, const char *bytes, size_t count) {
  output *out = context;
  unsigned polls;
  if (out->used > out->enough || too_long(out)) return false;
  if (out->unfolding && poll_session(&out->unfolding->session, &polls)) return false;
  if (count > out->room - out->used) {
    size_t room = 2 * out->room + count;
    char *grown = realloc(out->bytes, room);
    if (!grown) return false;
    out->bytes = grown;
    out->room = room;
  }
  if (count) memcpy(out->bytes + out->used, bytes, count);
  out->used += count;
  return true;
}

REW_COLD rew_status refuse_unfolding(const rew_tree *t, const char *form) {
  return rew_fail(REW_NO_MEMORY,
                  "as %s, the term needs more than its memory limit of %lld bytes; "
                  "`save` and `value` keep each shared subtree once",
                  form, (long long)rew_memory_limit(t, REW_BOUNDLESS));
}

static PyObject *finish_output(visit *v, output *out, rew_status status) {
  if (status == REW_IO_ERROR) status = out->used > out->enough ? REW_OK : REW_NO_MEMORY;
  if (status == REW_NO_MEMORY && too_long(out)) refuse_unfolding(&v->claim.handle->cell->tree, "text");
  PyObject *bytes = NULL;
  if (leave(&v->session, status)) bytes = PyBytes_FromStringAndSize(out->bytes, (Py_ssize_t)out->used);
  free(out->bytes);
  return bytes;
}

/* text(tree, enough): the term, or a start of it that is longer than `enough`. */
static PyObject *py_text(PyObject *self, PyObject *args) {
  handle *h;
  Py_ssize_t enough;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&n", handle_argument, &h, &enough)) return NULL;
  visit *v = malloc(sizeof *v); /* since it lets Python run */
  if (!v) return PyErr_NoMemory();
  const rew_tree *t = begin(v, h, false);
  output out = {.enough = (size_t)enough, .unfolding = t && t->store->counted ? v : NULL};
  PyObject *text = t ? finish_output(v, &out, rew_tree_print(t, v->claim.place, append, &out)) : NULL;
  free(v);
  return text;
}

static PyObject *py_encode(PyObject *self, PyObject *object) {
  visit v;
  const rew_tree *t = begin(&v, as_handle(object), false);
  output out = {.enough = SIZE_MAX};
  (void)self;
  return t ? finish_output(&v, &out, rew_tree_encode(t, append, &out)) : NULL;
}

typedef enum transfer { PARSE, DECODE, LOAD, SAVE } transfer;

/* The arguments are a tree and bytes: the data, or a path. */
static PyObject *with_bytes(PyObject *args, transfer which) {
  handle *h;
  PyObject *object;
  visit v;
  if (!PyArg_ParseTuple(args, "O&S", handle_argument, &h, &object)) return NULL;
  const char *bytes = PyBytes_AsString(object);
  size_t count = (size_t)PyBytes_Size(object);
  rew_tree *t = begin(&v, h, which != SAVE);
  if (!t) return NULL;
  switch (which) {
  case PARSE: return finish(&v, rew_tree_parse(t, bytes, count));
  case DECODE: return finish(&v, rew_tree_decode(t, bytes, count));
  case LOAD: return finish(&v, rew_tree_load(t, bytes));
  default: return finish(&v, rew_tree_save(t, bytes));
  }
}

static PyObject *py_parse(PyObject *self, PyObject *args) { return (void)self, with_bytes(args, PARSE); }

static PyObject *py_decode(PyObject *self, PyObject *args) { return (void)self, with_bytes(args, DECODE); }

static PyObject *py_load(PyObject *self, PyObject *args) { return (void)self, with_bytes(args, LOAD); }

static PyObject *py_save(PyObject *self, PyObject *args) { return (void)self, with_bytes(args, SAVE); }

#endif

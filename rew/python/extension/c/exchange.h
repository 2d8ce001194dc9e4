/* Trees to and from text, the file format and node tables. */
#ifndef REW_PYTHON_EXCHANGE_H
#define REW_PYTHON_EXCHANGE_H

#include "trees.h"

typedef struct output {
  char *bytes;
  size_t used, room;
  size_t enough; /* writing stops past this */
} output;

static bool append(void *context, const char *bytes, size_t count) {
  output *out = context;
  if (out->used > out->enough) return false;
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

static PyObject *finish_output(visit *v, output *out, rew_status status) {
  if (status == REW_IO_ERROR) status = out->used > out->enough ? REW_OK : REW_NO_MEMORY;
  PyObject *bytes = NULL;
  if (leave(&v->session, status)) bytes = PyBytes_FromStringAndSize(out->bytes, (Py_ssize_t)out->used);
  free(out->bytes);
  return bytes;
}

/* text(tree, enough): the term, or a start of it that is longer than `enough`. */
static PyObject *py_text(PyObject *self, PyObject *args) {
  handle *h;
  Py_ssize_t enough;
  visit v;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&n", handle_argument, &h, &enough)) return NULL;
  const rew_tree *t = begin(&v, h, false);
  output out = {.enough = (size_t)enough};
  return t ? finish_output(&v, &out, rew_tree_print(t, v.claim.place, append, &out)) : NULL;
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

/* `addresses` is an array of pointers: to the constructors, to the children, and then to each plane. */
static rew_table table_at(size_t rows, void **addresses) {
  return (rew_table){rows, addresses[0], addresses[1], addresses + 2};
}

static PyObject *to_table(visit *v, const handle *h, PyObject *allocate) {
  const rew_tree *t = begin(v, h, false);
  if (!t) return NULL;
  rew_scalar rows;
  uint64_t depth;
  rew_status status = rew_tree_measure(t, v->claim.place, &rows.u64, &depth);
  if (status != REW_OK) return finish(v, status);
  void **addresses = call_python(allocate, (const char[]){REW_U64, REW_PTR}, 1, &rows).ptr;
  if (!addresses) return finish(v, REW_NO_MEMORY);
  rew_table table = table_at(rows.u64, addresses);
  return finish(v, rew_tree_to_table(t, v->claim.place, &table));
}

/* to_table(tree, allocate): `allocate(rows)` gives the addresses, while the tree cannot change its size. */
static PyObject *py_to_table(PyObject *self, PyObject *args) {
  handle *h;
  PyObject *allocate;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O", handle_argument, &h, &allocate)) return NULL;
  visit *v = malloc(sizeof *v); /* since it lets Python run */
  PyObject *result = v ? to_table(v, h, allocate) : PyErr_NoMemory();
  free(v);
  return result;
}

/* from_table(tree, rows, addresses, root) */
static PyObject *py_from_table(PyObject *self, PyObject *args) {
  handle *h;
  Py_ssize_t rows, root;
  void **addresses;
  visit v;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&nO&n", handle_argument, &h, &rows, address_argument, &addresses, &root)) {
    return NULL;
  }
  rew_table table = table_at((size_t)rows, addresses);
  rew_tree *t = begin(&v, h, true);
  return t ? finish(&v, rew_tree_from_table(t, &table, (size_t)root)) : NULL;
}

#endif

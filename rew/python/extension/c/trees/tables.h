/* Trees to and from node tables. */
#ifndef REW_PYTHON_TABLES_H
#define REW_PYTHON_TABLES_H

#include "exchange.h"

/* `addresses` is an array of pointers: to the constructors, to the children, and then to each plane. */
static rew_table table_at(size_t rows, void **addresses) {
  return (rew_table){rows, addresses[0], addresses[1], addresses + 2};
}

static rew_status allocate_table(PyObject *allocate, uint64_t rows, rew_table *table) {
  void **addresses = call_python(allocate, (const char[]){REW_U64, REW_PTR}, 1, &(rew_scalar){.u64 = rows}).ptr;
  if (!addresses) return REW_NO_MEMORY;
  *table = table_at(rows, addresses);
  return REW_OK;
}

static bool too_many_rows(const rew_tree *t, uint64_t rows) {
  int64_t row_bytes = sizeof(int32_t) + sizeof(int64_t) * t->store->arity;
  for (uint32_t i = 0; i < t->store->plane_count; i++) row_bytes += t->store->planes[i].bytes;
  return t->store->counted && rew_exceeds(t, rew_amount(rows), row_bytes);
}

static rew_status to_table(const rew_tree *t, rew_pos place, PyObject *allocate) {
  uint64_t rows;
  rew_table table;
  REW_TRY(rew_tree_measure(t, place, &rows, NULL));
  if (too_many_rows(t, rows)) return refuse_unfolding(t, "a table");
  REW_TRY(allocate_table(allocate, rows, &table));
  return rew_tree_to_table(t, place, &table);
}

/* to_table(tree, allocate): `allocate(rows)` gives the addresses, while the tree cannot change its size. */
static PyObject *py_to_table(PyObject *self, PyObject *args) {
  handle *h;
  PyObject *allocate;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O", handle_argument, &h, &allocate)) return NULL;
  visit *v = malloc(sizeof *v); /* since it lets Python run */
  if (!v) return PyErr_NoMemory();
  const rew_tree *t = begin(v, h, false);
  PyObject *result = t ? finish(v, to_table(t, v->claim.place, allocate)) : NULL;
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

/* Arrays of plain elements as the arguments and the results of calls. An argument is read where it lies, and a
   result is a NumPy array that owns the vector which the call has made. */
#ifndef REW_PYTHON_ARRAYS_H
#define REW_PYTHON_ARRAYS_H

#include "../base/session.h"

/* `ArrayLayout` in ../native.py */
typedef struct array_layout {
  Py_ssize_t least, most;
  int dimensions;
  Py_ssize_t width;
  Py_ssize_t bytes, first;
  PyObject *dtype;
} array_layout;

enum { ANY_WIDTH = -1 };

static int layout_argument(PyObject *tuple, void *out) {
  array_layout *a = out;
  return PyArg_ParseTuple(tuple, "nninnnO", &a->least, &a->most, &a->dimensions, &a->width, &a->bytes, &a->first,
                          &a->dtype);
}

static bool has_length(const array_layout *a, Py_ssize_t length) { return a->least <= length && length <= a->most; }

static bool is_gapless(const Py_buffer *view) {
  Py_ssize_t step = view->itemsize;
  for (int axis = view->ndim; view->strides && axis--; step *= view->shape[axis]) {
    if (view->shape[axis] > 1 && view->strides[axis] != step) return false;
  }
  return true;
}

/* Whether a user's buffer can be read as it is. */
static bool is_ready(const Py_buffer *view, rew_kind kind, const array_layout *a) {
  return view->ndim == a->dimensions && holds_kind(view, kind) && (uintptr_t)view->buf % (size_t)view->itemsize == 0 &&
         is_gapless(view) && has_length(a, view->shape[0]) &&
         (view->ndim == 1 || a->width == ANY_WIDTH || view->shape[1] == a->width);
}

static bool is_exactly(PyObject *object, PyTypeObject *type) {
  PyObject *own = PyObject_Type(object);
  Py_DecRef(own);
  return own == (PyObject *)type;
}

static bool is_own_number(PyObject *object) {
  return is_exactly(object, &PyFloat_Type) || is_exactly(object, &PyLong_Type) || is_exactly(object, &PyBool_Type);
}

/* A bytearray of the items of a list or a tuple. NULL, with or without an exception, unless all are Python's own
   numbers and fit. */
static PyObject *pack_numbers(PyObject *items, Py_ssize_t length, rew_kind kind) {
  unsigned bytes = rew_kind_bytes(kind);
  PyObject *packed = PyByteArray_FromStringAndSize(NULL, length * bytes);
  for (Py_ssize_t i = 0; packed && i < length; i++) {
    rew_scalar value;
    PyObject *item = PySequence_GetItem(items, i);
    bool fits = item && is_own_number(item) && to_number(item, kind, &value);
    Py_DecRef(item);
    if (!fits) return Py_DecRef(packed), NULL;
    rew_copy_scalar(PyByteArray_AsString(packed) + i * bytes, &value, bytes);
  }
  return packed;
}

static rew_column column_of_buffer(const Py_buffer *view, const array_layout *a) {
  size_t count = view->ndim ? (size_t)view->shape[0] : 0;
  return rew_matrix_column(view->buf, 0, count, a->width == ANY_WIDTH ? (size_t)view->shape[1] : 0);
}

/* A result that a tree, a constant or another result has too is copied, so that NumPy may write to it. */
static rew_status own_vector(rew_link *vector) {
  if (!rew_is_shared(*vector)) return REW_OK;
  rew_account_open();
  return rew_unshare_any(rew_open_cache(), NULL, vector);
}

/* The base of a NumPy array. Its link follows the bytes that every object has. */
static PyObject *owner_type, *ndarray;
static Py_ssize_t object_bytes;

static rew_link *owned_by(PyObject *owner) { return (rew_link *)(void *)((char *)owner + object_bytes); }

static int lend_elements(PyObject *owner, Py_buffer *view, int flags) {
  rew_link vector = *owned_by(owner);
  size_t bytes = vector ? rew_vector_length(vector) * REW_VECTOR(vector)->bytes : 0;
  char *elements = vector ? rew_vector_data(vector, 0) : (char *)owner;
  return PyBuffer_FillInfo(view, owner, elements, (Py_ssize_t)bytes, false, flags);
}

static void owner_dies(PyObject *owner) {
  rew_drop_result(*owned_by(owner));
  PyObject_Free(owner);
  Py_DecRef(owner_type);
}

/* Before the first array result. */
REW_COLD bool prepare_arrays(void) {
  enum { GET_BUFFER = 1, DEALLOC = 52, NO_INSTANTIATION = 1 << 7 };
  if (owner_type) return true;
  PyObject *numpy = PyImport_ImportModule("numpy");
  ndarray = numpy ? PyObject_GetAttrString(numpy, "ndarray") : NULL;
  PyObject *size = ndarray ? PyObject_GetAttrString((PyObject *)&PyBaseObject_Type, "__basicsize__") : NULL;
  if (size && !owner_type) {
    object_bytes = PyLong_AsSsize_t(size);
    PyType_Slot slots[] = {{GET_BUFFER, (void *)(uintptr_t)lend_elements}, {DEALLOC, (void *)(uintptr_t)owner_dies}, {0}};
    int bytes = (int)object_bytes + (int)sizeof(rew_link);
    owner_type = PyType_FromSpec(&(PyType_Spec){"rew.Elements", bytes, 0, NO_INSTANTIATION, slots});
  }
  Py_DecRef(numpy), Py_DecRef(size);
  return owner_type != NULL;
}

static PyObject *from_utf8(const char *bytes, size_t length) {
  return PyUnicode_DecodeUTF8(length ? bytes : "", (Py_ssize_t)length, "surrogateescape");
}

static PyObject *array_over(PyObject *owner, Py_ssize_t offset, size_t length, PyObject *dtype) {
  return PyObject_CallFunction(ndarray, "nOOn", (Py_ssize_t)length, dtype, owner, offset);
}

/* A NumPy array, which takes the vector from its place. */
static PyObject *from_vector(rew_link *vector, PyObject *dtype) {
  PyObject *owner = PyType_GenericAlloc((PyTypeObject *)owner_type, 0);
  if (!owner) return NULL;
  PyObject *array = array_over(owner, 0, rew_vector_length(*owned_by(owner) = rew_detach(vector)), dtype);
  Py_DecRef(owner);
  return array;
}

/* A zeroed bytearray for the record of an inline array. */
static PyObject *new_record(const array_layout *a) {
  PyObject *record = PyByteArray_FromStringAndSize(NULL, a->bytes);
  if (record) memset(PyByteArray_AsString(record), 0, (size_t)a->bytes);
  return record;
}

/* A NumPy array of its elements. */
static PyObject *from_record(PyObject *record, const array_layout *a) {
  uint32_t length = (uint32_t)a->most;
  if (a->least < a->most) memcpy(&length, PyByteArray_AsString(record), sizeof length);
  return array_over(record, a->first, length, a->dtype);
}

/* take_rows(tree, dtype): a NumPy array for each vector in the vector at its root. Nothing else has the tree. */
static PyObject *py_take_rows(PyObject *self, PyObject *args) {
  handle *h;
  PyObject *dtype;
  session s;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O", handle_argument, &h, &dtype) || !prepare_arrays()) return NULL;
  if (!enter(&s, &this_thread, NULL, 0)) return NULL;
  rew_link *root = &h->cell->tree.root;
  size_t count = rew_vector_length(*root);
  rew_status status = own_vector(root);
  for (size_t i = 0; i < count && status == REW_OK; i++) status = own_vector(rew_child_link(*root, i));
  PyObject *rows = leave(&s, status) ? PyTuple_New((Py_ssize_t)count) : NULL;
  for (size_t i = 0; rows && i < count; i++) {
    PyObject *row = from_vector(rew_child_link(*root, i), dtype);
    if (!row || PyTuple_SetItem(rows, (Py_ssize_t)i, row)) return Py_DecRef(rows), NULL;
  }
  return rows;
}

#endif

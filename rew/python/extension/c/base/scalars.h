/* Python's numbers as REW's scalars, and back. A number that does not fit is refused, never cut. */
#ifndef REW_PYTHON_SCALARS_H
#define REW_PYTHON_SCALARS_H

#include "abi.h"
#include "rew_runtime.h"

#include <math.h>

static const char *const kind_names[] = {"i8",  "i16", "i32", "int",   "u8",   "u16",
                                         "u32", "u64", "f32", "float", "bool", "ptr"};

static bool does_not_fit(rew_kind kind) {
  PyErr_Clear();
  PyErr_Format(PyExc_OverflowError, "the number does not fit in %s", kind_names[kind]);
  return false;
}

static bool to_integer(PyObject *object, rew_kind kind, rew_scalar *out) {
  int overflow;
  long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (number == -1 && !overflow && PyErr_Occurred()) return false;
  unsigned bits = 8 * rew_kind_bytes(kind);
  bool is_signed = kind <= REW_I64;
  if (overflow > 0 && bits == 64 && !is_signed) {
    PyObject *exact = PyNumber_Index(object);
    if (!exact) return false;
    out->u64 = PyLong_AsUnsignedLongLong(exact);
    Py_DecRef(exact);
    return !PyErr_Occurred() || does_not_fit(kind);
  }
  long long greatest = bits == 64 ? INT64_MAX : (1LL << (bits - is_signed)) - 1;
  if (overflow || number > greatest || number < (is_signed ? -greatest - 1 : 0)) return does_not_fit(kind);
  switch (bits) {
  case 8: out->u8 = (uint8_t)number; break;
  case 16: out->u16 = (uint16_t)number; break;
  case 32: out->u32 = (uint32_t)number; break;
  default: out->u64 = (uint64_t)number;
  }
  return true;
}

static bool to_float(PyObject *object, rew_kind kind, rew_scalar *out) {
  double number = PyFloat_AsDouble(object);
  if (number == -1 && PyErr_Occurred()) return false;
  if (kind == REW_F64) {
    out->f64 = number;
    return true;
  }
  out->f32 = (float)number;
  return !isinf(out->f32) || isinf(number) || does_not_fit(kind);
}

/* NumPy's bool is no integer, so this goes by equality. */
static bool to_bool(PyObject *object, rew_scalar *out) {
  enum { EQUAL = 2 };
  for (out->u8 = 0; out->u8 < 2; out->u8++) {
    PyObject *truth = PyBool_FromLong(out->u8);
    int equal = PyObject_RichCompareBool(object, truth, EQUAL);
    Py_DecRef(truth);
    if (equal) return equal > 0;
  }
  PyErr_Format(PyExc_TypeError, "True or False is required");
  return false;
}

static bool to_number(PyObject *object, rew_kind kind, rew_scalar *out) {
  switch (kind) {
  case REW_F32:
  case REW_F64: return to_float(object, kind, out);
  case REW_BOOL: return to_bool(object, out);
  default: return to_integer(object, kind, out);
  }
}

/* Whether the object may have a mask, which its buffer and its conversions to numbers would drop. Masked
   arrays are written in Python, so the classes that are static in C need no look at their attributes. */
static inline bool may_be_masked(PyObject *object) {
  enum { HEAP_TYPE = 1 << 9 };
  static PyObject *name;
  if (!(class_flags(object) & HEAP_TYPE)) return false;
  if (!name && !(name = PyUnicode_InternFromString("_mask"))) return true;
  return PyObject_HasAttr(object, name);
}

REW_COLD bool is_unmasked(PyObject *object) {
  PyObject *mask = PyObject_GetAttrString(object, "_mask");
  int masked = mask ? PyObject_IsTrue(mask) : -1;
  Py_DecRef(mask);
  if (masked > 0) PyErr_Format(PyExc_TypeError, "the value is masked");
  return !masked;
}

/* A datetime64 or timedelta64, or pandas' wrapper of one, as the integer that it is. NaT is refused. */
REW_COLD bool time_to_number(PyObject *object, rew_kind kind, rew_scalar *out) {
  PyErr_Clear();
  bool is_wrapped = PyObject_HasAttrString(object, "asm8");
  PyObject *time = is_wrapped ? PyObject_GetAttrString(object, "asm8") : Py_BuildValue("O", object);
  PyObject *dtype = time ? PyObject_GetAttrString(time, "dtype") : NULL;
  PyObject *letter = dtype ? PyObject_GetAttrString(dtype, "kind") : NULL;
  PyObject *is_time = letter ? PyObject_CallMethod(letter, "startswith", "((ss))", "m", "M") : NULL;
  PyObject *count = NULL;
  if (is_time && PyObject_IsTrue(is_time) > 0) count = PyObject_CallMethod(time, "astype", "s", "i8");
  rew_scalar ticks;
  bool is_number = count && to_integer(count, REW_I64, &ticks) && ticks.i64 != INT64_MIN;
  PyErr_Clear();
  if (!is_number) PyErr_Format(PyExc_TypeError, "a value of type %s is required", kind_names[kind]);
  bool ok = is_number && to_number(count, kind, out);
  Py_DecRef(time), Py_DecRef(dtype), Py_DecRef(letter), Py_DecRef(is_time), Py_DecRef(count);
  return ok;
}

/* False, with an exception set, if the object is not a value of that kind. */
static bool to_scalar(PyObject *object, rew_kind kind, rew_scalar *out) {
  if (REW_UNLIKELY(may_be_masked(object)) && !is_unmasked(object)) return false;
  if (to_number(object, kind, out)) return true;
  return PyErr_ExceptionMatches(PyExc_TypeError) && time_to_number(object, kind, out);
}

static PyObject *from_scalar(rew_scalar value, rew_kind kind) {
  switch (kind) {
  case REW_I8: return PyLong_FromLongLong(value.i8);
  case REW_I16: return PyLong_FromLongLong(value.i16);
  case REW_I32: return PyLong_FromLongLong(value.i32);
  case REW_I64: return PyLong_FromLongLong(value.i64);
  case REW_U8: return PyLong_FromLongLong(value.u8);
  case REW_U16: return PyLong_FromLongLong(value.u16);
  case REW_U32: return PyLong_FromLongLong(value.u32);
  case REW_F32: return PyFloat_FromDouble(value.f32);
  case REW_F64: return PyFloat_FromDouble(value.f64);
  case REW_BOOL: return PyBool_FromLong(value.u8);
  default: return PyLong_FromUnsignedLongLong(value.u64);
  }
}

static PyObject *from_scalars(const rew_scalar *values, const char *kinds, size_t count) {
  PyObject *tuple = PyTuple_New((Py_ssize_t)count);
  for (size_t i = 0; tuple && i < count; i++) {
    PyObject *item = from_scalar(values[i], (rew_kind)kinds[i]);
    if (!item || PyTuple_SetItem(tuple, (Py_ssize_t)i, item)) {
      Py_DecRef(tuple);
      return NULL;
    }
  }
  return tuple;
}

/* Whether a buffer's items are scalars of that kind, in this machine's byte order. */
static bool holds_kind(const Py_buffer *view, rew_kind kind) {
  const char *letters = kind <= REW_I64 ? "bhilq" : kind == REW_BOOL ? "?"
                        : kind == REW_F32 || kind == REW_F64 ? "fd" : "BHILQ";
  const char *format = view->format ? view->format : "";
  if (*format && strchr(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "@=>" : "@=<", *format)) format++;
  return view->itemsize == (Py_ssize_t)rew_kind_bytes(kind) && *format && !format[1] && strchr(letters, *format);
}

/* scalar(kind, object): the object as that kind would hold it. */
static PyObject *py_scalar(PyObject *self, PyObject *args) {
  int kind;
  PyObject *object;
  rew_scalar value;
  (void)self;
  if (!PyArg_ParseTuple(args, "iO", &kind, &object)) return NULL;
  return to_scalar(object, (rew_kind)kind, &value) ? from_scalar(value, (rew_kind)kind) : NULL;
}

#endif

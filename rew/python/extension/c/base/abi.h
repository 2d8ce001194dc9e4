/* The part of CPython's stable ABI that the extension uses.

   Many systems have Python without its headers, and a C compiler is all that REW may ask for. The ABI
   fixes these declarations for Python 3.11 and later; a test holds them against Python.h. */
#ifndef REW_PYTHON_ABI_H
#define REW_PYTHON_ABI_H

#include <stdbool.h>
#include <sys/types.h>

#ifndef Py_PYTHON_H
typedef struct _object PyObject;
typedef struct _typeobject PyTypeObject;
typedef struct _ts PyThreadState;
typedef ssize_t Py_ssize_t;
typedef PyObject *(*PyCFunction)(PyObject *, PyObject *);

typedef struct PyMethodDef {
  const char *ml_name;
  PyCFunction ml_meth;
  int ml_flags;
  const char *ml_doc;
} PyMethodDef;

typedef struct Py_buffer {
  void *buf;
  PyObject *obj;
  Py_ssize_t len, itemsize;
  int readonly, ndim;
  char *format;
  Py_ssize_t *shape, *strides, *suboffsets;
  void *internal;
} Py_buffer;

typedef struct {
  int slot;
  void *pfunc;
} PyType_Slot;

typedef struct {
  const char *name;
  int basicsize, itemsize;
  unsigned int flags;
  PyType_Slot *slots;
} PyType_Spec;
#endif

#define METH_VARARGS 0x0001
#define METH_KEYWORDS 0x0002
#define METH_O 0x0008
#define METH_FASTCALL 0x0080
#ifndef PyBUF_RECORDS_RO
#define PyBUF_STRIDES 0x0018
#define PyBUF_RECORDS_RO 0x001c
#endif

extern PyObject _Py_NoneStruct, *PyExc_TypeError, *PyExc_OverflowError;
extern PyObject *PyExc_Exception, *PyExc_RuntimeError;
extern PyTypeObject PyBaseObject_Type, PyBool_Type, PyFloat_Type, PyList_Type, PyLong_Type, PyTuple_Type;
extern PyTypeObject PyDict_Type, PyUnicode_Type;

void Py_IncRef(PyObject *);
void Py_DecRef(PyObject *);
PyObject *Py_BuildValue(const char *, ...);
int PyArg_ParseTuple(PyObject *, const char *, ...);

PyObject *PyErr_Occurred(void);
int PyErr_ExceptionMatches(PyObject *);
PyObject *PyErr_NoMemory(void);
PyObject *PyErr_Format(PyObject *, const char *, ...);
void PyErr_Clear(void);
int PyErr_CheckSignals(void);
void PyErr_Fetch(PyObject **, PyObject **, PyObject **);
void PyErr_Restore(PyObject *, PyObject *, PyObject *);

int PyGC_Enable(void);
int PyGC_Disable(void);

PyThreadState *PyEval_SaveThread(void);
void PyEval_RestoreThread(PyThreadState *);

PyObject *PyImport_ImportModule(const char *);
PyObject *PyModule_New(const char *);
int PyModule_AddFunctions(PyObject *, PyMethodDef *);
PyObject *PyCMethod_New(PyMethodDef *, PyObject *, PyObject *, PyTypeObject *);
PyObject *PyCapsule_New(void *, const char *, void (*)(PyObject *));
void *PyCapsule_GetPointer(PyObject *, const char *);
int PyCapsule_IsValid(PyObject *, const char *);

PyObject *PyObject_GetAttr(PyObject *, PyObject *);
PyObject *PyObject_GetAttrString(PyObject *, const char *);
int PyObject_HasAttr(PyObject *, PyObject *);
int PyObject_HasAttrString(PyObject *, const char *);
PyObject *PyObject_GenericGetAttr(PyObject *, PyObject *);
int PyObject_GenericSetAttr(PyObject *, PyObject *, PyObject *);
PyObject *PyObject_Call(PyObject *, PyObject *, PyObject *);
PyObject *PyObject_CallFunction(PyObject *, const char *, ...);
PyObject *PyObject_CallMethod(PyObject *, const char *, const char *, ...);
int PyObject_GetBuffer(PyObject *, Py_buffer *, int);
int PyBuffer_FillInfo(Py_buffer *, PyObject *, void *, Py_ssize_t, int, int);
void PyBuffer_Release(Py_buffer *);
int PyObject_RichCompareBool(PyObject *, PyObject *, int);
int PyCallable_Check(PyObject *);
int PyObject_IsTrue(PyObject *);
PyObject *PyObject_Type(PyObject *);
unsigned long PyType_GetFlags(PyTypeObject *);
void *PyType_GetSlot(PyTypeObject *, int);
PyObject *PyType_FromSpec(PyType_Spec *);
PyObject *PyType_GenericAlloc(PyTypeObject *, Py_ssize_t);
void PyObject_Free(void *);

Py_ssize_t PySequence_Size(PyObject *);
PyObject *PySequence_GetItem(PyObject *, Py_ssize_t);

PyObject *PyNumber_Index(PyObject *);
long long PyLong_AsLongLongAndOverflow(PyObject *, int *);
unsigned long long PyLong_AsUnsignedLongLong(PyObject *);
Py_ssize_t PyLong_AsSsize_t(PyObject *);
void *PyLong_AsVoidPtr(PyObject *);
double PyFloat_AsDouble(PyObject *);
PyObject *PyLong_FromLongLong(long long);
PyObject *PyLong_FromUnsignedLongLong(unsigned long long);
PyObject *PyLong_FromVoidPtr(void *);
PyObject *PyFloat_FromDouble(double);
PyObject *PyBool_FromLong(long);

PyObject *PyTuple_New(Py_ssize_t);
Py_ssize_t PyTuple_Size(PyObject *);
PyObject *PyTuple_GetItem(PyObject *, Py_ssize_t);
int PyTuple_SetItem(PyObject *, Py_ssize_t, PyObject *);
PyObject *PyList_New(Py_ssize_t);
Py_ssize_t PyList_Size(PyObject *);
PyObject *PyList_GetItem(PyObject *, Py_ssize_t);
int PyList_SetItem(PyObject *, Py_ssize_t, PyObject *);
int PyList_Append(PyObject *, PyObject *);
PyObject *PyDict_New(void);
Py_ssize_t PyDict_Size(PyObject *);
PyObject *PyDict_GetItemWithError(PyObject *, PyObject *);
int PyDict_Next(PyObject *, Py_ssize_t *, PyObject **, PyObject **);
int PyDict_SetItem(PyObject *, PyObject *, PyObject *);
PyObject *PyBytes_FromStringAndSize(const char *, Py_ssize_t);
char *PyBytes_AsString(PyObject *);
Py_ssize_t PyBytes_Size(PyObject *);
PyObject *PyByteArray_FromStringAndSize(const char *, Py_ssize_t);
char *PyByteArray_AsString(PyObject *);
const char *PyUnicode_AsUTF8AndSize(PyObject *, Py_ssize_t *);
PyObject *PyUnicode_DecodeUTF8(const char *, Py_ssize_t, const char *);
PyObject *PyUnicode_InternFromString(const char *);
PyObject *PyUnicode_AsEncodedString(PyObject *, const char *, const char *);

/* An object begins with its count and its type, unless this is a free-threaded Python. The extension checks. */
typedef struct object_head {
  Py_ssize_t count;
  PyTypeObject *type;
} object_head;

static bool heads_are_known;

static inline PyTypeObject *type_of(PyObject *object) {
  if (heads_are_known) return ((object_head *)object)->type;
  PyObject *type = PyObject_Type(object);
  Py_DecRef(type);
  return (PyTypeObject *)type;
}

/* Whether it may have others than the caller and the one that the caller has it from. */
static inline bool has_other_holders(PyObject *object) {
  return !heads_are_known || (size_t)((object_head *)object)->count > 2;
}

static inline unsigned long class_flags(PyObject *object) { return PyType_GetFlags(type_of(object)); }

static inline bool is_tuple(PyObject *object) { return class_flags(object) & 1UL << 26; /* TUPLE_SUBCLASS */ }

static inline bool is_text(PyObject *object) { return class_flags(object) & 1UL << 28; /* UNICODE_SUBCLASS */ }

static inline PyObject *none(void) {
  Py_IncRef(&_Py_NoneStruct);
  return &_Py_NoneStruct;
}

#endif

/* Calls of a module's functions.

   A binding lists a function's leaves: its arguments once tuples and variants are flattened, and then the
   trees and arrays that it makes. A call gathers them into the runtime's columns, and runs in one session. */
#ifndef REW_PYTHON_CALLS_H
#define REW_PYTHON_CALLS_H

#include "arrays.h"
#include "../base/pins.h"
#include "../base/session.h"

typedef enum role { SCALAR, ARRAY, FUNCTION, MADE_RECORD, MADE_VECTOR, MADE_TEXT, READ_TREE, WRITTEN_TREE } role;

typedef struct leaf {
  role role;
  int kind; /* of a scalar or of an array's elements; of a function, its adapter */
  const tree_type *type;
  array_layout array;
} leaf;

static bool is_made_array(const leaf *l) { return l->role >= MADE_RECORD && l->role <= MADE_TEXT; }

typedef struct binding {
  const module_services *module;
  const rew_batch *batch;
  bool serial;  /* an extern is written in Python */
  bool foreign; /* an extern is a C function, and no thunk */
  char *results;
  size_t result_count, leaf_count;
  size_t array_count;    /* of those that it makes */
  PyObject *description; /* of the leaves, which borrow from it */
  leaf leaves[];
} binding;

/* What a column points to. */
typedef struct argument {
  PyObject *held;
  union {
    rew_scalar scalar;
    Py_buffer array;
    rew_outside function;
    rew_ragged made; /* A single call has only its `values`. */
  };
} argument;

enum { NEAR = 12 };

/* The state of one call. OpenMP's threads read it even while the caller runs Python, so it is on the heap. */
typedef struct frame {
  const binding *binding;
  local *local;
  session session;
  request request;
  bool foreign;  /* it may call a C function */
  bool prepared; /* Python has checked and converted its arguments */
  argument *arguments;
  rew_scalar *results;
  claim *claims;
  size_t gathered, claimed;
  void *far;
  struct {
    rew_column columns[NEAR];
    argument arguments[NEAR];
    rew_scalar results[NEAR];
    claim claims[NEAR];
  } near;
} frame;

static PyObject *handle_attribute;

REW_COLD frame *new_frame(local *own) {
  frame *f = malloc(sizeof *f);
  if (!f) return PyErr_NoMemory(), NULL;
  f->local = own;
  pthread_setspecific(thread_key, own);
  return f;
}

/* NULL if there is no memory, which it raises. */
static frame *open_frame(const binding *p, size_t extra_claims) {
  size_t columns = p->leaf_count + p->result_count;
  local *own = &this_thread;
  frame *f = own->frame;
  own->frame = NULL;
  if (!f && !(f = new_frame(own))) return NULL;
  f->binding = p;
  f->request = (request){.module = p->module, .batch = p->batch, .columns = f->near.columns, .serial = p->serial};
  f->foreign = p->foreign;
  f->prepared = true;
  f->arguments = f->near.arguments;
  f->results = f->near.results;
  f->claims = f->near.claims;
  f->gathered = f->claimed = 0;
  f->far = NULL;
  if (columns + extra_claims <= NEAR) return f;
  f->far = malloc(columns * (sizeof f->near / NEAR) + extra_claims * sizeof(claim));
  if (!f->far) return free(f), PyErr_NoMemory(), NULL;
  f->request.columns = f->far;
  f->arguments = (argument *)(f->request.columns + columns);
  f->results = (rew_scalar *)(f->arguments + columns);
  f->claims = (claim *)(f->results + columns);
  return f;
}

static void close_frame(frame *f) {
  for (size_t i = 0; i < f->gathered; i++) {
    argument *a = &f->arguments[i];
    if (!a->held) continue;
    const leaf *l = &f->binding->leaves[i];
    if (l->role == ARRAY) {
      PyBuffer_Release(&a->array);
    } else {
      Py_DecRef(a->held);
    }
    if (is_made_array(l)) rew_drop_result(a->made.values);
  }
  if (f->far) free(f->far);
  if (f->local->frame) free(f->local->frame);
  f->local->frame = f;
}

static bool mismatch(void) { return PyErr_Format(PyExc_TypeError, "an argument has the wrong type"), false; }

static bool add_claim(frame *f, PyObject *capsule, const leaf *l) {
  const handle *h = as_handle(capsule);
  if (!h) return false;
  if (!fits(h, l->type)) return mismatch();
  f->claims[f->claimed].handle = h;
  f->claims[f->claimed++].writes = l->role == WRITTEN_TREE;
  return true;
}

static bool gather_text(PyObject *object, const leaf *l, rew_column *column) {
  Py_ssize_t length;
  const char *bytes = PyUnicode_AsUTF8AndSize(object, &length);
  if (!bytes) return false;
  *column = rew_column_of(bytes, 0, (size_t)length);
  return (l->kind == REW_U8 && l->array.dimensions == 1 && has_length(&l->array, length)) || mismatch();
}

static bool gather_numbers(PyObject *items, const leaf *l, argument *a, rew_column *column) {
  Py_ssize_t length = PySequence_Size(items);
  if (l->array.dimensions != 1 || !has_length(&l->array, length)) return mismatch();
  PyObject *packed = pack_numbers(items, length, (rew_kind)l->kind);
  if (packed && PyObject_GetBuffer(packed, &a->array, PyBUF_STRIDES) == 0) {
    a->held = packed;
    *column = rew_column_of(length ? a->array.buf : NULL, 0, (size_t)length);
  }
  Py_DecRef(packed);
  return a->held || mismatch();
}

/* While any tree has lent its planes, an array may be a view of the one that is rewritten. */
REW_OUTLINE bool gather_array(const frame *f, PyObject *object, const leaf *l, argument *a, rew_column *column) {
  if (is_text(object)) return gather_text(object, l, column);
  if (is_exactly(object, &PyList_Type) || is_exactly(object, &PyTuple_Type)) return gather_numbers(object, l, a, column);
  if (PyObject_GetBuffer(object, &a->array, f->prepared ? PyBUF_STRIDES : PyBUF_RECORDS_RO)) return false;
  a->held = object;
  if (!f->prepared && (!is_ready(&a->array, (rew_kind)l->kind, &l->array) || (f->binding->batch->writes && pin_count))) {
    return mismatch();
  }
  *column = column_of_buffer(&a->array, &l->array);
  return true;
}

/* A column of a batch is (address, step, count, width, address of offsets), with 0 for what it does not have.
   A result with offsets is gathered. */
REW_OUTLINE bool gather_column(const frame *f, PyObject *object, const leaf *l, argument *a, rew_column *column) {
  void *address;
  size_t *offsets;
  Py_ssize_t step, count, width;
  if (!PyArg_ParseTuple(object, "O&nnnO&", address_argument, &address, &step, &count, &width, address_argument,
                        &offsets)) {
    return false;
  }
  if (!offsets) {
    *column = rew_matrix_column(address, (size_t)step, (size_t)count, (size_t)width);
  } else if (is_made_array(l)) {
    *column = rew_ragged_column(&a->made, offsets, f->request.count);
    a->held = none();
  } else {
    *column = rew_rows_column(address, (size_t)step, offsets);
  }
  return true;
}

static bool make_room(const leaf *l, argument *a, rew_column *column) {
  a->made.values = NULL;
  if (!(a->held = l->role == MADE_RECORD ? new_record(&l->array) : none())) return false;
  column->data = l->role == MADE_RECORD ? (void *)PyByteArray_AsString(a->held) : &a->made.values;
  return true;
}

/* Takes a Python callable, or the address of a C function. That of a thunk comes in a tuple. A thunk is both
   native and hosted, though its `hosted` is only a mark. */
static rew_outside to_outside(PyObject *object) {
  if (PyCallable_Check(object)) return (rew_outside){.hosted = object};
  bool thunk = is_tuple(object);
  void *address = PyLong_AsVoidPtr(thunk ? PyTuple_GetItem(object, 0) : object);
  return (rew_outside){(void (*)(void))(uintptr_t)address, thunk ? address : NULL};
}

/* Fills the next column. An array that a single call makes needs no object. */
static bool gather(frame *f, PyObject *object) {
  const leaf *l = &f->binding->leaves[f->gathered];
  argument *a = &f->arguments[f->gathered];
  rew_column *column = &f->request.columns[f->gathered++];
  *column = (rew_column){0};
  a->held = NULL;
  if (l->role >= READ_TREE) {
    /* Past the tree's `__getattr__`, whose mere presence slows the usual look-up. */
    a->held = PyObject_GenericGetAttr(object, handle_attribute);
    return a->held && add_claim(f, a->held, l);
  }
  if (l->role == FUNCTION) {
    a->function = to_outside(object);
    f->request.serial |= a->function.hosted != NULL;
    f->foreign |= !a->function.hosted;
    column->function = f->binding->module->adapters[l->kind];
    column->data = &a->function;
    return true;
  }
  if (f->request.batched) return gather_column(f, object, l, a, column);
  if (l->role == ARRAY) return gather_array(f, object, l, a, column);
  if (l->role != SCALAR) return make_room(l, a, column);
  column->data = &a->scalar;
  return to_scalar(object, (rew_kind)l->kind, &a->scalar);
}

/* The trees that a call builds are new, so they get the memory limit of the call. */
static void hand_down_limit(const frame *f) {
  const binding *p = f->binding;
  if (p->batch->subject == REW_NONE) return;
  const rew_tree *subject = f->request.columns[p->batch->subject].data;
  for (claim *c = f->claims; subject && subject->memory_limit && c < f->claims + f->claimed; c++) {
    if (c->writes && !c->shown.memory_limit) rew_tree_limit_memory(&c->shown, subject->memory_limit);
  }
}

/* While the trees that may share them are still claimed. */
REW_OUTLINE rew_status own_results(const frame *f) {
  for (size_t i = 0; i < f->binding->leaf_count; i++) {
    if (f->binding->leaves[i].role == MADE_VECTOR) REW_TRY(own_vector(&f->arguments[i].made.values));
  }
  return REW_OK;
}

/* Runs a gathered call. The claims past those of the leaves are the trees of an `each`. */
static bool run(frame *f) {
  const binding *p = f->binding;
  session *s = &f->session;
  if (!enter(s, f->local, f->claims, f->claimed)) return false;
  claim *c = f->claims;
  for (size_t i = 0; i < p->leaf_count; i++) {
    if (p->leaves[i].role < READ_TREE || (f->request.trees && i == p->batch->subject)) continue;
    f->request.columns[i].count = show(c, p->leaves[i].type, p->leaves[i].type->native);
    f->request.columns[i].data = &c++->shown;
  }
  publish_windows(f->claims, c);
  for (size_t i = 0; f->request.trees && i < f->request.count; i++, c++) {
    const tree_type *type = p->leaves[p->batch->subject].type;
    show(c, type, type->native);
    f->request.trees[i] = &c->shown;
  }
  if (p->batch->builds) hand_down_limit(f);
  f->request.session = s;
  s->request = &f->request;
  if (f->foreign) {
    /* Any C function may run Python unannounced, and a change of stacks at each call of it would be slow. */
    join_hosts(s);
    p->module->run(&f->request);
  } else {
    on_deep_stack(&f->local->stacks, p->module->run, &f->request);
  }
  rew_status status = (rew_status)f->request.status;
  for (c = f->claims; c < f->claims + f->claimed; c++) {
    if (c->writes) take_back(c);
  }
  if (p->array_count && status == REW_OK && !f->request.batched) return leave(s, own_results(f));
  if (s->stopped && f->request.trees) memset(f->request.statuses, 0, f->request.count * sizeof status);
  Py_ssize_t index = f->request.batched && !f->request.trees ? (Py_ssize_t)f->request.done : -1;
  return leave_at(s, status, status == REW_OK ? NULL : p->module->fault(), index);
}

static bool run_once(frame *f) {
  for (size_t i = 0; i < f->binding->result_count; i++) {
    f->request.columns[f->binding->leaf_count + i] = (rew_column){.data = &f->results[i]};
  }
  return run(f);
}

/* Of a batch, all that was gathered; or None, if its records went to the caller's array. */
static PyObject *made_array(const frame *f, size_t index) {
  const leaf *l = &f->binding->leaves[index];
  argument *a = &f->arguments[index];
  if (!a->held) return none();
  if (f->request.batched || l->role == MADE_VECTOR) return from_vector(&a->made.values, l->array.dtype);
  if (l->role == MADE_RECORD) return from_record(a->held, &l->array);
  return from_utf8(rew_vector_data(a->made.values, 0), rew_vector_length(a->made.values));
}

/* A tuple of the arrays that a call has made, and then of the first `scalars` of its result. */
static PyObject *results_of(const frame *f, size_t scalars) {
  const binding *p = f->binding;
  size_t count = p->array_count + scalars;
  PyObject *tuple = PyTuple_New((Py_ssize_t)count);
  for (size_t i = 0, next = 0; tuple && i < count; i++) {
    while (i < p->array_count && !is_made_array(&p->leaves[next])) next++;
    size_t k = i - p->array_count;
    PyObject *item = i < p->array_count ? made_array(f, next++) : from_scalar(f->results[k], (rew_kind)p->results[k]);
    if (!item || PyTuple_SetItem(tuple, (Py_ssize_t)i, item)) return Py_DecRef(tuple), NULL;
  }
  return tuple;
}

static int binding_argument(PyObject *capsule, void *out) {
  return (*(binding **)out = PyCapsule_GetPointer(capsule, NULL)) != NULL;
}

/* call(binding, leaves): a tuple of the result's arrays of plain elements, and then of its scalars. */
static PyObject *py_call(PyObject *self, PyObject *args) {
  binding *p;
  PyObject *leaves;
  frame *f;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O", binding_argument, &p, &leaves) || !(f = open_frame(p, 0))) return NULL;
  bool ok = true;
  for (size_t i = 0; ok && i < p->leaf_count; i++) ok = gather(f, PyTuple_GetItem(leaves, (Py_ssize_t)i));
  PyObject *result = ok && run_once(f) ? results_of(f, p->result_count) : NULL;
  close_frame(f);
  return result;
}

/* batch(binding, leaves, results, count, handles, statuses): a `many`, or with handles an `each`, whose
   subject among the leaves is None. `results` has an address for each scalar of the result. It gives a tuple of the
   result's arrays. */
static PyObject *py_batch(PyObject *self, PyObject *args) {
  binding *p;
  PyObject *leaves, *results, *handles;
  Py_ssize_t count;
  void *statuses;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&OOnOO&", binding_argument, &p, &leaves, &results, &count, &handles,
                        address_argument, &statuses)) {
    return NULL;
  }
  size_t trees = (size_t)PyTuple_Size(handles);
  frame *f = open_frame(p, trees);
  if (!f) return NULL;
  f->request.batched = true;
  f->request.count = (size_t)count;
  f->request.statuses = statuses;
  bool ok = !trees || (f->request.trees = malloc(trees * sizeof *f->request.trees)) || PyErr_NoMemory();
  for (size_t i = 0; ok && i < p->leaf_count; i++) {
    if (trees && i == p->batch->subject) {
      f->request.columns[i] = (rew_column){0};
      f->arguments[f->gathered++].held = NULL;
    } else {
      ok = gather(f, PyTuple_GetItem(leaves, (Py_ssize_t)i));
    }
  }
  for (size_t i = 0; ok && i < trees; i++) {
    ok = add_claim(f, PyTuple_GetItem(handles, (Py_ssize_t)i), &p->leaves[p->batch->subject]);
  }
  for (size_t i = 0; ok && i < p->result_count; i++) {
    void *address = PyLong_AsVoidPtr(PyTuple_GetItem(results, (Py_ssize_t)i));
    f->request.columns[p->leaf_count + i] = rew_column_of(address, rew_kind_bytes((unsigned)p->results[i]), 0);
  }
  PyObject *arrays = ok && run(f) ? results_of(f, 0) : NULL;
  free(f->request.trees);
  close_frame(f);
  return arrays;
}

static void binding_dies(PyObject *capsule) {
  binding *p = PyCapsule_GetPointer(capsule, NULL);
  Py_DecRef(p->description);
  free(p);
}

static bool read_leaf(PyObject *given, leaf *l) {
  PyObject *more = NULL;
  if (!PyArg_ParseTuple(given, "ii|O", &l->role, &l->kind, &more)) return false;
  if (l->role >= READ_TREE) return type_argument(more, &l->type);
  return !more || (layout_argument(more, &l->array) && prepare_arrays());
}

/* binding(module, name, leaves, results, serial): each leaf is (role, kind), and then the type of a tree or the
   layout of an array. `results` are bytes, the kinds of the result's scalars. */
static PyObject *py_binding(PyObject *self, PyObject *args) {
  const module_services *services;
  const char *name;
  PyObject *leaves, *results;
  int serial;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&sOSp", address_argument, &services, &name, &leaves, &results, &serial)) return NULL;
  const rew_function *function = services->module->functions;
  while (strcmp(function->name, name) != 0) function++;
  size_t leaf_count = (size_t)PyTuple_Size(leaves), result_count = (size_t)PyBytes_Size(results);
  binding *p = calloc(1, sizeof *p + leaf_count * sizeof(leaf) + result_count);
  if (!p) return PyErr_NoMemory();
  *p = (binding){services, &function->batch, serial, false, (char *)(p->leaves + leaf_count),
                 result_count, leaf_count, 0, leaves};
  for (const rew_outside *e = services->externs; e->native || e->hosted; e++) {
    p->serial |= e->hosted != NULL;
    p->foreign |= !e->hosted;
  }
  memcpy(p->results, PyBytes_AsString(results), result_count);
  for (size_t i = 0; i < leaf_count; i++) {
    if (!read_leaf(PyTuple_GetItem(leaves, (Py_ssize_t)i), &p->leaves[i])) return free(p), NULL;
    p->array_count += is_made_array(&p->leaves[i]);
  }
  Py_IncRef(leaves);
  return PyCapsule_New(p, NULL, binding_dies);
}

/* bind_extern(module, index, function): the caller keeps a Python function alive. */
static PyObject *py_bind_extern(PyObject *self, PyObject *args) {
  const module_services *services;
  Py_ssize_t index;
  PyObject *function;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&nO", address_argument, &services, &index, &function)) return NULL;
  services->externs[index] = to_outside(function);
  return none();
}

#endif

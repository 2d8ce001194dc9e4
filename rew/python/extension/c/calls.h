/* Calls of a module's functions.

   A binding lists a function's leaves: its arguments once tuples and variants are flattened, and then the
   trees that it builds. A call gathers them into the runtime's columns, and runs in one session. */
#ifndef REW_PYTHON_CALLS_H
#define REW_PYTHON_CALLS_H

#include "session.h"

typedef enum role { SCALAR, ARRAY, FUNCTION, READ_TREE, WRITTEN_TREE } role;

typedef struct leaf {
  role role;
  int kind; /* of a scalar or of an array's elements; of a function, its adapter */
  const tree_type *type;
} leaf;

typedef struct binding {
  const module_services *module;
  const rew_batch *batch;
  bool serial;  /* an extern is written in Python */
  bool foreign; /* an extern is a C function, and no thunk */
  char *results;
  size_t result_count, leaf_count;
  leaf leaves[];
} binding;

/* What a column points to. */
typedef struct argument {
  PyObject *held;
  union {
    rew_scalar scalar;
    Py_buffer array;
    rew_outside function;
  };
} argument;

enum { NEAR = 12 };

/* The state of one call. OpenMP's threads read it even while the caller runs Python, so it is on the heap. */
typedef struct frame {
  const binding *binding;
  local *local;
  session session;
  request request;
  bool foreign; /* it may call a C function */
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
    if (f->binding->leaves[i].role == ARRAY) {
      PyBuffer_Release(&a->array);
    } else {
      Py_DecRef(a->held);
    }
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

static bool gather_array(PyObject *object, rew_kind kind, argument *a, rew_column *column) {
  const Py_buffer *view = &a->array;
  if (PyObject_GetBuffer(object, &a->array, PyBUF_RECORDS_RO)) return false;
  a->held = object;
  if (view->ndim != 1 || !holds_kind(view, kind) || (uintptr_t)view->buf % (size_t)view->itemsize ||
      (view->strides && view->shape[0] > 1 && view->strides[0] != view->itemsize)) {
    return mismatch();
  }
  column->data = view->buf;
  column->count = (size_t)view->shape[0];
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

/* Fills the next column. In a batch, scalars and arrays come as (address, step, length). */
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
  if (f->request.batched) {
    void *address;
    Py_ssize_t step, count;
    if (!PyArg_ParseTuple(object, "O&nn", address_argument, &address, &step, &count)) return false;
    *column = (rew_column){.data = address, .step = step, .count = (size_t)count};
    return true;
  }
  if (l->role == ARRAY) return gather_array(object, (rew_kind)l->kind, a, column);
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

static int binding_argument(PyObject *capsule, void *out) {
  return (*(binding **)out = PyCapsule_GetPointer(capsule, NULL)) != NULL;
}

/* call(binding, leaves): a tuple of the result's scalars. */
static PyObject *py_call(PyObject *self, PyObject *args) {
  binding *p;
  PyObject *leaves;
  frame *f;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O", binding_argument, &p, &leaves) || !(f = open_frame(p, 0))) return NULL;
  bool ok = true;
  for (size_t i = 0; ok && i < p->leaf_count; i++) ok = gather(f, PyTuple_GetItem(leaves, (Py_ssize_t)i));
  PyObject *result = ok && run_once(f) ? from_scalars(f->results, p->results, p->result_count) : NULL;
  close_frame(f);
  return result;
}

/* batch(binding, leaves, results, count, handles, statuses): a `many`, or with handles an `each`, whose
   subject among the leaves is None. `results` has an address for each scalar of the result. */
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
  ok = ok && run(f);
  free(f->request.trees);
  close_frame(f);
  return ok ? none() : NULL;
}

static void binding_dies(PyObject *capsule) { free(PyCapsule_GetPointer(capsule, NULL)); }

/* binding(module, name, leaves, results, serial): each leaf is (role, kind), and for a tree (role, 0, type).
   `results` are bytes, the kinds of the result's scalars. */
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
                 result_count, leaf_count};
  for (const rew_outside *e = services->externs; e->native || e->hosted; e++) {
    p->serial |= e->hosted != NULL;
    p->foreign |= !e->hosted;
  }
  memcpy(p->results, PyBytes_AsString(results), result_count);
  for (size_t i = 0; i < leaf_count; i++) {
    leaf *l = &p->leaves[i];
    PyObject *given = PyTuple_GetItem(leaves, (Py_ssize_t)i);
    if (!PyArg_ParseTuple(given, "ii|O&", &l->role, &l->kind, type_argument, &l->type)) {
      free(p);
      return NULL;
    }
  }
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

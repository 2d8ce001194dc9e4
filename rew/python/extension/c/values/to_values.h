/* Counted nodes to Python's values, without recursion, and without Python code.

   An object is made before its items, and stays open until it has them all. Only then does its holder get it. */
#ifndef REW_PYTHON_TO_VALUES_H
#define REW_PYTHON_TO_VALUES_H

#include "forms.h"

/* About what Python takes for an item. */
#define ITEM_BYTES 64

typedef struct open_result {
  open_value value; /* which owns its object */
  PyObject *key;    /* in a dict, the one whose value is next; of a row, its number */
  size_t known;     /* where it ends in the memory's list, or 0 */
} open_result;

typedef struct maker {
  const rew_tree *tree;
  rew_stack open;
  memory memory;     /* which owns its results */
  rew_status status; /* of a failure that Python has not raised */
  bool collects;     /* the garbage collector has been paused */
  bool unfolds;      /* a node that is met again gets a new object */
  PyObject *rows;
  size_t longest; /* arrays are cut to this, and strings to eight times as many bytes */
  /* If there is one, it gives what stands for each subtree. */
  PyObject *(*subtree)(struct maker *, const form *, spot);
} maker;

REW_COLD PyObject *fail(maker *m, rew_status status) { return m->status = status, NULL; }

REW_HOT open_result *top_result(const maker *m) { return top_of(&m->open, sizeof(open_result)); }

/* Opens a new object, unless it needs no items, and gives it back. */
REW_HOT PyObject *with_items(maker *m, const form *f, PyObject *object, spot first, size_t count) {
  if (!object || !count) return object;
  open_result *open = rew_stack_push(&m->open, sizeof *open);
  if (!open) return Py_DecRef(object), fail(m, REW_NO_MEMORY);
  *open = (open_result){{f, object, first, 0, count}, NULL, 0};
  return object;
}

static PyObject *make(maker *m, const form *f, spot at);

/* As `object.__new__` does. No code of the class's own runs. */
REW_HOT PyObject *new_instance(PyObject *class) {
  enum { TP_NEW = 65 };
  static PyObject *(*new)(PyObject *, PyObject *, PyObject *), *no_arguments;
  if (REW_UNLIKELY(!no_arguments)) {
    void *slot = PyType_GetSlot(&PyBaseObject_Type, TP_NEW);
    memcpy(&new, &slot, sizeof slot);
    no_arguments = PyTuple_New(0);
  }
  return new(class, no_arguments, NULL);
}

/* Gives a row its place in the table, and gives its number. */
static PyObject *close_row(maker *m, PyObject *row, PyObject *number) {
  PyList_SetItem(m->rows, PyLong_AsSsize_t(number), row);
  return number;
}

/* Rows are numbered as they are met, which is in preorder. */
static PyObject *make_row(maker *m, const form *constructor, spot first) {
  PyObject *number = PyLong_FromLongLong(PyList_Size(m->rows));
  PyObject *row = number && !PyList_Append(m->rows, &_Py_NoneStruct) ? PyTuple_New(constructor->count + 1) : NULL;
  if (!with_items(m, constructor, row, first, constructor->count)) return Py_DecRef(number), NULL;
  Py_IncRef(constructor->made);
  PyTuple_SetItem(row, 0, constructor->made);
  if (!constructor->count) return close_row(m, row, number);
  top_result(m)->key = number;
  return row;
}

REW_HOT PyObject *make_constructed(maker *m, const form *constructor, spot first) {
  switch (constructor->guise) {
  case AS_INSTANCE: return with_items(m, constructor, new_instance(constructor->made), first, constructor->count);
  case AS_TUPLE: return with_items(m, constructor, PyTuple_New(constructor->count), first, constructor->count);
  case AS_CONSTANT: return Py_IncRef(constructor->made), constructor->made;
  case AS_ROW: return make_row(m, constructor, first);
  default: {
    const item *field = item_of(&(open_value){.form = constructor, .at = first}, 0, &first);
    return make(m, field->form, first);
  }
  }
}

REW_HOT const form *constructor_at(const form *tree, rew_link link) {
  return tree->items[link ? rew_tag(link) - 1 : tree->blank].form;
}

/* A selector or a length that is out of range cannot lead outside its node. */
static const form *selected(const form *variant, spot at) {
  rew_scalar selector = {0};
  unsigned kind = selector_kind(variant);
  if (variant->count > 1) rew_copy_scalar(&selector, cell_at(at), rew_kind_bytes(kind));
  return variant->items[rew_scalar_bits(selector, kind) % variant->count].form;
}

REW_HOT size_t length_at(const form *f, spot at) {
  uint32_t length = f->capacity;
  if (is_vector_form(f)) return rew_vector_length(*at.links);
  if (!f->fixed) memcpy(&length, cell_at(at), sizeof length);
  return length < f->capacity ? length : f->capacity;
}

/* An array or a named tuple that has all its items, as its form wants it. */
REW_HOT PyObject *finished(const form *f, PyObject *array) {
  return array && f->made ? PyObject_CallFunction(f->made, "(N)", array) : array;
}

REW_HOT PyObject *make_array(maker *m, const form *f, spot at) {
  size_t length = length_at(f, at), unit = f->guise == AS_TEXT ? 8 : 1;
  if (REW_UNLIKELY(length > m->longest) && length / unit > m->longest) length = m->longest * unit;
  spot first = elements_spot(f, at);
  switch (f->guise) {
  case AS_TEXT: return PyUnicode_DecodeUTF8(length ? first.bytes : "", (Py_ssize_t)length, "surrogateescape");
  case AS_BYTES:
    return finished(f, PyBytes_FromStringAndSize(length ? first.bytes : "", (Py_ssize_t)(length * f->bytes)));
  case AS_LIST:
    return length ? with_items(m, f, PyList_New((Py_ssize_t)length), first, length) : finished(f, PyList_New(0));
  case AS_DICT: return with_items(m, f, PyDict_New(), first, 2 * length);
  default: return with_items(m, f, PyTuple_New((Py_ssize_t)length), first, length);
  }
}

REW_HOT PyObject *make_linked(maker *m, const form *f, spot at) {
  if (f->kind == REW_ARRAY) return make_array(m, f, at);
  const form *constructor = constructor_at(f, *at.links);
  return make_constructed(m, constructor, node_spot(constructor, *at.links));
}

/* A string is shared in any case, and a list never: to change it would change another. */
REW_HOT PyObject *make_once(maker *m, const form *f, spot at) {
  bool shares = f->guise == AS_TEXT || (!m->unfolds && f->guise != AS_LIST);
  if (!shares || !rew_is_shared(*at.links)) return make_linked(m, f, at);
  known *k = recall(&m->memory, f, *at.links);
  if (!k) return fail(m, REW_NO_MEMORY);
  if (k->form) return Py_IncRef(k->result), k->result;
  k->form = f;
  size_t end = m->memory.list.used, before = m->open.used;
  PyObject *made = make_linked(m, f, at);
  if (m->open.used > before) return top_result(m)->known = end, made;
  Py_IncRef(known_ending_at(&m->memory, end)->result = made);
  return made;
}

/* A new object, which may be open; or NULL. */
static PyObject *make(maker *m, const form *f, spot at) {
  rew_scalar value;
  switch (f->kind) {
  case REW_TREE: return m->subtree ? m->subtree(m, f, at) : make_once(m, f, at);
  case REW_ARRAY: return is_vector_form(f) && !m->subtree ? make_once(m, f, at) : make_array(m, f, at);
  case REW_PLAIN: return make_constructed(m, selected(f, at), at);
  case REW_TUPLE: return with_items(m, f, PyTuple_New(f->count), at, f->count);
  default: rew_copy_scalar(&value, cell_at(at), rew_kind_bytes(f->kind)); return from_scalar(value, (rew_kind)f->kind);
  }
}

static bool add_to_dict(open_result *open, size_t index, PyObject *made) {
  if (index % 2 == 0) return open->key = made, true;
  PyObject *dict = open->value.object;
  bool added = PyDict_SetItem(dict, open->key, made) == 0;
  if (added && PyDict_Size(dict) <= (Py_ssize_t)index / 2) {
    Py_DecRef(PyObject_CallMethod(open->value.form->self, "refuse_key", "(O)", open->key));
    added = false;
  }
  Py_DecRef(made);
  Py_DecRef(open->key);
  open->key = NULL;
  return added;
}

/* Takes over the reference to the item. */
REW_HOT bool add_item(open_result *open, PyObject *made) {
  PyObject *object = open->value.object;
  size_t index = open->value.next - 1;
  switch (open->value.form->guise) {
  case AS_INSTANCE: {
    int failed = PyObject_GenericSetAttr(object, open->value.form->items[index].name, made);
    return Py_DecRef(made), !failed;
  }
  case AS_DICT: return add_to_dict(open, index, made);
  case AS_LIST: return PyList_SetItem(object, (Py_ssize_t)index, made) == 0;
  case AS_ROW: return PyTuple_SetItem(object, (Py_ssize_t)index + 1, made) == 0;
  default: return PyTuple_SetItem(object, (Py_ssize_t)index, made) == 0;
  }
}

/* Signal handlers find the collector as it was. A term that is being unfolded may be too large for any memory. */
static bool may_go_on(maker *m, size_t done) {
  if (m->unfolds && rew_exceeds(m->tree, rew_amount(done), ITEM_BYTES)) {
    return fail(m, refuse_unfolding(m->tree, "Python's objects"));
  }
  if (m->collects) PyGC_Enable();
  bool interrupted = PyErr_CheckSignals();
  if (m->collects) m->collects = PyGC_Disable();
  return !interrupted;
}

REW_HOT PyObject *close_result(maker *m) {
  const open_result *open = rew_stack_pop(&m->open, sizeof *open);
  const form *f = open->value.form;
  PyObject *made = f->guise == AS_LIST || f->guise == AS_TUPLE ? finished(f, open->value.object) : open->value.object;
  if (open->known) Py_IncRef(known_ending_at(&m->memory, open->known)->result = made);
  return open->key ? close_row(m, made, open->key) : made;
}

/* Completes the first object, which is open. */
static PyObject *make_open_items(maker *m) {
  for (size_t done = 1; done % ITEMS_A_POLL || may_go_on(m, done); done++) {
    open_value *open = &top_result(m)->value;
    PyObject *made;
    if (open->next < open->count) {
      spot at;
      size_t before = m->open.used;
      const item *next = item_of(open, open->next++, &at);
      if (!(made = make(m, next->form, at))) break;
      if (m->open.used > before) continue;
    } else {
      made = close_result(m);
      if (!made || !m->open.used) return made;
    }
    if (!add_item(top_result(m), made)) break;
  }
  return NULL;
}

static void close_maker(maker *m) {
  while (m->open.used) {
    const open_result *open = rew_stack_pop(&m->open, sizeof *open);
    Py_DecRef(open->key);
    Py_DecRef(open->value.object);
  }
  for (size_t end = m->memory.list.used; end; end -= sizeof(known)) Py_DecRef(known_ending_at(&m->memory, end)->result);
  close_memory(&m->memory);
  rew_stack_close(&m->open);
}

/* A session in which Python's objects are made of a subtree. */
typedef struct making {
  maker maker;
  visit visit;
  const form *form;
  PyObject *(*start)(struct making *); /* gives the first */
  PyObject *result;
} making;

static void run_making(void *given) {
  making *job = given;
  maker *m = &job->maker;
  session *s = &job->visit.session;
  PyEval_RestoreThread(s->thread);
  rew_stack_open(&m->open, NULL);
  open_memory(&m->memory);
  /* None of the new objects is garbage, and the collector would go through them again and again. */
  m->collects = !m->subtree && PyGC_Disable();
  job->result = job->start(job);
  if (m->open.used) job->result = make_open_items(m);
  close_maker(m);
  if (m->collects) PyGC_Enable();
  s->stopped = !job->result && m->status == REW_OK;
  PyEval_SaveThread();
}

/* The job is on the heap, since it lets Python run. This frees it. */
static PyObject *objects_of(const handle *h, making *job) {
  uint32_t type;
  maker *m = &job->maker;
  if ((m->tree = begin(&job->visit, h, false))) {
    m->status = rew_check_place(m->tree, job->visit.claim.place, &type);
    if (m->status == REW_OK) run_python(&job->visit.session, run_making, job);
    leave(&job->visit.session, rew_reported(m->status));
  }
  PyObject *result = job->result;
  free(job);
  return result;
}

static PyObject *start_value(making *job) {
  rew_link *link = rew_link_at(job->maker.tree, job->visit.claim.place);
  return make(&job->maker, job->form, (spot){NULL, &(uint32_t){0}, link});
}

/* to_value(tree, form, unfolds, rows), of a counted tree. */
static PyObject *py_to_value(PyObject *self, PyObject *args) {
  handle *h;
  const form *f;
  int unfolds;
  PyObject *rows;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O&pO", handle_argument, &h, address_argument, &f, &unfolds, &rows)) return NULL;
  making *job = malloc(sizeof *job);
  if (!job) return PyErr_NoMemory();
  *job = (making){.maker = {.unfolds = unfolds, .rows = rows, .longest = SIZE_MAX}, .form = f, .start = start_value};
  return objects_of(h, job);
}

#endif

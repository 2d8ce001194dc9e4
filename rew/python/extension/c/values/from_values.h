/* Python's values to counted nodes, without recursion, and without Python code for any common object.

   Any other object goes to the `adapt` of its form, which gives one that will do, or raises. A node is taken before
   its children, which are dead until they are put, so a failure leaves a term that can be dropped. */
#ifndef REW_PYTHON_FROM_VALUES_H
#define REW_PYTHON_FROM_VALUES_H

#include "forms.h"

/* What a `put_` function gives for an object that it does not take as it is. */
#define MISFIT REW_NO_MATCH

typedef struct open_source {
  open_value value;  /* which owns its object */
  Py_ssize_t cursor; /* in a dict */
  PyObject *waiting; /* the value of its last key */
  size_t known;      /* where it ends in the memory's list, or 0 */
  bool shared;       /* its items may be met again, even if only it holds them */
} open_source;

typedef struct reader {
  rew_tree *tree;
  rew_cache *cache;
  PyObject *rows;
  rew_stack open;
  memory memory; /* which owns its sources */
} reader;

/* An object on its way to a spot. `source` is what the user gave, if that has been adapted. */
typedef struct arrival {
  PyObject *object, *source;
  spot at;
  bool shared;
  size_t known;
} arrival;

/* Shares the link of an object that has been met before, and says so. Otherwise notes the object. The cells
   of a table are never shared, since a row may be reached only once. */
REW_HOT rew_status meet(reader *r, const form *f, arrival *a, bool *again) {
  *again = false;
  if (!a->shared || r->rows != &_Py_NoneStruct) return REW_OK;
  known *k = recall(&r->memory, f, a->source);
  if (!k) return REW_NO_MEMORY;
  if (k->open) return rew_fail(REW_BAD_INPUT, "the value contains itself");
  if ((*again = k->form)) return *a->at.links = rew_share(*(rew_link *)k->result), REW_OK;
  Py_IncRef(a->source);
  k->form = f;
  k->result = a->at.links;
  a->known = r->memory.list.used;
  a->shared = false;
  return REW_OK;
}

REW_HOT rew_status open_items(reader *r, const form *f, const arrival *a, spot first, size_t count) {
  if (!count) return REW_OK;
  open_source *open = rew_stack_push(&r->open, sizeof *open);
  if (!open) return REW_NO_MEMORY;
  Py_IncRef(a->object);
  *open = (open_source){{f, a->object, first, 0, count}, 0, NULL, a->known, a->shared};
  if (a->known) known_ending_at(&r->memory, a->known)->open = true;
  return REW_OK;
}

REW_HOT void close_items(reader *r) {
  const open_source *open = rew_stack_pop(&r->open, sizeof *open);
  if (open->known) known_ending_at(&r->memory, open->known)->open = false;
  if (open->waiting) Py_DecRef(open->waiting);
  Py_DecRef(open->value.object);
}

/* An error in the place of an item is left for `adapt` to raise again, in better words. */
static rew_status misfit(void) {
  if (!PyErr_ExceptionMatches(PyExc_Exception)) return RAISED;
  return PyErr_Clear(), MISFIT;
}

REW_HOT rew_status put_scalar(const form *f, const arrival *a) {
  rew_scalar value;
  if (!to_scalar(a->object, (rew_kind)f->kind, &value)) return misfit();
  rew_copy_scalar(cell_at(a->at), &value, rew_kind_bytes(f->kind));
  return REW_OK;
}

/* The length of a tuple or a list, or -1. */
REW_HOT Py_ssize_t length_of(PyObject *object, PyTypeObject *type) {
  return type == &PyList_Type ? PyList_Size(object) : is_tuple(object) ? PyTuple_Size(object) : -1;
}

/* Gives an array that many elements, whose bytes are yet to be written, and whose children are dead. */
REW_HOT rew_status put_length(reader *r, const form *f, spot at, size_t length, spot *first) {
  if (!is_vector_form(f)) {
    if (f->fixed ? length != f->capacity : length > f->capacity) return MISFIT;
    if (!f->fixed) memcpy(cell_at(at), &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
  } else if (length) {
    REW_TRY(rew_vector_new(r->cache, r->tree, length, f->links, f->bytes, at.links));
    REW_VECTOR(*at.links)->length = length;
    if (f->links) memset(rew_vector_links(*at.links), 0, length * f->links * sizeof(rew_link));
  }
  *first = elements_spot(f, at);
  return REW_OK;
}

/* Elements that need no conversion, `stride` bytes apart. */
REW_HOT rew_status put_scalars(reader *r, const form *f, arrival *a, const char *from, size_t length,
                               Py_ssize_t stride) {
  spot first;
  bool again = false;
  if (is_vector_form(f) && length) REW_TRY(meet(r, f, a, &again));
  if (again) return REW_OK;
  REW_TRY(put_length(r, f, a->at, length, &first));
  if (stride == (Py_ssize_t)f->bytes) {
    if (length) memcpy(first.bytes, from, length * f->bytes);
  } else {
    for (size_t i = 0; i < length; i++, from += stride) rew_copy_scalar(first.bytes + i * f->bytes, from, f->bytes);
  }
  return REW_OK;
}

/* A lone surrogate stands for a byte that is not UTF-8. */
REW_HOT rew_status put_text(reader *r, const form *f, arrival *a) {
  Py_ssize_t length;
  const char *text = PyUnicode_AsUTF8AndSize(a->object, &length);
  if (REW_LIKELY(text != NULL)) return put_scalars(r, f, a, text, (size_t)length, 1);
  PyErr_Clear();
  PyObject *bytes = PyUnicode_AsEncodedString(a->object, "utf-8", "surrogateescape");
  if (!bytes) return misfit();
  rew_status status = put_scalars(r, f, a, PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes), 1);
  Py_DecRef(bytes);
  return status;
}

static rew_status put_array(reader *r, const form *f, arrival *a);

/* NumPy's arrays of numbers, and the like. Those of another type are converted element by element, as are bools,
   whose bytes may be anything. */
static rew_status put_buffer(reader *r, const form *f, arrival *a) {
  Py_buffer view;
  rew_kind kind = (rew_kind)f->items->form->kind;
  if ((PyObject *)type_of(a->object) == f->packed) {
    return put_scalars(r, f, a, PyBytes_AsString(a->object), (size_t)PyBytes_Size(a->object) / f->bytes, f->bytes);
  }
  if (kind >= REW_TUPLE || may_be_masked(a->object)) return MISFIT;
  if (PyObject_GetBuffer(a->object, &view, PyBUF_RECORDS_RO)) return misfit();
  bool is_exact = view.ndim == 1 && kind != REW_BOOL && holds_kind(&view, kind);
  rew_status status = MISFIT;
  if (is_exact) {
    Py_ssize_t stride = view.strides ? *view.strides : view.itemsize;
    status = put_scalars(r, f, a, view.buf, (size_t)(view.len / view.itemsize), stride);
  }
  PyBuffer_Release(&view);
  if (is_exact) return status;
  arrival listed = *a;
  if (!(listed.object = PyObject_CallMethod(a->object, "tolist", NULL))) return misfit();
  if (type_of(listed.object) == &PyList_Type) status = put_array(r, f, &listed);
  Py_DecRef(listed.object);
  return status;
}

static rew_status put_array(reader *r, const form *f, arrival *a) {
  PyTypeObject *type = type_of(a->object);
  if (type == &PyUnicode_Type) return f->items->form->kind == REW_U8 ? put_text(r, f, a) : MISFIT;
  bool is_dict = type == &PyDict_Type && f->guise == AS_DICT, again = false;
  Py_ssize_t length = is_dict ? PyDict_Size(a->object) : length_of(a->object, type);
  if (length < 0 || f->guise == AS_TEXT) return put_buffer(r, f, a);
  if (is_vector_form(f) && length) REW_TRY(meet(r, f, a, &again));
  if (again) return REW_OK;
  spot first;
  REW_TRY(put_length(r, f, a->at, (size_t)length, &first));
  if (length && f->bytes) memset(first.bytes, 0, (size_t)length * f->bytes);
  /* Pairs that are not in a dict go by the form that follows its own. */
  return open_items(r, f->guise == AS_DICT && !is_dict ? f->items[1].form : f, a, first, (size_t)length << is_dict);
}

/* The index of the constructor that an object is made by, or -1. */
REW_HOT Py_ssize_t choice_of(const form *f, PyObject *key) {
  PyObject *index = PyDict_GetItemWithError(f->choices, key);
  return index ? PyLong_AsSsize_t(index) : (PyErr_Clear(), -1);
}

static rew_status put_plain(reader *r, const form *f, const arrival *a) {
  PyObject *id = f->guise == AS_MEMBER ? PyLong_FromVoidPtr(a->object) : NULL;
  if (f->guise == AS_MEMBER && !id) return RAISED;
  Py_ssize_t index = choice_of(f, id ? id : (PyObject *)type_of(a->object));
  Py_DecRef(id);
  if (index < 0) return MISFIT;
  unsigned kind = selector_kind(f);
  rew_scalar selector = rew_scalar_of((uint64_t)index, kind);
  if (f->count > 1) rew_copy_scalar(cell_at(a->at), &selector, rew_kind_bytes(kind));
  const form *constructor = f->items[index].form;
  return open_items(r, constructor, a, a->at, constructor->count);
}

REW_HOT rew_status put_node(reader *r, const form *constructor, rew_link *link) {
  unsigned size = constructor->size;
  if (!size) return *link = REW_LEAF(constructor->tag), REW_OK;
  if (!rew_in_stock(r->cache, size, 1)) REW_TRY(rew_restock(r->cache, r->tree, size, 1));
  *link = rew_new(r->cache, constructor->tag, constructor->children, size);
  memset(REW_WORDS(*link) + 1, 0, (rew_node_words(size) - 1) * sizeof(rew_word));
  return REW_OK;
}

/* A row is taken out of the table, so that it is reached only once. */
static rew_status put_row(reader *r, const form *f, arrival *a) {
  rew_scalar number;
  if (!to_scalar(a->object, REW_I64, &number)) return misfit();
  PyObject *row = PyList_GetItem(r->rows, (Py_ssize_t)number.i64);
  if (!row) return misfit();
  Py_ssize_t index = is_tuple(row) ? choice_of(f, PyTuple_GetItem(row, 0)) : -1;
  if (index < 0) return MISFIT;
  const form *constructor = f->items[index].form;
  REW_TRY(put_node(r, constructor, a->at.links));
  arrival parts = {row, row, a->at, false, 0};
  REW_TRY(open_items(r, constructor, &parts, node_spot(constructor, *a->at.links), constructor->count));
  return PyList_SetItem(r->rows, (Py_ssize_t)number.i64, none()) ? RAISED : REW_OK;
}

/* Most values in data are numbers and strings, whose constructors need not be opened. */
REW_HOT rew_status put_atom(reader *r, const form *f, arrival a, spot at) {
  a.at = at;
  if (f->kind < REW_TUPLE) return put_scalar(f, &a);
  return f->guise == AS_TEXT && type_of(a.object) == &PyUnicode_Type ? put_text(r, f, &a) : MISFIT;
}

REW_HOT rew_status put_tree(reader *r, const form *f, arrival *a) {
  if (f->guise == AS_ROW) return put_row(r, f, a);
  Py_ssize_t index = choice_of(f, (PyObject *)type_of(a->object));
  if (index < 0) return MISFIT;
  const form *constructor = f->items[index].form;
  bool again = false;
  if (constructor->guise == AS_FIELD) {
    /* To share its vector is enough, and numbers are shared by chance. */
    const form *field = constructor->items->form;
    if (field->links && !is_vector_form(field)) REW_TRY(meet(r, f, a, &again));
  } else if (constructor->size) {
    REW_TRY(meet(r, f, a, &again));
  }
  if (again) return REW_OK;
  REW_TRY(put_node(r, constructor, a->at.links));
  spot first = node_spot(constructor, *a->at.links);
  rew_status status = constructor->guise == AS_FIELD ? put_atom(r, constructor->items->form, *a, first) : MISFIT;
  return status == MISFIT ? open_items(r, constructor, a, first, constructor->count) : status;
}

REW_HOT rew_status put_as_it_is(reader *r, const form *f, arrival *a) {
  switch (f->kind) {
  case REW_TREE: return put_tree(r, f, a);
  case REW_ARRAY: return put_array(r, f, a);
  case REW_PLAIN: return put_plain(r, f, a);
  case REW_TUPLE:
    return length_of(a->object, type_of(a->object)) == f->count ? open_items(r, f, a, a->at, f->count) : MISFIT;
  default: return put_scalar(f, a);
  }
}

/* Shares a subtree of a counted tree. */
static rew_status graft(reader *r, const handle *h, rew_link *link) {
  visit v;
  uint32_t type;
  const rew_tree *from = begin(&v, h, false);
  if (!from) return RAISED;
  rew_status status = rew_check_place(from, v.claim.place, &type);
  if (status == REW_OK) {
    rew_publish_at(from, v.claim.place);
    *link = rew_share(*rew_link_at(from, v.claim.place));
    r->tree->partial |= from->partial;
  }
  return leave(&v.session, rew_reported(status)) ? REW_OK : RAISED;
}

/* `adapt` gives the handle of a counted tree for a rew.Tree. Whatever it does has accounts of its own. */
REW_COLD rew_status put_adapted(reader *r, const form *f, arrival a) {
  rew_status status = MISFIT;
  for (Py_IncRef(a.object); status == MISFIT;) {
    rew_payer payer = rew_this_payer;
    PyObject *given = a.object;
    a.object = PyObject_CallMethod(f->self, "adapt", "(O)", given);
    Py_DecRef(given);
    bool is_tree = a.object && PyCapsule_IsValid(a.object, "handle");
    if (is_tree) status = graft(r, as_handle(a.object), a.at.links);
    rew_this_payer = payer;
    if (!is_tree) status = a.object ? put_as_it_is(r, f, &a) : RAISED;
  }
  Py_DecRef(a.object);
  return status;
}

REW_HOT rew_status put(reader *r, const form *f, PyObject *object, spot at, bool shared) {
  arrival a = {object, object, at, shared, 0};
  rew_status status = put_as_it_is(r, f, &a);
  return REW_UNLIKELY(status == MISFIT) ? put_adapted(r, f, a) : status;
}

REW_COLD PyObject *refuse_change(void) {
  return PyErr_Format(PyExc_RuntimeError, "a list or a dict has changed while it was being read");
}

/* A new reference to the next item, or NULL. */
REW_HOT PyObject *take_item(open_source *open, const item *wanted, size_t index) {
  PyObject *object = open->value.object, *taken = NULL;
  switch (open->value.form->guise) {
  case AS_INSTANCE: return PyObject_GetAttr(object, wanted->name);
  case AS_FIELD: taken = object; break;
  case AS_ROW: taken = PyTuple_GetItem(object, (Py_ssize_t)index + 1); break;
  case AS_DICT:
    if (index % 2) return taken = open->waiting, open->waiting = NULL, taken;
    if (!PyDict_Next(object, &open->cursor, &taken, &open->waiting)) return refuse_change();
    Py_IncRef(open->waiting);
    break;
  default:
    taken = (type_of(object) == &PyList_Type ? PyList_GetItem : PyTuple_GetItem)(object, (Py_ssize_t)index);
    if (!taken) return refuse_change();
  }
  Py_IncRef(taken);
  return taken;
}

static rew_status put_open_items(reader *r) {
  for (size_t done = 1; r->open.used; done++) {
    open_source *open = top_of(&r->open, sizeof *open);
    if (open->value.next == open->value.count) {
      close_items(r);
      continue;
    }
    spot at;
    size_t index = open->value.next++;
    const item *next = item_of(&open->value, index, &at);
    PyObject *object = take_item(open, next, index);
    if (!object) return RAISED;
    bool shared = open->shared || (open->value.form->guise != AS_FIELD && has_other_holders(object));
    rew_status status = put(r, next->form, object, at, shared);
    Py_DecRef(object);
    REW_TRY(status);
    if (done % ITEMS_A_POLL == 0 && PyErr_CheckSignals()) return RAISED;
  }
  return REW_OK;
}

/* Adds a form, its object and the index of an item to the list, for each open value. */
static void note_way(const reader *r, PyObject *way) {
  PyObject *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  const open_source *open = (const open_source *)r->open.items, *end = open + r->open.used / sizeof *open;
  for (int failed = 0; open < end && !failed; open++) {
    const open_value *value = &open->value;
    PyObject *step = Py_BuildValue("OOn", value->form->self, value->object, (Py_ssize_t)value->next - 1);
    failed = !step || PyList_Append(way, step);
    Py_DecRef(step);
  }
  PyErr_Restore(type, error, traceback);
}

/* from_value(tree, form, value, rows, way): fills a new counted tree, which nobody else has. A failure leaves in
   the list `way` how it came to the place. */
static PyObject *py_from_value(PyObject *self, PyObject *args) {
  handle *h;
  const form *f;
  PyObject *value, *way;
  reader r = {.cache = rew_open_cache()};
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O&OOO", handle_argument, &h, address_argument, &f, &value, &r.rows, &way)) return NULL;
  r.tree = &h->cell->tree;
  rew_account_open();
  rew_cache_for(r.tree);
  rew_stack_open(&r.open, NULL);
  open_memory(&r.memory);
  rew_status status = put(&r, f, value, (spot){NULL, &(uint32_t){0}, &r.tree->root}, true);
  if (status == REW_OK) status = put_open_items(&r);
  if (status != REW_OK) note_way(&r, way);
  r.tree->set = status == REW_OK;
  PyObject *result = conclude(h, status);
  while (r.open.used) close_items(&r);
  for (size_t end = r.memory.list.used; end; end -= sizeof(known)) {
    if (known_ending_at(&r.memory, end)->form) Py_DecRef(known_ending_at(&r.memory, end)->source);
  }
  close_memory(&r.memory);
  rew_stack_close(&r.open);
  return result;
}

#endif

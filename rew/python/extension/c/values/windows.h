/* The fields of one node of any layout as Python's values, with a window for each subtree. */
#ifndef REW_PYTHON_WINDOWS_H
#define REW_PYTHON_WINDOWS_H

#include "to_values.h"

typedef struct viewing {
  making job;
  PyObject *choose, *window;
  form fields;     /* those that were chosen, as a tuple */
  uint64_t slot;
  rew_word node[]; /* for one that is kept in planes, room for its cells as a counted node has them */
} viewing;

static handle *new_child(handle *parent, size_t index) {
  handle *h = malloc(sizeof *h);
  if (h) *h = (handle){.cell = parent->cell, .parent = parent, .child = index, .holders = 1};
  if (h) parent->holders++;
  return h;
}

/* The way to a subtree leads through the vectors that are open, and each of those is a node with a handle. */
static PyObject *make_window(maker *m, const form *f, spot at) {
  const viewing *v = (viewing *)m;
  const open_result *open = (open_result *)m->open.items, *end = open + m->open.used / sizeof *open;
  const rew_link *first = open->value.at.links;
  handle *h = (handle *)v->job.visit.claim.handle;
  for (h->holders++; h && open < end; open++) {
    if (open + 1 < end && !(open[1].value.form->kind == REW_ARRAY && is_vector_form(open[1].value.form))) continue;
    handle *parent = h;
    item_of(&open->value, open->value.next - 1, &at);
    h = new_child(parent, (size_t)(at.links - first));
    free_handle(parent);
    if (open + 1 < end) first = open[1].value.at.links;
  }
  if (!h) return PyErr_NoMemory();
  const rew_store *store = m->tree->store;
  h->type = PyCapsule_GetPointer(f->made, "type");
  h->place = store->counted ? rew_addressed(at.links, h->type->index) : rew_slot_child(store, v->slot, h->child);
  h->version = h->cell->version;
  return PyObject_CallFunction(v->window, "ON", f->self, handle_object(h));
}

static PyObject *start_fields(making *job) {
  viewing *v = (viewing *)job;
  const rew_tree *t = job->maker.tree;
  const rew_store *store = t->store;
  uint32_t type = job->visit.claim.handle->type->index;
  v->slot = rew_slot(store, t, job->visit.claim.place);
  unsigned tag = rew_slot_tag(store, t, v->slot), first, end;
  uint32_t index = rew_constructor_of(store, type, tag) - store->schema->types[type].first;
  PyObject *range = PyObject_CallFunction(v->choose, "I", index);
  bool is_chosen = range && PyArg_ParseTuple(range, "II", &first, &end);
  Py_DecRef(range);
  if (!is_chosen) return NULL;
  const form *constructor = job->form->items[index].form;
  const rew_shape *shape = &store->shapes[tag];
  for (uint32_t i = 0; !store->counted && i < shape->plane_count; i++) {
    const rew_plane *plane = &store->planes[shape->first_plane + i];
    memcpy((char *)v->node + constructor->offsets[i], rew_slot_field(t, plane, v->slot), plane->bytes);
  }
  v->fields = (form){.kind = REW_TUPLE, .items = constructor->items + first, .count = end - first};
  rew_link node = store->counted ? rew_slot_link(v->slot) : (rew_link)v->node;
  return make(&job->maker, &v->fields, node_spot(constructor, node));
}

/* fields(tree, form, choose, window, longest): a tuple of some of the root's fields. `choose(index)` is given that
   of the constructor, and says the first and the end. `window(form, handle)` gives what stands for a subtree. */
static PyObject *py_fields(PyObject *self, PyObject *args) {
  handle *h;
  const form *f;
  PyObject *choose, *window;
  Py_ssize_t longest;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O&OOn", handle_argument, &h, address_argument, &f, &choose, &window, &longest)) {
    return NULL;
  }
  viewing *v = malloc(sizeof *v + rew_node_words(REW_NODE_SIZES) * sizeof(rew_word));
  if (!v) return PyErr_NoMemory();
  v->job = (making){.maker = {.longest = (size_t)longest, .subtree = make_window}, .form = f, .start = start_fields};
  v->choose = choose;
  v->window = window;
  return objects_of(h, &v->job);
}

#endif

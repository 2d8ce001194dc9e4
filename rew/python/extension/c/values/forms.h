/* A *form* says how Python has the values of one type, and where their parts lie in a counted node or in an element.

   `trees/forms.py` makes them, and keeps alive all that they point to. Values become counted nodes and nothing else,
   so that objects and nodes are shared alike. A tree of another layout is copied to or from its *twin*, a counted
   tree of the same type. */
#ifndef REW_PYTHON_FORMS_H
#define REW_PYTHON_FORMS_H

#include "../trees/exchange.h"

typedef enum guise {
  AS_TUPLE,
  AS_LIST,
  AS_TEXT,
  AS_BYTES,    /* of the elements, side by side */
  AS_DICT,     /* an array of pairs */
  AS_INSTANCE, /* of a constructor's class */
  AS_CONSTANT, /* one object, for a constructor without fields */
  AS_FIELD,    /* a constructor is its only field */
  AS_MEMBER,   /* a variant is an Enum */
  AS_ROW,      /* a tree is the number of a row, which is a tuple of its constructor's number and its parts */
} guise;

/* A field of a constructor, an item of a tuple, the element of an array, or a constructor of a variant. */
typedef struct item {
  const struct form *form;
  PyObject *name;
  uint32_t cell, link; /* how many of each come before it */
} item;

typedef struct form {
  PyObject *self;
  PyObject *made;    /* a constructor's class or its one object; a tree's type; what is called on a sequence, or NULL */
  PyObject *choices; /* of a variant: the index of a constructor, by a class, a member's id or a row's constructor */
  PyObject *packed;  /* of an array: the class of the bytes that `adapt` has checked to be its elements */
  const item *items;
  const uint32_t *offsets; /* of the cells of a node, or of an element */
  uint32_t kind;           /* a rew_kind, where a constructor is a tuple */
  uint32_t guise;
  uint32_t count;               /* of the items */
  uint32_t blank;               /* of a tree: the constructor whose link is NULL */
  uint32_t tag, children, size; /* of a constructor's node */
  uint32_t capacity, fixed, start, bytes, links; /* of an array, as in rew_array_type */
} form;

/* Where a value is: its cells are at offsets from `bytes`, and its children are in a row. */
typedef struct spot {
  char *bytes;
  const uint32_t *offsets;
  rew_link *links;
} spot;

/* A value whose items are being converted. */
typedef struct open_value {
  const form *form;
  PyObject *object;
  spot at; /* of its first item */
  size_t next, count;
} open_value;

REW_HOT char *cell_at(spot at) { return at.bytes + *at.offsets; }

REW_HOT bool is_vector_form(const form *f) { return f->capacity == REW_NONE; }

REW_HOT spot node_spot(const form *constructor, rew_link node) {
  return (spot){(char *)node, constructor->offsets, rew_is_node(node) ? &REW_CHILD(node, 0) : NULL};
}

/* That of an array's first element. */
REW_HOT spot elements_spot(const form *f, spot at) {
  if (!is_vector_form(f)) return (spot){cell_at(at) + f->start, f->offsets, at.links};
  return (spot){rew_vector_data(*at.links, f->links), f->offsets, (rew_link *)rew_vector_links(*at.links)};
}

/* The item with that index, and its spot. The items of a dict are its keys and its values in turn. */
REW_HOT const item *item_of(const open_value *open, size_t index, spot *at) {
  const form *f = open->form;
  const item *found = f->items + (f->kind == REW_ARRAY ? 0 : index);
  *at = open->at;
  if (f->kind == REW_ARRAY) {
    if (f->guise == AS_DICT) found = found->form->items + index % 2, index /= 2;
    at->bytes += index * f->bytes;
    at->links += index * f->links;
  }
  at->offsets += found->cell;
  at->links += found->link;
  return found;
}

REW_HOT void *top_of(const rew_stack *stack, size_t bytes) { return stack->items + stack->used - bytes; }

REW_HOT unsigned selector_kind(const form *variant) { return variant->count <= 256 ? REW_U8 : REW_U16; }

/* An object or a node that may be met again, and what it has become. One list may stand for arrays of two types. */
typedef struct known {
  const form *form;
  void *source, *result;
  bool open;
} known;

typedef struct memory {
  rew_memo places; /* in the list, by the address of the source, or the next key that is free */
  rew_stack list;
} memory;

static void open_memory(memory *m) {
  m->places = rew_empty_memo(NULL);
  rew_stack_open(&m->list, NULL);
}

static void close_memory(memory *m) {
  rew_memo_close(&m->places);
  rew_stack_close(&m->list);
}

REW_HOT known *known_ending_at(const memory *m, size_t end) { return (known *)(m->list.items + end) - 1; }

/* What is known of a source. If it is new, it has no form yet. NULL if there is no memory. */
REW_HOT known *recall(memory *m, const form *f, void *source) {
  uint64_t key = (uintptr_t)source;
  for (const rew_entry *entry; (entry = rew_memo_find(&m->places, key)); key++) {
    known *found = (known *)(m->list.items + entry->value);
    if (found->source == source && found->form == f) return found;
  }
  known *fresh = rew_memo_add(&m->places, key, m->list.used) ? NULL : rew_stack_push(&m->list, sizeof *fresh);
  if (fresh) *fresh = (known){NULL, source, NULL, false};
  return fresh;
}

/* So many items are converted between two looks for signals. */
#define ITEMS_A_POLL 65536

/* What a conversion ends with if Python has raised. */
#define RAISED REW_IO_ERROR

/* Raises the fault of work on a tree that needed no session. */
static PyObject *conclude(const handle *h, rew_status status) {
  visit v;
  if (status == RAISED) return NULL;
  return status == REW_OK ? none() : begin(&v, h, false) ? finish(&v, status) : NULL;
}

/* twin(type, numbers): a counted type for one of another layout. For each constructor that has a tag, the numbers
   are the tag and the size of its node, and the offsets of its cells. */
static PyObject *py_twin(PyObject *self, PyObject *args) {
  const tree_type *type;
  const uint32_t *numbers;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O&", type_argument, &type, address_argument, &numbers)) return NULL;
  const rew_store *store = &type->store;
  size_t shape_bytes = (store->hole + 1) * sizeof(rew_shape), plane_bytes = store->plane_count * sizeof(rew_plane);
  tree_type *twin = malloc(sizeof *twin + shape_bytes + plane_bytes);
  if (!twin) return PyErr_NoMemory();
  rew_shape *shapes = memcpy(twin + 1, store->shapes, shape_bytes);
  rew_plane *planes = (rew_plane *)(shapes + store->hole + 1);
  for (rew_shape *shape = shapes + 1; shape < shapes + store->hole; shape++) {
    shape->tag = (uint16_t)*numbers++;
    shape->size = (uint16_t)*numbers++;
    for (uint32_t i = shape->first_plane; i < shape->first_plane + shape->plane_count; i++) {
      planes[i] = store->planes[i];
      planes[i].offset = *numbers++;
    }
  }
  *twin = *type;
  twin->store.id = ~store->id;
  twin->store.counted = true;
  twin->store.links = 0;
  twin->store.shapes = shapes;
  twin->store.planes = planes;
  twin->store.layout = &rew_counted_layout;
  return PyCapsule_New(twin, "type", NULL);
}

/* A term that is past the limit is refused by `reserve`, as from any other source, unless sharing is the cause. */
static rew_status unfold(rew_tree *t, const rew_tree *twin) {
  rew_survey survey;
  rew_account_open();
  rew_survey_open(&survey, NULL);
  rew_status status = rew_take_survey(&survey, twin, REW_ROOT, NULL);
  rew_survey_close(&survey);
  REW_TRY(status);
  const rew_layout *layout = t->store->layout;
  if (layout->span(t->store, survey.extent.layers, survey.extent.nodes) > t->limit) {
    if (survey.repeats && survey.extent.nodes > t->limit) REW_TRY(rew_check_unfolding(t, &survey.extent));
    REW_TRY(layout->reserve(t, survey.extent.layers, survey.extent.nodes));
  }
  REW_TRY(layout->copy(t, REW_ROOT, twin, REW_ROOT));
  t->set = true;
  t->partial = twin->partial;
  return REW_OK;
}

/* unfold(tree, twin): gives a new tree the term of its twin. */
static PyObject *py_unfold(PyObject *self, PyObject *args) {
  handle *h, *twin;
  visit v;
  (void)self;
  if (!PyArg_ParseTuple(args, "O&O&", handle_argument, &h, handle_argument, &twin)) return NULL;
  rew_tree *t = begin(&v, h, true);
  return t ? finish(&v, rew_reported(unfold(t, &twin->cell->tree))) : NULL;
}

#endif

/* The tables that describe a module's types and how its trees are kept, and the reads that need no more.

   Types refer to each other, so the tables do it by index. A header-only module has a copy of them in
   each translation unit: compare ids, never addresses. */
#ifndef REW_STORE_H
#define REW_STORE_H

#include "base/vector.h"

#define REW_NONE UINT32_MAX

/* The scalars come first, and each is also its own index among a schema's types. */
typedef enum rew_kind {
  REW_I8, REW_I16, REW_I32, REW_I64, REW_U8, REW_U16, REW_U32, REW_U64, REW_F32, REW_F64, REW_BOOL, REW_PTR,
  REW_TUPLE, REW_PLAIN, REW_TREE, REW_ARRAY, REW_ARROW
} rew_kind;

typedef struct rew_field {
  const char *name; /* or NULL */
  uint32_t type;
} rew_field;

/* The fields of a constructor, the items of a tuple or an array's element, with every tuple among them opened up.
   As text, a part stands between `opens` and `closes` parentheses, and a comma follows all but the last.

   A scalar is one *cell*, and a plain variant several. A tree or a vector is one child. An inline array is one cell,
   and the children of as many elements as it has room for. */
typedef struct rew_part {
  uint32_t type;
  uint32_t index, child; /* how many cells, and how many children, come before it */
  uint16_t opens, closes;
  bool last;
} rew_part;

/* Where one cell is. That of an inline array has any number of bytes, even none. */
typedef struct rew_plane {
  const char *name;
  uint32_t offset; /* as REW_PLANE takes it; or in a counted node, or in an element */
  uint8_t kind;    /* a scalar's, or REW_ARRAY */
  uint16_t bytes;
} rew_plane;

/* An inline array's cell has its length as a uint32_t, unless it is fixed, and from `start` on its elements' bytes.
   tree/elements.h reads and writes arrays of every kind. */
typedef struct rew_array_type {
  uint32_t element;
  uint32_t capacity;          /* or REW_NONE for a vector */
  uint32_t start;
  uint32_t bytes, links;      /* of each element */
  const rew_plane *cells;     /* of an element */
  const uint32_t *link_types; /* of its children */
  bool fixed, text;
  bool bitwise;               /* the cells of two elements are equal just if all their bytes are */
  bool checked;               /* some bytes are no element: it has a bool, a selector or a length */
} rew_array_type;

/* `first` and `count` select a variant's constructors, or else fields: the items of a tuple, the element
   of an array, or the parameters and then the result of a function. */
typedef struct rew_type {
  const char *name;
  rew_kind kind;
  uint32_t first, count;
  uint32_t scalars, trees; /* what a value flattens to, as an argument or a result */
  uint32_t cells, links;   /* and as a part of a node or of an element */
  uint32_t blank;          /* a tree's constructor of tag 0, or REW_NONE */
  uint32_t smallest;       /* the constructor of the shallowest value, or REW_NONE if none is finite */
  const uint32_t *reached; /* the variants of a tree or an array, plain ones too, a tree first; ended by REW_NONE */
  const rew_part *parts;   /* of a tuple, or of an array's element */
  const rew_array_type *array; /* or NULL */
  bool floats;             /* a tree or an array may hold one at some depth, and so be unequal to itself */
  bool words;              /* at every depth, a tree's counted nodes would have only links and 64-bit integers */
} rew_type;

typedef struct rew_constructor {
  const char *name;
  uint32_t type;
  uint32_t first, count; /* its fields */
  const rew_part *parts; /* or NULL. In a plain value, they count cells from the selector. */
} rew_constructor;

typedef struct rew_schema {
  const rew_type *types;
  const rew_constructor *constructors;
  const rew_field *fields;
  uint32_t type_count, constructor_count;
  uint32_t fingerprint; /* tells modules apart. A header-only one has a schema in each translation unit. */
} rew_schema;

/* What a node with a given tag holds. Tag 0 and the hole have no constructor, planes or children. A vector has no
   shape of its own: to the store its tag is 0. */
typedef struct rew_shape {
  uint32_t constructor;
  uint32_t first_plane, plane_count;
  uint32_t child_count;
  const uint32_t *child_types;
  uint16_t tag, size; /* counted: as the node has them; the size is 0 if there is no node */
  bool choices;       /* a field is a plain variant, so some planes may mean nothing */
  bool arrays;        /* it has an inline array, so some bytes may mean nothing, and some children be dead */
} rew_shape;

/* What the code that is the same for every layout asks of one. None of it is on a hot path. */
typedef struct rew_layout {
  const char *name;
  /* Makes a blank tree of `t`, whose `data` is NULL, or the caller's buffer with the tags zeroed. */
  rew_status (*open)(rew_tree *t);
  /* The slots that a term needs whose stored nodes are that deep and that many. Saturates. */
  uint64_t (*span)(const rew_store *store, uint64_t layers, uint64_t nodes);
  /* The `nodes` that stand for any term of that many layers. Saturates. */
  uint64_t (*any_nodes)(const rew_store *store, uint64_t layers);
  /* Makes room for a whole term of that extent, or fails with nothing changed. */
  rew_status (*reserve)(rew_tree *t, uint64_t layers, uint64_t nodes);
  /* The same for a subterm that is to replace the one at `p`. */
  rew_status (*reserve_at)(rew_tree *t, rew_pos p, uint64_t layers, uint64_t nodes);
  /* Puts a node with blank children at the dead place `p`, and gives its slot. The memory limit is
     asked only if the planes must grow, so that it does not stand in the way of a repair. */
  rew_status (*put)(rew_tree *t, rew_pos p, unsigned tag, uint64_t *slot);
  /* Makes the place dead. */
  void (*drop)(rew_tree *t, rew_pos p);
  /* Copies a subtree of any store to the dead place `p`. */
  rew_status (*copy)(rew_tree *t, rew_pos p, const rew_tree *from, rew_pos q);
  rew_status (*shrink)(rew_tree *t);
  /* Drops what is ill formed, and fills each place left empty. It cannot fail. */
  void (*repair)(rew_tree *t);
  /* Frees the planes. */
  void (*close)(rew_tree *t);

  /* The rest is for a layout whose trees share nodes, and is NULL in others. Such a layout writes only at the root
     and at places that `own` has given. */
  /* The addressed place at a caller's position, or REW_NO_PLACE. */
  rew_pos (*find)(const rew_tree *t, rew_pos position);
  /* The same for a position that the tree has, after copying the shared nodes above it. */
  rew_status (*own)(rew_tree *t, rew_pos *position);
  /* Readies a subtree for other handles to share it. */
  void (*publish)(const rew_tree *t, rew_pos p);
  /* Compares the nodes in two slots of one type, which the store of `t` has. Neither is a leaf without a node. */
  rew_status (*equal)(const rew_tree *owner, const rew_tree *t, uint64_t left, uint64_t right, bool *equal);
  /* Adds elements of zero bytes and dead children to the vector at `p`, which may be a dead place. They all may move. */
  rew_status (*lengthen)(rew_tree *t, rew_pos p, size_t length);
} rew_layout;

/* Addresses are on every hot path, so a layout gives them as two numbers and not as functions. */
struct rew_store {
  uint32_t id;
  bool counted;                /* it has nodes and no planes, so the next two mean nothing */
  uint32_t links;              /* the offset of the plane that has each place's slot, or 0 if a place is a slot */
  uint32_t first_child;        /* the children of slot s have the places from arity * s + first_child on */
  uint32_t arity, tag_bytes, slot_bytes;
  uint32_t hole;               /* the tag after the last constructor's */
  uint32_t plane_count;        /* of the fields: the tags and the links are not listed */
  const rew_plane *planes;     /* by rising offset */
  const rew_shape *shapes;     /* by tag, the hole included */
  const uint16_t *tags;        /* by the schema's index of a constructor */
  uint32_t member_count;
  const uint32_t *members;     /* the constructors that can occur, blank ones too */
  const rew_schema *schema;
  const rew_layout *layout;
};

REW_INLINE unsigned rew_kind_bytes(unsigned kind) {
  return kind <= REW_U64 ? 1u << kind % 4 : kind == REW_F32 ? 4 : kind == REW_BOOL ? 1 : 8;
}

REW_HOT bool rew_is_vector_type(const rew_type *type) { return type->array && type->array->capacity == REW_NONE; }

/* Whether a dead place of that type holds a term all the same: a blank, or an empty vector. */
REW_INLINE bool rew_has_blank(const rew_type *type) { return type->blank != REW_NONE || type->array; }

REW_HOT bool rew_same_store(const rew_store *store, const rew_tree *t) { return store->id == t->store->id; }

REW_HOT uint32_t *rew_links(const rew_store *store, const rew_tree *t) {
  return REW_PLANE(t, uint32_t, store->links);
}

/* Any place of a counted tree as an addressed one, or REW_NO_PLACE. */
REW_HOT rew_pos rew_place_of(const rew_tree *t, rew_pos p) {
  return p == REW_ROOT ? rew_addressed(&t->root, t->type) : p & REW_ADDRESSED ? p : t->store->layout->find(t, p);
}

/* The store's tag for a counted node of that type, which has its own `tag`. */
REW_HOT unsigned rew_tag_in(const rew_store *store, uint32_t type, unsigned tag) {
  const rew_type *variant = &store->schema->types[type];
  return tag && variant->kind != REW_ARRAY ? store->tags[variant->first + tag - 1] : 0;
}

/* The type of the vector in a slot, or NULL if it is not that of a vector. */
REW_HOT const rew_array_type *rew_slot_vector(const rew_store *store, uint64_t slot) {
  return store->counted ? store->schema->types[rew_type_above(slot)].array : NULL;
}

REW_INLINE uint64_t rew_counted_slot(const rew_tree *t, rew_pos p) {
  rew_pos place = rew_place_of(t, p);
  return place == REW_NO_PLACE ? 0 : rew_slot_of(*rew_link_address(place), rew_type_above(place));
}

/* The slot of the node at a place. */
REW_HOT uint64_t rew_slot(const rew_store *store, const rew_tree *t, rew_pos p) {
  if (store->counted) return rew_counted_slot(t, p);
  return store->links ? rew_links(store, t)[p] : p;
}

REW_HOT unsigned rew_slot_tag(const rew_store *store, const rew_tree *t, uint64_t slot) {
  if (store->counted) return rew_tag_in(store, rew_type_above(slot), rew_tag(rew_slot_link(slot)));
  if (slot >= t->slots) return 0;
  return store->tag_bytes == 1 ? REW_PLANE(t, uint8_t, 0)[slot] : REW_PLANE(t, uint16_t, 0)[slot];
}

REW_HOT void rew_slot_set_tag(const rew_store *store, rew_tree *t, uint64_t slot, unsigned tag) {
  if (store->tag_bytes == 1) {
    REW_PLANE(t, uint8_t, 0)[slot] = (uint8_t)tag;
  } else {
    REW_PLANE(t, uint16_t, 0)[slot] = (uint16_t)tag;
  }
}

/* A vector's children are those of its elements, in a row. */
REW_OUTLINE rew_pos rew_vector_child(const rew_array_type *array, rew_link vector, uint64_t child) {
  if (!array || child >= rew_vector_length(vector) * array->links) return REW_NO_PLACE;
  uint32_t type = array->link_types[array->links > 1 ? child % array->links : 0];
  return rew_addressed(&rew_vector_links(vector)[child].link, type);
}

/* The place of a child that a node of this shape has. */
REW_HOT rew_pos rew_shape_child(const rew_store *store, const rew_shape *shape, uint64_t slot, uint32_t child) {
  if (!store->counted) return store->arity * slot + store->first_child + child;
  return rew_addressed(&REW_CHILD(rew_slot_link(slot), child), shape->child_types[child]);
}

REW_INLINE rew_pos rew_counted_child(const rew_store *store, uint64_t slot, uint64_t child) {
  const rew_shape *shape = &store->shapes[rew_tag_in(store, rew_type_above(slot), rew_tag(rew_slot_link(slot)))];
  if (child >= shape->child_count) return rew_vector_child(rew_slot_vector(store, slot), rew_slot_link(slot), child);
  return rew_shape_child(store, shape, slot, (uint32_t)child);
}

/* The place of a child of the node in `slot`. */
REW_HOT rew_pos rew_slot_child(const rew_store *store, uint64_t slot, uint64_t child) {
  return store->counted ? rew_counted_child(store, slot, child) : rew_shape_child(store, NULL, slot, (uint32_t)child);
}

REW_HOT char *rew_slot_field(const rew_tree *t, const rew_plane *plane, uint64_t slot) {
  if (t->store->counted) return (char *)rew_slot_link(slot) + plane->offset;
  return t->data + t->stride * plane->offset + (slot + 1) * plane->bytes;
}

/* A memcpy of one scalar that does not become a call. */
REW_HOT void rew_copy_scalar(void *to, const void *from, unsigned bytes) {
  switch (bytes) {
  case 8: memcpy(to, from, 8); break;
  case 4: memcpy(to, from, 4); break;
  case 2: memcpy(to, from, 2); break;
  default: memcpy(to, from, 1);
  }
}

/* The same for any cell. */
REW_HOT void rew_copy_cell(void *to, const void *from, unsigned bytes) {
  if (REW_LIKELY(bytes == 8 || bytes == 4 || bytes == 2 || bytes == 1)) {
    rew_copy_scalar(to, from, bytes);
  } else {
    memmove(to, from, bytes);
  }
}

/* The tag in `store` of a node that has `tag` in the tree `from`. */
REW_HOT unsigned rew_translate_tag(const rew_store *store, const rew_tree *from, unsigned tag) {
  return tag == 0 || rew_same_store(store, from) ? tag : store->tags[from->store->shapes[tag].constructor];
}

/* Copies the fields of one node between any two stores. `tag` is its tag in `from`. */
REW_INLINE void rew_copy_fields(const rew_tree *t, uint64_t slot, const rew_tree *from, uint64_t source,
                                unsigned tag) {
  const rew_shape *shape = &from->store->shapes[tag];
  uint32_t first = t->store->shapes[rew_translate_tag(t->store, from, tag)].first_plane;
  for (uint32_t i = 0; i < shape->plane_count; i++) {
    const rew_plane *plane = &from->store->planes[shape->first_plane + i];
    rew_copy_cell(rew_slot_field(t, &t->store->planes[first + i], slot), rew_slot_field(from, plane, source),
                  plane->bytes);
  }
}

/* The constructor of a node with `tag` at a place of `type`. */
REW_HOT uint32_t rew_constructor_of(const rew_store *store, uint32_t type, unsigned tag) {
  return tag ? store->shapes[tag].constructor : store->schema->types[type].blank;
}

#endif

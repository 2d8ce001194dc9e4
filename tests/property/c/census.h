/* Whether the counts of all counted nodes are right, judged from the links without the runtime's own walks. */
#ifndef CENSUS_H
#define CENSUS_H

enum { CENSUS_ROOM = 1 << 16 };

typedef struct resident {
  rew_link node;
  uint32_t type, links;
  const rew_tree *handle; /* the first that reached it */
} resident;

typedef struct census {
  size_t count;
  resident *all[CENSUS_ROOM];
  resident table[2 * CENSUS_ROOM];
} census;

static resident *census_entry(census *c, rew_link node) {
  size_t at = (uintptr_t)node / 8 * 2654435761u;
  while (c->table[at %= 2 * CENSUS_ROOM].node && c->table[at].node != node) at++;
  return &c->table[at];
}

static const rew_shape *shape_of(const rew_store *store, rew_link link, uint32_t type) {
  return &store->shapes[rew_tag_in(store, type, rew_tag(link))];
}

/* REW_NONE past the length of an inline array. */
static uint32_t type_below(const rew_tree *t, rew_link link, uint32_t type, size_t child) {
  return rew_child_type(t->store, t, rew_slot_of(link, type), child);
}

static const char *check_vector(const rew_array_type *array, rew_link link) {
  const rew_vector *vector = REW_VECTOR(link);
  if (!rew_is_node(link) || !rew_is_vector(link) || link->children) return "a vector is something else";
  if (vector->links != array->links || vector->bytes != array->bytes) return "a vector has the wrong elements";
  return vector->length > vector->capacity ? "a vector has overflowed" : NULL;
}

static const char *check_node(const rew_tree *t, rew_link link, uint32_t type) {
  const rew_type *variant = &t->store->schema->types[type];
  if (rew_tag(link) > variant->count || rew_tag(link) == variant->blank - variant->first + 1) return "a tag is wrong";
  const rew_shape *shape = shape_of(t->store, link, type);
  if (!rew_is_node(link)) return shape->size ? "a node is missing" : NULL;
  if (link->size != shape->size || link->children != shape->child_count) return "a node has the wrong shape";
  bool valid = has_valid_cells(t, rew_slot_of(link, type), rew_tag_in(t->store, type, rew_tag(link)));
  return valid ? NULL : "a length, a bool or a selector is out of range";
}

/* `above` is the count of the parent, or 1. */
static const char *census_link(census *c, const rew_tree *t, rew_link link, uint32_t type, int32_t above) {
  if (type == REW_NONE) return link ? "a link past an array's length is set" : NULL;
  const rew_type *about = &t->store->schema->types[type];
  if (!link) return rew_has_blank(about) ? NULL : "a place is dead, and its type has no blank";
  const char *flaw = about->array ? check_vector(about->array, link) : check_node(t, link, type);
  if (flaw || !rew_is_node(link)) return flaw;
  if (above < 0 && link->count > 0) return "a private node lies below a published one";
  if (above == REW_IMMORTAL && link->count != REW_IMMORTAL) return "a constant holds a node of the heap";
  resident *own = census_entry(c, link);
  if (own->node && link->count != REW_IMMORTAL && !about->array && own->type != type) return "a node has two types";
  if (own->node && own->handle != t && link->count > 0) return "two trees share a private node";
  if (own->links++) return NULL;
  if (c->count == CENSUS_ROOM) abort();
  *(c->all[c->count++] = own) = (resident){link, type, 1, t};
  for (size_t i = 0; !flaw && i < rew_child_count(link); i++) {
    flaw = census_link(c, t, *rew_child_link(link, i), type_below(t, link, type, i), link->count);
  }
  return flaw;
}

static size_t nodes_in_use(void) {
  size_t given = 0;
  rew_empty_cache(rew_own_cache());
  for (unsigned size = 0; size < REW_NODE_SIZES; size++) {
    for (const rew_chunk *chunk = rew_this_heap.giving[size]; chunk; chunk = chunk->next) given += chunk->given;
  }
  return given + rew_large_vectors - rew_immortal_nodes;
}

/* NULL, or what is wrong. These must be all the trees that there are. */
static const char *take_census(rew_tree *const *trees, size_t count) {
  static census c;
  const char *flaw = NULL;
  size_t mortal = 0;
  for (size_t i = 0; i < count && !flaw; i++) {
    if (trees[i]->store && trees[i]->store->counted && (trees[i]->set || trees[i]->root)) {
      flaw = census_link(&c, trees[i], trees[i]->root, trees[i]->type, 1);
    }
  }
  for (; c.count; memset(c.all[--c.count], 0, sizeof(resident))) {
    const resident *own = c.all[c.count - 1];
    if (own->node->count == REW_IMMORTAL) continue;
    if (!flaw && (uint32_t)abs(own->node->count) != own->links) flaw = "a count is wrong";
    mortal++;
  }
  return flaw || mortal == nodes_in_use() ? flaw : "a node is lost, or is both free and in use";
}

static bool alike(const rew_store *store, rew_link a, rew_link b, uint32_t type) {
  const rew_array_type *array = store->schema->types[type].array;
  if (array) {
    size_t length = rew_vector_length(a), links = array->links;
    return length == rew_vector_length(b) &&
           !memcmp(rew_vector_links(a), rew_vector_links(b), length * links * sizeof(rew_word)) &&
           !memcmp(rew_vector_data(a, links), rew_vector_data(b, links), length * array->bytes);
  }
  const rew_shape *shape = shape_of(store, a, type);
  if (a->tag != b->tag || memcmp(a + 1, b + 1, sizeof(rew_word) * shape->child_count)) return false;
  for (const rew_plane *p = store->planes + shape->first_plane, *end = p + shape->plane_count; p < end; p++) {
    if (memcmp((char *)a + p->offset, (char *)b + p->offset, p->bytes)) return false;
  }
  return true;
}

/* Makes equal subterms one. `seen` has the distinct ones so far. */
static void merge_subterms(const rew_tree *t, rew_link *link, uint32_t type, resident *seen, size_t *count) {
  if (!rew_is_node(*link)) return;
  for (size_t i = 0; i < rew_child_count(*link); i++) {
    merge_subterms(t, rew_child_link(*link, i), type_below(t, *link, type, i), seen, count);
  }
  for (size_t i = 0; i < *count; i++) {
    if (seen[i].type != type || !alike(t->store, seen[i].node, *link, type)) continue;
    rew_drop(rew_open_cache(), *link);
    *link = rew_share(seen[i].node);
    return;
  }
  seen[(*count)++] = (resident){*link, type, 0, NULL};
}

#endif

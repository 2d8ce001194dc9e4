/* Whether a tree keeps its layout's invariants, judged from its planes without the runtime's own walks. */
#ifndef AUDIT_H
#define AUDIT_H

static bool has_valid_cells(const rew_tree *t, uint64_t slot, unsigned tag) {
  const rew_schema *schema = t->store->schema;
  rew_cells cells = rew_node_cells(t, slot, tag);
  return rew_parts_valid(schema, schema->constructors[t->store->shapes[tag].constructor].parts, &cells, 0);
}

static const char *audit_place(const rew_tree *t, rew_pos p, uint32_t type, uint64_t *nodes) {
  const rew_store *store = t->store;
  uint64_t slot = rew_slot(store, t, p);
  unsigned tag = rew_slot_tag(store, t, slot);
  if (tag == 0) {
    if (store->links && slot != 0) return "a link leads to a free node";
    return store->schema->types[type].blank == REW_NONE ? "a place is dead, and its type has no blank" : NULL;
  }
  if (tag >= store->hole) return "a hole is left";
  if (++*nodes > t->slots) return "the links form a cycle";
  const rew_shape *shape = &store->shapes[tag];
  if (store->schema->constructors[shape->constructor].type != type) return "a node has the wrong type";
  if (!has_valid_cells(t, slot, tag)) return "a length, a bool or a selector is out of range";
  for (uint32_t i = 0; i < store->arity; i++) {
    rew_pos child = rew_slot_child(store, slot, i);
    const char *flaw = NULL;
    if (rew_child_type(store, t, slot, i) != REW_NONE) {
      flaw = audit_place(t, child, shape->child_types[i], nodes);
    } else if (store->links && rew_slot(store, t, child) != 0) {
      flaw = "a link past a node's children, or past an array's length, is set";
    }
    if (flaw) return flaw;
  }
  return NULL;
}

static uint64_t audit_tagged(const rew_tree *t) {
  static const char zeros[512];
  size_t width = t->store->tag_bytes, bytes = t->stride * width;
  uint64_t tagged = 0;
  for (size_t run = 0; run < bytes; run += sizeof zeros) {
    size_t length = bytes - run < sizeof zeros ? bytes - run : sizeof zeros;
    if (memcmp(t->data + run, zeros, length) == 0) continue;
    for (size_t i = run; i < run + length; i += width) tagged += memcmp(t->data + i, zeros, width) != 0;
  }
  return tagged;
}

/* NULL, or what is wrong. */
static const char *audit(const rew_tree *t) {
  const rew_store *store = t->store;
  uint64_t nodes = 0, unused = 0;
  if (store->counted) return NULL; /* census.h sees to all of those at once. */
  const char *flaw = t->set ? audit_place(t, REW_ROOT, t->type, &nodes) : NULL;
  if (flaw) return flaw;
  if (audit_tagged(t) != nodes) return "a slot outside the term has a tag, or a node is shared";
  if (!store->links) return NULL;
  for (uint32_t node = t->free_node; node; node = rew_links(store, t)[(uint64_t)store->arity * node]) {
    if (node >= t->slots || rew_slot_tag(store, t, node) || ++unused > t->slots) return "the free list is broken";
  }
  if (1 + nodes + unused != t->slots) return "the pool has lost a node";
  uint64_t capacity = t->stride - 2 < t->limit ? t->stride - 2 : t->limit;
  if (capacity - t->available != nodes) return "the pool miscounts its available nodes";
  return NULL;
}

#endif

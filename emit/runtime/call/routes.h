/* The header's accessors for what lies in an array, and its makers of nodes that hold arrays.

   A route starts at a node, or at the root of an array's handle. Its steps are a part of the node, and then any number
   of times an index into that part and a part of the element. A getter whose route leads nowhere gives an empty array,
   zeros, or a position that no tree has. */
#ifndef REW_ROUTES_H
#define REW_ROUTES_H

#include "call/arrays.h"
#include "counted/counted.h"
#include "tree/tree.h"

typedef struct rew_route {
  rew_tree *tree;
  rew_pos position;
  uint32_t type, constructor; /* of what is there. An array has no constructor, and is its own first part. */
  const size_t *steps;
  size_t count;
} rew_route;

/* Where a route ends. */
typedef struct rew_spot {
  rew_tree *tree;
  const rew_type *type;
  const rew_part *part; /* or NULL, at the root */
  rew_cells cells;
  rew_pos holder;       /* the position of the node or the vector that has those */
} rew_spot;

REW_INLINE rew_elements rew_spot_elements(const rew_spot *spot) {
  const rew_tree *t = spot->tree;
  if (!spot->part) return rew_elements_at(spot->type, t, rew_place_of(t, REW_ROOT));
  return rew_elements_of(t->store->schema, spot->part, &spot->cells, 0);
}

/* That of a tree or a vector. */
REW_INLINE rew_pos rew_spot_position(const rew_spot *spot) {
  const rew_tree *t = spot->tree;
  if (!spot->part) return REW_ROOT;
  if (!t->store->counted) return rew_cells_child(&spot->cells, spot->part->child);
  uint64_t child = spot->cells.child + spot->part->child;
  return rew_slot_vector(t->store, spot->cells.slot) ? rew_position_within(t, spot->holder, child)
                                                     : rew_position_below(t, spot->holder, (uint32_t)child);
}

REW_COLD rew_status rew_refuse_index(size_t index, size_t length) {
  rew_fail(REW_OUT_OF_BOUNDS, "index %zu lies outside an array of length %zu", index, length);
  rew_last_fault.index = (int64_t)index;
  rew_last_fault.length = length;
  return REW_OUT_OF_BOUNDS;
}

REW_OUTLINE rew_status rew_follow_route(const rew_route *route, rew_spot *spot) {
  rew_tree *t = route->tree;
  if (!t->store || rew_place_type(t->store, t, route->position) != route->type) {
    return rew_refuse_place(t, route->position, route->type);
  }
  const rew_schema *schema = t->store->schema;
  rew_spot at = {t, &schema->types[route->type], NULL, rew_array_cells(NULL), route->position};
  if (route->constructor != REW_NONE) {
    uint64_t slot = rew_slot(t->store, t, route->position);
    unsigned tag = rew_slot_tag(t->store, t, slot);
    if (tag != t->store->tags[route->constructor]) return rew_refuse_constructor();
    at.cells = rew_node_cells(t, slot, tag);
    at.part = &schema->constructors[route->constructor].parts[route->steps[0]];
    at.type = &schema->types[at.part->type];
  }
  for (const size_t *step = route->steps + 1; step < route->steps + route->count; step += 2) {
    rew_elements all = rew_spot_elements(&at);
    if (step[0] >= all.length) return rew_refuse_index(step[0], all.length);
    if (rew_is_vector_type(at.type)) at.holder = rew_spot_position(&at);
    at.cells = rew_element(&all, step[0]);
    at.part = &at.type->parts[step[1]];
    at.type = &schema->types[at.part->type];
  }
  *spot = at;
  return REW_OK;
}

/* Makes the node or the vector at a position the tree's own. Whatever is below it may then move. */
REW_INLINE rew_status rew_own_holder(rew_tree *t, rew_pos position) {
  uint64_t slot;
  rew_pos place = position;
  if (!t->store->counted) return REW_OK;
  if (position == REW_NO_PLACE) return REW_NO_MEMORY;
  REW_TRY(rew_own_place(t, &place));
  return rew_own_node(t, position, &slot);
}

/* Follows a route to write at its end, and if that is a vector, with `inside`, among its elements. */
REW_OUTLINE rew_status rew_own_route(const rew_route *route, bool inside, rew_spot *spot) {
  REW_TRY(rew_check_open(route->tree));
  REW_TRY(rew_follow_route(route, spot));
  bool own_vector = inside && rew_is_vector_type(spot->type);
  REW_TRY(rew_own_holder(route->tree, own_vector ? rew_spot_position(spot) : spot->holder));
  return rew_follow_route(route, spot);
}

/* Puts a link at the end of a route, or if that fails drops it. */
REW_INLINE rew_status rew_link_route(const rew_route *route, rew_link link) {
  rew_spot spot;
  rew_status status = rew_own_route(route, false, &spot);
  if (status == REW_OK) {
    rew_link *place = rew_link_address(rew_cells_child(&spot.cells, spot.part->child)), old = *place;
    *place = link;
    link = old;
  }
  rew_drop_result(link);
  return status;
}

/* Each of these is for one kind of part: any array, one of plain elements, a tree, or a plain value. */

REW_OUTLINE size_t rew_get_length(const rew_route *route) {
  rew_spot spot;
  return rew_reported(rew_follow_route(route, &spot)) == REW_OK ? rew_spot_elements(&spot).length : 0;
}

REW_OUTLINE const void *rew_get_elements(const rew_route *route) {
  rew_spot spot;
  if (rew_reported(rew_follow_route(route, &spot)) != REW_OK) return rew_addressable(NULL);
  rew_elements all = rew_spot_elements(&spot);
  return rew_addressable(all.length ? rew_elements_data(&all) : NULL);
}

REW_OUTLINE rew_pos rew_get_position(const rew_route *route) {
  rew_spot spot;
  return rew_reported(rew_follow_route(route, &spot)) == REW_OK ? rew_spot_position(&spot) : REW_NO_PLACE;
}

/* `cells` has the address of each. */
REW_OUTLINE void rew_get_value(const rew_route *route, void *const *cells) {
  rew_spot spot;
  if (rew_reported(rew_follow_route(route, &spot)) != REW_OK) return;
  for (uint32_t i = 0, first = spot.part->index; i < spot.type->cells; i++) {
    rew_copy_cell(cells[i], rew_cell_address(&spot.cells, first + i), spot.cells.planes[first + i].bytes);
  }
}

REW_OUTLINE rew_status rew_set_value(const rew_route *route, void *const *cells) {
  rew_spot spot;
  REW_TRY(rew_own_route(route, false, &spot));
  for (uint32_t i = 0, first = spot.part->index; i < spot.type->cells; i++) {
    rew_copy_cell(rew_cell_address(&spot.cells, first + i), cells[i], spot.cells.planes[first + i].bytes);
  }
  return REW_OK;
}

REW_OUTLINE rew_status rew_set_item(const rew_route *route, size_t index, const void *element) {
  rew_spot spot;
  REW_TRY(rew_own_route(route, true, &spot));
  rew_elements all = rew_spot_elements(&spot);
  if (index >= all.length) return rew_refuse_index(index, all.length);
  memcpy(rew_elements_data(&all) + index * all.type->array->bytes, element, all.type->array->bytes);
  return REW_OK;
}

/* Plain elements that a caller gives, and that may lie in the tree which they are for. */
typedef struct rew_given_array {
  const void *elements;
  size_t length;
  rew_link vector; /* a copy of them, once that is made */
} rew_given_array;

REW_INLINE rew_status rew_copy_to_vector(const rew_tree *owner, const rew_type *type, rew_given_array *given) {
  if (!given->length) return REW_OK;
  REW_TRY(rew_vector_new(rew_cache_for(owner), owner, given->length, 0, type->array->bytes, &given->vector));
  memcpy(rew_vector_data(given->vector, 0), given->elements, given->length * type->array->bytes);
  REW_VECTOR(given->vector)->length = given->length;
  return REW_OK;
}

REW_INLINE rew_status rew_copy_inline(rew_elements all, const rew_given_array *given) {
  memmove(rew_elements_data(&all), rew_addressable(given->elements), given->length * all.type->array->bytes);
  return rew_set_length(&all, given->length);
}

REW_OUTLINE rew_status rew_set_elements(const rew_route *route, const void *elements, size_t length) {
  rew_given_array given = {elements, length, NULL};
  rew_spot spot;
  REW_TRY(rew_check_open(route->tree));
  REW_TRY(rew_follow_route(route, &spot));
  if (rew_is_vector_type(spot.type)) {
    REW_TRY(rew_copy_to_vector(route->tree, spot.type, &given));
    return rew_link_route(route, given.vector);
  }
  REW_TRY(rew_own_route(route, false, &spot));
  return rew_copy_inline(rew_spot_elements(&spot), &given);
}

/* The tree of the route is counted, and `from` may be the same one. */
REW_OUTLINE rew_status rew_set_subterm(const rew_route *route, const rew_tree *from) {
  rew_tree *t = route->tree;
  rew_link link = NULL;
  rew_spot spot;
  uint32_t type;
  REW_TRY(rew_check_open(t));
  REW_TRY(rew_check_place(from, REW_ROOT, &type));
  REW_TRY(rew_follow_route(route, &spot));
  if (type != spot.part->type) return rew_refuse_place(from, REW_ROOT, spot.part->type);
  if (t != from) rew_publish_at(from, REW_ROOT);
  REW_TRY(t->store->layout->copy(t, rew_addressed(&link, type), from, REW_ROOT));
  REW_TRY(rew_link_route(route, link));
  t->partial |= from->partial;
  return REW_OK;
}

REW_INLINE void rew_shorten(rew_tree *t, rew_elements *all, size_t length) {
  size_t links = all->type->array->links;
  for (uint64_t child = length * links; child < all->length * links; child++) {
    t->store->layout->drop(t, rew_slot_child(t->store, all->first.slot, all->first.child + child));
  }
  if (!rew_is_vector_type(all->type)) {
    rew_set_length(all, length);
  } else if (length < all->length) {
    REW_VECTOR(rew_slot_link(all->first.slot))->length = length;
  }
}

/* New elements are the smallest of their type. A failure leaves the array as it was. */
REW_OUTLINE rew_status rew_resize(const rew_route *route, size_t length) {
  rew_tree *t = route->tree;
  rew_spot spot;
  REW_TRY(rew_own_route(route, true, &spot));
  rew_elements all = rew_spot_elements(&spot);
  size_t before = all.length, links = all.type->array->links, bytes = all.type->array->bytes;
  if (length <= before) return rew_shorten(t, &all, length), REW_OK;
  REW_TRY(rew_set_length(&all, length));
  memset(rew_elements_data(&all) + before * bytes, 0, (length - before) * bytes);
  rew_status status = REW_OK;
  for (uint64_t i = before * links; status == REW_OK && i < length * links; i++) {
    uint64_t slot = all.first.slot, child = all.first.child + i;
    status = rew_put_smallest(t, rew_slot_child(t->store, slot, child), rew_child_type(t->store, t, slot, child));
  }
  if (status != REW_OK) rew_shorten(t, &all, before);
  return status;
}

REW_INLINE bool rew_has_plain_elements(const rew_type *type) { return type->array && !type->array->links; }

/* As rew_make, with one of `arrays` for each part that has plain elements. The scalar of an inline one points to a
   record of zeros. */
REW_OUTLINE rew_status rew_make_with(rew_tree *t, rew_pos p, uint32_t constructor, const rew_scalar *scalars,
                                     rew_given_array *arrays) {
  REW_TRY(rew_check_open(t));
  const rew_type *types = t->store->schema->types;
  const rew_part *parts = t->store->schema->constructors[constructor].parts;
  rew_status status = REW_OK;
  rew_given_array *given = arrays;
  for (const rew_part *part = parts; status == REW_OK && part; part = rew_next_part(part)) {
    const rew_type *type = &types[part->type];
    if (!rew_has_plain_elements(type)) continue;
    status = rew_is_vector_type(type) ? rew_copy_to_vector(t, type, given)
                                      : rew_copy_inline(rew_elements_of_record(type, scalars[part->index].ptr), given);
    given++;
  }
  if (status == REW_OK) status = rew_make(t, p, constructor, scalars);
  given = arrays;
  for (const rew_part *part = parts; part; part = rew_next_part(part)) {
    rew_link vector = rew_has_plain_elements(&types[part->type]) ? given++->vector : NULL;
    if (vector && status == REW_OK) REW_CHILD(*rew_link_at(t, p), part->child) = vector;
    if (status != REW_OK) rew_drop_result(vector);
  }
  return status;
}

#endif

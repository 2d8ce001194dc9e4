/* The brackets that are open while a term is read, and the names and punctuation between their items. */
#ifndef REW_GROUPS_H
#define REW_GROUPS_H

#include "text/strings.h"
#include "text/wrappers.h"
#include "tree/walk.h"

enum {
  REW_AT_FIRST = 1, /* the spare parentheses may yet turn out to enclose all the items */
  REW_LENT = 2,     /* if they do, they go back to the group below on the stack */
  REW_BY_NAME = 4   /* the stack has a bit for each field that has been given, on top */
};

/* The fields of a constructor, the items of a tuple, or a term alone. */
typedef struct rew_group {
  uint64_t node;          /* that holds the items: its depth while measuring, and then its slot */
  uint64_t closes;        /* parentheses that follow the group, its own too */
  uint32_t spare;         /* parentheses that were opened before this item, and belong to no group */
  uint32_t constructor;   /* whose fields may be named, or REW_NONE */
  uint32_t field, left;   /* this item among the schema's fields, and how many are left with it */
  uint16_t cell, child;   /* the first cell and the first child of this item */
  uint16_t tag;           /* of the node, or 0 if the items are in an element or outside a tree */
  char closer;            /* its own bracket, unless that is a parenthesis */
  uint8_t flags;
} rew_group;

/* Moves past the modules and classes that stand before a name, as in `Suit.HEART` and `f.<locals>.Node`. */
REW_OUTLINE void rew_skip_qualifiers(rew_reader *r) {
  while (rew_starts_name(rew_byte_at(r, r->at))) {
    size_t end = rew_past_word(r, r->at), local = rew_past(r, end, ".<locals>");
    if (local) end = local;
    if (rew_byte_at(r, end) != '.' || !rew_starts_name(rew_byte_at(r, end + 1))) return;
    r->at = end + 1;
  }
}

REW_COLD rew_status rew_expected_constructor(rew_reader *r, const rew_schema *schema,
                                             const rew_type *variant) {
  char what[200];
  size_t used = (size_t)snprintf(what, sizeof what, "a constructor of `%.60s`", variant->name);
  for (uint32_t i = 0; variant->count <= 4 && i < variant->count; i++) {
    bool last = i + 1 == variant->count;
    used += (size_t)snprintf(what + used, sizeof what - used, "%s%.24s%s", !i ? " (" : last ? " or " : ", ",
                             schema->constructors[variant->first + i].name, last ? ")" : "");
  }
  return rew_expected(r, what, NULL);
}

REW_HOT uint32_t rew_take_constructor(rew_reader *r, const rew_schema *schema, const rew_type *variant) {
  for (uint32_t i = variant->first; i < variant->first + variant->count; i++) {
    if (rew_take_word(r, schema->constructors[i].name)) return i;
  }
  return REW_NONE;
}

/* A constructor's name after its qualifiers, an enum's `<Suit.HEART: 1>`, or nothing before a record. */
REW_OUTLINE rew_status rew_read_rare_constructor(rew_reader *r, const rew_schema *schema,
                                                 const rew_type *variant, uint32_t *constructor) {
  *constructor = variant->first;
  if (rew_peek(r) == '{' && variant->count == 1 && schema->constructors[variant->first].count) return REW_OK;
  bool member = rew_byte_at(r, r->at) == '<';
  r->at += member;
  rew_skip_qualifiers(r);
  *constructor = rew_take_constructor(r, schema, variant);
  if (*constructor == REW_NONE) return rew_expected_constructor(r, schema, variant);
  if (!member) return REW_OK;
  REW_TRY(rew_expect(r, ':'));
  return rew_skip_python(r, '>');
}

/* The `()` that may follow a constructor without fields. Other parentheses may start a stream's next term. */
REW_OUTLINE rew_status rew_read_no_fields(rew_reader *r, const char *name) {
  rew_reader ahead = *r;
  if (!rew_take(&ahead, '(')) return REW_OK;
  bool touches = ahead.at == r->at + 1;
  unsigned next = rew_peek(&ahead);
  if (!touches && next && next != ')') return REW_OK;
  *r = ahead;
  return rew_take(r, ')') ? REW_OK : rew_expected(r, "`)`, as there are no fields in", name);
}

REW_HOT rew_status rew_read_constructor(rew_reader *r, const rew_schema *schema, const rew_type *variant,
                                        uint32_t *constructor) {
  size_t start = r->at;
  *constructor = rew_take_constructor(r, schema, variant);
  if (REW_UNLIKELY(*constructor == REW_NONE || rew_byte_at(r, r->at) == '.')) {
    r->at = start;
    REW_TRY(rew_read_rare_constructor(r, schema, variant, constructor));
  }
  const rew_constructor *found = &schema->constructors[*constructor];
  unsigned next = rew_byte_at(r, r->at);
  return found->count || next == ',' || next == ')' ? REW_OK : rew_read_no_fields(r, found->name);
}

REW_HOT void rew_next_field(rew_group *group, const rew_schema *schema) {
  const rew_type *passed = &schema->types[schema->fields[group->field++].type];
  group->cell = (uint16_t)(group->cell + passed->cells);
  group->child = (uint16_t)(group->child + passed->links);
}

REW_INLINE void rew_previous_field(rew_group *group, const rew_schema *schema) {
  const rew_type *passed = &schema->types[schema->fields[--group->field].type];
  group->cell = (uint16_t)(group->cell - passed->cells);
  group->child = (uint16_t)(group->child - passed->links);
}

/* Python's name for a field: its own, or else `_0` and so on. */
REW_INLINE const char *rew_field_name(const rew_schema *schema, const rew_constructor *owner, uint32_t index,
                                      char room[12]) {
  const char *name = schema->fields[owner->first + index].name;
  if (name) return name;
  room[0] = '_';
  room[1 + rew_format_unsigned(room + 1, index)] = 0;
  return room;
}

/* The field whose name starts here, or REW_NONE. Python puts an underscore after a name such as `from`. */
REW_OUTLINE uint32_t rew_named_field(const rew_reader *r, const rew_schema *schema,
                                     const rew_constructor *owner) {
  char room[12];
  size_t end = rew_past_word(r, r->at);
  uint32_t found = REW_NONE;
  for (uint32_t i = 0; i < owner->count; i++) {
    size_t past = rew_past(r, r->at, rew_field_name(schema, owner, i, room));
    if (past && past == end) return i;
    if (past && past + 1 == end && r->text[past] == '_') found = i;
  }
  return found;
}

REW_INLINE size_t rew_given_bytes(const rew_constructor *owner) { return (owner->count + 63) / 64 * 8; }

REW_COLD rew_status rew_expected_field(rew_reader *r, const rew_schema *schema, const rew_group *group,
                                       const rew_stack *stack, const char *what) {
  char room[12];
  const rew_constructor *owner = &schema->constructors[group->constructor];
  const char *given = stack->items + stack->used - rew_given_bytes(owner);
  uint32_t missing = 0;
  while (given[missing / 8] >> missing % 8 & 1) missing++;
  return rew_expected(r, what, rew_field_name(schema, owner, missing, room));
}

/* Reads `name =` if it is there, and moves to that field. As in Python, all later fields are named too. */
REW_OUTLINE rew_status rew_read_name(rew_reader *r, const rew_schema *schema, rew_group *group,
                                     rew_stack *stack) {
  const rew_constructor *owner = &schema->constructors[group->constructor];
  size_t bytes = rew_given_bytes(owner);
  bool is_name = rew_starts_name(rew_peek(r));
  if (group->closer) rew_skip_qualifiers(r); /* OCaml names the module of a record's first field. */
  rew_reader ahead = {r->text, r->length, rew_past_word(r, r->at)};
  unsigned next = rew_peek(&ahead);
  /* In a stream, the `=` may be on a line that is yet to come. */
  uint32_t index = is_name && (next == '=' || !next) ? rew_named_field(r, schema, owner) : REW_NONE;
  if (index == REW_NONE && is_name && next == '=' && r->text[r->at] >= '_' && !rew_starts_string(r)) {
    return rew_expected(r, "a field of", owner->name);
  }
  if (index == REW_NONE) {
    return group->flags & REW_BY_NAME ? rew_expected_field(r, schema, group, stack, "the field") : REW_OK;
  }
  if (!(group->flags & REW_BY_NAME)) {
    unsigned char *fresh = (unsigned char *)rew_stack_push(stack, bytes);
    if (!fresh) return REW_NO_MEMORY;
    memset(fresh, 0, bytes);
    for (uint32_t i = 0; i < owner->count - group->left; i++) fresh[i / 8] |= (unsigned char)(1 << i % 8);
  }
  unsigned char *given = (unsigned char *)stack->items + stack->used - bytes;
  if (given[index / 8] >> index % 8 & 1) return rew_expected(r, "a field that is not given yet", NULL);
  given[index / 8] |= (unsigned char)(1 << index % 8);
  group->flags = REW_BY_NAME;
  if (group->left == 1) rew_stack_pop(stack, bytes);
  while (group->field < owner->first + index) rew_next_field(group, schema);
  while (group->field > owner->first + index) rew_previous_field(group, schema);
  *r = ahead;
  return rew_expect(r, '=');
}

/* Whether `rew_read_name` may have anything to do. Few fields have a capital, as all constructors do. */
REW_HOT bool rew_may_be_named(rew_reader *r, const rew_schema *schema, const rew_group *group) {
  unsigned first = rew_peek(r);
  if (group->flags & REW_BY_NAME || group->closer) return true;
  if (!rew_starts_name(first) || group->constructor == REW_NONE) return false;
  if (first >= '_') {
    unsigned next = rew_byte_at(r, rew_past_word(r, r->at + 1));
    return next != ',' && next != ')';
  }
  const rew_constructor *owner = &schema->constructors[group->constructor];
  const rew_field *fields = schema->fields + owner->first;
  for (uint32_t i = 0; i < owner->count; i++) {
    if (fields[i].name && *fields[i].name == (char)first) return true;
  }
  return false;
}

/* Refuses what follows an item that is not the last. */
REW_COLD rew_status rew_expected_item(rew_reader *r, const rew_schema *schema, const rew_group *group,
                                      const rew_stack *stack) {
  if (group->flags & REW_BY_NAME) {
    const char *what = group->closer ? "`;` and the field" : "`,` and the field";
    return rew_expected_field(r, schema, group, stack, what);
  }
  const rew_type *type = &schema->types[schema->fields[group->field].type];
  if (type->kind == REW_TUPLE) return rew_expected(r, "`,` and a tuple", NULL);
  return rew_expected(r, "`,` and a term of type", type->name);
}

/* Closes the parentheses around an item. In `((1), 2)` and `((1, 2))`, only now is it seen whose they are. */
REW_OUTLINE rew_status rew_close_spare(rew_reader *r, rew_group *group, rew_stack *stack) {
  uint32_t spare = group->spare;
  group->spare = 0;
  if (!(group->flags & REW_AT_FIRST) || group->left == 1) return rew_read_closes(r, spare);
  for (; spare; spare--) {
    rew_reader ahead = *r;
    rew_take(&ahead, ',');
    if (!rew_take(&ahead, ')')) break;
    *r = ahead;
  }
  if (group->flags & REW_LENT) {
    ((rew_group *)(void *)(stack->items + stack->used))[-1].spare = spare;
  } else {
    group->closes += spare;
  }
  return REW_OK;
}

REW_OUTLINE rew_status rew_read_closer(rew_reader *r, char closer) {
  if (closer == '}' && !rew_take(r, ';')) rew_take(r, ',');
  return rew_expect(r, closer);
}

#endif

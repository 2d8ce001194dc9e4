/* The arguments and the result of one call, for a host that knows its module through reflection alone.
   It must follow the runtime. */
#ifndef HOST_VALUES_H
#define HOST_VALUES_H

#define HOST_SCHEMA (rew_this_module.schema)

extern const rew_module rew_this_module;

/* Each takes its own parameters and then a context, as a function parameter does. */
extern void (*const rew_externs[])(void);

/* A scalar, a tree or an array, which takes one column of a call. It has a cell or a handle. */
typedef struct host_part {
  const rew_type *type;
  rew_scalar *cell;
  rew_tree *handle;
  bool in_variant;
} host_part;

/* An argument or a result, as text/flat.h keeps it. */
typedef struct host_value {
  uint32_t type, count;
  host_part *parts;
  rew_scalar *scalars;
  rew_tree *trees;
  rew_column whole; /* a function, or the numbers of a matrix */
  bool ragged;      /* its rows are ticks, and no matrix */
} host_value;

typedef struct host_frame {
  const rew_function *function;
  host_value *values; /* the arguments, and then the result */
  rew_column *columns;
} host_frame;

static const rew_type *host_type(const host_value *value) { return &HOST_SCHEMA->types[value->type]; }

static host_value *host_result(const host_frame *frame) { return &frame->values[frame->function->count]; }

/* The argument that is rewritten, or NULL. Its trees are the first of the result. */
static host_value *host_target(const host_frame *frame) {
  return frame->function->target == REW_NONE ? NULL : &frame->values[frame->function->target];
}

/* For the arrays that a module takes or gives without a handle: matrices, and vectors of plain elements. */
static const rew_store *host_vector_store(void) {
  static const rew_shape nothing = {.constructor = REW_NONE};
  static rew_store store = {.id = REW_NONE, .counted = true, .shapes = &nothing, .layout = &rew_counted_layout};
  store.schema = HOST_SCHEMA;
  return &store;
}

/* The type of the handle for a tree or an array. That of an inline array is its vector's. */
static uint32_t host_handle_type(uint32_t type) {
  const rew_type *types = HOST_SCHEMA->types;
  if (!types[type].cells) return type;
  uint32_t vector = 0;
  while (!rew_this_module.stores[vector] || !types[vector].array ||
         types[vector].array->element != types[type].array->element) {
    vector++;
  }
  return vector;
}

/* Adds the parts of a type to a value, and makes room for each. `rest` is what no part has yet. */
static rew_status host_open_parts(host_value *value, uint32_t type, bool in_variant, rew_flat *rest,
                                  const rew_options *options) {
  const rew_type *about = &HOST_SCHEMA->types[type];
  if (about->kind == REW_TUPLE) {
    for (const rew_part *item = about->parts; item; item = rew_next_part(item)) {
      REW_TRY(host_open_parts(value, item->type, in_variant, rest, options));
    }
  } else if (about->kind == REW_PLAIN) {
    if (about->count > 1) REW_TRY(host_open_parts(value, rew_selector_kind(about), true, rest, options));
    for (uint32_t i = about->first; i < about->first + about->count; i++) {
      for (const rew_part *field = HOST_SCHEMA->constructors[i].parts; field; field = rew_next_part(field)) {
        REW_TRY(host_open_parts(value, field->type, true, rest, options));
      }
    }
  } else if (about->kind != REW_ARROW) {
    host_part *part = &value->parts[value->count++];
    *part = (host_part){about, rest->scalars, NULL, in_variant};
    rest->scalars += about->cells;
    if (rew_has_handle(about)) {
      const rew_store *store = rew_this_module.stores[type = host_handle_type(type)];
      part->handle = rew_next_handle(rest, about);
      return rew_tree_init(part->handle, store ? store : host_vector_store(), type, store ? options : NULL);
    }
    const rew_array_type *array = about->array;
    if (array) part->cell->ptr = calloc(array->start + (size_t)array->capacity * array->bytes + sizeof(rew_scalar), 1);
    if (array && !part->cell->ptr) return REW_NO_MEMORY;
  }
  return REW_OK;
}

static rew_status host_open_value(host_value *value, uint32_t type, const rew_options *options) {
  const rew_type *about = &HOST_SCHEMA->types[type];
  size_t most = about->cells + about->links + 1;
  *value = (host_value){.type = type};
  value->parts = (host_part *)calloc(most, sizeof(host_part));
  value->scalars = (rew_scalar *)calloc(most, sizeof(rew_scalar));
  value->trees = (rew_tree *)calloc(most, sizeof(rew_tree));
  if (!value->parts || !value->scalars || !value->trees) return REW_NO_MEMORY;
  rew_flat rest = rew_flat_of(about, value->scalars, value->trees);
  return host_open_parts(value, type, false, &rest, options);
}

REW_INLINE void host_close_value(host_value *value) {
  for (const host_part *part = value->parts; part < value->parts + value->count; part++) {
    if (part->handle) rew_tree_free(part->handle);
    if (!part->handle && part->type->array) free(part->cell->ptr);
  }
  free(value->parts), free(value->scalars), free(value->trees), free(value->whole.data);
}

REW_INLINE rew_status host_open(host_frame *frame, const char *name, const rew_options *options) {
  const rew_function *function = rew_this_module.functions;
  while (strcmp(function->name, name) != 0) function++;
  frame->function = function;
  frame->values = (host_value *)calloc(function->count + 1, sizeof(host_value));
  frame->columns = (rew_column *)calloc(function->batch.columns + 1, sizeof(rew_column));
  if (!frame->values || !frame->columns) return REW_NO_MEMORY;
  for (uint32_t i = 0; i <= function->count; i++) {
    uint32_t type = i < function->count ? HOST_SCHEMA->fields[function->first + i].type : function->result;
    REW_TRY(host_open_value(&frame->values[i], type, options));
  }
  return REW_OK;
}

/* Puts the rows of a matrix end to end. */
static rew_status host_join_rows(host_value *value) {
  const rew_word *rows = rew_vector_links(value->trees->root);
  size_t count = rew_vector_length(value->trees->root), width = count ? rew_vector_length(rows->link) : 0;
  size_t bytes = width * HOST_SCHEMA->types[host_type(value)->array->element].array->bytes;
  for (size_t i = 1; i < count; i++) {
    if (rew_vector_length(rows[i].link) == width) continue;
    return rew_fail(REW_BAD_INPUT, "expected exactly %zu element%s in row %zu, as in the first row, found %zu", width,
                    width == 1 ? "" : "s", i, rew_vector_length(rows[i].link));
  }
  char *numbers = (char *)realloc(value->whole.data, count * bytes + 1);
  if (!numbers) return REW_NO_MEMORY;
  for (size_t i = 0; bytes && i < count; i++) memcpy(numbers + i * bytes, rew_vector_data(rows[i].link, 0), bytes);
  value->whole = rew_matrix_column(numbers, 0, count, width);
  return REW_OK;
}

static rew_status host_read_next(host_value *value, rew_reader *reader) {
  REW_TRY(rew_read_value(reader, HOST_SCHEMA, value->type, value->scalars, value->trees, value->ragged));
  return !value->ragged && rew_is_matrix(HOST_SCHEMA, host_type(value)) ? host_join_rows(value) : REW_OK;
}

/* A function is given as its index in `rew_externs`, anything else as a term. */
static rew_status host_read(host_value *value, const char *text, size_t length) {
  if (host_type(value)->kind == REW_ARROW) {
    value->whole.function = rew_externs[atoi(text)];
    return REW_OK;
  }
  rew_reader reader;
  rew_reader_open(&reader, text, length);
  REW_TRY(host_read_next(value, &reader));
  return rew_reader_finish(&reader);
}

/* A saved array is a vector, whatever bound it had. */
REW_INLINE rew_status host_load(host_value *value, const char *bytes, size_t count) {
  const rew_array_type *array = host_type(value)->array;
  REW_TRY(rew_tree_decode(value->trees, bytes, count));
  size_t length = array ? rew_vector_length(value->trees->root) : 0;
  if (array && !rew_length_fits(array, length)) {
    return rew_fail(REW_BAD_INPUT, "expected %s %u element%s, found %zu", array->fixed ? "exactly" : "at most",
                    (unsigned)array->capacity, array->capacity == 1 ? "" : "s", length);
  }
  return rew_is_matrix(HOST_SCHEMA, host_type(value)) ? host_join_rows(value) : REW_OK;
}

/* As batch/reflect.h has it. */
static rew_column host_column(const host_part *part, bool is_result) {
  const rew_type *type = part->type;
  if (type->trees) return rew_column_of(part->handle, 0, REW_ROOT);
  if (!type->array) return rew_column_of(part->cell, 0, 0);
  if (is_result || part->in_variant) return rew_column_of(part->handle ? &part->handle->root : part->cell->ptr, 0, 0);
  rew_elements all =
      part->handle ? rew_elements_at(type, part->handle, REW_ROOT) : rew_elements_of_record(type, part->cell->ptr);
  return rew_column_of(all.length ? rew_elements_data(&all) : NULL, 0, all.length);
}

/* Points the columns at the arguments, and at `count` values that make up the result. Their first trees may be
   `rewritten` ones, which have no column. */
REW_INLINE void host_bind_to(host_frame *frame, const host_value *results, uint32_t count, uint32_t rewritten) {
  const host_value *value;
  rew_column *column = frame->columns;
  for (value = frame->values; value < host_result(frame); value++) {
    bool whole = host_type(value)->kind == REW_ARROW || rew_is_matrix(HOST_SCHEMA, host_type(value));
    if (whole) *column++ = value->whole;
    for (uint32_t i = 0; !whole && i < value->count; i++) *column++ = host_column(&value->parts[i], false);
  }
  for (value = results; value < results + count; value++) {
    for (const host_part *part = value->parts; part < value->parts + value->count; part++) {
      bool is_built = part->handle ? part->handle >= value->trees + rewritten : part->type->array != NULL;
      if (is_built) *column++ = host_column(part, true);
    }
  }
  for (value = results; value < results + count; value++) {
    for (const host_part *part = value->parts; part < value->parts + value->count; part++) {
      if (!part->handle && !part->type->array) *column++ = host_column(part, true);
    }
  }
}

REW_INLINE void host_bind(host_frame *frame) {
  const host_value *target = host_target(frame);
  host_bind_to(frame, host_result(frame), 1, target ? host_type(target)->trees : 0);
}

/* Moves the rewritten trees into the result, or back. */
REW_INLINE void host_swap_rewritten(host_frame *frame) {
  host_value *target = host_target(frame), *result = host_result(frame);
  for (uint32_t i = 0; target && i < host_type(target)->trees; i++) {
    rew_tree held = target->trees[i];
    target->trees[i] = result->trees[i];
    result->trees[i] = held;
  }
}

#endif

/* The arguments and the result of one call, for a host that knows its module through reflection alone.
   It must follow the runtime. */
#ifndef HOST_VALUES_H
#define HOST_VALUES_H

#define HOST_SCHEMA (rew_this_module.schema)

extern const rew_module rew_this_module;

/* Each takes its own parameters and then a context, as a function parameter does. */
extern void (*const rew_externs[])(void);

/* A flattened argument or result. */
typedef struct host_value {
  uint32_t type;
  rew_scalar *scalars;
  rew_tree *trees;
  rew_column whole; /* an array or a function */
} host_value;

typedef struct host_frame {
  const rew_function *function;
  host_value *values; /* the arguments, and then the result */
  rew_column *columns;
} host_frame;

static const rew_type *host_type(const host_value *value) { return &HOST_SCHEMA->types[value->type]; }

static uint32_t host_item(const rew_type *type, uint32_t index) {
  return HOST_SCHEMA->fields[type->first + index].type;
}

static host_value *host_result(const host_frame *frame) { return &frame->values[frame->function->count]; }

/* The argument that is rewritten, or NULL. Its trees are the first of the result. */
static host_value *host_target(const host_frame *frame) {
  return frame->function->target == REW_NONE ? NULL : &frame->values[frame->function->target];
}

static rew_status host_open_trees(uint32_t type, const rew_options *options, rew_tree **next) {
  const rew_type *about = &HOST_SCHEMA->types[type];
  if (about->kind == REW_TREE) return rew_tree_init((*next)++, rew_this_module.stores[type], type, options);
  for (uint32_t i = 0; about->kind == REW_TUPLE && i < about->count; i++) {
    REW_TRY(host_open_trees(host_item(about, i), options, next));
  }
  return REW_OK;
}

static rew_status host_open(host_frame *frame, const char *name, const rew_options *options) {
  const rew_function *function = rew_this_module.functions;
  while (strcmp(function->name, name) != 0) function++;
  frame->function = function;
  frame->values = (host_value *)calloc(function->count + 1, sizeof(host_value));
  frame->columns = (rew_column *)calloc(function->batch.columns + 1, sizeof(rew_column));
  if (!frame->values || !frame->columns) return REW_NO_MEMORY;
  for (uint32_t i = 0; i <= function->count; i++) {
    host_value *value = &frame->values[i];
    value->type = i < function->count ? HOST_SCHEMA->fields[function->first + i].type : function->result;
    value->scalars = (rew_scalar *)calloc(host_type(value)->scalars + 1, sizeof(rew_scalar));
    value->trees = (rew_tree *)calloc(host_type(value)->trees + 1, sizeof(rew_tree));
    if (!value->scalars || !value->trees) return REW_NO_MEMORY;
    rew_tree *next = value->trees;
    REW_TRY(host_open_trees(value->type, options, &next));
  }
  return REW_OK;
}

/* A function is given as its index in `rew_externs`, anything else as a term. */
static rew_status host_read(host_value *value, const char *text, size_t length) {
  const rew_type *about = host_type(value);
  rew_reader reader;
  rew_reader_open(&reader, text, length);
  if (about->kind == REW_ARROW) {
    value->whole.function = rew_externs[atoi(text)];
    return REW_OK;
  } else if (about->kind == REW_ARRAY) {
    free(value->whole.data);
    value->whole.data = NULL;
    REW_TRY(rew_read_array(&reader, (rew_kind)host_item(about, 0), &value->whole.data, &value->whole.count));
  } else {
    REW_TRY(rew_read_value(&reader, HOST_SCHEMA, value->type, value->scalars, value->trees));
  }
  return rew_reader_finish(&reader);
}

/* Gives each leaf of a value, left to right, the next column. `rest` is what has none yet. */
static rew_column *host_lay_out(rew_column *column, uint32_t type, host_value *rest) {
  const rew_type *about = &HOST_SCHEMA->types[type];
  if (about->kind == REW_TREE) {
    column++->data = rest->trees++;
  } else if (about->kind == REW_TUPLE) {
    for (uint32_t i = 0; i < about->count; i++) column = host_lay_out(column, host_item(about, i), rest);
  } else if (about->kind == REW_ARRAY || about->kind == REW_ARROW) {
    *column++ = rest->whole;
  } else {
    for (uint32_t i = 0; i < about->scalars; i++) column++->data = rest->scalars++;
  }
  return column;
}

/* Points the columns at the values. */
static void host_bind(host_frame *frame) {
  host_value *target = host_target(frame), *result = host_result(frame);
  rew_column *column = frame->columns;
  for (uint32_t i = 0; i < frame->function->count; i++) {
    host_value rest = frame->values[i];
    column = host_lay_out(column, rest.type, &rest);
  }
  for (uint32_t i = target ? host_type(target)->trees : 0; i < host_type(result)->trees; i++) {
    column++->data = &result->trees[i];
  }
  for (uint32_t i = 0; i < host_type(result)->scalars; i++) column++->data = &result->scalars[i];
}

/* Moves the rewritten trees into the result, or back. */
static void host_swap_rewritten(host_frame *frame) {
  host_value *target = host_target(frame), *result = host_result(frame);
  for (uint32_t i = 0; target && i < host_type(target)->trees; i++) {
    rew_tree held = target->trees[i];
    target->trees[i] = result->trees[i];
    result->trees[i] = held;
  }
}

#endif

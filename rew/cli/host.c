/* The program behind `rewc run`: it reads arguments, calls one function of a module and prints the result.

   It is compiled together with the module, and knows it through reflection alone. `rewc` sends requests
   down one pipe and waits on another for a reply, which comes when asked for or at the first failure.
   Results go straight to standard output, in order with whatever the externs print. */
#define REW_REFLECT
#define REW_API static inline
#include "spec.c"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

/* Each takes its own parameters and then a context, as a function parameter does. */
extern void (*const rew_host_externs[])(void);

enum { HOST_TERM, HOST_TREE_FILE, HOST_EXTERN, HOST_CALL, HOST_REPLY };

/* `length` bytes follow: the argument, or for a call the path to save its tree to. */
typedef struct host_request {
  uint64_t kind, parameter, length;
} host_request;

/* A flattened argument or result. */
typedef struct host_value {
  uint32_t type;
  rew_scalar *scalars;
  rew_tree *trees;
  rew_column whole; /* an array or a function */
} host_value;

typedef struct host_cursor {
  rew_scalar *scalar;
  rew_tree *tree;
} host_cursor;

typedef struct host {
  FILE *requests, *replies;
  uint64_t served;
  rew_options options;
  const rew_function *function;
  host_value *arguments, result;
  rew_column *columns;
} host;

#define HOST_SCHEMA (rew_this_module.schema)

static void host_reply(host *h, rew_status status) {
  const rew_fault *fault = &rew_last_fault;
  bool detailed = status != REW_OK && fault->status == status;
  fprintf(h->replies, "%s %llu %lld %d %s\n", rew_status_text(status), (unsigned long long)h->served,
          detailed && fault->line ? (long long)fault->offset : -1, detailed ? fault->error_number : 0,
          detailed ? fault->message : "");
  fflush(h->replies);
}

static void host_require(host *h, rew_status status) {
  if (status == REW_OK) return;
  fflush(stdout);
  host_reply(h, status);
  exit(0);
}

static void host_require_output(host *h, bool written) {
  if (written) return;
  int number = errno;
  rew_fail(REW_IO_ERROR, "cannot write to standard output: %s", strerror(number));
  rew_last_fault.error_number = number;
  host_require(h, REW_IO_ERROR);
}

/* One more than asked for, which ends a string. */
static void *host_allocate(host *h, size_t count, size_t bytes) {
  void *block = calloc(count + 1, bytes);
  host_require(h, block ? REW_OK : REW_NO_MEMORY);
  return block;
}

static uint32_t host_item(const rew_type *type, uint32_t index) {
  return HOST_SCHEMA->fields[type->first + index].type;
}

static void host_open_trees(host *h, uint32_t type, rew_tree **next) {
  const rew_type *about = &HOST_SCHEMA->types[type];
  if (about->kind == REW_TREE) {
    host_require(h, rew_tree_init((*next)++, rew_this_module.stores[type], type, &h->options));
  } else if (about->kind == REW_TUPLE) {
    for (uint32_t i = 0; i < about->count; i++) host_open_trees(h, host_item(about, i), next);
  }
}

static void host_open(host *h, host_value *value, uint32_t type) {
  const rew_type *about = &HOST_SCHEMA->types[type];
  value->type = type;
  value->scalars = (rew_scalar *)host_allocate(h, about->scalars, sizeof(rew_scalar));
  value->trees = (rew_tree *)host_allocate(h, about->trees, sizeof(rew_tree));
  rew_tree *next = value->trees;
  host_open_trees(h, type, &next);
}

static rew_status host_read_term(host_value *value, const char *text, size_t length) {
  const rew_type *about = &HOST_SCHEMA->types[value->type];
  rew_reader reader;
  rew_reader_open(&reader, text, length);
  if (about->kind == REW_ARRAY) {
    free(value->whole.data);
    value->whole.data = NULL;
    REW_TRY(rew_read_array(&reader, (rew_kind)host_item(about, 0), &value->whole.data, &value->whole.count));
  } else {
    REW_TRY(rew_read_value(&reader, HOST_SCHEMA, value->type, value->scalars, value->trees));
  }
  return rew_reader_finish(&reader);
}

/* Gives each leaf of a value, left to right, the next column. */
static rew_column *host_lay_out(rew_column *column, uint32_t type, host_cursor *next) {
  const rew_type *about = &HOST_SCHEMA->types[type];
  if (about->kind == REW_TREE) {
    column++->data = next->tree++;
  } else if (about->kind == REW_TUPLE) {
    for (uint32_t i = 0; i < about->count; i++) column = host_lay_out(column, host_item(about, i), next);
  } else {
    for (uint32_t i = 0; i < about->scalars; i++) column++->data = next->scalar++;
  }
  return column;
}

static void host_swap_trees(rew_tree *some, rew_tree *others, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    rew_tree held = some[i];
    some[i] = others[i];
    others[i] = held;
  }
}

/* The rewritten trees are the first of the result, and end up there. */
static rew_status host_invoke(host *h) {
  const rew_type *result = &HOST_SCHEMA->types[h->result.type];
  host_value *target = h->function->target == REW_NONE ? NULL : &h->arguments[h->function->target];
  uint32_t rewritten = target ? HOST_SCHEMA->types[target->type].trees : 0;
  rew_column *column = h->columns;
  for (uint32_t i = 0; i < h->function->count; i++) {
    host_value *argument = &h->arguments[i];
    host_cursor next = {argument->scalars, argument->trees};
    if (HOST_SCHEMA->types[argument->type].kind >= REW_ARRAY) {
      *column++ = argument->whole;
    } else {
      column = host_lay_out(column, argument->type, &next);
    }
  }
  for (uint32_t i = rewritten; i < result->trees; i++) column++->data = &h->result.trees[i];
  for (uint32_t i = 0; i < result->scalars; i++) column++->data = &h->result.scalars[i];
  REW_TRY(rew_invoke(&h->function->batch, h->columns));
  if (target) host_swap_trees(target->trees, h->result.trees, rewritten);
  return REW_OK;
}

static void host_call(host *h, const char *path) {
  host_require(h, host_invoke(h));
  if (*path) {
    host_require(h, rew_tree_save(h->result.trees, path));
    return;
  }
  host_value *result = &h->result;
  rew_status status =
      rew_print_value(rew_write_file, stdout, HOST_SCHEMA, result->type, result->scalars, result->trees);
  host_require_output(h, !ferror(stdout));
  host_require(h, status);
  putchar('\n');
}

static void *host_serve(void *context) {
  host *h = (host *)context;
  h->arguments = (host_value *)host_allocate(h, h->function->count, sizeof(host_value));
  h->columns = (rew_column *)host_allocate(h, h->function->batch.columns, sizeof(rew_column));
  for (uint32_t i = 0; i < h->function->count; i++) {
    host_open(h, &h->arguments[i], HOST_SCHEMA->fields[h->function->first + i].type);
  }
  host_open(h, &h->result, h->function->result);
  for (host_request request; fread(&request, sizeof request, 1, h->requests) == 1; h->served++) {
    host_value *argument = &h->arguments[request.parameter];
    char *bytes = (char *)host_allocate(h, request.length, 1);
    if (fread(bytes, 1, request.length, h->requests) != request.length) exit(1);
    switch (request.kind) {
    case HOST_TERM: host_require(h, host_read_term(argument, bytes, request.length)); break;
    case HOST_TREE_FILE: host_require(h, rew_tree_decode(argument->trees, bytes, request.length)); break;
    case HOST_EXTERN: argument->whole.function = rew_host_externs[atoi(bytes)]; break;
    case HOST_CALL: host_call(h, bytes); break;
    default:
      host_require_output(h, fflush(stdout) == 0);
      host_reply(h, REW_OK);
      h->served = UINT64_MAX;
    }
    free(bytes);
  }
  exit(0);
}

/* The arguments are: both pipes, the function's name, the limits of slots and steps, and the stack's size. */
int main(int count, char **words) {
  static host h;
  if (count != 7) return 2;
  h.requests = fdopen(atoi(words[1]), "rb");
  h.replies = fdopen(atoi(words[2]), "w");
  h.function = rew_this_module.functions;
  while (strcmp(h.function->name, words[3]) != 0) h.function++;
  h.options.limit = strtoull(words[4], NULL, 10);
  h.options.step_limit = strtoull(words[5], NULL, 10);

  pthread_t server;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)strtoull(words[6], NULL, 10));
  if (pthread_create(&server, &attributes, host_serve, &h) && pthread_create(&server, NULL, host_serve, &h)) {
    host_require(&h, REW_NO_MEMORY);
  }

  /* The server ends the process. This thread only sees to it that a call never outlives `rewc`. */
  struct pollfd listener = {atoi(words[2]), 0, 0};
  while (poll(&listener, 1, -1) <= 0) continue;
  _exit(1);
}

/* The program behind `rewc run`: it reads arguments, calls one function of a module and prints the result.
   It is compiled once, with the runtime, and linked with each module.

   `rewc` sends requests down one pipe and waits on another for a reply, which comes when asked for or at
   the first failure. Results go straight to standard output, in order with whatever the externs print. */
#include "rew_runtime.c"

#include "values.h"

#include "cut.h"
#include "ticks.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* It has the limits for a function without trees. */
rew_tree rew_host_origin;

enum { HOST_TEXT, HOST_TREE_FILE, HOST_CALL, HOST_REPLY, HOST_CUT };

/* `length` bytes follow: the argument, the text to cut, or for a call the path to save its tree to. */
typedef struct host_request {
  uint64_t kind, parameter, length;
} host_request;

typedef struct host {
  FILE *requests, *replies;
  uint64_t served; /* requests since the last reply */
  const char *name;
  const char *node_name; /* or empty */
  size_t record_bytes;
  host_node node;
  rew_options options;
  host_frame frame;
} host;

/* A line of numbers. After a failure the fault's texts follow, up to the end of the pipe. */
static void host_reply(host *h, rew_status status) {
  const rew_fault *fault = &rew_last_fault;
  if (fault->status != status) rew_fail(status, "%s", "");
  fprintf(h->replies, "%s %llu %d %zu %zu %zu %llu\n", rew_status_text(status), (unsigned long long)h->served,
          fault->error_number, fault->line, fault->column, fault->offset, (unsigned long long)h->node.ticks);
  if (fault->file) fprintf(h->replies, "%s%c%s%c", fault->file, 0, fault->function, 0);
  fputs(fault->message, h->replies);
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

static void host_end_line(host *h, rew_status status) {
  host_require_output(h, !ferror(stdout));
  host_require(h, status);
  putchar('\n');
}

static void host_call(host *h, const char *path) {
  if (*h->node_name) {
    host_end_line(h, (h->node.streamed ? host_one_tick : host_all_ticks)(&h->node, h->frame.values));
    return;
  }
  host_value *result = host_result(&h->frame);
  host_bind(&h->frame);
  host_require(h, rew_invoke(&h->frame.function->batch, h->frame.columns));
  host_swap_rewritten(&h->frame);
  if (*path) {
    host_require(h, rew_tree_save(result->trees, path));
  } else {
    host_end_line(h, host_print(stdout, result));
  }
}

static void *host_serve(void *context) {
  host *h = (host *)context;
  host_require(h, host_open(&h->frame, h->name, &h->options));
  if (*h->node_name) host_require(h, host_start(&h->node, &h->frame, h->node_name, h->record_bytes, &h->options));
  for (host_request request; fread(&request, sizeof request, 1, h->requests) == 1;) {
    host_value *argument = &h->frame.values[request.parameter];
    char *bytes = (char *)calloc(request.length + 1, 1);
    host_require(h, bytes ? REW_OK : REW_NO_MEMORY);
    if (fread(bytes, 1, request.length, h->requests) != request.length) exit(1);
    switch (request.kind) {
    case HOST_TEXT: host_require(h, host_read(argument, bytes, request.length)); break;
    case HOST_TREE_FILE: host_require(h, host_load(argument, bytes, request.length)); break;
    case HOST_CALL: host_call(h, bytes); break;
    case HOST_CUT: host_cut(h->replies, argument, bytes, request.length); break;
    case HOST_REPLY:
      host_require_output(h, fflush(stdout) == 0);
      host_reply(h, REW_OK);
    }
    h->served = request.kind >= HOST_REPLY ? 0 : h->served + 1;
    free(bytes);
  }
  exit(0);
}

/* The arguments are: both pipes, the function's name, the limits of slots, steps and memory, the stack's size,
   and a pipe that `rewc` holds open and never writes to. Last are the name of a node or nothing, the size of its
   record, and whether it is given one tick at a time. */
int main(int count, char **words) {
  static host h;
  if (count != 12) return 2;
  h.requests = fdopen(atoi(words[1]), "rb");
  h.replies = fdopen(atoi(words[2]), "w");
  h.name = words[3];
  h.options.limit = strtoull(words[4], NULL, 10);
  h.options.step_limit = strtoull(words[5], NULL, 10);
  h.options.memory_limit = strtoull(words[6], NULL, 10);
  h.node_name = words[9];
  h.record_bytes = (size_t)strtoull(words[10], NULL, 10);
  h.node.streamed = atoi(words[11]);
  rew_set_limits(&rew_host_origin, &h.options);

  pthread_t server;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)strtoull(words[7], NULL, 10));
  if (pthread_create(&server, &attributes, host_serve, &h) && pthread_create(&server, NULL, host_serve, &h)) {
    host_require(&h, REW_NO_MEMORY);
  }

  /* The server ends the process. This thread only sees to it that a call never outlives `rewc`. */
  for (char none; read(atoi(words[8]), &none, 1) < 0 && errno == EINTR;) continue;
  _exit(1);
}

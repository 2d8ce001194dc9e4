/* The tables by which compiled code describes a network. */
#ifndef REW_NETWORK_H
#define REW_NETWORK_H

#include "base/node.h"
#include "call/site.h"
#include "networks/control.h"

/* Each element has `links` and `bytes`, as in a vector. If it is `shared`, it may go to several places. */
typedef struct rew_stream {
  const char *name;
  uint32_t links, bytes;
  bool read, shared;
} rew_stream;

/* Of a stream's next `count` elements. While the task runs, they lie in its frame from `link` and `offset` on. */
typedef struct rew_access {
  uint32_t stream, count, link, offset;
  bool takes;
} rew_access;

/* A `task` statement. Its accesses are its reads and then its writes. */
typedef struct rew_task_kind {
  const rew_site *site;
  rew_status (*run)(rew_call *cx, const void *arguments, const uint64_t *counters, rew_word *links, char *data);
  const rew_access *accesses;
  uint32_t reads, writes;
} rew_task_kind;

/* The outputs are the first of the streams. No task has more than so many `accesses` and `counters`, or
   more `links` and `bytes` in its frame. The tasks of a `light` network are not worth a team. */
typedef struct rew_network {
  const rew_site *site;
  rew_status (*control)(rew_call *cx, rew_control *control, const void *arguments, uint64_t *counters);
  const rew_stream *streams;
  const rew_task_kind *tasks;
  uint32_t stream_count, output_count;
  uint32_t accesses, counters, links, bytes;
  bool light;
} rew_network;

#endif

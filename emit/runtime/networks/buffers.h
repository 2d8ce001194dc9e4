/* The elements of a stream that are still to be read, in a ring that grows to hold them.

   Their trees are counted ones, whatever their types' layouts are. The last reader of an element takes them over. */
#ifndef REW_BUFFERS_H
#define REW_BUFFERS_H

#include "arrays/links.h"
#include "counted/separate.h"
#include "networks/network.h"

/* One position. The links and the bytes of its element follow. networks/jobs.h explains the `stage`. */
typedef struct rew_token {
  REW_WIDE struct rew_task_job *waiting;
  uint32_t readers, stage;
} rew_token;

/* `read` and `written` are the next positions to be reserved. The ring holds `room` positions from `first` on. An
   output also keeps every element in its `result`. */
typedef struct rew_buffer {
  const rew_stream *stream;
  uint64_t first, read, written;
  size_t room, stride;
  char *ring;
  rew_link result;
  bool is_output;
} rew_buffer;

/* Cleared memory that is charged to the call, or NULL. */
REW_OUTLINE void *rew_take_cleared(const rew_tree *owner, size_t bytes) {
  void *block = rew_take_block(owner, bytes);
  return block ? memset(block, 0, bytes) : NULL;
}

REW_OUTLINE void rew_refund_block(const rew_tree *owner, void *block, size_t bytes) {
  if (block) rew_charge(owner, -rew_amount(bytes), 0);
  rew_give_block(owner, block);
}

REW_HOT rew_token *rew_token_at(const rew_buffer *buffer, uint64_t position) {
  return (rew_token *)(void *)(buffer->ring + ((size_t)position & (buffer->room - 1)) * buffer->stride);
}

REW_HOT rew_word *rew_token_links(rew_token *token) { return (rew_word *)(void *)(token + 1); }

/* Most elements are one word, which is not worth a call. */
REW_HOT void rew_copy_element(void *to, const void *from, size_t bytes) {
  if (bytes == sizeof(rew_word)) {
    memcpy(to, from, sizeof(rew_word));
  } else if (bytes) {
    memcpy(to, from, bytes);
  }
}

REW_INLINE void rew_open_buffer(rew_buffer *buffer, const rew_stream *stream, bool is_output) {
  buffer->stream = stream;
  buffer->stride = sizeof(rew_token) + (rew_element_bytes(stream->links, stream->bytes) + 7) / 8 * 8;
  buffer->is_output = is_output;
}

REW_OUTLINE void rew_close_buffer(rew_call *cx, rew_buffer *buffer) {
  for (size_t i = 0; i < buffer->room && buffer->stream->links; i++) {
    rew_drop_links(cx->cache, rew_token_links(rew_token_at(buffer, i)), buffer->stream->links);
  }
  rew_refund_block(cx->origin, buffer->ring, buffer->room * buffer->stride);
  rew_drop(cx->cache, buffer->result);
}

REW_OUTLINE rew_status rew_grow_ring(rew_call *cx, rew_buffer *buffer, uint64_t end) {
  rew_buffer old = *buffer;
  size_t room = old.room ? old.room : 1;
  while (room < end - old.first) room *= 2;
  char *ring = room > SIZE_MAX / 4 / old.stride ? NULL : (char *)rew_take_cleared(cx->origin, room * old.stride);
  if (!ring) return REW_NO_MEMORY;
  buffer->ring = ring, buffer->room = room;
  for (uint64_t at = old.first; at < old.first + old.room; at++) {
    memcpy(rew_token_at(buffer, at), rew_token_at(&old, at), old.stride);
  }
  rew_refund_block(cx->origin, old.ring, old.room * old.stride);
  return REW_OK;
}

REW_HOT rew_status rew_reach_position(rew_call *cx, rew_buffer *buffer, uint64_t end) {
  return REW_LIKELY(end - buffer->first <= buffer->room) ? REW_OK : rew_grow_ring(cx, buffer, end);
}

REW_HOT rew_status rew_reserve_read(rew_call *cx, rew_buffer *buffer, const rew_access *access, uint64_t *first) {
  uint64_t end = (*first = buffer->read) + access->count;
  REW_TRY(rew_reach_position(cx, buffer, end));
  for (uint64_t at = *first; at < end; at++) {
    if (REW_UNLIKELY(!++rew_token_at(buffer, at)->readers)) return REW_NO_MEMORY;
  }
  if (access->takes) buffer->read = end;
  return REW_OK;
}

/* An output's elements count as soon as they are reserved. Until they are written, their trees are dead. */
REW_HOT rew_status rew_reserve_write(rew_call *cx, rew_buffer *buffer, const rew_access *access, uint64_t *first) {
  const rew_stream *stream = buffer->stream;
  uint64_t end = (*first = buffer->written) + access->count;
  if (stream->read) REW_TRY(rew_reach_position(cx, buffer, end));
  if (buffer->is_output) {
    REW_TRY(rew_vector_reserve(cx->cache, cx->origin, &buffer->result, (size_t)end, stream->links, stream->bytes));
    rew_clear_links(rew_vector_links(buffer->result) + *first * stream->links, (size_t)access->count * stream->links);
    REW_VECTOR(buffer->result)->length = end;
  }
  buffer->written = end;
  return REW_OK;
}

/* Puts the elements from `first` on into a frame, and frees the positions that nobody else will read. */
REW_HOT void rew_read_elements(rew_buffer *buffer, const rew_access *access, uint64_t first, rew_word *links,
                               char *data) {
  size_t each = buffer->stream->links, bytes = buffer->stream->bytes;
  links += access->link, data += access->offset;
  for (uint64_t at = first; at < first + access->count; at++, links += each, data += bytes) {
    rew_token *token = rew_token_at(buffer, at);
    rew_word *own = rew_token_links(token);
    bool last = !--token->readers && at < buffer->read;
    for (size_t i = 0; i < each; i++) links[i].link = last ? rew_detach(&own[i].link) : rew_share(own[i].link);
    rew_copy_element(data, own + each, bytes);
  }
  for (rew_token *token; buffer->first < buffer->read && !(token = rew_token_at(buffer, buffer->first))->readers;) {
    token->stage = 0;
    buffer->first++;
  }
}

/* Takes the elements out of a frame, unless nothing has a use for them. */
REW_HOT void rew_write_elements(rew_buffer *buffer, const rew_access *access, uint64_t first, rew_word *links,
                                const char *data) {
  size_t each = buffer->stream->links, bytes = buffer->stream->bytes;
  links += access->link, data += access->offset;
  for (uint64_t at = first; at < first + access->count; at++, links += each, data += bytes) {
    if (buffer->stream->read) {
      rew_word *own = rew_token_links(rew_token_at(buffer, at));
      for (size_t i = 0; i < each; i++) {
        own[i].link = buffer->is_output ? rew_share(links[i].link) : rew_detach(&links[i].link);
      }
      rew_copy_element(own + each, data, bytes);
    }
    if (buffer->is_output) {
      rew_word *own = rew_vector_links(buffer->result) + at * each;
      for (size_t i = 0; i < each; i++) own[i].link = rew_detach(&links[i].link);
      rew_copy_element(rew_vector_data(buffer->result, each) + at * bytes, data, bytes);
    }
  }
}

/* Publishes the nodes that two threads might count, once the elements in a frame have gone their ways: all of those
   that several tasks read, and what one element shares with another. */
REW_OUTLINE void rew_separate_elements(const rew_network *network, const rew_task_kind *kind, rew_word *links) {
  const rew_access *first = kind->accesses + kind->reads, *end = first + kind->writes;
  size_t elements = 0;
  for (const rew_access *access = first; access < end; access++) {
    elements += network->streams[access->stream].links ? access->count : 0;
  }
  for (const rew_access *access = first; access < end; access++) {
    const rew_stream *stream = &network->streams[access->stream];
    size_t count = (size_t)stream->links * access->count;
    if (stream->shared) rew_publish_row(links + access->link, count);
    for (size_t i = 0; i < count && elements > 1; i++) {
      rew_siblings one = {&links[access->link + i].link, 1};
      rew_separate_serially(one, 0);
    }
  }
}

#endif

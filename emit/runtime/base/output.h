/* Buffered output to a function of the caller's, for the printer and the file format. */
#ifndef REW_OUTPUT_H
#define REW_OUTPUT_H

#include "system/libc.h"

/* Returns false to end the output, with `errno` set if it says why. */
typedef bool rew_write(void *context, const char *bytes, size_t count);

/* Fills the caller's memory as far as it goes, and counts all that was offered. */
typedef struct rew_memory {
  char *bytes;
  size_t room, length;
} rew_memory;

REW_INLINE bool rew_write_memory(void *context, const char *bytes, size_t count) {
  rew_memory *memory = (rew_memory *)context;
  size_t left = memory->length < memory->room ? memory->room - memory->length : 0;
  if (left) memcpy(memory->bytes + memory->length, bytes, count < left ? count : left);
  memory->length += count;
  return true;
}

/* An io-error that names what could not be done to `path`, which may be NULL, and the cause in `errno`. */
REW_COLD rew_status rew_io_error(const char *action, const char *path) {
  int number = rew_errno();
  rew_fail(REW_IO_ERROR, "cannot %s%s%.200s%s%s", action, path ? " " : "", path ? path : "",
           number ? ": " : "", number ? rew_strerror(number) : "");
  rew_last_fault.error_number = number;
  return REW_IO_ERROR;
}

typedef struct rew_output {
  rew_write *write;
  void *context;
  rew_status status; /* once it has failed, nothing more is written */
  size_t used;
  char buffer[4096];
} rew_output;

REW_INLINE void rew_output_open(rew_output *out, rew_write *writer, void *context) {
  out->write = writer;
  out->context = context;
  out->status = REW_OK;
  out->used = 0;
}

REW_INLINE void rew_send(rew_output *out, const char *bytes, size_t count) {
  rew_clear_errno();
  if (out->status == REW_OK && count && !out->write(out->context, bytes, count)) {
    out->status = rew_io_error("write the tree", NULL);
  }
}

REW_OUTLINE rew_status rew_flush(rew_output *out) {
  rew_send(out, out->buffer, out->used);
  out->used = 0;
  return out->status;
}

/* Room for a few bytes. The caller adds those that it writes to `used`. */
REW_HOT char *rew_output_room(rew_output *out, size_t most) {
  if (REW_UNLIKELY(out->used + most > sizeof out->buffer)) rew_flush(out);
  return out->buffer + out->used;
}

REW_HOT void rew_put_byte(rew_output *out, unsigned byte) {
  *rew_output_room(out, 1) = (char)byte;
  out->used++;
}

REW_OUTLINE void rew_put_bytes(rew_output *out, const char *bytes, size_t count) {
  if (count > sizeof out->buffer) {
    rew_flush(out);
    rew_send(out, bytes, count);
  } else if (count) {
    memcpy(rew_output_room(out, count), bytes, count);
    out->used += count;
  }
}

REW_OUTLINE void rew_put_text(rew_output *out, const char *text) {
  while (*text) rew_put_byte(out, (unsigned char)*text++);
}

#endif

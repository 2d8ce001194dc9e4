/* Saves and loads trees by path. Files are used through descriptors, because stdio would allocate. */
#ifndef REW_FILE_H
#define REW_FILE_H

#include "file/decoder.h"
#include "file/encoder.h"
#include "file/tidy.h"

REW_INLINE bool rew_write_descriptor(void *context, const char *bytes, size_t count) {
  while (count) {
    ssize_t written = write(*(const int *)context, bytes, rew_piece(count));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes += written;
    count -= (size_t)written;
  }
  return true;
}

REW_COLD rew_status rew_save_to(const rew_tree *t, int descriptor, const char *path) {
  rew_status status = rew_encode(t, rew_write_descriptor, &descriptor);
  if (status != REW_IO_ERROR) return status;
  errno = rew_last_fault.error_number;
  return rew_io_error("write", path);
}

/* A pipe, a device or a file that has no name cannot be replaced. */
REW_COLD rew_status rew_save_directly(const rew_tree *t, const char *path) {
  int descriptor = rew_open_file(path, O_WRONLY | O_TRUNC, 0);
  if (descriptor < 0) return rew_io_error("write", path);
  rew_status status = rew_save_to(t, descriptor, path);
  return close(descriptor) != 0 && status == REW_OK ? rew_io_error("write", path) : status;
}

REW_COLD rew_status rew_save(const rew_tree *t, const char *path) {
  rew_draft draft;
  rew_file_status old;
  uint32_t type;
  REW_TRY(rew_check_place(t, REW_ROOT, &type));
  bool exists = rew_status_of_path(path, &old);
  if (exists && (!S_ISREG(old.st_mode) || !old.st_nlink)) return rew_save_directly(t, path);
  if (exists ? !rew_may_write(path) : errno != ENOENT) return rew_io_error("write", path);
  if (!rew_draft_open(&draft, path, exists ? &old : NULL)) return rew_io_error("write", path);
  rew_tidy_folder(&draft, t->home == REW_ON_HEAP);
  rew_status status = rew_save_to(t, draft.descriptor, path);
  if (status == REW_OK) status = rew_draft_publish(&draft, path);
  rew_draft_close(&draft);
  return status;
}

REW_INLINE rew_status rew_tree_save(const rew_tree *t, const char *path) {
  return rew_reported(rew_save(t, path));
}

/* Reads until `room` bytes are there or the file ends. */
REW_COLD rew_status rew_read_bytes(int descriptor, const char *path, unsigned char *bytes, size_t room,
                                   size_t *count) {
  while (*count < room) {
    ssize_t got = read(descriptor, bytes + *count, rew_piece(room - *count));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return rew_io_error("read", path);
    if (got > 0) *count += (size_t)got;
  }
  return REW_OK;
}

/* The header is checked first, so that neither a wrong file nor a wrong length costs any memory. */
REW_COLD rew_status rew_load_from(rew_tree *t, int descriptor, const char *path) {
  unsigned char header[REW_HEADER_BYTES];
  rew_file_status file;
  size_t count = 0;
  uint64_t length = 0;
  REW_TRY(rew_read_bytes(descriptor, path, header, sizeof header, &count));
  REW_TRY(rew_check_header(header, count, &length));
  if (rew_status_of_file(descriptor, &file) && S_ISREG(file.st_mode)) {
    REW_TRY(rew_check_length((uint64_t)file.st_size, length));
  }
  unsigned char *bytes = length < SIZE_MAX ? (unsigned char *)rew_allocate(t, (size_t)length + 1) : NULL;
  if (!bytes && rew_fault_pending) return REW_NO_MEMORY; /* The memory limit has said why. */
  if (!bytes) return rew_fail(REW_NO_MEMORY, "no room to read %llu bytes", (unsigned long long)length);
  memcpy(bytes, header, count);
  rew_status status = rew_read_bytes(descriptor, path, bytes, (size_t)length + 1, &count);
  if (status == REW_OK) status = rew_decode(t, bytes, count);
  rew_deallocate(t, bytes);
  return status;
}

REW_COLD rew_status rew_tree_load(rew_tree *t, const char *path) {
  int descriptor = rew_open_file(path, O_RDONLY, 0);
  if (descriptor < 0) return rew_report(rew_io_error("read", path));
  rew_status status = rew_load_from(t, descriptor, path);
  close(descriptor);
  return rew_reported(status);
}

#endif

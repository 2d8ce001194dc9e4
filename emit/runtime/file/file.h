/* Saves and loads trees by path.

   A save writes a new file beside the old one and renames it into place, so that one that is killed
   leaves the old file whole. Files are used through descriptors, because stdio would allocate. */
#ifndef REW_FILE_H
#define REW_FILE_H

#include "file/format.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __STRICT_ANSI__
#ifndef __cplusplus
extern char *realpath(const char *, char *);
#endif
#endif

#ifdef O_CLOEXEC
#define REW_OPEN_FLAGS O_CLOEXEC
#else
#define REW_OPEN_FLAGS 0
#endif

#define REW_LONGEST_PATH 4096

REW_INLINE bool rew_write_descriptor(void *context, const char *bytes, size_t count) {
  while (count) {
    ssize_t written = write(*(const int *)context, bytes, count);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes += written;
    count -= (size_t)written;
  }
  return true;
}

/* Closes the descriptor, whatever happens. */
REW_COLD rew_status rew_save_to(const rew_tree *t, int descriptor, bool durable, const char *path) {
  rew_status status = rew_encode(t, rew_write_descriptor, &descriptor);
  if (status == REW_IO_ERROR) errno = rew_last_fault.error_number;
  if (status == REW_IO_ERROR || (status == REW_OK && durable && fsync(descriptor) != 0 && errno != EINVAL)) {
    status = rew_io_error("write", path);
  }
  return close(descriptor) != 0 && status == REW_OK ? rew_io_error("write", path) : status;
}

/* Creates a file of a new name in the folder of `target`. */
REW_COLD int rew_create_beside(const char *target, char *name, size_t room, mode_t mode) {
  const char *slash = strrchr(target, '/');
  int folder = slash ? (int)(slash + 1 - target) : 0;
  for (unsigned attempt = 0;; attempt++) {
    if ((size_t)snprintf(name, room, "%.*s.rew-%ld-%u.tmp", folder, target, (long)getpid(), attempt) >=
        room) {
      errno = ENAMETOOLONG;
      return -1;
    }
    int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | REW_OPEN_FLAGS, mode);
    if (descriptor >= 0 || errno != EEXIST) return descriptor;
  }
}

/* A file that is replaced keeps its permissions and the links to it by name. A pipe or a device is written.
 */
REW_COLD rew_status rew_save(const rew_tree *t, const char *path) {
  char resolved[REW_LONGEST_PATH], temporary[REW_LONGEST_PATH];
  struct stat old;
  uint32_t type;
  REW_TRY(rew_check_place(t, REW_ROOT, &type));
  bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    int descriptor = open(path, O_WRONLY | REW_OPEN_FLAGS);
    return descriptor < 0 ? rew_io_error("write", path) : rew_save_to(t, descriptor, false, path);
  }
  if (exists && access(path, W_OK) != 0) return rew_io_error("write", path);
  const char *target = exists && realpath(path, resolved) ? resolved : path;
  int descriptor = rew_create_beside(target, temporary, sizeof temporary, exists ? 0600 : 0666);
  if (descriptor < 0) return rew_io_error("write", path);
  if (exists) chmod(temporary, old.st_mode & 0777);
  rew_status status = rew_save_to(t, descriptor, true, path);
  if (status == REW_OK && rename(temporary, target) != 0) status = rew_io_error("write", path);
  if (status != REW_OK) unlink(temporary);
  return status;
}

REW_INLINE rew_status rew_tree_save(const rew_tree *t, const char *path) {
  return rew_reported(rew_save(t, path));
}

/* Reads until `room` bytes are there or the file ends. */
REW_COLD rew_status rew_read_bytes(int descriptor, const char *path, unsigned char *bytes, size_t room,
                                   size_t *count) {
  while (*count < room) {
    ssize_t got = read(descriptor, bytes + *count, room - *count);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return rew_io_error("read", path);
    if (got > 0) *count += (size_t)got;
  }
  return REW_OK;
}

/* The header is checked first, so that neither a wrong file nor a wrong length costs any memory. */
REW_COLD rew_status rew_load_from(rew_tree *t, int descriptor, const char *path) {
  unsigned char header[REW_HEADER_BYTES];
  struct stat file;
  size_t count = 0;
  uint64_t length = 0;
  REW_TRY(rew_read_bytes(descriptor, path, header, sizeof header, &count));
  REW_TRY(rew_check_header(header, count, &length));
  if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode)) {
    REW_TRY(rew_check_length((uint64_t)file.st_size, length));
  }
  unsigned char *bytes = length < SIZE_MAX ? (unsigned char *)rew_allocate(t, (size_t)length + 1) : NULL;
  if (!bytes) return rew_fail(REW_NO_MEMORY, "no room to read %llu bytes", (unsigned long long)length);
  memcpy(bytes, header, count);
  rew_status status = rew_read_bytes(descriptor, path, bytes, (size_t)length + 1, &count);
  if (status == REW_OK) status = rew_decode(t, bytes, count);
  rew_deallocate(t, bytes);
  return status;
}

REW_COLD rew_status rew_tree_load(rew_tree *t, const char *path) {
  int descriptor = open(path, O_RDONLY | REW_OPEN_FLAGS);
  if (descriptor < 0) return rew_report(rew_io_error("read", path));
  rew_status status = rew_load_from(t, descriptor, path);
  close(descriptor);
  return rew_reported(status);
}

#endif

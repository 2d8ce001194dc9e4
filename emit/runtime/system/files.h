/* Files by descriptor, in binary and by paths in UTF-8. A call that fails sets `errno`. */
#ifndef REW_FILES_H
#define REW_FILES_H

#include "system/hosted.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#define REW_LONGEST_PATH 4096

/* The most bytes that every system reads or writes in one call. */
REW_INLINE unsigned rew_piece(size_t bytes) { return bytes < 1u << 30 ? (unsigned)bytes : 1u << 30; }

#ifdef REW_WINDOWS
extern REW_KERNEL32(int) MultiByteToWideChar(unsigned, unsigned long, const char *, int, wchar_t *, int);
extern REW_KERNEL32(int) MoveFileExW(const wchar_t *, const wchar_t *, unsigned long);

/* What ends the name of a folder or a drive. */
#define REW_SEPARATORS "/\\:"

typedef struct _stat64 rew_file_status;

/* `wide` holds REW_LONGEST_PATH. */
REW_COLD bool rew_widen(wchar_t *wide, const char *path) {
  enum { UTF_8 = 65001, STRICTLY = 8 };
  if (MultiByteToWideChar(UTF_8, STRICTLY, path, -1, wide, REW_LONGEST_PATH)) return true;
  errno = strlen(path) < REW_LONGEST_PATH ? EILSEQ : ENAMETOOLONG;
  return false;
}

REW_COLD int rew_open_file(const char *path, int flags, int mode) {
  wchar_t wide[REW_LONGEST_PATH];
  return rew_widen(wide, path) ? _wopen(wide, flags | O_BINARY | O_NOINHERIT, mode & 0600) : -1;
}

REW_INLINE bool rew_status_of_file(int descriptor, rew_file_status *file) { return _fstat64(descriptor, file) == 0; }

/* Only an open file tells a device, such as NUL, from a name that nothing has. */
REW_COLD bool rew_status_of_path(const char *path, rew_file_status *file) {
  int descriptor = rew_open_file(path, O_WRONLY, 0);
  bool known = descriptor >= 0 && rew_status_of_file(descriptor, file);
  if (descriptor >= 0) close(descriptor);
  return known;
}

REW_INLINE bool rew_may_write(const char *path) { return (void)path, true; } /* It has just been opened so. */

/* These two are for a file that is open. Windows must close it first, and its descriptor then is -1. */
REW_COLD void rew_remove_file(int *descriptor, const char *path) {
  wchar_t wide[REW_LONGEST_PATH];
  if (*descriptor >= 0) close(*descriptor);
  *descriptor = -1;
  if (rew_widen(wide, path)) _wunlink(wide);
}

REW_COLD bool rew_replace_file(int *descriptor, const char *from, const char *to) {
  enum { REPLACING = 1, WRITING_THROUGH = 8 };
  wchar_t source[REW_LONGEST_PATH], target[REW_LONGEST_PATH];
  close(*descriptor);
  *descriptor = -1;
  if (!rew_widen(source, from) || !rew_widen(target, to)) return false;
  errno = EACCES; /* as when a program has the old file open */
  return MoveFileExW(source, target, REPLACING | WRITING_THROUGH);
}

REW_INLINE bool rew_sync(int descriptor) { return _commit(descriptor) == 0; }

REW_INLINE ssize_t rew_read_link(const char *path, char *link, size_t room) { return (void)path, (void)link, (void)room, -1; }
#else
#if defined(__STRICT_ANSI__) && !defined(__cplusplus)
extern ssize_t readlink(const char *, char *, size_t);
#endif

#define REW_SEPARATORS "/"

typedef struct stat rew_file_status;

REW_INLINE int rew_open_file(const char *path, int flags, int mode) {
#ifdef O_CLOEXEC
  flags |= O_CLOEXEC;
#endif
  return open(path, flags, mode);
}

REW_INLINE bool rew_status_of_file(int descriptor, rew_file_status *file) { return fstat(descriptor, file) == 0; }

REW_INLINE bool rew_status_of_path(const char *path, rew_file_status *file) { return stat(path, file) == 0; }

REW_INLINE bool rew_may_write(const char *path) { return access(path, W_OK) == 0; }

REW_INLINE void rew_remove_file(int *descriptor, const char *path) { (void)descriptor, unlink(path); }

REW_INLINE bool rew_replace_file(int *descriptor, const char *from, const char *to) {
  return (void)descriptor, rename(from, to) == 0;
}

/* Not every file system can. */
REW_INLINE bool rew_sync(int descriptor) {
  return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP || errno == EBADF;
}

REW_INLINE ssize_t rew_read_link(const char *path, char *link, size_t room) { return readlink(path, link, room); }
#endif

/* Only POSIX gives files locks and owners. WASI has no processes either. */
#ifdef REW_POSIX
#include <sys/file.h>
#ifdef REW_LINUX
#include <sys/xattr.h>
#endif
#if defined(__STRICT_ANSI__) && !defined(__cplusplus)
extern int fchown(int, uid_t, gid_t);
extern int fchmod(int, mode_t);
#endif

/* False if another holds the file, or has removed it. A file system without locks counts as `otherwise`. */
REW_COLD bool rew_lock_file(int descriptor, bool otherwise) {
  struct stat file;
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK && otherwise;
  return fstat(descriptor, &file) == 0 ? file.st_nlink > 0 : otherwise;
}

/* Gives a file the rights of the `old` one at a path. Only root can give a file away, and only a member can give it
   to a group. The rights of a group that is lost do not pass to ours. */
REW_COLD void rew_inherit_rights(int descriptor, const char *path, const rew_file_status *old) {
  bool same_group = fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
  mode_t mode = old->st_mode & 0777, group = same_group ? 070 : (mode & 07) << 3;
  fchmod(descriptor, mode & (0707 | group));
#ifdef REW_LINUX
  const char *attribute = "system.posix_acl_access";
  char list[4096];
  ssize_t bytes = same_group ? getxattr(path, attribute, list, sizeof list) : 0;
  if (bytes > 0) fsetxattr(descriptor, attribute, list, (size_t)bytes, 0);
  if (bytes <= 0) fremovexattr(descriptor, attribute);
#endif
  (void)path;
  REW_UNUSED int refused = fchown(descriptor, old->st_uid, (gid_t)-1);
}
#else
REW_INLINE bool rew_lock_file(int descriptor, bool otherwise) { return (void)descriptor, otherwise; }

REW_INLINE void rew_inherit_rights(int descriptor, const char *path, const rew_file_status *old) {
  (void)descriptor, (void)path, (void)old;
}
#endif

#ifdef REW_WASI
REW_INLINE long rew_process(void) { return 0; }
#else
REW_INLINE long rew_process(void) { return (long)getpid(); }
#endif

#endif

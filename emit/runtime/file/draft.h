/* Replaces a file in one step. The new contents go to a draft beside it, which is renamed into place once it
   is on the disk, so that a save that is killed leaves the old file whole. A draft is locked while it is open. */
#ifndef REW_DRAFT_H
#define REW_DRAFT_H

#include "base/output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#if defined(__STRICT_ANSI__) && !defined(__cplusplus)
extern ssize_t readlink(const char *, char *, size_t);
extern int fchown(int, uid_t, gid_t);
extern int fchmod(int, mode_t);
#endif

#ifdef O_CLOEXEC
#define REW_OPEN_FLAGS O_CLOEXEC
#else
#define REW_OPEN_FLAGS 0
#endif

#define REW_LONGEST_PATH 4096

/* With the process's number, and the number of the attempt. */
#define REW_DRAFT_NAME ".rew-%ld-%u.tmp"

typedef struct rew_draft {
  int descriptor;
  int folder; /* -1 if it may not be read */
  bool published;
  char name[REW_LONGEST_PATH], target[REW_LONGEST_PATH];
} rew_draft;

/* Gives the name of a file in the folder of `file`. `path`, which holds REW_LONGEST_PATH, may be `file`. */
REW_COLD bool rew_path_beside(char *path, const char *file, const char *name) {
  const char *slash = *name == '/' ? NULL : strrchr(file, '/');
  size_t folder = slash ? (size_t)(slash + 1 - file) : 0, length = strlen(name);
  if (folder + length >= REW_LONGEST_PATH) {
    errno = ENAMETOOLONG;
    return false;
  }
  memmove(path, file, folder);
  memcpy(path + folder, name, length + 1);
  return true;
}

/* Unlike realpath, it also finds where a link leads that has no file at its end yet. */
REW_COLD bool rew_follow_links(char *target, const char *path) {
  char link[REW_LONGEST_PATH + 1];
  if (!rew_path_beside(target, "", path)) return false;
  for (int links = 0; links < 64; links++) {
    ssize_t length = readlink(target, link, REW_LONGEST_PATH);
    if (length < 0) return true;
    link[length] = 0;
    if (!rew_path_beside(target, target, link)) return false;
  }
  errno = ELOOP;
  return false;
}

/* False if another holds the file, or has removed it. A file system without locks counts as `otherwise`. */
REW_COLD bool rew_lock_draft(int descriptor, bool otherwise) {
  struct stat file;
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK && otherwise;
  return fstat(descriptor, &file) == 0 ? file.st_nlink > 0 : otherwise;
}

/* Only root can give a file away, and only a member can give it to a group. The rights of a group that is
   lost do not pass to ours. */
REW_COLD void rew_draft_inherit(const rew_draft *draft, const struct stat *old) {
  int descriptor = draft->descriptor;
  bool same_group = fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
  mode_t mode = old->st_mode & 0777, group = same_group ? 070 : (mode & 07) << 3;
  fchmod(descriptor, mode & (0707 | group));
#ifdef __linux__
  const char *attribute = "system.posix_acl_access";
  char list[4096];
  ssize_t bytes = same_group ? getxattr(draft->target, attribute, list, sizeof list) : 0;
  if (bytes > 0) fsetxattr(descriptor, attribute, list, (size_t)bytes, 0);
  if (bytes <= 0) fremovexattr(descriptor, attribute);
#endif
  REW_UNUSED int refused = fchown(descriptor, old->st_uid, (gid_t)-1);
}

/* `old` is the file that it will replace, or NULL. On failure `errno` has the cause. */
REW_COLD bool rew_draft_open(rew_draft *draft, const char *path, const struct stat *old) {
  char name[64];
  if (!rew_follow_links(draft->target, path)) return false;
  for (unsigned attempt = 0;; attempt++) {
    snprintf(name, sizeof name, REW_DRAFT_NAME, (long)getpid(), attempt);
    if (!rew_path_beside(draft->name, draft->target, name)) return false;
    draft->descriptor = open(draft->name, O_WRONLY | O_CREAT | O_EXCL | REW_OPEN_FLAGS, old ? 0600 : 0666);
    if (draft->descriptor < 0 && errno != EEXIST) return false;
    if (draft->descriptor < 0) continue;
    if (rew_lock_draft(draft->descriptor, true)) break;
    close(draft->descriptor);
  }
  if (old) rew_draft_inherit(draft, old);
  char folder[REW_LONGEST_PATH];
  draft->folder = rew_path_beside(folder, draft->name, ".") ? open(folder, O_RDONLY | REW_OPEN_FLAGS) : -1;
  draft->published = false;
  return true;
}

/* Not every file system can. */
REW_INLINE bool rew_sync(int descriptor) {
  return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP || errno == EBADF;
}

REW_COLD rew_status rew_draft_publish(rew_draft *draft, const char *path) {
  if (!rew_sync(draft->descriptor) || rename(draft->name, draft->target) != 0) return rew_io_error("write", path);
  draft->published = true;
  return draft->folder < 0 || rew_sync(draft->folder) ? REW_OK : rew_io_error("flush the folder of", path);
}

REW_COLD void rew_draft_close(const rew_draft *draft) {
  if (!draft->published) unlink(draft->name);
  if (draft->folder >= 0) close(draft->folder);
  close(draft->descriptor);
}

#endif

/* Removes the drafts that killed saves have left in a folder. Only POSIX can tell them from those of running saves. */
#ifndef REW_TIDY_H
#define REW_TIDY_H

#include "file/draft.h"
#include "file/format.h"

#ifdef REW_POSIX
#ifdef REW_LINUX
#include <sys/syscall.h>
#else
#include <dirent.h>
#endif

#ifndef __cplusplus
extern pid_t getpgid(pid_t);
#ifdef REW_LINUX
extern long syscall(long, ...);
#endif
#endif

/* The number of a process may have gone to another, so a draft of this age does not wait for that one's end. */
#define REW_DRAFT_SECONDS 3600

/* The process that a name belongs to, or 0 if no draft is called so. */
REW_COLD long rew_draft_process(const char *name) {
  char spelled[64];
  long process;
  unsigned attempt;
  if (*name != '.' || sscanf(name, ".rew-%9ld-%9u", &process, &attempt) != 2) return 0;
  snprintf(spelled, sizeof spelled, REW_DRAFT_NAME, process, attempt);
  return process > 0 && strcmp(name, spelled) == 0 ? process : 0;
}

/* It goes only if it has a draft's name, its process has ended, nobody holds it, and it begins as a tree file
   does. The lock is what protects a save on another machine or in another container. */
REW_COLD void rew_tidy_file(const rew_draft *own, const char *name) {
  char path[REW_LONGEST_PATH], start[sizeof REW_MAGIC - 1];
  struct stat file, now;
  long process = rew_draft_process(name);
  if (!process || !rew_path_beside(path, own->name, name) || readlink(path, start, sizeof start) >= 0) return;
  if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || fstat(own->descriptor, &now) != 0) return;
  bool ended = getpgid((pid_t)process) < 0 && errno == ESRCH;
  if (!ended && now.st_mtime - file.st_mtime < REW_DRAFT_SECONDS) return;
  int descriptor = rew_open_file(path, O_RDWR | O_NONBLOCK, 0);
  if (descriptor < 0) return;
  ssize_t count = rew_lock_file(descriptor, false) ? read(descriptor, start, sizeof start) : -1;
  if (count >= 0 && memcmp(start, REW_MAGIC, (size_t)count) == 0) unlink(path);
  close(descriptor);
}

/* Says how many names the folder has. opendir allocates, so Linux is asked directly. */
REW_COLD size_t rew_tidy_files(const rew_draft *own, bool may_allocate) {
  size_t names = 0;
#ifdef REW_LINUX
  enum { LENGTH_AT = 16, NAME_AT = 19 }; /* in a linux_dirent64 */
  char entries[4096] = {0};
  uint16_t length;
  (void)may_allocate;
  for (long bytes; (bytes = syscall(SYS_getdents64, own->folder, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < bytes; at += length, names++) {
      memcpy(&length, entries + at + LENGTH_AT, sizeof length);
      rew_tidy_file(own, entries + at + NAME_AT);
    }
  }
#else
  char path[REW_LONGEST_PATH];
  DIR *folder = may_allocate && rew_path_beside(path, own->name, ".") ? opendir(path) : NULL;
  for (struct dirent *entry; folder && (entry = readdir(folder)); names++) rew_tidy_file(own, entry->d_name);
  if (folder) closedir(folder);
#endif
  return names;
}

/* A large folder is read only now and then, so that to fill one does not take quadratic time. */
REW_COLD void rew_tidy_folder(const rew_draft *own, bool may_allocate) {
  static REW_THREAD_LOCAL size_t saves_to_skip;
  saves_to_skip = saves_to_skip ? saves_to_skip - 1 : rew_tidy_files(own, may_allocate) / 256;
}
#else
REW_INLINE void rew_tidy_folder(const rew_draft *own, bool may_allocate) { (void)own, (void)may_allocate; }
#endif

#endif

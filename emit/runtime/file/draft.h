/* Replaces a file in one step. The new contents go to a draft beside it, which is renamed into place once it
   is on the disk, so that a save that is killed leaves the old file whole. A draft is locked while it is open. */
#ifndef REW_DRAFT_H
#define REW_DRAFT_H

#include "base/output.h"
#include "system/files.h"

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
  size_t folder = *name == '/' ? 0 : strlen(file), length = strlen(name);
  while (folder && !strchr(REW_SEPARATORS, file[folder - 1])) folder--;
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
    ssize_t length = rew_read_link(target, link, REW_LONGEST_PATH);
    if (length < 0) return true;
    link[length] = 0;
    if (!rew_path_beside(target, target, link)) return false;
  }
  errno = ELOOP;
  return false;
}

/* `old` is the file that it will replace, or NULL. On failure `errno` has the cause. */
REW_COLD bool rew_draft_open(rew_draft *draft, const char *path, const rew_file_status *old) {
  char name[64];
  if (!rew_follow_links(draft->target, path)) return false;
  for (unsigned attempt = 0;; attempt++) {
    snprintf(name, sizeof name, REW_DRAFT_NAME, rew_process(), attempt);
    if (!rew_path_beside(draft->name, draft->target, name)) return false;
    draft->descriptor = rew_open_file(draft->name, O_WRONLY | O_CREAT | O_EXCL, old ? 0600 : 0666);
    if (draft->descriptor < 0 && errno != EEXIST) return false;
    if (draft->descriptor < 0) continue;
    if (rew_lock_file(draft->descriptor, true)) break;
    close(draft->descriptor);
  }
  if (old) rew_inherit_rights(draft->descriptor, draft->target, old);
  char folder[REW_LONGEST_PATH];
  draft->folder = rew_path_beside(folder, draft->name, ".") ? rew_open_file(folder, O_RDONLY, 0) : -1;
  draft->published = false;
  return true;
}

REW_COLD rew_status rew_draft_publish(rew_draft *draft, const char *path) {
  draft->published = rew_sync(draft->descriptor) && rew_replace_file(&draft->descriptor, draft->name, draft->target);
  if (!draft->published) return rew_io_error("write", path);
  return draft->folder < 0 || rew_sync(draft->folder) ? REW_OK : rew_io_error("flush the folder of", path);
}

REW_COLD void rew_draft_close(rew_draft *draft) {
  if (!draft->published) rew_remove_file(&draft->descriptor, draft->name);
  if (draft->folder >= 0) close(draft->folder);
  if (draft->descriptor >= 0) close(draft->descriptor);
}

#endif

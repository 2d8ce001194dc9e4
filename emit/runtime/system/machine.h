/* What the system says of its memory: how much this process may have, and how much it has now.

   A deep recursion asks too, in a program that may have no heap, so nothing here allocates. */
#ifndef REW_MACHINE_H
#define REW_MACHINE_H

#include "system/libc.h"

#ifdef REW_POSIX
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

/* More than any machine has, yet a few such numbers can be added. */
#define REW_BOUNDLESS ((int64_t)1 << 60)

/* Where Linux shows /proc and /sys. Tests have folders of their own. */
#ifndef REW_SYSTEM_ROOT
#define REW_SYSTEM_ROOT ""
#endif

#ifdef REW_LINUX
/* The start of a file as a string, which is empty if the file cannot be read. */
REW_COLD char *rew_text_of(const char *path, char *text, size_t room) {
  int descriptor = open(path, O_RDONLY);
  ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, room - 1);
  if (descriptor >= 0) close(descriptor);
  text[length > 0 ? length : 0] = 0;
  return text;
}
#endif

#ifdef REW_LINUX
/* The number that a file starts with, or `otherwise`. */
REW_COLD int64_t rew_number_in(const char *path, int64_t otherwise) {
  char text[32], *end;
  int64_t number = strtoll(rew_text_of(path, text, sizeof text), &end, 10);
  return end == text ? otherwise : number;
}

/* `least`, or the limit of a control group or of one around it if that is less. A container may see only the
   inner groups, with its own in the place of the outermost, so every level is tried. */
REW_COLD int64_t rew_group_limit(const char *mount, char *group, const char *name, int64_t least) {
  for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
    char path[1024];
    *end = 0;
    if (snprintf(path, sizeof path, "%s%s/%s", mount, group, name) >= (int)sizeof path) continue;
    int64_t limit = rew_number_in(path, least);
    if (limit < least) least = limit;
  }
  return least;
}

/* A line is `number:controllers:group`. Version 2 has one line, without controllers. */
REW_COLD int64_t rew_confined_memory(int64_t least) {
  char text[4096], *line = rew_text_of(REW_SYSTEM_ROOT "/proc/self/cgroup", text, sizeof text);
  for (char *end; (end = strchr(line, '\n')); line = end + 1) {
    *end = 0;
    char *group = strstr(line, ":/");
    if (!group) continue;
    *group++ = 0;
    if (strcmp(line, "0:") == 0) {
      least = rew_group_limit(REW_SYSTEM_ROOT "/sys/fs/cgroup", group, "memory.max", least);
    } else if (strstr(line, "memory")) {
      least = rew_group_limit(REW_SYSTEM_ROOT "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", least);
    }
  }
  return least;
}
#endif

#if defined(REW_POSIX)
/* The machine's memory, or that of the process's control group. */
REW_COLD int64_t rew_available_memory(void) {
  int64_t bytes = REW_BOUNDLESS;
#ifdef _SC_PHYS_PAGES
  if (sysconf(_SC_PHYS_PAGES) > 0) bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
#endif
#ifdef REW_LINUX
  bytes = rew_confined_memory(bytes);
#endif
  return bytes;
}

/* The resident bytes of the whole process, files left out. Without /proc it is the most that there have been. */
REW_COLD int64_t rew_resident_memory(void) {
#ifdef REW_LINUX
  char text[128];
  long long resident, shared;
  if (sscanf(rew_text_of("/proc/self/statm", text, sizeof text), "%*s %lld %lld", &resident, &shared) == 2) {
    return (resident - shared) * sysconf(_SC_PAGESIZE);
  }
#endif
  struct rusage usage;
  if (getrusage(RUSAGE_SELF, &usage) != 0) return 0;
#ifdef __APPLE__
  return usage.ru_maxrss;
#else
  return (int64_t)usage.ru_maxrss * 1024;
#endif
}
#elif defined(REW_WINDOWS)
struct _MEMORYSTATUSEX;
struct _PROCESS_MEMORY_COUNTERS;
extern REW_KERNEL32(int) GlobalMemoryStatusEx(struct _MEMORYSTATUSEX *);
extern REW_KERNEL32(void *) GetCurrentProcess(void);
extern REW_C_LINKAGE int __attribute__((stdcall)) K32GetProcessMemoryInfo(void *, struct _PROCESS_MEMORY_COUNTERS *, unsigned long);

REW_COLD int64_t rew_available_memory(void) {
  struct { uint32_t bytes, load; int64_t physical, rest[6]; } memory = {sizeof memory, 0, 0, {0}};
  return GlobalMemoryStatusEx((struct _MEMORYSTATUSEX *)(void *)&memory) ? memory.physical : REW_BOUNDLESS;
}

REW_COLD int64_t rew_resident_memory(void) {
  struct { uint32_t bytes, faults; size_t peak, resident, rest[6]; } process = {sizeof process, 0, 0, 0, {0}};
  K32GetProcessMemoryInfo(GetCurrentProcess(), (struct _PROCESS_MEMORY_COUNTERS *)(void *)&process, sizeof process);
  return (int64_t)process.resident;
}
#else
/* Without virtual memory, no page becomes resident by being touched. */
REW_COLD int64_t rew_available_memory(void) { return sizeof(size_t) < 8 ? (int64_t)UINT32_MAX : REW_BOUNDLESS; }

REW_COLD int64_t rew_resident_memory(void) { return 0; }
#endif

#endif

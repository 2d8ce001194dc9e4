/* Pages straight from the system, which cost nothing until they are touched.

   Linux joins neighbouring mappings, and lets a process have only so many: `vm.max_map_count`. Unmapping pages
   between two others makes one more, and at that limit nothing in the process can map anything. So once half
   of it is reached, such pages are only emptied, and their addresses are given back when there is room again. */
#ifndef REW_MAPPINGS_H
#define REW_MAPPINGS_H

#include "system/machine.h"

#define REW_HUGE_PAGE ((size_t)2 << 20)

/* Strict ISO C hides these names, and a header that is included late cannot ask for them. */
#ifndef REW_POSIX
#elif defined(MAP_ANONYMOUS) && defined(MAP_NORESERVE)
#define REW_MAP_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#elif defined(MAP_ANON)
#define REW_MAP_FLAGS (MAP_PRIVATE | MAP_ANON)
#elif defined(REW_LINUX) && (defined(__x86_64__) || defined(__aarch64__) || defined(__riscv))
#define REW_MAP_FLAGS (MAP_PRIVATE | 0x20 | 0x4000)
#endif
#if defined(REW_LINUX) && !defined(MADV_NORMAL) && !defined(__cplusplus)
extern int madvise(void *, size_t, int);
extern int mincore(void *, size_t, unsigned char *);
#endif
enum { REW_ADVISE_NORMAL = 0, REW_ADVISE_NOT_NEEDED = 4, REW_ADVISE_HUGE = 14, REW_ADVISE_NOT_HUGE = 15 };

#if defined(REW_MAP_FLAGS)
#define REW_MAPS true

/* Zeroed pages, or NULL. */
REW_INLINE char *rew_map(size_t bytes, bool huge) {
  void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, REW_MAP_FLAGS, -1, 0);
  if (pages == MAP_FAILED) return NULL;
#ifdef REW_LINUX
  /* Small mappings merge with their neighbours, so even they must opt out. */
  madvise(pages, bytes, huge && bytes >= REW_HUGE_PAGE ? REW_ADVISE_HUGE : REW_ADVISE_NOT_HUGE);
#endif
  (void)huge;
  return (char *)pages;
}

/* The same at a multiple of their size. */
REW_INLINE char *rew_map_aligned(size_t bytes, bool huge) {
  char *pages = rew_map(bytes, huge);
  if ((uintptr_t)pages % bytes == 0) return pages;
  munmap(pages, bytes);
  if (!(pages = rew_map(2 * bytes, huge))) return NULL;
  size_t after = (uintptr_t)pages % bytes, before = bytes - after;
  munmap(pages, before);
  if (after) munmap(pages + before + bytes, after);
  return pages + before;
}
#elif defined(REW_WINDOWS)
#define REW_MAPS true

extern REW_KERNEL32(void *) VirtualAlloc(void *, REW_SIZE_T, unsigned long, unsigned long);
extern REW_KERNEL32(int) VirtualFree(void *, REW_SIZE_T, unsigned long);
enum { REW_COMMIT = 0x1000, REW_RESERVE = 0x2000, REW_RELEASE = 0x8000, REW_READ_WRITE = 4 };

/* Windows promises every page at once, so all of them count against its paging file. */
REW_INLINE char *rew_map(size_t bytes, bool huge) {
  return (void)huge, (char *)VirtualAlloc(NULL, bytes, REW_RESERVE | REW_COMMIT, REW_READ_WRITE);
}

/* A mapping cannot be trimmed. So a larger one finds the place, which another thread may take in between. */
REW_INLINE char *rew_map_aligned(size_t bytes, bool huge) {
  char *pages = NULL, *room;
  for (int tries = 16; !pages && tries-- && (room = rew_map(2 * bytes, huge));) {
    VirtualFree(room, 0, REW_RELEASE);
    pages = (char *)VirtualAlloc(room + (0 - (uintptr_t)room) % bytes, bytes, REW_RESERVE | REW_COMMIT, REW_READ_WRITE);
  }
  return pages;
}
#else
#define REW_MAPS false

REW_INLINE char *rew_map(size_t bytes, bool huge) { return (void)bytes, (void)huge, (char *)NULL; }
#endif

/* Asks for huge pages for a block from malloc. All the pages that it touches are named, so that a mapping of its
   own stays in one piece, and realloc can still move it. */
REW_INLINE void rew_advise_huge(void *block, size_t bytes) {
#ifdef REW_LINUX
  uintptr_t before = (uintptr_t)block % (uintptr_t)sysconf(_SC_PAGESIZE);
  madvise((void *)((uintptr_t)block - before), before + bytes, REW_ADVISE_HUGE);
#endif
  (void)block, (void)bytes;
}

/* The mappings of the process are counted once for so many that are freed. */
#define REW_UNMAPS_A_COUNT 2048

/* Pages that have been emptied, and are still to be unmapped. */
typedef struct rew_vacancy {
  struct rew_vacancy *next;
  char *pages;
  size_t bytes;
} rew_vacancy;

#ifdef REW_LINUX
REW_STATE rew_vacancy *rew_vacancies;
REW_STATE unsigned rew_unmaps;
REW_STATE bool rew_mappings_scarce;

/* How many more mappings the process can have before it has half of its allowance. */
REW_COLD int64_t rew_spare_mappings(void) {
  int64_t spare = rew_number_in(REW_SYSTEM_ROOT "/proc/sys/vm/max_map_count", 65530) / 2;
  FILE *lines = fopen("/proc/self/maps", "re");
  if (!lines) return spare;
  for (char line[512]; fgets(line, sizeof line, lines);) spare -= strchr(line, '\n') != NULL;
  fclose(lines);
  return spare;
}

/* Whether unmapping would leave a mapping on either side. */
REW_COLD bool rew_enclosed(const char *pages, size_t bytes) {
  uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), start = (uintptr_t)pages;
  unsigned char resident;
  return mincore((void *)(start - page), 1, &resident) == 0 &&
         mincore((void *)(start + (bytes + page - 1) / page * page), 1, &resident) == 0;
}

REW_COLD void rew_add_vacancy(rew_vacancy *vacancy) {
  vacancy->next = __atomic_load_n(&rew_vacancies, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(&rew_vacancies, &vacancy->next, vacancy, true, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED)) {}
}

REW_COLD void rew_review_mappings(void) {
  int64_t spare = rew_spare_mappings();
  rew_vacancy *rest = spare > 0 ? __atomic_exchange_n(&rew_vacancies, NULL, __ATOMIC_ACQUIRE) : NULL;
  while (rest) {
    rew_vacancy *vacancy = rest;
    rest = rest->next;
    if (spare > 0) spare -= rew_enclosed(vacancy->pages, vacancy->bytes);
    if (spare > 0 && munmap(vacancy->pages, vacancy->bytes) == 0) {
      free(vacancy);
    } else {
      rew_add_vacancy(vacancy);
    }
  }
  __atomic_store_n(&rew_mappings_scarce, spare <= 0, __ATOMIC_RELAXED);
}

REW_OUTLINE void rew_unmap(char *pages, size_t bytes) {
  if (__atomic_add_fetch(&rew_unmaps, 1, __ATOMIC_RELAXED) % REW_UNMAPS_A_COUNT == 0) rew_review_mappings();
  bool wait = __atomic_load_n(&rew_mappings_scarce, __ATOMIC_RELAXED) && rew_enclosed(pages, bytes);
  if (!wait && munmap(pages, bytes) == 0) return;
  madvise(pages, bytes, REW_ADVISE_NOT_NEEDED);
  rew_vacancy *vacancy = (rew_vacancy *)malloc(sizeof *vacancy);
  if (!vacancy) return;
  vacancy->pages = pages;
  vacancy->bytes = bytes;
  rew_add_vacancy(vacancy);
}
#elif defined(REW_MAP_FLAGS)
REW_INLINE void rew_unmap(char *pages, size_t bytes) { munmap(pages, bytes); }
#elif defined(REW_WINDOWS)
REW_INLINE void rew_unmap(char *pages, size_t bytes) { (void)bytes, VirtualFree(pages, 0, REW_RELEASE); }
#else
REW_INLINE void rew_unmap(char *pages, size_t bytes) { (void)pages, (void)bytes; }
#endif

/* The counted heap comes in aligned chunks, of which the first so many bytes can be used. WebAssembly never gives
   memory back, so its chunks are small. They leave room for malloc's own words, so that the next one can adjoin. */
#ifdef __wasm__
#define REW_CHUNK_BYTES ((size_t)256 << 10)
#define REW_CHUNK_ROOM (REW_CHUNK_BYTES - 16)
#else
#define REW_CHUNK_BYTES REW_HUGE_PAGE
#define REW_CHUNK_ROOM REW_CHUNK_BYTES
#endif

#endif

/* What every REW module shares with its callers: statuses, places, options and the tree handle. */
#ifndef REW_H
#define REW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifndef REW_FREESTANDING
#include <stdio.h>
#endif

/* Stands before each public function, for a build that wants to export or to hide them. */
#ifndef REW_API
#define REW_API
#endif

#ifdef __GNUC__
#define REW_UNUSED __attribute__((unused))
#define REW_EXTENSION __extension__
#else
#define REW_UNUSED
#define REW_EXTENSION
#endif
#define REW_INLINE REW_UNUSED static inline

/* Declares a function that a freestanding build lacks, so that a call is refused by the compiler and not by the linker. */
#define REW_LEFT_OUT(name) \
  rew_status name(const void *, ...) __attribute__((error("REW_FREESTANDING leaves out text and files")))

typedef enum rew_status {
  REW_OK = 0,
  REW_NO_MATCH,
  REW_TOO_DEEP,
  REW_NO_MEMORY,
  REW_DIVIDE_BY_ZERO,
  REW_OUT_OF_BOUNDS,
  REW_STEP_LIMIT,
  REW_BAD_INPUT,
  REW_IO_ERROR,
  REW_DEADLOCK
} rew_status;

REW_INLINE const char *rew_status_text(rew_status status) {
  switch (status) {
  case REW_OK: return "ok";
  case REW_NO_MATCH: return "no-match";
  case REW_TOO_DEEP: return "too-deep";
  case REW_NO_MEMORY: return "no-memory";
  case REW_DIVIDE_BY_ZERO: return "divide-by-zero";
  case REW_OUT_OF_BOUNDS: return "out-of-bounds";
  case REW_STEP_LIMIT: return "step-limit";
  case REW_BAD_INPUT: return "bad-input";
  case REW_IO_ERROR: return "io-error";
  case REW_DEADLOCK: return "deadlock";
  }
  return "unknown";
}

/* What is known about a failure beyond its status. */
typedef struct rew_fault {
  rew_status status;
  int error_number;     /* the errno of an io-error */
  size_t line, column;  /* in `file`, or else in the text of a term; from 1 and in characters, or 0 */
  size_t offset;        /* the position in a term in bytes */
  char message[320];    /* may be empty, where the status says it all */
  const char *file;     /* of the spec, if the fault arose in one of its definitions; otherwise NULL */
  const char *function; /* that definition */
  int64_t index;        /* of an out-of-bounds */
  size_t length;        /* and that of its array */
} rew_fault;

/* The place that holds a subtree. Opaque to callers. */
typedef uint64_t rew_pos;
#define REW_ROOT ((rew_pos)0)

/* A field that is left zero takes its default. */
typedef struct rew_options {
  uint64_t limit;        /* the most slots that the tree may grow to */
  uint64_t step_limit;   /* the most rules that one call may apply in `normalize` */
  void *buffer;          /* the caller's memory for the tree, which then never allocates */
  size_t buffer_bytes;
  void *scratch;         /* with `buffer`: where copies and work lists go during a call */
  size_t scratch_bytes;
  uint64_t memory_limit; /* the most bytes that one call may make resident */
  size_t stack_bytes;    /* how much of the caller's stack is free, where the system cannot tell */
} rew_options;

/* A tree of any of a module's types, as `_copy_at` takes it. */
#define REW_ANY(tree) (&(tree)->rew)

#define REW_DEFAULT_LIMIT ((uint64_t)1 << 32)
#define REW_DEFAULT_STEP_LIMIT ((uint64_t)100000000)

/* The rest of this section is private. It is here for the inline accessors. */

typedef struct rew_store rew_store;
typedef struct rew_arena rew_arena;
typedef struct rew_free_lists rew_cache;
typedef struct rew_anchors rew_anchors;
typedef struct rew_node *rew_link;

/* Where a tree's planes come from. */
enum { REW_ON_HEAP, REW_IN_BUFFER, REW_IN_SCRATCH };

/* It is kept to 80 bytes, which is the most that GCC clears and copies without a loop. */
typedef struct rew_tree {
  bool partial;           /* first, so that each module's tree type can show it */
  bool set;               /* it holds a term */
  uint8_t home;
  uint8_t stack;          /* `stack_bytes`, as rew_pack_size gives it */
  uint32_t type;          /* of the root, as an index into the schema */
  union {
    char *data;           /* the planes, one after another */
    rew_link root;        /* counted */
  };
  union {
    size_t stride;        /* a plane of n-byte elements takes n * stride bytes; a multiple of 8 */
    rew_anchors *anchors; /* counted: of the deep positions that callers hold, or NULL */
  };
  uint64_t slots;         /* every slot from here on is dead, and may not exist */
  uint64_t limit;         /* the most slots that the tree may grow to */
  const rew_store *store;
  REW_EXTENSION union {
    uint64_t paid;        /* bfs: the layers before this slot are written without asking the memory limit */
    REW_EXTENSION struct {
      uint32_t free_node; /* linked: the head of the free list, or 0 */
      uint32_t available; /* linked: how many nodes can be had without growing */
    };
  };
  uint32_t scratch_roots; /* linked: how many scratch trees are in the pool, during a call */
  uint32_t claims;        /* of the calls that are waiting for a callback */
  uint64_t step_limit;
  union {
    uint64_t memory_limit; /* on the heap: 0 for the default */
    rew_arena *scratch;    /* elsewhere */
  };
} rew_tree;

/* One scalar of any type. `u8` also holds a bool. */
typedef union rew_scalar {
  uint64_t u64; uint32_t u32; uint16_t u16; uint8_t u8;
  int64_t i64; int32_t i32; int16_t i16; int8_t i8;
  double f64; float f32; void *ptr;
} rew_scalar;

REW_INLINE void rew_clear(void *value, size_t bytes) {
  while (bytes--) ((unsigned char *)value)[bytes] = 0;
}

REW_INLINE void rew_copy_bytes(void *to, const void *from, size_t bytes) {
  while (bytes--) ((unsigned char *)to)[bytes] = ((const unsigned char *)from)[bytes];
}

/* The elements of arrays are laid out alike on every system. */
#ifdef __cplusplus
#define REW_WIDE alignas(8)
#define REW_SIZED(type, bytes) static_assert(sizeof(type) == bytes, "REW lays out " #type " differently")
#else
#define REW_WIDE _Alignas(8)
#define REW_SIZED(type, bytes) _Static_assert(sizeof(type) == bytes, "REW lays out " #type " differently")
#endif

/* Element 0 of the plane that follows `offset` bytes of each slot. One element is skipped, so that
   in a binary tree the descendants of a node share cache lines. */
#define REW_PLANE(t, type, offset) ((type *)(void *)((t)->data + (t)->stride * (offset)) + 1)

#endif

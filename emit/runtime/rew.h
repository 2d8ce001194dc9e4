/* What every REW module shares with its callers: statuses, places and the tree handle. */
#ifndef REW_H
#define REW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum rew_status {
  REW_OK = 0,
  REW_NO_MATCH,
  REW_TOO_DEEP,
  REW_NO_MEMORY,
  REW_DIVIDE_BY_ZERO,
  REW_OUT_OF_BOUNDS,
  REW_STEP_LIMIT,
  REW_BAD_INPUT
} rew_status;

/* The place that holds a subtree. Opaque to callers. */
typedef uint64_t rew_pos;
#define REW_ROOT ((rew_pos)0)

typedef struct rew_store rew_store;

typedef struct rew_tree {
  char *data;             /* the planes, one after another */
  size_t stride;          /* a plane of n-byte elements takes n * stride bytes */
  uint64_t slots;         /* bfs: every slot from here on is dead, and may not exist */
  uint64_t limit;         /* the most slots that the tree may grow to */
  const rew_store *store;
} rew_tree;

/* Element 0 of the plane that follows `offset` bytes of each slot. One element is skipped, so that
   in a binary tree the descendants of a node share cache lines. */
#define REW_PLANE(t, type, offset) ((type *)(void *)((t)->data + (t)->stride * (offset)) + 1)

#endif

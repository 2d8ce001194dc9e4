/* Every byte that the runtime allocates: from the heap, as mapped pages, or from the caller's scratch.

   A tree on the caller's buffer must never reach malloc, and may be read by many threads at once, each
   of which may need scratch. So the scratch buffer is a small first-fit heap behind a lock. */
#ifndef REW_MEMORY_H
#define REW_MEMORY_H

#include "base/account.h"
#include "system/bounds.h"

/* Evaluated before each allocation; if it is true, that allocation fails. For tests. */
#ifndef REW_ALLOCATION_FAILS
#define REW_ALLOCATION_FAILS() false
#endif

/* Planes of this many bytes or more are mapped, so that the pages never touched cost nothing. */
#ifndef REW_MAP_BYTES
#ifdef REW_TINY
#define REW_MAP_BYTES 1024
#else
#define REW_MAP_BYTES (64 * 1024)
#endif
#endif

/* Smaller planes are not charged. Only a recursion holds many, and the charge for its stack allows for them. */
#define REW_CHARGED_BYTES 512

/* Planes that may stay sparse are charged ahead for at most one of so many parts of the memory limit. */
#ifdef REW_TINY
#define REW_PAID_PARTS (1 << 28)
#else
#define REW_PAID_PARTS 8
#endif

/* The scratch buffer starts with this, and blocks follow it to its end. */
struct rew_arena {
  size_t bytes;
  size_t locked;
};

typedef struct rew_block {
  size_t bytes; /* with this header */
  size_t taken;
} rew_block;

/* Formats the caller's scratch buffer. NULL if it is too small to hold anything. */
REW_COLD rew_arena *rew_arena_open(void *buffer, size_t bytes) {
  size_t skip = (size_t)(0 - (uintptr_t)buffer) % 16;
  if (!buffer || bytes < skip + sizeof(rew_arena) + 2 * sizeof(rew_block)) return NULL;
  rew_arena *arena = (rew_arena *)(void *)((char *)buffer + skip);
  rew_block *all = (rew_block *)(void *)(arena + 1);
  arena->bytes = all->bytes = (bytes - skip - sizeof *arena) / 16 * 16;
  arena->locked = all->taken = 0;
  return arena;
}

REW_INLINE rew_block *rew_block_at(void *start, size_t offset) {
  return (rew_block *)(void *)((char *)start + offset);
}

REW_OUTLINE void *rew_arena_take(rew_arena *arena, size_t bytes) {
  if (!arena || bytes > arena->bytes) return NULL;
  size_t wanted = (bytes + sizeof(rew_block) + 15) / 16 * 16;
  void *found = NULL;
  rew_lock(&arena->locked);
  rew_block *end = rew_block_at(arena + 1, arena->bytes);
  for (rew_block *b = rew_block_at(arena + 1, 0); !found && b < end; b = rew_block_at(b, b->bytes)) {
    if (b->taken) continue;
    for (rew_block *next; (next = rew_block_at(b, b->bytes)) < end && !next->taken;) b->bytes += next->bytes;
    if (b->bytes < wanted) continue;
    if (b->bytes > wanted) {
      rew_block_at(b, wanted)->bytes = b->bytes - wanted;
      rew_block_at(b, wanted)->taken = 0;
    }
    b->bytes = wanted;
    b->taken = 1;
    found = b + 1;
  }
  rew_unlock(&arena->locked);
  return found;
}

REW_OUTLINE void rew_arena_give(rew_arena *arena, void *block) {
  rew_lock(&arena->locked);
  ((rew_block *)block - 1)->taken = 0;
  rew_unlock(&arena->locked);
}

REW_OUTLINE void *rew_take_block(const rew_tree *owner, size_t bytes) {
  if (REW_ALLOCATION_FAILS() || bytes > PTRDIFF_MAX) return NULL;
  if (owner && owner->home != REW_ON_HEAP) return rew_arena_take(owner->scratch, bytes);
  return rew_charge(owner, rew_amount(bytes), 0) == REW_OK ? rew_malloc(bytes + !bytes) : NULL;
}

REW_OUTLINE void rew_give_block(const rew_tree *owner, void *block) {
  if (!owner || owner->home == REW_ON_HEAP) {
    rew_free(block);
  } else if (block) {
    rew_arena_give(owner->scratch, block);
  }
}

/* Working memory, not cleared, as the first step of something done to `owner`, which may be NULL. */
REW_OUTLINE void *rew_allocate(const rew_tree *owner, size_t bytes) {
  rew_account_open();
  void *block = rew_take_block(owner, bytes);
  if (block && owner && owner->home == REW_ON_HEAP) rew_this_payer.held = rew_amount(bytes);
  return block;
}

REW_OUTLINE void rew_deallocate(const rew_tree *owner, void *block) {
  rew_this_payer.held = 0;
  rew_give_block(owner, block);
}

/* Whether planes of that size are mapped pages. */
REW_INLINE bool rew_planes_mapped(const rew_tree *t, size_t bytes) {
  return REW_MAPS && t->home == REW_ON_HEAP && bytes >= REW_MAP_BYTES;
}

/* What planes of that stride count for, if all their slots are to be used. */
REW_HOT int64_t rew_planes_charge(const rew_tree *t, size_t stride) {
  size_t bytes = stride * t->store->slot_bytes;
  return bytes < REW_CHARGED_BYTES ? 0 : rew_amount(bytes);
}

/* The old planes are held while they are copied, and the copy of each may end in a huge page. */
REW_COLD rew_status rew_charge_copy(const rew_tree *t, int64_t before, int64_t after) {
  int64_t touched = before + (int64_t)(t->store->plane_count + 2) * (int64_t)REW_HUGE_PAGE;
  if (touched > after) touched = after;
  if (touched < after - before) touched = after - before;
  REW_TRY(rew_charge(t, touched, 0));
  return rew_charge(t, after - before - touched, 0);
}

/* For planes that take the place of others. Either charge may be 0. */
REW_HOT rew_status rew_charge_exchange(const rew_tree *t, int64_t before, int64_t after) {
  if (before && after) return rew_charge_copy(t, before, after);
  return after != before ? rew_charge(t, after - before, 0) : REW_OK;
}

/* Zeroed planes for `t`, or NULL. Huge pages pay only for planes that will be `dense`ly used: in a sparse
   tree each would be made resident by a single node. The caller's buffer is never replaced.
   It is the layout that charges for them. */
REW_OUTLINE char *rew_planes_allocate(const rew_tree *t, size_t bytes, bool dense) {
  if (t->home == REW_IN_BUFFER || REW_ALLOCATION_FAILS() || bytes > PTRDIFF_MAX) return NULL;
  if (t->home == REW_IN_SCRATCH) {
    void *block = rew_arena_take(t->scratch, bytes);
    return block ? (char *)memset(block, 0, bytes) : NULL;
  }
  return rew_planes_mapped(t, bytes) ? rew_map(bytes, dense) : (char *)rew_calloc(bytes);
}

/* A host that lends out views of the planes defines this, and returns true to free them later itself. */
#ifndef REW_PLANES_KEPT
#define REW_PLANES_KEPT(data, bytes) false
#endif

REW_OUTLINE void rew_planes_free(const rew_tree *t, char *data, size_t bytes) {
  if (!data || t->home == REW_IN_BUFFER || REW_PLANES_KEPT(data, bytes)) return;
  if (rew_planes_mapped(t, bytes)) {
    rew_unmap(data, bytes);
  } else {
    rew_give_block(t, data);
  }
}

/* A stack of fixed-size items that stands in for recursion. It allocates only when it gets deep. */
typedef struct rew_stack {
  const rew_tree *owner;
  char *items;
  size_t used, room; /* in bytes */
  uint64_t own[REW_STACK_ALLOWANCE / 16];
} rew_stack;

REW_INLINE void rew_stack_open(rew_stack *stack, const rew_tree *owner) {
  stack->owner = owner;
  stack->items = (char *)stack->own;
  stack->used = 0;
  stack->room = sizeof stack->own;
}

REW_COLD void rew_stack_release(rew_stack *stack) {
  rew_charge(stack->owner, -rew_amount(stack->room), 0);
  rew_give_block(stack->owner, stack->items);
}

REW_INLINE void rew_stack_close(rew_stack *stack) {
  if (stack->items != (char *)stack->own) rew_stack_release(stack);
}

REW_COLD bool rew_stack_grow(rew_stack *stack) {
  char *items = (char *)rew_take_block(stack->owner, 2 * stack->room);
  if (!items) return false;
  memcpy(items, stack->items, stack->used);
  rew_stack_close(stack);
  stack->items = items;
  stack->room *= 2;
  return true;
}

/* The new item, or NULL if there is no memory. Earlier items may move. */
REW_HOT void *rew_stack_push(rew_stack *stack, size_t bytes) {
  if (REW_UNLIKELY(stack->used + bytes > stack->room) && !rew_stack_grow(stack)) return NULL;
  stack->used += bytes;
  return stack->items + stack->used - bytes;
}

/* The item stays readable until the next push. */
REW_HOT void *rew_stack_pop(rew_stack *stack, size_t bytes) { return stack->items + (stack->used -= bytes); }

#endif

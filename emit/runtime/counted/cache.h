/* Each thread's lists of free nodes, one for each size. To take or to give a node is to pop or to push.

   The lists are filled from the heap a little at a time, and that is what the memory limit is charged. They are
   emptied into it once many nodes have been freed, at the next filling or when a tree is freed. */
#ifndef REW_CACHE_H
#define REW_CACHE_H

#include "call/call.h"
#include "counted/chunks.h"

#ifdef REW_POSIX
#include <pthread.h>
#endif

#ifdef REW_TINY
#define REW_RESTOCKED_BYTES 0
#define REW_MOST_FREED 0
#define REW_MOST_KEPT 3
#define REW_MOST_SHUFFLED 20
#else
#define REW_RESTOCKED_BYTES 4096
#define REW_MOST_FREED 1024
#define REW_MOST_KEPT 65536         /* of the nodes of one dropped term */
#define REW_MOST_SHUFFLED (1 << 20) /* after so many have been freed, the lists are put in order again */
#endif

struct rew_free_lists {
  size_t freed; /* since the lists were emptied */
  bool watched; /* they will be emptied when the thread ends */
  rew_link free[REW_NODE_SIZES];
  rew_link offer; /* a dead vector whose block may be taken: see counted/blocks.h */
  bool offered;   /* one has been on offer in this call */
};

REW_STATE REW_THREAD_LOCAL struct rew_free_lists rew_this_cache;

REW_OUTLINE void rew_empty_cache(rew_cache *cache) {
  rew_link nodes[REW_RETURNED_NODES];
  size_t count = cache->freed = 0;
  for (rew_link *list = cache->free; list < cache->free + REW_NODE_SIZES; *list++ = NULL) {
    for (rew_link node = *list; node;) {
      nodes[count++] = node;
      node = node->next_free;
      if (count == REW_RETURNED_NODES) rew_give_nodes(nodes, count), count = 0;
    }
  }
  rew_give_nodes(nodes, count);
}

/* GCC may free a thread's variables before Windows tells of its end. So its lists are on the system's heap. */
#ifdef REW_WINDOWS
extern REW_KERNEL32(unsigned long) FlsAlloc(void(__attribute__((stdcall)) *)(void *));
extern REW_KERNEL32(int) FlsFree(unsigned long);
extern REW_KERNEL32(void *) FlsGetValue(unsigned long);
extern REW_KERNEL32(int) FlsSetValue(unsigned long, void *);
extern REW_KERNEL32(void *) LocalAlloc(unsigned, REW_SIZE_T);
extern REW_KERNEL32(void *) LocalFree(void *);

#ifndef REW_EXTERNAL_RUNTIME
static unsigned long rew_cache_slot;
static bool rew_has_cache_slot;

__attribute__((stdcall)) static void rew_fiber_ends(void *cache) {
  if (cache && rew_has_cache_slot) rew_empty_cache((rew_cache *)cache), LocalFree(cache);
}

__attribute__((constructor)) static void rew_take_cache_slot(void) {
  rew_has_cache_slot = (rew_cache_slot = FlsAlloc(rew_fiber_ends)) != UINT32_MAX;
}

/* Windows then calls back for every thread, though it may still be running. */
__attribute__((destructor)) static void rew_free_cache_slot(void) {
  if (rew_has_cache_slot) rew_has_cache_slot = false, FlsFree(rew_cache_slot);
}
#endif

REW_OUTLINE rew_cache *rew_own_cache(void) {
  enum { ZEROED = 0x40 };
  if (!rew_has_cache_slot) return &rew_this_cache;
  void *cache = FlsGetValue(rew_cache_slot);
  if (cache) return (rew_cache *)cache;
  if ((cache = LocalAlloc(ZEROED, sizeof(rew_cache))) && FlsSetValue(rew_cache_slot, cache)) return (rew_cache *)cache;
  return LocalFree(cache), &rew_this_cache;
}
#else
REW_HOT rew_cache *rew_own_cache(void) { return &rew_this_cache; }
#endif

/* Gives the system all that no tree needs, but for what other threads have at hand. */
REW_COLD void rew_shrink_heap(void) {
  rew_empty_cache(rew_own_cache());
  rew_lock(&rew_this_heap.locked);
  rew_trim_heap(&rew_this_heap, 0);
  rew_unlock(&rew_this_heap.locked);
}

#ifdef REW_POSIX
#ifndef REW_EXTERNAL_RUNTIME
static pthread_key_t rew_cache_key;
static bool rew_has_cache_key;

static void rew_thread_ends(void *cache) {
  rew_empty_cache((rew_cache *)cache);
  ((rew_cache *)cache)->watched = false;
}

static void rew_before_fork(void) { rew_lock(&rew_this_heap.locked); }

static void rew_behind_fork(void) { rew_unlock(&rew_this_heap.locked); }

__attribute__((constructor)) static void rew_heap_begins(void) {
  rew_has_cache_key = pthread_key_create(&rew_cache_key, rew_thread_ends) == 0;
  pthread_atfork(rew_before_fork, rew_behind_fork, rew_behind_fork);
}

/* After `dlclose`, no thread may call into the module as it ends. */
__attribute__((destructor)) static void rew_heap_ends(void) {
  if (rew_has_cache_key) pthread_key_delete(rew_cache_key);
  if (!REW_HEAP_IS_MADE) return;
  rew_lock(&rew_this_heap.locked);
  rew_this_heap.ended = true;
  rew_unlock(&rew_this_heap.locked);
  rew_shrink_heap();
}
#endif

REW_COLD void rew_watch_cache(rew_cache *cache) {
  cache->watched = !rew_has_cache_key || pthread_setspecific(rew_cache_key, cache) == 0;
}
#else
REW_COLD void rew_watch_cache(rew_cache *cache) { cache->watched = true; }
#endif

/* Whatever takes or frees nodes begins and ends with these. */
REW_HOT rew_cache *rew_open_cache(void) {
  rew_cache *cache = rew_own_cache();
  if (REW_UNLIKELY(!cache->watched)) rew_watch_cache(cache);
  return cache;
}

REW_HOT void rew_close_cache(rew_cache *cache) {
  if (REW_UNLIKELY(cache->freed > REW_MOST_FREED)) rew_empty_cache(cache);
}

/* A call leaves the nodes that it has freed to the next, unless they are very many or its thread is one of a team,
   which nobody could ask for them. What small calls free goes back often, so that none of them has to return a
   million nodes. Under a limit of its own, the next must not have them for nothing. */
REW_HOT rew_cache *rew_cache_for(const rew_tree *owner) {
  rew_cache *cache = rew_open_cache();
  if (REW_UNLIKELY(cache->freed > REW_MOST_FREED) && owner && owner->home == REW_ON_HEAP && owner->memory_limit) {
    rew_empty_cache(cache);
    rew_account_open();
  }
  return cache;
}

REW_HOT rew_status rew_conclude_counted(rew_call *cx, rew_status status) {
  size_t freed = cx->cache->freed;
  if (REW_LIKELY(freed <= REW_MOST_FREED)) return status;
  if (freed <= 2 * REW_MOST_FREED || freed > REW_MOST_SHUFFLED || rew_this_payer.team) rew_empty_cache(cx->cache);
  return status;
}

/* A task on one of the team's workers leaves it none at all, so that they pin no chunk. */
REW_INLINE rew_status rew_conclude_task(rew_call *cx, rew_status status) {
  if (cx->task && rew_thread()) rew_empty_cache(cx->cache);
  return rew_conclude_counted(cx, status);
}

REW_HOT bool rew_in_stock(const rew_cache *cache, unsigned size, size_t count) {
  rew_link node = cache->free[size];
  while (node && --count) node = node->next_free;
  return node != NULL;
}

/* After this, so many calls of rew_new succeed. Of several in a row, none undoes an earlier one. */
REW_OUTLINE rew_status rew_restock(rew_cache *cache, const rew_tree *owner, unsigned size, size_t count) {
  rew_close_cache(cache);
  if (rew_in_stock(cache, size, count)) return REW_OK;
  size_t bytes = 8 * rew_node_words(size), wanted = count + REW_RESTOCKED_BYTES / bytes;
  if (REW_ALLOCATION_FAILS()) return REW_NO_MEMORY;
  REW_TRY(rew_charge(owner, rew_amount(wanted * bytes), 0));
  return rew_take_nodes(size, wanted, &cache->free[size]) < count ? REW_NO_MEMORY : REW_OK;
}

/* Gives a node one owner and a constructor of its size. */
REW_HOT rew_link rew_head(rew_link node, unsigned tag, unsigned children, unsigned size) {
  struct rew_node heading = {{{1, tag & 0xffff, children & 0x1ff, size & 0x7f}}};
  node->word = heading.word;
  return node;
}

/* The caller writes its children and its fields. */
REW_HOT rew_link rew_new(rew_cache *cache, unsigned tag, unsigned children, unsigned size) {
  rew_link node = cache->free[size];
  cache->free[size] = node->next_free;
  REW_ALLOW(node, rew_node_words(size));
  return rew_head(node, tag, children, size);
}

REW_OUTLINE rew_link rew_new_apart(rew_cache *cache, unsigned tag, unsigned children, unsigned size) {
  return rew_new(cache, tag, children, size);
}

REW_HOT void rew_stock(rew_cache *cache, rew_link node, unsigned size) {
  node->next_free = cache->free[size];
  cache->free[size] = node;
  REW_FORBID(node, rew_node_words(size));
}

/* Gives back one node, whatever its children are. */
REW_HOT void rew_release(rew_cache *cache, rew_link node, unsigned size) {
  rew_stock(cache, node, size);
  cache->freed++;
}

#endif

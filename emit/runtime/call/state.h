/* The state of a node, whose trees share one set of options. */
#ifndef REW_STATE_H
#define REW_STATE_H

#include "tree/tree.h"

/* Initialises tree `index` of `count`. Each has an equal part of the caller's buffer. */
REW_INLINE rew_status rew_state_open(rew_tree *t, const rew_store *store, uint32_t type, const rew_options *options,
                                     size_t index, size_t count) {
  if (!options || !options->buffer) return rew_tree_init(t, store, type, options);
  rew_options own = *options;
  own.buffer_bytes /= count;
  own.buffer = (char *)own.buffer + index * own.buffer_bytes;
  return rew_tree_init(t, store, type, &own);
}

REW_INLINE size_t rew_state_bytes_for(const rew_store *const *stores, size_t count, uint64_t layers, uint64_t nodes) {
  size_t most = 0;
  for (size_t i = 0; i < count; i++) {
    size_t bytes = rew_bytes_for(stores[i], layers, nodes);
    if (bytes > most) most = bytes;
  }
  return most > SIZE_MAX / count ? SIZE_MAX : most * count;
}

REW_COLD rew_status rew_refuse_partial(const char *node) {
  return rew_fail(REW_BAD_INPUT, "a fault has left the state of `%s` partial, so it must be reset", node);
}

#endif

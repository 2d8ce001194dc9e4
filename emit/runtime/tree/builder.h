/* Replaces a tree's term by one that comes from outside: from text, a file or a node table.

   The source is read twice. The first pass checks it and measures it, and touches nothing. So bad input
   leaves the tree as it was, a term too large is refused with its whole size, the planes grow once, and
   a tree on the caller's buffer needs no second copy.

   What a deep term makes resident in sparse planes is known only as it is written. So a term that spans a good
   part of the memory limit goes to fresh planes, and the old ones are kept until it is complete. So does
   every counted term, whose nodes are taken one by one. */
#ifndef REW_BUILDER_H
#define REW_BUILDER_H

#include "call/call.h"
#include "tree/extent.h"
#include "tree/repair.h"

typedef struct rew_builder {
  rew_tree *tree;
  bool writing;      /* this is the second pass */
  bool aside;        /* into fresh planes, where each node asks for room */
  rew_extent extent;
  rew_stack stack;   /* the first pass leaves it large enough for the second */
} rew_builder;

/* Adds a node at a dead place. While measuring, its slot and so its children's places mean nothing. */
REW_INLINE rew_status rew_build_node(rew_builder *builder, rew_pos p, uint64_t depth, unsigned tag,
                                     rew_cells *cells) {
  uint64_t slot = 0;
  *cells = rew_array_cells(NULL);
  if (!builder->writing) {
    rew_extent_add(&builder->extent, tag, depth);
  } else if (tag) {
    const rew_layout *layout = builder->tree->store->layout;
    if (builder->aside) REW_TRY(layout->reserve_at(builder->tree, p, 1, 1));
    REW_TRY(layout->put(builder->tree, p, tag, &slot));
    *cells = rew_node_cells(builder->tree, slot, tag);
  }
  return REW_OK;
}

typedef rew_status rew_pass(rew_builder *builder, void *source);

REW_INLINE rew_status rew_build_in_place(rew_builder *builder, rew_pass *pass, void *source) {
  rew_tree *t = builder->tree;
  REW_TRY(t->store->layout->reserve(t, builder->extent.layers, builder->extent.nodes));
  t->store->layout->drop(t, REW_ROOT);
  t->set = builder->writing = true;
  t->partial = false;
  /* In the old planes, this fails only if the source has changed meanwhile. */
  rew_status status = pass(builder, source);
  if (status != REW_OK && !builder->aside) rew_repair(t);
  return status;
}

REW_COLD rew_status rew_build_aside(rew_builder *builder, rew_pass *pass, void *source) {
  rew_tree *t = builder->tree, old = *t;
  rew_status status = rew_open_beside(&old, t, old.store);
  t->type = old.type;
  t->stack = old.stack;
  builder->aside = true;
  if (status == REW_OK) status = rew_build_in_place(builder, pass, source);
  rew_scratch_close(status == REW_OK ? &old : t);
  if (status != REW_OK) *t = old;
  return status;
}

REW_INLINE bool rew_builds_aside(const rew_tree *t, const rew_extent *extent) {
  const rew_store *store = t->store;
  if (store->counted) return true;
  uint64_t slots = store->layout->span(store, extent->layers, extent->nodes);
  return t->home == REW_ON_HEAP && slots <= t->limit &&
         rew_exceeds(t, rew_amount(slots * store->slot_bytes), REW_PAID_PARTS);
}

REW_OUTLINE rew_status rew_build(rew_tree *t, rew_pass *pass, void *source) {
  REW_TRY(rew_check_open(t));
  rew_builder builder;
  builder.tree = t;
  builder.writing = builder.aside = false;
  memset(&builder.extent, 0, sizeof builder.extent);
  rew_stack_open(&builder.stack, t);
  rew_status status = pass(&builder, source);
  if (status == REW_OK) {
    bool aside = rew_builds_aside(t, &builder.extent);
    status = aside ? rew_build_aside(&builder, pass, source) : rew_build_in_place(&builder, pass, source);
  }
  rew_stack_close(&builder.stack);
  return status;
}

#endif

/* Replaces a tree's term by one that comes from outside: from text, a file or a node table.

   The source is read twice. The first pass checks it and measures it, and touches nothing. So bad input
   leaves the tree as it was, a term too large is refused with its whole size, the planes grow once, and
   a tree on the caller's buffer needs no second copy. */
#ifndef REW_BUILDER_H
#define REW_BUILDER_H

#include "tree/repair.h"
#include "tree/walk.h"

typedef struct rew_builder {
  rew_tree *tree;
  bool writing;      /* this is the second pass */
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
    REW_TRY(builder->tree->store->layout->put(builder->tree, p, tag, &slot));
    *cells = rew_node_cells(builder->tree, slot, tag);
  }
  return REW_OK;
}

typedef rew_status rew_pass(rew_builder *builder, void *source);

REW_OUTLINE rew_status rew_build(rew_tree *t, rew_pass *pass, void *source) {
  REW_TRY(rew_check_open(t));
  rew_builder builder;
  builder.tree = t;
  builder.writing = false;
  memset(&builder.extent, 0, sizeof builder.extent);
  rew_stack_open(&builder.stack, t);
  rew_status status = pass(&builder, source);
  if (status == REW_OK) status = t->store->layout->reserve(t, builder.extent.layers, builder.extent.nodes);
  if (status == REW_OK) {
    t->store->layout->drop(t, REW_ROOT);
    t->set = builder.writing = true;
    t->partial = false;
    /* This fails only if the source has changed meanwhile. */
    if ((status = pass(&builder, source)) != REW_OK) rew_repair(t);
  }
  rew_stack_close(&builder.stack);
  return status;
}

#endif

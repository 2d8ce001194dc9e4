/* An argument or a result of any type but a function, as it is read and printed.

   Its cells are a row of scalars, where that of a plain inline array is the address of its record. The rest is in
   handles: first its trees and its arrays with subtrees, and after those its vectors of plain elements. */
#ifndef REW_FLAT_H
#define REW_FLAT_H

#include "base/store.h"

typedef struct rew_flat {
  rew_scalar *scalars;
  rew_tree *trees, *vectors; /* the next handle of each kind */
} rew_flat;

REW_INLINE rew_flat rew_flat_of(const rew_type *type, const rew_scalar *scalars, const rew_tree *handles) {
  rew_flat flat = {(rew_scalar *)scalars, (rew_tree *)handles, handles ? (rew_tree *)handles + type->trees : NULL};
  return flat;
}

/* These two are for a part that is no tuple. */
REW_INLINE bool rew_has_handle(const rew_type *part) { return part->trees || part->links; }

REW_INLINE rew_tree *rew_next_handle(rew_flat *flat, const rew_type *part) {
  return part->trees ? flat->trees++ : flat->vectors++;
}

#endif

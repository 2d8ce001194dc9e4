"""Arrays in C: where their elements are, the rows of their subtrees, and the steps that change them."""

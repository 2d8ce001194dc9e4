"""Who owns each tree, and for how long."""

"""Conflicts to loops, by isl's scheduler and AST generator."""

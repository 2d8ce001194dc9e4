"""Plans as C functions."""

"""Recursions that are flat loops over the planes."""

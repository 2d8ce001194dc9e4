"""Core language to plans."""

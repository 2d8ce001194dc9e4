"""Ranks for recursive functions and for loops."""

"""Recursions as loops, and what makes those loops fast."""

"""Proofs that a network cannot deadlock, and witnesses that it can."""

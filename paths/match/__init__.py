"""Patterns as decision automata."""

"""Checked program to plans over places; a set of moves as regular paths."""

"""Symbolic execution: what a definition says of its calls, its loops and its rules. It needs no solver."""

"""REW from Python: compiled functions and their trees as Python objects."""

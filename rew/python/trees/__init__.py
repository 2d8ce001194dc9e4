"""Trees in native memory, and the Python values that they are made from."""

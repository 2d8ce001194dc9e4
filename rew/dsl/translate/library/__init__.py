"""What compiled code has of Python's own functions, and of those of `math` and NumPy."""

"""Python's values and NumPy's arrays, as the scalars and records of compiled code."""

"""Python's lists, tuples and strings to arrays."""

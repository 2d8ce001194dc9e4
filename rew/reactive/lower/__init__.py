"""A checked node to a machine."""

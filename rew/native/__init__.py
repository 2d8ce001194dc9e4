"""What `rewc run` and Python share: the C compiler, the cache, and the description of an interface."""

"""Arrays and loops in terms of the core language."""

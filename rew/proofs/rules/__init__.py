"""Orders on terms, for the rules of a `normalize`."""

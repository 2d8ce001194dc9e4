"""Python's expressions to the language's."""

"""Python's syntax to REW's."""

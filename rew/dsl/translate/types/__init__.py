"""Python's classes and annotations to types."""

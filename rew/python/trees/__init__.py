"""Trees in native memory."""

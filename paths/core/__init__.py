"""The core language, and the passes that make and reshape it."""

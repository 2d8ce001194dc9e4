"""`rewc run`, and its two engines."""

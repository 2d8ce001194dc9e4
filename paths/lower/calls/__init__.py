"""How a procedure calls others, and how it returns."""

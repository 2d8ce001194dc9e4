"""REW: pattern-matching rewrites of algebraic data types, compiled to in-place parallel C."""
